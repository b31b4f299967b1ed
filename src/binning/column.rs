//! The codes of one feature, row by row.

use super::mapper::BinMapper;
use super::source::{BlockRows, Source};
use crate::threads::Team;
use crate::{Result, memory};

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

    fn filled(rows: usize, mapper: &BinMapper, usual: u32, sparse: bool) -> Result<Self> {
        Ok(match mapper.codes() {
            _ if sparse => BinColumn::Sparse {
                rows: Vec::new(),
                codes: Vec::new(),
                usual,
            },
            ..=256 => BinColumn::Bytes(memory::filled(rows, usual as u8)?),
            _ => BinColumn::Words(memory::filled(rows, usual)?),
        })
    }

    fn store(&mut self, at: BlockRows<'_>, block: &[u32]) -> Result<()> {
        fn scatter<T>(codes: &mut [T], at: BlockRows<'_>, block: impl Iterator<Item = T>) {
            match at {
                BlockRows::From(first) => codes[first..]
                    .iter_mut()
                    .zip(block)
                    .for_each(|(c, b)| *c = b),
                BlockRows::Listed(rows) => rows
                    .iter()
                    .zip(block)
                    .for_each(|(&r, b)| codes[r as usize] = b),
            }
        }
        match self {
            BinColumn::Bytes(codes) => scatter(codes, at, block.iter().map(|&code| code as u8)),
            BinColumn::Words(codes) => scatter(codes, at, block.iter().copied()),
            BinColumn::Sparse { rows, codes, usual } => {
                let unusual = || {
                    block
                        .iter()
                        .enumerate()
                        .filter(|(_, code)| **code != *usual)
                };
                let more = unusual().count();
                memory::reserve(rows, more)?;
                memory::reserve(codes, more)?;
                for (index, &code) in unusual() {
                    rows.push(at.row(index) as u32);
                    codes.push(code);
                }
            }
        }
        Ok(())
    }
}

/// Encodes a source's features, each with its mapper, and sparsely if that is asked for.
pub fn encode<'m>(
    team: &Team<'_>,
    source: &Source<'_>,
    plan: impl Fn(usize) -> (&'m BinMapper, bool) + Sync,
) -> Result<Vec<BinColumn>> {
    let groups = team.map(source.groups(team, 0..source.features.len()), |group| {
        let empty = |index: usize| {
            let (mapper, sparse) = plan(index);
            BinColumn::filled(
                source.rows(),
                mapper,
                mapper.code(source.absent(index)),
                sparse,
            )
        };
        let mut columns = memory::try_collect(group.clone().map(empty))?;
        let mut block = Vec::new();
        source.visit(team, group.clone(), &mut |index, at, values| {
            block.resize(values.len(), 0);
            plan(group.start + index).0.encode(values, &mut block);
            columns[index].store(at, &block)
        })?;
        for column in &mut columns {
            if let BinColumn::Sparse { rows, codes, .. } = column {
                rows.shrink_to_fit();
                codes.shrink_to_fit();
            }
        }
        Ok(columns)
    })?;
    memory::concat(groups)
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
