# The model object: a handle, the facts that the library gives about it, and
# what only R knows (the formula, and the type of the response).

number_facts <- c(
  "n_features", "n_stages", "n_outputs", "classes", "start", "needs_offset",
  "is_categorical", "feature_importances", "split_counts", "train_score",
  "validation_score", "oob_scores", "oob_improvement", "n_trees_per_stage",
  "survival_times"
)
text_facts <- c(
  "feature_names", "feature_kinds", "class_names", "output_names", "loss",
  "preset_choices", "derived_features", "validation_metrics", "fitted_params"
)
# For these kinds of feature, a plain number is a code or a count of seconds.
level_kinds <- c("names", "ordered")
time_kinds <- c("time", "duration")

new_model <- function(handle, set = NULL, settings = NULL) {
  model <- native(
    "facts", handle = handle, numbers = number_facts, texts = text_facts
  )
  names(model) <- c(number_facts, utils::head(text_facts, -1L), "params")
  counts <- c("n_features", "n_stages", "n_outputs", "n_trees_per_stage")
  model[counts] <- lapply(model[counts], as.integer)
  model$needs_offset <- model$needs_offset == 1
  model$is_categorical <- model$is_categorical == 1
  model$labels <- model$classes
  model$classes <- class_values(model, set$response)
  model$handle <- handle
  model$design <- set$design
  model$target_names <- set$target_names
  weight <- set$data$weight
  model$n_rows <- if (is.null(weight)) set$data$rows else sum(weight != 0)
  # Whether a row of numbers needs no work in R.
  model$is_plain <- is.null(set$design) &&
    !any(model$feature_kinds %in% c(level_kinds, time_kinds))
  model$threads <- if (!is.null(settings$n_jobs)) threads_text(settings$n_jobs)
  model$validation_metrics <- recorded_metrics(model, settings$metrics)
  structure(model, class = "gboost")
}

# Stages x the metrics of `scoring`, or NULL.
recorded_metrics <- function(model, own) {
  names <- model$validation_metrics
  if (length(names)) {
    numbers <- paste0("validation_score:", names)
    scores <- native(
      "facts", handle = model$handle, numbers = numbers, texts = character()
    )
    do.call(cbind, stats::setNames(scores, metric_labels(names, own)))
  }
}

# An object from gboost 0.1 has a tree for each output, and does not say so.
tree_count <- function(model, stages = NULL) {
  (stages %||% model$n_stages) * (model$n_trees_per_stage %||% model$n_outputs)
}

model_texts <- function(model, name) {
  native("texts", handle = model$handle, name = name)
}

threads_text <- function(n_jobs) {
  params_text(list(n_jobs = n_jobs))
}

# What to predict for each class: a value of the response's own type.
class_values <- function(model, response) {
  names <- model$class_names
  if (!length(names)) {
    return(if (is.logical(response)) model$labels == 1 else model$labels)
  }
  # The library drops white space around a name.
  levels <- as.character(levels(response))
  trimmed <- trimws(as_utf8(levels), whitespace = "[\\h\\v]")
  own <- levels[match(names, trimmed)]
  names[!is.na(own)] <- own[!is.na(own)]
  factor(names, union(levels, names), ordered = is.ordered(response))
}

check_model <- function(model, name = "model") {
  if (!inherits(model, "gboost")) {
    refuse(
      "argument", "`", name, "` must be a gboost model, not ", class(model)[1L]
    )
  }
}

feature_labels <- function(model) {
  if (length(model$feature_names)) {
    return(model$feature_names)
  }
  paste0("V", seq_len(model$n_features))
}

# Positions from 1, given names or positions.
feature_positions <- function(model, features) {
  known <- feature_labels(model)
  if (is.numeric(features)) {
    known <- seq_along(known)
  } else {
    features <- as_utf8(features)
  }
  positions <- match(features, known)
  if (!length(positions)) {
    refuse("argument", "no feature is given")
  }
  for (feature in features[is.na(positions)]) {
    refuse("argument", "the model has no feature '", feature, "'")
  }
  positions
}

gboost_levels <- function(model, feature) {
  check_model(model)
  position <- feature_positions(model, feature)
  if (length(position) != 1L) {
    refuse("argument", "`feature` must be one name or position")
  }
  native("levels", handle = model$handle, feature = position - 1L)
}
