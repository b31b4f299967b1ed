//! Explanations of a fitted model. SHAP values are an [`Output`](crate::predict::Output).

use super::Estimator;
use crate::Result;
use crate::data::Dataset;
use crate::explain::{self, Dependence, Permutation};
use crate::hooks::Cancel;
use crate::metrics::Metric;

impl Estimator {
    /// The points that [`explain::dependence_grid`] chooses.
    pub fn dependence_grid(
        &self,
        data: &Dataset<'_>,
        features: &[usize],
        resolution: usize,
        cancel: Cancel<'_>,
    ) -> Result<Vec<f64>> {
        explain::dependence_grid(self.model()?, data, features, resolution, cancel)
    }

    /// Partial dependence, as [`Dependence::run`] describes it.
    pub fn partial_dependence(
        &self,
        data: Option<&Dataset<'_>>,
        question: &Dependence<'_>,
        out: &mut [f64],
        cancel: Cancel<'_>,
    ) -> Result<()> {
        question.run(self.predictor()?, data, out, self.params.n_jobs, cancel)
    }

    /// Writes features x repeats numbers: how much worse each shuffle makes a metric.
    pub fn permutation_importance(
        &self,
        data: &Dataset<'_>,
        metric: &str,
        question: &Permutation,
        out: &mut [f64],
        cancel: Cancel<'_>,
    ) -> Result<()> {
        let (predictor, n_jobs) = (self.predictor()?, self.params.n_jobs);
        let metric = Metric::parse(metric)?;
        let scored = self.evaluate(data, 0, cancel)?;
        let loss = |raw: &[f64]| {
            let mut evaluation = scored.evaluation();
            evaluation.predictions.values = raw;
            Ok(metric.as_loss(evaluation.score(metric)?))
        };
        question.run(predictor, data, &loss, out, n_jobs, cancel)
    }
}
