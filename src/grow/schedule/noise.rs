//! The noise in each node's gradients, which the effects of many levels are measured against.

use super::state::{OpenNode, Siblings, TreeBuilder};
use crate::Result;
use crate::reduce::Sum;

/// Rows enough to share a sum over them among threads.
const PARALLEL_ROWS: i64 = 1 << 14;

impl<const N: usize> TreeBuilder<'_, '_, N> {
    /// The sum over some rows of a term in each one's gradient and denominator.
    pub fn sum_rows(&self, runs: &[&mut [u32]], term: impl Fn(f64, f64) -> f64) -> Sum {
        let mut sum = Sum::default();
        let mut terms = [0.0; 256];
        for rows in runs.iter().flat_map(|run| run.chunks(256)) {
            for (out, &row) in terms.iter_mut().zip(rows) {
                let (gradient, denominator) =
                    self.inputs.scales.sums(self.inputs.stats[row as usize]);
                *out = term(gradient, denominator);
            }
            sum += Sum::of(&terms[..rows.len()]);
        }
        sum
    }

    /// Divides each parent's squared gradients, which both children start with, between them.
    pub fn split_squares(&self, pairs: &mut [Siblings<'_, '_, N>]) -> Result<()> {
        let workers = self.grower.workers;
        if self.inputs.realised_gain.is_empty()
            || pairs.iter().any(|siblings| siblings.members.len() < 2)
        {
            return Ok(());
        }
        let of_smaller = workers.team.map(&*pairs, |siblings| {
            let smaller = &siblings.members[0];
            let at_once = if self.rows(smaller) < PARALLEL_ROWS {
                usize::MAX
            } else {
                1
            };
            let square = |runs| Ok(self.sum_rows(runs, |gradient, _| gradient * gradient));
            let mut squares = Sum::default();
            workers
                .team
                .map(smaller.rows.chunks(at_once), square)?
                .into_iter()
                .for_each(|sum| squares += sum);
            Ok(squares)
        })?;
        let of_smaller = workers.cluster.totals(of_smaller)?;
        for (siblings, squares) in pairs.iter_mut().zip(of_smaller) {
            siblings.members[0].squares = squares;
            siblings.members[1].squares += -squares;
        }
        Ok(())
    }

    /// The variance of a sum of a node's gradients, per unit of its denominator.
    pub fn noise(&self, node: &OpenNode<'_, '_, N>) -> f64 {
        let (gradient, denominator) = self.inputs.scales.sums(node.total);
        (node.squares.value() - gradient * gradient / self.rows(node) as f64).max(0.0) / denominator
    }
}
