//! One tree of a stage, from gradients to updated scores.

use super::finish::Finisher;
use super::leaf_rows::Assignment;
use super::prepare::Prepared;
use super::quantize::{Quantizer, StatsLayout, Sums};
use super::resolution::{FeatureGains, is_id};
use super::sampling::{self, Sampler};
use super::sketch::Sketch;
use super::tree_params;
use super::update::update_scores;
use crate::grow::{
    Drawn, FixedPointScales, GradStats, Grower, GrownTree, LeafFinder, Resolution, TreeInputs,
    split_by_mask,
};
use crate::model::{Link, Tree};
use crate::objective::{Objective, RowLoss, Target};
use crate::params::Params;
use crate::random::Key;
use crate::reduce::Workers;
use crate::simd::vectorized;
use crate::threads::BufferPool;
use crate::{Result, memory};
use std::ops::Range;

/// The children of a tree's key that draw its rows and its features' resolutions. Its nodes use
/// the first few.
const SAMPLE_KEY: u64 = u64::MAX;
const RESOLUTION_KEY: u64 = u64::MAX - 1;

/// What the trees of one stage share.
pub struct Stage<'a> {
    pub objective: &'a dyn Objective,
    /// What the splits are chosen on, if one tree serves all outputs.
    pub sketch: Option<&'a Sketch>,
    pub bag: Option<&'a [bool]>,
    pub bag_weight: f64,
    /// What the fast method adapts to, under that method.
    pub gains: Option<&'a FeatureGains>,
    /// The earlier stages, times the learning rate.
    pub length: f64,
    /// How many threads each tree can expect to itself.
    pub threads: usize,
}

/// One tree's share of a stage.
pub struct Share<'a> {
    pub outputs: Range<usize>,
    pub key: Key,
    /// The scores of those outputs, one after the other.
    pub train_raw: &'a mut [f64],
    pub valid_raw: &'a mut [f64],
    /// The scales of the tree that had this share of the last stage.
    pub scales: &'a mut FixedPointScales,
    /// See [`TreeInputs::realised_gain`].
    pub realised_gain: &'a [f64],
}

/// Fits single trees.
pub trait FitTree: Send + Sync {
    /// Fits a tree, and adds it to its outputs' scores.
    fn fit(&self, stage: &Stage<'_>, share: Share<'_>) -> Result<Tree>;
}

/// A tree fitter whose statistics are as wide as this fit needs.
pub fn fitter<'a>(
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
    objective: &dyn Objective,
) -> Result<Box<dyn FitTree + 'a>> {
    let layout = StatsLayout::choose(workers, &prepared.labels.train, params, objective.hessian())?;
    Ok(match layout.wide {
        false => Box::new(Fitter::<2>::new(
            workers,
            prepared,
            params,
            (layout, objective.link()),
        )?),
        true => Box::new(Fitter::<4>::new(
            workers,
            prepared,
            params,
            (layout, objective.link()),
        )?),
    })
}

struct Fitter<'a, const N: usize> {
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
    layout: StatsLayout,
    needs_noise: bool,
    /// The rows that the fast method's first trees want drawn, if it may draw at all.
    sample_size: Option<f64>,
    /// Features with so few rows a level that a tree which searches one needs all rows.
    id_features: Vec<u32>,
    grower: Grower<'a, N>,
    buffers: BufferPool<Buffers<N>>,
}

/// What a tree needs for each row while it is fitted.
struct Buffers<const N: usize> {
    /// For each row of the binned table.
    stats: Vec<GradStats<N>>,
    /// The sample, if one is drawn.
    drawn: Vec<Drawn<N>>,
    /// A number for each row of the fit.
    order: Vec<u32>,
}

impl<const N: usize> FitTree for Fitter<'_, N> {
    fn fit(&self, stage: &Stage<'_>, share: Share<'_>) -> Result<Tree> {
        let rows = self.prepared.binned.table_rows();
        let make = || {
            Ok(Buffers {
                stats: memory::filled(rows, [0; N])?,
                drawn: Vec::new(),
                order: memory::filled(self.prepared.labels.train.len(), 0)?,
            })
        };
        self.buffers
            .lend(make, |buffers| self.fit_with(stage, share, buffers))
    }
}

impl<'a, const N: usize> Fitter<'a, N> {
    fn new(
        workers: Workers<'a>,
        prepared: &'a Prepared<'a>,
        params: &'a Params,
        (layout, link): (StatsLayout, Link),
    ) -> Result<Self> {
        let labels = &prepared.labels;
        let limits = tree_params::resolve(params, prepared, link)?;
        Ok(Fitter {
            workers,
            prepared,
            params,
            layout,
            needs_noise: params.split_noise > 0.0 || prepared.binned.has_many_levels(),
            sample_size: sampling::size(params, &limits, labels.train.total)
                .filter(|_| prepared.is_fast(params)),
            id_features: memory::collect(
                prepared
                    .binned
                    .searched()
                    .filter(|&feature| is_id(prepared.binned.mapper(feature), labels.train.total)),
            )?,
            grower: Grower::new(workers, &prepared.binned, limits),
            buffers: BufferPool::new(workers.team),
        })
    }

    fn fit_with(
        &self,
        stage: &Stage<'_>,
        share: Share<'_>,
        buffers: &mut Buffers<N>,
    ) -> Result<Tree> {
        let Fitter {
            workers,
            prepared,
            params,
            layout,
            ..
        } = *self;
        let (rows, binned, team) = (&prepared.labels.train, &prepared.binned, workers.team);
        let (subset, task_rows) = (binned.subset.as_ref(), rows.task_rows(stage.threads));
        let table_rows = subset.map(|subset| &subset.table_rows[..]);
        let Buffers {
            stats,
            drawn,
            order,
        } = buffers;
        let target = Target {
            rows,
            output: share.outputs.start,
            raw: &share.train_raw[..rows.len()],
        };
        let rate =
            (self.sample_size).and_then(|size| sampling::rate(size, stage.length, rows.total));
        let quantizer = Quantizer {
            target,
            loss: (stage.sketch).map_or(stage.objective as &dyn RowLoss, |sketch| &sketch.rows),
            layout,
            bag: stage.bag,
            table_rows,
            squares: self.needs_noise && (rate.is_none() || !self.id_features.is_empty()),
            adapts: stage.gains.is_some(),
        };
        let all = quantizer.fill(workers, share.scales, stats)?;
        let scales = *share.scales;

        let variance = scales.real_gain(all.rough_squares / scales.sums(all.total).1);
        let noise = variance * scales.rows(all.total) as f64 / stage.bag_weight;
        let key = share.key.child(RESOLUTION_KEY);
        let resolution =
            (stage.gains).map(|gains| move |feature| gains.resolution(binned, key, noise, feature));
        let least_weight = params.min_weight_fraction_leaf * stage.bag_weight;
        let [min_denominator, min_other] = layout.limits(least_weight, params.min_hessian_leaf);
        let inputs = TreeInputs {
            key: share.key,
            stats,
            scales,
            total: all.total,
            weight: stage.bag_weight,
            squares: all.squares,
            realised_gain: share.realised_gain,
            resolution: resolution.as_ref().map(|resolution| resolution as _),
            min_denominator,
            min_other,
            threads: stage.threads,
        };
        let mut out_of_bag = Vec::new();
        let is_skipped =
            |&feature: &u32| self.grower.resolution(&inputs, feature) == Resolution::Skipped;
        let rate = rate.filter(|_| self.id_features.iter().all(is_skipped));
        let (mut grown, assignment) = match rate {
            Some(rate) => self.grow_on_sample(inputs, (all, rate), drawn, order)?,
            None => {
                let in_bag;
                (in_bag, out_of_bag) = self.runs_of_bag(stage.bag, order, task_rows)?;
                let mut grown = workers.run(|| self.grower.grow(&inputs, in_bag))?;
                let assignment =
                    Assignment::of_growth(team, &mut grown, subset, (rows.len(), task_rows))?;
                (grown, assignment)
            }
        };
        team.check()?;
        let finisher = Finisher {
            workers,
            params,
            stage,
            layout,
            monotone: &self.grower.rules.monotone,
            rows,
            assignment: &assignment,
        };
        let (tree, values) = finisher.finish(&mut grown, share.outputs.clone(), share.train_raw)?;
        team.check()?;
        let placed = (&assignment, &out_of_bag[..]);
        update_scores(team, prepared, stage, (&grown, &values), placed, share)?;
        Ok(tree)
    }

    /// For each stretch of the rows, those in the bag and those out of it, as the binned table numbers them.
    fn runs_of_bag<'r>(
        &self,
        bag: Option<&[bool]>,
        order: &'r mut [u32],
        task_rows: usize,
    ) -> Result<(Runs<'r>, Runs<'r>)> {
        let runs = self.workers.team.map(order.chunks_mut(task_rows).enumerate(), |(task, run)| {
            let first = (task * task_rows) as u32;
            vectorized!(_ => (run.iter_mut().enumerate()).for_each(|(index, row)| *row = first + index as u32));
            let mut sides = match bag {
                Some(bag) => split_by_mask(run, bag)?,
                None => [run, &mut []],
            };
            if let Some(subset) = &self.prepared.binned.subset {
                let rows = sides.iter_mut().flat_map(|run| run.iter_mut());
                rows.for_each(|row| *row = subset.table_rows[*row as usize]);
            }
            Ok(sides.into())
        })?;
        Ok(runs.into_iter().unzip())
    }

    /// Chooses the splits on a sample, and then takes every sum from all rows.
    fn grow_on_sample<'r>(
        &self,
        inputs: TreeInputs<'_, N>,
        (all, rate): (Sums<N>, f64),
        drawn: &mut Vec<Drawn<N>>,
        order: &'r mut [u32],
    ) -> Result<(GrownTree<'r>, Assignment<'r>)> {
        let (workers, binned, rows) = (
            self.workers,
            &self.prepared.binned,
            &self.prepared.labels.train,
        );
        let (stats, task_rows) = (inputs.stats, rows.task_rows(inputs.threads));
        let table_rows = binned.subset.as_ref().map(|subset| &subset.table_rows[..]);
        let (key, squares) = (inputs.key.child(SAMPLE_KEY), self.needs_noise);
        let sampler = Sampler {
            rows,
            table_rows,
            stats,
            scales: inputs.scales,
            key,
            squares,
        };
        let Sums { total, squares, .. } = sampler.draw(workers, (all, rate), task_rows, drawn)?;
        let inputs = TreeInputs {
            total,
            squares,
            ..inputs
        };
        let mut grown = workers.run(|| self.grower.grow_on_sample(&inputs, drawn))?;

        // Rows outside the sample may miss a feature where none in it did.
        grown.send_missing_to_larger(|feature| binned.has_missing(feature));
        let finder = LeafFinder::new(&grown, |feature| binned.column(feature))?;
        let (assignment, sums) =
            Assignment::of_all_rows(workers, &finder, (stats, table_rows), (order, task_rows))?;
        self.grower.recount(&inputs, &mut grown, sums)?;
        Ok((grown, assignment))
    }
}

type Runs<'r> = Vec<&'r mut [u32]>;
