//! Counts the values that match no level of a model. They score as missing, so a column in another
//! case or spelling would otherwise go unnoticed.

use super::column::BLOCK_ROWS;
use super::{Dataset, Inputs, Storage, id_text, names};
use crate::Result;
use crate::model::Schema;
use crate::suggest::brief;
use std::collections::BTreeMap;

/// For each feature that has new levels: the rows with one, and the start of the first.
#[derive(Debug, Default)]
pub struct NewLevels(pub BTreeMap<usize, (usize, String)>);

impl NewLevels {
    /// Adds those of a table or a stream. Sparse data is passed over.
    pub fn add(&mut self, data: &Dataset<'_>, schema: &Schema, n_jobs: i32) -> Result<()> {
        let features = (schema.features.iter().enumerate())
            .filter(|(_, feature)| feature.kind.levels().is_some() && !feature.zero_is_missing);
        if features.clone().next().is_none() || matches!(data.storage, Storage::Sparse(_)) {
            return Ok(());
        }
        data.for_each_batch(n_jobs, None, &mut |_, batch| {
            let inputs = batch.bind(schema)?;
            (features.clone()).for_each(|(index, _)| self.add_feature(&inputs, index));
            Ok(())
        })
    }

    fn add_feature(&mut self, inputs: &Inputs<'_>, feature: usize) {
        let column = inputs.data.column(inputs.column_of(feature));
        let mut codes = [0.0; BLOCK_ROWS];
        for first in (0..inputs.rows()).step_by(BLOCK_ROWS) {
            let codes = &mut codes[..BLOCK_ROWS.min(inputs.rows() - first)];
            inputs.read_column(feature, first, codes);
            for (row, _) in (first..).zip(&*codes).filter(|it| it.1.is_nan()) {
                // This is not called for a cell that is itself missing.
                column.read_with(inputs.data.stored_rows(row, 1), &mut [0.0], |cell| {
                    let name = column.dictionary().map(|it| names::trim(it.name(cell)));
                    if name != Some("") {
                        let text = || name.map_or_else(|| id_text(cell), brief);
                        self.0.entry(feature).or_insert_with(|| (0, text())).0 += 1;
                    }
                    0.0
                });
            }
        }
    }
}
