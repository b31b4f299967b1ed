# Several metrics, metrics that are functions, out-of-fold results and reports.

train <- mtcars[1:20, ]
test <- mtcars[21:32, ]
own_mae <- function(y, predicted) mean(abs(y - predicted))
seen <- NULL
fit <- gboost(
  mpg ~ ., train,
  valid = test, n_estimators = 6,
  scoring = c("mae", gboost_metric(own_mae, maximize = FALSE), "mape"),
  progress = function(at) seen <<- rbind(seen, at$scores)
)
recorded <- fit$validation_metrics
expect_identical(colnames(recorded), c("mae", "own_mae", "mape"))
expect_identical(seen, recorded)
expect_equal(recorded[, "own_mae"], recorded[, "mae"])
errors <- abs(predict(fit, test) / test$mpg - 1)
expect_equal(recorded[[6, "mape"]], mean(errors))
expect_equal(
  gboost_score_staged(fit, test, metric = c("mae", "mape")), recorded[, -2]
)
plain <- gboost(mpg ~ ., train, n_estimators = 6)
expect_null(plain$validation_metrics)
usual <- gboost_score(plain, test, metric = NULL)
expect_identical(usual, gboost_score(plain, test, metric = names(usual)))
expect_true("rmse" %in% names(usual))

with_metric <- function(metric) {
  gboost(mpg ~ ., train, valid = test, scoring = metric)
}
expect_error(with_metric(own_mae), "whether a higher score is better")
expect_error(with_metric(gboost_metric(function(...) 1:2, TRUE)), "one number")
expect_error(with_metric(gboost_metric(function(...) stop("my"), TRUE)), "^my")

# A function sees classes as they were given, and weights if it asks.
hits <- function(y, predicted, weights) {
  weighted.mean(levels(y)[max.col(predicted, "first")] == y, weights)
}
folds <- rep(1:3, 50)
validate <- function(metric, folds) {
  gboost_cv(
    Species ~ ., iris,
    weights = rep(1:2, 75), folds = folds, metric = metric, n_estimators = 4
  )
}
cv <- validate(gboost_metric(hits, maximize = TRUE), folds)
expect_identical(cv$metric, "hits")
expect_equal(cv$test_scores, validate("accuracy", folds)$test_scores)
expect_equal(cv$best_n_estimators, which.max(cv$mean_test_score_by_stage))
expect_stdout(print(cv), "best after")

# Out of fold.
but_first <- replace(folds, 1, NA)
cv <- gboost_cv(Species ~ ., iris, folds = but_first, n_estimators = 4)
second <- gboost(Species ~ ., iris[folds != 2, ], n_estimators = 4)
expect_identical(cv$predictions[folds == 2], predict(second, iris)[folds == 2])
expect_equal(
  cv$probabilities[folds == 2, ], predict(second, iris[folds == 2, ], "prob")
)
expect_true(is.na(cv$predictions[1]))
both <- gboost_cv(cbind(mpg, hp) ~ ., mtcars, folds = 2, n_estimators = 2)
expect_identical(dimnames(both$predictions), list(NULL, c("mpg", "hp")))

curve <- gboost_precision_recall(c(0.9, 0.8, 0.3), c(1, 0, 1))
points <- match(c(0.9, 0.8, 0.3), curve$threshold)
expect_equal(curve$precision[points], c(1, 1 / 2, 2 / 3))

# Reports and exports.
size <- function(...) nchar(gboost_export(plain, "html", ...))
expect_true(size() < size(data = test[-1]))
expect_true(size(data = test[-1]) < size(data = test))
expect_error(gboost_export(plain, "json", data = test), "only with")
again <- gboost_import(charToRaw(gboost_export(plain, "lightgbm")), "lightgbm")
expect_equal(predict(again, test), predict(plain, test))
expect_true(length(grepRaw("TreeEnsemble", gboost_export(plain, "onnx"))) == 1L)

small <- gboost(mpg ~ ., mtcars, preset = "compact")
expect_identical(gboost_params(small)$preset, "compact")
expect_true(length(small$preset_choices) > 0L)
expect_true(cor(fitted(small), mtcars$mpg) > 0.8)
