//! Metrics of a fitted model.

use super::Estimator;
use crate::Result;
use crate::data::Dataset;
use crate::hooks::Cancel;
use crate::metrics::Metric;
use crate::params::Params;
use crate::select::{Scored, score_stages};

impl Estimator {
    /// Predicts labelled data with the first `stages` stages (0 is all), for any number of metrics.
    pub fn evaluate(
        &self,
        data: &Dataset<'_>,
        stages: usize,
        cancel: Cancel<'_>,
    ) -> Result<Scored> {
        Scored::from_model(
            self.predictor()?,
            &self.scoring_params()?,
            data,
            stages,
            cancel,
        )
    }

    /// A metric after every stage, in time linear in the stages.
    pub fn score_staged(
        &self,
        data: &Dataset<'_>,
        metric: Metric,
        cancel: Cancel<'_>,
    ) -> Result<Vec<f64>> {
        let model = self.model()?;
        let stops: Vec<usize> = (1..=model.stages()).collect();
        score_stages(
            model,
            (&self.scoring_params()?, None),
            data,
            metric,
            &stops,
            cancel,
        )
    }

    fn scoring_params(&self) -> Result<Params> {
        Ok(Params {
            n_jobs: self.params.n_jobs,
            ..self.fitted_params()?.clone()
        })
    }
}
