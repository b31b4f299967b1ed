# Models and results as text.

counted <- function(count, noun, plural = paste0(noun, "s")) {
  paste(count, if (count == 1L) noun else plural)
}

# The losses by stage that the model has.
loss_curves <- function(model) {
  curves <- list(
    training = model$train_score, validation = model$validation_score,
    "out-of-bag" = model$oob_scores
  )
  Filter(function(curve) any(is.finite(curve)), curves)
}

model_lines <- function(model, digits) {
  final <- vapply(loss_curves(model), utils::tail, 0, 1L)
  final <- paste(vapply(final, format, "", digits = digits), names(final))
  categorical <- sum(model$is_categorical)
  c(
    paste("Gradient-boosted trees:", counted(model$n_stages, "stage")),
    paste0(
      "Features: ", model$n_features,
      if (categorical) sprintf(" (%d categorical)", categorical),
      if (model$needs_offset) ", and an offset"
    ),
    if (length(model$labels)) {
      paste("Classes: ", toString(model$classes, width = 68L))
    } else if (model$n_outputs > 1L) {
      paste("Outputs: ", toString(score_names(model), width = 68L))
    },
    paste0(
      "Loss:     ", model$loss,
      if (length(final)) sprintf(" (%s)", toString(final))
    )
  )
}

print.gboost <- function(x, digits = 4L, ...) {
  writeLines(model_lines(x, digits))
  invisible(x)
}

summary.gboost <- function(object, ...) {
  params <- gboost_params(object)
  defaults <- read_params(native("texts", is_new = TRUE, name = "param_values"))
  is_default <- mapply(identical, params, defaults[names(params)])
  summary <- list(
    model = object, params = params[!is_default & names(params) != "loss"],
    importance = gboost_importance(object)
  )
  structure(summary, class = "summary.gboost")
}

params_pairs <- function(params, digits) {
  text <- function(value) format(value %||% "none", digits = digits)
  paste(names(params), "=", vapply(params, text, ""))
}

print_head <- function(table, top, digits, noun) {
  print(utils::head(table, top), digits = digits, row.names = FALSE)
  if (nrow(table) > top) {
    cat("and ", counted(nrow(table) - top, paste("more", noun)), "\n", sep = "")
  }
}

print.summary.gboost <- function(x, digits = 4L, top = 20L, ...) {
  print(x$model, digits)
  if (length(x$params)) {
    cat("\nParameters other than the defaults:\n")
    writeLines(paste(" ", params_pairs(x$params, digits)))
  }
  cat("\nImportance:\n")
  table <- x$importance
  table$gain <- round(table$gain, digits)
  print_head(table, top, digits, "feature")
  invisible(x)
}

print.gboost_cv <- function(x, digits = 4L, ...) {
  folds <- length(x$test_scores)
  writeLines(paste0("Cross-validated ", x$metric, ", ", counted(folds, "fold")))
  table <- rbind(
    test = c(x$test_scores, x$mean_test_score, x$std_test_score),
    train = c(x$train_scores, x$mean_train_score, x$std_train_score)
  )
  colnames(table) <- c(paste("fold", seq_len(folds)), "mean", "sd")
  print(table, digits = digits)
  for (best in x$best_n_estimators) {
    writeLines(paste("The test score is best after", counted(best, "stage")))
  }
  invisible(x)
}

print.gboost_search <- function(x, digits = 4L, top = 10L, ...) {
  table <- x$results[order(x$results$rank_test_score), ]
  failed <- table$error[nzchar(table$error)]
  writeLines(c(
    paste0(
      "Search of ", counted(nrow(table), "candidate"), " on ",
      counted(ncol(x$test_scores), "fold")
    ),
    paste0(
      "Best ", x$metric, ": ", format(x$best_score, digits = digits), " with ",
      toString(params_pairs(x$best_params, digits))
    ),
    if (length(failed)) paste(length(failed), "failed, such as:", failed[1L]),
    ""
  ))
  hidden <- c("error", "std_train_score", "rank_test_score")
  print_head(table[!names(table) %in% hidden], top, digits, "candidate")
  invisible(x)
}
