# Describes the caller's data to src/data.c. Features are never copied: `x` is
# a double matrix, a sparse matrix, or a list of vectors and matrices.

is_text <- function(values) {
  is.factor(values) || is.character(values)
}

block_types <- c("double", "integer", "logical", "character")
time_classes <- c("Date", "POSIXct", "difftime", "ITime")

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
    # Only a table's columns can declare a unit, or the integer NA.
    is_dense <- is.double(x) && !inherits(x, c("integer64", time_classes))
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

# Whether a model of this data would read plain numbers as they stand.
is_all_numbers <- function(data) {
  is_coded <- function(block) is_text(block) || inherits(block, time_classes)
  !is.list(data$x) || !any(vapply(data$x, is_coded, NA))
}

# The library reads an unnamed matrix as its own codes for levels and times,
# which R never has. A table's numbers are never codes.
without_codes <- function(data, model) {
  is_matrix <- !is_file(data) && !is.list(data$x)
  if (!model$is_plain && is.null(data$names) && is_matrix) {
    if (!is.matrix(data$x)) {
      refuse("data", "the sparse matrix needs column names for this model")
    }
    data$x <- list(data$x)
  }
  data
}

# New features for a model that has no formula.
features_for <- function(model, x) {
  if (is.data.frame(x)) {
    wanted <- match(model$feature_names, names(x))
    if (anyNA(wanted)) {
      wanted <- match(model$feature_names, as_utf8(names(x)))
    }
    if (length(wanted) && !anyNA(wanted) && !anyDuplicated(names(x))) {
      return(table_features(.subset(x, wanted), .row_names_info(x, 2L)))
    }
  } else if (is.vector(x, "list")) {
    return(table_features(x, max(0L, vapply(x, NROW, 1L))))
  } else if (is.vector(x) && model$n_features > 1L) {
    x <- matrix(x, 1L, dimnames = list(NULL, names(x)))
  }
  features_of(x)
}

# Data for a fitted model. Fields that the caller leaves NULL come from the
# model's formula, if they are `wanted`.
model_data <- function(model, x, fields, wanted = names(fields)) {
  if (is_file(x)) {
    return(file_data(x, fields, model))
  }
  design <- model$design
  if (is.null(design)) {
    data <- without_codes(features_for(model, x), model)
  } else {
    frame <- as_frame(x)
    data <- design_features(design, frame)
    fields <- design_fields(design, frame, fields, wanted)
  }
  if (!is.null(fields[["y"]])) {
    fields$y <- response_for(as_column(fields$y), model)
  } else if ("y" %in% wanted) {
    refuse("data", "the response `y` is missing")
  }
  if (any(lengths(fields) > 0L)) with_fields(data, fields) else data
}
