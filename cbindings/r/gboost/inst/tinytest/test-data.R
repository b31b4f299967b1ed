set.seed(1)
counts <- matrix(rpois(600, 0.7), 200, dimnames = list(NULL, c("a", "b", "c")))
counts[sample(600, 60)] <- NA
y <- ifelse(is.na(counts[, 1]), 5, counts[, 1]) + rnorm(200, sd = 0.1)
doubles <- counts + 0
fit <- gboost(doubles, y, n_estimators = 40)
expected <- predict(fit, doubles)
expect_equal(mean(expected[is.na(counts[, 1])]), 5, tolerance = 0.05)

# Every container of the same values gives the same model.
sparse <- Matrix::Matrix(doubles, sparse = TRUE)
for (x in list(
  counts, as.data.frame(counts), as.data.frame(doubles), sparse,
  methods::as(sparse, "RsparseMatrix"), methods::as(sparse, "TsparseMatrix"),
  Matrix::Matrix(doubles, sparse = FALSE)
)) {
  other <- gboost(x, y, n_estimators = 40)
  expect_identical(predict(fit, x), expected, info = class(x)[1])
  expect_identical(predict(other, doubles), expected, info = class(x)[1])
}
expect_identical(predict(fit, counts > 0), predict(fit, (counts > 0) + 0))
expect_identical(predict(fit, doubles[, 3:1]), expected)
expect_identical(predict(fit, unname(doubles)), expected)
expect_identical(predict(fit, doubles[7, 3:1]), expected[7])
for (type in c("response", "leaf", "shap")) {
  for (columns in list(1:3, 3:1)) {
    expect_equal(
      drop(predict(fit, doubles[7, columns, drop = FALSE], type)),
      drop(as.matrix(predict(fit, doubles, type))[7, ]),
      tolerance = 1e-12
    )
  }
}
expect_identical(predict(fit, as.list(doubles[7, ])), expected[7])
expect_error(predict(fit, doubles[, -2]), "'b'", class = "gboost_data_error")
nested <- gboost(y ~ m, data.frame(y, m = I(counts)), n_estimators = 40)
expect_identical(nested$feature_names, c("m.a", "m.b", "m.c"))
expect_identical(predict(nested, data.frame(m = I(doubles))), expected)

# Factors and text match by name, in any encoding. An unseen level is missing.
towns <- c("Z\u00fcrich", "Oslo", "Bern", NA)
homes <- data.frame(town = rep(towns, 50), price = c(9, 5, 7, 1))
fit <- gboost(price ~ town, homes)
score <- function(town) predict(fit, data.frame(town))
expect_equal(score(towns), c(9, 5, 7, 1), tolerance = 1e-3)
expect_identical(score(factor(towns, c("Rome", rev(towns)))), score(towns))
expect_identical(score(addNA(factor(towns))), score(towns))
expect_identical(score(iconv(towns, "UTF-8", "latin1")), score(towns))
expect_identical(score("Rome"), score(NA))
expect_identical(gboost_levels(fit, "town"), towns[3:1])

# Formulas.
features <- function(...) gboost(..., n_estimators = 1)$feature_names
few <- mtcars[c("mpg", "wt", "hp", "am")]
expect_identical(features(log(mpg) ~ . - hp, few), c("wt", "am"))
expect_identical(features(mpg ~ log(wt) * hp, data = few), c("log(wt)", "hp"))
expect_identical(features(mpg ~ ., few, weights = wt), c("hp", "am"))
expect_identical(features(mpg ~ wt + ., few, weights = wt), c("wt", "hp", "am"))
expect_identical(features(few$mpg ~ few$wt), "few$wt")
names(few)[2] <- "net weight"
expect_identical(features(mpg ~ `net weight`, few), "net weight")
fit <- gboost(mpg ~ scale(hp) + poly(wt, 2) + factor(cyl), mtcars)
expect_identical(predict(fit, mtcars[5:6, ]), predict(fit, mtcars)[5:6])
hp <- mtcars$hp
expect_error(predict(fit, mtcars[-4]), "lacks the column 'hp'")
expect_identical(
  gboost(mpg ~ hp, mtcars, weights = wt)$train_score,
  gboost(hp, mtcars$mpg, weights = mtcars$wt)$train_score
)
wide <- data.frame(y = 1:4, matrix(1:4, 4, 20000))
expect_identical(length(features(y ~ ., wide)), 20000L)

expect_error(gboost(Ozone ~ ., airquality), "response is NA in row 5")
expect_error(gboost(doubles, y[-1]), "199 values, but there are 200 rows")
expect_error(gboost(doubles), "`y` is missing")
expect_error(gboost(doubles, y, weights = -y), "weight")
expect_error(gboost(data.frame(z = 1:2 * 1i), 1:2), "'z' is of type complex")
expect_error(gboost(mean, 1), "not function")
expect_error(gboost(~wt, mtcars), "no response")
expect_error(gboost(mpg ~ wt + y, mtcars), "'y' has 200 values")

# R allocates far less than one copy of the features.
cells_used <- function(call) {
  before <- gc(reset = TRUE)["Vcells", "max used"]
  force(call)
  gc()["Vcells", "max used"] - before
}
big <- matrix(sample(9, 1e6, replace = TRUE), 1e4)
y <- big[, 1] + 0
for (x in list(
  big, big + 0, as.data.frame(big + 0), Matrix::Matrix(big, sparse = TRUE)
)) {
  used <- cells_used(predict(gboost(x, y, n_estimators = 1), x))
  expect_true(used < 2e5, info = class(x)[1])
}
frame <- data.frame(y, big + 0)
used <- cells_used(predict(gboost(y ~ ., frame, n_estimators = 1), frame))
expect_true(used < 2e5)
