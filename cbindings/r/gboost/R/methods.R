# What R users ask of any model. A model keeps its call and none of its data,
# which is looked up again when it is needed.

# do.call() puts values where a call has names, and they may be the data.
kept_call <- function(call, set) {
  call[[1L]] <- quote(gboost::gboost)
  if (!is.null(set$design) && is.null(call[["data"]])) {
    names(call)[names(call) == "y"] <- "data"
  }
  for (i in seq_along(call)[-1L]) {
    value <- call[[i]]
    is_data <- names(call)[i] %in% data_arguments
    if (inherits(value, "formula")) {
      call[[i]] <- as.call(as.list(unclass(value)))
    } else if (!is.language(value) && !is_setting(value, is_data)) {
      call[[i]] <- call("stop", sprintf(
        "the model has not kept `%s`: give it again", names(call)[i]
      ))
    }
  }
  call
}

data_arguments <- c(
  "x", "y", "data", "weights", "offset", "group", "valid", "previous"
)

is_setting <- function(value, is_data) {
  if (is.null(value) || is_data) {
    return(is.null(value))
  }
  is.atomic(value) ||
    is.list(value) && all(vapply(value, is_setting, NA, FALSE))
}

# A number for each column and field, from a few of its values.
fingerprint <- function(set) {
  if (is_file(set$data)) {
    return(as.double(file.info(set$data$file)[c("size", "mtime")]))
  }
  digest <- function(values) {
    if (isS4(values)) {
      values <- values@x
    }
    count <- if (is.atomic(values)) length(values) else 0L
    few <- .subset(values, ceiling(count * seq_len(32L) / 32))
    few <- if (is.character(few)) nchar(few, "bytes") else as.double(few)
    sum(atan(few) * seq_along(few) + few / 3, na.rm = TRUE)
  }
  x <- set$data$x
  fields <- set$data[c("label", "labels", "offset")]
  parts <- c(if (is.list(x)) x else list(x), Filter(length, fields))
  c(set$data$rows, vapply(parts, digest, 0, USE.NAMES = FALSE))
}

# The model's call, with the arguments in `changes`.
changed_call <- function(model, changes) {
  call <- model[["call"]]
  if (is.null(call)) {
    refuse("argument", "only a model made by gboost() knows its call and data")
  }
  check_named(changes, "argument")
  for (name in names(changes)) {
    call[name] <- changes[name]
  }
  call
}

training_rows <- function(model, changes, caller) {
  call <- changed_call(model, changes)
  call[[1L]] <- function(x, y = NULL, ..., data = NULL, weights = NULL,
                         offset = NULL, group = NULL) {
    training_set(environment(), caller)
  }
  advice <- ": give it, as in data = train, or use predict()"
  set <- tryCatch(eval(call, caller), simpleError = function(error) {
    cause <- conditionMessage(error)
    refuse("data", "the training data is not found (", cause, ")", advice)
  })
  # Sums differ in their last bits between machines.
  is_same <- length(fingerprint(set)) == length(model$fingerprint) && all(
    fingerprint(set) == model$fingerprint |
      abs(fingerprint(set) / model$fingerprint - 1) < 1e-13,
    na.rm = TRUE
  )
  if (!is_same) {
    refuse("data", "the training data has changed since the fit", advice)
  }
  set$data <- without_codes(set$data, model)
  set
}

fitted.gboost <- function(object, type = "response", ...) {
  changes <- match.call(expand.dots = FALSE)$...
  set <- training_rows(object, changes, parent.frame())
  predict_rows(object, set$data, output_type(type, object))
}

residuals.gboost <- function(object, type = "response", ...) {
  choice(type, "type", "response")
  if (model_texts(object, "task") %in% c("ranking", "survival")) {
    refuse("argument", "a model with loss ", object$loss, " has no residuals")
  }
  changes <- match.call(expand.dots = FALSE)$...
  set <- training_rows(object, changes, parent.frame())
  y <- set$fields$y %||%
    refuse("argument", "residuals need the response in R, not in a file")
  if (length(object$labels)) {
    chances <- predict_rows(object, set$data, "probability")
    labels <- if (is_text(y)) as.character(y) else set$data$label
    known <- if (is_text(y)) as.character(object$classes) else object$labels
    errors <- outer(labels, known, "==") - chances
    return(if (ncol(errors) == 2L) errors[, 2L] else errors)
  }
  values <- predict_rows(object, set$data, "response")
  if (object$loss == "normal") {
    values <- values[, "mean"]
  }
  y <- if (has_targets(y)) response_for(y, object) else y
  as.double(plain_numbers(y)) - values
}

formula.gboost <- function(x, ...) {
  design <- x$design
  if (is.null(design)) {
    refuse("argument", "the model was not fitted with a formula")
  }
  # A computed term has been given what it learnt, but its name is as written.
  terms <- as.list(design$features)[-1L]
  computed <- !vapply(terms, is.name, NA)
  terms[computed] <- lapply(names(terms)[computed], str2lang)
  right <- Reduce(function(a, b) call("+", a, b), c(terms, design$offsets))
  stats::as.formula(call("~", design$fields$y, right), design$env)
}

nobs.gboost <- function(object, ...) {
  object[["n_rows"]] %||%
    refuse("argument", "only a model fitted to R's own data knows its rows")
}

update.gboost <- function(object, formula, ..., evaluate = TRUE) {
  call <- changed_call(object, match.call(expand.dots = FALSE)$...)
  if (!missing(formula)) {
    call$x <- stats::update(stats::formula(object), formula)
    if (identical(environment(call$x), baseenv())) {
      environment(call$x) <- parent.frame()
    }
  }
  if (flag(evaluate, "evaluate")) eval(call, parent.frame()) else call
}
