\name{gboost_importance}
\alias{gboost_importance}
\alias{gboost_permutation_importance}
\title{Importance of features}
\description{By the splits of a model, or by how much worse a metric gets when a
feature's values are shuffled among the rows.}
\usage{
gboost_importance(model)
gboost_permutation_importance(model, x, y = NULL, metric = "default",
                              repeats = 5L, seed = 0L, weights = NULL,
                              offset = NULL, group = NULL)
}
\arguments{
\item{model, x, y, metric, weights, offset, group}{As for
  \code{\link{gboost_score}}.}
\item{repeats}{The number of shuffles of each feature.}
\item{seed}{The same seed gives the same shuffles.}
}
\value{A data frame of \code{feature}, share of \code{gain} and number of
\code{splits}, largest gain first; or a matrix of repeats by features.}
\examples{
fit <- gboost(mpg ~ wt + hp + qsec, mtcars)
gboost_importance(fit)
colMeans(gboost_permutation_importance(fit, mtcars))
}
