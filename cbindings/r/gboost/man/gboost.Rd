\name{gboost}
\alias{gboost}
\title{Fit gradient-boosted trees}
\description{
Fits a regressor, classifier, ranker or survival model from a formula and a data
frame, or from features and a response. Ctrl-C stops a fit.
}
\usage{
gboost(x, y = NULL, ..., data = NULL, weights = NULL, offset = NULL,
       group = NULL, valid = NULL, params = list(), previous = NULL,
       progress = NULL)
}
\arguments{
\item{x}{A formula; or features, as a data frame, a matrix, a sparse matrix of
  package \pkg{Matrix}, or a vector; or a \code{\link{gboost_file}}.
  Factors and text are categorical, ordered
  factors keep their order, dates, times and difftimes are read in any unit or
  zone, and \code{NA} is missing.}
\item{y}{The response, with no \code{NA}. A factor, text or logicals make the
  default loss \code{"log_loss"}. A matrix or data frame gives several targets,
  and a \code{Surv} gives times to an event; see below. After a formula, the data
  frame.}
\item{\dots}{The library's parameters, which have scikit-learn's names and
  defaults: \code{loss}, \code{n_estimators}, \code{learning_rate},
  \code{max_depth}, \code{subsample}, \code{n_iter_no_change},
  \code{random_state}, \code{n_jobs} and so on. \code{\link{gboost_params}}
  lists all.}
\item{data}{The data frame of a formula.}
\item{weights}{How much each row counts.}
\item{offset}{Start scores on the raw scale: a vector, or with several raw
  scores a matrix with a column for each.}
\item{group}{Each row's query, for \code{loss = "lambdarank"}.}
\item{valid}{Validation rows: \code{list(x = , y = )} with any of
  \code{weights}, \code{offset} and \code{group}, or a data frame if there is a
  formula.}
\item{params}{More parameters, as a named list.}
\item{previous}{A model to add stages to; it does not change. Its parameters
  are the defaults, and \code{n_estimators} is the total.}
\item{progress}{A function called after each stage with a list of \code{stage},
  \code{stages}, \code{train_loss}, \code{validation_loss} and
  \code{oob_improvement}, and the \code{scores} of \code{scoring}. If it returns \code{FALSE}, the fit ends with the
  stages so far.}
}
\section{Formulas}{
Each variable in a term is one feature, so \code{a * b} is \code{a + b}. Terms
may be computed, and may be \code{offset()}. \code{weights}, \code{offset} and
\code{group} may be expressions in the columns. The dot stands for the columns
that neither they nor the response use.
}
\section{Several outputs}{
\code{cbind(a, b) ~ .} fits two targets; unlike in \code{\link{glm}}, they are
never successes and failures. Logical columns are labels of which a row may have
several, and make the default loss \code{"cross_entropy"}.
\code{alpha = c(0.1, 0.5, 0.9)} gives \code{loss = "quantile"} or
\code{"expectile"} an output for each level, and \code{loss = "normal"} gives a
mean and a deviation.
}
\section{Survival}{
\code{Surv(time, event) ~ .} makes the default loss \code{"cox"}; the other is
\code{"aft"}. Only right-censored times are taken.
}
\section{Parameters}{
\code{NULL} is \code{none}. In \code{max_features},
\code{max_features_per_tree} and \code{min_samples_split}, \code{1} is a
fraction and \code{1L} a count. Features are names, or positions from 1:
\code{categorical_features = c("zip", "shop")},
\code{monotonic_cst = c(area = 1)}, \code{interaction_cst = list(1:2, 3:5)}.
Class weights go by name: \code{class_weight = c(yes = 5)}.

\code{loss} may be a \code{function(y, raw)} that returns a list of
\code{gradient} and, if it likes, \code{hessian} (default 1) and \code{loss}
(default 0): unweighted, with one value for each row or one for all. With several
targets \code{y} is a matrix. So are \code{raw} and the derivatives, with a column
for each target, or \code{n_outputs} columns if that is given.
}
\value{
A \code{"gboost"} model, which survives \code{\link{saveRDS}} and
\code{parallel::mclapply}. It is a list with, among others:
\item{loss, n_stages, n_features, n_outputs, start}{The loss, the sizes, and the
  raw scores before the first stage.}
\item{feature_names, is_categorical, classes}{What was seen in training.}
\item{survival_times}{Where survival curves are read by default.}
\item{derived_features}{The formula of each feature derived from two columns.}
\item{preset_choices}{What the preset chose, a line for each part of the model.}
\item{feature_kinds}{What each feature is: \code{"number"}, \code{"time"},
  \code{"duration"}, \code{"ordered"}, \code{"names"} or \code{"ids"}; in a
  model from elsewhere, also \code{"codes"} or \code{"untyped"}.}
\item{train_score, validation_score, oob_scores, oob_improvement}{Losses by
  stage; empty where they do not apply.}
\item{validation_metrics}{Stages by the metrics of \code{scoring}, or \code{NULL}.}
}
\section{Errors}{
Errors have the class \code{"gboost_error"} and one such as
\code{"gboost_data_error"} or \code{"gboost_parameter_error"}. An error in one
of your own functions reaches you unchanged.
}
\seealso{\code{\link{predict.gboost}}, \code{\link{plot.gboost}},
\code{\link{gboost_cv}}, \code{\link{gboost_score}}}
\examples{
fit <- gboost(Species ~ ., iris, n_estimators = 30)
predict(fit, iris[c(1, 51, 101), ], type = "prob")

log_cosh <- function(y, raw) {
  list(gradient = tanh(raw - y), loss = log(cosh(raw - y)))
}
gboost(mtcars[-1], log(mtcars$mpg), loss = log_cosh)

both <- gboost(cbind(mpg, qsec) ~ ., mtcars)
predict(both, mtcars[1:2, ])
}
