# Describes the caller's data to src/data.c. Features are never copied: `x` is
# a double matrix, a sparse matrix, or a list of vectors and matrices.

is_text <- function(values) {
  is.factor(values) || is.character(values)
}

block_types <- c("double", "integer", "logical", "character")

table_features <- function(blocks, rows) {
  names <- names(blocks)
  for (i in which(!vapply(blocks, typeof, "") %in% block_types)) {
    if (!inherits(blocks[[i]], "POSIXlt")) {
      refuse(
        "data", "column '", names[i], "' is of type ", typeof(blocks[[i]]),
        ": expected numbers, logicals, a factor or text"
      )
    }
    blocks[[i]] <- as.POSIXct(blocks[[i]])
  }
  if (!is.null(names) && any(vapply(blocks, is.matrix, NA))) {
    names <- unlist(Map(block_names, names, blocks), use.names = FALSE)
  }
  list(x = blocks, rows = rows, names = names)
}

block_names <- function(name, block) {
  if (NCOL(block) == 1L) {
    return(name)
  }
  paste(name, colnames(block) %||% seq_len(ncol(block)), sep = ".")
}

# For the classes of the package Matrix.
s4_features <- function(x) {
  if (!methods::is(x, "sparseMatrix")) {
    return(features_of(methods::as(x, "matrix")))
  }
  if (!inherits(x, c("dgCMatrix", "dgRMatrix"))) {
    x <- Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
  }
  list(x = x, rows = nrow(x), names = colnames(x))
}

features_of <- function(x) {
  if (is.matrix(x) && typeof(x) %in% block_types) {
    # Only a table's columns can declare the integer NA.
    is_dense <- is.double(x) && !inherits(x, "integer64")
    list(
      x = if (is_dense) x else list(x), rows = dim(x)[1L],
      names = dimnames(x)[[2L]]
    )
  } else if (is.data.frame(x)) {
    table_features(unclass(x), .row_names_info(x, 2L))
  } else if (isS4(x) && methods::is(x, "Matrix")) {
    s4_features(x)
  } else if (typeof(x) %in% block_types && length(dim(x)) < 2L) {
    table_features(list(x), length(x))
  } else {
    refuse(
      "data", "features must be a data frame, a matrix or a sparse matrix, ",
      "not ", class(x)[1L]
    )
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
  check_rows(values, name, rows)
  as.double(if (NCOL(values) > 1L) t(values) else values)
}

# Sorted by bytes, so that a model does not depend on the locale.
as_classes <- function(values) {
  if (is.factor(values)) {
    return(values)
  }
  factor(values, sort(unique(enc2utf8(values)), method = "radix"))
}

# A data frame of one column, such as data["y"], stands for that column.
as_column <- function(values) {
  if (is.data.frame(values) && length(values) == 1L) values[[1L]] else values
}

# Adds `fields`: any of y, weights, offset and group.
with_fields <- function(data, fields) {
  y <- fields[["y"]]
  group <- fields[["group"]]
  if (is_text(y)) {
    y <- as_classes(y)
    data$class_names <- levels(y)
    y <- as.integer(y) - 1L
  }
  if (is_text(group)) {
    group <- as.integer(as_classes(group))
  }
  rows <- data$rows
  data$label <- numbers_by_row(y, "the response", rows)
  data$weight <- numbers_by_row(fields[["weights"]], "`weights`", rows)
  data$offset <- numbers_by_row(fields[["offset"]], "`offset`", rows, TRUE)
  data$group <- numbers_by_row(group, "`group`", rows)
  data
}

# The response as the model knows it: by name, or by number.
response_for <- function(y, class_names) {
  if (length(class_names) && !is_text(y)) {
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

for_each_column <- function(data, test) {
  blocks <- if (is.list(data$x)) data$x else list(data$x)
  rep(vapply(blocks, test, NA), vapply(blocks, NCOL, 1L))
}

# The library reads a number in a text column as its own code for a level,
# which in R would be a silent mistake.
check_text_columns <- function(model, data) {
  features <- which(model$is_text)
  by_name <- length(model$feature_names) && length(data$names)
  columns <- features
  if (by_name) {
    columns <- match(model$feature_names[features], data$names)
  }
  is_numbers <- function(x) !is_text(x) && !(is.logical(x) && all(is.na(x)))
  numeric <- for_each_column(data, is_numbers)
  for (feature in features[which(numeric[columns])]) {
    refuse(
      "data", "column '", feature_labels(model)[feature], "' has numbers, but ",
      "the model was fitted on a factor or text"
    )
  }
}

# New features for a model that has no formula.
features_for <- function(model, x) {
  if (is.data.frame(x)) {
    wanted <- match(model$feature_names, names(x))
    if (length(wanted) && !anyNA(wanted) && !anyDuplicated(names(x))) {
      return(table_features(.subset(x, wanted), .row_names_info(x, 2L)))
    }
  } else if (is.vector(x) && model$n_features > 1L) {
    if (is.list(x)) {
      return(table_features(x, max(0L, vapply(x, NROW, 1L))))
    }
    x <- matrix(x, 1L, dimnames = list(NULL, names(x)))
  }
  features_of(x)
}

# Data for a fitted model. Fields that the caller leaves NULL come from the
# model's formula, if they are `wanted`.
model_data <- function(model, x, fields, wanted = names(fields)) {
  design <- model$design
  if (is.null(design)) {
    data <- features_for(model, x)
  } else {
    frame <- as_frame(x)
    data <- design_features(design, frame)
    fields <- design_fields(design, frame, fields, wanted)
  }
  if (any(model$is_text)) {
    check_text_columns(model, data)
  }
  if (!is.null(fields[["y"]])) {
    fields$y <- response_for(as_column(fields$y), model$class_names)
  } else if ("y" %in% wanted) {
    refuse("data", "the response `y` is missing")
  }
  if (any(lengths(fields) > 0L)) with_fields(data, fields) else data
}
