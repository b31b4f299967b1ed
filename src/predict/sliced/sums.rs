//! Adds the leaves of several trees in one pass, which spares each row's sum a load and a store
//! for every tree.
#![allow(unsafe_code)]

use super::Shuffled;

/// Adds, in order, the values of some trees at each row's leaf number.
///
/// # Safety
/// Each tree has a value for all of its numbers.
#[inline(always)]
pub unsafe fn add<'a, T: Copy + Into<u32>, const N: usize>(
    found: &[Shuffled<T>],
    values: impl Fn(usize) -> &'a [f64],
    sums: &mut Shuffled<f64>,
) {
    let (whole, rest) = found.as_chunks::<N>();
    // SAFETY: the caller's promise.
    unsafe {
        for (first, found) in (0..).step_by(N).zip(whole) {
            pass(
                found,
                std::array::from_fn(|at| values(first + at).as_ptr()),
                sums,
            );
        }
        for (at, found) in (N * whole.len()..).zip(rest) {
            pass(std::array::from_ref(found), [values(at).as_ptr()], sums);
        }
    }
}

/// The lookups set the pace, so wider vectors gain nothing.
#[inline(never)]
unsafe fn pass<T: Copy + Into<u32>, const N: usize>(
    found: &[Shuffled<T>; N],
    values: [*const f64; N],
    sums: &mut Shuffled<f64>,
) {
    for (row, sum) in sums.0.iter_mut().enumerate() {
        *sum = found.iter().zip(values).fold(*sum, |sum, (found, values)| {
            // SAFETY: as for `add`.
            sum + unsafe { *values.add(found.0[row].into() as usize) }
        });
    }
}
