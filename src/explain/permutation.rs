//! Permutation importance: what a model loses when a feature is shuffled among the rows.

use super::{read_feature, team_for};
use crate::data::Dataset;
use crate::hooks::Cancel;
use crate::predict::{Output, Predictor, Replacement, Source, room};
use crate::random::Key;
use crate::{Error, Result, memory};

/// A question of permutation importance.
#[derive(Debug, Clone, Copy)]
pub struct Permutation {
    /// The shuffles of each feature.
    pub repeats: usize,
    /// Decides the shuffles.
    pub seed: u64,
}

impl Permutation {
    /// Writes features x repeats numbers: how much each shuffle raises `loss`, which is given the
    /// raw scores of all rows.
    pub fn run(
        &self,
        predictor: &Predictor,
        data: &Dataset<'_>,
        loss: &(dyn Fn(&[f64]) -> Result<f64> + Sync),
        out: &mut [f64],
        n_jobs: i32,
        cancel: Cancel<'_>,
    ) -> Result<()> {
        let (model, used) = (predictor.model(), predictor.used_features().iter());
        let mut used = memory::collect(used.flat_map(|&feature| model.schema.sources(feature)))?;
        used.sort_unstable();
        used.dedup();
        if self.repeats == 0 {
            return Err(Error::Argument("repeats is 0: expected 1 or more".into()));
        }
        let out = room(
            out,
            model.schema.features.len().saturating_mul(self.repeats),
        )?;
        let team = team_for(data, used.len(), n_jobs, cancel);
        let loss_of = |source: Source<'_>| {
            let mut raw = memory::table(data.rows(), model.outputs(), 0.0)?;
            let cancelled = || team.check().is_err();
            predictor.predict_source(source, Output::Raw, 0, &mut raw, 1, Some(&cancelled))?;
            loss(&raw)
        };
        Source::open(data, &model.schema, cancel, |source| {
            let unshuffled = loss_of(source)?;
            out.fill(0.0);
            let features = out.chunks_mut(self.repeats).enumerate();
            let tasks = features.filter(|(feature, _)| used.binary_search(feature).is_ok());
            team.for_each(tasks, |(feature, rises)| {
                let mut values = read_feature(source, feature)?;
                for (repeat, rise) in rises.iter_mut().enumerate() {
                    shuffle(
                        &mut values,
                        Key::new(self.seed)
                            .child(feature as u64)
                            .child(repeat as u64),
                    );
                    let replaced = [(feature, Replacement::Column(&values))];
                    *rise = loss_of(source.with(&replaced))? - unshuffled;
                }
                Ok(())
            })
        })
    }
}

fn shuffle(values: &mut [f64], key: Key) {
    for last in 1..values.len() {
        let other = (u128::from(key.draw(last as u64)) * (last as u128 + 1)) >> 64;
        values.swap(last, other as usize);
    }
}
