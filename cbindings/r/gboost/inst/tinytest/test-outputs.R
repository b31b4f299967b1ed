# Several targets, levels, survival and interactions.
set.seed(1)
rows <- 300
frame <- data.frame(u = sample(0:3, rows, TRUE), v = sample(0:2, rows, TRUE))
x <- as.matrix(frame) + 0
y <- cbind(a = frame$u * frame$v, b = 100 * frame$v - frame$u)
frame <- cbind(frame, y)
exact <- function(...) {
  gboost(..., n_estimators = 40, learning_rate = 0.5, max_depth = 5)
}
refused <- function(...) expect_error(..., class = "gboost_error")

# Every way to give targets gives the same model.
fit <- exact(cbind(a, b) ~ ., frame)
predicted <- predict(fit, frame)
expect_equal(predicted, y, tolerance = 1e-5)
expect_identical(fit$feature_names, c("u", "v"))
plain <- exact(x, y)
expect_identical(predict(plain, x), predicted)
expect_identical(predict(exact(x, frame[c("a", "b")]), x), predicted)
expect_identical(predict(plain, x[1, , drop = FALSE])[1, ], predicted[1, ])
expect_identical(colnames(predict(exact(x, unname(y)), x)), c("y1", "y2"))
expect_identical(dim(predict(fit, frame[0, ])), c(0L, 2L))
expect_identical(predict(fit, frame, staged = TRUE)[, , 40], predicted)
expect_identical(predict(unserialize(serialize(fit, NULL)), frame), predicted)
expect_stdout(print(fit), "Outputs:  a, b")

# Targets match by name.
expect_equal(gboost_score(fit, frame), 1)
expect_equal(gboost_score(plain, x, y[, 2:1]), 1)
checked <- exact(x, y, valid = list(x = x, y = y[, 2:1]))
expect_true(checked$validation_score[40] < 1e-6)
more <- gboost(x, y[, 2:1], previous = plain, n_estimators = 41)
expect_equal(predict(more, x), y, tolerance = 1e-5)

separate <- exact(x, y, multi_strategy = "separate")
expect_identical(ncol(predict(fit, frame, type = "leaf")), 40L)
expect_identical(ncol(predict(separate, x, type = "leaf")), 80L)
expect_identical(dim(predict(plain, x[0, ], type = "leaf")), c(0L, 40L))
refused(gboost_export(fit, "dot", tree = 41), "from 1 to 40")
expect_identical(names(gboost_dependence(fit, "u", frame)), c("u", "a", "b"))
cv <- gboost_cv(cbind(a, b) ~ ., frame, folds = gboost_folds(y > 1, 3))
expect_true(cv$mean_test_score > 0.95)

refused(gboost(x, t(y)), "has 2 values")
refused(gboost(x, replace(y, rows + 7, NA)), "NA in row 7")
refused(gboost(x, data.frame(y, w = "text")), "numbers or logicals")
refused(gboost_score(predicted[, 1], y), "a prediction for each")
expect_equal(gboost_score(y + 2, y[, 2:1], metric = "mae"), c(mae = 2))

# Interactions are symmetric, and add up to the SHAP values.
terms <- c("u", "v", "(expected)")
pairs <- predict(fit, frame, type = "shap_interaction")
expect_identical(dimnames(pairs), list(NULL, terms, terms, c("a", "b")))
expect_equal(apply(pairs, c(1, 2, 4), sum), predict(fit, frame, type = "sh"))
expect_equal(apply(pairs, c(1, 4), sum), predicted)
expect_identical(pairs[, "u", "v", ], pairs[, "v", "u", ])
expect_true(sd(pairs[, "u", "v", "a"]) > 0.3)
one <- predict(exact(x, y[, 1]), x[1, , drop = FALSE], type = "shap_i")
expect_identical(dimnames(one), list(NULL, terms, terms))

# Logical columns are several labels.
tags <- cbind(big = frame$u > 1, odd = frame$v == 1)
labelled <- exact(x, tags)
expect_identical(labelled$loss, "cross_entropy")
expect_identical(predict(labelled, x) > 0.5, tags)
counts <- gboost_confusion(labelled, x, tags)
expect_equivalent(diag(counts[, , "odd"]), as.vector(table(tags[, "odd"])))
counts <- gboost_confusion(tags | TRUE, tags)
expect_equal(counts["0", "1", "big"], sum(!tags[, "big"]))
expect_stdout(print(gboost_report(labelled, x, tags)), "0 = big, 1 = odd")

noisy <- frame$u + (1 + frame$v) * rnorm(rows)
levels <- c(0.1, 0.5, 0.9)
bands <- gboost(x, noisy, loss = "quantile", alpha = levels)
expect_identical(colnames(predict(bands, x)), c("0.1", "0.5", "0.9"))
expect_true(all(abs(colMeans(noisy <= predict(bands, x)) - levels) < 0.05))
again <- gboost(x, noisy, params = gboost_params(bands))
expect_identical(predict(again, x), predict(bands, x))
refused(gboost(x, noisy, loss = "quantile", alpha = rev(levels)), "alpha")
spread <- predict(gboost(x, noisy, loss = "normal"), x)
expect_identical(colnames(spread), c("mean", "deviation"))
expect_true(cor(spread[, "deviation"], frame$v) > 0.8)

# A custom loss sees matrices.
squares <- function(y, raw) {
  list(gradient = raw - y, hessian = 1, loss = rowSums((raw - y)^2))
}
expect_equal(predict(exact(x, y, loss = squares), x), y, tolerance = 1e-5)
signs <- function(y, raw) list(gradient = raw - cbind(y, -y))
mirrored <- predict(exact(x, y[, 1], loss = signs, n_outputs = 2), x)
expect_equal(mirrored, cbind(y1 = y[, 1], y2 = -y[, 1]), tolerance = 1e-5)
flat <- function(y, raw) list(gradient = as.vector(raw - y))
refused(gboost(x, y, loss = flat), "must have 2 columns")
refused(predict(fit, frame, type = "survival"), "cox")
refused(predict(fit, frame, times = 1), "survival")

if (!requireNamespace("survival", quietly = TRUE)) exit_file("no survival")
lives <- data.frame(
  frame[c("u", "v")],
  time = ceiling(50 * rexp(rows, exp(frame$u))), died = runif(rows) < 0.7
)
fit <- gboost(survival::Surv(time, died) ~ ., lives, n_jobs = 1)
ends <- survival::Surv(lives$time, lives$died)
expect_identical(fit$loss, "cox")
expect_identical(fit$feature_names, c("u", "v"))
risk <- predict(fit, lives, type = "raw")
expect_identical(predict(gboost(x, ends), x, type = "raw"), risk)
expect_equal(
  gboost_score(fit, lives),
  survival::concordance(ends ~ risk, reverse = TRUE)$concordance
)

# The curves are those of a Cox model that is held at the raw scores.
times <- c(2, 10, 30)
theirs <- survival::survfit(
  survival::coxph(ends ~ risk, init = 1, iter.max = 0),
  data.frame(risk = risk[1:4])
)
curves <- predict(fit, lives[1:4, ], type = "survival", times = times)
expect_identical(colnames(curves), c("2", "10", "30"))
expect_equivalent(curves, t(summary(theirs, times = times)$surv))
at_ten <- predict(fit, lives[1:4, ], type = "surv", times = 10)
expect_identical(at_ten, curves[, 2, drop = FALSE])
usual <- predict(fit, lives, type = "survival")
expect_identical(colnames(usual), as.character(fit$survival_times))

timed <- gboost(x, ends, loss = "aft", valid = list(x = x, y = ends))
expect_true(cor(predict(timed, x, type = "raw"), lives$u) < -0.9)
row <- predict(timed, x[1, , drop = FALSE], type = "survival", times = times)
expect_identical(dim(row), c(1L, 3L))
expect_true(gboost_cv(x, ends, folds = 3)$mean_test_score > 0.7)

time <- lives$time
refused(gboost(x, survival::Surv(time - 1, time, lives$died)), "'counting'")
refused(gboost(x, survival::Surv(time, lives$died, type = "left")), "'left'")
refused(gboost(x, survival::Surv(time, c(NA, lives$died[-1]))), "event is NA")
refused(gboost(x, ends, loss = "squared_error"), "event")
