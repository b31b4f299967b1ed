# Writes model.gboost, rows.txt to score, and r.bits: their probabilities as doubles.
library(gboost)
set.seed(1)

homes <- function(rows, towns) {
  with_gaps <- function(values) replace(values, runif(rows) < 0.15, NA)
  data.frame(
    town = with_gaps(factor(sample(towns, rows, replace = TRUE), towns)),
    roof = with_gaps(sample(c("tile", "slate", "thatch"), rows, replace = TRUE)),
    area = with_gaps(rlnorm(rows, 4.5, 0.4)),
    rooms = with_gaps(sample(6L, rows, replace = TRUE))
  )
}

towns <- c("Z\u00fcrich", "Oslo", "\u4e0a\u6d77", "Bern", "Lyon")
train <- homes(1000, towns)
# Every column matters, and so does every column's being missing.
effects <- vapply(train, function(column) {
  values <- as.numeric(factor(column))
  ifelse(is.na(values), 1.5, values / max(values, na.rm = TRUE))
}, numeric(1000))
train$band <- cut(rowSums(effects) + rnorm(1000, sd = 0.2), 3, c("low", "mid", "high"))
model <- gboost(band ~ ., train, n_estimators = 30, max_depth = 4)
gboost_save(model, "model.gboost")

# Training never saw Rome.
test <- homes(300, c("Rome", rev(towns)))
probabilities <- predict(model, test, type = "prob")
stopifnot(model$split_counts > 0, nrow(unique(probabilities)) > 200)
writeBin(as.vector(t(probabilities)), "r.bits")

number <- function(values) ifelse(is.na(values), "nan", sprintf("%.17g", values))
lines <- paste(test$town, test$roof, number(test$area), number(test$rooms))
writeLines(enc2utf8(lines), "rows.txt", useBytes = TRUE)
