\name{gboost_file}
\alias{gboost_file}
\title{Use a CSV file without reading it into R}
\description{Describes a file of delimited text, which then stands for the data in
a fit, a prediction or a score. Each such call reads it. For a fitted model, each
column is read as the kind that it was fitted on.}
\usage{
gboost_file(file, ...)
}
\arguments{
\item{file}{A path.}
\item{\dots}{The library's options for a read. \code{label}, \code{weight},
  \code{offset}, \code{group}, \code{event}, \code{ignore} and \code{categorical}
  take names of columns. \code{sep}, \code{decimal} and \code{dates} settle what
  the file leaves open, and \code{stream = TRUE} fits without holding its rows.}
}
\details{R does not see the response, so a fit to a file needs \code{loss}. It
takes \code{validation_fraction} in the place of \code{valid}.}
\value{A description of the file.}
\examples{
path <- tempfile(fileext = ".csv")
write.csv(iris, path, row.names = FALSE)
fit <- gboost(gboost_file(path, label = "Species"), loss = "log_loss")
head(predict(fit, gboost_file(path)))
}
