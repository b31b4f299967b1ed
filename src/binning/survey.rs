//! Looks over each feature's values to choose its bins.

use super::edges;
use super::mapper::{BinMapper, count_below, include};
use super::source::{Source, is_stored};
use crate::random::Key;
use crate::reduce::Workers;
use crate::{Result, memory};
use std::ops::Range;

/// About how many of a feature's non-zero values place its bin edges: 128 for each of 255 bins.
const SAMPLE: usize = 1 << 15;
/// How many sampled values are held at once.
const SAMPLE_BUDGET: usize = 1 << 23;

/// How to bin.
pub struct BinningParams<'a> {
    /// The most bins of a numeric feature, or `None` for the exact method.
    pub max_bins: Option<usize>,
    /// The share of those bins that come from halving the widest.
    pub tail_share: f64,
    /// The rows' own weights, all positive.
    pub weights: Option<&'a [f64]>,
}

/// What is known of one feature.
pub struct Survey {
    pub mapper: BinMapper,
    /// The training rows, of all processes, that differ from the absent value.
    pub stored: usize,
    /// Whether a split on it may be possible.
    pub varies: bool,
}

/// How many rows differ from the absent value, and how many of those are missing.
type Counts = [i64; 2];

/// Surveys every feature, and counts the rows of all processes. The exact method also gives codes to
/// the values of `valid`.
pub fn survey(
    workers: Workers<'_>,
    plan: &BinningParams<'_>,
    train: &Source<'_>,
    valid: Option<Source<'_>>,
) -> Result<(Vec<Survey>, usize)> {
    let features = train.features.len();
    let (first_row, total_rows) = workers.cluster.offset_and_total(train.rows())?;
    let groups = train.groups(workers.team, 0..features);
    let counts = workers
        .team
        .map(groups, |group| count(workers, train, group))?;
    let mut counts = memory::concat(counts)?;
    workers.cluster.sum(counts.as_flattened_mut())?;
    let surveyor = Surveyor {
        workers,
        plan,
        first_row,
        total_rows,
        counts: &counts,
    };
    let mut surveys = memory::with_capacity(features)?;
    while surveys.len() < features {
        let mut cache = 0;
        let fits = |counts: &&Counts| {
            cache += SAMPLE.min(counts[0] as usize);
            cache <= SAMPLE_BUDGET
        };
        let first = surveys.len();
        let batch = first..first + counts[first..].iter().take_while(fits).count();
        let mut seen = surveyor.look(train, batch.clone(), true)?;
        if let Some(valid) = &valid {
            let more = surveyor.look(valid, batch.clone(), false)?;
            for (seen, more) in seen.iter_mut().zip(more) {
                seen.absorb(more);
            }
        }
        let mut seen = workers.cluster.combine_each(seen, Seen::absorb)?;
        surveyor.add_rare_values(train, batch.clone(), &mut seen)?;
        let conclude = |(feature, seen)| surveyor.conclude(train, feature, seen);
        surveys.extend(workers.team.map(batch.zip(seen), conclude)?);
    }
    Ok((surveys, total_rows))
}

fn count(workers: Workers<'_>, source: &Source<'_>, group: Range<usize>) -> Result<Vec<Counts>> {
    let mut counts = vec![[0; 2]; group.len()];
    source.visit(workers.team, group.clone(), &mut |index, _, values| {
        let absent = source.absent(group.start + index);
        crate::simd::vectorized!(_ => {
            counts[index][0] += values.iter().filter(|&&v| is_stored(v, absent)).count() as i64;
            counts[index][1] += values.iter().filter(|v| v.is_nan()).count() as i64;
        });
        Ok(())
    })?;
    Ok(counts)
}

/// The evidence on one feature: a sample of its stored values, or the rows at each level.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Seen {
    values: Vec<f64>,
    level_rows: Vec<u64>,
}

impl Seen {
    /// An imported model reads a level that it does not know as one past its last.
    fn add_rows(&mut self, level: f64, more: u64) {
        if let Some(rows) = self.level_rows.get_mut(level as usize) {
            *rows += more;
        }
    }

    fn absorb(&mut self, other: Seen) {
        self.values.extend(other.values);
        let pairs = self.level_rows.iter_mut().zip(other.level_rows);
        pairs.for_each(|(rows, more)| *rows += more);
    }
}

struct Surveyor<'a> {
    workers: Workers<'a>,
    plan: &'a BinningParams<'a>,
    first_row: usize,
    total_rows: usize,
    counts: &'a [Counts],
}

impl Surveyor<'_> {
    /// The share of a feature's stored values to sample.
    fn rate(&self, feature: usize) -> f64 {
        let [stored, missing] = self.counts[feature];
        match self.plan.max_bins {
            Some(_) => (SAMPLE as f64 / (stored - missing).max(1) as f64).min(1.0),
            None => 1.0,
        }
    }

    fn look(&self, source: &Source<'_>, batch: Range<usize>, levels: bool) -> Result<Vec<Seen>> {
        let team = self.workers.team;
        let draws = Key::new(0);
        let look_at = |group: Range<usize>| {
            let mut seen = Vec::new();
            for feature in group.clone() {
                let count = source.levels(feature).unwrap_or(0);
                seen.push(Seen {
                    values: Vec::new(),
                    level_rows: memory::filled(count, 0)?,
                });
            }
            source.visit(team, group.clone(), &mut |index, rows, values| {
                let (feature, seen) = (group.start + index, &mut seen[index]);
                let absent = source.absent(feature);
                let counts = |value: f64| (value != absent) & !value.is_nan();
                if source.levels(feature).is_some() {
                    for &level in values.iter().filter(|&&value| levels && counts(value)) {
                        seen.add_rows(level, 1);
                    }
                    return Ok(());
                }
                let limit = (self.rate(feature) * u64::MAX as f64) as u64;
                let mut kept = seen.values.len();
                memory::reserve(&mut seen.values, values.len())?;
                seen.values.resize(kept + values.len(), 0.0);
                for (index, &value) in values.iter().enumerate() {
                    let row = self.first_row + rows.row(index);
                    seen.values[kept] = value;
                    kept += usize::from(counts(value) & (draws.draw(row as u64) <= limit));
                }
                seen.values.truncate(kept);
                Ok(())
            })?;
            Ok(seen)
        };
        let seen = team.map(source.groups(team, batch), look_at)?;
        memory::concat(seen)
    }

    /// A feature with few values should get a bin for each, however rare, so where its sample was
    /// thinned, every row is searched for values that the sample missed.
    fn add_rare_values(
        &self,
        source: &Source<'_>,
        batch: Range<usize>,
        seen: &mut [Seen],
    ) -> Result<()> {
        let (team, limit) = (self.workers.team, self.plan.max_bins.unwrap_or(0));
        let known = team.map(batch.clone().zip(&*seen), |(feature, seen)| {
            let is_thinned = self.rate(feature) < 1.0 && source.levels(feature).is_none();
            let mut known = vec![0.0];
            let is_few = is_thinned
                && seen
                    .values
                    .iter()
                    .all(|&value| include(&mut known, value, limit));
            Ok(is_few.then_some(known))
        })?;
        if known.iter().all(Option::is_none) {
            return Ok(());
        }
        let missed = team.map(source.groups(team, batch.clone()), |group| {
            let known = &known[group.start - batch.start..];
            let mut missed = vec![Vec::new(); group.len()];
            let mut places = Vec::new();
            let wanted = |index: usize| known[index].is_some();
            source.visit_some(team, group, &wanted, &mut |index, _, values| {
                let known = known[index].as_deref().unwrap_or_default();
                places.resize(values.len(), 0);
                count_below(known, values, &mut places);
                for (&value, &place) in values.iter().zip(&places) {
                    if known.get(place as usize) != Some(&value) && !value.is_nan() {
                        memory::reserve(&mut missed[index], 1)?;
                        missed[index].push(value);
                    }
                }
                Ok(())
            })?;
            Ok(missed)
        })?;
        let missed = self
            .workers
            .cluster
            .combine_each(memory::concat(missed)?, Extend::extend)?;
        seen.iter_mut()
            .zip(missed)
            .for_each(|(seen, missed)| seen.values.extend(missed));
        Ok(())
    }

    fn conclude(&self, source: &Source<'_>, feature: usize, mut seen: Seen) -> Result<Survey> {
        let absent = source.absent(feature);
        let [stored, missing] = self.counts[feature].map(|count| count as usize);
        let absent_rows = self.total_rows - stored;
        let mapper = if source.levels(feature).is_some() {
            if !absent.is_nan() {
                seen.add_rows(absent, absent_rows as u64);
            }
            BinMapper::of_levels(&seen.level_rows)?
        } else if let Some(max_bins) = self.plan.max_bins {
            let zeros = (absent_rows as f64 * self.rate(feature)).ceil() as usize;
            BinMapper::Edges(edges::place(
                seen.values,
                zeros,
                max_bins,
                self.plan.tail_share,
            )?)
        } else {
            BinMapper::of_every_value(seen.values)?
        };
        Ok(Survey {
            varies: mapper.bins() + usize::from(missing > 0 || absent.is_nan() && absent_rows > 0)
                > 1,
            mapper,
            stored,
        })
    }
}
