# A column means at scoring what it meant at the fit.

# One tree that learns every label.
exact <- function(x, y, ...) {
  x <- data.frame(x = x)
  gboost(x, y, n_estimators = 1, learning_rate = 1, max_depth = NULL, ...)
}
score <- function(model, x) predict(model, data.frame(x = x))
refused <- function(call, pattern = "'x'") {
  # With its package's prefix, tinytest would not record the result.
  expect_error(call, pattern, class = "gboost_data_error") # nolint
}

# Numbers name levels, and are never codes.
months <- exact(factor(0:11), 0:11)
expect_equal(score(months, c(2, 5, 10)), c(2, 5, 10))
expect_equal(predict(months, cbind(x = 10)), 10)
expect_equal(predict(months, cbind(c(2, 5, 10))), c(2, 5, 10))
expect_equal(predict(months, cbind(10)), 10)
expect_equal(predict(months, c(2L, 10L)), c(2, 10))
sparse <- Matrix::Matrix(cbind(x = c(0, 10)), sparse = TRUE)
expect_equal(predict(months, sparse), c(0, 10))
refused(predict(months, Matrix::Matrix(c(0, 10), sparse = TRUE)), "names")
words <- exact(letters[1:4], 1:4)
refused(score(words, 0:3))
refused(predict(words, cbind(1)))
refused(gboost(cbind(0:3 + 0), 1:4, previous = words, n_estimators = 2))
refused(exact(letters[1:4], 1:4, valid = list(x = cbind(0:3 + 0), y = 1:4)))

# Text finds the number that it spells. R spells 100000 as 1e+05.
codes <- exact(factor(c(3030, 1e5, NA)), c(3, 1, 9))
expect_equal(score(codes, c("3030.0", "100000", "7")), c(3, 1, 9))

# Dates and durations, in any unit or zone.
days <- as.Date("2024-01-01") + 0:99
calendar <- exact(days, 0:99)
expect_identical(calendar$feature_kinds, "time")
midnights <- as.POSIXct(days)
attr(midnights, "tzone") <- "Asia/Tokyo"
for (same in list(
  days, .Date(as.integer(days)), midnights, as.POSIXlt(midnights)
)) {
  expect_equal(score(calendar, same), 0:99, info = class(same)[1])
  expect_equal(predict(calendar, list(x = same[1:2])), 0:1)
}
expect_equal(predict(calendar, structure(days, dim = c(100, 1))), 0:99)
hours <- exact(as.difftime(0:99, units = "hours"), 0:99)
expect_equal(score(hours, as.difftime(2, units = "days")), 48)
expect_equal(score(hours, as.difftime(180, units = "mins")), 3)
refused(score(calendar, as.double(days)))
refused(predict(calendar, cbind(19723)))
refused(score(hours, days))
refused(score(exact(0:99, 0:99), days))
expect_error(score(hours, .difftime(1, "moons")), "unit")

curve <- gboost_dependence(calendar, "x", data.frame(x = days[1:3]))
expect_equal(as.Date(curve$x), days[1:3])
expect_equal(curve$response, 0:2)
at <- function(model, x) gboost_dependence(model, 1, grid = data.frame(x))$raw
expect_equal(at(calendar, days[8]), 7)
expect_equal(at(hours, as.difftime(2, units = "days")), 48)
refused(at(hours, 48))
refused(at(words, 1))
expect_equal(at(months, 10), 10)

# An ordered factor keeps its order.
sizes <- c("small", "medium", "large")
rising <- exact(ordered(sizes, sizes), c(0, 4, 2), monotonic_cst = c(x = 1))
expect_equal(score(rising, sizes), c(0, 3, 3))
expect_equal(score(rising, ordered(sizes)), c(0, 3, 3))
expect_identical(gboost_levels(rising, "x"), sizes)
steps <- gboost_dependence(rising, "x", data.frame(x = rev(sizes)))
expect_identical(steps$x, ordered(sizes, sizes))
unordered <- exact(ordered(sizes, sizes), 1:3, categorical_features = "x")
expect_true(unordered$is_categorical)

pdf(NULL)
both <- data.frame(day = days, wait = rev(days) - days[1])
for (chart in list(
  curve, steps, gboost_dependence(gboost(both, 0:99), 1:2, both),
  gboost_dependence(hours, 1, data.frame(x = both$wait))
)) {
  expect_silent(plot(chart))
}
dev.off()

# One stray word among decimals.
prices <- c(format(seq(0.001, 2.999, 0.001)), "n/a")
refused(exact(prices, 1:3000), "'x'.*n/a|n/a.*'x'")
listed <- gboost(prices, 1:3000, n_estimators = 1, categorical_features = 1)
expect_true(listed$is_categorical)

# A column with no values is missing, whatever its type.
numbers <- exact(c(1, 2, NA), c(1, 2, 9))
for (gap in list(NA_character_, "", factor(NA), NA, as.Date(NA))) {
  expect_equal(score(numbers, gap), 9, info = class(gap))
}

# integer64 holds ids that doubles would confuse.
small <- rep(1:12, each = 5)
large <- bit64::as.integer64("-1152921504606846976") + small
grades <- rep(0:4, 12)
ranked <- function(group) {
  gboost(cbind(60:1 %% 7), grades, group = group, loss = "lambdarank")
}
expect_identical(ranked(large)$train_score, ranked(small)$train_score)
expect_identical(ranked(days[small])$train_score, ranked(small)$train_score)
expect_identical(
  gboost_folds(grades, 12, group = large),
  gboost_folds(grades, 12, group = small)
)
ndcg <- function(ids) gboost_score(60:1 %% 7, grades, NULL, "ndcg", group = ids)
expect_identical(ndcg(large), ndcg(small))
tested <- function(folds) {
  gboost_cv(cbind(grades), grades, folds = folds, n_estimators = 1)$test_scores
}
expect_identical(tested(large), tested(small))
refused(ranked(c(large[-1], NA)), "NA in row 60")
refused(exact(1:60, large), "too large")
wide <- bit64::as.integer64(c(-5, 3, 2^40))
expect_equal(score(exact(1:3, wide), 1:3), c(-5, 3, 2^40))

# In the C locale, R does not know the encoding of a file's text.
file <- tempfile()
towns <- c("Z\u00fcrich", "\u4e0a\u6d77", "Oslo")
writeLines(c("St\u00e4dte", towns), file, useBytes = TRUE)
marked <- stats::setNames(data.frame(towns), "St\u00e4dte")
before <- gboost(marked, 1:3)
locale <- Sys.getlocale("LC_CTYPE")
Sys.setlocale("LC_CTYPE", "C")
read <- utils::read.csv(file, check.names = FALSE)
expect_identical(predict(before, read), predict(before, marked))
expect_equal(predict(before, read), 1:3, tolerance = 1e-3)
after <- gboost(y ~ ., cbind(read, y = 1:3), categorical_features = names(read))
classes <- gboost(1:3, read[[1]], class_weight = setNames(2, read[1, 1]))
expect_identical(as.character(predict(classes, 1:3)), read[[1]])
expect_identical(gboost_score(classes, 1:3, towns), 1)
expect_identical(gboost_score(predict(classes, 1:3), towns), 1)
refused(predict(before, list(unname("K\xf6ln"))), "UTF-8")
Sys.setlocale("LC_CTYPE", locale)
expect_identical(after$feature_names, names(marked))
expect_identical(gboost_levels(after, 1), towns[c(3, 1, 2)])
