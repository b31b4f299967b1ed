//! Up to 64 trees of one output, side by side.
#![allow(unsafe_code)]

use crate::model::{Split, Tree};
use crate::predict::shallow::{self, MOST_DEPTH, Place};
use crate::{Result, memory};
use fearless_simd::{Simd, mask8x64, prelude::*, u8x64};

pub const LANES: usize = 64;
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
    /// Every split is tried in turn, parents first and left before right. A tree holds the
    /// leftmost leaf of the node it has reached, so a split is its own if it has that leaf too.
    Listed { splits: usize },
}

impl Form {
    /// None if the trees are too large for either.
    pub fn cheapest(depth: usize, leaves: usize) -> Option<Form> {
        let complete = (depth <= MOST_DEPTH).then_some(Form::Complete { depth });
        let listed = (leaves <= MOST_LEAVES).then_some(Form::Listed { splits: leaves - 1 });
        complete.into_iter().chain(listed).min_by_key(Form::cycles)
    }

    /// A rough cost of finding the leaves.
    pub fn cycles(&self) -> usize {
        match *self {
            Form::Complete { depth } => (2 << depth) + 16 * depth,
            Form::Listed { splits } => 24 + 8 * splits,
        }
    }
}

pub struct Group {
    form: Form,
    /// Each split's byte and test: by [`Place::slot`], or as listed.
    asks: Vec<Pairs>,
    /// For each listed split, its leftmost leaf and that of its right child.
    jumps: Vec<Pairs>,
    /// The bits in a leaf's number, which is its path or its place from the left.
    bits: usize,
    /// Tree by tree, then by number. Trees that add nothing pad them to a multiple of four.
    values: Vec<f64>,
}

/// A row's bytes.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    pub pages: &'a [[u8; 64]],
    pub count: usize,
    /// The first that holds answers, not a rank.
    pub first_set: Option<u8>,
}

impl Bytes<'_> {
    /// The lanes that go right.
    #[inline(always)]
    fn decide<S: Simd>(self, simd: S, (byte, test): Chosen<S>) -> mask8x64<S> {
        let mut bytes = look_up(simd, &self.pages[..2], byte);
        if self.count > 128 {
            bytes = (byte.simd_ge(128)).select(look_up(simd, &self.pages[2..], byte), bytes);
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
    pub fn new(form: Form, trees: usize) -> Result<Self> {
        let (asks, jumps, bits) = match form {
            Form::Complete { depth } => (1 << depth, 0, depth),
            Form::Listed { splits } => (
                splits,
                splits,
                (splits + 1).next_power_of_two().ilog2() as usize,
            ),
        };
        let idle = Pairs([[0; LANES]; 2]);
        Ok(Group {
            form,
            asks: memory::filled(asks, idle)?,
            jumps: memory::filled(jumps, idle)?,
            bits,
            values: memory::table(trees.next_multiple_of(4), 1 << bits, -0.0)?,
        })
    }

    /// Puts in a tree that fits the form. `ask` gives the byte and test of a node's split.
    pub fn set(&mut self, lane: usize, tree: &Tree, ask: impl Fn(usize, &Split) -> [u8; 2]) {
        let values = &mut self.values[lane << self.bits..][..1 << self.bits];
        if let Form::Complete { .. } = self.form {
            return shallow::visit(tree, |place: Place| match &tree.nodes[place.node].split {
                Some(split) => self.asks[place.slot()].set(lane, ask(place.node, split)),
                None => place.fill(values, tree.value(place.node)),
            });
        }
        // The splits whose right child is still to come, and that child.
        let mut pending = Vec::new();
        let (mut node, mut splits) = (0, 0);
        for (leaf, value) in values.iter_mut().enumerate() {
            while let Some(split) = &tree.nodes[node].split {
                self.asks[splits].set(lane, ask(node, split));
                pending.push((splits, leaf, split.children[1] as usize));
                (node, splits) = (split.children[0] as usize, splits + 1);
            }
            *value = tree.value(node);
            let Some((split, leftmost, right)) = pending.pop() else {
                break;
            };
            self.jumps[split].set(lane, [leftmost as u8, leaf as u8 + 1]);
            node = right;
        }
    }

    /// Adds to `sum`, in order, the leaves that a row reaches.
    #[inline(always)]
    pub fn add<S: Simd>(&self, simd: S, row: Bytes<'_>, mut sum: f64) -> f64 {
        let mut leaves = u8x64::splat(simd, 0);
        if let Form::Complete { depth } = self.form {
            macro_rules! descend {
                ($($depth:literal)*) => {$(
                    if $depth < depth {
                        let asks = choose(simd, &self.asks[1 << $depth..2 << $depth], leaves);
                        leaves = row.decide(simd, asks).select(leaves | (1u8 << $depth), leaves);
                    }
                )*};
            }
            descend!(0 1 2 3 4 5 6 7);
        }
        for (asks, jumps) in self.asks.iter().zip(&self.jumps) {
            let (leftmost, right) = load(simd, jumps);
            let next = row.decide(simd, load(simd, asks)).select(right, leftmost);
            leaves = leaves.simd_eq(leftmost).select(next, leaves);
        }
        let leaves: [u8; LANES] = leaves.into();
        let mut values = self.values.as_ptr();
        for leaves in &leaves.as_chunks::<4>().0[..self.values.len() >> (self.bits + 2)] {
            for &leaf in leaves {
                // SAFETY: a leaf's number has `bits` bits, and each tree has a value for every one.
                unsafe {
                    sum += *values.add(usize::from(leaf));
                    values = values.add(1 << self.bits);
                }
            }
        }
        sum
    }
}

/// Each lane's byte of two pages, by the low seven bits of its index.
#[inline(always)]
fn look_up<S: Simd>(simd: S, pages: &[[u8; 64]], indices: u8x64<S>) -> u8x64<S> {
    let (low, high) = (
        u8x64::simd_from(simd, pages[0]),
        u8x64::simd_from(simd, pages[1]),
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
