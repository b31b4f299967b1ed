//! The codes of one feature, row by row.

use super::Binner;
use super::source::{BlockRows, Source};
use crate::threads::Team;
use crate::{Result, memory};

/// One feature's codes.
pub enum Column {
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

impl Column {
    /// The code of a row.
    pub fn code(&self, row: u32) -> u32 {
        match self {
            Column::Bytes(codes) => codes[row as usize].into(),
            Column::Words(codes) => codes[row as usize],
            Column::Sparse { rows, codes, usual } => rows
                .binary_search(&row)
                .map_or(*usual, |index| codes[index]),
        }
    }

    /// The number of codes that it stores.
    pub fn stored(&self) -> usize {
        match self {
            Column::Bytes(codes) => codes.len(),
            Column::Words(codes) | Column::Sparse { codes, .. } => codes.len(),
        }
    }

    /// The code of the rows that it does not store.
    pub fn usual(&self) -> Option<u32> {
        match self {
            Column::Sparse { usual, .. } => Some(*usual),
            _ => None,
        }
    }

    /// Visits each stored row and its code, in order of row.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(u32, u32)) {
        match self {
            Column::Bytes(codes) => (0..).zip(codes).for_each(|(row, &c)| visit(row, c.into())),
            Column::Words(codes) => (0..).zip(codes).for_each(|(row, &c)| visit(row, c)),
            Column::Sparse { rows, codes, .. } => {
                rows.iter().zip(codes).for_each(|(&row, &c)| visit(row, c));
            }
        }
    }

    fn filled(rows: usize, binner: &Binner, usual: u32, sparse: bool) -> Result<Self> {
        Ok(match binner.codes() {
            _ if sparse => Column::Sparse {
                rows: Vec::new(),
                codes: Vec::new(),
                usual,
            },
            ..=256 => Column::Bytes(memory::filled(rows, usual as u8)?),
            _ => Column::Words(memory::filled(rows, usual)?),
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
            Column::Bytes(codes) => scatter(codes, at, block.iter().map(|&code| code as u8)),
            Column::Words(codes) => scatter(codes, at, block.iter().copied()),
            Column::Sparse { rows, codes, usual } => {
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

/// Encodes every feature, those marked `sparse` as such.
pub fn encode(
    team: &Team<'_>,
    source: &Source<'_>,
    binners: &[Binner],
    sparse: &[bool],
) -> Result<Vec<Column>> {
    let groups = team.map(source.groups(team, 0..binners.len()), |group| {
        let empty = |feature: usize| {
            let usual = binners[feature].code(source.absent(feature));
            Column::filled(source.rows(), &binners[feature], usual, sparse[feature])
        };
        let mut columns = group.clone().map(empty).collect::<Result<Vec<_>>>()?;
        let mut block = Vec::new();
        source.visit(team, group.clone(), &mut |index, at, values| {
            block.resize(values.len(), 0);
            binners[group.start + index].encode(values, &mut block);
            columns[index].store(at, &block)
        })?;
        for column in &mut columns {
            if let Column::Sparse { rows, codes, .. } = column {
                rows.shrink_to_fit();
                codes.shrink_to_fit();
            }
        }
        Ok(columns)
    })?;
    Ok(groups.into_iter().flatten().collect())
}
