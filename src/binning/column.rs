//! The codes of one feature, row by row.

use super::mapper::BinMapper;
use super::source::{BlockRows, Source};
use crate::threads::Team;
use crate::{Error, Result, memory};

/// One feature's codes.
pub enum BinColumn {
    /// A code for each row, where there are at most 256.
    Bytes(Vec<u8>),
    /// A code for each row, where there are more.
    Words(Vec<u32>),
    /// The rows whose code is not the usual one.
    Sparse {
        /// Those rows, ascending.
        rows: Vec<u32>,
        /// Their codes.
        codes: Vec<u32>,
        /// The code of every other row.
        usual: u32,
    },
}

impl BinColumn {
    /// The code of a row.
    pub fn code(&self, row: u32) -> u32 {
        match self {
            BinColumn::Bytes(codes) => codes[row as usize].into(),
            BinColumn::Words(codes) => codes[row as usize],
            BinColumn::Sparse { rows, codes, usual } => rows
                .binary_search(&row)
                .map_or(*usual, |index| codes[index]),
        }
    }

    /// The number of codes that it stores.
    pub fn stored(&self) -> usize {
        match self {
            BinColumn::Bytes(codes) => codes.len(),
            BinColumn::Words(codes) | BinColumn::Sparse { codes, .. } => codes.len(),
        }
    }

    /// The code of the rows that it does not store.
    pub fn usual(&self) -> Option<u32> {
        match self {
            BinColumn::Sparse { usual, .. } => Some(*usual),
            _ => None,
        }
    }

    /// Visits each stored row and its code, in order of row.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(u32, u32)) {
        match self {
            BinColumn::Bytes(codes) => (0..).zip(codes).for_each(|(row, &c)| visit(row, c.into())),
            BinColumn::Words(codes) => (0..).zip(codes).for_each(|(row, &c)| visit(row, c)),
            BinColumn::Sparse { rows, codes, .. } => {
                rows.iter().zip(codes).for_each(|(&row, &c)| visit(row, c));
            }
        }
    }

    /// A column of no rows, with room for so many.
    fn empty(rows: usize, mapper: &BinMapper, usual: Option<u32>) -> Result<Self> {
        Ok(match (usual, mapper.codes()) {
            (Some(usual), _) => BinColumn::Sparse {
                rows: Vec::new(),
                codes: Vec::new(),
                usual,
            },
            (None, ..=256) => BinColumn::Bytes(memory::with_capacity(rows)?),
            (None, _) => BinColumn::Words(memory::with_capacity(rows)?),
        })
    }

    /// Gives the code `usual` to further rows of a dense column, until it has so many.
    fn pad(&mut self, rows: usize, usual: u32) {
        match self {
            BinColumn::Bytes(codes) => codes.resize(rows, usual as u8),
            BinColumn::Words(codes) => codes.resize(rows, usual),
            BinColumn::Sparse { .. } => {}
        }
    }

    /// Stores a block's codes. Listed rows of a dense column must have been padded.
    fn store(&mut self, at: BlockRows<'_>, block: &[u32]) -> Result<()> {
        fn put<T>(codes: &mut Vec<T>, at: BlockRows<'_>, block: impl Iterator<Item = T>) {
            match at {
                BlockRows::From(_) => codes.extend(block),
                BlockRows::Listed(rows) => {
                    (rows.iter().zip(block)).for_each(|(&row, code)| codes[row as usize] = code)
                }
            }
        }
        match self {
            BinColumn::Bytes(codes) => put(codes, at, block.iter().map(|&code| code as u8)),
            BinColumn::Words(codes) => put(codes, at, block.iter().copied()),
            BinColumn::Sparse { rows, codes, usual } => {
                for (index, &code) in block.iter().enumerate().filter(|(_, code)| *code != usual) {
                    memory::push(rows, at.row(index) as u32)?;
                    memory::push(codes, code)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the rows that come next, which are stored in the same way.
    fn append(&mut self, more: BinColumn) -> Result<()> {
        match (self, more) {
            (BinColumn::Bytes(codes), BinColumn::Bytes(more)) => memory::extend(codes, more),
            (BinColumn::Words(codes), BinColumn::Words(more)) => memory::extend(codes, more),
            (
                BinColumn::Sparse { rows, codes, .. },
                BinColumn::Sparse {
                    rows: later,
                    codes: more,
                    ..
                },
            ) => memory::extend(rows, later).and_then(|()| memory::extend(codes, more)),
            _ => Err(Error::Internal("a column changed its storage".into())),
        }
    }
}

/// Encodes a source's features, each with its mapper, and sparsely if that is asked for.
pub fn encode<'m>(
    team: &Team<'_>,
    source: &Source<'_>,
    plan: impl Fn(usize) -> (&'m BinMapper, bool) + Sync,
) -> Result<Vec<BinColumn>> {
    let empty = |&index: &usize, rows: &std::ops::Range<usize>| {
        // The first stretch has room for the others.
        let room = if rows.start == 0 {
            source.rows()
        } else {
            rows.len()
        };
        let (mapper, is_sparse) = plan(index);
        let usual = mapper.code(source.absent(index));
        let mut column = BinColumn::empty(room, mapper, is_sparse.then_some(usual))?;
        column.pad(if source.is_sparse() { room } else { 0 }, usual);
        Ok(column)
    };
    let adder = || {
        let (mut block, plan) = (Vec::new(), &plan);
        move |&index: &usize, column: &mut BinColumn, at: BlockRows<'_>, values: &[f64]| {
            block.resize(values.len(), 0);
            plan(index).0.encode(values, &mut block);
            column.store(at, &block)
        }
    };
    let all = memory::collect(0..source.features.len())?;
    let mut columns = source.fold(
        team,
        (&all, |&index| index),
        empty,
        adder,
        BinColumn::append,
    )?;
    for column in &mut columns {
        if let BinColumn::Sparse { rows, codes, .. } = column {
            (*rows, *codes) = (memory::to_vec(rows)?, memory::to_vec(codes)?);
        }
    }
    Ok(columns)
}

/// The features that have any entries, each with its mapper and its codes.
pub struct Columns {
    pub rows: usize,
    /// For each feature, its index in the lists below; beyond them if it has no entries.
    pub places: Vec<u32>,
    pub mappers: Vec<BinMapper>,
    pub columns: Vec<BinColumn>,
}

impl Columns {
    pub fn mapper(&self, feature: u32) -> &BinMapper {
        &self.mappers[self.places[feature as usize] as usize]
    }

    pub fn codes(&self, feature: u32) -> usize {
        self.mapper(feature).codes()
    }

    pub fn column(&self, feature: u32) -> &BinColumn {
        &self.columns[self.places[feature as usize] as usize]
    }
}

/// Cuts `items` into about `runs` consecutive runs of equal total size.
pub fn even_runs<T>(items: &[T], runs: usize, size: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let share = items.iter().map(&size).sum::<usize>().div_ceil(runs.max(1));
    let mut filled = 0;
    let ends_run = |item: &T| {
        filled += size(item);
        filled >= share && (filled = 0, true).1
    };
    items.split_inclusive(ends_run).collect()
}
