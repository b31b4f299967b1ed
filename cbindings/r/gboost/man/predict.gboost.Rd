\name{predict.gboost}
\alias{predict.gboost}
\title{Predict with a model}
\description{Scores new rows. Columns match by name if both sides have names.
Levels match by name, and one that training never saw is missing.}
\usage{
\method{predict}{gboost}(object, newdata, type = "response", ..., offset = NULL,
        stages = NULL, staged = FALSE, n_jobs = NULL)
}
\arguments{
\item{object}{A model.}
\item{newdata}{Features, as for \code{\link{gboost}}. A vector is one row, unless
  the model has one feature.}
\item{type}{What to compute; see below. It may be abbreviated.}
\item{\dots}{Must be empty.}
\item{offset}{Needed by a model fitted with offsets, unless its formula gives
  them.}
\item{stages}{Use only the first so many stages.}
\item{staged}{Whether to add a last dimension, with the output after each stage.
  Classes of a factor then come as text. Not for leaves or SHAP values.}
\item{n_jobs}{The number of threads; by default, that of the fit.}
}
\value{
\item{"response", "class"}{A vector of values, or of classes of the response's
  own type.}
\item{"probability"}{Rows by classes, also for two classes.}
\item{"raw", "link"}{Scores before the link: a vector, or rows by classes if
  there are more than two.}
\item{"leaf"}{Rows by trees: the id of the leaf reached.}
\item{"shap"}{Rows by features, and a last column \code{"(expected)"}. Each row
  adds up to its raw score. With more than two classes, a third dimension is the
  class.}
}
\examples{
fit <- gboost(mpg ~ wt + hp + factor(cyl), mtcars)
predict(fit, mtcars[1:3, ])
predict(fit, mtcars[1:3, ], type = "shap")
}
