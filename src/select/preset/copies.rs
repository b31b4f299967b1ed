//! Finds rows that are copies or near-copies of each other. A held-out row with a copy among the
//! training rows rewards a fit for learning its noise by heart.
//!
//! This is single-linkage clustering. Copies show as links that are both much shorter than the next
//! ones and much closer in label, which the nearest neighbours of an ordinary table are not.

use super::embedding::{Embedding, Point, distance, dot};
use crate::data::Inputs;
use crate::math::{ln, order_key};
use crate::objective::column;
use crate::random::Key;
use crate::select::folds::sort;
use crate::threads::Team;
use crate::{Result, memory};

/// Neighbours are sought in the leaves of this many random projection trees.
const TREES: u64 = 4;
const LEAF_ROWS: usize = 48;
/// Copies differ in label by at most this share of what other neighbours do.
const LABEL_RATIO: f64 = 0.25;
/// The typical link between copies, and the longest, against the links that come next.
const TYPICAL_LENGTH: f32 = 0.4;
const LONGEST_LENGTH: f32 = 0.75;
/// Copies in fewer than one row of so many mislead too little to matter.
const RARE: usize = 50;
/// No cluster grows past one row in so many, which keeps the folds even.
const LARGEST_CLUSTER: usize = 20;
/// With fewer combinations of values than this for each cluster, rows coincide by chance, and new
/// rows will coincide with them too.
const LEAST_COMBINATIONS: f64 = 20.0;

/// The most rows in a cluster of neighbours.
const MOST_NEIGHBOURS: usize = 24;
/// Labels must differ across so many links to show that they agree across the shorter ones.
const LEAST_DIFFERENCES: usize = 10;

/// Which rows to join.
#[derive(Clone, Copy, PartialEq)]
pub enum Closeness {
    /// Those that stand out as copies.
    Copies,
    /// Each row and its nearest, among which are any copies too blurred to stand out.
    Neighbours,
}

/// Disjoint sets of rows, each named by its first row.
pub struct Clusters {
    parents: Vec<u32>,
    sizes: Vec<u32>,
}

impl Clusters {
    /// Each row on its own.
    pub fn new(rows: usize) -> Result<Self> {
        Ok(Clusters {
            parents: memory::collect(0..rows as u32)?,
            sizes: memory::filled(rows, 1)?,
        })
    }

    /// The first row of a row's cluster.
    pub fn first(&mut self, mut row: u32) -> u32 {
        while self.parents[row as usize] != row {
            self.parents[row as usize] = self.parents[self.parents[row as usize] as usize];
            row = self.parents[row as usize];
        }
        row
    }

    /// The rows in the largest cluster.
    pub fn largest(&self) -> usize {
        self.sizes.iter().max().map_or(0, |&size| size as usize)
    }

    /// Joins two rows' clusters, unless they are one or would pass `limit` rows. Says whether it did.
    pub fn join(&mut self, rows: [u32; 2], limit: usize) -> bool {
        let [a, b] = rows.map(|row| self.first(row) as usize);
        let size = self.sizes[a] as usize + self.sizes[b] as usize;
        let joins = a != b && size <= limit;
        if joins {
            self.parents[a.max(b)] = a.min(b) as u32;
            self.sizes[a.min(b)] = size as u32;
        }
        joins
    }
}

/// Two neighbouring rows. Links sort by length, and at random among equal lengths.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    /// The bits of a float that is not negative, which sort as it does.
    length: u32,
    draw: u32,
    rows: [u32; 2],
}

/// Joins the clusters of close rows, and says whether there were any.
pub fn join_close_rows(
    team: &Team<'_>,
    inputs: &Inputs<'_>,
    (labels, targets): (&[f64], usize),
    closeness: Closeness,
    clusters: &mut Clusters,
) -> Result<bool> {
    let (rows, mut has_joined) = (labels.len() / targets, false);
    let ranks = memory::try_collect(
        (0..targets).map(|target| ranks(team, &column(labels, targets, target)?)),
    )?;
    Embedding::for_each(team, inputs, |embedding| {
        let links = spanning_forest(team, embedding)?;
        let label_gap = |link: &Link| {
            let [a, b] = link.rows.map(|row| row as usize);
            ranks.iter().map(|ranks| (ranks[a] - ranks[b]).abs()).sum()
        };
        let largest = rows / LARGEST_CLUSTER;
        let (count, largest) = match closeness {
            Closeness::Copies => (
                count_copies(&links, &memory::collect(links.iter().map(label_gap))?),
                largest,
            ),
            Closeness::Neighbours => (links.len() - links.len() / 8, largest.min(MOST_NEIGHBOURS)),
        };
        if embedding.log_combinations >= ln(LEAST_COMBINATIONS * (rows - count) as f64) {
            for link in &links[..count] {
                has_joined |= clusters.join(link.rows, largest);
            }
        }
        Ok(())
    })?;
    Ok(has_joined)
}

/// Each label's rank as a share of the rows, the same for equal labels.
fn ranks(team: &Team<'_>, labels: &[f64]) -> Result<Vec<f64>> {
    let mut order = memory::collect(labels.iter().map(|&label| order_key(label)).zip(0u32..))?;
    sort(&mut order, team)?;
    let (mut ranks, mut below) = (memory::filled(labels.len(), 0.0)?, 0);
    for equal in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = (below as f64 + equal.len() as f64 / 2.0) / labels.len() as f64;
        equal.iter().for_each(|row| ranks[row.1 as usize] = rank);
        below += equal.len();
    }
    Ok(ranks)
}

/// How many of the shortest links join copies, given how far each link's labels differ.
fn count_copies(links: &[Link], label_gaps: &[f64]) -> usize {
    // The point at which the labels begin to differ: the peak of a cumulative sum. Its threshold
    // comes from the links beyond it, so it is found again until it stays, or 20 times.
    let mut count = links.len().saturating_sub((links.len() / 100).max(10));
    for _ in 0..20 {
        let (before, after) = label_gaps.split_at(count);
        let threshold = LABEL_RATIO * after.iter().sum::<f64>() / after.len() as f64;
        let (mut sum, mut peak) = (0.0, (0.0, 0));
        for (gap, end) in before.iter().zip(1..) {
            sum += threshold - gap;
            peak = if sum > peak.0 { (sum, end) } else { peak };
        }
        if std::mem::replace(&mut count, peak.1) == peak.1 {
            break;
        }
    }
    let differences = label_gaps[count..].iter().filter(|&&gap| gap > 0.0).count();
    if count <= links.len() / RARE || differences < LEAST_DIFFERENCES {
        return 0;
    }
    let length = |link: &Link| f32::from_bits(link.length);
    let next = length(&links[count + count.min((links.len() - count) / 2) / 2]);
    if length(&links[count / 2]) >= TYPICAL_LENGTH * next {
        return 0;
    }
    links[..count].partition_point(|link| length(link) <= LONGEST_LENGTH * next)
}

/// The links of a nearly minimal spanning forest, shortest first, by Kruskal's method.
fn spanning_forest(team: &Team<'_>, embedding: &Embedding) -> Result<Vec<Link>> {
    let rows = embedding.points.len();
    let mut links = memory::table(rows, TREES as usize, Link::default())?;
    team.for_each(links.chunks_mut(rows).zip(0..), |(links, tree)| {
        let mut order = memory::collect((0..rows as u32).map(|row| (0, row)))?;
        link_neighbours(team, embedding, Key::new(tree), &mut order, links)
    })?;
    sort(&mut links, team)?;
    let (mut clusters, mut forest) = (Clusters::new(rows)?, memory::with_capacity(rows)?);
    for block in links.chunks(1 << 16) {
        team.check()?;
        forest.extend(block.iter().filter(|link| clusters.join(link.rows, rows)));
    }
    Ok(forest)
}

/// Halves the rows along the line through two of them, and so on down to leaves, which it links.
/// `order` holds a sort key and a row.
fn link_neighbours(
    team: &Team<'_>,
    embedding: &Embedding,
    key: Key,
    order: &mut [(u64, u32)],
    links: &mut [Link],
) -> Result<()> {
    let point = |row: u32| &embedding.points[row as usize];
    if order.len() <= LEAF_ROWS {
        link_leaf(embedding, key, order, links);
        return Ok(());
    }
    team.check()?;
    let [from, to] = [0, 1].map(|end| point(order[key.draw(end) as usize % order.len()].1));
    let direction: Point = std::array::from_fn(|axis| to[axis] - from[axis]);
    for (place, row) in order.iter_mut() {
        // The low bits part equal rows at random.
        let along = order_key(dot(point(*row), &direction).into());
        *place = along >> 24 << 24 | key.draw((*row).into()) >> 40;
    }
    let half = order.len() / 2;
    order.select_nth_unstable(half);
    let ((low, high), (low_links, high_links)) =
        (order.split_at_mut(half), links.split_at_mut(half));
    link_neighbours(team, embedding, key.child(2), low, low_links)?;
    link_neighbours(team, embedding, key.child(3), high, high_links)
}

/// The minimal spanning tree of a few rows, by Prim's method. The first row links to itself.
fn link_leaf(embedding: &Embedding, key: Key, order: &[(u64, u32)], links: &mut [Link]) {
    for (link, &(_, row)) in links.iter_mut().zip(order) {
        *link = Link {
            length: f32::INFINITY.to_bits(),
            draw: key.draw(row.into()) as u32,
            rows: [row; 2],
        };
    }
    for joined in 1..links.len() {
        let newest = links[joined - 1].rows[0];
        let mut nearest = joined;
        for index in joined..links.len() {
            let link = &mut links[index];
            let [a, b] = [newest, link.rows[0]].map(|row| &embedding.points[row as usize]);
            let length = distance(a, b, embedding.is_trimmed).to_bits();
            if length <= link.length {
                (link.length, link.rows[1]) = (length, newest);
            }
            if links[index] < links[nearest] {
                nearest = index;
            }
        }
        links.swap(joined, nearest);
    }
}
