//! Partial dependence: the mean prediction when some features are held at given values.

use super::{add_scaled, shares, team_for};
use crate::data::{Dataset, read_value};
use crate::hooks::Cancel;
use crate::model::{Link, Model, Tree};
use crate::params::FeatureRef;
use crate::predict::{Output, Predictor, Replacement, Source, room};
use crate::threads::{self, Team};
use crate::{Error, Result, memory};

/// The most features that can be held at once.
const MOST_FEATURES: usize = 16;
/// The visits of a node that pay for starting a thread.
const NODES_PER_THREAD: usize = 200_000;

/// A question of partial dependence.
#[derive(Debug, Clone, Copy)]
pub struct Dependence<'a> {
    /// The distinct features to hold.
    pub features: &'a [usize],
    /// Points x features, row-major, in the numbers that a plain array would hold.
    pub points: &'a [f64],
    /// A value, probability or raw output.
    pub kind: Output,
}

pub(super) fn check_features(model: &Model, features: &[usize]) -> Result<()> {
    let (held, count) = (features.len(), model.schema.features.len());
    let fault = |(at, feature): (usize, &usize)| match feature {
        _ if *feature >= count => {
            Some(format!("has {feature}, but the model has {count} features"))
        }
        _ if features[..at].contains(feature) => Some(format!("has {feature} twice")),
        _ => None,
    };
    let fault = match held {
        1..=MOST_FEATURES => features.iter().enumerate().find_map(fault),
        _ => Some(format!("has {held} entries: expected 1 to {MOST_FEATURES}")),
    };
    fault.map_or(Ok(()), |fault| {
        Err(Error::Argument(format!("features {fault}")))
    })
}

impl Dependence<'_> {
    /// Writes points x width means. With data they are over its rows, by its weights. Without, they
    /// are over the training weight in each tree, which gives raw scores only.
    pub fn run(
        &self,
        predictor: &Predictor,
        data: Option<&Dataset<'_>>,
        out: &mut [f64],
        n_jobs: i32,
        cancel: Cancel<'_>,
    ) -> Result<()> {
        let model = &**predictor.model();
        check_features(model, self.features)?;
        let (held, len) = (self.features.len(), self.points.len());
        if len % held != 0 {
            return Err(Error::Argument(format!(
                "points has {len} values: expected rows of {held}"
            )));
        }
        if self.kind == Output::Leaf || self.kind.is_shap() {
            return Err(Error::Argument(
                "kind must be a value, probability or raw output for partial dependence".into(),
            ));
        }
        let (points, width) = (len / held, predictor.width(self.kind, 0)?);
        let out = room(out, points.saturating_mul(width))?;
        let mut values = memory::collect(self.points.iter().copied())?;
        for (value, &feature) in values.iter_mut().zip(self.features.iter().cycle()) {
            *value = read_value(&model.schema.features[feature], *value);
        }
        let tasks = values.chunks(held).zip(out.chunks_mut(width));
        let Some(data) = data else {
            if self.kind != Output::Raw
                && (self.kind, model.link) != (Output::Value, Link::Identity)
            {
                return Err(Error::Argument(
                    "without data, partial dependence gives raw scores only: pass data, or ask for the raw output".into(),
                ));
            }
            let mut parents = model.schema.derived.iter().flat_map(|it| it.parents);
            if let Some(parent) = parents.find(|&at| self.features.contains(&(at as usize))) {
                let parent = FeatureRef::at(parent as usize, &model.schema.names);
                return Err(Error::Argument(format!(
                    "the model has derived_features made from feature {parent}, so its partial dependence needs data"
                )));
            }
            let nodes: usize = model.trees.iter().map(|tree| tree.nodes.len()).sum();
            let useful = points.min(points.saturating_mul(nodes) / NODES_PER_THREAD);
            let team = Team::new(threads::count(n_jobs, useful), cancel);
            return team.for_each(tasks, |(point, means)| self.over_trees(model, point, means));
        };

        let total = data
            .weight()
            .map_or(data.rows() as f64, |weights| weights.iter().sum());
        if total == 0.0 {
            return Err(Error::Data(
                "partial dependence needs a row with weight above 0".into(),
            ));
        }
        let team = team_for(data, points, n_jobs, cancel);
        let over_rows = |source: Source<'_>, point: &[f64], means: &mut [f64]| {
            let constants = point.iter().map(|&value| Replacement::Constant(value));
            let replaced: Vec<_> = self.features.iter().copied().zip(constants).collect();
            let source = source.with(&replaced);
            let mut scores = memory::table(data.rows(), width, 0.0)?;
            let cancelled = || team.check().is_err();
            predictor.predict_source(source, self.kind, 0, &mut scores, 1, Some(&cancelled))?;
            means.fill(0.0);
            for (row, scores) in scores.chunks(width).enumerate() {
                let weight = data.weight().map_or(1.0, |weights| weights[row]);
                add_scaled(means, scores, weight);
            }
            means.iter_mut().for_each(|sum| *sum /= total);
            Ok(())
        };
        Source::open(data, &model.schema, cancel, |source| {
            team.for_each(tasks, |(point, means)| over_rows(source, point, means))
        })
    }

    fn over_trees(&self, model: &Model, point: &[f64], means: &mut [f64]) -> Result<()> {
        means.copy_from_slice(&model.start);
        let (mut pending, mut own) = (Vec::new(), memory::filled(means.len(), 0.0)?);
        for tree in &model.trees {
            memory::reserve(&mut pending, tree.nodes.len())?;
            let own = &mut own[tree.outputs.clone()];
            self.over_tree(tree, point, &mut pending, own);
            add_scaled(&mut means[tree.outputs.clone()], own, 1.0);
        }
        Ok(())
    }

    /// Follows the splits on held features, and takes both sides of the others by their weight.
    fn over_tree(
        &self,
        tree: &Tree,
        point: &[f64],
        pending: &mut Vec<(u32, f64)>,
        means: &mut [f64],
    ) {
        means.fill(0.0);
        pending.push((0, 1.0));
        while let Some((index, reach)) = pending.pop() {
            let node = &tree.nodes[index as usize];
            let Some(split) = &node.split else {
                add_scaled(means, tree.values(index as usize), reach);
                continue;
            };
            match self
                .features
                .iter()
                .position(|&held| held == split.feature as usize)
            {
                Some(at) => pending.push((
                    split.children[usize::from(!split.goes_left(point[at]))],
                    reach,
                )),
                None => {
                    let reaches = shares(tree, split).map(|share| reach * share);
                    pending.extend(split.children.into_iter().zip(reaches));
                }
            }
        }
    }
}
