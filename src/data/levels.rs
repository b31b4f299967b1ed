//! Finds the features of a data set, and the levels of the categorical ones.

use super::column::{Column, Dictionary};
use super::regroup::regroup;
use super::sparse::{Compressed, Layout, Selection};
use super::{Dataset, Element, Storage, names, rule};
use crate::model::{Feature, LevelId, Levels, Schema};
use crate::params::{FeatureFinder, FeatureRef};
use crate::threads::Team;
use crate::{Error, Result, memory};
use foldhash::HashMap;

const BLOCK_ROWS: usize = 4096;
/// Whole ids below this are ticked off in a table, which is faster than hashing.
const SMALL_IDS: usize = 1 << 12;

/// The distinct ids of one column.
struct IdSet {
    small: [bool; SMALL_IDS],
    other: HashMap<(u64, i16), ()>,
}

impl IdSet {
    fn new() -> Self {
        IdSet {
            small: [false; SMALL_IDS],
            other: HashMap::default(),
        }
    }

    /// There must be room in `other`.
    #[inline]
    fn insert(&mut self, id: LevelId) {
        match rule::index_below(id.nearest, SMALL_IDS) {
            Some(index) => self.small[index] = true,
            None if id.nearest.is_nan() => {}
            None => drop(self.other.insert((id.nearest.to_bits(), id.rest), ())),
        }
    }

    fn into_levels(self) -> Result<Levels> {
        let small = (0..SMALL_IDS as u32)
            .filter(|&id| self.small[id as usize])
            .map(u32::to_id);
        let other = self.other.keys().map(|&(bits, rest)| LevelId {
            nearest: f64::from_bits(bits),
            rest,
        });
        let mut ids = memory::collect(small.chain(other))?;
        ids.shrink_to_fit();
        ids.sort_unstable_by(|a, b| a.nearest.total_cmp(&b.nearest).then(a.rest.cmp(&b.rest)));
        Ok(Levels::Ids(ids))
    }
}

fn copy_all<'n>(texts: impl ExactSizeIterator<Item = &'n str>) -> Result<Vec<String>> {
    let mut copies = memory::with_capacity(texts.len())?;
    for text in texts {
        copies.push(names::copy(text)?);
    }
    Ok(copies)
}

impl Dataset<'_> {
    /// The features, with the levels seen in these rows, sorted. Text and coded columns are
    /// categorical, and so are those that `categorical` lists.
    pub fn schema(&self, categorical: &[FeatureRef]) -> Result<Schema> {
        self.schema_with(categorical, &Team::new(1, None))
    }

    /// [`Dataset::schema`], in parallel and open to cancelling.
    pub(crate) fn schema_with(
        &self,
        categorical: &[FeatureRef],
        team: &Team<'_>,
    ) -> Result<Schema> {
        if self.cols == 0 {
            return Err(Error::Data("the table has no columns".into()));
        }
        let finder = FeatureFinder::new("categorical_features", self.cols, self.feature_names());
        let listed = categorical
            .iter()
            .map(|feature| finder.find(feature).map(|col| col as u32));
        let mut cols = listed.collect::<Result<Vec<u32>>>()?;
        if let Storage::Table(columns) = &self.storage {
            cols.extend(
                (0..self.cols as u32).filter(|&col| columns[col as usize].dictionary().is_some()),
            );
        }
        cols.sort_unstable();
        cols.dedup();
        let levels = match &self.storage {
            _ if cols.is_empty() => Vec::new(),
            Storage::Sparse(matrix) => self.sparse_ids(matrix, &cols, team)?,
            _ => team.map(&cols, |&col| {
                let column = self.column(col as usize);
                match column.dictionary() {
                    Some(dictionary) => self.names_seen(&column, dictionary, team),
                    None => self.ids_seen(&column, team),
                }
            })?,
        };
        let mut features = memory::filled(self.cols, Feature::default())?;
        for (col, levels) in cols.into_iter().zip(levels) {
            features[col as usize].kind = crate::model::Kind::Categorical(levels);
        }
        let names = copy_all(self.feature_names().iter().map(String::as_str))?;
        Ok(Schema {
            features,
            names,
            absent_is_missing: false,
        })
    }

    /// Shows `visit` each value that is not missing, of up to [`BLOCK_ROWS`] rows from `first`.
    fn visit_block(&self, column: &Column<'_>, first: usize, mut visit: impl FnMut(LevelId)) {
        let len = BLOCK_ROWS.min(self.rows - first);
        column.read_with(
            self.stored_rows(first, len),
            &mut [0.0; BLOCK_ROWS][..len],
            |id| {
                visit(id);
                0.0
            },
        );
    }

    fn names_seen(
        &self,
        column: &Column<'_>,
        dictionary: &Dictionary,
        team: &Team<'_>,
    ) -> Result<Levels> {
        let mut seen = memory::filled(dictionary.names.len(), false)?;
        for first in (0..self.rows).step_by(BLOCK_ROWS) {
            team.check()?;
            self.visit_block(column, first, |id| {
                if let Some(index) = dictionary.index(id.nearest) {
                    seen[index] = true;
                }
            });
        }
        let used = dictionary.names.iter().zip(seen).filter(|&(_, seen)| seen);
        let used = used
            .map(|(name, _)| names::trim(name))
            .filter(|name| !name.is_empty());
        // Most comparisons are settled by the first bytes, without following the pointer.
        let mut levels = memory::collect(used.map(|name| (leading_bytes(name), name)))?;
        team.check()?;
        levels.sort_unstable();
        team.check()?;
        levels.dedup();
        copy_all(levels.into_iter().map(|(_, name)| name)).map(Levels::Names)
    }

    fn ids_seen(&self, column: &Column<'_>, team: &Team<'_>) -> Result<Levels> {
        let mut ids = IdSet::new();
        for first in (0..self.rows).step_by(BLOCK_ROWS) {
            team.check()?;
            names::reserve(&mut ids.other, BLOCK_ROWS.min(self.rows))?;
            self.visit_block(column, first, |id| ids.insert(id));
        }
        ids.into_levels()
    }

    fn sparse_ids(
        &self,
        matrix: &Compressed<'_>,
        cols: &[u32],
        team: &Team<'_>,
    ) -> Result<Vec<Levels>> {
        let selection = Selection::new(matrix, self.picked.as_deref(), Some(cols))?;
        let columns = regroup(&selection, Layout::Csc, team, |_, cell| Some(cell))?;
        team.map(columns.offsets.windows(2), |span| {
            let cells = &columns.values[span[0]..span[1]];
            let mut ids = IdSet::new();
            if cells.len() < self.rows {
                ids.insert(0.to_id());
            }
            for block in cells.chunks(BLOCK_ROWS) {
                team.check()?;
                names::reserve(&mut ids.other, block.len())?;
                block
                    .iter()
                    .for_each(|&cell| ids.insert(matrix.values.dtype().cell_id(cell)));
            }
            ids.into_levels()
        })
    }
}

/// A number that sorts as the start of the text does.
fn leading_bytes(text: &str) -> u128 {
    let mut bytes = [0; 16];
    let len = text.len().min(bytes.len());
    bytes[..len].copy_from_slice(&text.as_bytes()[..len]);
    u128::from_be_bytes(bytes)
}
