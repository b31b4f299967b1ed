# Usage: run.R PARAMS TABLE... Fits or scores each table, as test_kinds.py says.
library(gboost)

as_time <- function(counts, unit) {
  if (unit == "D") {
    return(.Date(if (runif(1L) < 0.5) as.integer(counts) else counts))
  }
  times <- .POSIXct(counts, sample(c("UTC", "Asia/Kolkata"), 1L))
  if (runif(1L) < 0.5) as.POSIXlt(times) else times
}

read_column <- function(cells) {
  count <- as.integer(cells[4L])
  levels <- cells[5L + seq_len(count)]
  values <- cells[-seq_len(5L + count)]
  values[values == "NA"] <- NA
  units <- c(s = "secs", m = "mins", h = "hours", D = "days", W = "weeks")
  switch(cells[2L],
    text = values,
    coded = factor(values, levels),
    ordered = ordered(values, levels),
    bool = values == "1",
    time = as_time(as.double(values), cells[3L]),
    duration = as.difftime(as.double(values), units = units[[cells[3L]]]),
    int64 = ,
    uint64 = bit64::as.integer64(values),
    float32 = ,
    float64 = as.double(values),
    as.integer(values)
  )
}

read_table <- function(file) {
  lines <- strsplit(readLines(file), "\t", fixed = TRUE)
  columns <- lapply(lines, read_column)
  names(columns) <- vapply(lines, `[`, "", 1L)
  rows <- as.integer(lines[[1L]][5L])
  structure(columns, class = "data.frame", row.names = seq_len(rows))
}

set.seed(1)
arguments <- commandArgs(TRUE)
pairs <- strsplit(strsplit(arguments[1L], "; ")[[1L]], "=")
params <- stats::setNames(lapply(pairs, `[`, 2L), lapply(pairs, `[`, 1L))
for (file in arguments[-1L]) {
  table <- read_table(file)
  line <- tryCatch(
    if ("y" %in% names(table)) {
      model <- gboost(y ~ ., table, params = params)
      gboost_save(model, paste0(file, ".gboost"))
      "fitted"
    } else {
      paste(writeBin(predict(model, table), raw()), collapse = "")
    },
    gboost_data_error = function(error) paste("error:", conditionMessage(error))
  )
  writeLines(line)
}
