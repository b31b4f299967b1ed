# Models to and from files, other libraries and other languages.

file_path <- function(file) {
  if (!is.character(file) || length(file) != 1L || is.na(file)) {
    refuse("argument", "`file` must be one path")
  }
  path.expand(file)
}

gboost_save <- function(model, file) {
  check_model(model)
  native("save", handle = model$handle, file = file_path(file))
  invisible(model)
}

gboost_load <- function(file) {
  new_model(native("load", file = file_path(file)))
}

# A file is only described here. Each call that takes it reads it, so that its
# columns can follow that call's model.
gboost_file <- function(file, ...) {
  options <- Filter(Negate(is.null), list(...))
  for (name in intersect(names(options), column_options)) {
    if (!is.character(options[[name]])) {
      refuse("argument", "`", name, "` must be names of columns")
    }
  }
  file <- normalizePath(file_path(file), mustWork = FALSE)
  structure(
    list(file = file, options = params_text(options)),
    class = "gboost_file"
  )
}

column_options <- c(
  "label", "weight", "offset", "group", "event", "id", "ignore", "columns",
  "categorical", "numeric"
)

is_file <- function(x) {
  inherits(x, "gboost_file")
}

file_data <- function(file, fields, model = NULL) {
  for (name in names(Filter(Negate(is.null), fields))) {
    refuse(
      "argument", "`", name, "` does not go with a file: name its column in ",
      "gboost_file(), as in label = \"price\""
    )
  }
  terms <- as.list(model$design$features)[-1L]
  if (!all(vapply(terms, is.name, NA))) {
    refuse("argument", "a formula with computed terms needs a data frame")
  }
  file
}

export_formats <- c("gboost", "json", "dot", "c", "html", "lightgbm", "onnx")

# Without the response, a report still has the SHAP values.
report_data <- function(model, data, fields) {
  design <- model$design
  has_y <- !is.null(design) && all(design$needs$y %in% names(data))
  model_data(model, data, fields, if (has_y) names(fields) else "offset")
}

gboost_export <- function(model, format, file = NULL, ..., tree = NULL,
                          data = NULL, y = NULL, weights = NULL, offset = NULL,
                          group = NULL) {
  check_model(model)
  format <- choice(format, "format", export_formats)
  if (!is.null(data)) {
    if (format != "html") {
      refuse("argument", "`data` goes only with the format \"html\"")
    }
    fields <- list(y = y, weights = weights, offset = offset, group = group)
    data <- report_data(model, data, fields)
  }
  options <- list(...)
  if (!is.null(tree)) {
    options$tree <- whole_number(tree, "tree", 1, tree_count(model)) - 1
  }
  bytes <- native(
    "export",
    handle = model$handle, params = model$threads, format = format,
    options = params_text(options), data = data
  )
  if (!is.null(file)) {
    writeBin(bytes, file_path(file))
    return(invisible(file))
  }
  if (format %in% c("gboost", "onnx")) {
    return(bytes)
  }
  text <- rawToChar(bytes)
  Encoding(text) <- "UTF-8"
  text
}

gboost_import <- function(file, format) {
  bytes <- file
  if (!is.raw(file)) {
    path <- file_path(file)
    if (!utils::file_test("-f", path)) {
      refuse("io", "there is no file '", strtrim(path, 200L), "'")
    }
    bytes <- readBin(path, raw(), file.size(path))
  }
  new_model(native("import", format = format, bytes = bytes))
}
