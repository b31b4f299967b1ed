\name{predict.gboost}
\alias{predict.gboost}
\title{Predict with a model}
\description{Scores new rows. Columns match by name if both sides have names.
Levels match by name, and one that training never saw is missing.}
\usage{
\method{predict}{gboost}(object, newdata, type = "response", ..., offset = NULL,
        stages = NULL, staged = FALSE, n_jobs = NULL, times = NULL)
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
  Classes of a factor then come as text. Not for leaves, SHAP values or
  survival curves.}
\item{n_jobs}{The number of threads; by default, that of the fit.}
\item{times}{The times at which to read survival curves; by default,
  \code{object$survival_times}.}
}
\value{
\item{"response", "class"}{A vector of values, or of classes of the response's
  own type. With several targets, levels, or a mean and a deviation, a matrix with
  a column for each.}
\item{"probability"}{Rows by classes, also for two classes.}
\item{"raw", "link"}{Scores before the link: a vector, or a matrix if a row has
  several, as with more than two classes.}
\item{"leaf"}{Rows by trees: the id of the leaf reached.}
\item{"shap"}{Rows by features, and a last column \code{"(expected)"}. Each row
  adds up to its raw score. With several raw scores, they are a last dimension.}
\item{"shap_interaction"}{The same with the features twice: a symmetric matrix for
  each row, whose rows add up to its SHAP values.}
\item{"survival"}{Rows by \code{times}: the probability of outliving each.}
}
\examples{
fit <- gboost(mpg ~ wt + hp + factor(cyl), mtcars)
predict(fit, mtcars[1:3, ])
predict(fit, mtcars[1:3, ], type = "shap")
predict(fit, mtcars[1, ], type = "shap_interaction")[1, , ]

if (requireNamespace("survival", quietly = TRUE)) {
  lung <- survival::lung
  cox <- gboost(survival::Surv(time, status) ~ age + sex + ph.ecog, lung)
  predict(cox, lung[1:3, ], type = "survival", times = c(180, 365))
}
}
