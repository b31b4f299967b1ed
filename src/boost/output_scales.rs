//! Brings the gradients of outputs that have units of their own to one scale.

use super::sketch::{Source, for_blocks};
use crate::objective::weigh;
use crate::reduce::{Sum, Workers};
use crate::{Result, memory};

/// Gradients whose spread is below this share of their mean differ only by rounding.
const ROUNDING: f64 = 1e-13;

/// For each output, the factors that give its gradients the outputs' mean spread, and its hessians
/// their mean size. An output with nothing to learn gets 0.
pub fn equalizers(workers: Workers<'_>, source: Source<'_>) -> Result<Vec<[f64; 2]>> {
    let plain = totals(workers, source, &|_, _| ())?;
    let step = |output: usize| plain[output][0] / plain[output][1].max(f64::MIN_POSITIVE);
    let squares = totals(workers, source, &|output, [gradient, hessian]| {
        let step = step(output);
        for (gradient, hessian) in gradient.iter_mut().zip(hessian) {
            let (common, own) = (step * *hessian, *gradient - step * *hessian);
            (*gradient, *hessian) = (own * own, common * common);
        }
    })?;
    let sizes = memory::collect(squares.iter().zip(&plain).map(|(squares, plain)| {
        let [own, common] = squares.map(f64::sqrt);
        [
            if own > ROUNDING * common && own.is_finite() {
                own
            } else {
                0.0
            },
            plain[1],
        ]
    }))?;
    let mean = |lane: usize| {
        sizes
            .iter()
            .map(|size| size[lane] / sizes.len() as f64)
            .sum()
    };
    let means: [f64; 2] = [mean(0), mean(1)];
    let finite = |factor: f64| if factor.is_finite() { factor } else { 0.0 };
    memory::collect((sizes.iter()).map(|size| [0, 1].map(|lane| finite(means[lane] / size[lane]))))
}

/// Turns some gradients and hessians of an output into two other terms.
type Change<'a> = dyn Fn(usize, [&mut [f64]; 2]) + Sync + 'a;

/// For each output, the weighted sums of those terms over all processes' rows.
fn totals(workers: Workers<'_>, source: Source<'_>, change: &Change<'_>) -> Result<Vec<[f64; 2]>> {
    let (team, rows, lanes) = (workers.team, source.1, 2 * source.0.outputs());
    let tasks = team.map(rows.tasks(team.size()), |task| {
        let mut sums = memory::filled(lanes, Sum::default())?;
        for (output, sums) in sums.chunks_mut(2).enumerate() {
            team.check()?;
            for_blocks(source, (output, task.clone()), |block, [first, second]| {
                change(output, [first, second]);
                let weights = rows.weight.as_ref().map(|weight| &weight[block]);
                for (sum, terms) in sums.iter_mut().zip([first, second]) {
                    weigh(terms, weights);
                    *sum += Sum::of(terms);
                }
            });
        }
        Ok(sums)
    })?;
    let mut sums = memory::filled(lanes, Sum::default())?;
    for task in tasks {
        (sums.iter_mut().zip(task)).for_each(|(sum, more)| *sum += more);
    }
    let sums = workers.cluster.totals(sums)?;
    memory::collect((sums.as_chunks().0.iter()).map(|sums| sums.map(|sum| sum.value())))
}
