# Metrics of a model on labelled data, or of predictions from anywhere.

# Labels and predictions as numbers, with the names of those numbers.
evaluation_arrays <- function(predicted, fields) {
  y <- fields$y
  if (is.null(y)) {
    refuse("data", "the response `y` is missing")
  }
  if (inherits(y, "Surv")) {
    refuse("argument", "a Surv response needs a model to be scored")
  }
  if (is.data.frame(predicted)) {
    predicted <- as.matrix(predicted)
  }
  arrays_of <- if (has_targets(y)) target_arrays else label_arrays
  arrays_of(predicted, fields)
}

label_arrays <- function(predicted, fields) {
  y <- fields$y
  columns <- if (NCOL(predicted) > 1L) colnames(predicted)
  classes <- NULL
  if (length(columns) || is_text(predicted)) {
    columns <- if (length(columns)) as_utf8(columns)
    levels <- columns %||% as_utf8(levels(as_classes(predicted)))
    own <- as_utf8(levels(if (is_text(y)) as_classes(y) else factor(y)))
    if (length(columns) && !any(own %in% columns)) {
      refuse("data", "the predictions' column names are not classes of `y`")
    }
    levels <- if (length(columns)) union(levels, own) else union(own, levels)
    fields$y <- factor(as_utf8(y), levels)
    if (is_text(predicted)) {
      predicted <- match(as_utf8(predicted), levels) - 1L
    }
    classes <- seq_along(columns %||% levels) - 1
  }
  with_predictions(predicted, fields, classes)
}

target_arrays <- function(predicted, fields) {
  if (NCOL(predicted) != ncol(fields$y) || !is.null(fields$group)) {
    refuse("data", "several targets take a prediction for each, and no `group`")
  }
  fields$y <- targets_for(fields$y, colnames(predicted))
  with_predictions(predicted, fields)
}

with_predictions <- function(predicted, fields, classes = NULL) {
  arrays <- with_fields(list(rows = NROW(predicted)), fields)
  arrays$width <- NCOL(predicted)
  arrays$classes <- classes
  arrays$predicted <-
    numbers_by_row(predicted, "a prediction", arrays$rows, wide = TRUE)
  arrays
}

# The numbers of each of `names` or of the `usual` metrics, or else the report;
# and the classes' names.
evaluate <- function(names, object, x, y, weights = NULL, offset = NULL,
                     group = NULL, stages = NULL, usual = FALSE) {
  fields <- list(y = y, weights = weights, offset = offset, group = group)
  if (inherits(object, "gboost")) {
    data <- model_data(object, x, fields)
    answer <- native(
      "evaluate",
      handle = object$handle, params = object$threads, names = names,
      usual = usual, data = data, stages = stage_count(stages, object)
    )
    return(list(
      answer = answer, labels = object$labels,
      names = as.character(object$classes), targets = data$targets
    ))
  }
  if (inherits(object, "gboost_search")) {
    refuse("argument", "a search is not a model: use its `$model`")
  }
  if (!is.null(offset) || !is.null(stages) || (!is.null(x) && !is.null(y))) {
    refuse("argument", "features, `offset` and `stages` need a model")
  }
  fields["y"] <- list(as_column(y %||% x))
  arrays <- evaluation_arrays(object, fields)
  list(
    answer = native("evaluate", arrays = arrays, names = names, usual = usual),
    labels = seq_along(arrays$class_names) - 1, names = arrays$class_names,
    targets = arrays$targets
  )
}

gboost_score <- function(object, x = NULL, y = NULL, metric = "default", ...) {
  if (is.null(metric)) {
    return(unlist(evaluate(NULL, object, x, y, ..., usual = TRUE)$answer))
  }
  if (!is.character(metric) || anyNA(metric)) {
    refuse("argument", "`metric` must be names of metrics")
  }
  scores <- evaluate(metric, object, x, y, ...)$answer
  for (name in metric[lengths(scores) != 1L]) {
    refuse("argument", "'", name, "' is not a metric")
  }
  stats::setNames(as.double(scores), if (!missing(metric)) metric)
}

gboost_score_staged <- function(model, x, y = NULL, metric = "default",
                                weights = NULL, offset = NULL, group = NULL) {
  check_model(model)
  fields <- list(y = y, weights = weights, offset = offset, group = group)
  data <- model_data(model, x, fields)
  by_stage <- function(metric) {
    native(
      "score_staged",
      handle = model$handle, params = model$threads, metric = metric,
      data = data, staged = model$n_stages
    )
  }
  if (length(metric) <= 1L) {
    return(by_stage(metric))
  }
  do.call(cbind, sapply(metric, by_stage, simplify = FALSE))
}

gboost_confusion <- function(object, x = NULL, y = NULL, ...) {
  found <- evaluate(c("classes", "confusion_matrix"), object, x, y, ...)
  if (length(found$targets)) {
    axes <- list(predicted = 0:1, actual = 0:1, target = found$targets)
    counts <- array(found$answer[[2L]], unname(lengths(axes)), axes)
    return(as.table(aperm(counts, c(2L, 1L, 3L))))
  }
  labels <- found$answer[[1L]]
  names <- as.character(found$names)[match(labels, found$labels)]
  is_named <- inherits(object, "gboost") && is.factor(object$classes)
  names[is.na(names)] <- if (is_named) "(unknown)" else labels[is.na(names)]
  as.table(matrix(
    found$answer[[2L]], length(labels),
    byrow = TRUE, dimnames = list(actual = names, predicted = names)
  ))
}

curve_points <- function(name, columns, ...) {
  points <- evaluate(name, ...)$answer[[1L]]
  columns <- c(columns, "threshold")
  as.data.frame(
    matrix(points, ncol = 3L, byrow = TRUE, dimnames = list(NULL, columns))
  )
}

gboost_roc <- function(object, x = NULL, y = NULL, ...) {
  columns <- c("false_positive_rate", "true_positive_rate")
  curve_points("roc_curve", columns, object, x, y, ...)
}

gboost_precision_recall <- function(object, x = NULL, y = NULL, ...) {
  columns <- c("precision", "recall")
  curve_points("precision_recall_curve", columns, object, x, y, ...)
}

gboost_report <- function(object, x = NULL, y = NULL, ...) {
  found <- evaluate(NULL, object, x, y, ...)
  text <- found$answer
  # The library has no names for the classes of plain arrays.
  names <- if (!inherits(object, "gboost")) found$names
  # Nor has it any for targets.
  names <- if (any(nzchar(found$targets))) found$targets else names
  if (length(names)) {
    key <- toString(paste(seq_along(names) - 1L, "=", names))
    text <- paste0(text, "\nClasses: ", key, "\n")
  }
  structure(text, class = "gboost_report")
}

print.gboost_report <- function(x, ...) {
  cat(x)
  invisible(x)
}
