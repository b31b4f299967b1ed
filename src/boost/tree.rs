//! One tree of a stage, from gradients to updated scores.

use super::leaves::Leaves;
use super::monotone;
use super::prepare::Prepared;
use super::quantize::{Lanes, Quantizer};
use super::rows::Rows;
use crate::binning::{Binner, Column};
use crate::grow::{Cell, Grower, Rules, Sapling, Seed, Units, split_by_mask};
use crate::loss::RowLoss;
use crate::model::{ScalarNode, Split, Tree};
use crate::params::Params;
use crate::random::Key;
use crate::reduce::Workers;
use crate::threads::Shelf;
use crate::{Error, Result, memory};

/// A leaf value beyond this means that the fit is running away. Below it nothing overflows.
const RUNAWAY: f64 = 1e110;

/// A loss, and the two numbers that it takes for each row.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub rows: &'a Rows<'a>,
    pub loss: &'a dyn RowLoss,
    pub label: &'a [f64],
    pub raw: &'a [f64],
}

impl<'a> Target<'a> {
    pub fn new(
        rows: &'a Rows<'a>,
        loss: &'a dyn RowLoss,
        label: &'a [f64],
        raw: &'a [f64],
    ) -> Self {
        Target {
            rows,
            loss,
            label,
            raw,
        }
    }
}

/// What the trees of one stage share.
pub struct Stage<'a> {
    pub loss: &'a dyn RowLoss,
    /// The Huber loss's turning point.
    pub delta: f64,
    pub bag: Option<&'a [bool]>,
    pub bag_weight: f64,
    /// How many threads each tree can expect to itself.
    pub threads: usize,
}

/// One raw output's share of a stage.
pub struct Output<'a> {
    pub index: usize,
    pub key: Key,
    /// What the loss takes in place of labels and raw scores, if anything.
    pub derived: Option<(&'a [f64], &'a [f64])>,
    pub train_raw: &'a mut [f64],
    pub valid_raw: &'a mut [f64],
    /// The scales of this output's last tree.
    pub units: &'a mut Units,
    /// See [`Seed::fitted`].
    pub fitted: &'a [f64],
}

/// Fits single trees.
pub trait FitTree: Send + Sync {
    /// Fits a tree, and adds it to the output's scores.
    fn fit(&self, stage: &Stage<'_>, output: Output<'_>) -> Result<Tree>;
}

/// A tree fitter with cells as wide as this fit needs.
pub fn fitter<'a>(
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
) -> Result<Box<dyn FitTree + 'a>> {
    let rules = super::rules::resolve(
        params,
        &prepared.schema,
        prepared.outputs,
        prepared.train.total,
    )?;
    let lanes = Lanes::choose(workers, &prepared.train, params)?;
    Ok(match lanes.wide {
        false => Box::new(Fitter::<2>::new(workers, prepared, params, rules, lanes)),
        true => Box::new(Fitter::<4>::new(workers, prepared, params, rules, lanes)),
    })
}

struct Fitter<'a, const N: usize> {
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
    lanes: Lanes,
    needs_noise: bool,
    grower: Grower<'a, N>,
    /// A cell and a row number for each row.
    buffers: Shelf<(Vec<Cell<N>>, Vec<u32>)>,
}

impl<const N: usize> FitTree for Fitter<'_, N> {
    fn fit(&self, stage: &Stage<'_>, output: Output<'_>) -> Result<Tree> {
        let Fitter {
            workers,
            prepared,
            params,
            lanes,
            ..
        } = *self;
        let rows = &prepared.train;
        let (mut cells, mut order) = match self.buffers.take() {
            Some(buffers) => buffers,
            None => (
                memory::filled(rows.len(), [0; N])?,
                memory::filled(rows.len(), 0)?,
            ),
        };
        let (label, raw) = output.derived.unwrap_or((&rows.label, output.train_raw));
        let target = Target::new(rows, stage.loss, label, raw);
        let quantizer = Quantizer {
            target,
            lanes,
            bag: stage.bag,
            squares: self.needs_noise,
        };
        let (total, squares) = quantizer.fill(workers, output.units, &mut cells)?;

        let task_rows = rows.task_rows(stage.threads);
        let runs = workers
            .team
            .map(order.chunks_mut(task_rows).enumerate(), |(task, run)| {
                number(run, task * task_rows);
                match stage.bag {
                    Some(bag) => split_by_mask(run, bag).map(Into::into),
                    None => Ok((run, &mut [][..])),
                }
            })?;
        let (in_bag, out_of_bag): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let limits = [
            (
                params.min_weight_fraction_leaf * stage.bag_weight,
                lanes.weight_first,
            ),
            (params.min_hessian_leaf, lanes.hessian_first),
        ];
        let least = |first: bool| {
            limits
                .iter()
                .filter(|limit| limit.1 == first)
                .fold(0.0, |most, limit| limit.0.max(most))
        };
        let seed = Seed {
            key: output.key,
            cells: &cells,
            units: *output.units,
            total,
            bag: stage.bag,
            weight: stage.bag_weight,
            squares,
            fitted: output.fitted,
            min_denominator: least(true),
            min_other: least(false),
            threads: stage.threads,
        };
        let mut sapling = self.grower.grow(&seed, in_bag)?;
        workers.team.check()?;
        let tree = self.finish(&mut sapling, target, stage.delta, output.index)?;
        workers.team.check()?;

        self.add_to_training(&sapling, &tree, output.train_raw, out_of_bag, task_rows)?;
        if let Some(valid) = &prepared.valid {
            let task_rows = valid.task_rows(stage.threads);
            workers.team.for_each(
                output.valid_raw.chunks_mut(task_rows).enumerate(),
                |(task, raw)| {
                    let mut rows = memory::filled(raw.len(), 0)?;
                    number(&mut rows, task * task_rows);
                    self.add_by_route(
                        &sapling,
                        &tree,
                        &prepared.binned.valid,
                        &mut rows,
                        raw,
                        task * task_rows,
                    )
                },
            )?;
        }
        drop(sapling);
        self.buffers.put((cells, order));
        Ok(tree)
    }
}

impl<'a, const N: usize> Fitter<'a, N> {
    fn new(
        workers: Workers<'a>,
        prepared: &'a Prepared<'a>,
        params: &'a Params,
        rules: Rules,
        lanes: Lanes,
    ) -> Self {
        Fitter {
            workers,
            prepared,
            params,
            lanes,
            needs_noise: params.split_noise > 0.0
                || prepared.binned.binners.iter().any(Binner::has_many_levels),
            grower: Grower::new(workers, &prepared.binned, rules),
            buffers: Shelf::new(workers.team),
        }
    }

    /// Gives a sapling its weights and values, and sends missing values to the heavier child
    /// wherever training saw none.
    fn finish(
        &self,
        sapling: &mut Sapling<'_>,
        target: Target<'_>,
        delta: f64,
        output: usize,
    ) -> Result<Tree> {
        let leaf_nodes = sapling.leaves();
        let leaves = Leaves {
            workers: self.workers,
            params: self.params,
            target,
            lanes: self.lanes,
            sapling,
            nodes: &leaf_nodes,
        };
        let (weights, steps) = (leaves.weights()?, leaves.steps(delta)?);
        if steps.iter().any(|step| step.abs() > RUNAWAY) {
            let rate = self.params.learning_rate;
            return Err(Error::Parameter(format!(
                "the scores ran away: learning_rate={rate} is too high for this loss"
            )));
        }
        let blank = ScalarNode {
            weight: 0.0,
            value: 0.0,
            split: None,
        };
        let mut nodes = memory::filled(sapling.nodes.len(), blank)?;
        for ((node, weight), step) in leaf_nodes.into_iter().zip(weights).zip(steps) {
            (nodes[node].weight, nodes[node].value) = (weight, step + 0.0);
        }
        for (index, sprout) in sapling.nodes.iter_mut().enumerate().rev() {
            let Some(fork) = &mut sprout.fork else {
                continue;
            };
            let [left, right] = fork.children.map(|child| nodes[child].weight);
            let missing_left = fork.route.missing_left.unwrap_or(left > right);
            fork.route.send_missing(missing_left);
            nodes[index].weight = left + right;
            nodes[index].split = Some(Split {
                feature: fork.route.feature,
                rule: fork.rule.clone(),
                missing_left,
                children: fork.children.map(|child| child as u32),
                gain: fork.gain,
            });
        }
        let signs = &self.grower.rules.monotone;
        if !signs.is_empty() {
            monotone::enforce(&mut nodes, signs)?;
        }
        Tree::scalar(output, nodes)
    }

    /// Each task takes one stretch of the scores, and the runs of every leaf that lie in it.
    fn add_to_training(
        &self,
        sapling: &Sapling<'_>,
        tree: &Tree,
        raw: &mut [f64],
        out_of_bag: Vec<&mut [u32]>,
        task_rows: usize,
    ) -> Result<()> {
        let mut runs = vec![Vec::new(); out_of_bag.len()];
        for (node, sprout) in sapling.nodes.iter().enumerate() {
            for (first, run) in sprout
                .rows
                .iter()
                .filter_map(|&run| Some((run.first()?, run)))
            {
                let runs = &mut runs[*first as usize / task_rows];
                memory::reserve(runs, 1)?;
                runs.push((run, tree.value(node)));
            }
        }
        let tasks = raw
            .chunks_mut(task_rows)
            .zip(runs)
            .zip(out_of_bag)
            .enumerate();
        self.workers
            .team
            .for_each(tasks, |(task, ((raw, runs), out_of_bag))| {
                let first = task * task_rows;
                runs.into_iter()
                    .for_each(|(run, value)| add(raw, first, run, value));
                self.add_by_route(
                    sapling,
                    tree,
                    &self.prepared.binned.train,
                    out_of_bag,
                    raw,
                    first,
                )
            })
    }

    /// Adds the tree to the scores of rows that it was not grown on. `raw` starts at row `first`.
    fn add_by_route(
        &self,
        sapling: &Sapling<'_>,
        tree: &Tree,
        columns: &[Column],
        rows: &mut [u32],
        raw: &mut [f64],
        first: usize,
    ) -> Result<()> {
        self.grower.route(sapling, columns, rows, |node, rows| {
            add(raw, first, rows, tree.value(node))
        })
    }
}

fn number(rows: &mut [u32], first: usize) {
    crate::simd::vectorized!(_ => for (index, row) in rows.iter_mut().enumerate() {
        *row = first as u32 + index as u32;
    });
}

fn add(raw: &mut [f64], first: usize, rows: &[u32], value: f64) {
    rows.iter()
        .for_each(|&row| raw[row as usize - first] += value);
}
