//! The steps of block scoring that the permutes of AVX2 and AVX-512 do faster than the portable code.

mod lanes;
mod leaves;
mod rank;
mod tile;

use super::flat::FlatModel;
use super::mask::{BLOCK, Mask};
use super::sliced::Trees;
use super::source::{Matrix, Reader};
use crate::{Result, memory};
use fearless_simd::Level;
use lanes::Lanes;
use leaves::LeafTables;
use rank::{Floats, Pivots};
use tile::{TILE, Tile};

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
            Some(_) => LeafTables::new(trees, flat.model)?,
            None => None,
        };
        Ok(Some(Layout {
            level,
            leaves,
            pivots,
        }))
    }
}

/// One thread's buffers for evaluating numeric columns.
pub struct Ranker<'a> {
    layout: &'a Layout,
    tile: Tile,
    column: Box<Floats>,
}

impl<'a> Ranker<'a> {
    pub fn new(layout: &'a Layout) -> Result<Self> {
        let (tile, column) = (Tile::new()?, Box::new(Floats([0.0; BLOCK])));
        Ok(Ranker {
            layout,
            tile,
            column,
        })
    }

    /// Fills a column's masks, or says that the portable code must. `spare` is overwritten.
    #[inline(always)]
    pub fn evaluate(
        &mut self,
        reader: &Reader<'_>,
        column: usize,
        spare: &mut [f64; BLOCK],
        masks: &mut [Mask],
    ) -> bool {
        match self.layout.level {
            Level::Avx512(simd) => self.evaluate_with(simd, reader, column, spare, masks),
            Level::Avx2(simd) => self.evaluate_with(simd, reader, column, spare, masks),
            _ => false,
        }
    }

    #[inline(always)]
    fn evaluate_with<L: Lanes>(
        &mut self,
        simd: L,
        reader: &Reader<'_>,
        column: usize,
        spare: &mut [f64; BLOCK],
        masks: &mut [Mask],
    ) -> bool {
        let Some(pivots) = &self.layout.pivots[column] else {
            return false;
        };
        if let Some((matrix, at)) = reader.row_major(column) {
            let columns = self.tile.read(simd, matrix, reader.rows(), at / TILE);
            return pivots.evaluate(
                simd,
                &columns[at % TILE],
                matches!(matrix, Matrix::Doubles(_)),
                masks,
            );
        }
        reader.read(column, &mut spare[..reader.rows().len()]);
        for (float, double) in self.column.0.iter_mut().zip(&*spare) {
            *float = *double as f32;
        }
        pivots.evaluate(simd, &self.column, true, masks)
    }
}
