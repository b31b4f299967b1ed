# A formula as a design: the expressions that make features and fields from a
# data frame. Trees need no contrasts, so there is no model matrix, and a column
# that is named alone is used in place.

as_frame <- function(data) {
  if (is.matrix(data)) {
    return(as.data.frame(data))
  }
  if (!is.list(data)) {
    refuse("data", "a formula needs a data frame, not ", class(data)[1L])
  }
  data
}

expression_name <- function(expression) {
  if (is.name(expression)) as.character(expression) else deparse1(expression)
}

uses_only <- function(expression, columns) {
  used <- all.vars(expression)
  length(used) > 0L && all(used %in% columns)
}

# The variables of a formula by role. The dot is expanded here, because terms()
# takes memory quadratic in the number of columns.
formula_parts <- function(formula, columns, fields) {
  terms <- stats::terms(formula, allowDotAsName = TRUE)
  if (attr(terms, "response") == 0L) {
    refuse("argument", "the formula has no response: write it as y ~ x")
  }
  variables <- as.list(attr(terms, "variables"))[-1L]
  names(variables) <- vapply(variables, expression_name, "")
  factors <- attr(terms, "factors")
  in_term <- if (length(factors)) rowSums(factors) > 0L else FALSE
  in_term[1L] <- FALSE
  offsets <- c(variables[attr(terms, "offset")], fields[["offset"]])
  fields$y <- variables[[1L]]
  fields$offset <- Reduce(
    function(a, b) call("+", a, b), lapply(offsets, without_offset_call)
  )
  features <- variables[in_term]
  dot <- match(".", names(features))
  if (!is.na(dot)) {
    taken <- c(unlist(lapply(fields, all.vars)), names(variables))
    rest <- columns[!columns %in% taken]
    rest <- stats::setNames(lapply(rest, as.name), rest)
    features <- append(features[-dot], rest, dot - 1L)
  }
  if (!length(features)) {
    refuse("argument", "the formula has no features")
  }
  list(
    features = features, fields = fields,
    offsets = variables[attr(terms, "offset")]
  )
}

without_offset_call <- function(expression) {
  is_offset <- is.call(expression) && identical(expression[[1L]], quote(offset))
  if (is_offset) expression[[2L]] else expression
}

# `fields` are the expressions given as weights, offset and group.
new_design <- function(formula, frame, fields) {
  columns <- names(frame)
  if (anyDuplicated(columns) || "" %in% columns) {
    refuse("data", "the columns of `data` need distinct, non-empty names")
  }
  design <- formula_parts(formula, columns, fields)
  design$env <- environment(formula)
  computed <- !vapply(design$features, is.name, NA)
  # Terms such as poly() and scale() must treat new rows as they treated these.
  design$features[computed] <- lapply(design$features[computed], function(e) {
    stats::makepredictcall(eval(e, frame, design$env), e)
  })
  # A call's own names are in the locale's encoding, which may not hold them.
  design$names <- names(design$features)
  design$features <- as.call(c(as.name("list"), design$features))
  design$needs <- lapply(
    c(list(features = design$features), design$fields),
    function(expression) intersect(all.vars(expression), columns)
  )
  # Otherwise saveRDS() would write all the variables of the calling function.
  expressions <- c(as.list(design$features)[-1L], design$fields)
  names <- unique(unlist(lapply(expressions, all.names)))
  if (all(names %in% columns | vapply(names, is_from_base, NA, design$env))) {
    design$env <- baseenv()
  }
  design
}

is_from_base <- function(name, env) {
  base <- get0(name, baseenv())
  is.function(base) && identical(get0(name, env), base)
}

# A column that was in the training data is never looked for elsewhere.
design_value <- function(design, part, expression, frame) {
  needs <- design$needs[[part]]
  for (name in needs[!needs %in% names(frame)]) {
    refuse("data", "the data lacks the column '", name, "'")
  }
  eval(expression, frame, design$env)
}

design_features <- function(design, frame) {
  # eval() would look each name up in a list, in time quadratic in the columns.
  if (length(frame) > 200L) {
    frame <- list2env(frame, parent = design$env, hash = TRUE)
  }
  blocks <- design_value(design, "features", design$features, frame)
  names(blocks) <- design$names %||% names(blocks)
  is_frame <- is.data.frame(frame)
  rows <- if (is_frame) .row_names_info(frame, 2L) else NROW(blocks[[1L]])
  table_features(blocks, rows)
}

# Fills in those of the `wanted` fields that are NULL.
design_fields <- function(design, frame, fields, wanted) {
  for (name in wanted) {
    expression <- design$fields[[name]]
    if (is.null(fields[[name]]) && !is.null(expression)) {
      fields[[name]] <- design_value(design, name, expression, frame)
    }
  }
  fields
}

# `arguments` is the frame of a call that has the arguments weights, offset and
# group. Each may be a value, or an expression in the columns.
formula_data <- function(formula, frame, arguments, caller) {
  frame <- as_frame(frame %||% list())
  fields <- list()
  expressions <- list()
  for (name in c("weights", "offset", "group")) {
    expression <- eval(call("substitute", as.name(name)), arguments)
    if (uses_only(expression, names(frame))) {
      expressions[[name]] <- expression
    } else if (any(all.vars(expression) %in% names(frame))) {
      fields[[name]] <- eval(expression, frame, caller)
    } else {
      fields[[name]] <- get(name, arguments)
    }
  }
  design <- new_design(formula, frame, expressions)
  if (!is.null(fields$offset) && !is.null(design$fields$offset)) {
    refuse("argument", "the offset is both in the formula and in `offset`")
  }
  fields <- design_fields(design, frame, fields, names(design$fields))
  list(
    features = design_features(design, frame), fields = fields, design = design
  )
}
