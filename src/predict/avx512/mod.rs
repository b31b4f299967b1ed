//! The steps of block scoring that AVX-512's permutes do faster than the portable code.

mod leaves;
mod rank;
mod tile;

use super::flat::FlatModel;
use super::mask::{BLOCK, Mask};
use super::sliced::Trees;
use super::source::{Matrix, Reader};
use crate::{Result, memory};
use fearless_simd::{Avx512, Level};
use leaves::LeafTables;
use rank::{Floats, Pivots};
use tile::{TILE, Tile};

/// What these steps add to a model's layout.
pub struct Layout {
    simd: Avx512,
    pub leaves: LeafTables,
    /// For each numeric column whose thresholds fit in registers.
    pivots: Vec<Option<Pivots>>,
}

impl Layout {
    /// None at other levels.
    pub fn new(level: Level, flat: &FlatModel<'_>, trees: &Trees) -> Result<Option<Self>> {
        let Some(simd) = level.as_avx512() else {
            return Ok(None);
        };
        let pivots =
            memory::try_collect(flat.columns.iter().map(|it| Pivots::new(it.thresholds())))?;
        let leaves = LeafTables::new(trees, flat.model.trees.len())?;
        Ok(Some(Layout {
            simd,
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
    pub fn evaluate(
        &mut self,
        reader: &Reader<'_>,
        column: usize,
        spare: &mut [f64; BLOCK],
        masks: &mut [Mask],
    ) -> bool {
        let simd = self.layout.simd;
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
        self.column.set(simd, spare);
        pivots.evaluate(simd, &self.column, true, masks)
    }
}
