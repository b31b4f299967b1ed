//! What a search found.

use super::out_of_fold::OutOfFold;
use crate::metrics::Metric;
use crate::params::Params;
use crate::suggest::brief;
use crate::{Error, Result, memory, sort};
use std::fmt::Write;

const NUMBERS: &str = "n_candidates, n_folds, best_index, best_score, test_scores, train_scores, \
    mean_test_score, std_test_score, mean_train_score, std_train_score, rank_test_score, \
    predictions, probabilities, classes, mean_test_score_by_stage, best_n_estimators";

/// One set of parameters and its scores. A fold that failed scores NaN.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// The parameters that it changes, as a parameter string.
    pub params: String,
    /// The score on each fold's test rows.
    pub test_scores: Vec<f64>,
    /// The score on each fold's training rows.
    pub train_scores: Vec<f64>,
    /// Why it failed, in the first fold that did.
    pub error: Option<Error>,
}

/// The candidates of a search, at least one of which succeeded.
#[derive(Debug, Clone, PartialEq)]
pub struct Results {
    /// What the scores measure.
    pub metric: Metric,
    /// In the order in which they were listed or drawn.
    pub candidates: Vec<Candidate>,
    /// Each candidate's rank by mean test score, from 1. Ties share the better rank, and failures
    /// come last.
    pub ranks: Vec<usize>,
    /// The first candidate of rank 1.
    pub best: usize,
    /// The model's parameters with that candidate's changes.
    pub best_params: Params,
    out_of_fold: OutOfFold,
}

fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len() as f64
}

fn deviation(scores: &[f64]) -> f64 {
    let centre = mean(scores);
    let squares = scores
        .iter()
        .map(|score| (score - centre) * (score - centre));
    (squares.sum::<f64>() / scores.len() as f64).sqrt()
}

impl Results {
    /// Ranks the candidates. If all of them failed, the error is that of the first.
    pub(super) fn new(
        metric: Metric,
        candidates: Vec<Candidate>,
        base: &Params,
        out_of_fold: OutOfFold,
    ) -> Result<Self> {
        let key = |candidate: &Candidate| {
            let loss = metric.as_loss(mean(&candidate.test_scores));
            (
                candidate.error.is_some(),
                if loss.is_nan() { f64::INFINITY } else { loss },
            )
        };
        let mut keys = memory::collect(candidates.iter().map(key))?;
        sort::by(&mut keys, &|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let rank = |own| 1 + keys.partition_point(|&other| other < own);
        let ranks = memory::collect(candidates.iter().map(key).map(rank))?;
        let best = ranks.iter().position(|&rank| rank == 1).unwrap_or(0);
        if let Some(error) = &candidates[best].error {
            return Err(error.clone());
        }
        let mut best_params = base.clone();
        best_params.update(&candidates[best].params)?;
        Ok(Results {
            metric,
            candidates,
            ranks,
            best,
            best_params,
            out_of_fold,
        })
    }

    /// Numbers by name, with a row for each candidate where there is one.
    pub fn get(&self, name: &str) -> Result<Vec<f64>> {
        let all = self.candidates.iter();
        let best = &self.candidates[self.best];
        let by_fold = |scores: fn(&Candidate) -> &[f64]| {
            let mut table = memory::with_capacity(all.len() * best.test_scores.len())?;
            table.extend(all.clone().flat_map(scores));
            Ok(table)
        };
        match name.trim().to_ascii_lowercase().as_str() {
            "n_candidates" => Ok(vec![all.len() as f64]),
            "n_folds" => Ok(vec![best.test_scores.len() as f64]),
            "best_index" => Ok(vec![self.best as f64]),
            "best_score" => Ok(vec![mean(&best.test_scores)]),
            "test_scores" => by_fold(|one| &one.test_scores),
            "train_scores" => by_fold(|one| &one.train_scores),
            "mean_test_score" => memory::collect(all.map(|one| mean(&one.test_scores))),
            "std_test_score" => memory::collect(all.map(|one| deviation(&one.test_scores))),
            "mean_train_score" => memory::collect(all.map(|one| mean(&one.train_scores))),
            "std_train_score" => memory::collect(all.map(|one| deviation(&one.train_scores))),
            "rank_test_score" => memory::collect(self.ranks.iter().map(|&rank| rank as f64)),
            "predictions" => self.out_of_fold.predictions(),
            "probabilities" => self.out_of_fold.probabilities(),
            "classes" => self.out_of_fold.classes(),
            "mean_test_score_by_stage" => self.out_of_fold.curve(),
            "best_n_estimators" => {
                let best = self.out_of_fold.best_stages(self.metric)?;
                Ok(Vec::from_iter(best.map(|stages| stages as f64)))
            }
            _ => Err(unknown(name, NUMBERS)),
        }
    }

    /// Text by name: a candidate's `params` or `error` (empty if it succeeded); or, with no use for
    /// `candidate`, the `best_params`, the `metric` or the `table` of all candidates.
    pub fn text(&self, name: &str, candidate: usize) -> Result<String> {
        let chosen = self.candidates.get(candidate).ok_or_else(|| {
            let count = self.candidates.len();
            Error::Argument(format!(
                "candidate is {candidate}, and the search has {count}, counted from 0"
            ))
        });
        match name.trim().to_ascii_lowercase().as_str() {
            "params" => Ok(chosen?.params.clone()),
            "error" => Ok(chosen?
                .error
                .as_ref()
                .map(Error::to_string)
                .unwrap_or_default()),
            "best_params" => Ok(self.candidates[self.best].params.clone()),
            "metric" => Ok(self.metric.to_string()),
            "table" => Ok(self.table()),
            _ => Err(unknown(name, "params, error, best_params, metric, table")),
        }
    }

    /// A line for each candidate, best first.
    fn table(&self) -> String {
        let mut order: Vec<_> = self.ranks.iter().zip(0..).collect();
        sort::by(&mut order, &Ord::cmp);
        let lines = (order.into_iter()).map(|(rank, at)| (rank, &self.candidates[at]));
        let heading = format!("test {}", self.metric);
        let width = heading.len().max(12);
        let mut text =
            format!("  rank  {heading:>width$}     deviation         train  parameters\n");
        let figure = |value: f64| match value == 0.0 || (1e-2..1e6).contains(&value.abs()) {
            true => format!("{value:.5}"),
            false => format!("{value:.4e}"),
        };
        for (rank, one) in lines {
            let figures = [
                mean(&one.test_scores),
                deviation(&one.test_scores),
                mean(&one.train_scores),
            ];
            let ([test, spread, train], params) = (figures.map(figure), &one.params);
            // Writing to a string cannot fail.
            let _ = match &one.error {
                Some(error) => writeln!(text, "failed  {params}: {error}"),
                None => writeln!(
                    text,
                    "{rank:>6}  {test:>width$}  {spread:>12}  {train:>12}  {params}"
                ),
            };
        }
        text
    }
}

fn unknown(name: &str, known: &str) -> Error {
    Error::Argument(format!(
        "unknown name '{}': expected one of {known}",
        brief(name)
    ))
}
