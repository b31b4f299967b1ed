# Usage: Rscript r_binding.R LIBRARY FOLDER THREADS RUNS CALL:ROWS...
# Prints the seconds of each call, on the table that r_binding.py left in FOLDER.
arguments <- commandArgs(trailingOnly = TRUE)
threads <- as.integer(arguments[3])
runs <- as.integer(arguments[4])

read_doubles <- function(name) {
  path <- file.path(arguments[2], name)
  readBin(path, double(), file.size(path) / 8)
}
y <- read_doubles("y")
x <- matrix(read_doubles("x"), length(y))
colnames(x) <- paste0("x", seq_len(ncol(x)))

if (arguments[1] == "gboost") {
  params <- list(
    loss = "log_loss", max_depth = 6, min_samples_leaf = 20, n_jobs = threads,
    l2_regularization = 1, criterion = "newton", tree_method = "hist"
  )
  fit <- function(x, y) gboost::gboost(x, y, params = params)
  score <- function(model, x) predict(model, x, type = "raw")
  # It takes a data frame as it is.
  from_frame <- identity
} else {
  params <- list(
    objective = "binary", max_depth = 6, num_leaves = 64, min_data_in_leaf = 20,
    lambda_l2 = 1, num_threads = threads, verbosity = -1
  )
  fit <- function(x, y) {
    data <- lightgbm::lgb.Dataset(x, label = y, params = params)
    lightgbm::lgb.train(params, data, nrounds = 100, verbose = -1)
  }
  score <- function(model, x) {
    if (nrow(x) == 1) {
      return(predict(model, x, type = "raw"))
    }
    predict(model, x, type = "raw", params = list(num_threads = threads))
  }
  from_frame <- as.matrix
}

# The fastest run, as for C. Calls too short for the clock run in batches.
best_seconds <- function(call) {
  batch <- function(calls) {
    started <- Sys.time()
    for (i in seq_len(calls)) call()
    as.double(Sys.time() - started, units = "secs") / calls
  }
  times <- batch(1)
  calls <- if (times < 0.001) 20 else 1
  while (length(times) < runs && sum(times) < 1) {
    times <- c(times, batch(calls))
  }
  min(times)
}

some <- seq_len(min(10000, length(y)))
model <- fit(x[some, ], y[some])
if (arguments[1] == "lightgbm") {
  lightgbm::lgb.configure_fast_predict(model, type = "raw")
}
for (task in strsplit(arguments[-(1:4)], ":")) {
  rows <- seq_len(as.integer(task[2]))
  part <- x[rows, , drop = FALSE]
  label <- y[rows]
  frame <- as.data.frame(part)
  call <- switch(task[1],
    fit = function() fit(part, label),
    predict = function() score(model, part),
    frame = function() score(model, from_frame(frame))
  )
  cat(best_seconds(call), "\n")
}
