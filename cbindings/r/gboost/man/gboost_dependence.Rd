\name{gboost_dependence}
\alias{gboost_dependence}
\alias{plot.gboost_dependence}
\title{Partial dependence}
\description{The mean prediction with some features held at each point of a grid.}
\usage{
gboost_dependence(model, features, x = NULL, type = NULL, grid = NULL,
                  resolution = 100L, fast = is.null(x), weights = NULL,
                  offset = NULL)
\method{plot}{gboost_dependence}(x, output = NULL, ...)
}
\arguments{
\item{model}{A model.}
\item{features}{Names, or positions from 1. One or two can be plotted.}
\item{x}{The rows to draw the grid from and to average over. For \code{plot}, a
  partial dependence.}
\item{type}{\code{"response"}, \code{"probability"} (the default for a
  classifier) or \code{"raw"}.}
\item{grid}{Your own points, as a data frame with a column for each feature.}
\item{resolution}{The most points on a numeric axis, which spans the 5th to the
  95th percentile.}
\item{fast}{Whether to average over the training weight in each tree, and not
  over \code{x}. This gives raw scores only.}
\item{weights, offset}{As for \code{\link{gboost}}.}
\item{output}{The classes or outputs to draw, by name or position. A surface shows
  the first.}
\item{\dots}{Graphical arguments.}
}
\value{A data frame with a column for each feature, and then one for each output.
Points in time are \code{POSIXct} in UTC, and lengths of time are in seconds.}
\examples{
fit <- gboost(mpg ~ wt + hp, mtcars)
plot(gboost_dependence(fit, "wt", mtcars))
plot(gboost_dependence(fit, c("wt", "hp"), mtcars))
}
