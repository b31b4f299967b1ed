//! The points at which partial dependence holds some features.

use super::dependence::check_features;
use crate::data::{Dataset, number_of_code};
use crate::hooks::Cancel;
use crate::model::{Feature, Model};
use crate::predict::{Reader, Source};
use crate::threads::Team;
use crate::{Error, Result, memory};
use foldhash::HashMap;

/// The values that are read and sorted between checks for a cancel.
const RUN_VALUES: usize = 1 << 15;

/// Every combination of the features' axes, the last varying fastest. An axis is the feature's
/// distinct values in the data if it has levels or fewer values than `resolution`, and otherwise
/// that many even steps from its 5th to its 95th percentile.
pub fn dependence_grid(
    model: &Model,
    data: &Dataset<'_>,
    features: &[usize],
    resolution: usize,
    cancel: Cancel<'_>,
) -> Result<Vec<f64>> {
    check_features(model, features)?;
    if resolution < 2 {
        return Err(Error::Argument(format!(
            "resolution is {resolution}: expected 2 or more"
        )));
    }
    let team = &Team::new(1, cancel);
    let axes = Source::open(data, &model.schema, cancel, |source| {
        memory::try_collect(features.iter().map(|&feature| {
            let values = SortedRuns::read(source, feature, team)?;
            if values.0.is_empty() {
                return Err(Error::Data(format!(
                    "feature {feature} has no finite value in the data"
                )));
            }
            values.axis(&model.schema.features[feature], resolution, team)
        }))
    })?;
    let points = axes.iter().map(Vec::len).fold(1, usize::saturating_mul);
    let mut grid = memory::with_capacity(points.saturating_mul(axes.len()))?;
    for point in 0..points {
        if point.is_multiple_of(RUN_VALUES) {
            team.check()?;
        }
        let mut repeats = points;
        grid.extend(axes.iter().map(|axis| {
            repeats /= axis.len();
            axis[point / repeats % axis.len()]
        }));
    }
    Ok(grid)
}

/// A feature's finite values, in runs that are each sorted. One sort of all could not be cancelled.
struct SortedRuns(Vec<Vec<f64>>);

impl SortedRuns {
    fn read(source: Source<'_>, feature: usize, team: &Team<'_>) -> Result<Self> {
        let (features, mut runs) = ([feature], Vec::new());
        let mut reader = Reader::new(source, &features)?;
        for first in (0..source.rows()).step_by(RUN_VALUES) {
            team.check()?;
            let mut run = memory::filled(RUN_VALUES.min(source.rows() - first), 0.0)?;
            reader.seek(first..first + run.len())?;
            reader.read(0, &mut run);
            run.retain(|value| value.is_finite());
            run.sort_unstable_by(f64::total_cmp);
            if !run.is_empty() {
                memory::push(&mut runs, run)?;
            }
        }
        Ok(SortedRuns(runs))
    }

    /// The distinct values, ascending, if there are fewer than `limit`.
    fn distinct(&self, limit: usize, team: &Team<'_>) -> Result<Option<Vec<f64>>> {
        let mut seen = HashMap::default();
        for run in &self.0 {
            team.check()?;
            memory::reserve_entries(&mut seen, run.len())?;
            let values = run.chunk_by(f64::eq).map(|same| same[0] + 0.0);
            seen.extend(values.map(|value| (value.to_bits(), ())));
            if seen.len() >= limit {
                return Ok(None);
            }
        }
        let mut values = memory::collect(seen.into_keys().map(f64::from_bits))?;
        values.sort_unstable_by(f64::total_cmp);
        Ok(Some(values))
    }

    /// The value that one sorted list would have at `place`, by bisection on the bits of a double.
    fn nth(&self, place: usize, team: &Team<'_>) -> Result<f64> {
        let value = |key: i64| f64::from_bits((if key < 0 { key ^ i64::MAX } else { key }) as u64);
        let (mut low, mut high) = (i64::MIN, i64::MAX);
        while low < high {
            team.check()?;
            let middle = low + (high.abs_diff(low) / 2) as i64;
            let is_within = |other: &f64| other.total_cmp(&value(middle)).is_le();
            let within: usize = self
                .0
                .iter()
                .map(|run| run.partition_point(is_within))
                .sum();
            (low, high) = if within > place {
                (low, middle)
            } else {
                (middle + 1, high)
            };
        }
        Ok(value(low))
    }

    fn axis(&self, feature: &Feature, resolution: usize, team: &Team<'_>) -> Result<Vec<f64>> {
        let limit = feature.kind.levels().map_or(resolution, |_| usize::MAX);
        if let Some(codes) = self.distinct(limit, team)? {
            return memory::try_collect(
                codes.into_iter().map(|code| number_of_code(feature, code)),
            );
        }
        let between = |low: f64, high: f64, part: f64| match low == high {
            true => low,
            false => (1.0 - part) * low + part * high,
        };
        let last = self.0.iter().map(Vec::len).sum::<usize>() - 1;
        let percentile = |part: f64| {
            let place = part * last as f64;
            let (below, above) = (
                self.nth(place as usize, team)?,
                self.nth(place as usize + 1, team)?,
            );
            Ok::<_, Error>(between(below, above, place.fract()))
        };
        let (mut low, mut high) = (percentile(0.05)?, percentile(0.95)?);
        if low == high {
            (low, high) = (self.nth(0, team)?, self.nth(last, team)?);
        }
        memory::collect(
            (0..resolution).map(|step| between(low, high, step as f64 / (resolution - 1) as f64)),
        )
    }
}
