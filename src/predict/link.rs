//! Raw scores to outputs, by the same arithmetic for one row as for a block.

use super::Output;
use crate::math;
use crate::model::{Link, Model};

/// Fills `out`, which has `rows` numbers for each column of the output in turn.
///
/// `raw` fills in one raw output, and is called once for each. `spare` holds `2 * rows` numbers.
#[inline(always)]
pub fn apply(
    model: &Model,
    kind: Output,
    rows: usize,
    mut raw: impl FnMut(usize, &mut [f64]),
    (out, spare): (&mut [f64], &mut [f64]),
) {
    let (first, second) = spare[..2 * rows].split_at_mut(rows);
    let labels = model.classes.as_ref().map(|classes| &classes.labels[..]);
    let choosing = kind == Output::Value && model.link == Link::Softmax;
    for output in 0..model.outputs() {
        let scores = if choosing {
            &mut *first
        } else {
            &mut out[output * rows..][..rows]
        };
        raw(output, scores);
        if let Some(labels) = labels.filter(|_| choosing) {
            for ((label, best), &score) in out.iter_mut().zip(&mut *second).zip(&*first) {
                let better = output == 0 || score > *best;
                *label = if better { labels[output] } else { *label };
                *best = if better { score } else { *best };
            }
        }
    }
    match (kind, model.link, labels) {
        (Output::Value, Link::Exp, _) => {
            for score in out {
                *score = math::exp(*score);
            }
        }
        (Output::Value, Link::Logistic { slope }, None) => {
            for score in out {
                *score = math::sigmoid(slope * *score);
            }
        }
        (Output::Value, Link::Logistic { .. }, Some(&[smaller, larger])) => {
            for score in out {
                *score = if *score > 0.0 { larger } else { smaller };
            }
        }
        (Output::Probability, Link::Logistic { slope }, _) => {
            let (smaller, larger) = out.split_at_mut(rows);
            for (smaller, larger) in smaller.iter_mut().zip(larger) {
                // Neither is taken from 1, so that a tiny probability keeps its digits.
                let odds = math::exp(-slope * *smaller);
                (*smaller, *larger) = (odds / (1.0 + odds), 1.0 / (1.0 + odds));
            }
        }
        (Output::Probability, Link::Softmax, _) => softmax(out, first, second),
        _ => {}
    }
}

#[inline(always)]
fn softmax(scores: &mut [f64], largest: &mut [f64], total: &mut [f64]) {
    let rows = largest.len();
    largest.fill(f64::NEG_INFINITY);
    total.fill(0.0);
    for scores in scores.chunks_exact(rows) {
        for (largest, &score) in largest.iter_mut().zip(scores) {
            *largest = if score > *largest { score } else { *largest };
        }
    }
    for scores in scores.chunks_exact_mut(rows) {
        for ((score, largest), total) in scores.iter_mut().zip(&*largest).zip(&mut *total) {
            *score = math::exp(*score - largest);
            *total += *score;
        }
    }
    for scores in scores.chunks_exact_mut(rows) {
        for (score, total) in scores.iter_mut().zip(&*total) {
            *score /= total;
        }
    }
}
