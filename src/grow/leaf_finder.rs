//! Finds the leaves of rows that a tree was not grown on.
//!
//! A small tree asks each question of a whole block of rows, in vectors. That does far more
//! comparisons than partitioning, in far less time.

use super::partition::{Route, Scratch};
use super::tree::GrownTree;
use crate::binning::BinColumn;
use crate::simd::{prefetch, vectorized};
use crate::{Result, memory, sort};
use fearless_simd::{prelude::*, u8x16, u8x64};

/// The rows of a block. A few dozen columns of them fit the first-level cache.
const BLOCK: usize = 1024;
/// The vectors of states that stay in registers from one split to the next.
const HELD: usize = 8;

/// A split. A row's state is the first leaf under the node that it has reached, so only rows that go
/// right change theirs.
struct Step<'a> {
    route: &'a Route,
    column: &'a BinColumn,
    /// The state of the node's rows, and that of the right child's.
    from: usize,
    to: usize,
    /// Its codes, if they are stored as bytes.
    bytes: &'a [u8],
    question: Question,
}

enum Question {
    /// A code goes right if, plus the first number, it is above the second as a signed byte.
    Above(u8, i8),
    /// A bit for each code that goes left.
    Among([[u8; 16]; 2]),
    /// The column is not stored as bytes.
    Other,
}

impl Question {
    fn of_bytes(route: &Route) -> Self {
        if route.table.is_empty() {
            // Missing values have the last code, so turning the codes round puts them first.
            let turn = if route.missing_left == Some(true) {
                route.missing.wrapping_neg()
            } else {
                0
            };
            return Question::Above(
                turn as u8 ^ 128,
                (route.last_left.wrapping_add(turn) ^ 128) as i8,
            );
        }
        let mut left = [[0; 16]; 2];
        for (code, &side) in route.table.iter().enumerate() {
            left[code / 128][code % 128 / 8] |= side << (code % 8);
        }
        Question::Among(left)
    }
}

/// A tree, with the columns that it asks about.
pub struct LeafFinder<'a> {
    /// Each before those below it, and the left subtree before the right.
    steps: Vec<Step<'a>>,
    /// The distinct columns among them that are stored as bytes.
    bytes: Vec<&'a [u8]>,
}

impl<'a> LeafFinder<'a> {
    pub fn new(grown: &'a GrownTree<'_>, column_of: impl Fn(u32) -> &'a BinColumn) -> Result<Self> {
        let mut leaves = 0;
        let before = grown.nodes.iter().map(|node| {
            leaves += usize::from(node.split.is_none());
            leaves - usize::from(node.split.is_none())
        });
        let first_leaf = memory::collect(before)?;
        let mut steps: Vec<Step<'a>> = memory::with_capacity(leaves)?;
        for (node, &from) in grown.nodes.iter().zip(&first_leaf) {
            let Some(split) = &node.split else { continue };
            let (route, to) = (&split.route, first_leaf[split.children[1]]);
            let column = column_of(route.feature);
            let (bytes, question) = match column {
                BinColumn::Bytes(codes) => (&codes[..], Question::of_bytes(route)),
                _ => (&[][..], Question::Other),
            };
            steps.push(Step {
                route,
                column,
                from,
                to,
                bytes,
                question,
            });
        }
        let mut bytes = memory::collect(steps.iter().map(|step| step.bytes))?;
        sort::by_key(&mut bytes, |codes| codes.as_ptr());
        bytes.dedup_by_key(|codes| codes.as_ptr());
        Ok(LeafFinder { steps, bytes })
    }

    pub fn leaves(&self) -> usize {
        self.steps.len() + 1
    }

    /// Writes the leaf of each of some ascending rows: those `listed`, or else those from `first` on.
    pub fn find(&self, first: usize, listed: Option<&[u32]>, leaves: &mut [u32]) -> Result<()> {
        let span = match listed {
            Some([]) => return Ok(()),
            Some(rows) => rows[0] as usize..rows[rows.len() - 1] as usize + 1,
            None => first..first + leaves.len(),
        };
        if self.steps.len() > u8::MAX.into() {
            let mut rows = listed.map_or_else(
                || memory::collect(span.start as u32..span.end as u32),
                memory::to_vec,
            )?;
            let mut by_row = memory::filled(span.len(), 0)?;
            self.partition(&mut rows, |leaf, rows| {
                (rows.iter()).for_each(|&row| by_row[row as usize - span.start] = leaf as u32)
            })?;
            for (index, leaf) in leaves.iter_mut().enumerate() {
                *leaf = by_row[listed.map_or(index, |rows| rows[index] as usize - span.start)];
            }
            return Ok(());
        }
        let mut done = 0;
        for first in span.clone().step_by(BLOCK) {
            let (mut states, len) = ([0; BLOCK], BLOCK.min(span.end - first));
            for codes in &self.bytes {
                (0..BLOCK)
                    .step_by(64)
                    .for_each(|line| prefetch(codes, first + BLOCK + line));
            }
            vectorized!(simd => {
                let is_bytes = |step: &Step<'_>| !matches!(step.question, Question::Other);
                for steps in self.steps.chunk_by(|a, b| is_bytes(a) && is_bytes(b)) {
                    if !is_bytes(&steps[0]) {
                        steps[0].apply_other(simd, first, len, &mut states);
                        continue;
                    }
                    apply_bytes(simd, steps, first, len, &mut states);
                }
                let Some(rows) = listed else {
                    (leaves[done..].iter_mut().zip(&states)).for_each(|(leaf, &state)| *leaf = state.into());
                    return done += len;
                };
                let end = done + rows[done..].partition_point(|&row| (row as usize) < first + len);
                for (leaf, &row) in leaves[done..end].iter_mut().zip(&rows[done..]) {
                    *leaf = states[(row as usize - first) % BLOCK].into();
                }
                done = end;
            });
        }
        Ok(())
    }

    /// Shows `visit` each leaf's number and rows.
    fn partition(&self, rows: &mut [u32], mut visit: impl FnMut(usize, &[u32])) -> Result<()> {
        let mut scratch = Scratch::default();
        // A subtree's first step, its leaves, and its rows. It has one step fewer than leaves.
        let mut pending = vec![(0, 0..self.steps.len() + 1, rows)];
        while let Some((index, leaves, rows)) = pending.pop() {
            if leaves.len() == 1 || rows.is_empty() {
                visit(leaves.start, rows);
                continue;
            }
            let Step {
                route,
                column,
                from,
                to,
                ..
            } = self.steps[index];
            let [left, right] = route.split(column, rows, &mut scratch, |row| row)?;
            memory::extend(
                &mut pending,
                [
                    (index + 1, from..to, left),
                    (index + to - from, to..leaves.end, right),
                ],
            )?;
        }
        Ok(())
    }
}

/// Takes the `len` rows from `first` through some splits on bytes.
#[inline(always)]
fn apply_bytes<S: Simd>(
    simd: S,
    steps: &[Step<'_>],
    first: usize,
    len: usize,
    states: &mut [u8; BLOCK],
) {
    let (width, mut last) = (S::u8s::LEN, [0; 64 * HELD]);
    for start in (0..len).step_by(HELD * width) {
        let states = &mut states[start..start + HELD * width];
        let mut held = [S::u8s::splat(simd, 0); HELD];
        for (held, states) in held.iter_mut().zip(states.chunks_exact(width)) {
            *held = S::u8s::from_slice(simd, states);
        }
        for step in steps {
            let rest = &step.bytes[first + start..];
            if rest.len() < HELD * width {
                last[..rest.len()].copy_from_slice(rest);
            }
            let codes = rest.get(..HELD * width).unwrap_or(&last[..HELD * width]);
            let (from, to) = (step.from as u8, S::u8s::splat(simd, step.to as u8));
            match step.question {
                Question::Above(turn, bound) => {
                    for (state, codes) in held.iter_mut().zip(codes.chunks_exact(width)) {
                        let turned: S::i8s = (S::u8s::from_slice(simd, codes) + turn).bitcast();
                        *state = (turned.simd_gt(bound) & state.simd_eq(from)).select(to, *state);
                    }
                }
                Question::Among([low, high]) => {
                    let low = S::u8s::block_splat(u8x16::simd_from(simd, low));
                    let high = S::u8s::block_splat(u8x16::simd_from(simd, high));
                    let bits = S::u8s::from_fn(simd, |bit| 1 << (bit % 8));
                    for (state, codes) in held.iter_mut().zip(codes.chunks_exact(width)) {
                        let code = S::u8s::from_slice(simd, codes);
                        let place = code >> 3 & 15;
                        let byte = code.simd_lt(128).select(
                            low.swizzle_dyn_within_blocks(place),
                            high.swizzle_dyn_within_blocks(place),
                        );
                        let right = (byte & bits.swizzle_dyn_within_blocks(code & 7)).simd_eq(0);
                        *state = (right & state.simd_eq(from)).select(to, *state);
                    }
                }
                Question::Other => {}
            }
        }
        for (held, states) in held.iter().zip(states.chunks_exact_mut(width)) {
            held.store_slice(states);
        }
    }
}

impl Step<'_> {
    /// Takes the `len` rows from `first` through a split on a sparse column, or one of many codes.
    #[inline(always)]
    fn apply_other<S: Simd>(&self, simd: S, first: usize, len: usize, states: &mut [u8; BLOCK]) {
        let next = [self.to as u8, self.from as u8];
        if let BinColumn::Sparse { rows, codes, usual } = self.column {
            let mut moved = [next[usize::from(self.route.side(*usual))]; BLOCK];
            let start = rows.partition_point(|&row| (row as usize) < first);
            let within = rows[start..]
                .iter()
                .take_while(|&&row| (row as usize) < first + len);
            for (&row, &code) in within.zip(&codes[start..]) {
                moved[row as usize - first] = next[usize::from(self.route.side(code))];
            }
            for (state, moved) in states.iter_mut().zip(moved) {
                *state ^= (*state ^ moved) & u8::from(*state == next[1]).wrapping_neg();
            }
            return;
        }
        for start in (0..len).step_by(64) {
            let here = u8x64::from_slice(simd, &states[start..start + 64]).simd_eq(next[1]);
            let mut bits = here.to_bitmask() & u64::MAX >> 64usize.saturating_sub(len - start);
            while bits != 0 {
                let row = start + bits.trailing_zeros() as usize;
                states[row] =
                    next[usize::from(self.route.side(self.column.code((first + row) as u32)))];
                bits &= bits - 1;
            }
        }
    }
}
