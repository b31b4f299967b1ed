# A textbook example: Li Hang, Statistical Learning Methods.
y <- c(5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05)
fit <- gboost(
  1:10, y, n_estimators = 6, max_depth = 1, learning_rate = 1, init = "zero"
)
errors <- c(1.9300, 0.8007, 0.4780, 0.3056, 0.2289, 0.1722)
expect_equal(fit$train_score * 10, errors, tolerance = 1e-4)
staged <- predict(fit, 1:10, staged = TRUE)
expect_equal(colSums((staged - y)^2), errors, tolerance = 1e-4)
expect_identical(staged[, 2], predict(fit, 1:10, stages = 2))
expect_identical(predict(fit, numeric()), numeric())

# With nothing to split on, each loss gives its own best constant.
y <- c(1, 2, 4, 8, 30)
constant <- function(y, ...) {
  predict(gboost(rep(0, 5), y, n_estimators = 1, ...), 0)
}
for (loss in c("squared_error", "poisson", "gamma", "tweedie")) {
  expect_equal(constant(y, loss = loss), mean(y), info = loss)
}
expect_equal(constant(y, loss = "absolute_error"), median(y))
expect_equal(constant(y, loss = "quantile", alpha = 0.7), 8)
expect_equal(constant(y, loss = "huber", learning_rate = 0), median(y))
expect_equal(constant(y, weights = 5:1), weighted.mean(y, 5:1))
for (loss in c("log_loss", "exponential")) {
  fit <- gboost(rep(0, 5), y > 5, loss = loss)
  expect_equal(predict(fit, 0, "prob")[1, ], c("FALSE" = 0.6, "TRUE" = 0.4))
  expect_identical(predict(fit, 0), FALSE)
}
fit <- gboost(rep(0, 5), c("a", "a", "a", "b", "b"), class_weight = c(b = 6))
expect_equal(predict(fit, 0, "prob")[1, ], c(a = 0.2, b = 0.8))

# Classes come back as they went in, whatever the order of levels.
levels <- c("virginica", "unused", " setosa", "versicolor")
species <- ordered(sub("^set", " set", iris$Species), levels)
fit <- gboost(iris[1:4], species, n_estimators = 40)
expect_identical(predict(fit, iris), species)
probabilities <- predict(fit, iris, "prob")
expect_identical(colnames(probabilities), levels[-2])
expect_identical(levels[-2][max.col(probabilities)], as.character(species))
raw <- predict(fit, iris, "raw")
expect_equal(exp(raw) / rowSums(exp(raw)), probabilities)
staged <- predict(fit, iris, "prob", staged = TRUE)
expect_identical(staged[, , 40], probabilities)
expect_identical(dim(predict(fit, iris, "leaf", stages = 2)), c(150L, 6L))
expect_identical(dim(predict(fit, iris[0, ], "prob")), c(0L, 3L))
numbered <- gboost(mtcars[-2], mtcars$cyl, loss = "log_loss")
expect_identical(predict(numbered, mtcars, "class"), mtcars$cyl)
expect_error(gboost(iris[1:4], species, loss = "huber"), "a loss for numbers")

# Offsets agree with glm(), given one factor and stages enough to converge.
claims <- data.frame(
  area = rep(c("north", "south"), 20), years = 1:40, count = (1:40 * 7) %% 11
)
formula <- count ~ area + offset(log(years))
fit <- gboost(formula, claims, loss = "poisson", learning_rate = 0.5)
expected <- unname(fitted(glm(formula, poisson, claims)))
expect_equal(predict(fit, claims), expected, tolerance = 1e-6)
expect_equal(
  predict(fit, claims["area"], offset = rep(0, 40)), expected / claims$years,
  tolerance = 1e-6
)
expect_error(predict(fit, claims["area"]), "years")
plain <- gboost(claims[1], claims$count, offset = log(claims$years))
expect_error(predict(plain, claims), "offset")
offset <- outer(1:150, 1:3) / 100
fit <- gboost(iris[1:4], iris$Species, offset = offset, n_estimators = 2)
moved <- predict(fit, iris, "raw", offset = offset) -
  predict(fit, iris, "raw", offset = 0 * offset)
expect_equivalent(moved, offset)

# Ranking: the order within each query is learned, and the query is no feature.
pages <- data.frame(query = rep(letters[1:8], each = 4), fit = 1:4, grade = 0:3)
fit <- gboost(grade ~ ., pages, group = query, loss = "lambdarank")
expect_identical(fit$feature_names, "fit")
expect_true(all(diff(predict(fit, pages[1:4, ])) > 0))
expect_equal(gboost_score(fit, pages), 1)

# A custom loss that spells out a built-in one.
cars <- function(...) gboost(mpg ~ ., mtcars, ...)
squared <- function(y, raw) list(gradient = raw - y, loss = (raw - y)^2)
custom <- cars(loss = squared, init = "zero", n_estimators = 5)
usual <- cars(init = "zero", n_estimators = 5)
expect_equal(predict(custom, mtcars), predict(usual, mtcars))
expect_equal(custom$train_score, usual$train_score)
doubled <- function(y, raw) list(gradient = 2 * (raw - y), hessian = 2)
custom <- cars(loss = doubled, init = "zero", n_estimators = 5)
expect_equal(predict(custom, mtcars), predict(usual, mtcars))
expect_error(cars(loss = function(y, raw) raw - y), "must return list")
expect_error(cars(loss = function(y, raw) list(gradient = 1:2)), "has 2 values")

# A warm start adds stages, and leaves the first model as it was.
before <- predict(usual, mtcars)
longer <- cars(previous = usual, n_estimators = 9)
whole <- cars(init = "zero", n_estimators = 9)
expect_equal(predict(longer, mtcars), predict(whole, mtcars))
expect_identical(predict(usual, mtcars), before)

# Validation and progress.
held <- mtcars[1:8, ]
seen <- NULL
fit <- gboost(mpg ~ ., mtcars[-(1:8), ], valid = held, progress = function(at) {
  seen <<- c(seen, at$validation_loss)
  at$stage < 7
})
expect_identical(fit$n_stages, 7L)
expect_identical(seen, fit$validation_score)
expect_equal(seen[7], mean((predict(fit, held) - held$mpg)^2))
same <- gboost(
  mtcars[-(1:8), -1], mtcars$mpg[-(1:8)],
  valid = list(x = held, y = held$mpg), n_estimators = 7
)
expect_identical(same$validation_score, seen)

# A derived feature is named by its formula.
ratio <- data.frame(a = 1 + (1:300 * 7) %% 31, b = 1 + (1:300 * 11) %% 37)
fit <- gboost(a / b ~ a + b, ratio, derived_features = 1)
expect_equal(fit$derived_features, "a / b")
