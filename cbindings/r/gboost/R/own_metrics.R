# Metrics that are R functions.

gboost_metric <- function(fun, maximize, name = NULL) {
  given <- substitute(fun)
  name <- name %||% if (is.name(given)) as.character(given) else "custom"
  if (!is.function(fun) || missing(maximize)) {
    refuse(
      "argument", "a metric needs a function(y, predicted), and `maximize`: ",
      "TRUE if higher is better"
    )
  }
  if (!is.character(name) || length(name) != 1L) {
    refuse("argument", "`name` must be one string")
  }
  metric <- list(fun = fun, maximize = flag(maximize, "maximize"), name = name)
  structure(list(metric), class = "gboost_metric")
}

# The library's names for some metrics, and `own` with the functions among them
# added. A metric is a list of one, so that c() can join it to names.
own_metrics <- function(metrics, own = list()) {
  if (!is.list(metrics) && !is.function(metrics)) {
    return(list(names = metrics, own = own))
  }
  names <- character()
  for (metric in c(metrics)) {
    metric <- if (inherits(metric, "gboost_metric")) metric[[1L]] else metric
    if (is.function(metric)) {
      refuse(
        "argument", "say whether a higher score is better: ",
        "gboost_metric(fun, maximize = TRUE)"
      )
    }
    if (is.list(metric)) {
      own <- c(own, list(metric))
      sort <- if (isTRUE(metric$maximize)) "custom_score" else "custom_loss"
      metric <- paste0(sort, "@", length(own))
    }
    names <- c(names, metric)
  }
  list(names = names, own = own)
}

# What the caller calls metrics that the library names.
metric_labels <- function(names, own) {
  index <- match(sub("^custom_(score|loss)@", "", names), seq_along(own))
  known <- !is.na(index)
  names[known] <- vapply(own[index[known]], `[[`, "", "name")
  names
}

# The library's labels in the response's own type.
as_response <- function(labels, response) {
  if (is.factor(response)) {
    levels <- levels(response)
    factor(levels[labels + 1], levels, ordered = is.ordered(response))
  } else if (is.logical(response)) {
    labels == 1
  } else {
    labels
  }
}

# Takes a list of row-major doubles from C, and gives it one number.
checked_metrics <- function(own, response) {
  if (!length(own)) {
    return(NULL)
  }
  function(query) {
    index <- query$sizes[1L]
    if (!index %in% seq_along(own)) {
      refuse("argument", "a custom metric in `scoring` has no function")
    }
    metric <- own[[index]]
    parts <- lapply(query[-1L], as_rows, query$sizes[2L])
    more <- intersect(names(formals(metric$fun))[-(1:2)], names(parts)[-(1:2)])
    y <- as_response(parts$y, response)
    score <- do.call(metric$fun, c(list(y, parts$predicted), parts[more]))
    if (!is.numeric(score) || length(score) != 1L) {
      refuse("argument", "the metric ", metric$name, " must give one number")
    }
    as.double(score)
  }
}
