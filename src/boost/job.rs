//! What to fit, and the checks that need no look at the rows.

use crate::data::Dataset;
use crate::model::Model;
use crate::params::{FeatureFinder, Params};
use crate::{Error, Result, threads};
use std::collections::BTreeSet;

/// A stage's work is shared among threads, while the cost of keeping them in step grows with their
/// number. So the best team grows as the root of the feature values, in units of this many.
const VALUES_PER_THREAD: usize = 8_000;
/// The labels that are read to estimate the number of classes.
const LABELS_READ: usize = 256;

/// What to fit.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The parameters.
    pub params: &'a Params,
    /// The training rows.
    pub train: &'a Dataset<'a>,
    /// The validation rows, if the caller has any.
    pub valid: Option<&'a Dataset<'a>>,
    /// The model to add stages to, under `warm_start`.
    pub previous: Option<&'a Model>,
}

impl Job<'_> {
    /// How many threads so many fits of this job, side by side, keep busy.
    pub(crate) fn threads(&self, fits: usize) -> usize {
        let values = self.train.rows().saturating_mul(self.train.cols() + 8);
        let units = values.saturating_mul(self.likely_outputs()) as f64 / VALUES_PER_THREAD as f64;
        threads::count(
            self.params.n_jobs,
            (fits as f64 * units.sqrt().min(units)) as usize,
        )
    }

    /// About how many raw scores a row has, before the labels are checked.
    fn likely_outputs(&self) -> usize {
        let labels = self.train.label().unwrap_or_default();
        if !self.params.loss.is_classifier() {
            return self.params.outputs(self.train.targets()).unwrap_or(1);
        }
        let spaced = labels.iter().step_by(labels.len() / LABELS_READ + 1);
        match BTreeSet::from_iter(spaced.map(|label| label.to_bits())).len() {
            ..=2 => 1,
            classes => classes,
        }
    }

    /// Returns [`Params::outputs`]. The arguments describe the training rows of all processes.
    pub(super) fn check(&self, has_offset: bool, targets: usize) -> Result<usize> {
        self.params.validate()?;
        let outputs = self.params.outputs(targets)?;
        if self.train.cols() == 0 {
            return Err(Error::Data(
                "the training data has no columns: a fit needs at least one".into(),
            ));
        }
        let differs =
            |valid: &Dataset<'_>| valid.rows() > 0 && valid.offset().is_some() != has_offset;
        if self.valid.is_some_and(differs) {
            return Err(Error::Data(
                "the training and validation data must both have an \"offset\", or neither".into(),
            ));
        }
        if let Some(model) = self.previous {
            check_warm_start(model, self.params, has_offset, outputs)?;
        }
        Ok(outputs)
    }
}

fn check_warm_start(
    model: &Model,
    params: &Params,
    has_offset: bool,
    outputs: usize,
) -> Result<()> {
    model.validate()?;
    let (stages, wanted, loss) = (model.stages(), params.n_estimators, params.loss.name());
    if model.loss == loss && model.classes.is_none() && model.outputs() != outputs {
        return Err(Error::Parameter(format!(
            "warm_start: the model has {} outputs, but the labels and parameters call for {outputs}",
            model.outputs()
        )));
    }
    let is_same_link = params.link(model.outputs()).ok() == Some(model.link);
    if model.loss == loss && model.outputs() > 1 && !is_same_link {
        return Err(Error::Parameter(
            "warm_start: a model of several targets cannot go on with several levels of alpha, nor the reverse".into(),
        ));
    }
    if model.loss != loss || !is_same_link {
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
    let features = &model.schema.features;
    let finder = FeatureFinder::new("categorical_features", features.len(), &model.schema.names);
    for feature in params.categorical_features.among(features.len())? {
        let feature = finder.find(feature)?;
        if features[feature].levels().is_none() {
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
