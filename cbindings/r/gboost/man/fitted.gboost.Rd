\name{fitted.gboost}
\alias{fitted.gboost}
\alias{residuals.gboost}
\alias{formula.gboost}
\alias{nobs.gboost}
\alias{update.gboost}
\title{Fitted values, residuals and refits}
\description{A model keeps its call and not its data, so these look the data up
by the names in that call. \code{fitted} and \code{residuals} compare a sample
of each column with the fit's, and refuse data that differs.}
\usage{
\method{fitted}{gboost}(object, type = "response", ...)
\method{residuals}{gboost}(object, type = "response", ...)
\method{formula}{gboost}(x, ...)
\method{nobs}{gboost}(object, ...)
\method{update}{gboost}(object, formula, ..., evaluate = TRUE)
}
\arguments{
\item{object, x}{A model made by \code{\link{gboost}}.}
\item{type}{As for \code{\link{predict.gboost}}. Residuals are only on the scale
  of the response.}
\item{\dots}{Arguments of \code{\link{gboost}} that replace those of the call,
  such as \code{data = train}.}
\item{formula}{Changes to the formula, such as \code{. ~ . - wt}.}
\item{evaluate}{Whether to fit, or only to give the new call.}
}
\value{\code{fitted} gives the predictions for the training rows, and
\code{residuals} the response less those. For a classifier that is 0 or 1 less the
probability, of the second of two classes or of each of more. \code{formula} has
the dot written out. \code{nobs} counts the rows whose weight is not 0.}
\examples{
fit <- gboost(mpg ~ ., mtcars)
plot(fitted(fit), residuals(fit))
update(fit, . ~ . - wt, max_depth = 2)
}
