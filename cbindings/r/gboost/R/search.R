# Folds, cross-validation and searches.

gboost_folds <- function(y, folds = 5L, test_size = NULL, group = NULL,
                         stratify = !is.numeric(y) && NCOL(y) == 1L,
                         shuffle = NULL, seed = NULL, ordered = NULL) {
  y <- as_column(y)
  rows <- NROW(y)
  features <- list(x = matrix(0, rows, 1L), rows = rows)
  options <- options_text(
    cv = if (is.null(test_size) || !missing(folds)) folds,
    test_size = test_size, shuffle = shuffle, random_state = seed,
    ordered = ordered,
    stratify = if (!missing(stratify) || is.null(group) && !isTRUE(ordered)) {
      stratify
    }
  )
  data <- with_fields(features, list(y = y, group = group))
  folds <- native("split", data = data, options = options) + 1L
  structure(replace(folds, folds < 1L, NA), ordered = if (any(folds < 0L)) TRUE)
}

# Folds numbered from 0, with -1 for rows that are never tested, or -2 for
# those of rows in time order.
own_folds <- function(folds, rows) {
  if (!is.atomic(folds) || length(folds) != (rows %||% length(folds))) {
    refuse("argument", "`folds` must be a count, or have a value for each row")
  }
  ids <- id_numbers(folds)
  numbers <- match(ids, sort(unique(ids)))
  never <- if (isTRUE(attr(folds, "ordered"))) -2L else -1L
  replace(numbers - 1L, is.na(numbers), never)
}

gboost_range <- function(low, high, log = FALSE) {
  ends <- c(low, high)
  if (!is.numeric(ends) || length(ends) != 2L) {
    refuse("argument", "`low` and `high` must each be one number")
  }
  kind <- if (flag(log, "log")) "loguniform" else "uniform"
  if (is.integer(ends) && !log) {
    kind <- "randint"
    ends <- ends + c(0, 1)
  }
  structure(list(kind = kind, ends = ends), class = "gboost_range")
}

axis_text <- function(values, name) {
  if (inherits(values, "gboost_range")) {
    ends <- sprintf("%.17g", values$ends)
    return(bracketed(ends, paste0(values$kind, "("), ")"))
  }
  bracketed(vapply(as.list(values %||% list(NULL)), param_text, "", name))
}

# A list of grids, each a named list of values to try.
as_grids <- function(grid) {
  if (is.data.frame(grid)) {
    row <- function(i) lapply(grid, `[`, i)
    return(lapply(seq_len(nrow(grid)), row))
  }
  grids <- if (is.null(names(grid))) grid else list(grid)
  if (!is.list(grid) || !length(grid) || !all(vapply(grids, is.list, NA))) {
    refuse(
      "argument", "`grid` must be a named list of values to try, a list of ",
      "those, or a data frame of candidates"
    )
  }
  grids
}

grids_text <- function(grids) {
  bracketed(vapply(grids, function(grid) {
    check_named(grid, "entry of a grid")
    dictionary(names(grid), unlist(Map(axis_text, grid, names(grid))))
  }, ""))
}

score_columns <- c(
  "mean_test_score", "std_test_score", "mean_train_score", "std_train_score",
  "rank_test_score"
)

result_numbers <- c(
  "test_scores", "train_scores", "best_index", "predictions", "probabilities",
  "classes", "mean_test_score_by_stage", "best_n_estimators"
)

# Runs a search, or a cross-validation if `...` has no grid.
cross_validate <- function(set, settings, folds, options, ...) {
  is_count <- length(folds) == 1L
  options$cv <- if (is_count) folds
  options$scoring <- settings[["metric"]]
  results <- native(
    "search",
    is_new = TRUE, params = settings$text, loss = settings$loss,
    own_metric = settings$own_metric,
    data = set$data, options = do.call(options_text, options),
    folds = if (!is_count) own_folds(folds, set$data$rows),
    numbers = c(score_columns, result_numbers),
    ...
  )
  results$metric <- metric_labels(results$metric, settings$metrics)
  c(results$numbers, results[-1L])
}

gboost_cv <- function(x, y = NULL, ..., data = NULL, weights = NULL,
                      offset = NULL, group = NULL, params = list(), folds = 5L,
                      metric = NULL, shuffle = NULL, stratify = NULL,
                      seed = NULL) {
  set <- training_set(environment(), parent.frame())
  options <- list(shuffle = shuffle, stratify = stratify, random_state = seed)
  settings <- fit_settings(params, list(...), set, metric = metric)
  results <- cross_validate(set, settings, folds, options)
  parts <- c(
    "metric", "test_scores", "train_scores", score_columns[-5L],
    "mean_test_score_by_stage", "best_n_estimators"
  )
  structure(c(results[parts], out_of_fold(results, set)), class = "gboost_cv")
}

# Each row's predictions under the fit that left it out, or NA if none did.
out_of_fold <- function(results, set) {
  shape <- function(values) {
    as_rows(replace(values, is.na(values), NA), results$rows)
  }
  values <- shape(results$predictions)
  labels <- results$classes
  if (!length(labels)) {
    if (length(set$target_names) == NCOL(values)) {
      colnames(values) <- set$target_names
    }
    return(list(predictions = values))
  }
  chances <- shape(results$probabilities)
  colnames(chances) <- as_response(labels, set$response)
  list(predictions = as_response(values, set$response), probabilities = chances)
}

# A column for each parameter that is searched, with NA for none.
candidate_table <- function(changes) {
  names <- sort(unique(unlist(lapply(changes, names))))
  column <- function(name) {
    unlist(lapply(changes, function(params) params[[name]] %||% NA))
  }
  sapply(names, column, simplify = FALSE)
}

gboost_search <- function(x, y = NULL, grid, ..., data = NULL, weights = NULL,
                          offset = NULL, group = NULL, params = list(),
                          folds = 5L, metric = NULL, shuffle = NULL,
                          stratify = NULL, seed = NULL, draws = NULL,
                          refit = TRUE, progress = NULL) {
  set <- training_set(environment(), parent.frame())
  options <- list(
    shuffle = shuffle, stratify = stratify, random_state = seed, n_iter = draws
  )
  settings <- fit_settings(params, list(...), set, metric = metric)
  results <- cross_validate(
    set, settings, folds, options,
    grid = grids_text(as_grids(grid)), refit = flag(refit, "refit"),
    on_score = checked_progress(progress, c("done", "total"))
  )
  changes <- lapply(results$params, read_params)
  best <- results$best_index + 1
  table <- c(candidate_table(changes), results[c(score_columns, "error")])
  by_fold <- function(scores) matrix(scores, length(changes), byrow = TRUE)
  search <- list(
    metric = results$metric, results = as.data.frame(table),
    test_scores = by_fold(results$test_scores),
    train_scores = by_fold(results$train_scores),
    best_index = as.integer(best), best_params = changes[[best]],
    best_score = results$mean_test_score[best],
    model = if (refit) new_model(results$best, set, settings)
  )
  structure(search, class = "gboost_search")
}

predict.gboost_search <- function(object, ...) {
  if (is.null(object$model)) {
    refuse("argument", "the search has no model, because `refit` was FALSE")
  }
  predict(object$model, ...)
}
