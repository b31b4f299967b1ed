//! Adds a new tree to the scores of the training and validation rows.

use super::leaf_rows::{Assignment, add_by_leaf};
use super::prepare::Prepared;
use super::tree::{Share, Stage};
use crate::grow::{GrownTree, LeafFinder};
use crate::objective::{LeafRows, by_stretch};
use crate::threads::Team;
use crate::{Result, memory};

/// `values` holds each output's value for each leaf. `out_of_bag` holds, for each stretch of the
/// training rows, those that the tree was not fitted to.
pub fn update_scores(
    team: &Team<'_>,
    prepared: &Prepared<'_>,
    stage: &Stage<'_>,
    (grown, values): (&GrownTree<'_>, &[Vec<f64>]),
    (assignment, out_of_bag): (&Assignment<'_>, &[&mut [u32]]),
    share: Share<'_>,
) -> Result<()> {
    let (binned, size) = (&prepared.binned, assignment.task_rows());
    let finder = (stage.bag).map(|_| LeafFinder::new(grown, |feature| binned.column(feature)));
    let finder = finder.transpose()?;
    let fit_row =
        |row: u32| (binned.subset.as_ref()).map_or(row, |subset| subset.fit_rows[row as usize]);
    let tasks = by_stretch(share.train_raw, values.len(), size)?;
    team.for_each(tasks.into_iter().enumerate(), |(task, mut outputs)| {
        let others = out_of_bag.get(task).map_or(&[][..], |run| run);
        let mut leaves = memory::filled(others.len(), 0)?;
        if let Some(finder) = &finder {
            finder.find(0, Some(others), &mut leaves)?;
        }
        let others = others
            .iter()
            .map(|&row| fit_row(row) as usize - task * size)
            .zip(leaves);
        if let ([raw], [values]) = (&mut outputs[..], values) {
            assignment.add_values(task, values, raw);
            others.for_each(|(place, leaf)| raw[place] += values[leaf as usize]);
            return Ok(());
        }
        let mut leaves = memory::filled(outputs[0].len(), 0)?;
        assignment.list_leaves(task, &mut leaves);
        others.for_each(|(place, leaf)| leaves[place] = leaf);
        add_to_each(outputs, &leaves, values);
        Ok(())
    })?;
    let Some(valid) = &prepared.labels.valid else {
        return Ok(());
    };
    let finder = LeafFinder::new(grown, |feature| binned.valid_column(feature))?;
    let size = valid.task_rows(stage.threads);
    let tasks = by_stretch(share.valid_raw, values.len(), size)?;
    team.for_each(tasks.into_iter().enumerate(), |(task, outputs)| {
        let mut leaves = memory::filled(outputs[0].len(), 0)?;
        finder.find(task * size, None, &mut leaves)?;
        add_to_each(outputs, &leaves, values);
        Ok(())
    })
}

fn add_to_each(outputs: Vec<&mut [f64]>, leaves: &[u32], values: &[Vec<f64>]) {
    (outputs.into_iter().zip(values)).for_each(|(raw, values)| add_by_leaf(raw, leaves, values));
}
