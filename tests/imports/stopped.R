# Writes a model that R's xgboost stopped early, and its own predictions: Rscript tests/imports/stopped.R
library(xgboost)

# From 2.1 on, a file shows that R saved it only if best_score has a spare digit, as it does here.
set.seed(1)
x <- round(matrix(rnorm(400), 200), 1)
y <- (x[, 1] + 2 * rnorm(200)) / 3
rows <- function(which) xgb.DMatrix(x[which, ], label = y[which], nthread = 1)
model <- xgb.train(
  list(nthread = 1, max_depth = 1, num_parallel_tree = 2), rows(1:100), 50, list(test = rows(101:200)),
  early_stopping_rounds = 2, verbose = 0
)

release <- paste(unlist(packageVersion("xgboost"))[1:3], collapse = ".")
name <- sprintf("releases/xgboost-%s-r-stopped", release)
xgb.save(model, sprintf("tests/imports/%s.json", name))
probes <- x[1:24, ]
case <- list(files = paste0(name, ".json"), columns = t(probes), prediction = predict(model, probes))
jsonlite::write_json(case, sprintf("tests/imports/%s.expected", name), digits = 10)
