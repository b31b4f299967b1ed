//! The current raw scores of some rows, and their mean loss.

use super::block::{BLOCK, weigh};
use super::interface::Objective;
use super::rows::{Rows, mask, stretches, total};
use crate::reduce::{Sum, Workers};
use crate::{Result, memory};

/// Some rows, their scores, and the loss on them.
pub struct Scores<'a> {
    pub rows: &'a Rows<'a>,
    pub objective: Box<dyn Objective + 'a>,
    /// Output by output, each row's raw score.
    pub raw: Vec<f64>,
}

impl Scores<'_> {
    /// Tells the objective that the scores have changed.
    pub fn refresh(&mut self, workers: Workers<'_>) -> Result<()> {
        self.objective.refresh(workers, self.rows, &self.raw)
    }

    /// The mean loss in the bag and out of it.
    pub fn mean_losses(&self, workers: Workers<'_>, bag: Option<&[bool]>) -> Result<[f64; 2]> {
        let rows = self.rows;
        let weight = self.objective.loss_weights().or(rows.weight.as_deref());
        let sums = workers.team.map(rows.tasks(workers.team.size()), |task| {
            let (mut tally, mut losses) = (Tally::default(), [0.0; BLOCK]);
            for block in stretches(task, BLOCK) {
                let losses = &mut losses[..block.len()];
                (self.objective).row_losses(rows, &self.raw, block.clone(), losses)?;
                let weight = weight.map(|weight| &weight[block.clone()]);
                tally.add(losses, weight, bag.map(|bag| &bag[block]));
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

/// Cuts a table of `columns` columns, stored one after the other, into stretches of `size` rows. Each
/// stretch has a slice of each column.
pub fn by_stretch(table: &mut [f64], columns: usize, size: usize) -> Result<Vec<Vec<&mut [f64]>>> {
    let rows = table.len() / columns;
    let columns = table
        .chunks_mut(rows.max(1))
        .map(|column| column.chunks_mut(size));
    let mut columns = memory::collect(columns)?;
    let stretch = |_| memory::collect(columns.iter_mut().filter_map(Iterator::next));
    memory::try_collect((0..rows.div_ceil(size)).map(stretch))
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
