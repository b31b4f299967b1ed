# R values as the library's parameter strings, and back.

# For these, 1 is a fraction and 1L a count. No other whole number is ambiguous.
fraction_params <- c(
  "max_features", "max_features_per_tree", "min_samples_split"
)
position_params <- c("categorical_features", "interaction_cst")
list_params <- c(position_params, "monotonic_cst")
named_params <- c("monotonic_cst", "class_weight", "levels")

quoted <- function(text) {
  sprintf("\"%s\"", gsub("([\"\\\\])", "\\\\\\1", as_utf8(text)))
}

bracketed <- function(items, open = "[", close = "]") {
  paste0(open, paste(items, collapse = ", "), close)
}

dictionary <- function(keys, items) {
  bracketed(sprintf("%s: %s", quoted(keys), items), "{", "}")
}

number_text <- function(values, name) {
  if (name %in% position_params) {
    if (!are_whole(values, 1)) {
      refuse("parameter", name, ": positions are whole numbers from 1")
    }
    values <- values - 1
  }
  text <- sprintf("%.17g", values)
  if (is.double(values) && name %in% fraction_params) {
    text[text == "1"] <- "1.0"
  }
  text
}

item_text <- function(values, name) {
  if (is.list(values)) {
    inner <- function(value) value_text(value, name, name == "interaction_cst")
    return(vapply(values, inner, ""))
  }
  if (is.numeric(values)) {
    number_text(plain_numbers(values), name)
  } else if (is.logical(values)) {
    sprintf("%s", values)
  } else if (is.character(values) || is.factor(values)) {
    quoted(as.character(values))
  } else {
    refuse("parameter", name, ": cannot take a ", class(values)[1L])
  }
}

value_text <- function(value, name, is_list = FALSE) {
  if (is.null(value)) {
    return("none")
  }
  items <- item_text(value, name)
  if (name %in% named_params && !is.null(names(value))) {
    dictionary(names(value), items)
  } else if (length(items) == 1L && !is_list && !is.list(value)) {
    items
  } else {
    bracketed(items)
  }
}

# A lone column is a list of one, unless it is a keyword or a list as text.
param_text <- function(value, name) {
  name <- tolower(name)
  is_keyword <- is.character(value) && length(value) == 1L &&
    (name != "categorical_features" || grepl("^(none$|\\[)", value))
  value_text(value, name, name %in% list_params && !is_keyword)
}

check_named <- function(values, what) {
  if (length(values) && (is.null(names(values)) || "" %in% names(values))) {
    refuse("parameter", "every ", what, " needs a name")
  }
}

params_text <- function(params) {
  check_named(params, "parameter")
  names <- as.character(names(params))
  text <- function(i) param_text(params[[i]], names[i])
  dictionary(names, vapply(seq_along(params), text, ""))
}

# For options, whose NULL means the default.
options_text <- function(...) {
  params_text(Filter(Negate(is.null), list(...)))
}

# Lists, and seeds too long for a double, stay as text, which the library takes
# again.
read_param <- function(type, text) {
  switch(type,
    none = NULL,
    bool = as.logical(text),
    int = utils::type.convert(text, as.is = TRUE, numerals = "no.loss"),
    real = as.double(text),
    text
  )
}

# From the library's names, types and values.
read_params <- function(items) {
  items <- matrix(items, 3L)
  stats::setNames(Map(read_param, items[2L, ], items[3L, ]), items[1L, ])
}

gboost_params <- function(model) {
  check_model(model)
  read_params(model_texts(model, "fitted_param_values"))
}
