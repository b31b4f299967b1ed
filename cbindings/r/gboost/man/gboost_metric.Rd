\name{gboost_metric}
\alias{gboost_metric}
\title{A metric of your own}
\description{Makes a function a metric, for the parameter \code{scoring} and for
the \code{metric} of \code{\link{gboost_cv}} and \code{\link{gboost_search}}.}
\usage{
gboost_metric(fun, maximize, name = NULL)
}
\arguments{
\item{fun}{A \code{function(y, predicted)} that gives one number. For a
  classifier, \code{predicted} is the probability of the second of two classes,
  or a matrix of each class's. It also gets any of \code{raw}, \code{weights},
  \code{group} and \code{event} that it has as arguments.}
\item{maximize}{Whether higher is better.}
\item{name}{What results call it; by default, the function's name.}
}
\value{A metric, which \code{c()} joins to others and to names of metrics.}
\examples{
worst <- function(y, predicted) max(abs(y - predicted))
fit <- gboost(mpg ~ ., mtcars[1:20, ], valid = mtcars[21:32, ],
              scoring = c("rmse", gboost_metric(worst, maximize = FALSE)))
tail(fit$validation_metrics)
}
