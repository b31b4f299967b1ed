//! A stable, in-place partition of a slice by a test.

use crate::simd::vectorized;
use crate::{Result, memory};
use fearless_simd::{prelude::*, u8x64};

/// Items whose sides are looked up before any is moved, so that the look-ups' cache misses overlap.
const BATCH: usize = 512;

/// A row number or a list entry.
pub trait Item: Copy + Default {
    /// Moves the items from `next` on: those whose side is 1 to `items[kept..]`, and the others to
    /// the spill. Returns the new `kept`.
    fn move_batch(
        items: &mut [Self],
        spill: &mut [Self],
        sides: &[u8],
        next: usize,
        kept: usize,
    ) -> usize;
}

macro_rules! item {
    ($item:ty, $vector:ident) => {
        impl Item for $item {
            fn move_batch(items: &mut [Self], spill: &mut [Self], sides: &[u8], next: usize, kept: usize) -> usize {
                #[inline(always)]
                fn natively<S: Simd>(simd: S, items: &mut [$item], spill: &mut [$item], sides: &[u8], at: [usize; 2]) -> usize {
                    move_items::<S, S::$vector>(simd, items, spill, sides, at)
                }
                vectorized!(simd => natively(simd, items, spill, sides, [next, kept]))
            }
        }
    };
}
item!(u32, u32s);
item!(u64, u64s);

/// The items for which `side` is 1, and those for which it is 0.
pub fn stable_partition<'a, T: Item>(
    items: &'a mut [T],
    spill: &mut Vec<T>,
    side: impl Fn(T) -> u8,
) -> Result<[&'a mut [T]; 2]> {
    let spill = memory::at_least(spill, items.len())?;
    let mut sides = [0; BATCH];
    let mut kept = 0;
    for first in (0..items.len()).step_by(BATCH) {
        let sides = &mut sides[..BATCH.min(items.len() - first)];
        let (side_octets, side_tail) = sides.as_chunks_mut::<8>();
        let (octets, tail) = items[first..].split_at(8 * side_octets.len());
        for (sides, items) in side_octets.iter_mut().zip(octets.as_chunks::<8>().0) {
            for lane in 0..8 {
                sides[lane] = side(items[lane]);
            }
        }
        side_tail
            .iter_mut()
            .zip(tail)
            .for_each(|(out, &item)| *out = side(item));
        kept = T::move_batch(items, spill, sides, first, kept);
    }
    let (ones, zeros) = items.split_at_mut(kept);
    zeros.copy_from_slice(&spill[..zeros.len()]);
    Ok([ones, zeros])
}

/// Moves the items whose mark is 1 to the front, in order, and returns how many they are.
pub fn keep_marked<const LEN: usize>(items: &mut [u32; LEN], marks: &[u8]) -> usize {
    u32::move_batch(items, &mut [0; LEN], marks, 0, 0)
}

#[inline(always)]
fn move_items<S: Simd, V: SimdBase<S>>(
    simd: S,
    items: &mut [V::Element],
    spill: &mut [V::Element],
    mut sides: &[u8],
    [mut next, mut kept]: [usize; 2],
) -> usize {
    // Compressing 128 bits is no faster than moving the items one by one.
    while let Some((group, rest)) = sides.split_first_chunk().filter(|_| S::u8s::LEN > 16) {
        let mut ones = u8x64::load_array_ref(simd, group).simd_eq(1).to_bitmask();
        for _ in 0..64 / V::LEN {
            let vector = V::from_slice(simd, &items[next..next + V::LEN]);
            let mask = V::Mask::from_bitmask(simd, ones);
            vector
                .compress(mask)
                .store_slice(&mut items[kept..kept + V::LEN]);
            vector
                .compress(!mask)
                .store_slice(&mut spill[next - kept..][..V::LEN]);
            kept += (ones & ((1 << V::LEN) - 1)).count_ones() as usize;
            next += V::LEN;
            ones >>= V::LEN;
        }
        sides = rest;
    }
    for &side in sides {
        let item = items[next];
        items[kept] = item;
        spill[next - kept] = item;
        kept += usize::from(side);
        next += 1;
    }
    kept
}

#[cfg(test)]
mod tests {
    use crate::random::Key;

    #[test]
    fn equals_the_standard_partition() {
        for len in (0..1300).step_by(7) {
            let mut wide: Vec<u64> = (0..len)
                .map(|index| Key::new(len).draw(index) >> 32)
                .collect();
            let mut narrow: Vec<u32> = wide.iter().map(|&item| item as u32).collect();
            let side = |item: u64| u8::from(item % 16 < len % 17);
            let (ones, zeros): (Vec<u64>, Vec<u64>) =
                wide.iter().partition(|&&item| side(item) == 1);
            let found = super::stable_partition(&mut wide, &mut Vec::new(), side).unwrap();
            assert_eq!(found, [&ones[..], &zeros[..]]);
            let found =
                super::stable_partition(&mut narrow, &mut Vec::new(), |item| side(item.into()))
                    .unwrap();
            assert_eq!(
                found.map(|half| half.iter().map(|&item| u64::from(item)).collect::<Vec<_>>()),
                [ones, zeros]
            );
        }
    }
}
