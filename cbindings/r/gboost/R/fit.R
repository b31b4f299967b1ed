# Fitting, and what cross-validation and searches share with it.

# Reads x, y, data, weights, offset and group from the frame of a call.
training_set <- function(arguments, caller) {
  value <- function(name) get(name, arguments)
  x <- value("x")
  if (is_file(x)) {
    fields <- mget(c("y", "data", "weights", "offset", "group"), arguments)
    return(list(data = file_data(x, fields)))
  }
  if (inherits(x, "formula")) {
    set <- formula_data(x, value("data") %||% value("y"), arguments, caller)
  } else if (is.null(value("data"))) {
    fields <- mget(c("y", "weights", "offset", "group"), arguments)
    set <- list(features = features_of(x), fields = fields)
  } else {
    refuse("argument", "`data` goes with a formula; with features, give `y`")
  }
  set$fields <- lapply(set$fields, as_column)
  y <- set$fields[["y"]]
  if (is.null(y)) {
    refuse("data", "the response `y` is missing")
  }
  set$data <- with_fields(set$features, set$fields)
  set$response <- if (is.character(y)) as_classes(y)[0L] else y[0L]
  set$target_names <- if (has_targets(y)) colnames(y)
  set
}

# The loss that the type of a response implies, or NULL.
usual_loss <- function(set) {
  y <- set$fields[["y"]]
  if (is_file(set$data)) {
    refuse("argument", "R does not see a file's response, so give `loss`")
  } else if (inherits(y, "Surv")) {
    "cox"
  } else if (is_text(y) || is.logical(y)) {
    if (has_targets(y)) "cross_entropy" else "log_loss"
  }
}

validation_data <- function(valid, set) {
  if (is.null(valid)) {
    return(NULL)
  }
  # Before a fit, nothing would hold a file's columns to the kinds of another's.
  if (is_file(valid) || is_file(set$data)) {
    refuse("argument", "a file takes no `valid`: use validation_fraction")
  }
  fields <- c("y", "weights", "offset", "group")
  if (is.data.frame(valid) && !is.null(set$design)) {
    valid <- list(x = valid)
  }
  if (is.data.frame(valid) || !is_list_of(valid, c("x", fields))) {
    refuse(
      "argument", "`valid` must be list(x = , y = ), with any of weights, ",
      "offset and group, or a data frame if there is a formula"
    )
  }
  x <- set$data$x
  unfitted <- list(
    design = set$design, class_names = set$data$class_names,
    target_names = set$target_names, feature_names = as_utf8(set$data$names),
    n_features = if (is.list(x)) sum(vapply(x, NCOL, 1L)) else ncol(x),
    is_plain = is_all_numbers(set$data)
  )
  model_data(unfitted, valid$x, valid[names(valid) != "x"], fields)
}

# Whether a list has the first of these names, and none but these.
is_list_of <- function(value, parts) {
  is.list(value) && !is.null(value[[parts[1L]]]) && all(names(value) %in% parts)
}

# Row-major doubles from C as a vector, or as a matrix if a row has several.
as_rows <- function(values, rows) {
  if (length(values) > rows) matrix(values, rows, byrow = TRUE) else values
}

# Takes row-major doubles from C, and gives it three items, each NULL or such.
checked_loss <- function(loss) {
  force(loss)
  function(y, raw, rows) {
    answer <- loss(as_rows(y, rows), as_rows(raw, rows))
    parts <- c("gradient", "hessian", "loss")
    if (!is_list_of(answer, parts)) {
      refuse(
        "argument", "a loss function must return list(gradient = ), with or ",
        "without hessian and loss"
      )
    }
    lapply(parts, function(part) {
      values <- answer[[part]]
      name <- paste("the loss function's", part)
      width <- if (part == "loss") 1L else length(raw) / rows
      if (length(values) == 1L) {
        values <- matrix(values, rows, width)
      }
      if (width > 1L && !is.null(values) && NCOL(values) != width) {
        refuse("data", name, " must have ", width, " columns, as `raw` has")
      }
      numbers_by_row(values, name, rows, width > 1L)
    })
  }
}

checked_progress <- function(progress, names, metrics = NULL) {
  if (is.null(progress)) {
    return(NULL)
  }
  if (!is.function(progress)) {
    refuse("argument", "`progress` must be a function")
  }
  function(values, scores) {
    at <- stats::setNames(as.list(values), names)
    if (length(scores)) {
      at$scores <- scores
      names(at$scores) <- metric_labels(names(scores), metrics)
    }
    !isFALSE(progress(at))
  }
}

# The parameter string and the functions for a training set. `metric` is that of
# a search.
fit_settings <- function(params, more, set, previous = NULL, metric = NULL) {
  params <- c(more, as.list(params))
  check_named(params, "parameter")
  names(params) <- tolower(names(params))
  loss <- params[["loss"]]
  if (is.function(loss)) {
    params$loss <- "custom"
  } else if (is.null(loss) && is.null(previous)) {
    params$loss <- usual_loss(set)
  }
  if (!is.null(previous)) {
    params$warm_start <- TRUE
  }
  scoring <- own_metrics(params[["scoring"]])
  tested <- own_metrics(metric, scoring$own)
  if (length(scoring$own)) {
    params$scoring <- scoring$names
  }
  text <- params_text(params)
  if (is.factor(set$response)) {
    ask <- function(name) {
      native(
        "texts",
        is_new = is.null(previous), handle = previous$handle, params = text,
        name = name
      )
    }
    if (!ask("task") %in% c("classification", "custom")) {
      refuse(
        "data", "the response is a factor or text, but ",
        read_params(ask("param_values:loss"))$loss, " is a loss for numbers"
      )
    }
  }
  list(
    text = text, loss = if (is.function(loss)) checked_loss(loss),
    n_jobs = params[["n_jobs"]], metric = tested$names, metrics = tested$own,
    own_metric = checked_metrics(tested$own, set$response)
  )
}

stage_facts <- c(
  "stage", "stages", "train_loss", "validation_loss", "oob_improvement"
)

gboost <- function(x, y = NULL, ..., data = NULL, weights = NULL, offset = NULL,
                   group = NULL, valid = NULL, params = list(), previous = NULL,
                   progress = NULL) {
  set <- training_set(environment(), parent.frame())
  if (!is.null(previous)) {
    check_model(previous, "previous")
    set$data <- without_codes(set$data, previous)
    if (has_targets(set$fields$y)) {
      y <- response_for(set$fields$y, previous)
      set$data$labels <- numbers_by_row(y, "the response", nrow(y), TRUE)
      set$target_names <- colnames(y) %||% previous$target_names
    }
  }
  settings <- fit_settings(params, list(...), set, previous)
  handle <- native(
    "fit",
    is_new = is.null(previous), handle = previous$handle,
    params = settings$text, loss = settings$loss,
    own_metric = settings$own_metric,
    data = set$data, valid = validation_data(valid, set),
    on_stage = checked_progress(progress, stage_facts, settings$metrics)
  )
  model <- new_model(handle, set, settings)
  model$call <- kept_call(match.call(), set)
  model$fingerprint <- fingerprint(set)
  model
}
