\name{gboost_folds}
\alias{gboost_folds}
\title{Deal rows into folds}
\description{Makes folds, or one split into training and test rows. The draw
depends on \code{seed}, not on \code{\link{set.seed}}.}
\usage{
gboost_folds(y, folds = 5L, test_size = NULL, group = NULL,
             stratify = !is.numeric(y) && NCOL(y) == 1L, shuffle = NULL,
             seed = NULL, ordered = NULL)
}
\arguments{
\item{y}{The response.}
\item{folds}{The number of folds.}
\item{test_size}{The share of rows to test in one split, in place of folds.}
\item{group}{Each row's group. Groups are kept whole.}
\item{stratify}{Whether each fold gets its share of every class.}
\item{shuffle}{With \code{FALSE}, folds are blocks in the order of the rows.}
\item{seed}{A whole number; by default 0.}
\item{ordered}{With \code{TRUE}, the rows are in time order, and folds are blocks at
  their end. The result then has the attribute \code{ordered}, by which
  \code{\link{gboost_cv}} trains each fold only on the rows before it.}
}
\value{For each row, the fold that tests it, from 1, or \code{NA}.}
\examples{
table(gboost_folds(iris$Species), iris$Species)
is_test <- !is.na(gboost_folds(mtcars$mpg, test_size = 0.25))
}
