//! Which leaf each training row reached, in the two forms that a fit comes by it.

use crate::binning::Subset;
use crate::grow::{GradStats, GrownTree, LeafFinder, accumulate, add};
use crate::objective::{LeafRows, Visitor};
use crate::reduce::Workers;
use crate::simd::vectorized;
use crate::threads::{Team, lock};
use crate::{Result, memory};
use std::sync::Mutex;

/// The sums that a leaf's rows go to in turn, so that neighbours need not wait for each other.
pub const WAYS: usize = 4;

/// The leaves of a fit's rows, which are cut into stretches of `task_rows`.
pub struct Assignment<'r> {
    task_rows: usize,
    form: Form<'r>,
}

enum Form<'r> {
    /// As growth left them: for each stretch, the runs that lie in it, each with its leaf.
    Runs(Vec<Vec<(usize, &'r mut [u32])>>),
    /// Each row's leaf, the number of leaves, and each stretch sorted by leaf once that is asked for.
    ByRow(&'r [u32], usize, Vec<Mutex<Sorted>>),
}

impl<'r> Assignment<'r> {
    /// Takes the rows out of the tree that was grown on them.
    pub fn of_growth(
        team: &Team<'_>,
        grown: &mut GrownTree<'r>,
        subset: Option<&Subset>,
        (rows, task_rows): (usize, usize),
    ) -> Result<Self> {
        let fit_row = |row: u32| subset.map_or(row, |subset| subset.fit_rows[row as usize]);
        let mut tasks = memory::collect((0..rows.div_ceil(task_rows)).map(|_| Vec::new()))?;
        let leaves = grown.nodes.iter_mut().filter(|node| node.split.is_none());
        for (leaf, node) in leaves.enumerate() {
            for run in std::mem::take(&mut node.rows)
                .into_iter()
                .filter(|run| !run.is_empty())
            {
                memory::push(
                    &mut tasks[fit_row(run[0]) as usize / task_rows],
                    (leaf, run),
                )?;
            }
        }
        if subset.is_some() {
            team.for_each(&mut tasks, |runs: &mut Vec<(usize, &mut [u32])>| {
                (runs.iter_mut().flat_map(|run| run.1.iter_mut()))
                    .for_each(|row| *row = fit_row(*row));
                Ok(())
            })?;
        }
        Ok(Assignment {
            task_rows,
            form: Form::Runs(tasks),
        })
    }

    /// Finds every row's leaf, and returns each leaf's sum of `stats` over all processes too.
    pub fn of_all_rows<const N: usize>(
        workers: Workers<'_>,
        finder: &LeafFinder<'_>,
        (stats, table_rows): (&[GradStats<N>], Option<&[u32]>),
        (by_row, task_rows): (&'r mut [u32], usize),
    ) -> Result<(Self, Vec<GradStats<N>>)> {
        let leaves = finder.leaves();
        let tasks = workers.team.map(
            by_row.chunks_mut(task_rows).enumerate(),
            |(task, by_row)| {
                let (first, mut sums) = (task * task_rows, memory::filled(leaves, [[0; N]; WAYS])?);
                let listed = table_rows.map(|rows| &rows[first..first + by_row.len()]);
                finder.find(first, listed, by_row)?;
                vectorized!(simd => {
                    let sums = &mut sums[..];
                    for (index, &leaf) in by_row.iter().enumerate() {
                        let row = listed.map_or(first + index, |rows| rows[index] as usize);
                        accumulate(simd, &mut sums[leaf as usize][index % WAYS], &stats[row]);
                    }
                });
                memory::collect(
                    sums.iter()
                        .map(|sums| sums.iter().copied().fold([0; N], add)),
                )
            },
        )?;
        let mut sums = memory::filled(leaves, [0; N])?;
        for task in tasks {
            (sums.iter_mut().zip(task)).for_each(|(sum, more)| *sum = add(*sum, more));
        }
        workers.cluster.sum(sums.as_flattened_mut())?;
        let sorted = memory::collect(by_row.chunks(task_rows).map(|_| Mutex::default()))?;
        Ok((
            Assignment {
                task_rows,
                form: Form::ByRow(by_row, leaves, sorted),
            },
            sums,
        ))
    }

    /// Writes the leaf of each row of one stretch that has one.
    pub fn list_leaves(&self, task: usize, leaves: &mut [u32]) {
        let first = task * self.task_rows;
        match &self.form {
            Form::ByRow(by_row, ..) => leaves.copy_from_slice(&by_row[first..][..leaves.len()]),
            Form::Runs(tasks) => {
                for (leaf, run) in &tasks[task] {
                    (run.iter()).for_each(|&row| leaves[row as usize - first] = *leaf as u32);
                }
            }
        }
    }

    /// Adds each leaf's value to the scores of its rows in one stretch.
    pub fn add_values(&self, task: usize, values: &[f64], raw: &mut [f64]) {
        let first = task * self.task_rows;
        match &self.form {
            Form::ByRow(by_row, ..) => add_by_leaf(raw, &by_row[first..], values),
            Form::Runs(tasks) => {
                for (leaf, run) in &tasks[task] {
                    let value = values[*leaf];
                    (run.iter()).for_each(|&row| raw[row as usize - first] += value);
                }
            }
        }
    }
}

/// Adds the value of each row's leaf to its score.
pub fn add_by_leaf(raw: &mut [f64], leaves: &[u32], values: &[f64]) {
    // With no index to check, the loop is unrolled.
    if let Some(mut table) = (values.len() <= 256).then_some([0.0; 256]) {
        table[..values.len()].copy_from_slice(values);
        return (raw.iter_mut().zip(leaves))
            .for_each(|(raw, &leaf)| *raw += table[leaf as usize % 256]);
    }
    (raw.iter_mut().zip(leaves)).for_each(|(raw, &leaf)| *raw += values[leaf as usize]);
}

impl LeafRows for Assignment<'_> {
    fn task_rows(&self) -> usize {
        self.task_rows
    }

    fn visit(&self, task: usize, visit: &mut Visitor<'_>) -> Result<()> {
        let (by_row, leaves, sorted) = match &self.form {
            Form::Runs(tasks) => return tasks[task].iter().try_for_each(|run| visit(run.0, run.1)),
            Form::ByRow(by_row, leaves, sorted) => (
                by_row.chunks(self.task_rows).nth(task).unwrap_or_default(),
                *leaves,
                sorted,
            ),
        };
        let mut sorted = lock(&sorted[task]);
        if sorted.0.is_empty() {
            *sorted = sort_by_leaf(by_row, task * self.task_rows, leaves)?;
        }
        let mut rest = &sorted.0[..];
        (sorted.1.iter())
            .try_for_each(|&(leaf, len)| visit(leaf, rest.split_off(..len).unwrap_or_default()))
    }
}

/// A stretch's rows in order of leaf, and each leaf that has any, with their number.
type Sorted = (Vec<u32>, Vec<(usize, usize)>);

/// Sorts the rows from `first` on, given each one's leaf.
fn sort_by_leaf(by_row: &[u32], first: usize, leaves: usize) -> Result<Sorted> {
    // A counting sort. Each leaf's count becomes the place of its next row.
    let (mut places, mut start) = (memory::filled(leaves, 0u32)?, 0);
    by_row.iter().for_each(|&leaf| places[leaf as usize] += 1);
    let lengths = places.iter().map(|&len| len as usize).enumerate();
    let lengths = memory::collect(lengths.filter(|run| run.1 > 0))?;
    (places.iter_mut()).for_each(|place| start += std::mem::replace(place, start));
    let mut rows = memory::filled(by_row.len(), 0)?;
    for (row, &leaf) in (first as u32..).zip(by_row) {
        rows[places[leaf as usize] as usize] = row;
        places[leaf as usize] += 1;
    }
    Ok((rows, lengths))
}
