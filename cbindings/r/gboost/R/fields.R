# What comes beside the features: the response, weights, offsets and groups.

# The strings as the library sees them. In the C locale, enc2utf8() would spell
# out each byte of a file's text.
as_utf8 <- function(text) {
  native("utf8", x = as.character(text))
}

# The nearest doubles, if `values` is an integer64.
plain_numbers <- function(values) {
  if (!inherits(values, "integer64")) {
    return(values)
  }
  halves <- native("halves", x = values)
  structure(Re(halves) + Im(halves), dim = dim(values))
}

# Ids of any type, as numbers that are equal only where the ids are.
id_numbers <- function(ids) {
  if (is_text(ids)) {
    as.integer(as_classes(ids))
  } else if (inherits(ids, "integer64")) {
    halves <- native("halves", x = ids)
    match(halves, sort(unique(halves)))
  } else if (inherits(ids, c("POSIXlt", time_classes))) {
    as.double(ids)
  } else {
    ids
  }
}

check_rows <- function(values, name, rows) {
  if (NROW(values) != rows) {
    refuse(
      "data", name, " has ", NROW(values), " values, but there are ", rows,
      " rows"
    )
  }
  if (anyNA(values)) {
    row <- (which(is.na(values))[1L] - 1) %% rows + 1
    refuse("data", name, " is NA in row ", sprintf("%.0f", row))
  }
}

# Row-major doubles, or NULL.
numbers_by_row <- function(values, name, rows, wide = FALSE) {
  if (is.null(values)) {
    return(NULL)
  }
  if (!(is.numeric(values) || is.logical(values))) {
    refuse("data", name, " must be numbers, not ", class(values)[1L])
  }
  if (!wide && length(values) != NROW(values)) {
    refuse("data", name, " must be one column, not ", NCOL(values))
  }
  values <- plain_numbers(values)
  check_rows(values, name, rows)
  as.double(if (NCOL(values) > 1L) t(values) else values)
}

# Sorted by bytes, so that a model does not depend on the locale.
as_classes <- function(values) {
  if (is.factor(values)) {
    return(values)
  }
  found <- unique(as.vector(values))
  factor(values, found[order(as_utf8(found), method = "radix")])
}

# A data frame stands for its one column, as data["y"] does, or for a matrix.
as_column <- function(values) {
  if (!is.data.frame(values)) {
    values
  } else if (length(values) == 1L) {
    values[[1L]]
  } else {
    values[] <- lapply(values, plain_numbers)
    as.matrix(values)
  }
}

has_targets <- function(y) {
  is.matrix(y) && ncol(y) > 1L && !inherits(y, "Surv")
}

# The times and events of a Surv object, read without the package survival.
survival_columns <- function(y) {
  type <- attr(y, "type")
  if (!identical(type, "right")) {
    refuse(
      "data", "the response is a Surv of type '", type, "': only ",
      "right-censored times, Surv(time, event), are taken"
    )
  }
  list(time = unclass(y)[, 1L], event = unclass(y)[, 2L])
}

# Adds `fields`: any of y, weights, offset and group.
with_fields <- function(data, fields) {
  y <- fields[["y"]]
  group <- id_numbers(fields[["group"]])
  rows <- data$rows
  if (inherits(y, "Surv")) {
    columns <- survival_columns(y)
    y <- columns$time
    data$event <- numbers_by_row(columns$event, "the event", rows)
  } else if (is_text(y) && has_targets(y)) {
    refuse("data", "a response of several columns must be numbers or logicals")
  } else if (is_text(y)) {
    y <- as_classes(y)
    data$class_names <- levels(y)
    y <- as.integer(y) - 1L
  } else if (inherits(y, "integer64")) {
    y <- plain_numbers(y)
    if (any(abs(y) >= 2^53, na.rm = TRUE)) {
      refuse(
        "data", "the response has integers too large for a double: ",
        "use as.character() for classes, or as.double() for amounts"
      )
    }
  }
  wide <- has_targets(y)
  data$targets <- if (wide) colnames(y) %||% character(ncol(y))
  field <- if (wide) "labels" else "label"
  data[[field]] <- numbers_by_row(y, "the response", rows, wide)
  data$weight <- numbers_by_row(fields[["weights"]], "`weights`", rows)
  data$offset <- numbers_by_row(fields[["offset"]], "`offset`", rows, TRUE)
  data$group <- numbers_by_row(group, "`group`", rows)
  data
}

# Targets in the model's order, if the columns have the same names.
targets_for <- function(y, names) {
  order <- match(names, colnames(y))
  is_named <- length(order) == ncol(y) && !anyNA(order) && !anyDuplicated(order)
  if (is_named) y[, order, drop = FALSE] else y
}

# The response as the model knows it: by name, or by number.
response_for <- function(y, model) {
  class_names <- model$class_names
  if (has_targets(y)) {
    y <- targets_for(y, model$target_names)
  } else if (length(class_names) && !is_text(y)) {
    y <- as.character(y)
    if (!any(y %in% class_names)) {
      known <- toString(class_names, width = 80L)
      refuse("data", "the response has none of the model's classes: ", known)
    }
  } else if (!length(class_names) && is_text(y)) {
    numbers <- suppressWarnings(as.numeric(as.character(y)))
    if (any(is.na(numbers) & !is.na(y))) {
      refuse("data", "the response is text, but the model's is numbers")
    }
    y <- numbers
  }
  y
}
