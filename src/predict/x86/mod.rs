//! The steps of block scoring that the permutes of AVX2 and AVX-512 do faster than the portable code.

mod lanes;
mod leaves;
mod rank;
mod tile;

use super::flat::FlatModel;
use super::mask::{BLOCK, Mask};
use super::sliced::Trees;
use super::source::{Matrix, Reader};
use crate::simd::prefetch_address;
use crate::{Result, memory};
use fearless_simd::{Level, Simd};
use rank::{Floats, Pivots, STRIP};
use tile::{PANEL, TILE, Tile};

pub use leaves::LeafTables;

/// Runs a body with the token of a level that has [`lanes::Lanes`].
macro_rules! with_lanes {
    ($level:expr, $simd:ident => $body:expr) => {
        match $level {
            Level::Avx512($simd) => $body,
            Level::Avx2($simd) => $body,
            _ => unreachable!("other levels have no layout"),
        }
    };
}

/// What these steps add to a model's layout.
pub struct Layout {
    level: Level,
    /// With AVX-512, unless the trees are shared and wide or large.
    pub leaves: Option<LeafTables>,
    /// For each numeric column whose thresholds fit in registers.
    pivots: Vec<Option<Pivots>>,
}

impl Layout {
    /// None at other levels.
    pub fn new(level: Level, flat: &FlatModel<'_>, trees: &Trees) -> Result<Option<Self>> {
        if level.as_avx2().is_none() {
            return Ok(None);
        }
        let pivots =
            memory::try_collect(flat.columns.iter().map(|it| Pivots::new(it.thresholds())))?;
        let leaves = match level.as_avx512() {
            Some(token) => LeafTables::new(token, trees, flat.model)?,
            None => None,
        };
        Ok(Some(Layout {
            level,
            leaves,
            pivots,
        }))
    }

    /// [`Pivots::search`], for a column that has them.
    #[inline(always)]
    fn search(
        &self,
        column: usize,
        values: (&Floats, bool),
        strip: usize,
        masks: &mut [Mask],
    ) -> bool {
        (self.pivots[column].as_ref()).is_some_and(
            |pivots| with_lanes!(self.level, simd => pivots.search(simd, values, strip, masks)),
        )
    }
}

/// What became of a column when the matrix was searched.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    /// It is not in such a matrix.
    Apart,
    Done,
    /// Floats could not tell a value from a threshold.
    Tied,
}

/// One thread's buffers for evaluating numeric columns, in one call.
pub struct Ranker<'a> {
    layout: &'a Layout,
    tiles: Vec<Tile>,
    /// For a column that is not in a row-major matrix.
    apart: Floats,
    /// By column; empty before the first block.
    searches: Vec<Search>,
    /// The columns that lie in a row-major matrix, and their places in its rows.
    in_matrix: Vec<(usize, usize)>,
    /// The first place of each tile that holds any of them.
    firsts: Vec<usize>,
    /// The cache lines that they take up in a strip, as offsets in order of address.
    lines: Vec<isize>,
}

impl<'a> Ranker<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Ranker {
            layout,
            tiles: Vec::new(),
            apart: Floats::ZERO,
            searches: Vec::new(),
            in_matrix: Vec::new(),
            firsts: Vec::new(),
            lines: Vec::new(),
        }
    }

    fn survey(&mut self, reader: &Reader<'_>, matrix: Matrix<'_>) -> Result<()> {
        let searched = self.layout.pivots.iter().enumerate();
        let places = searched.filter_map(|(column, pivots)| {
            Some((column, pivots.as_ref().and(reader.place_in_matrix(column))?))
        });
        self.in_matrix = memory::collect(places)?;
        self.searches = memory::filled(self.layout.pivots.len(), Search::Apart)?;
        self.firsts = memory::collect(self.in_matrix.iter().map(|it| it.1 / TILE * TILE))?;
        self.firsts.dedup();
        self.tiles = memory::filled(self.firsts.len().min(PANEL), [Floats::ZERO; TILE])?;
        let (_, stride, size) = matrix.addresses();
        let mut lines = memory::collect(self.in_matrix.iter().map(|it| it.1 * size / 64 * 64))?;
        lines.dedup();
        self.lines = memory::with_capacity(STRIP * lines.len())?;
        for row in 0..STRIP as isize {
            let offset = |&line: &usize| row.wrapping_mul(stride).wrapping_add_unsigned(line);
            self.lines.extend(lines.iter().map(offset));
        }
        Ok(())
    }

    /// Searches the columns of a row-major matrix, if the reader has one. It goes a strip of rows
    /// at a time, since memory is several times faster when it is read in order.
    pub fn search_matrix(
        &mut self,
        reader: &Reader<'_>,
        first_masks: &[usize],
        masks: &mut [Mask],
    ) -> Result<()> {
        let Some(matrix) = reader.matrix() else {
            return Ok(());
        };
        if self.searches.is_empty() {
            self.survey(reader, matrix)?;
        }
        let (rows, (start, stride, size)) = (reader.rows(), matrix.addresses());
        let per_column = self.lines.len().div_ceil(self.in_matrix.len().max(1));
        for (strip, top) in rows.clone().step_by(STRIP).enumerate() {
            let next = start.wrapping_offset(stride.wrapping_mul((top + STRIP) as isize));
            let mut lines = self.lines.chunks(per_column.max(1));
            let tiles = self.in_matrix.chunk_by(|a, b| a.1 / TILE == b.1 / TILE);
            for (index, columns) in tiles.enumerate() {
                let within = index % PANEL;
                if within == 0 {
                    let place = (top..rows.end.min(top + STRIP), &self.firsts[index..]);
                    with_lanes!(self.layout.level, simd => tile::read(simd, matrix, place, &mut self.tiles));
                }
                for &(column, at) in columns {
                    for &line in lines.next().unwrap_or_default() {
                        prefetch_address::<false, _>(next.wrapping_offset(line));
                    }
                    let (values, masks) = (
                        &self.tiles[within][at % TILE],
                        &mut masks[first_masks[column]..],
                    );
                    let is_exact = self
                        .layout
                        .search(column, (values, size == 8), strip, masks);
                    let search = &mut self.searches[column];
                    let is_done = is_exact && (strip == 0 || *search == Search::Done);
                    *search = if is_done { Search::Done } else { Search::Tied };
                }
            }
        }
        Ok(())
    }

    /// Fills a column's masks, or says that the portable code must. `spare` is overwritten.
    #[inline(always)]
    pub fn evaluate<S: Simd>(
        &mut self,
        simd: S,
        (reader, column): (&Reader<'_>, usize),
        spare: &mut [f64; BLOCK],
        masks: &mut [Mask],
    ) -> bool {
        let (Some(pivots), Some(_)) = (&self.layout.pivots[column], simd.level().as_avx2()) else {
            return false;
        };
        let search = *self.searches.get(column).unwrap_or(&Search::Apart);
        if search == Search::Apart {
            let (rows, floats) = (reader.rows().len(), &mut self.apart);
            reader.read(column, &mut spare[..rows]);
            for (strip, doubles) in spare.as_chunks::<STRIP>().0[..rows.div_ceil(STRIP)]
                .iter()
                .enumerate()
            {
                for (float, double) in floats.0.iter_mut().zip(doubles) {
                    *float = *double as f32;
                }
                if !self.layout.search(column, (floats, true), strip, masks) {
                    return false;
                }
            }
        }
        if search != Search::Tied {
            pivots.expand(simd, masks);
        }
        search != Search::Tied
    }
}
