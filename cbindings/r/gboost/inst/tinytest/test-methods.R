# fitted, residuals, formula, nobs and update.

cars <- mtcars
fit <- gboost(mpg ~ ., cars, n_estimators = 10)
expect_identical(fitted(fit), predict(fit, cars))
expect_identical(residuals(fit), cars$mpg - predict(fit, cars))
expect_identical(fitted(fit, "shap"), predict(fit, cars, "shap"))
expect_identical(deparse(formula(fit)), deparse(formula(lm(mpg ~ ., cars))))
expect_identical(nobs(fit), 32L)
expect_identical(
  nobs(gboost(mpg ~ ., cars, weights = am)),
  nobs(lm(mpg ~ ., cars, weights = am))
)

# An update is the fit that would have been written out.
same_fit <- function(a, b) {
  identical(gboost_export(a, "gboost"), gboost_export(b, "gboost"))
}
twice <- function(x) 2 * x
expect_true(same_fit(
  update(fit, log(.) ~ . - wt + twice(wt), max_depth = NULL, n_estimators = 3),
  gboost(log(mpg) ~ . - wt + twice(wt), cars, max_depth = NULL,
         n_estimators = 3)
))
expect_identical(nobs(update(fit, data = cars[1:9, ])), 9L)
expect_true(is.call(update(fit, evaluate = FALSE)))
rates <- gboost(carb ~ poly(hp, 2) + offset(log(cyl)), cars, loss = "poisson")
expect_identical(
  deparse(formula(rates)), "carb ~ poly(hp, 2) + offset(log(cyl))"
)
expect_true(same_fit(update(rates, . ~ .), rates))
expect_identical(fitted(rates), predict(rates, cars))

# Other responses.
x <- as.matrix(cars[-(1:2)])
both <- gboost(x, cars[1:2])
expect_equivalent(residuals(both), as.matrix(cars[1:2]) - predict(both, x))
normal <- gboost(x, cars$mpg, loss = "normal")
expect_identical(residuals(normal), cars$mpg - predict(normal, x)[, "mean"])
binary <- gboost(am == 1 ~ wt, cars)
chances <- predict(binary, cars, "prob")
expect_identical(residuals(binary), cars$am - chances[, 2])
flowers <- gboost(Species ~ ., iris, n_estimators = 3)
expect_identical(fitted(flowers), predict(flowers, iris))
expect_equivalent(
  residuals(flowers) + fitted(flowers, "prob"), diag(3)[iris$Species, ]
)
ranker <- gboost(gear ~ wt, cars, group = cyl, loss = "lambdarank")
expect_error(residuals(ranker), "has no residuals")
expect_error(formula(both), "not fitted with a formula")

# Data that has changed or gone is never taken for the training data.
expected <- fitted(fit)
cars$wt <- cars$wt * 1000
expect_error(fitted(fit), "has changed", class = "gboost_data_error")
cars <- mtcars[32:1, ]
expect_error(residuals(fit), "has changed")
rm(cars)
expect_error(fitted(fit), class = "gboost_error")
expect_identical(fitted(fit, data = mtcars), expected)
loaded <- gboost_import(gboost_export(fit, "gboost"), "gboost")
expect_error(update(loaded), "made by gboost")
expect_error(nobs(loaded), "knows its rows")

# Values in a call are not kept, if they are data.
long <- data.frame(a = seq_len(20000) / 7, b = 1:2)
given <- do.call(gboost, list(a ~ b, long, n_estimators = 2))
expect_true(length(serialize(given, NULL)) < 20000)
expect_error(fitted(given), "has not kept `data`")
expect_true(same_fit(update(given, data = long), given))
