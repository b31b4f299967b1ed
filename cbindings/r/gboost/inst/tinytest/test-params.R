x <- as.matrix(mtcars[-1])
fit <- function(...) gboost(x, mtcars$mpg, n_estimators = 10, ...)
same <- function(a, b) identical(predict(a, x), predict(b, x))

# 1 is a fraction and 1L a count; a larger whole number is a count either way.
expect_true(same(fit(max_features = 1), fit()))
expect_false(same(fit(max_features = 1L), fit()))
expect_true(same(fit(max_features = 1L), fit(max_features = 0.1)))
expect_identical(gboost_params(fit(max_features = 1))$max_features, 1)
expect_identical(gboost_params(fit(max_features = 1L))$max_features, 1L)
expect_identical(gboost_params(fit(min_samples_leaf = 1))$min_samples_leaf, 1L)
expect_identical(gboost_params(fit(min_samples_leaf = 5))$min_samples_leaf, 5L)

# Parameters read back exactly, and serve again.
first <- fit(
  learning_rate = 1 / 3, max_depth = NULL, monotonic_cst = c(wt = -1),
  categorical_features = "cyl", interaction_cst = list(c("wt", "hp"), "am")
)
params <- gboost_params(first)
expect_identical(params$learning_rate, 1 / 3)
expect_true("max_depth" %in% names(params) && is.null(params$max_depth))
expect_true(same(gboost(x, mtcars$mpg, params = params), first))

# Positions count from 1.
expect_identical(which(fit(categorical_features = 1)$is_categorical), 1L)
by_mask <- fit(categorical_features = colnames(x) == "gear")
expect_identical(gboost_levels(by_mask, "gear"), c("3", "4", "5"))
expect_true(same(
  fit(interaction_cst = list(c(3, 5), 8)),
  fit(interaction_cst = list(c("hp", "wt"), "am"))
))
expect_true(same(
  fit(interaction_cst = "no_interactions"), fit(interaction_cst = as.list(1:10))
))
expect_true(same(
  fit(monotonic_cst = -(colnames(x) == "wt")), fit(monotonic_cst = c(wt = -1))
))
expect_error(fit(categorical_features = 0), "from 1")

# Names stay text.
odd <- "a \"b\" c=\\d, \u4e2d"
colnames(x)[1] <- odd
named <- fit(categorical_features = odd)
expect_identical(named$feature_names[named$is_categorical], odd)
expect_true(same(gboost(x, mtcars$mpg, params = gboost_params(named)), named))

expect_error(fit(max_dept = 2), "max_depth", class = "gboost_parameter_error")
expect_error(fit(subsample = 2), "subsample")
expect_error(fit(subsample = NA), "subsample")
expect_error(fit(subsample = mean), "subsample")
expect_error(fit(3), "needs a name")
expect_error(fit(params = list(n_estimators = 5)), "more than once")
expect_error(predict(named, x, n.trees = 3), "n.trees")
expect_error(predict(named, x, stages = 11), "from 1 to 10")
expect_error(predict(named, x, type = "odds"), "must be one of")
expect_error(predict(named, x, type = "prob"), class = "gboost_error")
expect_identical(gboost_version(), as.character(packageVersion("gboost")))

# The library says which losses classify.
shares <- gboost(x, mtcars$am / 2, loss = "cross_entropy")
expect_equal(predict(shares, x), mtcars$am / 2, tolerance = 0.01)
expect_error(
  gboost(x, factor(mtcars$am), loss = "cross_entropy"),
  "cross_entropy is a loss for numbers"
)
expect_true(is.factor(gboost(x, factor(mtcars$am), loss = "deviance")$classes))
expect_identical(gboost_params(fit(scoring = "rmse"))$scoring, "rmse")
