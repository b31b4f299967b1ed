//! Metrics of a fitted model.

use super::Estimator;
use crate::boost::Job;
use crate::data::Dataset;
use crate::hooks::{Cancel, Hooks, on_this_thread};
use crate::metrics::{Metric, OwnLoss};
use crate::model::Model;
use crate::params::{Loss, Params};
use crate::select::{Scored, map_stages, score_stages};
use crate::{Result, format, memory};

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

    /// One HTML page that describes the model and, given data, judges and explains it on those rows.
    /// `options` are those of the `html` export.
    pub fn report(
        &self,
        data: Option<&Dataset<'_>>,
        options: &str,
        cancel: Cancel<'_>,
    ) -> Result<Vec<u8>> {
        let Some(data) = data else {
            return self.export("html", options);
        };
        let options = format::report_options(self.model()?, options)?;
        // Only its author knows how a custom loss holds other outputs against the labels.
        let can_score =
            self.fitted_params()?.loss != Loss::Custom || self.model()?.outputs() == data.targets();
        let scored = (can_score && data.label().is_some()).then(|| self.evaluate(data, 0, cancel));
        let scored = scored.transpose()?;
        let scores = scored
            .as_ref()
            .map(|scored| scored.summary(cancel))
            .transpose()?;
        let trial = format::Trial {
            predictor: self.predictor()?,
            data,
            evaluation: scored.as_ref().map(Scored::evaluation),
            scores: &scores.unwrap_or_default(),
            n_jobs: self.params.n_jobs,
            cancel,
        };
        format::report(&trial, self.fitted_params()?, &options)
    }

    fn scoring_params(&self) -> Result<Params> {
        Ok(Params {
            n_jobs: self.params.n_jobs,
            ..self.fitted_params()?.clone()
        })
    }
}

/// A preset's model is put together from several fits, so its metrics are measured afterwards.
pub(super) fn recorded(mut model: Model, job: Job<'_>, hooks: &mut Hooks<'_>) -> Result<Model> {
    let Some(valid) = job.valid.filter(|valid| valid.rows() > 0) else {
        return Ok(model);
    };
    let stops = memory::collect(1..=model.stages())?;
    for metric in job.params.scoring.all() {
        let scores = on_this_thread(&mut hooks.loss, |loss| {
            let own_loss = &OwnLoss {
                metric: hooks.metric,
                ..job.params.own_loss(loss)
            };
            map_stages(
                &model,
                (job.params, own_loss),
                valid,
                &stops,
                hooks.cancel,
                &|stage| stage.score(metric),
            )
        })?;
        model.history.metrics.push((metric.to_string(), scores));
    }
    Ok(model)
}
