//! One thread's work on a block of rows.

use super::kernel::{self, Lanes};
use super::layout::InnerNode;
use super::paths::{self, Paths, Step};
use super::quadrature::Point;
use super::{BANKS, Call};
use crate::model::Tree;
use crate::predict::Reader;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Result, memory};
use std::hint::black_box;
use std::ops::Range;

/// The inner nodes between looks for a cancel.
const NODES_PER_CHECK: usize = 20_000;

/// One thread's buffers. The lanes are rows or, if `N` is `BANKS`, one row's points.
pub struct Worker<'a, const N: usize> {
    call: &'a Call<'a>,
    reader: Reader<'a>,
    /// By column.
    values: Vec<Lanes<N>>,
    /// By edge.
    on: Vec<u64>,
    products: Vec<Lanes<N>>,
    /// By bank, then column. With vectors in the leaves, by column, then output.
    sums: Vec<Lanes<N>>,
    /// Interaction indices by [`pair`], then output of the tree.
    pairs: Vec<Lanes<N>>,
    paths: Paths,
    /// The steps to one leaf.
    path: Vec<Step>,
    /// What [`paths::weigh`] sums over the points.
    terms: Vec<Lanes<N>>,
    meter: Meter<'a>,
}

/// Looks for a cancel every so much work.
struct Meter<'a> {
    team: &'a Team<'a>,
    unchecked: usize,
}

impl Meter<'_> {
    #[inline(always)]
    fn count(&mut self, nodes: usize) -> Result<()> {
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
fn pair(one: usize, other: usize) -> usize {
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
        let (columns, edges, zero) = (features.len(), layout.most_edges(), Lanes([0.0; N]));
        let (sums, products, terms) = match layout.leaf_width {
            1 if N == BANKS => (1, edges, 0),
            1 if call.interactions => (BANKS, edges, edges / 2 * BANKS),
            1 => (BANKS, edges, 0),
            width => (width, 0, 2 * layout.most_points()),
        };
        let pairs = match call.interactions {
            true => columns * columns.saturating_sub(1) / 2,
            false => 0,
        };
        Ok(Worker {
            call,
            reader: Reader::new(call.source, features)?,
            values: memory::filled(columns, zero)?,
            on: memory::filled(edges, 0)?,
            products: memory::filled(products, zero)?,
            sums: memory::table(sums, columns, zero)?,
            pairs: memory::table(pairs, layout.leaf_width, zero)?,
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
        let (level, layout) = (self.call.predictor.level(), self.call.layout);
        self.call.team.check()?;
        self.reader.seek(rows.clone())?;
        for (column, values) in self.values.iter_mut().enumerate() {
            self.reader.read(column, &mut values.0[..rows.len()]);
            if N == BANKS {
                values.0 = [values.0[0]; N];
            }
        }
        for first in (0..layout.expected.len()).step_by(layout.leaf_width) {
            self.sums.fill(Lanes([0.0; N]));
            self.pairs.fill(Lanes([0.0; N]));
            for (tree, nodes, points) in layout.trees(first) {
                match (layout.leaf_width, self.call.interactions) {
                    (1, false) => vectorized!(level, _ => self.add_tree::<false>(nodes, points)),
                    (1, true) => vectorized!(level, _ => self.add_tree::<true>(nodes, points)),
                    _ => vectorized!(level, _ => self.add_leaves(tree, nodes, points)),
                }?;
            }
            for output in first..first + layout.leaf_width {
                self.write(rows.clone(), output, out)?;
            }
        }
        Ok(())
    }

    /// Adds a tree of one output, in time that follows its nodes.
    #[inline(always)]
    fn add_tree<const PAIRS: bool>(
        &mut self,
        nodes: &[InnerNode<'_>],
        points: &[Point],
    ) -> Result<()> {
        kernel::follow(nodes, &self.values, &mut self.on);
        if PAIRS {
            self.paths.trace(nodes)?;
        }
        let (on, products) = (&self.on[..], &mut self.products[..]);
        for points in points.chunks(BANKS) {
            if N == BANKS {
                let mut padded = [Point {
                    at: 0.5,
                    weight: 0.0,
                }; BANKS];
                padded[..points.len()].copy_from_slice(points);
                let point = |lane: usize| padded[lane];
                kernel::integrate(nodes, on, point, products, &mut self.sums, |_, _| {});
            } else {
                let banks = self.sums.chunks_mut(self.values.len());
                for (bank, (&point, sums)) in points.iter().zip(banks).enumerate() {
                    let keep = |node: usize, credit| {
                        if PAIRS {
                            self.terms[node * points.len() + bank] = credit;
                        }
                    };
                    kernel::integrate(nodes, on, |_| point, products, sums, keep);
                }
            }
            if PAIRS {
                // Of two edges on a path, the lower one credits their pair of features.
                let credits = self.terms.chunks_exact(points.len());
                for (index, (inner, credits)) in nodes.iter().zip(credits).enumerate() {
                    let above = self.paths.above(index);
                    paths::weigh(
                        credits,
                        (above, on),
                        points,
                        #[inline(always)]
                        |other, weight| {
                            self.pairs[pair(inner.column as usize, other as usize)]
                                .add(weight, 1.0);
                        },
                    );
                    self.meter.count(above.len() / 4)?;
                }
            }
            self.meter.count(nodes.len())?;
        }
        Ok(())
    }

    /// Adds a tree of several outputs. Each leaf's weights are worked out once for them all.
    #[inline(always)]
    fn add_leaves(&mut self, tree: &Tree, nodes: &[InnerNode<'_>], points: &[Point]) -> Result<()> {
        kernel::follow(nodes, &self.values, &mut self.on);
        self.paths.trace(nodes)?;
        for (index, inner) in nodes.iter().enumerate() {
            for (side, &child) in inner.split.children.iter().enumerate() {
                if tree.nodes[child as usize].split.is_none() {
                    let own = paths::step(nodes, (2 * index + 2 + side) as u32);
                    self.path.clear();
                    let above = self.paths.above(index).iter().copied();
                    memory::extend(&mut self.path, above.chain([own]))?;
                    self.add_leaf(tree.values(child as usize), points)?;
                }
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

    /// The SHAP value of a column in a row, for one of the trees' outputs.
    fn value(&self, column: usize, within: usize, lane: usize) -> f64 {
        let bank = |bank: usize| match N {
            BANKS => self.sums[column].0[bank],
            _ => self.sums[bank * self.values.len() + column].0[lane],
        };
        match self.call.layout.leaf_width {
            1 => (0..BANKS).map(bank).sum(),
            width => self.sums[column * width + within].0[lane],
        }
    }

    /// Writes one raw output's part of each row.
    fn write(&mut self, rows: Range<usize>, output: usize, out: &mut [f64]) -> Result<()> {
        let (call, layout) = (self.call, self.call.layout);
        let (used, outputs) = (call.predictor.used_features(), layout.expected.len());
        let (size, within) = (call.width / outputs, output % layout.leaf_width);
        let side = call.predictor.model().schema.features.len() + 1;
        let own = &used[..used.partition_point(|&feature| feature < side - 1)];
        let part = output * size..(output + 1) * size;
        for (lane, (row, out)) in rows.zip(out.chunks_mut(call.width)).enumerate() {
            let out = &mut out[part.clone()];
            out.fill(0.0);
            let offset = (call.source.offset).map_or(0.0, |offset| offset[row * outputs + output]);
            out[size - 1] = layout.expected[output] + offset;
            if !call.interactions {
                for (column, &feature) in own.iter().enumerate() {
                    out[feature] = self.value(column, within, lane);
                }
            }
            self.meter.count(size / 64)?;
        }
        // Rows take turns on each line of the matrix, so that its pairs stay in the cache.
        let lines = if call.interactions { own } else { &[] };
        for (column, &feature) in lines.iter().enumerate() {
            for (lane, out) in out.chunks_mut(call.width).enumerate() {
                let line = &mut out[part.start + feature * side..][..side];
                let mut rest = self.value(column, within, lane);
                for other in (0..used.len()).filter(|&other| other != column) {
                    let place = pair(column, other) * layout.leaf_width + within;
                    let half = 0.5 * self.pairs[place].0[lane];
                    if let Some(&other) = own.get(other) {
                        line[other] = half;
                    }
                    rest -= half;
                }
                line[feature] = rest;
            }
            self.meter.count(used.len())?;
        }
        for column in own.len()..used.len() {
            for (lane, out) in out.chunks_mut(call.width).enumerate() {
                self.credit_parents(column, (within, lane), &mut out[part.clone()]);
            }
            self.meter.count(used.len())?;
        }
        Ok(())
    }

    /// Adds half of a derived column's value to each parent's. In interactions, half of its line
    /// goes to each parent's line, and likewise across, so the lines still add up to the values.
    fn credit_parents(&self, column: usize, (within, lane): (usize, usize), out: &mut [f64]) {
        let predictor = self.call.predictor;
        let (schema, used) = (&predictor.model().schema, predictor.used_features());
        let (parents, side) = (schema.sources(used[column]), schema.features.len() + 1);
        let mut rest = self.value(column, within, lane);
        if !self.call.interactions {
            return parents.into_iter().for_each(|at| out[at] += 0.5 * rest);
        }
        let mut add_both_ways = |other: usize, amount: f64| {
            for (a, b) in (parents.iter()).flat_map(|&a| schema.sources(other).map(|b| (a, b))) {
                out[a * side + b] += 0.25 * amount;
                out[b * side + a] += 0.25 * amount;
            }
        };
        for other in (0..used.len()).filter(|&other| other != column) {
            let place = pair(column, other) * self.call.layout.leaf_width + within;
            let half = 0.5 * self.pairs[place].0[lane];
            rest -= half;
            if other < column {
                add_both_ways(used[other], half);
            }
        }
        add_both_ways(used[column], 0.5 * rest);
    }
}
