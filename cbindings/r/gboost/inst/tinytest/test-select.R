# Metrics against their definitions.
fit <- gboost(mpg ~ wt + hp, mtcars, n_estimators = 5)
errors <- mtcars$mpg - predict(fit, mtcars)
expect_equal(
  gboost_score(fit, mtcars, metric = c("rmse", "mae")),
  c(rmse = sqrt(mean(errors^2)), mae = mean(abs(errors)))
)
expect_equal(gboost_score(fit, mtcars), 1 - var(errors) / var(mtcars$mpg))
expect_equivalent(
  gboost_score(mtcars$mpg - errors, mtcars$mpg, metric = "mse", weights = 1:32),
  weighted.mean(errors^2, 1:32)
)
expect_equal(gboost_score_staged(fit, mtcars, metric = "mse"), fit$train_score)
expect_equivalent(
  gboost_score(fit, mtcars, metric = "mse", stages = 2), fit$train_score[2]
)
expect_error(gboost_score(fit, mtcars, metric = "rsme"), "rmse")

fit <- gboost(Species ~ Sepal.Width, iris, n_estimators = 5)
guesses <- predict(fit, iris)
counts <- table(actual = iris$Species, predicted = guesses)
probabilities <- predict(fit, iris, "prob")
reordered <- transform(iris, Species = factor(Species, rev(levels(Species))))
expect_equal(gboost_confusion(fit, reordered), counts)
expect_equal(gboost_confusion(guesses, iris$Species), counts)
expect_equal(gboost_confusion(probabilities, reordered$Species), counts)
expect_equal(gboost_score(fit, reordered), mean(guesses == iris$Species))
expect_equivalent(
  gboost_score(probabilities[, 3:1], iris$Species, metric = "log_loss"),
  -mean(log(probabilities[cbind(1:150, iris$Species)]))
)
expect_stdout(print(gboost_report(fit, iris)), "versicolor")
expect_stdout(print(gboost_report(guesses, iris$Species)), "1 = versicolor")

manual <- mtcars$am == 1
wins <- sign(outer(mtcars$mpg[manual], mtcars$mpg[!manual], "-"))
area <- mean(wins + 1) / 2
expect_equivalent(gboost_score(mtcars$mpg, manual, metric = "roc_auc"), area)
curve <- gboost_roc(mtcars$mpg, manual)
heights <- curve$true_positive_rate
expect_equal(
  sum(diff(curve$false_positive_rate) * (heights[-1] + head(heights, -1)) / 2),
  area
)

# Folds.
folds <- gboost_folds(iris$Species, 5)
expect_true(all(table(folds, iris$Species) == 10))
expect_false(identical(gboost_folds(iris$Species, 5, seed = 1), folds))
expect_identical(sum(!is.na(gboost_folds(1:100, test_size = 0.2))), 20L)
group <- rep(letters[1:10], 3)
spread <- table(group, gboost_folds(1:30, group = group))
expect_true(all(spread %in% c(0, 3)))
in_time <- gboost_folds(factor(rep(1:2, 4)), 3, ordered = TRUE)
expect_identical(c(in_time), c(NA, NA, 1L, 1L, 2L, 2L, 3L, 3L))
in_time <- gboost_folds(mtcars$mpg, 3, ordered = TRUE)
expect_identical(
  gboost_cv(mpg ~ ., mtcars, folds = in_time)$test_scores,
  gboost_cv(mpg ~ ., mtcars, folds = 3, ordered = TRUE)$test_scores
)

# Cross-validation and search against separate fits.
folds <- rep(1:4, 8)
by_hand <- function(...) {
  vapply(1:4, function(fold) {
    fit <- gboost(mpg ~ ., mtcars[folds != fold, ], ...)
    test <- mtcars[folds == fold, ]
    mean(abs(predict(fit, test) - test$mpg))
  }, 0)
}
cv <- gboost_cv(mpg ~ ., mtcars, folds = folds, metric = "mae", max_depth = 2)
expect_equal(cv$test_scores, by_hand(max_depth = 2))
expect_stdout(print(cv), "mae, 4 folds")
expect_true(gboost_cv(Species ~ ., iris)$mean_test_score > 0.9)

search <- function(grid, ...) {
  gboost_search(mpg ~ ., mtcars, grid, folds = folds, metric = "mae", ...)
}
done <- NULL
found <- search(
  list(max_depth = list(1, NULL), n_estimators = c(5, 20), max_features = 1),
  progress = function(at) done <<- at
)
expect_identical(done, list(done = 16, total = 16))
expect_identical(found$results$max_depth, c(1L, 1L, NA, NA))
expect_equal(found$test_scores[2, ], by_hand(max_depth = 1, n_estimators = 20))
expect_equal(found$best_score, min(rowMeans(found$test_scores)))
best <- gboost(mpg ~ ., mtcars, params = found$best_params)
expect_identical(predict(found, mtcars), predict(best, mtcars))
expect_stdout(print(found), "4 candidates")

candidates <- data.frame(max_depth = 1:2, subsample = c(0.5, 7))
listed <- search(candidates, refit = FALSE)
expect_identical(grepl("subsample", listed$results$error), c(FALSE, TRUE))
expect_error(predict(listed, mtcars), "refit")
ranges <- list(
  learning_rate = gboost_range(0.01, 1, log = TRUE),
  max_depth = gboost_range(1L, 2L)
)
drawn <- search(ranges, draws = 12, n_estimators = 5)$results
expect_true(all(drawn$learning_rate >= 0.01 & drawn$learning_rate <= 1))
expect_identical(sort(unique(drawn$max_depth)), 1:2)
squared <- function(y, raw) list(gradient = raw - y)
custom <- gboost_cv(
  mpg ~ ., mtcars, folds = folds, metric = "mae", loss = squared
)
expect_equal(custom$test_scores, by_hand(loss = squared))
