//! Packs several features into one byte where their codes occur in at most 256 combinations.
//!
//! That covers few-valued, mutually exclusive and strongly related features alike. It loses
//! nothing, and one histogram update then serves them all.

use super::column::{BinColumn, Columns};
use crate::threads::Team;
use crate::{Result, memory};
use std::borrow::Cow;

/// A feature with more codes than this has a byte to itself.
pub const MOST_BUNDLED_CODES: usize = 192;
/// How many of the latest bundles a feature tries to join.
const TRIES: usize = 6;
/// Features are bundled within runs of this many, so that the runs can be done in parallel.
const RUN: usize = 64;
/// With fewer rows than this, unpacking a bundle's histogram costs more than bundling saves.
const MIN_ROWS: usize = 4096;

/// One byte for each row, standing for the codes of one or more features.
pub struct Bundle<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Each feature, with its code for each value of the byte.
    pub members: Vec<(u32, Vec<u8>)>,
}

impl Bundle<'_> {
    /// Adds a feature if the combinations still fit a byte. `numbers` is scratch space, indexed
    /// by byte and code, and is left as it was found: all `None`.
    fn admit(&mut self, feature: u32, codes: &[u8], numbers: &mut Numbers) -> Result<bool> {
        let index = |byte: u8, code: u8| usize::from(code) << 8 | usize::from(byte);
        let mut pairs = Vec::new();
        let fits = self.bytes.iter().zip(codes).all(|(&byte, &code)| {
            let number = &mut numbers[index(byte, code)];
            if number.is_none() {
                *number = u8::try_from(pairs.len()).ok();
                pairs.push((byte, code));
            }
            number.is_some()
        });
        if fits {
            let renumber = |(&byte, &code)| numbers[index(byte, code)].unwrap_or(0);
            self.bytes = memory::collect(self.bytes.iter().zip(codes).map(renumber))?.into();
            for (_, codes) in &mut self.members {
                *codes = pairs
                    .iter()
                    .map(|pair| codes[usize::from(pair.0)])
                    .collect();
            }
            (self.members).push((feature, pairs.iter().map(|pair| pair.1).collect()));
        }
        for (byte, code) in pairs {
            numbers[index(byte, code)] = None;
        }
        Ok(fits)
    }
}

type Numbers = [Option<u8>; 1 << 16];

/// Bundles features that are stored as bytes.
pub fn bundle<'a>(
    team: &Team<'_>,
    table: &'a Columns,
    features: &[u32],
) -> Result<Vec<Bundle<'a>>> {
    let runs = team.map(features.chunks(RUN), |run| {
        let (mut open, mut single): (Vec<Bundle<'a>>, _) = (Vec::new(), Vec::new());
        let mut numbers: Option<Box<Numbers>> = None;
        'features: for &feature in run {
            let BinColumn::Bytes(codes) = table.column(feature) else {
                continue;
            };
            let may_share = table.rows >= MIN_ROWS && table.codes(feature) <= MOST_BUNDLED_CODES;
            for bundle in open
                .iter_mut()
                .rev()
                .take(if may_share { TRIES } else { 0 })
            {
                team.check()?;
                let numbers = match &mut numbers {
                    Some(numbers) => numbers,
                    none => none.insert(memory::array(None)?),
                };
                if bundle.admit(feature, codes, numbers)? {
                    continue 'features;
                }
            }
            let own_codes = (0..=u8::MAX).take(table.codes(feature)).collect();
            let bundles = if may_share { &mut open } else { &mut single };
            bundles.push(Bundle {
                bytes: codes.into(),
                members: vec![(feature, own_codes)],
            });
        }
        Ok([single, open])
    })?;
    memory::collect(runs.into_iter().flatten().flatten())
}
