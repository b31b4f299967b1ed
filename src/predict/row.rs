//! One row, with no allocation, lock or thread.

use super::single_row::{Leaves, Room};
use super::vectors::{Vectors, leaf_of};
use super::walk::Keys;
use super::{Output, Predictor, ReadColumns, link, room, shap_is_elsewhere};
use crate::data::{Element, read_element};
use crate::model::Schema;
use crate::simd::{prefetch_address, vectorized};
use crate::{Error, Result};
use std::mem::MaybeUninit;

/// The most keys that a walk keeps on the stack.
const MOST_KEYS: usize = 2048;
/// The outputs of shared trees that are summed on the stack at once: a whole number of panels.
const OUTPUTS: usize = 128;
/// The shared trees whose vectors are added at once.
const STAGES: usize = 128;

impl Predictor {
    /// Scores one row with every stage. `offset` has one number for each raw output.
    #[inline]
    pub fn predict_row<T: Element>(
        &self,
        x: &[T],
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) -> Result<()> {
        let out = self.check_row(x.len(), offset, kind, out)?;
        // A wide row is seldom in the cache, and its lines can all be on their way at once.
        if x.len() <= MOST_KEYS.min(4 * self.features.len()) {
            for line in x.chunks(64 / size_of::<T>()) {
                prefetch_address::<true, T>(line.as_ptr());
            }
        }
        let read = |first: usize, values: &mut [f64]| {
            let Schema {
                features, derived, ..
            } = &self.model.schema;
            let places = values.iter_mut().zip(&self.features[first..]);
            if self.is_plain {
                return places.for_each(|(value, &at)| *value = x[at].to_f64());
            }
            for (value, &at) in places {
                *value = match features.get(at) {
                    Some(feature) => read_element(feature, x[at]),
                    None => derived[at - features.len()].value(|parent| x[parent].to_f64()),
                };
            }
        };
        self.score_row(&read, offset, kind, out);
        Ok(())
    }

    fn check_row<'a>(
        &self,
        cols: usize,
        offset: Option<&[f64]>,
        kind: Output,
        out: &'a mut [f64],
    ) -> Result<&'a mut [f64]> {
        let features = self.model.schema.features.len();
        if cols != features {
            return Err(Error::Data(format!(
                "the row has {cols} columns, but the model has {features} features"
            )));
        }
        match kind {
            _ if kind.is_shap() => return Err(shap_is_elsewhere()),
            Output::Leaf => {}
            _ => self.check_offset(offset, 1)?,
        }
        let mut offsets = offset.unwrap_or_default().iter();
        if let Some(bad) = offsets.find(|offset| offset.is_nan() || offset.abs() > 1e100) {
            return Err(Error::Data(format!(
                "offset is {bad:e}: it must be finite, and at most 1e100 in size"
            )));
        }
        room(out, self.width(kind, 0)?)
    }

    #[inline(always)]
    pub(super) fn start(&self, offset: Option<&[f64]>, output: usize) -> f64 {
        let start = self.model.start[output];
        offset.map_or(start, |offset| start + offset[output])
    }

    /// Scores a row whose call has been checked.
    #[inline(never)]
    pub(super) fn score_row(
        &self,
        read: ReadColumns<'_>,
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) {
        let (walker, stages) = (&self.walker, self.walker.stages());
        let walks = self.single_row.walks || kind == Output::Leaf;
        let mut room = [const { MaybeUninit::uninit() }; MOST_KEYS];
        let keys = match walks && walker.keys.count() <= MOST_KEYS {
            true => Keys::Stored(walker.keys.store(&self.columns, read, &mut room)),
            false => Keys::Lazy(&self.columns, read),
        };
        if kind == Output::Leaf {
            return walker.leaves(keys, &self.model, stages, out);
        }
        Leaves::with(self, (read, keys), &mut Room::new(), |leaves| {
            if let Some(vectors) = &self.vectors {
                return self.finish_shared(vectors, leaves, offset, kind, out);
            }
            let mut raw = |output: usize| {
                let mut sum = self.start(offset, output);
                leaves.for_each(output * stages..(output + 1) * stages, |value| sum += value);
                sum
            };
            self.finish(&mut raw, kind, out);
        });
    }

    /// Applies the link to the raw scores, which are asked for in order.
    #[inline(never)]
    fn finish(&self, raw: &mut dyn FnMut(usize) -> f64, kind: Output, out: &mut [f64]) {
        let raw = |output: usize, score: &mut [f64]| score[0] = raw(output);
        vectorized!(self.level, _ => link::apply(&self.model, kind, 1, raw, (out, &mut [0.0; 2])));
    }

    #[inline(never)]
    fn finish_shared(
        &self,
        vectors: &Vectors,
        leaves: &mut Leaves<'_>,
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) {
        let (mut sums, mut found, stages) = ([0.0; OUTPUTS], [0; STAGES], self.walker.stages());
        let mut raw = |output: usize| {
            if !output.is_multiple_of(OUTPUTS) {
                return sums[output % OUTPUTS];
            }
            for (sum, output) in sums.iter_mut().zip(output..self.model.outputs()) {
                *sum = self.start(offset, output);
            }
            for first in (0..stages).step_by(STAGES) {
                let (some, mut count) = (first..stages.min(first + STAGES), 0);
                leaves.for_each(some.clone(), |value| {
                    (found[count % STAGES], count) = (leaf_of(value), count + 1);
                });
                let outputs = output..vectors.width.min(output + OUTPUTS);
                let leaves_of = |_| found[..count].iter().copied();
                vectorized!(self.level, _ => vectors.add((some, outputs), 1, leaves_of, &mut sums));
            }
            sums[0]
        };
        self.finish(&mut raw, kind, out);
    }
}
