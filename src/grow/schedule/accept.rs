//! Decides whether a node's best split is made.

use super::grower::Grower;
use super::state::{OpenNode, TreeBuilder};
use crate::Result;
use crate::reduce::Sum;

/// How far rounding can move a row's gradient from `mean` times its denominator.
fn rounding_slack(mean: f64) -> f64 {
    2.0 + 2.0 * mean.abs()
}

impl<'r, const N: usize> TreeBuilder<'_, 'r, N> {
    /// Applies the rules on gain and impurity, and returns the nodes that pass.
    pub fn accept_splits<'l>(
        &self,
        nodes: Vec<OpenNode<'r, 'l, N>>,
    ) -> Result<Vec<OpenNode<'r, 'l, N>>> {
        let Grower { workers, rules, .. } = self.grower;
        let scales = self.inputs.scales;
        let mut passed = Vec::with_capacity(nodes.len());
        let mut in_doubt = Vec::new();
        for mut node in nodes {
            let evaluator = self.evaluator(&node);
            let gain = node.best.as_ref().map(|best| evaluator.gain(best.score));
            let pays = |&gain: &f64| {
                (gain > 0.0 || evaluator.is_unpenalised())
                    && scales.real_gain(gain) / self.inputs.weight >= rules.min_gain
            };
            let Some(gain) = gain.filter(pays) else {
                self.close(node);
                continue;
            };
            // A gain that rounding could explain needs a look at the rows: equal gradients stay
            // together, but a split that gains nothing yet, as in XOR, is made.
            let (gradient, denominator) = scales.sums(node.total);
            let slack = rounding_slack(gradient / denominator);
            let rounding =
                self.rows(&node) as f64 * slack * slack + 1e-27 * gradient * gradient / denominator;
            if gain <= rounding || rules.min_impurity > 0.0 {
                in_doubt.push(passed.len());
            }
            node.gain = gain;
            passed.push(node);
        }
        if in_doubt.is_empty() {
            return Ok(passed);
        }
        let scatters = workers
            .team
            .map(&in_doubt, |&index| Ok(self.scatter(&passed[index])))?;
        let scatters = workers.cluster.totals(scatters)?;
        for (index, scatter) in in_doubt.into_iter().zip(scatters).rev() {
            let weight = scales.totals(passed[index].total).denominator;
            if scatter.value() == 0.0
                || scales.real_gain(scatter.value()) / weight <= rules.min_impurity
                    && rules.min_impurity > 0.0
            {
                self.close(passed.remove(index));
            }
        }
        Ok(passed)
    }

    /// The weighted sum of squares of a node's targets about their mean, beyond rounding.
    fn scatter(&self, node: &OpenNode<'_, '_, N>) -> Sum {
        let (gradient, denominator) = self.inputs.scales.sums(node.total);
        let mean = gradient / denominator;
        let term = |gradient: f64, denominator: f64| {
            let excess = ((gradient - mean * denominator).abs() - rounding_slack(mean)).max(0.0);
            excess * excess / denominator
        };
        self.sum_rows(&node.rows, term)
    }
}
