# Predictions, shaped as R users expect them.

# The GB_OUTPUT_ constants.
output_kinds <- c(
  response = 0L, class = 0L, probability = 1L, raw = 2L, link = 2L, leaf = 3L,
  shap = 4L, shap_interaction = 5L, survival = 6L
)
shap_types <- c("shap", "shap_interaction")

# The names of an output's columns; NULL if it is a vector.
output_names <- function(model, type) {
  if (type == "survival") {
    return(as.character(model$survival_times))
  }
  if (type == "probability") {
    return(as.character(model$classes))
  }
  is_class <- output_kinds[[type]] == 0L && length(model$labels)
  if (model$n_outputs > 1L && !is_class) score_names(model)
}

# The first of these that has a name for each raw score.
score_names <- function(model) {
  names <- list(model$classes, model$output_names, model$target_names)
  names <- Find(function(own) length(own) == model$n_outputs, names)
  names <- as.character(names %||% character(model$n_outputs))
  ifelse(nzchar(names), names, paste0("y", seq_along(names)))
}

# From the library's order to rows x columns x blocks.
by_row <- function(values, rows, columns, blocks = NULL) {
  dim(values) <- c(columns, rows, blocks)
  if (is.null(blocks)) t(values) else aperm(values, c(2L, 1L, 3L))
}

# Rows x terms, x terms again for interactions, x raw scores if there are more.
shaped_shap <- function(values, model, type, rows) {
  terms <- list(c(feature_labels(model), "(expected)"))
  axes <- c(terms, if (type == "shap_interaction") terms)
  if (model$n_outputs > 1L) {
    axes <- c(axes, list(score_names(model)))
  }
  dim(values) <- c(lengths(axes), rows)
  values <- aperm(values, c(length(axes) + 1L, seq_along(axes)))
  dimnames(values) <- c(list(NULL), axes)
  values
}

shaped_leaves <- function(values, model, rows, stages) {
  trees <- tree_count(model, stages)
  by_row(as.integer(values), rows, if (rows) length(values) / rows else trees)
}

shaped <- function(values, model, type, rows, stages = NULL, staged = NULL) {
  if (type %in% shap_types) {
    return(shaped_shap(values, model, type, rows))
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
  if (!is.null(stages) || type %in% c("leaf", shap_types)) {
    refuse("argument", "`staged` goes with neither `stages`, leaves nor SHAP")
  }
  model$n_stages
}

output_type <- function(type, model) {
  if (length(type) != 1L || !type %in% names(output_kinds)) {
    is_shap <- identical(pmatch(tolower(type), "shap"), 1L)
    type <- if (is_shap) "shap" else choice(type, "type", names(output_kinds))
  }
  if (type == "class" && !length(model$labels)) {
    refuse("argument", "type = \"class\" needs a classifier")
  }
  type
}

# The parameters of a call that scores. Curves are read at the model's times.
scoring_params <- function(model, type, n_jobs = NULL) {
  threads <- if (is.null(n_jobs)) model$threads else threads_text(n_jobs)
  if (type != "survival" || !length(model$survival_times)) {
    return(threads)
  }
  c(threads, params_text(list(survival_times = as.list(model$survival_times))))
}

with_times <- function(model, type, times) {
  if (is.null(times)) {
    return(model)
  }
  if (type != "survival" || !is.numeric(times) || !length(times)) {
    refuse("argument", "`times` are numbers, and go with type = \"survival\"")
  }
  model$survival_times <- unname(plain_numbers(times))
  model
}

predict_data <- function(model, newdata, type, offset, stages, staged, n_jobs) {
  wanted <- if (type != "leaf") "offset"
  data <- model_data(model, newdata, list(offset = offset), wanted)
  predict_rows(model, data, type, stages, staged, n_jobs)
}

predict_rows <- function(model, data, type, stages = NULL, staged = FALSE,
                         n_jobs = NULL) {
  staged <- staged_count(staged, model, type, stages)
  values <- native(
    "predict",
    handle = model$handle, data = data, kind = output_kinds[[type]],
    params = scoring_params(model, type, n_jobs),
    stages = stage_count(stages, model), staged = staged
  )
  rows <- data$rows %||% attr(values, "rows")
  attributes(values) <- NULL
  shaped(values, model, type, rows, stages, staged)
}

predict.gboost <- function(object, newdata, type = "response", ...,
                           offset = NULL, stages = NULL, staged = FALSE,
                           n_jobs = NULL, times = NULL) {
  if (...length()) {
    refuse("argument", "predict() has no argument `", ...names()[1L], "`")
  }
  if (missing(newdata)) {
    refuse("argument", "`newdata` is missing: a model does not keep its data")
  }
  # Without its class, `$` looks for no method, which counts in one-row calls.
  model <- unclass(object)
  type <- output_type(type, model)
  if (type == "survival" || !is.null(times)) {
    model <- with_times(model, type, times)
  } else if (model$is_plain && is.null(c(offset, stages)) && missing(staged)) {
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
