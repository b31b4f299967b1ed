//! One thread's work on a block of rows.

use super::kernel::{self, Lanes};
use super::layout::{TreeLayout, above};
use super::paths::{self, Paths, Step};
use super::quadrature::Point;
use super::{BANKS, Call};
use crate::predict::Reader;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Result, memory};
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The inner nodes between looks for a cancel.
const NODES_PER_CHECK: usize = 20_000;

/// One thread's buffers.
pub struct Worker<'a, const N: usize> {
    pub call: &'a Call<'a>,
    reader: Reader<'a>,
    /// By column.
    values: Vec<Lanes<N>>,
    /// The keys of one row, and of every lane.
    room: Vec<MaybeUninit<u64>>,
    keys: Vec<Lanes<N, u64>>,
    /// By edge.
    on: Vec<Lanes<N>>,
    edges: Vec<Lanes<N>>,
    /// By inner node.
    leans: Vec<Lanes<N>>,
    /// By output of the tree, then bank, then column. Leaf by leaf, by column and then output.
    pub sums: Vec<Lanes<N>>,
    /// Interaction indices by [`pair`], then output of the tree.
    pub pairs: Vec<Lanes<N>>,
    paths: Paths,
    /// The steps to one leaf.
    path: Vec<Step>,
    /// What [`paths::weigh`] sums over the points.
    terms: Vec<Lanes<N>>,
    pub meter: Meter<'a>,
}

/// Looks for a cancel every so much work.
pub struct Meter<'a> {
    team: &'a Team<'a>,
    unchecked: usize,
}

impl Meter<'_> {
    #[inline(always)]
    pub fn count(&mut self, nodes: usize) -> Result<()> {
        self.unchecked += nodes;
        if self.unchecked < NODES_PER_CHECK {
            return Ok(());
        }
        self.unchecked = 0;
        self.team.check()
    }
}

/// The place of two different columns in a triangle.
#[inline(always)]
pub fn pair(one: usize, other: usize) -> usize {
    let (low, high) = (one.min(other), one.max(other));
    high * (high - 1) / 2 + low
}

/// Adds a weight times each of a leaf's values to the sums at a place.
#[inline(always)]
fn spread<const N: usize>(sums: &mut [Lanes<N>], place: usize, weight: &Lanes<N>, values: &[f64]) {
    for (sum, &value) in sums[place * values.len()..].iter_mut().zip(values) {
        sum.add(weight, value);
        // Keeps the compiler from vectorising across the outputs, with gathers, in place of the lanes.
        black_box(());
    }
}

impl<'a, const N: usize> Worker<'a, N> {
    pub fn new(call: &'a Call<'a>) -> Result<Self> {
        let (layout, features) = (call.layout, call.predictor.used_features());
        let (columns, nodes, zero) = (features.len(), layout.most_nodes, Lanes([0.0; N]));
        let keys = call.predictor.walker().0.keys.count();
        let banks = if call.alone || call.by_leaf { 1 } else { BANKS };
        let terms = match call.by_leaf {
            true => 2 * layout.most_points(),
            false => nodes * BANKS * usize::from(call.interactions),
        };
        let pairs = match call.interactions {
            true => columns * columns.saturating_sub(1) / 2,
            false => 0,
        };
        Ok(Worker {
            call,
            reader: Reader::new(call.source, features)?,
            values: memory::filled(columns, zero)?,
            room: memory::filled(keys, MaybeUninit::uninit())?,
            keys: memory::filled(keys, Lanes([0; N]))?,
            on: memory::filled(2 * nodes + 2, zero)?,
            edges: memory::filled(2 * nodes + 2, zero)?,
            leans: memory::filled(nodes, zero)?,
            sums: memory::table(banks * call.leaf_width, columns, zero)?,
            pairs: memory::table(pairs, call.leaf_width, zero)?,
            paths: Paths::default(),
            path: Vec::new(),
            terms: memory::filled(terms, zero)?,
            meter: Meter {
                team: call.team,
                unchecked: 0,
            },
        })
    }

    pub fn explain(&mut self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let (call, model) = (self.call, &**self.call.predictor.model());
        let level = call.predictor.level();
        call.team.check()?;
        self.read(rows.clone())?;
        for first in (0..model.outputs()).step_by(call.leaf_width) {
            self.sums.fill(Lanes([0.0; N]));
            self.pairs.fill(Lanes([0.0; N]));
            let trees = call.layout.trees_of(first);
            if N == BANKS && call.alone {
                vectorized!(level, _ => self.add_alone(trees))?;
            } else {
                for tree in trees.map(|tree| call.layout.tree(tree)) {
                    if call.by_leaf || call.interactions {
                        self.paths.trace(tree.nodes)?;
                    }
                    vectorized!(level, _ => kernel::follow(tree, &self.keys, &mut self.on, &mut self.leans));
                    match call.by_leaf {
                        true => vectorized!(level, _ => self.add_leaves(tree)),
                        false => vectorized!(level, _ => self.add_tree(tree)),
                    }?;
                }
            }
            for output in first..first + call.leaf_width {
                self.write(rows.clone(), output, out)?;
            }
        }
        Ok(())
    }

    fn read(&mut self, rows: Range<usize>) -> Result<()> {
        let (walker, columns) = self.call.predictor.walker();
        self.reader.seek(rows.clone())?;
        for (column, values) in self.values.iter_mut().enumerate() {
            self.reader.read(column, &mut values.0[..rows.len()]);
        }
        for lane in 0..rows.len() {
            let read = |first: usize, out: &mut [f64]| {
                for (out, values) in out.iter_mut().zip(&self.values[first..]) {
                    *out = values.0[lane];
                }
            };
            let stored = walker.keys.store(columns, &read, &mut self.room);
            for (keys, &key) in self.keys.iter_mut().zip(stored) {
                match self.call.alone {
                    true => keys.0 = [key; N],
                    false => keys.0[lane] = key,
                }
            }
        }
        Ok(())
    }

    /// Adds trees for one row, a bank of points at a time.
    #[inline(always)]
    fn add_alone(&mut self, trees: Range<usize>) -> Result<()> {
        let layout = self.call.layout;
        let (width, edges) = (self.call.leaf_width, &mut self.edges[..]);
        let (on, leans, sums) = (&mut self.on[..], &mut self.leans[..], &mut self.sums[..]);
        for tree in trees {
            let tree = layout.tree(tree);
            kernel::follow(tree, &self.keys, on, leans);
            for &points in tree.banks {
                for within in 0..width {
                    let (sums, point) = (&mut sums[within * tree.columns..], |lane| {
                        points[lane % BANKS]
                    });
                    kernel::integrate(
                        (tree, leans),
                        (within, width),
                        point,
                        edges,
                        sums,
                        |_, _| {},
                    );
                }
                self.meter.count(tree.nodes.len())?;
            }
        }
        Ok(())
    }

    /// Adds a tree for several rows, in time that follows its nodes.
    #[inline(always)]
    fn add_tree(&mut self, tree: TreeLayout<'_>) -> Result<()> {
        let (width, columns) = (self.call.leaf_width, self.values.len());
        let (nodes, interactions) = (tree.nodes, self.call.interactions);
        for points in tree.banks.as_flattened()[..tree.points].chunks(BANKS) {
            for (bank, &point) in points.iter().enumerate() {
                for within in 0..width {
                    let sums = &mut self.sums[(within * BANKS + bank) * columns..];
                    let keep = |node: usize, credit| {
                        if interactions {
                            self.terms[node * points.len() + bank] = credit;
                        }
                    };
                    kernel::integrate(
                        (tree, &self.leans),
                        (within, width),
                        |_| point,
                        &mut self.edges,
                        sums,
                        keep,
                    );
                }
            }
            // Of two edges on a path, the lower one credits their pair of features.
            // Without interactions, there are no terms.
            let credits = self.terms.chunks_exact(points.len());
            for (index, (inner, credits)) in nodes.iter().zip(credits).enumerate() {
                let above = self.paths.above(index);
                paths::weigh(
                    credits,
                    (above, &self.on),
                    points,
                    #[inline(always)]
                    |other, weight| {
                        self.pairs[pair(inner.column as usize, other as usize)].add(weight, 1.0);
                    },
                );
                self.meter.count(above.len() / 4)?;
            }
            self.meter.count(nodes.len())?;
        }
        Ok(())
    }

    /// Adds a tree of several outputs. Each leaf's weights are worked out once for them all.
    #[inline(always)]
    fn add_leaves(&mut self, tree: TreeLayout<'_>) -> Result<()> {
        let values = tree.values.chunks(self.call.leaf_width);
        for (&edge, values) in tree.leaves.iter().zip(values) {
            if let Some(node) = above(edge) {
                self.path.clear();
                let steps = self.paths.above(node).iter().copied();
                memory::extend(&mut self.path, steps.chain([paths::step(tree.nodes, edge)]))?;
                self.add_leaf(values, &tree.banks.as_flattened()[..tree.points])?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_leaf(&mut self, values: &[f64], points: &[Point]) -> Result<()> {
        let (path, on) = (&self.path[..], &self.on[..]);
        let (products, sloped) = self.terms.split_at_mut(points.len());
        let work = 1 + path.len() * (points.len() + values.len()) / 16;
        paths::products(path, on, points, products);
        paths::weigh(
            products,
            (path, on),
            points,
            #[inline(always)]
            |column, weight| {
                spread(&mut self.sums, column as usize, weight, values);
            },
        );
        let paired = if self.call.interactions { path } else { &[] };
        for (at, step) in paired.iter().enumerate().skip(1) {
            paths::sloped(products, (step, on), points, sloped);
            paths::weigh(
                sloped,
                (&path[..at], on),
                points,
                #[inline(always)]
                |other, weight| {
                    let place = pair(step.column as usize, other as usize);
                    spread(&mut self.pairs, place, weight, values);
                },
            );
            self.meter.count(work)?;
        }
        self.meter.count(work)
    }
}
