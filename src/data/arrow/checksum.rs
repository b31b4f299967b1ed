//! Notices a column that changes between passes, however each pass cuts it into batches.

use crate::data::borrowed::Rows;
use crate::data::column::{BLOCK_ROWS, Column};
use crate::data::names::trim;
use crate::simd::vectorized;
use crate::{Result, memory};

/// Each stretch of so many rows has a sum of its own, so that a message can say where.
pub const STRETCH: usize = 1 << 16;

/// Mixes each value with its row. This is the inner step of the NH hash.
fn sum_of(values: &[f64], first: usize) -> u64 {
    const KEYS: [u32; 2] = [0x9e37_79b1, 0x85eb_ca6b];
    vectorized!(_ => {
        let (mut sum, mut keys) = (0_u64, KEYS.map(|key| key.wrapping_mul(first as u32)));
        for value in values {
            keys = [keys[0].wrapping_add(KEYS[0]), keys[1].wrapping_add(KEYS[1])];
            let bits = value.to_bits();
            let halves = [bits as u32 ^ keys[0], (bits >> 32) as u32 ^ keys[1]];
            sum = sum.wrapping_add(u64::from(halves[0]) * u64::from(halves[1]));
        }
        sum
    })
}

/// Adds the batch that starts at row `first` to the sums of a column's stretches.
pub fn add(sums: &mut Vec<u64>, column: &Column<'_>, first: usize) -> Result<()> {
    let (end, mut block) = (first + column.rows(), [0.0; BLOCK_ROWS]);
    memory::resize(sums, end.div_ceil(STRETCH), 0)?;
    // A level's code depends on the batch, so its name stands in.
    let names = column.dictionary().map_or(&[][..], |it| &it.names);
    let stand_ins = memory::collect(names.iter().map(|name| match trim(name) {
        "" => f64::NAN,
        name => crc32fast::hash(name.as_bytes()).into(),
    }))?;
    let mut row = first;
    while row < end {
        let block = &mut block[..(BLOCK_ROWS - row % BLOCK_ROWS).min(end - row)];
        column.read_numbers(Rows::From(row - first), block);
        if let Some(dictionary) = column.dictionary() {
            for code in &mut *block {
                *code = dictionary.index(*code).map_or(f64::NAN, |at| stand_ins[at]);
            }
        }
        sums[row / STRETCH] = sums[row / STRETCH].wrapping_add(sum_of(block, row));
        row += block.len();
    }
    Ok(())
}
