# Files that the library reads itself.

bytes <- function(model) gboost_export(model, "gboost")
path <- tempfile(fileext = ".csv")
write.csv2(iris, path, row.names = FALSE)
labelled <- gboost_file(path, label = "Species")
fit <- gboost(labelled, loss = "log_loss", n_estimators = 5)
framed <- gboost(Species ~ ., iris, n_estimators = 5)
expect_identical(bytes(fit), bytes(framed))
streamed <- gboost(
  gboost_file(path, label = "Species", stream = TRUE),
  loss = "log_loss", n_estimators = 5
)
expect_identical(predict(streamed, iris), predict(fit, iris))
for (type in c("response", "probability", "leaf", "shap")) {
  from_file <- predict(fit, gboost_file(path), type)
  expect_identical(from_file, predict(framed, iris, type))
}
expect_identical(gboost_score(framed, labelled), gboost_score(framed, iris))
expect_identical(fitted(fit), fitted(framed))
expect_identical(
  gboost_cv(labelled, loss = "log_loss", n_estimators = 2)$test_scores,
  gboost_cv(Species ~ ., iris, n_estimators = 2)$test_scores
)
expect_error(update(fit, valid = labelled), "validation_fraction")
expect_error(gboost(labelled), "give `loss`")
expect_error(gboost(labelled, iris$Species), "does not go with a file")
expect_error(gboost_file(path, label = 5), "names of columns")
expect_error(predict(gboost(mpg ~ log(wt), mtcars), labelled), "computed terms")

# The post codes would be numbers in the second file alone.
writeLines(c("post;price", "01234;1,5", "1234;4", "N1;9"), path)
expect_error(fitted(fit), "has changed")
fit <- gboost(
  gboost_file(path, label = "price"),
  loss = "squared_error", n_estimators = 1, learning_rate = 1
)
writeLines(c("id,post", "7,1234", "8,01234"), path)
expect_equal(predict(fit, gboost_file(path)), c(4, 1.5))
unlink(path)
expect_error(predict(fit, gboost_file(path)), class = "gboost_io_error")
