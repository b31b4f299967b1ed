# A tour of gboost on tables that ship with R. Writes ozone.pdf.
library(gboost)

# Classes, with 5-fold validation.
print(gboost_cv(Species ~ ., iris, folds = 5))

# A regression on a table with gaps and a factor, stopped early.
air <- subset(airquality, !is.na(Ozone))
air$Month <- factor(month.abb[air$Month])
is_test <- !is.na(gboost_folds(air$Ozone, test_size = 0.25))
fit <- gboost(
  Ozone ~ . - Day, air[!is_test, ],
  n_estimators = 500, learning_rate = 0.05, min_samples_leaf = 5,
  subsample = 0.7, n_iter_no_change = 20, validation_fraction = 0.2
)
print(summary(fit))
scores <- gboost_score(fit, air[is_test, ], metric = c("rmse", "r2"))
print(scores)

pdf("ozone.pdf", width = 9, height = 4.5)
plot(fit)
plot(gboost_dependence(fit, "Temp", air))
invisible(dev.off())

# Why the first day got its prediction.
print(round(predict(fit, air[1, ], type = "shap"), 1))

# A search, whose best model is fitted again to all rows.
search <- gboost_search(
  Ozone ~ . - Day, air,
  grid = list(max_depth = 1:3, n_estimators = c(25, 50, 100)), metric = "rmse"
)
print(search)

file <- tempfile(fileext = ".rds")
saveRDS(fit, file)
stopifnot(
  identical(predict(readRDS(file), air), predict(fit, air)),
  scores[["r2"]] > 0.3
)
