//! Predictions kept with their labels, from a model or from plain arrays.

use crate::data::{Dataset, Field};
use crate::hooks::{Cancel, LossCallback};
use crate::metrics::{Evaluation, Metric, OwnLoss, Predictions, Truth};
use crate::model::{Classes, Link, Model, Tree};
use crate::params::{Loss, Params};
use crate::predict::{Output, Predictor};
use crate::threads::Team;
use crate::{Error, Result, format, memory};
use std::collections::HashMap;
use std::sync::Arc;

/// The most raw scores held at once when every stage is scored.
const STAGED_VALUES: usize = 1 << 22;

/// Labelled rows with their predictions, ready for any metric.
#[derive(Clone)]
pub struct Scored {
    labels: Vec<f64>,
    targets: usize,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<f64>>,
    events: Option<Vec<f64>>,
    values: Vec<f64>,
    width: usize,
    link: Option<Link>,
    classes: Vec<f64>,
    names: Vec<String>,
    own_loss: OwnLoss<'static>,
    scoring: Vec<Metric>,
}

impl Scored {
    /// Checks and copies plain arrays. See [`Predictions`] for what `predicted` holds.
    pub fn from_arrays(
        truth: Truth<'_>,
        predicted: &[f64],
        width: usize,
        classes: &[f64],
    ) -> Result<Self> {
        if truth.targets == 0 {
            return Err(Error::Argument("targets is 0: expected 1 or more".into()));
        }
        let rows = truth.labels.len() / truth.targets;
        let labels = if truth.targets > 1 {
            Field::Labels
        } else {
            Field::Label
        };
        let fields = [
            (labels, Some(truth.labels)),
            (Field::Weight, truth.weights),
            (Field::Group, truth.groups),
            (Field::Event, truth.events),
        ];
        for (field, values) in fields {
            values.map(|values| field.check(values, rows)).transpose()?;
        }
        if width == 0 || predicted.len() != rows.saturating_mul(width) {
            return Err(Error::Argument(format!(
                "width is {width}, with {} predictions for {rows} rows: expected 1 or more a row",
                predicted.len()
            )));
        }
        let is_ascending =
            classes.is_sorted_by(|a, b| a < b) && classes.iter().all(|class| class.is_finite());
        if !is_ascending || (width > 1 && ![0, width].contains(&classes.len())) {
            return Err(Error::Argument(
                "classes must be finite and ascending, with one for each column of probabilities"
                    .into(),
            ));
        }
        let scored = Scored {
            labels: memory::to_vec(truth.labels)?,
            targets: truth.targets,
            weights: truth.weights.map(memory::to_vec).transpose()?,
            groups: truth.groups.map(memory::to_vec).transpose()?,
            events: truth.events.map(memory::to_vec).transpose()?,
            values: memory::to_vec(predicted)?,
            width,
            link: None,
            classes: memory::to_vec(classes)?,
            names: Vec::new(),
            own_loss: Params::default().own_loss(None),
            scoring: Vec::new(),
        };
        scored.evaluation().predictions.check_finite()?;
        Ok(scored)
    }

    /// Scores labelled data with a model's first `stages` stages (0 is all). `params` are those of
    /// its fit, except for `n_jobs`.
    pub fn from_model(
        predictor: &Predictor,
        params: &Params,
        data: &Dataset<'_>,
        stages: usize,
        cancel: Cancel<'_>,
    ) -> Result<Self> {
        let mut scored = Self::unscored(predictor.model(), params, data)?;
        scored.values = memory::table(data.rows(), scored.width, 0.0)?;
        predictor.predict(
            data,
            Output::Raw,
            stages,
            &mut scored.values,
            params.n_jobs,
            cancel,
        )?;
        Ok(scored)
    }

    fn unscored(model: &Model, params: &Params, data: &Dataset<'_>) -> Result<Self> {
        let labels = data
            .label()
            .ok_or_else(|| Error::Data("the data has no \"label\" to score against".into()))?;
        let Classes {
            labels: classes,
            names,
        } = (model.classes.clone()).unwrap_or(Classes {
            labels: Vec::new(),
            names: Vec::new(),
        });
        let mut scored = Scored {
            labels: memory::to_vec(labels)?,
            targets: data.targets(),
            weights: data.weight().map(memory::to_vec).transpose()?,
            groups: data.group().map(memory::to_vec).transpose()?,
            events: data.event().map(memory::to_vec).transpose()?,
            values: Vec::new(),
            width: model.outputs(),
            link: Some(model.link),
            classes,
            names,
            own_loss: params.own_loss(None),
            scoring: params.scoring.all().collect(),
        };
        scored.evaluation().truth.total_weight()?;
        let targets = format::targets(model);
        // A custom loss may read any number of labels.
        if scored.targets != targets && params.loss != Loss::Custom {
            return Err(Error::Data(format!(
                "the data has {} labels a row, but the model predicts {targets}",
                scored.targets
            )));
        }
        scored.match_classes(data.class_names());
        Ok(scored)
    }

    /// Names identify classes across data sets, whatever numbers each gives them. A name that the
    /// model lacks keeps its number if that is free.
    fn match_classes(&mut self, own_names: &[String]) {
        if self.names.is_empty() || own_names.is_empty() {
            return;
        }
        let known: HashMap<_, _> = self.names.iter().zip(&self.classes).collect();
        let beyond = self.classes[self.classes.len() - 1].max(own_names.len() as f64) + 1.0;
        for label in &mut self.labels {
            *label = match own_names.get(*label as usize).map(|name| known.get(name)) {
                Some(Some(&&class)) => class,
                Some(None) if self.classes.contains(label) => beyond + *label,
                _ => *label,
            };
        }
    }

    /// The entry to every metric.
    pub fn evaluation(&self) -> Evaluation<'_> {
        self.with_values(&self.values)
    }

    fn with_values<'a>(&'a self, values: &'a [f64]) -> Evaluation<'a> {
        Evaluation {
            truth: Truth {
                labels: &self.labels,
                targets: self.targets,
                weights: self.weights.as_deref(),
                groups: self.groups.as_deref(),
                events: self.events.as_deref(),
            },
            predictions: Predictions {
                values,
                width: self.width,
                link: self.link,
                classes: &self.classes,
            },
            own_loss: &self.own_loss,
        }
    }

    /// The numbers of a metric, or `classes`, `confusion_matrix`, `roc_curve` or
    /// `precision_recall_curve`.
    pub fn get(&self, name: &str) -> Result<Vec<f64>> {
        let evaluation = self.evaluation();
        match name.trim().to_ascii_lowercase().as_str() {
            "classes" => evaluation.classes(),
            "confusion_matrix" => evaluation.confusion_matrix(),
            "roc_curve" => evaluation.roc_curve(),
            "precision_recall_curve" => evaluation.precision_recall_curve(),
            _ => Ok(vec![evaluation.score(Metric::parse(name)?)?]),
        }
    }

    /// The metrics that the model was told to watch and the usual ones for its kind, with their
    /// values. Those that these rows have no value for are left out.
    pub fn summary(&self, cancel: Cancel<'_>) -> Result<Vec<(Metric, f64)>> {
        self.evaluation().summary(&self.scoring, cancel)
    }

    /// Precision, recall, F1 and support by class, as text.
    pub fn report(&self) -> Result<String> {
        self.evaluation().report(&self.names)
    }
}

/// A metric after each of some ascending numbers of stages, in time linear in the stages.
pub fn score_stages(
    model: &Model,
    (params, callback): (&Params, Option<LossCallback<'_>>),
    data: &Dataset<'_>,
    metric: Metric,
    stops: &[usize],
    cancel: Cancel<'_>,
) -> Result<Vec<f64>> {
    let own_loss = &params.own_loss(callback);
    map_stages(model, (params, own_loss), data, stops, cancel, &|stage| {
        stage.score(metric)
    })
}

/// The same for any score of the predictions.
pub(crate) fn map_stages(
    model: &Model,
    (params, own_loss): (&Params, &OwnLoss<'_>),
    data: &Dataset<'_>,
    stops: &[usize],
    cancel: Cancel<'_>,
    score: &dyn Fn(Evaluation<'_>) -> Result<f64>,
) -> Result<Vec<f64>> {
    let (scored, team) = (Scored::unscored(model, params, data)?, Team::new(1, cancel));
    let (outputs, per_stage) = (model.outputs(), data.rows().saturating_mul(model.outputs()));
    let (last, at_once) = (
        stops.last().map_or(0, |&last| last),
        STAGED_VALUES.div_ceil(per_stage),
    );
    let mut staged = memory::table(last.min(at_once), per_stage, 0.0)?;
    let mut scores = memory::with_capacity(stops.len())?;
    let mut data = data.clone();
    for first in (0..last).step_by(at_once) {
        // A later stretch starts from the scores so far, so that the sums have the usual bits.
        let end = last.min(first + at_once);
        let stretch = Model {
            schema: model.schema.try_clone()?,
            loss: model.loss.clone(),
            classes: model.classes.clone(),
            start: if first == 0 {
                model.start.clone()
            } else {
                vec![0.0; outputs]
            },
            trees: memory::try_collect(model.trees_in(first..end).iter().map(Tree::try_clone))?,
            survival: None,
            history: Default::default(),
            ..*model
        };
        let staged = &mut staged[..(end - first) * per_stage];
        Predictor::new(Arc::new(stretch))?.predict_staged(
            &data,
            Output::Raw,
            staged,
            params.n_jobs,
            cancel,
        )?;
        let after = |stage: usize| &staged[(stage - first - 1) * per_stage..][..per_stage];
        for &stop in stops[scores.len()..]
            .iter()
            .take_while(|&&stop| stop <= end)
        {
            team.check()?;
            let evaluation = scored.with_values(after(stop));
            scores.push(score(Evaluation {
                own_loss,
                ..evaluation
            })?);
        }
        if end < last {
            data.set(Field::Offset, after(end))?;
        }
    }
    Ok(scores)
}
