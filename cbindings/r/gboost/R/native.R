# The way into the library, and errors on the way back.

native <- function(.routine, ...) {
  .Call(c_run, .routine, list(...))
}

# In the order of the GB_ERROR_ constants.
error_kinds <- c(
  "argument", "parameter", "data", "not_fitted", "buffer", "io", "format",
  "memory", "cancelled", "internal"
)

refuse <- function(kind, ...) {
  class <- c(sprintf("gboost_%s_error", kind), "gboost_error")
  stop(errorCondition(paste0(...), class = class))
}

# Called from C.
raise_status <- function(status, message) {
  if (grepl("\\b(row|column|feature|class) [0-9]", message)) {
    message <- paste(message, "(positions count from 0)")
  }
  refuse(error_kinds[status], message)
}

`%||%` <- function(value, otherwise) {
  if (is.null(value)) otherwise else value
}

are_whole <- function(values, least, most = .Machine$integer.max) {
  is.numeric(values) && !anyNA(values) &&
    all(values >= least & values <= most & values == trunc(values))
}

whole_number <- function(value, name, least = 1, most = .Machine$integer.max) {
  value <- plain_numbers(value)
  if (length(value) != 1L || !are_whole(value, least, most)) {
    range <- sprintf("from %.0f to %.0f", least, most)
    refuse("argument", "`", name, "` must be one whole number ", range)
  }
  value
}

flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) {
    refuse("argument", "`", name, "` must be TRUE or FALSE")
  }
  value
}

choice <- function(value, name, choices) {
  index <- if (is.character(value)) pmatch(tolower(value), choices)
  if (length(index) != 1L || is.na(index)) {
    refuse("argument", "`", name, "` must be one of ", toString(choices))
  }
  choices[index]
}

gboost_version <- function() {
  native("version")
}
