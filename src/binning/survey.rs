//! Looks over each feature's values to choose its bins.

use super::edges;
use super::mapper::{BinMapper, count_below, include};
use super::sample::{Run, Sample, Tail};
use super::source::{BlockRows, Source, is_stored};
use crate::random::Key;
use crate::reduce::{Scale, Workers, term_bits};
use crate::simd::vectorized;
use crate::{Result, memory};
use serde::{Deserialize, Serialize};

/// About how many of a feature's non-zero values are sampled: 64 for each of 255 bins.
const SAMPLE: usize = 1 << 14;
/// At each end, the rows that this many sampled values would stand for are all looked at.
const TAIL: f64 = 16.0;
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
    /// The fewest rows in a leaf. One side of any split has that many non-zero values.
    pub least_rows: usize,
}

/// What is known of one feature.
pub struct Survey {
    pub mapper: BinMapper,
    /// The rows, of all processes, that differ from the absent value.
    pub stored: usize,
    /// Whether a split on it may be possible.
    pub varies: bool,
    pub has_missing: bool,
}

/// Surveys every feature, and counts the rows of all processes. The exact method also gives codes to
/// the values of `valid`.
pub fn survey(
    workers: Workers<'_>,
    params: &BinningParams<'_>,
    source: &Source<'_>,
    valid: Option<Source<'_>>,
) -> Result<(Vec<Survey>, usize)> {
    let surveyor = Surveyor::new(workers, params, source)?;
    let mut entries = memory::collect(
        (0..source.features.len()).map(|index| source.entries(index).min(SAMPLE) as i64),
    )?;
    workers.cluster.sum(&mut entries)?;
    let mut surveys = memory::with_capacity(entries.len())?;
    while surveys.len() < entries.len() {
        let (first, mut held) = (surveys.len(), 0);
        let fits = |&&entries: &&i64| {
            held += 32 + SAMPLE.min(entries as usize);
            held <= SAMPLE_BUDGET
        };
        let batch = first..first + entries[first..].iter().take_while(fits).count();
        let usual = surveyor.rate(surveyor.total_rows);
        let all = memory::collect(batch.clone().map(|index| (index, usual)))?;
        let mut seen = surveyor.look(source, &all)?;
        // Where most rows are zero or missing, the rest need a closer look.
        let rates = batch
            .clone()
            .zip(&seen)
            .map(|(index, seen)| (index, surveyor.rate(seen.numbers(source.absent(index)))));
        let closer = memory::collect(rates.filter(|&(index, rate)| {
            (rate > 2.0 * usual || rate == 1.0 && usual < 1.0) && source.levels(index).is_none()
        }))?;
        for (again, (index, _)) in surveyor.look(source, &closer)?.into_iter().zip(closer) {
            seen[index - first] = again;
        }
        if let Some(valid) = &valid {
            for (seen, more) in seen.iter_mut().zip(surveyor.look(valid, &all)?) {
                seen.sample.absorb(more.sample)?;
            }
        }
        surveyor.add_rare_values(first, &mut seen)?;
        let conclude = |(index, seen)| surveyor.conclude(index, seen);
        surveys.extend(workers.team.map(batch.zip(seen), conclude)?);
    }
    Ok((surveys, surveyor.total_rows))
}

/// The evidence on one feature. Weights are in fixed point, so that their sums have no order.
#[derive(Serialize, Deserialize)]
struct Seen {
    /// The rows that differ from the absent value, their weight, and the rows that hold NaN.
    stored: usize,
    stored_weight: i64,
    missing: usize,
    /// The share of ordinary rows that were sampled.
    rate: f64,
    sample: Sample,
    /// The least values, negated, and the greatest.
    tails: [Tail; 2],
    level_rows: Vec<u64>,
}

impl Seen {
    fn new(rate: f64, levels: Option<usize>) -> Result<Self> {
        let tail = || {
            Tail::new(if rate < 1.0 {
                (TAIL / rate) as usize
            } else {
                0
            })
        };
        Ok(Seen {
            stored: 0,
            stored_weight: 0,
            missing: 0,
            rate,
            sample: Sample::default(),
            tails: [tail(), tail()],
            level_rows: memory::filled(levels.unwrap_or(0), 0)?,
        })
    }

    /// The values that are neither absent nor missing.
    fn numbers(&self, absent: f64) -> usize {
        self.stored - if absent.is_nan() { 0 } else { self.missing }
    }

    /// An imported model reads a level that it does not know as one past its last.
    fn add_rows(&mut self, level: f64, more: u64) {
        if let Some(rows) = self
            .level_rows
            .get_mut(level as usize)
            .filter(|_| !level.is_nan())
        {
            *rows += more;
        }
    }

    fn absorb(&mut self, other: Seen) -> Result<()> {
        self.stored += other.stored;
        self.stored_weight += other.stored_weight;
        self.missing += other.missing;
        (self.level_rows.iter_mut().zip(other.level_rows)).for_each(|(rows, more)| *rows += more);
        (self.tails.iter_mut().zip(other.tails)).try_for_each(|(tail, more)| tail.absorb(more))?;
        self.sample.absorb(other.sample)
    }
}

struct Surveyor<'a> {
    workers: Workers<'a>,
    params: &'a BinningParams<'a>,
    source: &'a Source<'a>,
    first_row: usize,
    total_rows: usize,
    /// Each row's weight in fixed point, if weights matter and differ on any process.
    weights: Option<Vec<i64>>,
    total_weight: i64,
}

impl<'a> Surveyor<'a> {
    fn new(
        workers: Workers<'a>,
        params: &'a BinningParams<'a>,
        source: &'a Source<'a>,
    ) -> Result<Self> {
        let (first_row, total_rows) = workers.cluster.offset_and_total(source.rows())?;
        let own = params
            .weights
            .unwrap_or(&[1.0][..source.rows().min(1)])
            .iter();
        let widen =
            |all: &mut [f64; 2], one: [f64; 2]| *all = [all[0].min(one[0]), all[1].max(one[1])];
        let mut span = [f64::MAX, 0.0];
        own.for_each(|&weight| widen(&mut span, [weight; 2]));
        let [lightest, heaviest] = workers.cluster.combine(span, widen)?;
        let scale = Scale::fitting(heaviest, term_bits(total_rows));
        let fixed = |row: usize| {
            scale
                .round(params.weights.map_or(1.0, |weights| weights[row]))
                .max(1)
        };
        let weights = (lightest < heaviest && params.max_bins.is_some())
            .then(|| memory::collect((0..source.rows()).map(fixed)));
        let weights = weights.transpose()?;
        let mut total = [weights
            .as_ref()
            .map_or(source.rows() as i64, |weights| weights.iter().sum())];
        workers.cluster.sum(&mut total)?;
        Ok(Surveyor {
            workers,
            params,
            source,
            first_row,
            total_rows,
            weights,
            total_weight: total[0],
        })
    }

    /// The share of so many values to sample.
    fn rate(&self, values: usize) -> f64 {
        (self.params.max_bins).map_or(1.0, |_| (SAMPLE as f64 / values.max(1) as f64).min(1.0))
    }

    fn weight(&self, row: usize) -> Option<f64> {
        self.weights.as_ref().map(|weights| weights[row] as f64)
    }

    /// The chance that a row is sampled. It grows with any weight above the mean.
    #[inline]
    fn chance(&self, rate: f64, weight: f64) -> f64 {
        (rate * (weight * self.total_rows as f64 / self.total_weight as f64).max(1.0)).min(1.0)
    }

    /// Replaces `sampled` with the places in a block of the rows that are sampled.
    fn draw(&self, rate: f64, rows: BlockRows<'_>, len: usize, sampled: &mut Vec<u32>) {
        let (key, mut kept) = (Key::new(0), 0);
        sampled.resize(len, 0);
        for (index, row) in (0..len).map(|index| (index, rows.row(index))) {
            let chance = self
                .weight(row)
                .map_or(rate, |weight| self.chance(rate, weight));
            let draw = (key.draw((self.first_row + row) as u64) >> 11) as i64;
            sampled[kept] = index as u32;
            kept += usize::from((draw as f64) < chance * (1u64 << 53) as f64);
        }
        sampled.truncate(kept);
    }

    /// Looks at some features of all processes, each with the share of its values to sample.
    fn look(&self, source: &Source<'_>, wanted: &[(usize, f64)]) -> Result<Vec<Seen>> {
        let new = |&(index, rate): &(usize, f64), _: &_| Seen::new(rate, source.levels(index));
        let adder = || {
            let (mut sampled, mut drawn_for) = (Vec::new(), None);
            move |&(index, rate): &(usize, f64),
                  seen: &mut Seen,
                  rows: BlockRows<'_>,
                  values: &[f64]| {
                let absent = source.absent(index);
                vectorized!(_ => {
                    seen.stored += values.iter().filter(|&&value| is_stored(value, absent)).count();
                    seen.missing += values.iter().filter(|value| value.is_nan()).count();
                });
                if source.levels(index).is_some() {
                    let present = values.iter().filter(|&&level| level != absent);
                    present.for_each(|&level| seen.add_rows(level, 1));
                    return Ok(());
                }
                // The features of a dense block share one draw.
                let draw = rows.first().map(|first| (first, rate));
                if draw.is_none() || std::mem::replace(&mut drawn_for, draw) != draw {
                    self.draw(rate, rows, values.len(), &mut sampled);
                }
                self.add_numbers(seen, rows, values, absent, &sampled)
            }
        };
        let seen = source.fold(
            self.workers.team,
            (wanted, |it| it.0),
            new,
            adder,
            Seen::absorb,
        )?;
        self.workers.cluster.try_combine_each(seen, Seen::absorb)
    }

    fn add_numbers(
        &self,
        seen: &mut Seen,
        rows: BlockRows<'_>,
        values: &[f64],
        absent: f64,
        sampled: &[u32],
    ) -> Result<()> {
        for (index, value) in sampled
            .iter()
            .map(|&index| (index as usize, values[index as usize]))
        {
            if value != absent && !value.is_nan() {
                seen.sample.push(value, self.weight(rows.row(index)))?;
            }
        }
        if let Some(weights) = &self.weights {
            let stored = values
                .iter()
                .enumerate()
                .filter(|&(_, &value)| is_stored(value, absent));
            seen.stored_weight += stored
                .map(|(index, _)| weights[rows.row(index)])
                .sum::<i64>();
        }
        const GROUP: usize = 8;
        let [low, high] = &mut seen.tails;
        vectorized!(_ => { for (group, values) in values.chunks(GROUP).enumerate() {
            let (least, most) = (-low.bound, high.bound);
            let is_outside = |value: f64| ((value < least) | (value > most)) & (value != absent);
            if values.as_array::<GROUP>().is_some_and(|all| !all.iter().fold(false, |any, &value| any | is_outside(value))) {
                continue;
            }
            for (index, &value) in (group * GROUP..).zip(values).filter(|&(_, &value)| is_outside(value)) {
                let weight = self.weight(rows.row(index)).unwrap_or(1.0);
                low.offer((-value, weight))?;
                high.offer((value, weight))?;
            }
        }
        Ok(()) })
    }

    /// A feature with few values should get a bin for each, however rare, so where its sample was
    /// thinned, every row is searched for values that the sample missed.
    fn add_rare_values(&self, first: usize, seen: &mut [Seen]) -> Result<()> {
        let (team, limit) = (self.workers.team, self.params.max_bins.unwrap_or(0));
        let few = team.map((first..).zip(&*seen), |(index, seen)| {
            let (mut known, mut values) = (vec![0.0], seen.sample.values.iter());
            let is_thinned = seen.rate < 1.0 && self.source.levels(index).is_none();
            let is_few = is_thinned && values.all(|&value| include(&mut known, value, limit));
            Ok(is_few.then_some((index, known)))
        })?;
        let few = memory::collect(few.into_iter().flatten())?;
        let search = || {
            let mut places = Vec::new();
            move |(_, known): &(usize, Vec<f64>),
                  missed: &mut Sample,
                  rows: BlockRows<'_>,
                  values: &[f64]| {
                places.resize(values.len(), 0);
                count_below(known, values, &mut places);
                for (index, (&value, &below)) in values.iter().zip(&places).enumerate() {
                    if known.get(below as usize) != Some(&value) && !value.is_nan() {
                        missed.push(value, self.weight(rows.row(index)))?;
                    }
                }
                Ok(())
            }
        };
        let none = |_: &_, _: &_| Ok(Sample::default());
        let missed = (self.source).fold(team, (&few, |it| it.0), none, search, Sample::absorb)?;
        let missed = self
            .workers
            .cluster
            .try_combine_each(missed, Sample::absorb)?;
        (few.iter().zip(missed))
            .try_for_each(|(few, missed)| seen[few.0 - first].sample.absorb(missed))
    }

    /// A numeric feature's distinct values, ascending.
    fn runs(&self, seen: Seen) -> Result<Vec<Run>> {
        let Seen {
            rate,
            tails: [mut low, mut high],
            ..
        } = seen;
        low.trim();
        high.trim();
        let mut runs = seen
            .sample
            .sorted(|weight| weight / self.chance(rate, weight))?;
        runs.retain(|run| (-low.bound..=high.bound).contains(&run.0));
        let order = |run: &Run| (crate::math::order_key(run.0), run.1.to_bits());
        low.above.iter_mut().for_each(|run| run.0 = -run.0);
        low.above.sort_unstable_by_key(order);
        high.above.sort_unstable_by_key(order);
        let stored_weight = self
            .weights
            .as_ref()
            .map_or(seen.stored as i64, |_| seen.stored_weight);
        let mut runs = memory::concat(vec![low.above, runs, high.above])?;
        runs.dedup_by(|run, kept| (run.0 == kept.0).then(|| kept.1 += run.1).is_some());
        if stored_weight < self.total_weight {
            memory::reserve(&mut runs, 1)?;
            let zeros = (0.0, (self.total_weight - stored_weight) as f64);
            runs.insert(runs.partition_point(|run| run.0 < 0.0), zeros);
        }
        Ok(runs)
    }

    fn conclude(&self, index: usize, mut seen: Seen) -> Result<Survey> {
        let (absent, stored) = (self.source.absent(index), seen.stored);
        let has_missing = seen.missing > 0 || absent.is_nan() && stored < self.total_rows;
        let mapper = if self.source.levels(index).is_some() {
            seen.add_rows(absent, (self.total_rows - stored) as u64);
            BinMapper::of_levels(&seen.level_rows)?
        } else if let Some(max_bins) = self.params.max_bins {
            BinMapper::Edges(edges::place(
                &self.runs(seen)?,
                max_bins,
                self.params.tail_share,
            ))
        } else {
            BinMapper::of_every_value(seen.sample.values)?
        };
        let varies =
            mapper.bins() + usize::from(has_missing) > 1 && stored >= self.params.least_rows;
        Ok(Survey {
            mapper,
            stored,
            varies,
            has_missing,
        })
    }
}
