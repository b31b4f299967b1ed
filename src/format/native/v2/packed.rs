//! Columns of 64-bit integers, bit-packed in blocks against a frame of reference.
//!
//! A double is stored as its bits with the sign moved to the low end. Doubles of like size then
//! share their high bits, and whole or single-precision ones of one sign share their low bits.

use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use super::Bytes;
use crate::format::damaged;
use crate::format::list::List;
use crate::{Result, memory};

const BLOCK: usize = 128;
/// A block's bits, with room to read or write 16 bytes from the start of any item.
type Buffer = [u8; 8 * BLOCK + 16];

/// Item `i` is `base + (bits[i * width..][..width] << shift)`, counting from the lowest bit.
#[derive(Serialize, Deserialize)]
struct Block<'a> {
    len: u8,
    /// At least 1, so that a column's length is bounded by its bytes.
    width: u8,
    shift: u8,
    base: u64,
    #[serde(borrow)]
    bits: Bytes<'a>,
}

impl<'a> Block<'a> {
    fn pack(items: &[u64], buffer: &'a mut Buffer) -> Self {
        let base = items.iter().copied().min().unwrap_or(0);
        let used = items.iter().fold(0, |used, item| used | (item - base));
        let shift = used.trailing_zeros() % u64::BITS;
        let width = (used >> shift | 1).ilog2() as usize + 1;
        buffer.fill(0);
        for (item, bit) in items.iter().zip((0..).step_by(width)) {
            let word = u128::from((item - base) >> shift) << (bit % 8);
            for (byte, more) in buffer[bit / 8..][..16].iter_mut().zip(word.to_le_bytes()) {
                *byte |= more;
            }
        }
        Block {
            len: items.len() as u8,
            width: width as u8,
            shift: shift as u8,
            base,
            bits: Bytes(&buffer[..(items.len() * width).div_ceil(8)]),
        }
    }

    fn is_valid(&self) -> bool {
        let (len, width) = (usize::from(self.len), usize::from(self.width));
        (1..=BLOCK).contains(&len)
            && (1..=64).contains(&width)
            && self.shift < 64
            && self.bits.0.len() == (len * width).div_ceil(8)
    }

    fn unpack(&self, items: &mut [u64; BLOCK]) {
        if self.bits.0.iter().all(|&byte| byte == 0) {
            return items.fill(self.base);
        }
        let mut buffer: Buffer = [0; _];
        buffer[..self.bits.0.len()].copy_from_slice(self.bits.0);
        let word =
            |byte: usize| u64::from_le_bytes(*buffer[byte..].first_chunk().unwrap_or(&[0; 8]));
        let (width, mask) = (usize::from(self.width), u64::MAX >> (64 - self.width));
        // Eight items take whole bytes, so those that are eight apart share a shift.
        for first in 0..8 {
            let (mut byte, bit) = (first * width / 8, first * width % 8);
            for group in items.as_chunks_mut::<8>().0 {
                // The remainder changes nothing, and spares the bounds checks.
                let mut bits = word(byte % (8 * BLOCK)) >> bit;
                if width + bit > 64 {
                    bits |= word(byte % (8 * BLOCK) + 8) << (64 - bit);
                }
                group[first] = self.base.wrapping_add((bits & mask) << self.shift);
                byte += width;
            }
        }
    }
}

/// The integer that stands for a double.
pub fn double_bits(value: f64) -> u64 {
    value.to_bits().rotate_left(1)
}

/// A column to be written.
#[derive(Default)]
pub struct Writer(List<u64>);

impl Writer {
    pub fn of_doubles(values: &[f64]) -> Result<Self> {
        List::of(values.iter().copied().map(double_bits)).map(Writer)
    }

    pub fn push(&mut self, item: impl Into<u64>) -> Result<()> {
        self.0.push(item.into())
    }

    pub fn push_count(&mut self, count: usize) -> Result<()> {
        self.push(count as u64)
    }

    pub fn push_double(&mut self, value: f64) -> Result<()> {
        self.push(double_bits(value))
    }
}

impl Serialize for Writer {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let mut blocks = out.serialize_seq(Some(self.0.len().div_ceil(BLOCK)))?;
        let mut buffer = [0; _];
        for items in self.0.chunks(BLOCK) {
            blocks.serialize_element(&Block::pack(items, &mut buffer))?;
        }
        blocks.end()
    }
}

/// A column that is unpacked a block at a time, as it is read.
#[derive(Deserialize)]
#[serde(try_from = "List<Block<'a>>", bound(deserialize = "'de: 'a"))]
pub struct Reader<'a> {
    blocks: std::vec::IntoIter<Block<'a>>,
    /// The number of items in `blocks`.
    packed: usize,
    /// The current block, which ends where the array does, and the place of its next item.
    items: Box<[u64; BLOCK]>,
    next: usize,
}

impl<'a> TryFrom<List<Block<'a>>> for Reader<'a> {
    type Error = &'static str;

    fn try_from(blocks: List<Block<'a>>) -> std::result::Result<Self, Self::Error> {
        if !blocks.iter().all(Block::is_valid) {
            return Err("a block of numbers does not match its header");
        }
        Ok(Reader {
            packed: blocks.iter().map(|block| usize::from(block.len)).sum(),
            blocks: blocks.0.into_iter(),
            items: Box::new([0; BLOCK]),
            next: BLOCK,
        })
    }
}

#[cold]
fn too_short() -> crate::Error {
    damaged("a list is shorter than its counts say")
}

impl Reader<'_> {
    /// The number of items not yet read.
    pub fn len(&self) -> usize {
        self.packed + BLOCK - self.next
    }

    /// `count`, if that many items are left. No count is believed before it has passed here.
    #[inline]
    pub fn has(&self, count: u64) -> Result<usize> {
        let count = usize::try_from(count).ok();
        count.filter(|&n| n <= self.len()).ok_or_else(too_short)
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        if self.next == BLOCK && !self.refill() {
            return Err(too_short());
        }
        self.next += 1;
        Ok(self.items[(self.next - 1) % BLOCK])
    }

    #[inline(never)]
    fn refill(&mut self) -> bool {
        self.blocks.next().is_some_and(|block| {
            self.packed -= usize::from(block.len);
            self.next = BLOCK - usize::from(block.len);
            block.unpack(&mut self.items);
            if self.next > 0 {
                self.items.copy_within(..BLOCK - self.next, self.next);
            }
            true
        })
    }

    #[inline(always)]
    pub fn double(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.next()?.rotate_right(1)))
    }

    /// The next `count` items, each read by `read`.
    #[inline]
    pub fn take<T>(
        &mut self,
        count: u64,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = self.has(count)?;
        let mut items = memory::with_capacity(count)?;
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn into_doubles(mut self) -> Result<Vec<f64>> {
        self.take(self.len() as u64, Self::double)
    }
}
