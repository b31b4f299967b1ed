# Writes a model that R's xgboost stopped early, and its own predictions:
#
#     Rscript tests/imports/stopped.R
#
# From 2.1 on, a file shows that R saved it only if best_score has a spare
# digit, as it does for these rows.
library(xgboost)

set.seed(1)
x <- round(matrix(rnorm(400), 200), 1)
y <- (x[, 1] + 2 * rnorm(200)) / 3
rows <- function(at) xgb.DMatrix(x[at, ], label = y[at], nthread = 1)
params <- list(nthread = 1, max_depth = 1, num_parallel_tree = 2)
model <- xgb.train(
  params, rows(1:100), 50, list(test = rows(101:200)),
  early_stopping_rounds = 2, verbose = 0
)

release <- paste(unlist(packageVersion("xgboost"))[1:3], collapse = ".")
name <- sprintf("releases/xgboost-%s-r-stopped", release)
path <- function(suffix) paste0("tests/imports/", name, suffix)
xgb.save(model, path(".json"))
probes <- x[1:24, ]
case <- list(
  files = paste0(name, ".json"),
  columns = t(probes),
  prediction = predict(model, probes)
)
jsonlite::write_json(case, path(".expected"), digits = 10)
