\name{plot.gboost}
\alias{plot.gboost}
\alias{print.gboost}
\alias{summary.gboost}
\alias{print.summary.gboost}
\title{Print, summarise and plot a model}
\description{\code{summary} adds the parameters that differ from the defaults,
and the importances. \code{plot} draws the loss by stage and the importances.}
\usage{
\method{plot}{gboost}(x, which = c("loss", "importance"), top = 15L, ...)
\method{print}{gboost}(x, digits = 4L, ...)
\method{summary}{gboost}(object, ...)
\method{print}{summary.gboost}(x, digits = 4L, top = 20L, ...)
}
\arguments{
\item{x, object}{A model, or its summary.}
\item{which}{The charts to draw.}
\item{top}{The most features to show.}
\item{digits}{Significant digits.}
\item{\dots}{For \code{plot}, graphical arguments such as \code{main}.}
}
\value{\code{summary} gives a list of \code{model}, \code{params} and
\code{importance}. The others give \code{x}, invisibly.}
\examples{
fit <- gboost(mpg ~ ., mtcars, subsample = 0.7)
summary(fit)
plot(fit)
}
