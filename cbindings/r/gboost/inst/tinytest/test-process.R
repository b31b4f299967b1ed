# Life in an R process: interrupts, errors, memory, serialising and forks.
set.seed(1)
x <- matrix(runif(40000), 10000)
y <- x[, 1] + x[, 2]^2
fit <- gboost(x, y, n_estimators = 20, n_jobs = 2)
expected <- predict(fit, x)

# Each call would take minutes, and is sent Ctrl-C.
is_interrupted <- function(call) {
  started <- Sys.time()
  caught <- tryCatch(
    {
      system(sprintf("(sleep 0.3; kill -INT %d)", Sys.getpid()), wait = FALSE)
      force(call)
      FALSE
    },
    interrupt = function(condition) TRUE
  )
  caught && difftime(Sys.time(), started, units = "secs") < 60
}
expect_true(is_interrupted(gboost(x, y, n_estimators = 2e6)))
expect_true(is_interrupted(gboost_cv(x, y, n_estimators = 2e6)))
expect_true(is_interrupted(
  gboost_search(x, y, list(max_depth = 2:3), n_estimators = 2e6)
))

# A callback's condition reaches the caller whole, and on.exit() runs.
own <- errorCondition("mine", class = "own_error")
unwound <- 0
fail <- function(...) {
  on.exit(unwound <<- unwound + 1)
  stop(own)
}
expect_identical(tryCatch(gboost(x, y, loss = fail), error = identity), own)
expect_identical(unwound, 1)
expect_error(gboost(x, y, progress = fail), class = "own_error")
expect_error(gboost_cv(x, y, loss = fail), class = "own_error")
expect_error(
  gboost_search(x, y, list(max_depth = 1:2), progress = fail),
  class = "own_error"
)
expect_identical(callCC(function(exit) {
  gboost(x, y, progress = function(at) exit(at$stage))
}), 1)
expect_warning(
  gboost(x, y, n_estimators = 1, progress = function(at) warning("heard")),
  "heard"
)
inner <- NULL
outer <- gboost(x, y, n_estimators = 20, progress = function(at) {
  inner <<- predict(fit, x[1:5, ])
})
expect_identical(inner, expected[1:5])
expect_identical(predict(outer, x), expected)

# Failed calls free their data: a leak of the labels alone would be 96 MB.
if (file.exists("/proc/self/status")) {
  megabytes <- function() {
    gc()
    line <- grep("^VmRSS", readLines("/proc/self/status"), value = TRUE)
    as.numeric(gsub("[^0-9]", "", line)) / 1000
  }
  tall <- matrix(rep(c(0, 1), 5e4))
  label <- tall[, 1]
  negative <- -label
  fail_often <- function(times) {
    for (i in seq_len(times)) {
      try(gboost(tall, label, progress = fail), silent = TRUE)
      try(gboost(tall, label, weights = negative), silent = TRUE)
    }
  }
  fail_often(10)
  before <- megabytes()
  fail_often(60)
  expect_true(megabytes() - before < 30)
}

# saveRDS(), into a new process. The caller's variables are left behind.
file <- tempfile()
make <- function() {
  ballast <- runif(1e6)
  gboost(Species ~ log(Petal.Width) + Sepal.Width, iris, tol = ballast[1])
}
flowers <- make()
saveRDS(list(flowers, predict(flowers, iris)), file)
expect_true(file.size(file) < 1e6)
code <- paste(
  "library(gboost); saved <- readRDS(commandArgs(TRUE));",
  "cat(identical(predict(saved[[1]], iris), saved[[2]]))"
)
rscript <- file.path(R.home("bin"), "Rscript")
arguments <- shQuote(c("-e", code, file))
expect_identical(system2(rscript, arguments, stdout = TRUE), "TRUE")

# Forked children score the parent's model, and send back their own.
children <- parallel::mclapply(1:2, mc.cores = 2, function(child) {
  list(predict(fit, x), gboost(x, y, n_estimators = 20, n_jobs = 2))
})
for (child in children) {
  expect_identical(child[[1]], expected)
  expect_identical(predict(child[[2]], x), expected)
}

fit$handle <- NULL
expect_error(predict(fit, x), "lost its model")
