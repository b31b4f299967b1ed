\name{gboost_score}
\alias{gboost_score}
\alias{gboost_score_staged}
\alias{gboost_confusion}
\alias{gboost_roc}
\alias{gboost_precision_recall}
\alias{gboost_report}
\title{Metrics}
\description{Holds a model, or predictions from anywhere, against known answers.}
\usage{
gboost_score(object, x = NULL, y = NULL, metric = "default", ...)
gboost_confusion(object, x = NULL, y = NULL, ...)
gboost_roc(object, x = NULL, y = NULL, ...)
gboost_precision_recall(object, x = NULL, y = NULL, ...)
gboost_report(object, x = NULL, y = NULL, ...)
gboost_score_staged(model, x, y = NULL, metric = "default", weights = NULL,
                    offset = NULL, group = NULL)
}
\arguments{
\item{object}{A model; or predictions, as values, classes, scores, or a matrix of
  probabilities with a column for each class, or a matrix with one for each target.}
\item{model}{A model.}
\item{x}{Features. After predictions, the response.}
\item{y}{The response, unless the model's formula gives it. A \code{Surv} needs a
  model.}
\item{metric}{Names such as \code{"rmse"}, \code{"log_loss"}, \code{"roc_auc"},
  \code{"f1_macro"}, \code{"ndcg@10"}, or \code{"loss"} for the model's own. The
  default is accuracy, NDCG, concordance, R2 and so on, by the
  kind of model. In \code{gboost_score}, \code{NULL} gives all the usual ones.}
\item{weights, offset, group}{As for \code{\link{gboost}}.}
\item{\dots}{Any of those three, and \code{stages}.}
}
\value{A number for each metric; a table of actual by predicted classes, and by
target if there are several; a data
frame of points on the ROC or precision-recall curve; printable precision, recall and F1 by class; or
the metrics after each stage, with a column for each if there are several.}
\examples{
test <- seq(1, 150, 3)
fit <- gboost(Species ~ ., iris[-test, ], n_estimators = 20)
gboost_score(fit, iris[test, ], metric = c("accuracy", "log_loss"))
gboost_confusion(fit, iris[test, ])
gboost_report(fit, iris[test, ])
gboost_score(mtcars$mpg, mtcars$am, metric = "roc_auc")
}
