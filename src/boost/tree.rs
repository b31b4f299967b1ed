//! One tree of a stage, from gradients to updated scores.

use super::prepare::Prepared;
use super::quantize::{Quantizer, StatsLayout};
use super::{monotone, tree_params};
use crate::binning::BinColumn;
use crate::grow::{FixedPointScales, GradStats, Grower, GrownTree, TreeInputs, split_by_mask};
use crate::model::{ScalarNode, Split, Tree};
use crate::objective::{LeafRows, Leaves, Objective, Shrinkage, Target, Visitor};
use crate::params::Params;
use crate::random::Key;
use crate::reduce::Workers;
use crate::threads::BufferPool;
use crate::{Error, Result, memory};

/// A leaf value beyond this means that the fit is running away. Below it nothing overflows.
const RUNAWAY: f64 = 1e110;

/// What the trees of one stage share.
pub struct Stage<'a> {
    pub objective: &'a dyn Objective,
    pub bag: Option<&'a [bool]>,
    pub bag_weight: f64,
    /// How many threads each tree can expect to itself.
    pub threads: usize,
}

/// One raw output's share of a stage.
pub struct Output<'a> {
    pub index: usize,
    pub key: Key,
    pub train_raw: &'a mut [f64],
    pub valid_raw: &'a mut [f64],
    /// The scales of this output's last tree.
    pub scales: &'a mut FixedPointScales,
    /// See [`TreeInputs::realised_gain`].
    pub realised_gain: &'a [f64],
}

/// Fits single trees.
pub trait FitTree: Send + Sync {
    /// Fits a tree, and adds it to the output's scores.
    fn fit(&self, stage: &Stage<'_>, output: Output<'_>) -> Result<Tree>;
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
        false => Box::new(Fitter::<2>::new(workers, prepared, params, layout)?),
        true => Box::new(Fitter::<4>::new(workers, prepared, params, layout)?),
    })
}

struct Fitter<'a, const N: usize> {
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
    layout: StatsLayout,
    needs_noise: bool,
    grower: Grower<'a, N>,
    /// Statistics for each row of the binned table, and a number for each row of the fit.
    buffers: BufferPool<(Vec<GradStats<N>>, Vec<u32>)>,
}

/// For each stretch of the rows, the runs that lie in it, each with its leaf.
struct Runs<'r>(Vec<Vec<(usize, &'r mut [u32])>>);

impl LeafRows for Runs<'_> {
    fn tasks(&self) -> usize {
        self.0.len()
    }

    fn visit(&self, task: usize, visit: &mut Visitor<'_>) -> Result<()> {
        self.0[task]
            .iter()
            .try_for_each(|(leaf, run)| visit(*leaf, run))
    }
}

impl<const N: usize> FitTree for Fitter<'_, N> {
    fn fit(&self, stage: &Stage<'_>, output: Output<'_>) -> Result<Tree> {
        let (rows, binned) = (&self.prepared.labels.train, &self.prepared.binned);
        let make = || {
            Ok((
                memory::filled(binned.table_rows(), [0; N])?,
                memory::filled(rows.len(), 0)?,
            ))
        };
        self.buffers.lend(make, |(stats, order)| {
            self.fit_with(stage, output, stats, order)
        })
    }
}

impl<'a, const N: usize> Fitter<'a, N> {
    fn new(
        workers: Workers<'a>,
        prepared: &'a Prepared<'a>,
        params: &'a Params,
        layout: StatsLayout,
    ) -> Result<Self> {
        let labels = &prepared.labels;
        let limits =
            tree_params::resolve(params, &prepared.schema, labels.width, labels.train.total)?;
        Ok(Fitter {
            workers,
            prepared,
            params,
            layout,
            needs_noise: params.split_noise > 0.0 || prepared.binned.has_many_levels(),
            grower: Grower::new(workers, &prepared.binned, limits),
            buffers: BufferPool::new(workers.team),
        })
    }

    fn fit_with(
        &self,
        stage: &Stage<'_>,
        output: Output<'_>,
        stats: &mut [GradStats<N>],
        order: &mut [u32],
    ) -> Result<Tree> {
        let Fitter {
            workers,
            prepared,
            params,
            layout,
            ..
        } = *self;
        let (rows, binned, team) = (&prepared.labels.train, &prepared.binned, workers.team);
        let subset = binned.subset.as_ref();
        let target = Target {
            rows,
            output: output.index,
            raw: output.train_raw,
        };
        let quantizer = Quantizer {
            target,
            objective: stage.objective,
            layout,
            bag: stage.bag,
            table_rows: subset.map(|subset| &subset.table_rows[..]),
            squares: self.needs_noise,
        };
        let (total, squares) = quantizer.fill(workers, output.scales, stats)?;

        let task_rows = rows.task_rows(stage.threads);
        let runs = team.map(order.chunks_mut(task_rows).enumerate(), |(task, run)| {
            number(run, task * task_rows);
            let mut sides = match stage.bag {
                Some(bag) => split_by_mask(run, bag)?,
                None => [run, &mut []],
            };
            (sides.iter_mut()).for_each(|run| renumber(run, quantizer.table_rows));
            Ok(sides.into())
        })?;
        let (in_bag, out_of_bag): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let least_weight = params.min_weight_fraction_leaf * stage.bag_weight;
        let [min_denominator, min_other] = layout.limits(least_weight, params.min_hessian_leaf);
        let inputs = TreeInputs {
            key: output.key,
            stats,
            scales: *output.scales,
            total,
            weight: stage.bag_weight,
            squares,
            realised_gain: output.realised_gain,
            min_denominator,
            min_other,
            threads: stage.threads,
        };
        let mut grown = workers.run(|| self.grower.grow(&inputs, in_bag))?;
        team.check()?;

        let fit_rows = subset.map(|subset| &subset.fit_rows[..]);
        let mut runs = Runs(memory::collect(out_of_bag.iter().map(|_| Vec::new()))?);
        let leaves = grown.nodes.iter_mut().filter(|node| node.split.is_none());
        for (leaf, node) in leaves.enumerate() {
            for run in std::mem::take(&mut node.rows)
                .into_iter()
                .filter(|run| !run.is_empty())
            {
                let first = fit_rows.map_or(run[0], |rows| rows[run[0] as usize]);
                memory::push(&mut runs.0[first as usize / task_rows], (leaf, run))?;
            }
        }
        if fit_rows.is_some() {
            team.for_each(&mut runs.0, |runs| {
                runs.iter_mut().for_each(|run| renumber(run.1, fit_rows));
                Ok(())
            })?;
        }
        let tree = self.finish(&mut grown, target, stage.objective, &runs)?;
        team.check()?;

        let tasks = (output.train_raw.chunks_mut(task_rows).zip(runs.0)).zip(out_of_bag);
        team.for_each(tasks.enumerate(), |(task, ((raw, runs), out_of_bag))| {
            let first = task * task_rows;
            (runs.iter()).for_each(|(leaf, run)| add(raw, first, run, tree.leaves[*leaf]));
            self.grower.route(
                &grown,
                |feature| binned.column(feature),
                out_of_bag,
                |node, run| {
                    renumber(run, fit_rows);
                    add(raw, first, run, tree.value(node));
                },
            )
        })?;
        if let Some(valid) = &prepared.labels.valid {
            let size = valid.task_rows(stage.threads);
            team.for_each(
                output.valid_raw.chunks_mut(size).enumerate(),
                |(task, raw)| {
                    let mut rows = memory::filled(raw.len(), 0)?;
                    number(&mut rows, task * size);
                    let column_of = |feature| -> &BinColumn { binned.valid_column(feature) };
                    (self.grower).route(&grown, column_of, &mut rows, |node, run| {
                        add(raw, task * size, run, tree.value(node))
                    })
                },
            )?;
        }
        Ok(tree)
    }

    /// Gives a grown tree its weights and values, and sends missing values to the heavier child
    /// wherever training saw none.
    fn finish(
        &self,
        grown: &mut GrownTree<'_>,
        target: Target<'_>,
        objective: &dyn Objective,
        rows: &dyn LeafRows,
    ) -> Result<Tree> {
        let (params, layout, leaf_nodes) = (self.params, self.layout, grown.leaves()?);
        let totals = memory::collect(leaf_nodes.iter().map(|&node| grown.nodes[node].totals))?;
        let known = totals.iter().map(|totals| {
            (layout.hessian_first && !totals.imprecise)
                .then_some([totals.gradient, totals.denominator])
        });
        let leaves = Leaves {
            workers: self.workers,
            target,
            rows,
            known_sums: &memory::collect(known)?,
            shrinkage: Shrinkage {
                learning_rate: params.learning_rate,
                l1: params.l1_regularization,
                l2: params.l2_regularization,
            },
        };
        let is_weighted = target.rows.weight.is_some();
        let lacks_weight =
            |leaf: usize| is_weighted && (!layout.weight_first || totals[leaf].imprecise);
        let weights = leaves.sums(&lacks_weight, &|_, _, unused, ones| {
            unused.fill(0.0);
            ones.fill(1.0);
        })?;
        let values = objective.leaf_values(&leaves)?;
        if values.iter().any(|value| value.abs() > RUNAWAY) {
            let rate = params.learning_rate;
            return Err(Error::Parameter(format!(
                "the scores ran away: learning_rate={rate} is too high for this loss"
            )));
        }
        let mut nodes = memory::filled(
            grown.nodes.len(),
            ScalarNode {
                weight: 0.0,
                value: 0.0,
                split: None,
            },
        )?;
        for (leaf, &node) in leaf_nodes.iter().enumerate() {
            nodes[node].value = values[leaf] + 0.0;
            nodes[node].weight = match is_weighted {
                false => totals[leaf].rows as f64,
                true if lacks_weight(leaf) => weights[leaf][1],
                true => totals[leaf].denominator,
            };
        }
        for (index, node) in grown.nodes.iter_mut().enumerate().rev() {
            let Some(split) = &mut node.split else {
                continue;
            };
            let [left, right] = split.children.map(|child| nodes[child].weight);
            let missing_left = split.route.missing_left.unwrap_or(left > right);
            split.route.send_missing(missing_left);
            nodes[index].weight = left + right;
            nodes[index].split = Some(Split {
                feature: split.route.feature,
                rule: std::mem::replace(&mut split.rule, crate::model::Rule::AtMost(0.0)),
                missing_left,
                children: split.children.map(|child| child as u32),
                gain: split.gain,
            });
        }
        let signs = &self.grower.rules.monotone;
        if !signs.is_empty() {
            monotone::enforce(&mut nodes, signs)?;
        }
        Tree::scalar(target.output, nodes)
    }
}

fn number(rows: &mut [u32], first: usize) {
    crate::simd::vectorized!(_ => for (index, row) in rows.iter_mut().enumerate() {
        *row = first as u32 + index as u32;
    });
}

/// Turns a fit's row numbers into the binned table's, or back, if they differ.
fn renumber(rows: &mut [u32], numbers: Option<&[u32]>) {
    if let Some(numbers) = numbers {
        rows.iter_mut()
            .for_each(|row| *row = numbers[*row as usize]);
    }
}

fn add(raw: &mut [f64], first: usize, rows: &[u32], value: f64) {
    (rows.iter()).for_each(|&row| raw[row as usize - first] += value);
}
