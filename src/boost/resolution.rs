//! How finely a tree of the fast method searches each feature: as finely as it has earned so far.

use crate::binning::{BinColumn, BinMapper, BinnedRows};
use crate::grow::{Resolution, can_coarsen};
use crate::model::Tree;
use crate::random::Key;
use crate::{Result, memory};

/// A feature always has all its bins once it has gained this share of the noise, or of all gains if
/// those are less. Below that its chance falls with its gain, down to the second number.
const FULL_SHARE: f64 = 0.5;
const LEAST_FULL: f64 = 0.03;
/// A feature is always searched once it has this share of the mean gain. Below that its chance falls
/// with its gain, down to the second number, or to that of the third many features among all.
const SEARCHED_SHARE: f64 = 0.5;
const LEAST_SEARCHED: f64 = 0.25;
const FEW_FEATURES: f64 = 100.0;

/// Whether a feature has many levels with few rows each. It is slow to search, and a sample would
/// leave too little of each level.
pub fn is_id(mapper: &BinMapper, rows: usize) -> bool {
    mapper
        .many_levels()
        .is_some_and(|levels| levels * 1000 > rows)
}

/// What splits on each feature have gained in a model's trees.
pub struct FeatureGains {
    by_feature: Vec<f64>,
    total: f64,
    /// How many features vary.
    searched: usize,
    rows: usize,
}

impl FeatureGains {
    pub fn new(binned: &BinnedRows, rows: usize) -> Result<Self> {
        let (by_feature, searched) = (
            memory::filled(binned.features(), 0.0)?,
            binned.searched().count(),
        );
        Ok(FeatureGains {
            by_feature,
            total: 0.0,
            searched,
            rows,
        })
    }

    pub fn add(&mut self, tree: &Tree) {
        for split in tree.splits() {
            self.by_feature[split.feature as usize] += split.gain;
            self.total += split.gain;
        }
    }

    /// One tree's choice. `noise` is the variance of its targets, in the units of a gain.
    pub fn resolution(
        &self,
        binned: &BinnedRows,
        key: Key,
        noise: f64,
        feature: u32,
    ) -> Resolution {
        let (gain, draw) = (self.by_feature[feature as usize], key.draw(feature.into()));
        let uniform = |part: u32| f64::from((draw >> (16 * part)) as u16) / 65536.0;
        let features = self.searched as f64;
        let is_cold = uniform(0) * SEARCHED_SHARE * self.total > gain * features;
        let mapper = binned.mapper(feature);
        let least = if is_id(mapper, self.rows) {
            LEAST_SEARCHED / 2.0
        } else {
            LEAST_SEARCHED.max(FEW_FEATURES / features)
        };
        if is_cold && uniform(1) >= least {
            return Resolution::Skipped;
        }
        let is_fine = matches!(
            (mapper, binned.column(feature)),
            (BinMapper::Edges(_), BinColumn::Bytes(_))
        );
        let is_earned = uniform(2) * FULL_SHARE * self.total.min(noise) <= gain;
        if is_fine && can_coarsen(mapper.codes()) && !is_earned && uniform(3) >= LEAST_FULL {
            return Resolution::Coarse(key.child(feature.into()).draw(0) as u8 % 16);
        }
        Resolution::Full
    }
}
