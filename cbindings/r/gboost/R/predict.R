# Predictions, shaped as R users expect them.

# The GB_OUTPUT_ constants.
output_kinds <- c(
  response = 0L, class = 0L, probability = 1L, raw = 2L, link = 2L, leaf = 3L,
  shap = 4L
)

# The names of an output's columns; NULL if it is a vector.
output_names <- function(model, type) {
  by_class <- type == "probability" ||
    (model$n_outputs > 1L && type %in% c("raw", "link", "shap"))
  if (by_class) as.character(model$classes)
}

# From the library's order to rows x columns x blocks.
by_row <- function(values, rows, columns, blocks = NULL) {
  dim(values) <- c(columns, rows, blocks)
  if (is.null(blocks)) t(values) else aperm(values, c(2L, 1L, 3L))
}

shaped_shap <- function(values, model, rows) {
  terms <- c(feature_labels(model), "(expected)")
  if (model$n_outputs == 1L) {
    values <- by_row(values, rows, length(terms))
    dimnames(values) <- list(NULL, terms)
    return(values)
  }
  dim(values) <- c(length(terms), model$n_outputs, rows)
  values <- aperm(values, c(3L, 1L, 2L))
  dimnames(values) <- list(NULL, terms, output_names(model, "shap"))
  values
}

shaped_leaves <- function(values, model, rows, stages) {
  trees <- (stages %||% model$n_stages) * model$n_outputs
  by_row(as.integer(values), rows, if (rows) length(values) / rows else trees)
}

shaped <- function(values, model, type, rows, stages = NULL, staged = NULL) {
  if (type == "shap") {
    return(shaped_shap(values, model, rows))
  }
  if (type == "leaf") {
    return(shaped_leaves(values, model, rows, stages))
  }
  columns <- output_names(model, type)
  if (length(columns)) {
    values <- by_row(values, rows, length(columns), staged)
    colnames(values) <- columns
    return(values)
  }
  if (output_kinds[[type]] == 0L && length(model$labels)) {
    values <- model$classes[match(values, model$labels)]
  }
  if (!is.null(staged)) {
    values <- matrix(values, rows, staged)
  }
  values
}

stage_count <- function(stages, model) {
  if (!is.null(stages)) whole_number(stages, "stages", 1, model$n_stages)
}

# The number of stages if `staged`, or else NULL.
staged_count <- function(staged, model, type, stages) {
  if (!flag(staged, "staged")) {
    return(NULL)
  }
  if (!is.null(stages) || type %in% c("leaf", "shap")) {
    refuse("argument", "`staged` goes with neither `stages`, leaves nor SHAP")
  }
  model$n_stages
}

output_type <- function(type, model) {
  if (length(type) != 1L || !type %in% names(output_kinds)) {
    type <- choice(type, "type", names(output_kinds))
  }
  if (type == "class" && !length(model$labels)) {
    refuse("argument", "type = \"class\" needs a classifier")
  }
  type
}

predict_data <- function(model, newdata, type, offset, stages, staged, n_jobs) {
  wanted <- if (type != "leaf") "offset"
  data <- model_data(model, newdata, list(offset = offset), wanted)
  staged <- staged_count(staged, model, type, stages)
  threads <- if (is.null(n_jobs)) model$threads else threads_text(n_jobs)
  values <- native(
    "predict",
    handle = model$handle, data = data, kind = output_kinds[[type]],
    params = threads, stages = stage_count(stages, model), staged = staged
  )
  shaped(values, model, type, data$rows, stages, staged)
}

predict.gboost <- function(object, newdata, type = "response", ...,
                           offset = NULL, stages = NULL, staged = FALSE,
                           n_jobs = NULL) {
  if (...length()) {
    refuse("argument", "predict() has no argument `", ...names()[1L], "`")
  }
  if (missing(newdata)) {
    refuse("argument", "`newdata` is missing: a model does not keep its data")
  }
  # Without its class, `$` looks for no method, which counts in one-row calls.
  model <- unclass(object)
  type <- output_type(type, model)
  if (model$is_plain && is.null(offset) && is.null(stages) && missing(staged)) {
    values <- native(
      "predict_row",
      handle = model$handle, x = newdata, names = model$feature_names,
      kind = output_kinds[[type]]
    )
    if (!is.null(values)) {
      return(shaped(values, model, type, 1L))
    }
  }
  predict_data(model, newdata, type, offset, stages, staged, n_jobs)
}
