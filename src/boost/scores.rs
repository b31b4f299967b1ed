//! The current raw scores of some rows, and the losses and gradients that follow from them.

use super::rows::{Rows, mask, stretches, total, weigh};
use crate::data::Dataset;
use crate::hooks::{CustomLoss, LossQuery};
use crate::loss::{BLOCK, RowLoss, softmax_block};
use crate::metrics::{Evaluation, Metric, Predictions, Truth};
use crate::model::Model;
use crate::params::{Loss, Params};
use crate::predict::{Output, Predictor};
use crate::reduce::{Cluster, Sum, Workers};
use crate::threads::Team;
use crate::{Error, Result, memory};

/// The largest size of anything that a custom loss returns.
const CUSTOM_LIMIT: f64 = 1e100;

/// The scores of the training or the validation rows.
pub struct Scores {
    /// Output by output, each row's raw score.
    pub raw: Vec<f64>,
    /// What is worked out once a stage, for losses that do not follow from one raw score: each
    /// class's residuals, or the negative gradients, hessians and losses.
    pub derived: Vec<f64>,
    outputs: usize,
}

/// Output by output, the start value plus each row's offset.
pub fn at_start(rows: &Rows<'_>, start: &[f64]) -> Result<Vec<f64>> {
    let mut raw = memory::with_capacity(rows.len().saturating_mul(start.len()))?;
    for (output, &value) in start.iter().enumerate() {
        match &rows.offset {
            Some(offset) => raw.extend(
                offset
                    .iter()
                    .skip(output)
                    .step_by(start.len())
                    .map(|offset| value + offset),
            ),
            None => raw.resize(raw.len() + rows.len(), value),
        }
    }
    Ok(raw)
}

/// A model's raw scores, added up tree by tree as its fit did, so that a warm start goes on from
/// the very same bits.
pub fn replay(
    team: &Team<'_>,
    model: &Model,
    data: &Dataset<'_>,
    rows: &Rows<'_>,
) -> Result<Vec<f64>> {
    const LEAVES_AT_ONCE: usize = 1 << 21;
    let mut raw = at_start(rows, &model.start)?;
    let predictor = Predictor::new(model.clone().into())?;
    let trees = model.trees.len().max(1);
    for stretch in stretches(0..rows.len(), LEAVES_AT_ONCE.div_ceil(trees)) {
        team.check()?;
        let part = data.subset(&memory::collect(stretch.clone().map(|row| row as u32))?)?;
        let mut leaves = memory::table(stretch.len(), trees, 0.0)?;
        predictor.predict(
            &part,
            Output::Leaf,
            0,
            &mut leaves,
            team.size() as i32,
            None,
        )?;
        for (row, leaves) in stretch.zip(leaves.chunks(trees)) {
            for ((tree, &leaf), output) in model
                .trees
                .iter()
                .zip(leaves)
                .zip((0..model.outputs()).cycle())
            {
                raw[output * rows.len() + row] += tree.value(leaf as usize);
            }
        }
    }
    Ok(raw)
}

/// Cuts a buffer into `N` equal parts.
pub fn parts<const N: usize>(buffer: &mut [f64]) -> [&mut [f64]; N] {
    let mut parts = buffer.chunks_mut((buffer.len() / N).max(1));
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

impl Scores {
    pub fn new(rows: &Rows<'_>, loss: Loss, start: &[f64]) -> Result<Self> {
        let columns = match loss {
            Loss::LambdaRank | Loss::Custom => 3,
            _ if start.len() > 1 => start.len(),
            _ => 0,
        };
        Ok(Scores {
            raw: at_start(rows, start)?,
            derived: memory::table(rows.len(), columns, 0.0)?,
            outputs: start.len(),
        })
    }

    /// Asks a custom loss about the current scores. It is shown the caller's whole data set.
    pub fn ask(&mut self, rows: &Rows<'_>, custom: CustomLoss<'_>) -> Result<()> {
        let all = rows.all_labels.len();
        let origin = |row: usize| {
            rows.origin
                .as_ref()
                .map_or(row, |origin| origin[row] as usize)
        };
        let mut buffer = memory::table(all, 4, 0.0)?;
        let [raw, gradient, hessian, loss] = parts(&mut buffer);
        hessian.fill(1.0);
        self.raw
            .iter()
            .enumerate()
            .for_each(|(row, &score)| raw[origin(row)] = score);
        custom(LossQuery {
            labels: rows.all_labels,
            raw,
            gradient,
            hessian,
            loss,
        })?;
        let answers = [
            ("gradient", gradient, -1.0, -CUSTOM_LIMIT),
            ("hessian", hessian, 1.0, 0.0),
            ("loss", loss, 1.0, -CUSTOM_LIMIT),
        ];
        for (derived, (name, answer, sign, least)) in
            parts::<3>(&mut self.derived).into_iter().zip(answers)
        {
            for (row, derived) in derived.iter_mut().enumerate() {
                let (row, value) = (origin(row), answer[origin(row)]);
                if !(least..=CUSTOM_LIMIT).contains(&value) {
                    return Err(Error::Data(format!(
                        "the custom loss gave {name} {value} at row {row}: it must lie between {least:e} and {CUSTOM_LIMIT:e}"
                    )));
                }
                *derived = sign * value;
            }
        }
        Ok(())
    }

    /// A metric on these rows and those of the other processes.
    pub fn metric(
        &self,
        cluster: &Cluster<'_>,
        rows: &Rows<'_>,
        model: &Model,
        params: &Params,
        metric: Metric,
    ) -> Result<f64> {
        let of_row = |row| self.raw.iter().skip(row).step_by(rows.len()).copied();
        let mut raw = memory::with_capacity(self.raw.len())?;
        raw.extend((0..rows.len()).flat_map(of_row));
        let copy =
            |values: Option<&[f64]>| memory::collect(values.unwrap_or_default().iter().copied());
        let own = [
            raw,
            copy(Some(&rows.label))?,
            copy(rows.weight.as_deref())?,
            copy(rows.group.as_deref())?,
        ];
        let [values, mut labels, weights, groups] = cluster.combine(own, |all, more| {
            (all.iter_mut().zip(more)).for_each(|(all, more)| all.extend(more));
        })?;
        let classes = model
            .classes
            .as_ref()
            .map_or(&[][..], |classes| &classes.labels);
        if !classes.is_empty() {
            labels
                .iter_mut()
                .for_each(|label| *label = classes[*label as usize]);
        }
        let [weights, groups] =
            [&weights, &groups].map(|field| (field.len() == labels.len()).then_some(&field[..]));
        let evaluation = Evaluation {
            truth: Truth {
                labels: &labels,
                weights,
                groups,
            },
            predictions: Predictions {
                values: &values,
                width: self.outputs,
                link: Some(model.link),
                classes,
            },
            params,
        };
        evaluation.score(metric)
    }

    /// Brings `derived` up to date, and returns the mean loss in the bag and out of it.
    pub fn measure(
        &mut self,
        workers: Workers<'_>,
        rows: &Rows<'_>,
        params: &Params,
        loss: &dyn RowLoss,
        bag: Option<&[bool]>,
    ) -> Result<[f64; 2]> {
        let (len, threads) = (rows.len().max(1), workers.team.size());
        let mut weight = rows.weight.as_deref();
        if let Some((queries, shares)) = &rows.queries {
            queries.pulls(
                workers.team,
                &rows.label,
                &self.raw,
                params.ndcg_at,
                parts(&mut self.derived),
            )?;
            weight = Some(shares);
        }
        let (residuals, given) = match self.outputs {
            1 => (&mut [][..], self.derived.get(2 * len..)),
            _ => (&mut self.derived[..], None),
        };
        let mut columns: Vec<_> = residuals
            .chunks_mut(len)
            .map(|column| column.chunks_mut(rows.task_rows(threads)))
            .collect();
        let tasks = rows.tasks(threads).map(|task| {
            (
                task,
                Vec::from_iter(columns.iter_mut().filter_map(Iterator::next)),
            )
        });
        let sums = workers.team.map(tasks, |(task, mut residuals)| {
            let raw: Vec<&[f64]> = self
                .raw
                .chunks(len)
                .map(|column| &column[task.clone()])
                .collect();
            let mut tally = Tally::default();
            let mut terms = [0.0; BLOCK];
            for block in stretches(task.clone(), BLOCK) {
                let (label, terms) = (&rows.label[block.clone()], &mut terms[..block.len()]);
                match given {
                    Some(losses) => terms.copy_from_slice(&losses[block.clone()]),
                    None if raw.len() > 1 => {
                        softmax_block(label, &raw, &mut residuals, block.start - task.start, terms)
                    }
                    None => loss.values(label, &raw[0][block.start - task.start..], 0.0, terms),
                }
                tally.add(
                    terms,
                    weight.map(|weight| &weight[block.clone()]),
                    bag.map(|bag| &bag[block]),
                );
            }
            Ok(tally.0)
        })?;
        let [inside, inside_weight, outside, outside_weight] = total(workers, sums)?;
        Ok([
            inside / inside_weight.max(f64::MIN_POSITIVE),
            outside / outside_weight.max(f64::MIN_POSITIVE),
        ])
    }
}

/// The weighted loss and the weight in the bag, and then the same out of it.
#[derive(Default)]
struct Tally([Sum; 4]);

impl Tally {
    fn add(&mut self, losses: &mut [f64], weights: Option<&[f64]>, bag: Option<&[bool]>) {
        weigh(losses, weights);
        let Some(bag) = bag else {
            self.0[0] += Sum::of(losses);
            self.0[1] += Sum::of(weights.unwrap_or(&[losses.len() as f64]));
            return;
        };
        let terms = &mut [0.0; BLOCK][..bag.len()];
        for (index, sum) in self.0.iter_mut().enumerate() {
            match (index % 2, weights) {
                (0, _) => terms.copy_from_slice(losses),
                (_, Some(weights)) => terms.copy_from_slice(weights),
                (_, None) => terms.fill(1.0),
            }
            mask(terms, bag, index < 2);
            *sum += Sum::of(terms);
        }
    }
}
