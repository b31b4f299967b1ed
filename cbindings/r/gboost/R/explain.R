# Importances and partial dependence.

sorted_by <- function(table, column) {
  table <- table[order(-table[[column]]), , drop = FALSE]
  rownames(table) <- NULL
  table
}

gboost_importance <- function(model) {
  check_model(model)
  table <- data.frame(
    feature = feature_labels(model), gain = model$feature_importances,
    splits = model$split_counts
  )
  sorted_by(table, "gain")
}

gboost_permutation_importance <- function(model, x, y = NULL,
                                          metric = "default", repeats = 5L,
                                          seed = 0L, weights = NULL,
                                          offset = NULL, group = NULL) {
  check_model(model)
  fields <- list(y = y, weights = weights, offset = offset, group = group)
  drops <- native(
    "permutation",
    handle = model$handle, params = model$threads, metric = metric,
    data = model_data(model, x, fields), n_features = model$n_features,
    repeats = whole_number(repeats, "repeats"),
    seed = whole_number(seed, "seed", 0, 2^53)
  )
  matrix(drops, repeats, dimnames = list(NULL, feature_labels(model)))
}

as_seconds <- function(values, kind, name) {
  if (kind == "duration" && inherits(values, "difftime")) {
    as.double(values, units = "secs")
  } else if (kind == "time" && inherits(values, c("Date", "POSIXt"))) {
    as.double(as.POSIXct(values))
  } else {
    wanted <- if (kind == "time") "dates or times" else "difftimes"
    refuse("data", "column '", name, "' of `grid` must have ", wanted)
  }
}

# One feature's values as the numbers that the library takes.
as_codes <- function(values, position, model) {
  kind <- model_texts(model, "feature_kinds")[position]
  name <- feature_labels(model)[position]
  if (kind %in% time_kinds) {
    return(as_seconds(values, kind, name))
  }
  if (kind == "number" && inherits(values, c("POSIXlt", time_classes))) {
    refuse("data", "column '", name, "' of `grid` must have plain numbers")
  }
  if (!is_text(values) && !kind %in% level_kinds) {
    return(as.double(plain_numbers(values)))
  }
  codes <- native(
    "level_codes",
    handle = model$handle, feature = position - 1L,
    levels = as.character(values)
  )
  if (!is_text(values) && any(is.na(codes) & !is.na(values))) {
    refuse("data", "column '", name, "' of `grid` has numbers, not its levels")
  }
  codes
}

from_codes <- function(codes, position, model) {
  kind <- model_texts(model, "feature_kinds")[position]
  if (kind %in% level_kinds) {
    levels <- gboost_levels(model, position)
    return(factor(levels[codes + 1], levels, ordered = kind == "ordered"))
  }
  switch(kind,
    time = .POSIXct(codes, "UTC"),
    duration = .difftime(codes, "secs"),
    codes
  )
}

dependence_grid <- function(model, positions, data, resolution) {
  if (is.null(data)) {
    refuse("argument", "give `x` to draw a grid from, or `grid` itself")
  }
  codes <- native(
    "dependence_grid",
    handle = model$handle, data = data, features = positions - 1L,
    resolution = whole_number(resolution, "resolution", 2)
  )
  axes <- split(codes, rep_len(seq_along(positions), length(codes)))
  Map(from_codes, axes, positions, list(model))
}

gboost_dependence <- function(model, features, x = NULL, type = NULL,
                              grid = NULL, resolution = 100L, fast = is.null(x),
                              weights = NULL, offset = NULL) {
  check_model(model)
  positions <- feature_positions(model, features)
  names <- feature_labels(model)[positions]
  usual <- if (length(model$labels)) "probability" else "response"
  type <- type %||% if (flag(fast, "fast")) "raw" else usual
  type <- choice(type, "type", c("response", "probability", "raw", "link"))
  fields <- list(weights = weights, offset = offset)
  data <- if (!is.null(x)) model_data(model, x, fields)
  if (is.null(grid)) {
    grid <- dependence_grid(model, positions, data, resolution)
  } else if (is.data.frame(grid) && all(names %in% as_utf8(names(grid)))) {
    grid <- as.list(grid)[match(names, as_utf8(names(grid)))]
  } else {
    refuse("argument", "`grid` must be a data frame of ", toString(names))
  }
  points <- do.call(rbind, unname(Map(as_codes, grid, positions, list(model))))
  means <- native(
    "dependence",
    handle = model$handle, params = model$threads, data = if (!fast) data,
    features = positions - 1L, points = points, kind = output_kinds[[type]]
  )
  outputs <- output_names(model, type) %||% type
  table <- data.frame(grid, by_row(means, ncol(points), length(outputs)))
  names(table) <- make.unique(c(names, outputs))
  class(table) <- c("gboost_dependence", class(table))
  structure(table, n_features = length(positions), type = type)
}
