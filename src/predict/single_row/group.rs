//! Up to 64 trees side by side. One permute hands each the byte of the row that its node tests.

use super::bytes::{Bytes, Page};
use crate::predict::flat::{FlatSplit, FlatTree, Leaf};
use crate::{Result, memory};
use fearless_simd::{Level, Simd, mask8x64, prelude::*, u8x64};
use std::mem::MaybeUninit;
use std::ops::Range;

pub const LANES: usize = 64;
/// The deepest tree whose paths fit in a byte.
const MOST_DEPTH: usize = 8;
const MOST_LEAVES: usize = 256;

/// Two bytes for each tree.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Pairs([[u8; LANES]; 2]);

impl Pairs {
    fn set(&mut self, lane: usize, pair: [u8; 2]) {
        [self.0[0][lane], self.0[1][lane]] = pair;
    }
}

/// How a group's trees are laid out.
#[derive(Clone, Copy)]
pub enum Form {
    /// Filled out to one depth. At each depth, blends pick every tree's node by its path.
    Complete { depth: usize },
    /// Every split is tried in turn, parents first. A tree holds the leftmost leaf of the node
    /// it has reached, so a split is its own if it has that leaf too.
    Listed { splits: usize },
}

/// A rough cost of a permute among so many bytes, or none if the level has no such instruction.
#[inline(always)]
pub fn lookup_cycles(level: Level, bytes: usize) -> Option<usize> {
    let (exists, is_wide) = (!level.is_fallback(), false);
    #[cfg(target_arch = "x86_64")]
    let (exists, is_wide) = (
        exists && level.as_avx2().is_some(),
        is_wide || level.as_avx512().is_some(),
    );
    exists.then_some(bytes.div_ceil(64).next_power_of_two() * if is_wide { 1 } else { 6 })
}

impl Form {
    /// None if the trees are too large for either.
    pub fn cheapest(depth: usize, leaves: usize, lookup: usize) -> Option<Form> {
        let complete = (depth <= MOST_DEPTH).then_some(Form::Complete { depth });
        let listed = (leaves <= MOST_LEAVES).then_some(Form::Listed { splits: leaves - 1 });
        complete
            .into_iter()
            .chain(listed)
            .min_by_key(|form| form.cycles(lookup))
    }

    /// A rough cost of finding the leaves.
    pub fn cycles(&self, lookup: usize) -> usize {
        match *self {
            Form::Complete { depth } => 20 + (2 << depth) + (10 + lookup) * depth,
            Form::Listed { splits } => 24 + (5 + lookup) * splits,
        }
    }
}

pub struct Group {
    form: Form,
    trees: usize,
    /// Its own among the words of outcomes.
    words: Range<usize>,
    /// Each split's byte and test: by its slot in a complete tree, or as listed.
    tests: Vec<Pairs>,
    /// For each listed split, its leftmost leaf and that of its right child.
    jumps: Vec<Pairs>,
    /// The bits in a leaf's number, which is its path or its place from the left.
    bits: usize,
    /// Tree by tree, then by number.
    values: Vec<f64>,
}

/// What a group reads of a row.
#[derive(Clone, Copy)]
struct View<'a> {
    page: &'a Page,
    /// The bytes in use.
    count: usize,
    /// The first that holds outcomes of sets, not a rank.
    first_set: Option<u8>,
}

impl View<'_> {
    /// The lanes that go right.
    #[inline(always)]
    fn decide<S: Simd>(self, simd: S, (byte, test): Chosen<S>) -> mask8x64<S> {
        let quarters = self.page.0.as_chunks::<64>().0;
        let mut bytes = match self.count {
            ..=64 => simd.swizzle_dyn_u8x64(u8x64::simd_from(simd, quarters[0]), byte),
            _ => look_up(simd, &quarters[..2], byte),
        };
        if self.count > 128 {
            bytes = (byte.simd_ge(128)).select(look_up(simd, &quarters[2..], byte), bytes);
        }
        let Some(first) = self.first_set else {
            return bytes.simd_gt(test);
        };
        let is_set = byte.simd_ge(first);
        is_set
            .select(bytes & test, bytes)
            .simd_gt(is_set.select(u8x64::splat(simd, 0), test))
    }
}

impl Group {
    /// The trees fit the form. `test` gives a split's byte and test, and `scratch` holds a tree.
    pub fn new(
        form: Form,
        trees: &[FlatTree<'_>],
        test: impl Fn(FlatSplit) -> [u8; 2],
        words: Range<usize>,
        scratch: &mut [usize],
    ) -> Result<Self> {
        let (tests, jumps, bits) = match form {
            Form::Complete { depth } => (1 << depth, 0, depth),
            Form::Listed { splits } => (splits, splits, (2 * splits + 1).ilog2() as usize),
        };
        let idle = Pairs([[0; LANES]; 2]);
        let (mut tests, mut jumps) = (memory::filled(tests, idle)?, memory::filled(jumps, idle)?);
        let mut values = memory::table(trees.len(), 1 << bits, 0.0)?;
        for ((lane, tree), values) in trees.iter().enumerate().zip(values.chunks_mut(1 << bits)) {
            let on_leaf = |number: usize, leaf: &Leaf| values[number] = leaf.value;
            if let Form::Complete { .. } = form {
                let on_split = |slot: usize, split| tests[slot].set(lane, test(split));
                tree.by_path(1 << bits, scratch, on_split, on_leaf);
            } else {
                let on_split = |[low, middle, _]: [usize; 3], split: FlatSplit| {
                    tests[split.left / 2].set(lane, test(split));
                    jumps[split.left / 2].set(lane, [low as u8, middle as u8]);
                };
                tree.by_span(scratch, on_split, on_leaf);
            }
        }
        Ok(Group {
            form,
            trees: trees.len(),
            words,
            tests,
            jumps,
            bits,
            values,
        })
    }

    /// Points to the value of the leaf that a row reaches in each tree, and gives their number. The
    /// row has `ranks` bytes of those, and `found` has room for every lane.
    #[inline(always)]
    pub fn find<S: Simd>(
        &self,
        simd: S,
        (row, ranks): (&mut Bytes<'_>, usize),
        found: &mut [MaybeUninit<*const f64>],
    ) -> usize {
        assert!(lookup_cycles(simd.level(), 0).is_some());
        let words = row.words[self.words.clone()].as_flattened();
        if !words.is_empty() {
            row.page.0[ranks..][..words.len()].copy_from_slice(words);
        }
        let row = View {
            page: &row.page,
            count: ranks + words.len(),
            first_set: (!words.is_empty()).then_some(ranks as u8),
        };
        let mut leaves = u8x64::splat(simd, 0);
        if let Form::Complete { depth } = self.form {
            macro_rules! descend {
                ($($depth:literal)*) => {$(
                    if $depth < depth {
                        let tests = choose(simd, &self.tests[1 << $depth..2 << $depth], leaves);
                        leaves = row.decide(simd, tests).select(leaves | (1u8 << $depth), leaves);
                    }
                )*};
            }
            descend!(0 1 2 3 4 5 6 7);
        }
        for (tests, jumps) in self.tests.iter().zip(&self.jumps) {
            let (leftmost, right) = load(simd, jumps);
            let next = row.decide(simd, load(simd, tests)).select(right, leftmost);
            leaves = leaves.simd_eq(leftmost).select(next, leaves);
        }
        let leaves: [u8; LANES] = leaves.into();
        let (values, bits) = (self.values.as_ptr(), self.bits);
        // A leaf's number has `bits` bits, and each tree has a value for every one.
        for (lane, found) in found[..LANES].iter_mut().enumerate() {
            found.write(values.wrapping_add((lane << bits) + usize::from(leaves[lane])));
        }
        self.trees
    }
}

/// Each lane's byte of 128, by the low seven bits of its index.
#[inline(always)]
fn look_up<S: Simd>(simd: S, halves: &[[u8; 64]], indices: u8x64<S>) -> u8x64<S> {
    let (low, high) = (
        u8x64::simd_from(simd, halves[0]),
        u8x64::simd_from(simd, halves[1]),
    );
    simd.concat_swizzle_dyn_u8x64(low, high, indices & 127)
}

type Chosen<S> = (u8x64<S>, u8x64<S>);

#[inline(always)]
fn either<S: Simd>(second: mask8x64<S>, a: Chosen<S>, b: Chosen<S>) -> Chosen<S> {
    (second.select(b.0, a.0), second.select(b.1, a.1))
}

#[inline(always)]
fn load<S: Simd>(simd: S, nodes: &Pairs) -> Chosen<S> {
    (
        u8x64::simd_from(simd, nodes.0[0]),
        u8x64::simd_from(simd, nodes.0[1]),
    )
}

/// Each lane's node among those of one depth.
#[inline(always)]
fn choose<S: Simd>(simd: S, nodes: &[Pairs], paths: u8x64<S>) -> Chosen<S> {
    let (first, second) = ((paths & 1).simd_eq(1), (paths & 2).simd_eq(2));
    let mut chosen = load(simd, &nodes[0]);
    if let [_, right] = nodes {
        return either(first, chosen, load(simd, right));
    }
    let mut rest = paths & !3;
    for [a, b, c, d] in nodes.as_chunks().0 {
        let low = either(first, load(simd, a), load(simd, b));
        let high = either(first, load(simd, c), load(simd, d));
        chosen = either(rest.simd_eq(0), chosen, either(second, low, high));
        rest -= 4;
    }
    chosen
}
