//! From a worker's sums to the caller's rows and features.

use super::BANKS;
use super::worker::{Worker, pair};
use crate::Result;
use std::ops::Range;

impl<const N: usize> Worker<'_, N> {
    /// The SHAP value of a column in a row, for one of the trees' outputs.
    fn value(&self, column: usize, within: usize, lane: usize) -> f64 {
        let (call, columns) = (self.call, self.call.predictor.used_features().len());
        let bank = |bank: usize| match call.alone {
            true => self.sums[within * columns + column].0[bank],
            false => self.sums[(within * BANKS + bank) * columns + column].0[lane],
        };
        match call.by_leaf {
            true => self.sums[column * call.leaf_width + within].0[lane],
            false => (0..BANKS).map(bank).sum(),
        }
    }

    /// Writes one raw output's part of each row.
    pub fn write(&mut self, rows: Range<usize>, output: usize, out: &mut [f64]) -> Result<()> {
        let call = self.call;
        let (used, outputs) = (call.predictor.used_features(), call.layout.expected.len());
        let (size, within) = (call.width / outputs, output % call.leaf_width);
        let side = call.predictor.model().schema.features.len() + 1;
        let own = &used[..used.partition_point(|&feature| feature < side - 1)];
        let part = output * size..(output + 1) * size;
        for (lane, (row, out)) in rows.zip(out.chunks_mut(call.width)).enumerate() {
            let out = &mut out[part.clone()];
            out.fill(0.0);
            let offset = (call.source.offset).map_or(0.0, |offset| offset[row * outputs + output]);
            out[size - 1] = call.layout.expected[output] + offset;
            if !call.interactions {
                for (column, &feature) in own.iter().enumerate() {
                    out[feature] = self.value(column, within, lane);
                }
            }
            self.meter.count(size / 64)?;
        }
        // Rows take turns on each line of the matrix, so that its pairs stay in the cache.
        let lines = if call.interactions { own } else { &[] };
        for (column, &feature) in lines.iter().enumerate() {
            for (lane, out) in out.chunks_mut(call.width).enumerate() {
                let line = &mut out[part.start + feature * side..][..side];
                let mut rest = self.value(column, within, lane);
                for other in (0..used.len()).filter(|&other| other != column) {
                    let place = pair(column, other) * call.leaf_width + within;
                    let half = 0.5 * self.pairs[place].0[lane];
                    if let Some(&other) = own.get(other) {
                        line[other] = half;
                    }
                    rest -= half;
                }
                line[feature] = rest;
            }
            self.meter.count(used.len())?;
        }
        for column in own.len()..used.len() {
            for (lane, out) in out.chunks_mut(call.width).enumerate() {
                self.credit_parents(column, (within, lane), &mut out[part.clone()]);
            }
            self.meter.count(used.len())?;
        }
        Ok(())
    }

    /// Adds half of a derived column's value to each parent's. In interactions, half of its line
    /// goes to each parent's line, and likewise across, so the lines still add up to the values.
    fn credit_parents(&self, column: usize, (within, lane): (usize, usize), out: &mut [f64]) {
        let predictor = self.call.predictor;
        let (schema, used) = (&predictor.model().schema, predictor.used_features());
        let (parents, side) = (schema.sources(used[column]), schema.features.len() + 1);
        let mut rest = self.value(column, within, lane);
        if !self.call.interactions {
            return parents.into_iter().for_each(|at| out[at] += 0.5 * rest);
        }
        let mut add_both_ways = |other: usize, amount: f64| {
            for (a, b) in (parents.iter()).flat_map(|&a| schema.sources(other).map(|b| (a, b))) {
                out[a * side + b] += 0.25 * amount;
                out[b * side + a] += 0.25 * amount;
            }
        };
        for other in (0..used.len()).filter(|&other| other != column) {
            let place = pair(column, other) * self.call.leaf_width + within;
            let half = 0.5 * self.pairs[place].0[lane];
            rest -= half;
            if other < column {
                add_both_ways(used[other], half);
            }
        }
        add_both_ways(used[column], 0.5 * rest);
    }
}
