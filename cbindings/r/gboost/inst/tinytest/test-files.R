fit <- gboost(Species ~ ., iris, n_estimators = 20)
file <- tempfile()
gboost_save(fit, file)
expect_identical(predict(gboost_load(file), iris), predict(fit, iris))
bytes <- gboost_export(fit, "gboost")
expect_identical(readBin(file, raw(), 1e6), bytes)
expect_identical(
  predict(gboost_import(bytes, "gboost"), iris, "prob"),
  predict(fit, iris, "prob")
)
expect_error(gboost_import(bytes[-9], "gboost"), class = "gboost_format_error")
expect_error(gboost_load(tempfile()), class = "gboost_io_error")
expect_error(gboost_import(tempfile(), "xgboost"), class = "gboost_io_error")

expect_true(grepl("\"versicolor\"", gboost_export(fit, "json")))
expect_true(grepl("iris_predict", gboost_export(fit, "c", prefix = "iris")))
dot <- function(...) gboost_export(fit, "dot", ...)
expect_identical(dot(tree = 1), dot())
expect_false(identical(dot(tree = 60), dot()))
expect_error(dot(tree = 61), "from 1 to 60")
gboost_export(fit, "html", file, title = "a <b> \"c\"")
expect_true(any(grepl("a &lt;b&gt;", readLines(file, warn = FALSE))))

# One stump in LightGBM's text format: 1 up to a width of 2.5, and then 3.
writeLines(c(
  "tree", "version=v4", "num_class=1", "num_tree_per_iteration=1",
  "label_index=0", "max_feature_idx=0", "objective=regression",
  "feature_names=width", "feature_infos=[0:5]", "", "Tree=0", "num_leaves=2",
  "num_cat=0", "split_feature=0", "split_gain=8", "threshold=2.5",
  "decision_type=2", "left_child=-1", "right_child=-2", "leaf_value=1 3",
  "leaf_weight=4 4", "leaf_count=4 4", "internal_value=2", "internal_weight=8",
  "internal_count=8", "is_linear=0", "shrinkage=1", "", "", "end of trees"
), file)
stump <- gboost_import(file, "lightgbm")
expect_identical(predict(stump, data.frame(width = c(2.5, 2.6))), c(1, 3))
expect_stdout(print(summary(stump)), "width")
pdf(NULL)
expect_silent(plot(stump))
dev.off()
