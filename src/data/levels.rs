//! Finds the kind of each feature of a data set, and the levels of those that have them.

use super::borrowed::Rows;
use super::column::{BLOCK_ROWS, Column, Dictionary, Meaning, Order};
use super::numeric_text::refuse_amounts;
use super::regroup::regroup;
use super::sparse::{Compressed, Layout, Selection};
use super::{Dataset, Element, Storage, names, order, rule};
use crate::model::{Feature, Kind, LevelId, Levels, Schema};
use crate::params::{FeatureFinder, FeatureRef};
use crate::threads::Team;
use crate::{Error, Result, memory};
use foldhash::HashMap;

/// Whole ids below this are ticked off in a table, which is faster than hashing.
const SMALL_IDS: usize = 1 << 12;

/// The distinct ids of one column.
struct IdSet {
    small: [bool; SMALL_IDS],
    /// No small id is this large.
    small_end: usize,
    other: HashMap<(u64, i16), ()>,
}

impl IdSet {
    fn new() -> Self {
        IdSet {
            small: [false; SMALL_IDS],
            small_end: 0,
            other: HashMap::default(),
        }
    }

    #[inline]
    fn insert(&mut self, id: LevelId) -> Result<()> {
        if let Some(index) = rule::index_below(id.nearest, SMALL_IDS) {
            self.small[index] = true;
            self.small_end = self.small_end.max(index + 1);
        } else if !id.nearest.is_nan() {
            memory::reserve_entries(&mut self.other, 1)?;
            self.other.insert((id.nearest.to_bits(), id.rest), ());
        }
        Ok(())
    }

    fn sorted(&self) -> Result<Vec<LevelId>> {
        let small = (0..self.small_end as u32).filter(|&id| self.small[id as usize]);
        let mut ids = memory::with_capacity(small.clone().count() + self.other.len())?;
        ids.extend(small.map(u32::to_id));
        ids.extend(self.other.keys().map(|&(bits, rest)| LevelId {
            nearest: f64::from_bits(bits),
            rest,
        }));
        ids.sort_unstable_by(LevelId::total_cmp);
        Ok(ids)
    }
}

/// Shows `visit` each value that is not missing, of the `picked` rows or of all.
fn visit_values(
    column: &Column<'_>,
    picked: Option<&[u32]>,
    team: &Team<'_>,
    mut visit: impl FnMut(LevelId) -> Result<()>,
) -> Result<()> {
    let (rows, mut block) = (
        picked.map_or(column.rows(), <[u32]>::len),
        [0.0; BLOCK_ROWS],
    );
    for first in (0..rows).step_by(BLOCK_ROWS) {
        let len = BLOCK_ROWS.min(rows - first);
        let rows = picked.map_or(Rows::From(first), |rows| {
            Rows::Listed(&rows[first..][..len])
        });
        let mut outcome = team.check();
        column.read_with(rows, &mut block[..len], |id| {
            if let Err(error) = visit(id) {
                outcome = Err(error);
            }
            0.0
        });
        outcome?;
    }
    Ok(())
}

/// The distinct values of the `picked` rows or of all, ascending.
pub(super) fn distinct_values(
    column: &Column<'_>,
    picked: Option<&[u32]>,
    team: &Team<'_>,
) -> Result<Vec<LevelId>> {
    let mut ids = IdSet::new();
    visit_values(column, picked, team, |id| ids.insert(id))?;
    ids.sorted()
}

impl Dataset<'_> {
    /// The features. Text and coded columns are categorical unless they are ordered, and so is any
    /// column that `categorical` lists; their levels are those seen in these rows, sorted.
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
        let mut listed = memory::with_capacity(categorical.len())?;
        for feature in categorical {
            listed.push(finder.find(feature)? as u32);
        }
        listed.sort_unstable();
        listed.dedup();
        if let Storage::Stream(stream) = &self.storage {
            return self.schema_of_stream(stream, (categorical, &listed), team);
        }
        let mut features = memory::with_capacity(self.cols)?;
        while features.len() < self.cols {
            team.check()?;
            features.resize(
                self.cols.min(features.len() + (1 << 16)),
                Feature::default(),
            );
        }
        if let Storage::Sparse(matrix) = &self.storage {
            let found = self.sparse_values(matrix, &listed, Some(0.to_id()), team)?;
            for (&col, ids) in listed.iter().zip(found) {
                features[col as usize].kind = Kind::Categorical(Levels::Ids(ids));
            }
        } else {
            let batch = self.cols.div_ceil(64 * team.size());
            team.for_each(features.chunks_mut(batch).enumerate(), |(at, features)| {
                for (col, feature) in (at * batch..).zip(features) {
                    let is_listed = listed.binary_search(&(col as u32)).is_ok();
                    let kind = self.kind(&self.column(col), is_listed, team);
                    feature.kind = kind.map_err(|error| self.blame(col, error))?;
                }
                Ok(())
            })?;
        }
        Ok(Schema {
            features,
            names: memory::copy_texts(self.feature_names().iter().map(String::as_str))?,
            ..Schema::default()
        })
    }

    /// The features' names and sorts, without a look at the rows. Levels are all that are named.
    pub(super) fn outline(&self) -> Result<Schema> {
        let feature = |col| {
            let meaning = match self.storage {
                Storage::Sparse(_) => return Ok(Feature::default()),
                _ => self.column(col).meaning.clone(),
            };
            let kind = match meaning {
                Meaning::Time(scale) => scale.kind(),
                Meaning::Levels(dictionary) => {
                    Kind::Categorical(sorted_names(dictionary.names.iter(), &Team::new(1, None))?)
                }
                _ => Kind::Number,
            };
            Ok(Feature {
                kind,
                ..Feature::default()
            })
        };
        Ok(Schema {
            features: memory::try_collect((0..self.cols).map(feature))?,
            names: memory::copy_texts(self.feature_names().iter().map(String::as_str))?,
            ..Schema::default()
        })
    }

    pub(super) fn kind(
        &self,
        column: &Column<'_>,
        is_listed: bool,
        team: &Team<'_>,
    ) -> Result<Kind> {
        let values = || distinct_values(column, self.picked(), team);
        let is_array = matches!(self.storage, Storage::Dense { .. });
        let levels = match &column.meaning {
            Meaning::Unreadable(cause) => return Err(Error::Data(cause.clone())),
            Meaning::Numbers { .. } if is_listed => Levels::Ids(values()?),
            // An array holds numbers whatever its values, just as a sparse matrix does.
            Meaning::Numbers { .. } if is_array || column.has_values() => return Ok(Kind::Number),
            Meaning::Numbers { .. } => return Ok(Kind::Untyped),
            Meaning::Time(scale) if !is_listed => return Ok(scale.kind()),
            Meaning::Time(scale) => {
                let texts = memory::collect(values()?.into_iter().map(|value| scale.text(value)))?;
                sorted_names(texts.iter(), team)?
            }
            Meaning::Levels(dictionary) if is_listed => {
                self.names_seen(column, dictionary, team)?
            }
            Meaning::Levels(dictionary) if dictionary.order == Order::None => {
                refuse_amounts(column, dictionary)?;
                self.names_seen(column, dictionary, team)?
            }
            // Levels that no row has are kept, as they have a place in the order all the same.
            Meaning::Levels(dictionary) => {
                let names = order::merge(&[&dictionary.names])?;
                let names = names.filter(|_| dictionary.order == Order::Rising);
                let unsettled =
                    "its chunks do not settle one order for its levels: give each the whole list";
                let names = names.ok_or_else(|| Error::Data(unsettled.into()))?;
                return Ok(Kind::Ordered(Levels::Names(names)));
            }
        };
        Ok(Kind::Categorical(levels))
    }

    fn names_seen(
        &self,
        column: &Column<'_>,
        dictionary: &Dictionary,
        team: &Team<'_>,
    ) -> Result<Levels> {
        let mut seen = memory::filled(dictionary.names.len(), false)?;
        visit_values(column, self.picked(), team, |code| {
            if let Some(index) = dictionary.index(code.nearest) {
                seen[index] = true;
            }
            Ok(())
        })?;
        let names = dictionary.names.iter().zip(seen);
        sorted_names(names.filter_map(|(name, seen)| seen.then_some(name)), team)
    }

    /// The distinct values of some sparse columns, ascending. An absent entry counts as `absent`.
    pub(super) fn sparse_values(
        &self,
        matrix: &Compressed<'_>,
        cols: &[u32],
        absent: Option<LevelId>,
        team: &Team<'_>,
    ) -> Result<Vec<Vec<LevelId>>> {
        if cols.is_empty() {
            return Ok(Vec::new());
        }
        let selection = Selection::new(matrix, self.picked(), Some(cols))?;
        let columns = regroup(&selection, Layout::Csc, team, |_, cell| Some(cell))?;
        let mut found = memory::filled(cols.len(), Vec::new())?;
        let batch = cols.len().div_ceil(64 * team.size());
        team.for_each(found.chunks_mut(batch).enumerate(), |(at, found)| {
            for (span, found) in columns.offsets[at * batch..].windows(2).zip(found) {
                let cells = &columns.values[span[0]..span[1]];
                let mut ids = IdSet::new();
                if let Some(absent) = absent.filter(|_| cells.len() < self.rows) {
                    ids.insert(absent)?;
                }
                for block in cells.chunks(BLOCK_ROWS) {
                    team.check()?;
                    let dtype = matrix.values.dtype();
                    (block.iter()).try_for_each(|&cell| ids.insert(dtype.cell_id(cell)))?;
                }
                *found = ids.sorted()?;
            }
            Ok(())
        })?;
        Ok(found)
    }
}

/// The names that are not blank: trimmed, distinct and sorted.
fn sorted_names<'n>(names: impl Iterator<Item = &'n String>, team: &Team<'_>) -> Result<Levels> {
    let names = (names.map(|name| names::trim(name))).filter(|name| !name.is_empty());
    // Most comparisons are settled by the first bytes, without following the pointer.
    let mut levels = memory::collect(names.map(|name| (leading_bytes(name), name)))?;
    team.check()?;
    levels.sort_unstable();
    team.check()?;
    levels.dedup();
    memory::copy_texts(levels.into_iter().map(|(_, name)| name)).map(Levels::Names)
}

/// A number that sorts as the start of the text does.
fn leading_bytes(text: &str) -> u128 {
    let mut bytes = [0; 16];
    let len = text.len().min(bytes.len());
    bytes[..len].copy_from_slice(&text.as_bytes()[..len]);
    u128::from_be_bytes(bytes)
}
