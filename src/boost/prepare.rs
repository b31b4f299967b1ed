//! Everything that is done once before the stages: checks, row choices and binning.

use super::labels::Labelled;
use super::rows::Rows;
use super::{Job, agree, scores};
use crate::binning::{Binned, Plan};
use crate::data::Dataset;
use crate::loss::Queries;
use crate::model::{Classes, Model, Schema};
use crate::params::{ClassWeight, FeatureFinder, Loss, Params, TreeMethod};
use crate::random::Key;
use crate::reduce::Workers;
use crate::{Error, Result, memory, splits};

/// `tree_method=auto` is exact up to this many rows and this many feature values.
const EXACT_ROWS: usize = 10_000;
const EXACT_VALUES: usize = 200_000;

/// The child of the seed's key that draws validation rows. Stages use the numbers from 0.
const HOLD_OUT_KEY: u64 = u64::MAX;

/// Binned rows, ready for any fit whose parameters [`Prepared::is_shared`] accepts.
pub struct Prepared<'a> {
    pub(super) schema: Schema,
    pub(super) classes: Option<Classes>,
    pub(super) outputs: usize,
    pub(super) needs_offset: bool,
    pub(super) binned: Binned,
    pub(super) train: Rows<'a>,
    pub(super) valid: Option<Rows<'a>>,
    /// The model to add to, and its raw scores on the training and validation rows.
    pub(super) previous: Option<(&'a Model, [Vec<f64>; 2])>,
}

impl<'a> Prepared<'a> {
    /// Checks a job, drops rows of weight zero, sets validation rows aside and bins the features.
    pub fn new(workers: Workers<'_>, job: Job<'a>) -> Result<Self> {
        workers.run(|| Self::prepare(workers, job))
    }

    /// Whether two sets of parameters prepare the same rows in the same way.
    pub fn is_shared(a: &Params, b: &Params) -> bool {
        let hold_out = |p: &Params| {
            p.n_iter_no_change
                .map(|_| (p.validation_fraction, p.random_state))
        };
        let bins = |p: &Params| (p.tree_method, p.max_bins, p.tail_bins);
        (a.loss, bins(a), hold_out(a)) == (b.loss, bins(b), hold_out(b))
            && (&a.categorical_features, &a.class_weight)
                == (&b.categorical_features, &b.class_weight)
    }

    fn prepare(workers: Workers<'_>, job: Job<'a>) -> Result<Self> {
        let Job {
            params, previous, ..
        } = job;
        let cluster = workers.cluster;
        agree::on_job(cluster, job)?;
        let needs_offset = cluster.any(job.train.offset().is_some())?;
        check(job, needs_offset)?;
        let mut train = Labelled::new(job.train, params, "training")?;
        let mut valid = job
            .valid
            .map(|data| Labelled::new(data, params, "validation"))
            .transpose()?;
        let classes = classes(workers, job, &mut train, valid.as_mut())?;
        let class_count = classes.as_ref().map_or(1, |classes| classes.labels.len());
        let outputs = if class_count > 2 { class_count } else { 1 };

        let mut train_origin = train.kept()?;
        let mut valid = valid
            .as_ref()
            .map(|valid| valid.kept().map(|kept| (valid, kept)))
            .transpose()?;
        if valid.is_none() && params.n_iter_no_change.is_some() {
            let [rest, held] = hold_out(workers, params, &train, class_count)?;
            (train_origin, valid) = (Some(rest), Some((&train, Some(held))));
        }
        let ranks = params.loss == Loss::LambdaRank;
        let train = train.rows(cluster, train_origin, outputs, ranks)?;
        let valid = valid
            .map(|(valid, origin)| valid.rows(cluster, origin, outputs, ranks))
            .transpose()?;

        let subset = |data: &'a Dataset<'a>, rows: &Rows<'_>| {
            rows.origin
                .as_ref()
                .map(|rows| data.subset(rows))
                .transpose()
        };
        let train_subset = subset(job.train, &train)?;
        let train_data = train_subset.as_ref().unwrap_or(job.train);
        let valid_whole = job.valid.unwrap_or(job.train);
        let valid_subset = valid
            .as_ref()
            .map(|valid| subset(valid_whole, valid))
            .transpose()?;
        let valid_data = valid_subset
            .as_ref()
            .map(|subset| subset.as_ref().unwrap_or(valid_whole));

        let schema = match previous {
            Some(model) => model.schema.clone(),
            None => agree::on_schema(
                cluster,
                train_data.schema_with(
                    params.categorical_features.among(train_data.cols())?,
                    workers.team,
                )?,
            )?,
        };
        let features = schema.features.len();
        let is_small =
            train.total <= EXACT_ROWS && train.total.saturating_mul(features) <= EXACT_VALUES;
        let exact = match params.tree_method {
            TreeMethod::Auto => is_small && cluster.is_alone(),
            method => method == TreeMethod::Exact,
        };
        let plan = Plan {
            max_bins: (!exact).then_some(params.max_bins),
            tail_share: params.tail_bins,
            first_row: train.first,
            total_rows: train.total,
        };
        let valid_inputs = valid_data.map(|data| data.bind(&schema)).transpose()?;
        let binned = Binned::new(
            workers,
            &plan,
            &schema,
            &train_data.bind(&schema)?,
            valid_inputs.as_ref(),
        )?;
        drop(valid_inputs);

        let replay = |model: &'a Model| {
            let on_train = scores::replay(workers.team, model, train_data, &train)?;
            let on_valid = valid_data
                .zip(valid.as_ref())
                .map(|(data, rows)| scores::replay(workers.team, model, data, rows));
            Ok::<_, Error>((model, [on_train, on_valid.transpose()?.unwrap_or_default()]))
        };
        Ok(Prepared {
            previous: previous.map(replay).transpose()?,
            schema,
            classes,
            outputs,
            needs_offset,
            binned,
            train,
            valid,
        })
    }
}

fn check(job: Job<'_>, has_offset: bool) -> Result<()> {
    let params = job.params;
    params.validate()?;
    if job.train.cols() == 0 {
        return Err(Error::Data(
            "the training data has no columns: a fit needs at least one".into(),
        ));
    }
    if job
        .valid
        .is_some_and(|valid| valid.rows() > 0 && valid.offset().is_some() != has_offset)
    {
        return Err(Error::Data(
            "the training and validation data must both have an \"offset\", or neither".into(),
        ));
    }
    let Some(model) = job.previous else {
        return Ok(());
    };
    let (stages, wanted, loss) = (model.stages(), params.n_estimators, params.loss.name());
    if model.loss != loss || model.link != crate::loss::link(params.loss, model.outputs()) {
        let fitted = &model.loss;
        return Err(Error::Parameter(format!(
            "warm_start: the model was fitted with loss {fitted}, and cannot go on with loss={loss}"
        )));
    }
    if wanted <= stages {
        return Err(Error::Parameter(format!(
            "warm_start: n_estimators={wanted} adds no stage; it is the total, and must be above the model's {stages}"
        )));
    }
    let finder = FeatureFinder::new(
        "categorical_features",
        model.schema.features.len(),
        &model.schema.names,
    );
    for feature in params
        .categorical_features
        .among(model.schema.features.len())?
    {
        let feature = finder.find(feature)?;
        if model.schema.features[feature].levels().is_none() {
            return Err(Error::Parameter(format!(
                "warm_start: categorical_features lists feature {feature}, which the model reads as a number"
            )));
        }
    }
    if model.needs_offset != has_offset {
        let how = if has_offset { "without" } else { "with" };
        return Err(Error::Data(format!(
            "warm_start: the model was fitted {how} an \"offset\", and must go on {how} one"
        )));
    }
    Ok(())
}

/// Finds a classifier's classes, and applies them and their weights to both data sets.
fn classes<'a>(
    workers: Workers<'_>,
    job: Job<'_>,
    train: &mut Labelled<'a>,
    mut valid: Option<&mut Labelled<'a>>,
) -> Result<Option<Classes>> {
    let params = job.params;
    if !params.loss.is_classifier() {
        if params.class_weight != ClassWeight::None {
            let loss = params.loss.name();
            return Err(Error::Parameter(format!(
                "class_weight needs a classifier, and loss={loss} has no classes: give the rows a \"weight\""
            )));
        }
        return Ok(None);
    }
    let classes = match job.previous.and_then(|model| model.classes.clone()) {
        Some(classes) => classes,
        None => train.find_classes(workers.cluster, params.loss)?,
    };
    train.index_classes(&classes)?;
    valid
        .iter_mut()
        .try_for_each(|valid| valid.index_classes(&classes))?;
    if params.class_weight != ClassWeight::None && !classes.labels.is_empty() {
        let totals = train.class_totals(workers.cluster, classes.labels.len())?;
        if let Some(weights) = params.class_weights(&classes, &totals)? {
            train.weigh_classes(&weights)?;
            valid
                .iter_mut()
                .try_for_each(|valid| valid.weigh_classes(&weights))?;
        }
    }
    Ok(Some(classes))
}

/// The training rows and the validation rows: a share of each class, or of the groups if there
/// are any. Each class keeps a training row.
fn hold_out(
    workers: Workers<'_>,
    params: &Params,
    data: &Labelled<'_>,
    classes: usize,
) -> Result<[Vec<u32>; 2]> {
    let rows = memory::collect(data.active().map(|row| row as u32))?;
    let (first, _) = workers.cluster.offset_and_total(rows.len())?;
    let key = Key::new(params.random_state).child(HOLD_OUT_KEY);
    let share = |size: usize| size as f64 * params.validation_fraction;
    let held = if workers.cluster.any(data.data.group().is_some())? {
        let ids = data.data.group().unwrap_or_default();
        let groups = Queries::new(&memory::collect(
            rows.iter()
                .filter_map(|&row| ids.get(row as usize).copied()),
        )?)?;
        let units = memory::collect(groups.iter().map(|group| (first + group[0] as usize, 0)))?;
        let chosen = splits::stratified(workers, key, &units, 1, |size| {
            (share(size).ceil() as usize).min(size.saturating_sub(1))
        })?;
        let mut held = memory::filled(rows.len(), false)?;
        for (group, chosen) in groups.iter().zip(chosen) {
            group.iter().for_each(|&row| held[row as usize] = chosen);
        }
        held
    } else {
        let stratum = |row: u32| {
            if classes > 1 {
                data.label[row as usize] as usize
            } else {
                0
            }
        };
        let units = memory::collect(
            rows.iter()
                .enumerate()
                .map(|(index, &row)| (first + index, stratum(row))),
        )?;
        splits::stratified(workers, key, &units, classes, |size| {
            (share(size).round().max(1.0) as usize).min(size.saturating_sub(1))
        })?
    };
    if !workers.cluster.any(held.contains(&true))? {
        return Err(Error::Data("too few rows or groups to set any aside for n_iter_no_change: give validation data, or more rows".into()));
    }
    let side = |side: bool| {
        memory::collect(
            rows.iter()
                .zip(&held)
                .filter(|(_, held)| **held == side)
                .map(|(&row, _)| row),
        )
    };
    Ok([side(false)?, side(true)?])
}
