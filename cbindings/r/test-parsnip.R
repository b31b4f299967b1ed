# The engine of boost_tree(), alone and tuned in a workflow.
library(gboost)
library(parsnip)

engine <- function(mode, ...) set_engine(boost_tree(mode, ...), "gboost")

# Each argument reaches its parameter, and the predictions are the model's own.
spec <- engine(
  "regression",
  trees = 9, tree_depth = 2, learn_rate = 0.3, mtry = 1, min_n = 5,
  loss_reduction = 0.01, sample_size = 0.8, stop_iter = 4
)
cars <- transform(mtcars, cyl = factor(cyl), hp = replace(hp, 3, NA))
fitted <- fit(set_engine(spec, "gboost", loss = "huber"), mpg ~ ., cars)
direct <- gboost(
  mpg ~ ., cars,
  n_estimators = 9, max_depth = 2, learning_rate = 0.3, max_features = 1L,
  min_samples_split = 5, min_impurity_decrease = 0.01, subsample = 0.8,
  n_iter_no_change = 4, loss = "huber"
)
stopifnot(
  identical(gboost_params(fitted$fit), gboost_params(direct)),
  identical(fitted$fit$feature_kinds, direct$feature_kinds),
  identical(predict(fitted, cars)$.pred, predict(fitted$fit, cars))
)
fitted <- fit_xy(
  engine("regression"), cars[-1], cars$mpg,
  case_weights = hardhat::importance_weights(cars$wt)
)
direct <- gboost(mpg ~ ., cars, weights = cars$wt)
stopifnot(identical(predict(fitted, cars)$.pred, predict(direct, cars)))

# A level that no row has still gets its column.
fitted <- fit(engine("classification", trees = 5), Species ~ ., iris[51:150, ])
chances <- predict(fitted, iris[c(51, 150), ], type = "prob")
stopifnot(
  identical(names(chances), paste0(".pred_", levels(iris$Species))),
  chances$.pred_setosa == 0, chances$.pred_versicolor[1] > 0.5,
  predict(fitted, iris[150, ])$.pred_class == "virginica"
)

# One tree that barely learns cannot beat thirty.
set.seed(1)
spec <- engine("classification", trees = tune(), sample_size = tune())
flow <- workflows::workflow(Species ~ ., spec)
scores <- tune::tune_grid(
  flow, rsample::vfold_cv(iris, 3),
  grid = expand.grid(trees = c(1L, 30L), sample_size = c(0.7, 1)),
  metrics = yardstick::metric_set(yardstick::mn_log_loss, yardstick::accuracy)
)
best <- tune::select_best(scores, metric = "mn_log_loss")
final <- fit(tune::finalize_workflow(flow, best), iris)
stopifnot(
  nrow(tune::collect_metrics(scores)) == 8, best$trees == 30,
  workflows::extract_fit_engine(final)$n_stages == 30,
  mean(predict(final, iris)$.pred_class == iris$Species) > 0.95
)

# The engine is there whichever package is loaded first.
other_order <- "
  library(parsnip); library(gboost)
  stopifnot('gboost' %in% show_engines('boost_tree')$engine)"
rscript <- file.path(R.home("bin"), "Rscript")
stopifnot(system2(rscript, "-", input = other_order) == 0)
