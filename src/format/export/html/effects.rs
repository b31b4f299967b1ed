//! SHAP values of a sample of rows that is small enough for any model.

use super::{Trial, sample};
use crate::data::Dataset;
use crate::predict::{Reader, Source};
use crate::{Result, explain, memory, sort};
use std::ops::Range;

const MOST_ROWS: usize = 1000;
const FEWEST_ROWS: usize = 32;
/// The most visits of a node by a row, or values written: about a second's work.
const MOST_WORK: usize = 1 << 28;
/// The most values that are kept, and that one call writes.
const MOST_VALUES: usize = 1 << 23;

/// A feature's effect on one output.
#[derive(Clone, Copy)]
pub struct Effect {
    pub feature: usize,
    pub output: usize,
    /// The mean absolute SHAP value.
    pub size: f64,
    /// Its place among a row's kept values.
    place: usize,
}

pub struct Effects<'a> {
    pub data: Dataset<'a>,
    /// The caller's features that the trees read, ascending.
    features: Vec<usize>,
    /// Rows x outputs x those.
    values: Vec<f64>,
    width: usize,
}

impl<'a> Effects<'a> {
    /// None if there is nothing to explain, or if even a few rows would take too much room.
    pub fn new(trial: &Trial<'a>) -> Result<Option<Self>> {
        let (model, data) = (trial.predictor.model(), trial.data);
        let counts = explain::split_counts(model)?;
        let features = memory::collect((0..counts.len()).filter(|&feature| counts[feature] > 0.0))?;
        let (line, width) = (
            counts.len() + 1,
            features.len().saturating_mul(model.outputs()),
        );
        let written = line.saturating_mul(model.outputs());
        if width == 0 || width > MOST_VALUES / FEWEST_ROWS || written > MOST_VALUES {
            return Ok(None);
        }
        let nodes: usize = model.trees.iter().map(|tree| tree.nodes.len()).sum();
        let work = nodes
            .saturating_mul(model.leaf_width())
            .saturating_add(written);
        let most = (MOST_WORK / work)
            .min(MOST_VALUES / width)
            .clamp(FEWEST_ROWS, MOST_ROWS);
        let rows = sample(data.weight(), data.rows(), most)?;
        let at_once = (MOST_VALUES / written).min(rows.len()).max(1);
        let (mut all, mut values) = (
            memory::table(at_once, written, 0.0)?,
            memory::with_capacity(rows.len() * width)?,
        );
        for some in rows.chunks(at_once) {
            let all = &mut all[..some.len() * written];
            explain::shap(
                trial.predictor,
                &data.subset(some)?,
                0,
                all,
                trial.n_jobs,
                trial.cancel,
            )?;
            values.extend(
                all.chunks(line)
                    .flat_map(|line| features.iter().map(|&feature| line[feature])),
            );
        }
        let data = data.subset(&rows)?;
        Ok((data.rows() > 0).then_some(Effects {
            data,
            features,
            values,
            width,
        }))
    }

    /// The SHAP value of each row.
    pub fn of(&self, effect: &Effect) -> impl Iterator<Item = f64> {
        self.values[effect.place..]
            .iter()
            .step_by(self.width)
            .copied()
    }

    /// Each feature with the one of these outputs that it moves most, largest effect first.
    pub fn ranked(&self, outputs: Range<usize>) -> Result<Vec<Effect>> {
        let (mut sums, mut total) = (memory::filled(self.width, 0.0)?, 0.0);
        for (row, values) in self.values.chunks(self.width).enumerate() {
            let weight = self.data.weight().map_or(1.0, |weights| weights[row]);
            (sums.iter_mut().zip(values)).for_each(|(sum, value)| *sum += weight * value.abs());
            total += weight;
        }
        let strongest = |(at, &feature): (usize, &usize)| {
            let on = |output: usize| {
                let place = output * self.features.len() + at;
                Effect {
                    feature,
                    output,
                    size: sums[place] / total,
                    place,
                }
            };
            outputs
                .clone()
                .rev()
                .map(on)
                .max_by(|a, b| a.size.total_cmp(&b.size))
        };
        let effects = self.features.iter().enumerate().filter_map(strongest);
        let mut effects = memory::collect(effects.filter(|effect| effect.size > 0.0))?;
        sort::by(&mut effects, &|a, b| {
            b.size.total_cmp(&a.size).then(a.feature.cmp(&b.feature))
        });
        Ok(effects)
    }

    /// The values of these effects' features in each row, as the model sees them.
    pub fn inputs(&self, trial: &Trial<'_>, effects: &[Effect]) -> Result<Vec<Vec<f64>>> {
        let features = Vec::from_iter(effects.iter().map(|effect| effect.feature));
        Source::open(
            &self.data,
            &trial.predictor.model().schema,
            trial.cancel,
            |source| {
                let mut reader = Reader::new(source, &features)?;
                reader.seek(0..source.rows())?;
                memory::try_collect((0..features.len()).map(|column| {
                    let mut values = memory::filled(source.rows(), 0.0)?;
                    reader.read(column, &mut values);
                    Ok(values)
                }))
            },
        )
    }
}
