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
    team.for_each(tasks.into_iter().enumerate(), |(task, outputs)| {
        let others = out_of_bag.get(task).map_or(&[][..], |run| run);
        let mut leaves = memory::filled(others.len(), 0)?;
        if let Some(finder) = &finder {
            finder.find(0, Some(others), &mut leaves)?;
        }
        for (raw, values) in outputs.into_iter().zip(values) {
            assignment.add_values(task, values, raw);
            for (&row, &leaf) in others.iter().zip(&leaves) {
                raw[fit_row(row) as usize - task * size] += values[leaf as usize];
            }
        }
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
        for (raw, values) in outputs.into_iter().zip(values) {
            add_by_leaf(raw, &leaves, values);
        }
        Ok(())
    })
}
