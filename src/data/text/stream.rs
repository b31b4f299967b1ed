//! A file as a stream: each pass reads its text again.

use super::roles::Field;
use super::scan::{File, Scan, Seal};
use super::table::Store;
use crate::data::stream::{Batches, TakeBatch};
use crate::threads::Team;
use crate::{Result, memory};

pub struct FileBatches {
    pub file: Box<File>,
    /// The features, with their formats settled.
    pub fields: Vec<Field>,
    pub seals: Vec<Seal>,
}

impl Batches for FileBatches {
    fn scan(&self, team: &Team<'_>, cols: &[u32], take: &mut TakeBatch<'_>) -> Result<()> {
        let blame = |error| self.file.source.blame(error);
        let fields = memory::collect(cols.iter().map(|&col| &self.fields[col as usize]))?;
        let scan = Scan::new(&self.file, Some(&self.seals)).map_err(blame)?;
        loop {
            let parts = scan.round(team, &fields, &[]).map_err(blame)?;
            if parts.is_empty() {
                return Ok(());
            }
            let rows = parts.iter().map(|part| part.rows).sum();
            let columns = team.map(fields.iter().enumerate(), |(at, field)| {
                let mut store = Store::new(field, rows)?;
                (parts.iter()).try_for_each(|part| store.add(&part.pieces[at], true))?;
                Ok(store.into_column(field, false))
            })?;
            drop(parts);
            take(rows, columns)?;
        }
    }
}
