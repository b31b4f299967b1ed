//! Everything that is done once before the stages: checks, row choices and binning.

use super::hold_out::hold_out;
use super::job::Job;
use super::labels::{self, Labelled};
use super::shared_bins::{SharedBins, bin, schema_of};
use super::{agree, derived, replay::replay};
use crate::Result;
use crate::binning::BinnedRows;
use crate::data::Dataset;
use crate::model::{Classes, Model, Schema};
use crate::objective::Rows;
use crate::params::{Params, TreeMethod};
use crate::reduce::Workers;
use std::borrow::Cow;

/// The fewest rows on which the fast method differs from `hist`.
const FAST_ROWS: usize = 2_000;

/// Bins made beforehand for a whole data set, and the place there of each of a job's training rows,
/// ascending, unless the places are the same.
pub type Shared<'a> = (&'a SharedBins, Option<&'a [u32]>);

/// Labelled and binned rows, ready for a fit. With shared bins, they serve any other fit whose
/// parameters [`Prepared::serves_both`] accepts.
pub struct Prepared<'a> {
    pub(super) schema: Schema,
    pub(super) labels: Labels<'a>,
    pub(super) binned: BinnedRows,
    /// The columns by their gain in a quick fit, if one was made.
    pub(super) ranking: Vec<usize>,
    /// The model to add to, and its raw scores on the training and validation rows.
    pub(super) previous: Option<(&'a Model, [Vec<f64>; 2])>,
}

/// The rows of a fit, without their features.
pub struct Labels<'a> {
    pub classes: Option<Classes>,
    /// The raw scores that the labels call for.
    pub width: usize,
    pub needs_offset: bool,
    pub train: Rows<'a>,
    pub valid: Option<Rows<'a>>,
}

impl<'a> Prepared<'a> {
    /// Checks a job, drops rows of weight zero, sets validation rows aside and bins the features.
    pub fn new(workers: Workers<'_>, job: Job<'a>, shared: Option<Shared<'_>>) -> Result<Self> {
        let prepare = || Self::with_labels(workers, job, Labels::new(workers, job)?, shared);
        let is_stream = job.train.is_stream() || job.valid.is_some_and(Dataset::is_stream);
        // A stream's callbacks, like those of other processes, must run on the caller's thread.
        match is_stream || !workers.cluster.is_alone() {
            true => prepare(),
            false => workers.team.run(prepare),
        }
    }

    /// Whether a fit takes the fast method's shortcuts. On few rows they would save nothing.
    pub(super) fn is_fast(&self, params: &Params) -> bool {
        let is_allowed = self.labels.train.total >= FAST_ROWS && !self.binned.is_exact();
        is_allowed && matches!(params.tree_method, TreeMethod::Auto | TreeMethod::Fast)
    }

    /// Whether two sets of parameters prepare the same rows in the same way.
    pub fn serves_both(a: &Params, b: &Params) -> bool {
        let held = |p: &Params| {
            (p.n_iter_no_change).map(|_| (p.validation_fraction, p.ordered, p.random_state))
        };
        let labels = |p: &Params| {
            (
                p.loss,
                p.tweedie_power == 2.0,
                p.ndcg_gain,
                p.alpha.len(),
                p.n_outputs,
                held(p),
            )
        };
        SharedBins::serves_both(a, b)
            && derived::trial_params(a) == derived::trial_params(b)
            && labels(a) == labels(b)
            && a.class_weight == b.class_weight
    }

    fn with_labels(
        workers: Workers<'_>,
        job: Job<'a>,
        labels: Labels<'a>,
        shared: Option<Shared<'_>>,
    ) -> Result<Self> {
        let (team, train) = (workers.team, &labels.train);
        let train_data = features_of(job.train, train)?;
        let valid_data = labels
            .valid
            .as_ref()
            .map(|rows| features_of(job.valid.unwrap_or(job.train), rows));
        let valid_data = valid_data.transpose()?;
        let mut schema = match job.previous {
            Some(model) => model.schema.try_clone()?,
            None => agree::on_schema(workers.cluster, schema_of(team, job.params, &train_data)?)?,
        };
        let ranking = derived::choose(workers, job, (&train_data, &mut schema), &labels)?;
        let valid = valid_data
            .as_ref()
            .map(|data| data.bind_to_scan(&schema))
            .transpose()?;
        // Shared bins lack these rows' derived features. Those made in their place serve as many fits.
        let least_rows = shared.map_or(job.params.min_samples_leaf.of(train.total), |_| 1);
        let mut binned = match shared.filter(|_| schema.derived.is_empty()) {
            Some((bins, places)) => {
                let rows = (0..train.len()).map(|row| train.origin_of(row));
                bins.view(
                    team,
                    rows.map(|row| places.map_or(row as u32, |places| places[row])),
                    &schema,
                )?
            }
            None => BinnedRows::whole(bin(
                workers,
                job.params,
                (&train_data, &schema),
                valid.as_ref(),
                (train.total, least_rows),
            )?),
        };
        valid.map_or(Ok(()), |inputs| binned.set_valid(team, &inputs))?;

        let replayed = |model: &'a Model| {
            let valid = valid_data.as_ref().zip(labels.valid.as_ref());
            let valid = valid.map_or(Ok(Vec::new()), |(data, rows)| {
                replay(team, model, data, rows)
            })?;
            Result::Ok((model, [replay(team, model, &train_data, train)?, valid]))
        };
        let previous = job.previous.map(replayed).transpose()?;
        Ok(Prepared {
            schema,
            labels,
            binned,
            ranking,
            previous,
        })
    }
}

/// The features of some of a data set's rows.
pub(super) fn features_of<'a>(
    data: &'a Dataset<'a>,
    rows: &Rows<'_>,
) -> Result<Cow<'a, Dataset<'a>>> {
    let subset = |rows: &Vec<u32>| data.subset(rows).map(Cow::Owned);
    rows.origin.as_ref().map_or(Ok(Cow::Borrowed(data)), subset)
}

impl<'a> Labels<'a> {
    fn new(workers: Workers<'_>, job: Job<'a>) -> Result<Self> {
        let (params, cluster) = (job.params, workers.cluster);
        agree::on_job(cluster, job)?;
        let needs_offset = cluster.any(job.train.offset().is_some())?;
        let targets = cluster.combine(job.train.targets(), |all, one| *all = one.max(*all))?;
        let outputs = job.check(needs_offset, targets)?;
        let mut train = Labelled::new(job.train, params, targets, "training")?;
        let valid = job
            .valid
            .map(|data| Labelled::new(data, params, targets, "validation"));
        let mut valid = valid.transpose()?;
        let classes = labels::apply_classes(cluster, job, &mut train, valid.as_mut())?;
        let class_count = classes.as_ref().map_or(1, |classes| classes.labels.len());
        let usual = if class_count > 2 {
            class_count
        } else {
            outputs
        };
        let width = job.previous.map_or(usual, Model::outputs);
        let objective = params.objective(width, None)?;

        let mut sides = [
            Some((&train, None)),
            valid.as_ref().map(|valid| (valid, None)),
        ];
        if valid.is_none() && params.n_iter_no_change.is_some() {
            sides = hold_out(workers, params, &train, class_count)?
                .map(|rows| Some((&train, Some(rows))));
        }
        let mut rows = |side: usize| {
            let side = sides[side].take();
            side.map(|(all, chosen)| all.rows(cluster, chosen, params, &*objective))
                .transpose()
        };
        Ok(Labels {
            classes,
            width,
            needs_offset,
            train: rows(0)?.unwrap_or_default(),
            valid: rows(1)?,
        })
    }
}
