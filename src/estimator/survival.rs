//! Survival curves: each row's probability of outliving some times.

use super::Estimator;
use crate::data::Dataset;
use crate::hooks::Cancel;
use crate::math::exp;
use crate::model::{Baseline, Survival};
use crate::params::Task;
use crate::predict::{Output, room};
use crate::simd::vectorized;
use crate::threads::{self, Team};
use crate::{Error, Result, memory};

/// The probabilities that pay for starting a thread, and so make a task.
const TASK_VALUES: usize = 1 << 16;

impl Estimator {
    /// The times at which curves are read. It is empty if the model has no curves.
    pub fn survival_times(&self) -> Result<&[f64]> {
        Ok(
            match (&self.model()?.survival, &self.params.survival_times) {
                (None, _) => &[],
                (Some(_), Some(chosen)) => chosen,
                (Some(survival), None) => &survival.times,
            },
        )
    }

    pub(super) fn baseline(&self) -> Result<Option<&Baseline>> {
        Ok((self.model()?.survival.as_ref()).map(|survival| &survival.baseline))
    }

    /// The times at which the baseline's cumulative hazard steps up, and its value from each on.
    pub(super) fn baseline_hazard(&self) -> Result<(&[f64], Vec<f64>)> {
        let Some(Baseline::Hazard { times, log_hazard }) = self.baseline()? else {
            return Ok(Default::default());
        };
        Ok((
            times,
            memory::collect(log_hazard.iter().map(|&log| exp(log)))?,
        ))
    }

    /// What the curves of the first `stages` stages need, if there are such curves.
    pub(super) fn curves(&self, stages: usize) -> Result<(&Baseline, &[f64])> {
        let (model, stages) = (self.model()?, self.predictor()?.stages(stages)?);
        let refusal = match &model.survival {
            Some(Survival { baseline, .. }) if stages == model.stages() => {
                return Ok((baseline, self.survival_times()?));
            }
            Some(_) => format!(
                "survival curves need all {} stages, to which the baseline was fitted, and stages is {stages}",
                model.stages()
            ),
            None if self.fitted_params()?.loss.task() == Task::Survival => format!(
                "survival curves need a baseline, and a model imported with the objective {} has none: add a stage with warm_start",
                model.loss
            ),
            None => format!(
                "survival curves need loss=cox or loss=aft, but the model has loss {}",
                model.loss
            ),
        };
        Err(Error::Argument(refusal))
    }

    pub(super) fn predict_curves(
        &self,
        data: &Dataset<'_>,
        stages: usize,
        out: &mut [f64],
        cancel: Cancel<'_>,
    ) -> Result<()> {
        let (baseline, times) = self.curves(stages)?;
        let out = room(out, data.rows().saturating_mul(times.len()))?;
        let mut raw = memory::filled(data.rows(), 0.0)?;
        self.predict_into(data, Output::Raw, 0, &mut raw, cancel)?;
        let positions = memory::collect(times.iter().map(|&time| baseline.position(time)))?;
        let threads = threads::count(self.params.n_jobs, out.len() / TASK_VALUES);
        let (width, team) = (times.len().max(1), Team::new(threads, cancel));
        let rows = TASK_VALUES.div_ceil(width);
        let tasks = out.chunks_mut(rows * width).zip(raw.chunks(rows));
        team.for_each(tasks, |(out, raw)| {
            vectorized!(_ => for (curve, &raw) in out.chunks_mut(width).zip(raw) {
                curve.copy_from_slice(&positions);
                baseline.curve(raw, curve);
            });
            Ok(())
        })
    }

    /// One row's curve. `score` writes its raw score.
    #[inline(never)]
    pub(super) fn predict_curve(
        &self,
        score: &dyn Fn(&mut [f64]) -> Result<()>,
        out: &mut [f64],
    ) -> Result<()> {
        let ((baseline, times), mut raw) = (self.curves(0)?, [0.0]);
        let out = room(out, times.len())?;
        score(&mut raw)?;
        (out.iter_mut().zip(times)).for_each(|(out, &time)| *out = baseline.position(time));
        baseline.curve(raw[0], out);
        Ok(())
    }
}
