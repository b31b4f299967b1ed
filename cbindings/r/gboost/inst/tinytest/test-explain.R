cars <- transform(mtcars, cyl = factor(cyl), idle = 0)
fit <- gboost(mpg ~ wt + cyl + hp + idle, cars, subsample = 0.8)
flowers <- gboost(Species ~ ., iris, n_estimators = 5)

shap <- predict(fit, cars, "shap")
expect_identical(colnames(shap), c("wt", "cyl", "hp", "idle", "(expected)"))
expect_equal(rowSums(shap), predict(fit, cars))
expect_true(all(shap[, "idle"] == 0))
expect_equal(
  apply(predict(flowers, iris, "shap"), c(1, 3), sum),
  predict(flowers, iris, "raw")
)

importance <- gboost_importance(fit)
expect_equal(sum(importance$gain), 1)
expect_identical(importance$feature[4], "idle")
drops <- gboost_permutation_importance(fit, cars, repeats = 3)
expect_identical(dim(drops), c(3L, 4L))
expect_true(all(drops[, "wt"] > 0) && all(drops[, "idle"] == 0))

# Partial dependence against its definition.
held_at <- function(wt, cyl) {
  cars$wt <- wt
  cars$cyl <- cyl
  mean(predict(fit, cars))
}
surface <- gboost_dependence(fit, c("wt", "cyl"), cars, resolution = 4)
expect_identical(levels(surface$cyl), c("4", "6", "8"))
expect_equal(surface$response, mapply(held_at, surface$wt, surface$cyl))
points <- data.frame(cyl = c(8, 4), wt = 3)
expect_equal(
  gboost_dependence(fit, 1:2, cars, grid = points)$response,
  c(held_at(3, "8"), held_at(3, "4"))
)
stumps <- gboost(mpg ~ wt + hp, cars, max_depth = 1)
expect_equal(
  gboost_dependence(stumps, "wt", grid = points)$raw,
  gboost_dependence(stumps, "wt", cars, grid = points)$response
)
petals <- gboost_dependence(flowers, "Petal.Width", iris)
expect_equivalent(rowSums(petals[levels(iris$Species)]), rep(1, nrow(petals)))
expect_error(gboost_dependence(fit, "weight", cars), "no feature 'weight'")

expect_stdout(print(fit), "4 \\(1 categorical\\)")
expect_stdout(print(summary(fit)), "subsample = 0.8")

# Charts draw, and leave the device's settings alone.
pdf(NULL)
before <- par("mar", "mfrow")
for (chart in list(fit, surface, petals, gboost_dependence(fit, "cyl", cars))) {
  expect_silent(plot(chart))
}
expect_silent(plot(fit, "importance", top = 2, main = "Mine", col = "grey"))
expect_identical(par("mar", "mfrow"), before)
dev.off()
