\name{gboost_parsnip}
\alias{gboost_parsnip}
\title{The engine for parsnip}
\description{With \pkg{parsnip} loaded, \code{set_engine("gboost")} works on
\code{boost_tree()}, for regression and classification. This is the function that
it calls.}
\usage{
gboost_parsnip(x, y, weights = NULL, ...)
}
\arguments{
\item{x, y, weights, \dots}{As for \code{\link{gboost}}, but that
  \code{max_features} and \code{min_samples_split} of 1 are counts.}
}
\details{\code{trees}, \code{tree_depth}, \code{learn_rate}, \code{mtry},
\code{min_n}, \code{loss_reduction}, \code{sample_size} and \code{stop_iter} are
\code{n_estimators}, \code{max_depth}, \code{learning_rate}, \code{max_features},
\code{min_samples_split}, \code{min_impurity_decrease}, \code{subsample} and
\code{n_iter_no_change}. Other parameters go in \code{set_engine()}.}
\value{A \code{"gboost"} model.}
\examples{
gboost_parsnip(mtcars[-1], mtcars$mpg, max_features = 1)
}
