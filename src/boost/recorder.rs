//! The record of a fit's `scoring` metrics, stage by stage.

use super::booster::Booster;
use crate::hooks::{CustomMetric, Progress};
use crate::metrics::{Measure, Metric};
use crate::model::Model;
use crate::params::Params;
use crate::{Error, Result, memory};

/// By default it records nothing.
#[derive(Default)]
pub struct Recorder<'a> {
    pub custom: CustomMetric<'a>,
    /// Each metric, and its values in the stages of this fit.
    series: Vec<(Metric, Vec<f64>)>,
    /// The stages before those.
    skipped: usize,
    /// A lone metric that stops nothing may be meant for a search, and need not suit these rows.
    is_optional: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(params: &Params, custom: CustomMetric<'a>) -> Self {
        Recorder {
            custom: custom.filter(|_| params.scoring.all().any(|metric| metric.is_custom())),
            series: params
                .scoring
                .all()
                .map(|metric| (metric, Vec::new()))
                .collect(),
            skipped: 0,
            is_optional: !params.scoring.is_list() && params.n_iter_no_change.is_none(),
        }
    }

    /// Scores the latest stage, if there are validation rows, and adds that to its report.
    pub(super) fn record(&mut self, booster: &Booster<'_>, report: &mut Progress) -> Result<()> {
        let Some(loss) = report.validation_loss else {
            return Ok(());
        };
        for (metric, scores) in &mut self.series {
            let score = match metric.measure {
                Measure::OwnLoss => metric.as_loss(loss),
                _ => match booster.validation_metric(*metric, self.custom) {
                    Err(Error::Data(_)) if self.is_optional => f64::NAN,
                    score => score?.unwrap_or(f64::NAN),
                },
            };
            memory::push(scores, score)?;
            self.skipped = report.stage - scores.len();
            report.scores.push((metric.to_string(), score));
        }
        Ok(())
    }

    /// Adds the record to a model. After a warm start, stages that lack a metric have NaN.
    pub(super) fn add_to(self, model: &mut Model) -> Result<()> {
        let (stages, all) = (model.stages(), &mut model.history.metrics);
        for (metric, scores) in self.series.into_iter().filter(|it| !it.1.is_empty()) {
            let name = metric.to_string();
            let at = all
                .iter()
                .position(|old| old.0 == name)
                .unwrap_or(all.len());
            if at == all.len() {
                memory::push(all, (name, Vec::new()))?;
            }
            memory::resize(&mut all[at].1, self.skipped, f64::NAN)?;
            memory::extend(&mut all[at].1, scores)?;
        }
        (all.iter_mut()).try_for_each(|metric| memory::resize(&mut metric.1, stages, f64::NAN))
    }
}
