//! Screens columns and chooses derived features by two quick fits: one ranks the columns, and the
//! other finds the best of what can be made from them.

use super::job::Job;
use super::prepare::{Labels, Prepared};
use super::{run::run, shared_bins::bin};
use crate::binning::BinnedRows;
use crate::data::{Dataset, is_plain};
use crate::model::{Derived, Kind, Operation, Schema, Tree};
use crate::objective::{Rows, Task};
use crate::params::{Amount, MaxFeatures, MultiStrategy, Params, TreeMethod};
use crate::random::Key;
use crate::reduce::Workers;
use crate::{Error, Result, memory, sort};
use std::borrow::Cow;

/// The columns that are paired, and the most whose calendar parts are tried.
const PARENTS: usize = 8;
/// With more candidates than this, a tree of the second quick fit sees half of the features.
const HALVED: usize = 48;
/// About the most rows that a quick fit sees.
const TRIAL_ROWS: usize = 30_000;
/// The child of the seed's key that draws them. Stages use the numbers from 0.
const TRIAL_KEY: u64 = u64::MAX - 1;

/// The parameters of the quick fits, if there are any. No other parameter sways the choice.
pub fn trial_params(params: &Params) -> Option<Params> {
    (params.derived_features > 0 || params.screened_features.is_some()).then(|| Params {
        derived_features: params.derived_features,
        loss: params.loss,
        alpha: params.alpha.clone(),
        tweedie_power: params.tweedie_power,
        ndcg_at: params.ndcg_at,
        ndcg_gain: params.ndcg_gain,
        monotonic_cst: params.monotonic_cst.clone(),
        interaction_cst: params.interaction_cst.clone(),
        random_state: params.random_state,
        n_estimators: 40,
        learning_rate: 0.2,
        max_depth: Some(5),
        min_samples_leaf: Amount::Count(10),
        tree_method: TreeMethod::Hist,
        max_bins: 63,
        multi_strategy: MultiStrategy::Shared,
        ..Params::default()
    })
}

/// Adds derived features to the schema of a new model, and returns the columns that gained anything,
/// best first. The fit is to `labels.train`, whose features are `data`.
pub fn choose(
    workers: Workers<'_>,
    job: Job<'_>,
    (data, schema): (&Dataset<'_>, &mut Schema),
    labels: &Labels<'_>,
) -> Result<Vec<usize>> {
    let is_wanted = job.previous.is_none() || job.params.screened_features.is_some();
    let Some(params) = &trial_params(job.params).filter(|_| is_wanted) else {
        return Ok(Vec::new());
    };
    if params.loss.task() == Task::Custom {
        return Err(Error::Parameter(
            "derived_features and screened_features cannot be chosen under loss=custom: pass the columns that you want".into(),
        ));
    }
    let sample = sample(params, labels)?;
    let data = &data.subset(&sample)?;
    // Each feature's gain, in a quick fit with these derived ones.
    let gains = |derived: &[Derived]| {
        let mut schema = schema.try_clone()?;
        schema.derived = derived.to_vec();
        let table = bin(workers, params, (data, &schema), None, (sample.len(), 1))?;
        let mut gains = memory::filled(schema.width(), 0.0)?;
        let prepared = Prepared {
            schema,
            labels: labels_of(workers, labels, &sample)?,
            binned: BinnedRows::whole(table),
            ranking: Vec::new(),
            previous: None,
        };
        // Most candidates have a near twin, so half of them at a time will do.
        let params = &Params {
            max_features_per_tree: MaxFeatures::Fraction(if derived.len() > HALVED {
                0.5
            } else {
                1.0
            }),
            ..params.clone()
        };
        let model = run(workers, &prepared, params, None, None)?;
        for split in model.trees.iter().flat_map(Tree::splits) {
            gains[split.feature as usize] += split.gain;
        }
        Result::Ok(gains)
    };

    let ranking = best_first(&gains(&[])?)?;
    let all = candidates(params, schema, &ranking)?;
    if job.previous.is_none() && !all.is_empty() {
        let best = best_first(&gains(&all)?[schema.features.len()..])?;
        let best = best.into_iter().take(params.derived_features);
        schema.derived = best.map(|at| all[at]).collect();
    }
    Ok(ranking)
}

/// The four forms of each pair of the best numeric columns, and the calendar parts of times.
fn candidates(params: &Params, schema: &Schema, ranking: &[usize]) -> Result<Vec<Derived>> {
    let mut all = Vec::new();
    if params.derived_features == 0 {
        return Ok(all);
    }
    let (signs, rule) = (
        params.monotone_signs(schema)?,
        params.interaction_groups(schema)?,
    );
    let is_free =
        |&at: &usize| is_plain(&schema.features[at]) && signs.get(at).is_none_or(|&s| s == 0);
    let mut add = |operations: [Operation; 4], parents: [usize; 2]| {
        let parents = parents.map(|at| at as u32);
        if parents[0] == parents[1] || rule.as_ref().is_none_or(|rule| rule.allows(&parents)) {
            all.extend(operations.map(|operation| Derived { operation, parents }));
        }
    };
    let mut paired = Vec::from_iter(ranking.iter().copied().filter(is_free).take(PARENTS));
    paired.sort_unstable();
    for (at, &b) in paired.iter().enumerate() {
        // b - a and b / a would give much the same splits.
        paired[..at]
            .iter()
            .for_each(|&a| add(Operation::ARITHMETIC, [a, b]));
    }
    // A time may matter only by its weekday, and so be far down the ranking.
    let is_time = |&at: &usize| schema.features[at].kind == Kind::Time && is_free(&at);
    for at in (0..schema.features.len()).filter(is_time).take(PARENTS) {
        add(Operation::CALENDAR, [at, at]);
    }
    Ok(all)
}

/// The places of the gains above 0.
fn best_first(gains: &[f64]) -> Result<Vec<usize>> {
    let mut places = memory::collect((0..gains.len()).filter(|&at| gains[at] > 0.0))?;
    sort::by(&mut places, &|&a, &b| {
        gains[b].total_cmp(&gains[a]).then(a.cmp(&b))
    });
    Ok(places)
}

/// Draws training rows, or whole queries. A loss needs a row of each class, an event, or a label
/// above 0 to start from, so the first of those are always in.
fn sample(params: &Params, labels: &Labels<'_>) -> Result<Vec<u32>> {
    let (rows, key) = (
        &labels.train,
        Key::new(params.random_state).child(TRIAL_KEY),
    );
    let queries = (rows.group.as_deref()).filter(|_| params.loss.task() == Task::Ranking);
    let unit = |row: usize| queries.map_or(row as u64, |ids| (ids[row] + 0.0).to_bits());
    let is_drawn = |row| key.draw(unit(row)) % (rows.len() as u64) < TRIAL_ROWS as u64;
    let mut is_in = memory::collect((0..rows.len()).map(is_drawn))?;
    let classes = labels.classes.as_ref().map(|classes| classes.labels.len());
    for values in rows.labels().chain(rows.event.as_deref()) {
        let mut is_seen = vec![false; classes.unwrap_or(2)];
        for (is_in, &value) in is_in.iter_mut().zip(values) {
            let kind = classes.map_or(usize::from(value > 0.0), |_| value as usize);
            *is_in |= !std::mem::replace(&mut is_seen[kind], true);
        }
    }
    memory::collect((0..rows.len() as u32).filter(|&row| is_in[row as usize]))
}

/// The labels of some training rows, with no validation rows.
fn labels_of<'a>(workers: Workers<'_>, all: &'a Labels<'_>, rows: &[u32]) -> Result<Labels<'a>> {
    let (train, borrow) = (&all.train, |field: Option<&'a [f64]>| field.map(Cow::from));
    let train = Rows {
        label: Cow::Borrowed(&train.label),
        other_labels: memory::collect(train.labels().skip(1).map(Cow::from))?,
        weight: borrow(train.weight.as_deref()),
        offset: borrow(train.offset.as_deref()),
        group: borrow(train.group.as_deref()),
        event: borrow(train.event.as_deref()),
        origin: Some(memory::to_vec(rows)?),
        ..Rows::default()
    };
    Ok(Labels {
        classes: all.classes.clone(),
        train: train.select(workers.cluster)?,
        valid: None,
        ..*all
    })
}
