//! The rows of a binned table that one fit trains on, and its validation rows beside them.

use super::column::{self, BinColumn};
use super::mapper::BinMapper;
use super::source::Source;
use super::table::{BinnedTable, FeatureGroup};
use crate::data::Inputs;
use crate::model::{Levels, Schema};
use crate::threads::Team;
use crate::{Result, memory};
use std::sync::Arc;

/// Some of a table's rows, which a fit numbers from 0.
pub struct Subset {
    /// The table's number for each of the fit's rows, ascending.
    pub table_rows: Vec<u32>,
    /// The fit's number for each of those.
    pub fit_rows: Vec<u32>,
}

/// What a fit sees of a table.
pub struct BinnedRows {
    table: Arc<BinnedTable>,
    /// Its training rows, unless they are all.
    pub subset: Option<Subset>,
    /// Mappers that name only the levels of those rows. They replace the table's, by place.
    own_mappers: Vec<Option<BinMapper>>,
    valid: Vec<BinColumn>,
}

impl BinnedRows {
    /// All rows of a table.
    pub fn whole(table: Arc<BinnedTable>) -> Self {
        BinnedRows {
            table,
            subset: None,
            own_mappers: Vec::new(),
            valid: Vec::new(),
        }
    }

    /// Some ascending rows of a table that was made with the schema `all`. They hold the levels in `own`.
    pub fn part(
        team: &Team<'_>,
        table: Arc<BinnedTable>,
        table_rows: Vec<u32>,
        [own, all]: [&Schema; 2],
    ) -> Result<Self> {
        let mut fit_rows = memory::filled(table.columns.rows, 0)?;
        (0..)
            .zip(&table_rows)
            .for_each(|(own, &row)| fit_rows[row as usize] = own);
        let own_mappers = team.map(&table.features, |&feature| {
            let levels = [own, all].map(|schema| schema.features[feature as usize].levels());
            let [Some(own), Some(all)] = levels else {
                return Ok(None);
            };
            let (mapper, column) = (table.columns.mapper(feature), table.columns.column(feature));
            let mut bin_rows = memory::filled(mapper.codes(), 0)?;
            (table_rows.iter()).for_each(|&row| bin_rows[column.code(row) as usize] += 1);
            let bins = own
                .codes_in(all)?
                .into_iter()
                .map(|level| mapper.code(level.into()));
            mapper
                .for_some_rows(memory::collect(bins)?, &bin_rows)
                .map(Some)
        })?;
        let subset = Some(Subset {
            table_rows,
            fit_rows,
        });
        Ok(BinnedRows {
            table,
            subset,
            own_mappers,
            valid: Vec::new(),
        })
    }

    /// Encodes the validation rows.
    pub fn set_valid(&mut self, team: &Team<'_>, inputs: &Inputs<'_>) -> Result<()> {
        let features = &self.table.features;
        self.valid = column::encode(team, &Source::new(team, inputs, features)?, |index| {
            (
                self.mapper(features[index]),
                self.column(features[index]).usual().is_some(),
            )
        })?;
        Ok(())
    }

    /// Whether every distinct value has a bin of its own.
    pub fn is_exact(&self) -> bool {
        self.table.is_exact
    }

    /// The rows of the whole table.
    pub fn table_rows(&self) -> usize {
        self.table.columns.rows
    }

    /// The number of features, with or without entries.
    pub fn features(&self) -> usize {
        self.table.columns.places.len()
    }

    /// The features that vary, in no particular order.
    pub fn searched(&self) -> impl Iterator<Item = u32> {
        self.groups().iter().flat_map(|group| {
            let listed = if let FeatureGroup::Sorted(lists) = group {
                &lists.features[..]
            } else {
                &[]
            };
            (group.slots().iter().map(|slot| slot.feature)).chain(listed.iter().map(|list| list.0))
        })
    }

    /// The features that vary, as they are stored for finding splits.
    pub fn groups(&self) -> &[FeatureGroup] {
        &self.table.groups
    }

    /// The mapper of a feature in one of the groups.
    #[inline]
    pub fn mapper(&self, feature: u32) -> &BinMapper {
        let place = self.table.columns.places[feature as usize] as usize;
        let own = self.own_mappers.get(place).and_then(Option::as_ref);
        own.unwrap_or(&self.table.columns.mappers[place])
    }

    /// Such a feature's codes in the table.
    pub fn column(&self, feature: u32) -> &BinColumn {
        self.table.columns.column(feature)
    }

    /// Whether it is missing in any row of the table.
    pub fn has_missing(&self, feature: u32) -> bool {
        self.table.has_missing[self.table.columns.places[feature as usize] as usize]
    }

    /// Its codes in the validation rows.
    pub fn valid_column(&self, feature: u32) -> &BinColumn {
        &self.valid[self.table.columns.places[feature as usize] as usize]
    }

    /// Whether any feature has so many levels that their effects are shrunk.
    pub fn has_many_levels(&self) -> bool {
        (self.table.features.iter()).any(|&feature| self.mapper(feature).many_levels().is_some())
    }

    /// A hash of the codes of one of the fit's rows.
    pub fn fingerprint(&self, row: usize) -> u64 {
        let subset = self.subset.as_ref();
        (self.table).fingerprint(subset.map_or(row as u32, |subset| subset.table_rows[row]))
    }
}

impl Levels {
    /// The code in `all` of each of these levels, which are some of those, in the same order.
    pub(crate) fn codes_in(&self, all: &Levels) -> Result<Vec<u32>> {
        fn find<T: PartialEq>(own: &[T], all: &[T]) -> Result<Vec<u32>> {
            let mut all = all.iter().zip(0..);
            memory::collect(
                own.iter()
                    .filter_map(|own| Some(all.find(|level| level.0 == own)?.1)),
            )
        }
        match (self, all) {
            (Levels::Names(own), Levels::Names(all)) => find(own, all),
            (Levels::Ids(own), Levels::Ids(all)) => find(own, all),
            _ => memory::collect(0..self.count() as u32),
        }
    }
}
