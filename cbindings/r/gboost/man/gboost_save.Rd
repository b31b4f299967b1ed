\name{gboost_save}
\alias{gboost_save}
\alias{gboost_load}
\alias{gboost_export}
\alias{gboost_import}
\title{Move models between languages and libraries}
\description{\code{gboost_save} writes a file that every binding of gboost loads.
It holds the names of features, levels and classes, but not a formula: within R,
use \code{\link{saveRDS}}.}
\usage{
gboost_save(model, file)
gboost_load(file)
gboost_export(model, format, file = NULL, ..., tree = NULL, data = NULL,
              y = NULL, weights = NULL, offset = NULL, group = NULL)
gboost_import(file, format)
}
\arguments{
\item{model}{A model.}
\item{file}{A path. \code{gboost_import} also takes a raw vector.}
\item{format}{To export: \code{"json"}, \code{"dot"}, \code{"c"}, \code{"html"},
  \code{"lightgbm"}, \code{"onnx"} or \code{"gboost"}. To import: \code{"lightgbm"}, \code{"xgboost"} or
  \code{"gboost"}.}
\item{\dots}{The format's options: \code{max_depth}, \code{prefix}, \code{title}.}
\item{tree}{The tree to draw, from 1.}
\item{data, y, weights, offset, group}{Rows on which the \code{"html"} report
  judges the model, as for \code{\link{gboost_score}}. Without a response it adds
  only their SHAP values.}
}
\value{Loading and importing give a model. Exporting with no \code{file} gives one
string, or a raw vector for \code{"gboost"} and \code{"onnx"}.}
\examples{
fit <- gboost(mpg ~ ., mtcars)
file <- tempfile()
gboost_save(fit, file)
gboost_load(file)
cat(gboost_export(fit, "dot", tree = 1, max_depth = 1))
}
