# The engine "gboost" of parsnip's boost_tree().

# For each argument of boost_tree(), our parameter and its function in dials.
parsnip_arguments <- list(
  trees = c("n_estimators", "trees"),
  tree_depth = c("max_depth", "tree_depth"),
  learn_rate = c("learning_rate", "learn_rate"),
  mtry = c("max_features", "mtry"),
  min_n = c("min_samples_split", "min_n"),
  loss_reduction = c("min_impurity_decrease", "loss_reduction"),
  sample_size = c("subsample", "sample_prop"),
  stop_iter = c("n_iter_no_change", "stop_iter")
)

# For each mode, parsnip's types of prediction as ours.
parsnip_types <- list(
  regression = c(numeric = "response", raw = NA),
  classification = c(class = "class", prob = "probability", raw = NA)
)

gboost_parsnip <- function(x, y, weights = NULL, ...) {
  params <- list(...)
  # To parsnip, mtry = 1 is one feature, and min_n = 1 is no limit.
  if (isTRUE(params[["max_features"]] == 1)) {
    params$max_features <- 1L
  }
  if (isTRUE(params[["min_samples_split"]] == 1)) {
    params$min_samples_split <- 2L
  }
  gboost(x, y, weights = weights, params = params)
}

# A column for each level of the response, even one that no row had.
parsnip_chances <- function(chances, object) {
  all <- matrix(0, nrow(chances), length(object$lvl))
  colnames(all) <- object$lvl
  all[, colnames(chances)] <- chances
  as.data.frame(all)
}

register_mode <- function(mode) {
  set <- function(setter, ...) {
    setter(model = "boost_tree", mode = mode, eng = "gboost", ...)
  }
  set(parsnip::set_model_engine)
  set(parsnip::set_dependency, pkg = "gboost")
  set(parsnip::set_fit, value = list(
    interface = "data.frame", protect = c("x", "y", "weights"),
    func = c(pkg = "gboost", fun = "gboost_parsnip"), defaults = list()
  ))
  set(parsnip::set_encoding, options = list(
    predictor_indicators = "none", compute_intercept = FALSE,
    remove_intercept = FALSE, allow_sparse_x = FALSE
  ))
  types <- parsnip_types[[mode]]
  for (type in names(types)) {
    args <- list(object = quote(object$fit), newdata = quote(new_data))
    args$type <- if (type != "raw") types[[type]]
    set(parsnip::set_pred, type = type, value = list(
      pre = NULL, post = if (type == "prob") parsnip_chances,
      func = c(fun = "predict"), args = args
    ))
  }
}

register_engine <- function(...) {
  if ("gboost" %in% parsnip::get_from_env("boost_tree")$engine) {
    return(invisible())
  }
  lapply(names(parsnip_types), register_mode)
  for (name in names(parsnip_arguments)) {
    ours <- parsnip_arguments[[name]]
    parsnip::set_model_arg(
      "boost_tree", "gboost", name, ours[1L],
      func = list(pkg = "dials", fun = ours[2L]), has_submodel = FALSE
    )
  }
}

# Loading parsnip takes a second, so this waits for someone else to.
.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("parsnip", "onLoad"), register_engine)
  if (isNamespaceLoaded("parsnip")) {
    register_engine()
  }
}
