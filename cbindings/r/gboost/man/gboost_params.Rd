\name{gboost_params}
\alias{gboost_params}
\alias{gboost_levels}
\alias{gboost_version}
\title{Read a model back}
\description{The parameters of a fit, the levels that a categorical or ordered
feature had in training, and the library's version.}
\usage{
gboost_params(model)
gboost_levels(model, feature)
gboost_version()
}
\arguments{
\item{model}{A model.}
\item{feature}{A name, or a position from 1.}
}
\value{\code{gboost_params} gives a named list that serves as \code{params} in
\code{\link{gboost}}. Lists in it stay in the library's own notation, with
positions from 0. The others give text.}
\examples{
fit <- gboost(len ~ ., ToothGrowth)
str(gboost_params(fit))
gboost_levels(fit, "supp")
}
