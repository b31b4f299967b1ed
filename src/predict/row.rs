//! One row, with no allocation, lock or thread.

use super::flat::FlatModel;
use super::single_row::{LANES, MOST_COLUMNS, SingleRow};
use super::vectors::Vectors;
use super::walk::{Keys, NumericKeys, Walker};
use super::{Output, Predictor, link, room, shap_is_elsewhere};
use crate::data::{Element, is_plain, read_element};
use crate::model::Schema;
use crate::simd::vectorized;
use crate::{Error, Result};
use fearless_simd::Level;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The most keys that a walk keeps on the stack.
const MOST_KEYS: usize = 2048;
/// The outputs of shared trees that are summed on the stack at once: a whole number of panels.
const WINDOW: usize = 256;

/// How a row is scored.
pub struct RowLayout {
    pub single_row: Option<SingleRow>,
    /// Whether every used feature is the caller's own, and reads a number as itself.
    plain: bool,
    /// The column of each key, if there are too many to work out beforehand.
    owners: Option<Vec<u32>>,
}

impl RowLayout {
    pub fn new(flat: &FlatModel<'_>, walker: &Walker, level: Level) -> Result<Self> {
        #[cfg(target_arch = "x86_64")]
        let permutes_bytes = level.as_avx2().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        let permutes_bytes = !level.is_fallback();
        let single_row = || SingleRow::new(flat, walker.cycles());
        let mut used = (flat.features.iter()).map(|&at| flat.model.schema.features.get(at));
        Ok(RowLayout {
            plain: used.all(|feature| feature.is_some_and(is_plain)),
            single_row: permutes_bytes.then(single_row).transpose()?.flatten(),
            owners: (walker.keys() > MOST_KEYS)
                .then(|| walker.owners())
                .transpose()?,
        })
    }
}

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
        let Schema {
            features, derived, ..
        } = &self.model.schema;
        let read = |at: usize| match features.get(at) {
            Some(feature) => read_element(feature, x[at]),
            None => derived[at - features.len()].value(|parent| x[parent].to_f64()),
        };
        match (&self.row.single_row, &self.row.owners) {
            (Some(single_row), _) if kind != Output::Leaf => {
                let mut values = [0.0; MOST_COLUMNS];
                for (value, &feature) in values.iter_mut().zip(&self.features) {
                    *value = if self.row.plain {
                        x[feature].to_f64()
                    } else {
                        read(feature)
                    };
                }
                self.score_single_row(single_row, &values, offset, kind, out);
            }
            (_, None) if self.row.plain => {
                self.walk_row::<true>(|at| x[at].to_f64(), offset, kind, out)
            }
            (_, None) => self.walk_row::<false>(read, offset, kind, out),
            (_, Some(_)) if self.row.plain => {
                let keys = NumericKeys {
                    features: &self.features,
                    value_of: &|feature| x[feature].to_f64(),
                };
                self.score_keys(&keys, offset, kind, out);
            }
            (_, Some(owners)) => {
                let read = |column: usize| read(self.features[column]);
                let keys = self.walker.lazy_keys(&self.columns, owners, &read);
                self.score_keys(&keys, offset, kind, out);
            }
        }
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

    /// Applies the link to what `add` makes of each raw output's start.
    #[inline(always)]
    fn finish(
        &self,
        mut add: impl FnMut(usize, f64) -> f64,
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) {
        link::apply(
            &self.model,
            kind,
            1,
            #[inline(always)]
            |output: usize, score: &mut [f64]| {
                score[0] = add(output, self.start(offset, output));
            },
            (out, &mut [0.0; 2]),
        );
    }

    /// The same for shared trees. `find` writes the row's leaves in up to [`LANES`] stages.
    #[inline(never)]
    fn finish_shared(
        &self,
        vectors: &Vectors,
        find: &dyn Fn(Range<usize>, &mut [u32; LANES]),
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) {
        let (mut sums, mut found, stages) = ([0.0; WINDOW], [0; LANES], self.walker.stages());
        vectorized!(self.level, _ => self.finish(
            #[inline(always)]
            |output, _| {
                if output % WINDOW == 0 {
                    for (sum, output) in sums.iter_mut().zip(output..self.model.outputs()) {
                        *sum = self.start(offset, output);
                    }
                    for first in (0..stages).step_by(LANES) {
                        let count = LANES.min(stages - first);
                        find(first..first + count, &mut found);
                        let outputs = output..vectors.width.min(output + WINDOW);
                        vectors.add((first..first + count, outputs), 1, |_| found[..count].iter().copied(), &mut sums);
                    }
                }
                sums[output % WINDOW]
            },
            offset,
            kind,
            out,
        ));
    }

    /// Scores the value of each column.
    pub(super) fn score_single_row(
        &self,
        single_row: &SingleRow,
        values: &[f64],
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) {
        if let Some(vectors) = &self.vectors {
            let row = vectorized!(self.level, simd => single_row.read(simd, &self.columns, values));
            let find = |stages: Range<usize>, found: &mut _| {
                vectorized!(self.level, simd => single_row.find(simd, &row, stages.start, found));
            };
            return self.finish_shared(vectors, &find, offset, kind, out);
        }
        vectorized!(self.level, simd => {
            let row = single_row.read(simd, &self.columns, values);
            self.finish(
                #[inline(always)]
                |output, start| single_row.add(simd, &row, output, start),
                offset,
                kind,
                out,
            );
        });
    }

    /// Apart from its caller, so that only a walk pays for the large stack frame.
    #[inline(never)]
    fn walk_row<const PLAIN: bool>(
        &self,
        read: impl Fn(usize) -> f64,
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) {
        let mut room = [MaybeUninit::uninit(); MOST_KEYS];
        let keys = match PLAIN {
            true => (self.walker).store_numbers(
                self.level,
                &mut room,
                self.features.iter().map(|&at| read(at)),
            ),
            false => (self.walker).store(&self.columns, &mut room, |at| read(self.features[at])),
        };
        self.score_keys(&keys, offset, kind, out);
    }

    #[inline(never)]
    fn score_keys(&self, keys: &impl Keys, offset: Option<&[f64]>, kind: Output, out: &mut [f64]) {
        let (walker, stages) = (&self.walker, self.walker.stages());
        match (kind, &self.vectors) {
            (Output::Leaf, _) => walker.leaves(keys, &self.model, stages, out),
            (_, Some(vectors)) => {
                let find =
                    |stages, found: &mut [u32; LANES]| walker.find(keys, stages, found.iter_mut());
                self.finish_shared(vectors, &find, offset, kind, out);
            }
            _ => self.finish(
                |output, start| walker.add(keys, output, 0..stages, start),
                offset,
                kind,
                out,
            ),
        }
    }
}
