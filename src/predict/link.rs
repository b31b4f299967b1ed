//! Raw scores to outputs, by the same arithmetic for one row as for a block.

use super::Output;
use crate::math;
use crate::model::{Link, Model};

/// Fills `out`, which has `rows` numbers for each column of the output in turn.
///
/// `raw` fills in one raw output, and is called once for each, in order. `spare` holds `2 * rows`
/// numbers and, with several rows, at least one for each raw output.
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
        (Output::Value, Link::Ascending, _) if rows == 1 => out.sort_unstable_by(f64::total_cmp),
        (Output::Value, Link::Ascending, _) => sort_rows(out, &mut spare[..model.outputs()]),
        (Output::Value, Link::Exp | Link::MeanDeviation, _) => {
            let means = if model.link == Link::Exp { 0 } else { rows };
            for score in &mut out[means..] {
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

/// `one_row` has a number for each column.
fn sort_rows(scores: &mut [f64], one_row: &mut [f64]) {
    let rows = scores.len() / one_row.len();
    for row in 0..rows {
        for (score, column) in one_row.iter_mut().zip(scores.chunks_exact(rows)) {
            *score = column[row];
        }
        one_row.sort_unstable_by(f64::total_cmp);
        for (score, column) in one_row.iter().zip(scores.chunks_exact_mut(rows)) {
            column[row] = *score;
        }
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
    // Apart from the sum, so that one row's exponentials are vectorised too.
    for scores in scores.chunks_exact_mut(rows) {
        for (score, largest) in scores.iter_mut().zip(&*largest) {
            *score = math::exp(*score - largest);
        }
    }
    for scores in scores.chunks_exact(rows) {
        for (score, total) in scores.iter().zip(&mut *total) {
            *total += score;
        }
    }
    for scores in scores.chunks_exact_mut(rows) {
        for (score, total) in scores.iter_mut().zip(&*total) {
            *score /= total;
        }
    }
}
