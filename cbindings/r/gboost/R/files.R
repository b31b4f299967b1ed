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

gboost_export <- function(model, format, file = NULL, ..., tree = NULL) {
  check_model(model)
  format <- choice(format, "format", c("gboost", "json", "dot", "c", "html", "lightgbm", "onnx"))
  options <- list(...)
  if (!is.null(tree)) {
    options$tree <- whole_number(tree, "tree", 1, tree_count(model)) - 1
  }
  bytes <- native(
    "export",
    handle = model$handle, format = format, options = params_text(options)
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
