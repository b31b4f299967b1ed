\name{gboost_cv}
\alias{gboost_cv}
\alias{gboost_search}
\alias{gboost_range}
\alias{predict.gboost_search}
\title{Cross-validate and search}
\description{Scores one set of parameters, or many, on folds. Folds are stratified
for a classifier, and keep groups whole. Computed terms of a formula are computed
once, on all rows.}
\usage{
gboost_cv(x, y = NULL, ..., data = NULL, weights = NULL, offset = NULL,
          group = NULL, params = list(), folds = 5L, metric = NULL,
          shuffle = NULL, stratify = NULL, seed = NULL)
gboost_search(x, y = NULL, grid, ..., data = NULL, weights = NULL,
              offset = NULL, group = NULL, params = list(), folds = 5L,
              metric = NULL, shuffle = NULL, stratify = NULL, seed = NULL,
              draws = NULL, refit = TRUE, progress = NULL)
gboost_range(low, high, log = FALSE)
\method{predict}{gboost_search}(object, ...)
}
\arguments{
\item{x, y, \dots, data, weights, offset, group, params}{As for
  \code{\link{gboost}}. \code{predict} passes \code{\dots} on.}
\item{folds}{A count; or each row's fold, with \code{NA} for rows that are never
  tested.}
\item{metric}{One metric of \code{\link{gboost_score}}, or a
  \code{\link{gboost_metric}}.}
\item{shuffle, stratify, seed}{As for \code{\link{gboost_folds}}.}
\item{grid}{A named list of values, whose every combination is tried; a list of
  such lists; or a data frame with a candidate in each row.}
\item{draws}{Try this many random candidates. The grid may then hold ranges.}
\item{refit}{Whether to fit the best candidate to all rows.}
\item{progress}{A function called with a list of \code{done} and \code{total}. If
  it returns \code{FALSE}, no more fits start.}
\item{low, high}{The ends of a range. Two integers give whole numbers, both ends
  included, unless \code{log} is set.}
\item{log}{Whether to draw evenly on a logarithmic scale.}
\item{object}{A search.}
}
\value{
\code{gboost_cv} gives a list of \code{metric}, \code{test_scores},
\code{train_scores}, and their means and deviations, such as
\code{mean_test_score}. \code{predictions}, and a classifier's
\code{probabilities}, come for each row from the fit that left it out.
\code{best_n_estimators} is where \code{mean_test_score_by_stage} is best.

\code{gboost_search} gives \code{results}, a data frame of the candidates with
their scores, ranks and any error; \code{test_scores} and \code{train_scores},
candidates by folds; \code{best_index}, \code{best_params}, \code{best_score};
and the refitted \code{model}.
}
\examples{
gboost_cv(Species ~ ., iris, n_estimators = 20)
grid <- list(max_depth = 1:3, learning_rate = gboost_range(0.02, 0.5, log = TRUE))
gboost_search(mpg ~ ., mtcars, grid, draws = 4, metric = "rmse")
}
