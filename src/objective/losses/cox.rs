//! Cox's partial likelihood, with Efron's rule for ties. The raw score is the logarithm of a row's
//! hazard, relative to a baseline that all rows share.
//!
//! Weights count as in R's `coxph`: each of a time's d events has their mean weight, and the k-th
//! is drawn from a risk set that has lost k/d of all of them.

use super::prior::Prior;
use crate::math::{exp, ln, ln_1p, order_key};
use crate::model::{Baseline, Link};
use crate::objective::block::{Block, RowLoss};
use crate::objective::interface::{Domain, Made, Objective, Setup};
use crate::objective::leaves::{LONGEST_STEP, Leaves};
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::simd::vectorized;
use crate::threads::Team;
use crate::{Error, Result, memory};
use std::ops::Range;

/// How far a score may exceed the shift that is taken off it before it is exponentiated.
const HEADROOM: f64 = 100.0;
/// Any weight divided by this is finite, with room to spare.
const LEAST_RISK: f64 = 1e-200;
/// A baseline with more steps than this keeps only those where its logarithm has risen by
/// [`LEAST_RISE`]. That moves no probability by more than the rise divided by e.
const MOST_EXACT_STEPS: usize = 10_000;
const LEAST_RISE: f64 = 1e-3;

/// The events of one time.
struct Tie {
    /// Their places. Those since the last tie hold the censored rows that join the risk set here.
    events: Range<u32>,
    mean_weight: f64,
    /// Risks here are in units of e^shift, so that none overflows and not all underflow.
    shift: f64,
    /// The baseline's cumulative hazard, in units of e^-shift.
    hazard: f64,
}

#[derive(Default)]
struct Cox {
    /// The row in each place: the latest time first, and within a time the censored rows first.
    /// Rows censored before the first event are in no risk set, and have no place.
    order: Vec<u32>,
    ties: Vec<Tie>,
    /// By place: the weight, the shifted score, and its exponential.
    weight: Vec<f64>,
    score: Vec<f64>,
    risk: Vec<f64>,
    /// For each event in the order of the places: its risk set's sum, and the logarithm of that.
    at_risk: Vec<f64>,
    log_at_risk: Vec<f64>,
    /// By row: the number of events that the scores lead one to expect, and the loss.
    expected: Vec<f64>,
    loss: Vec<f64>,
    prior: Prior,
}

pub fn new(_: Setup<'_>) -> Made<'_> {
    Ok(Box::new(Cox::default()))
}

impl Tie {
    fn places(&self) -> Range<usize> {
        self.events.start as usize..self.events.end as usize
    }

    /// For each event, the share of the tied rows that is still at risk.
    fn shares(&self) -> impl Iterator<Item = f64> + use<> {
        let count = self.events.len();
        (0..count).map(move |gone| match gone {
            0 => 1.0,
            _ => (count - gone) as f64 / count as f64,
        })
    }
}

impl Cox {
    fn sorted(rows: &Rows<'_>, prior: Prior) -> Result<Self> {
        let key = |row| (!order_key(rows.label[row]), rows.has_event(row), row as u32);
        let mut keys = memory::collect((0..rows.len()).map(key))?;
        keys.sort_unstable();
        keys.truncate(
            keys.iter()
                .rposition(|key| key.1)
                .map_or(0, |last| last + 1),
        );
        let order = memory::collect(keys.iter().map(|key| key.2))?;
        let weight_of = |&row: &u32| rows.weight.as_ref().map_or(1.0, |all| all[row as usize]);
        let weight = memory::collect(order.iter().map(weight_of))?;
        let (mut ties, mut end, mut events) = (Vec::new(), 0, 0);
        for run in keys.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let start = end;
            end += run.len();
            if run[0].1 {
                events += run.len();
                let tie = Tie {
                    events: start as u32..end as u32,
                    mean_weight: weight[start..end].iter().sum::<f64>() / run.len() as f64,
                    shift: 0.0,
                    hazard: 0.0,
                };
                memory::push(&mut ties, tie)?;
            }
        }
        let zeros = |len| memory::filled(len, 0.0);
        Ok(Cox {
            score: zeros(order.len())?,
            risk: zeros(order.len())?,
            at_risk: zeros(events)?,
            log_at_risk: zeros(events)?,
            expected: zeros(rows.len())?,
            loss: zeros(rows.len())?,
            order,
            ties,
            weight,
            prior,
        })
    }

    /// Puts the scores in the order of the places, and exponentiates them.
    fn find_risks(&mut self, team: &Team<'_>, raw: &[f64], task_rows: usize) -> Result<()> {
        let tasks = (self.score.chunks_mut(task_rows)).zip(self.order.chunks(task_rows));
        team.for_each(tasks, |(scores, rows)| {
            (scores.iter_mut().zip(rows)).for_each(|(score, &row)| *score = raw[row as usize]);
            Ok(())
        })?;
        let (mut start, mut shift) = (0, f64::NEG_INFINITY);
        for tie in &mut self.ties {
            let joining = &mut self.score[start..tie.places().end];
            if joining.iter().any(|score| score - shift > HEADROOM) {
                shift = joining.iter().copied().fold(shift, f64::max);
            }
            joining.iter_mut().for_each(|score| *score -= shift);
            (tie.shift, start) = (shift, tie.places().end);
        }
        map(team, task_rows, &self.score, &mut self.risk, exp)
    }

    /// Goes back in time, so that each risk set is the last one and some more rows.
    fn sum_risk_sets(&mut self) {
        let risk_of = |places: Range<usize>| -> f64 {
            let pairs = self.risk[places.clone()].iter().zip(&self.weight[places]);
            pairs.map(|(risk, weight)| risk * weight).sum()
        };
        let (mut start, mut shift, mut surviving) = (0, f64::NEG_INFINITY, 0.0);
        let mut sums = self.at_risk.iter_mut();
        for tie in &self.ties {
            if tie.shift != shift {
                surviving *= exp(shift - tie.shift);
            }
            surviving += risk_of(start..tie.places().start);
            let tied = risk_of(tie.places());
            for (share, sum) in tie.shares().zip(&mut sums) {
                *sum = (surviving + share * tied).max(LEAST_RISK);
            }
            surviving += tied;
            (start, shift) = (tie.places().end, tie.shift);
        }
    }

    /// Goes forward in time, and gives each row the hazard that it was exposed to.
    fn sum_hazards(&mut self) {
        let (mut end, mut shift, mut hazard) = (self.at_risk.len(), f64::INFINITY, 0.0);
        for index in (0..self.ties.len()).rev() {
            let start = (self.ties[..index].last()).map_or(0, |later| later.places().end);
            let tie = &mut self.ties[index];
            if tie.shift != shift {
                hazard *= exp(tie.shift - shift);
            }
            let events = end - tie.events.len()..end;
            (end, shift) = (events.start, tie.shift);
            let mut of_tied = hazard;
            for (share, sum) in tie.shares().zip(&self.at_risk[events.clone()]) {
                let step = tie.mean_weight / sum;
                hazard += step;
                of_tied += share * step;
            }
            tie.hazard = hazard;
            let mean_log = self.log_at_risk[events].iter().sum::<f64>() / tie.events.len() as f64;
            // Expected less actual events adds up to 0. It gives censored rows their part of the loss.
            for place in start..tie.places().start {
                let (row, expected) = (self.order[place] as usize, self.risk[place] * hazard);
                (self.expected[row], self.loss[row]) = (expected, expected);
            }
            for place in tie.places() {
                let (row, expected) = (self.order[place] as usize, self.risk[place] * of_tied);
                self.expected[row] = expected;
                self.loss[row] = mean_log - self.score[place] + (expected - 1.0);
            }
        }
    }
}

/// Writes a function of each value, in parallel and vectorised.
#[inline(always)]
fn map(
    team: &Team<'_>,
    task_rows: usize,
    values: &[f64],
    out: &mut [f64],
    function: impl Fn(f64) -> f64 + Sync,
) -> Result<()> {
    let tasks = out.chunks_mut(task_rows).zip(values.chunks(task_rows));
    team.for_each(tasks, |(out, values)| {
        vectorized!(_ => for (out, &value) in out.iter_mut().zip(values) {
            *out = function(value);
        });
        Ok(())
    })
}

impl RowLoss for Cox {
    fn losses(&self, block: Block<'_>, _: f64, out: &mut [f64]) {
        block.copy(&self.loss, out);
    }

    /// The hessian is that with the baseline held fixed, which bounds the true one from above.
    fn gradients(&self, block: Block<'_>, gradient: &mut [f64], hessian: &mut [f64]) {
        block.copy(block.target.rows.events(), gradient);
        block.copy(&self.expected, hessian);
        (gradient.iter_mut().zip(hessian)).for_each(|(event, expected)| *event -= *expected);
    }
}

impl Objective for Cox {
    fn link(&self) -> Link {
        Link::Exp
    }

    fn domain(&self) -> Option<Domain> {
        Some((|time| time >= 0.0, "that are times, of 0 or more"))
    }

    fn refresh(&mut self, workers: Workers<'_>, rows: &Rows<'_>, raw: &[f64]) -> Result<()> {
        if !workers.cluster.is_alone() {
            return Err(Error::Parameter(
                "loss=cox cannot run across processes, since it compares every row with all later ones: use loss=aft".into(),
            ));
        }
        if self.loss.is_empty() {
            *self = Cox::sorted(rows, Prior::new(workers, rows)?)?;
        }
        let (team, task_rows) = (workers.team, rows.task_rows(workers.team.size()));
        self.find_risks(team, raw, task_rows)?;
        self.sum_risk_sets();
        map(team, task_rows, &self.at_risk, &mut self.log_at_risk, ln)?;
        self.sum_hazards();
        Ok(())
    }

    /// With the baseline held fixed, the best step is the logarithm of actual over expected events.
    /// A leaf moves up by that. It moves down by the Newton step, which is shorter, and finite.
    fn leaf_values(&self, leaves: &Leaves<'_>) -> Result<Vec<f64>> {
        let mut steps = self.prior.steps(leaves, self)?;
        for step in &mut steps {
            *step = if *step > 0.0 {
                ln_1p(*step).min(LONGEST_STEP)
            } else {
                *step
            };
        }
        Ok(leaves.shrink(steps))
    }

    fn baseline(&self, rows: &Rows<'_>) -> Result<Option<Baseline>> {
        let is_exact = self.ties.len() <= MOST_EXACT_STEPS;
        let (mut times, mut log_hazard) = (Vec::new(), Vec::new());
        let mut last = f64::NEG_INFINITY;
        for (later, tie) in self.ties.iter().enumerate().rev() {
            let value = (ln(tie.hazard) - tie.shift).max(last);
            if is_exact || later == 0 || value - last >= LEAST_RISE {
                let row = self.order[tie.places().start] as usize;
                memory::push(&mut times, rows.label[row] + 0.0)?;
                memory::push(&mut log_hazard, value)?;
                last = value;
            }
        }
        Ok(Some(Baseline::Hazard { times, log_hazard }))
    }
}
