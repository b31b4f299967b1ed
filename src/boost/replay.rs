//! The scores that a warm start goes on from.

use crate::data::Dataset;
use crate::model::Model;
use crate::objective::{Rows, start_scores, stretches};
use crate::predict::{Output, Predictor};
use crate::threads::Team;
use crate::{Result, memory};

const LEAVES_AT_ONCE: usize = 1 << 21;

/// A model's raw scores, added up tree by tree as its fit did, so that they have the very same bits.
pub fn replay(
    team: &Team<'_>,
    model: &Model,
    data: &Dataset<'_>,
    rows: &Rows<'_>,
) -> Result<Vec<f64>> {
    let mut raw = start_scores(team, rows, &model.start)?;
    let predictor = Predictor::new(model.try_clone()?.into())?;
    let trees = model.trees.len().max(1);
    let is_cancelled = || team.check().is_err();
    data.for_each_batch(
        team.size() as i32,
        Some(&is_cancelled),
        &mut |first, data| {
            for stretch in stretches(0..data.rows(), LEAVES_AT_ONCE.div_ceil(trees)) {
                team.check()?;
                let part = data.subset(&memory::collect(stretch.clone().map(|row| row as u32))?)?;
                let mut leaves = memory::table(stretch.len(), trees, 0.0)?;
                predictor.predict(
                    &part,
                    Output::Leaf,
                    0,
                    &mut leaves,
                    team.size() as i32,
                    None,
                )?;
                for (row, leaves) in stretch.zip(leaves.chunks(trees)) {
                    for (tree, &leaf) in model.trees.iter().zip(leaves) {
                        for (output, value) in tree.outputs.clone().zip(tree.values(leaf as usize))
                        {
                            raw[output * rows.len() + first + row] += value;
                        }
                    }
                }
            }
            Ok(())
        },
    )?;
    Ok(raw)
}
