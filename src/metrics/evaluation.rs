//! Predictions beside their labels: the one entry to every metric.

use super::concordance::concordance;
use super::confusion::{Confusion, Counts};
use super::multi_label::MultiLabel;
use super::predictions::not_a_classifier;
use super::regression::{self, mean_absolute_error, mean_squared_error, r2};
use super::roc::{self, Curve};
use super::truth::place;
use super::{Measure, Metric, Predictions, Truth, losses, ranking, report, several};
use crate::hooks::{CustomMetric, LossCallback, MetricQuery};
use crate::math::ln;
use crate::model::Link;
use crate::objective::{Loss, LossSettings, NdcgGain, Setup, Task};
use crate::{Error, Result, memory};

/// Predictions for some labelled rows.
#[derive(Clone, Copy)]
pub struct Evaluation<'a> {
    /// The rows.
    pub truth: Truth<'a>,
    /// One row of predictions for each.
    pub predictions: Predictions<'a>,
    pub(crate) own_loss: &'a OwnLoss<'a>,
}

/// The loss of the model that made some predictions.
#[derive(Clone)]
pub(crate) struct OwnLoss<'a> {
    /// An error if only a later release knows it.
    pub loss: Result<Loss>,
    pub settings: LossSettings,
    /// All of `alpha`.
    pub levels: Vec<f64>,
    pub callback: Option<LossCallback<'a>>,
    pub metric: CustomMetric<'a>,
}

impl<'a> Evaluation<'a> {
    /// The value of a metric.
    pub fn score(&self, metric: Metric) -> Result<f64> {
        let is_wide = self.predictions.width > 1 && !self.predictions.are_of_classes();
        let score = match is_wide
            || self.truth.targets > 1
            || metric.measure == Measure::Loss(Loss::Normal)
        {
            _ if metric.is_custom() => self.ask_the_caller(metric)?,
            true => several::score(self, metric)?,
            false => self.of_one_target(metric)?,
        };
        Ok(if metric.negated { -score } else { score })
    }

    /// The value of a metric of one value or class a row, before any change of sign.
    fn of_one_target(&self, metric: Metric) -> Result<f64> {
        let (truth, predictions) = (&self.truth, &self.predictions);
        let plain_queries = predictions.link.is_none() && truth.groups.is_some();
        let own = self.own_loss;
        let ranks = plain_queries
            || own
                .loss
                .as_ref()
                .is_ok_and(|loss| loss.task() == Task::Ranking);
        let metric = metric.resolve(
            predictions.are_of_classes(),
            ranks.then_some(own.settings.ndcg_at),
            truth.events.is_some()
                || own
                    .loss
                    .as_ref()
                    .is_ok_and(|loss| loss.task() == Task::Survival),
        );
        self.check_events(metric)?;
        let outcomes = || predictions.outcomes(truth.labels);
        let setup = Setup {
            settings: metric.apply_setting(own.settings),
            width: 1,
            callback: own.callback,
        };
        let loss = |loss| match loss {
            // As the metric `log_loss`, it takes probabilities too, and labels that the model lacks.
            Loss::LogLoss if predictions.width == 1 => Ok(2.0 * self.log_loss(f64::MIN_POSITIVE)?),
            Loss::LogLoss => self.log_loss(f64::MIN_POSITIVE),
            _ => losses::mean(truth, predictions, (loss, &[]), setup),
        };
        let places = metric.setting.map_or(usize::MAX, |places| places as usize);
        Ok(match metric.measure {
            Measure::OwnLoss if predictions.link.is_none() => {
                return Err(Error::Argument(
                    "the metric 'loss' needs a model: for plain arrays, name the loss".into(),
                ));
            }
            Measure::OwnLoss => loss(own.loss.clone()?)?,
            Measure::Loss(named) => loss(named)?,
            Measure::Mse => mean_squared_error(truth, &outcomes()?)?,
            Measure::Rmse => mean_squared_error(truth, &outcomes()?)?.sqrt(),
            Measure::Mae => mean_absolute_error(truth, &outcomes()?)?,
            Measure::MedianError => regression::median_absolute_error(truth, &outcomes()?)?,
            Measure::Mape => regression::mean_absolute_percentage_error(truth, &outcomes()?)?,
            Measure::Gini if predictions.are_of_classes() => {
                2.0 * self.curve()?.area(Measure::Gini)? - 1.0
            }
            Measure::Gini => regression::normalized_gini(truth, &predictions.scores()?)?,
            Measure::R2 | Measure::Default => r2(truth, &outcomes()?)?,
            Measure::Accuracy => self.confusion()?.total().recall(),
            Measure::BalancedAccuracy => self.confusion()?.balanced_accuracy(),
            Measure::Matthews => self.confusion()?.matthews(),
            Measure::Brier => self.brier_score()?,
            Measure::Hamming => 1.0 - self.confusion()?.total().recall(),
            Measure::LogLoss => self.log_loss(f64::EPSILON)?,
            Measure::RocAuc(_) | Measure::AveragePrecision(_) if predictions.width > 2 => {
                let classes = predictions.columns(truth.labels)?;
                roc::one_against_rest(
                    truth,
                    &classes,
                    &predictions.probabilities()?,
                    metric.measure,
                )?
            }
            Measure::RocAuc(_) | Measure::AveragePrecision(_) => {
                self.curve()?.area(metric.measure)?
            }
            Measure::Precision(average) => self.confusion()?.average(Counts::precision, average)?,
            Measure::Recall(average) => self.confusion()?.average(Counts::recall, average)?,
            Measure::F1(average) => self.confusion()?.average(Counts::f1, average)?,
            Measure::Concordance => {
                // Cox's scores rise with the risk. Any others are times, or rise with the time.
                let sign = if own.loss == Ok(Loss::Cox) { 1.0 } else { -1.0 };
                let scores = predictions.scores()?;
                concordance(truth, |row| sign * scores[row])?
            }
            Measure::Ndcg(gain) => {
                let gain = gain.or(own.settings.ndcg_gain).or(NdcgGain::Linear);
                ranking::ndcg(truth, &predictions.scores()?, places, gain)?
            }
            Measure::CustomScore | Measure::CustomLoss => self.ask_the_caller(metric)?,
            Measure::Map => ranking::mean_average_precision(truth, &predictions.scores()?, places)?,
        })
    }

    fn ask_the_caller(&self, metric: Metric) -> Result<f64> {
        let callback = self.own_loss.metric.ok_or_else(|| {
            Error::Parameter(format!(
                "the metric {metric} has a value only in a fit or search that has its callback (gb_set_metric), and cannot guide a preset"
            ))
        })?;
        let score = callback(MetricQuery {
            index: metric.setting.unwrap_or(0.0) as usize,
            rows: self.truth.rows(),
            labels: self.truth.labels,
            predicted: &self.predictions.linked()?,
            raw: self.predictions.values,
            weights: self.truth.weights,
            groups: self.truth.groups,
            events: self.truth.events,
        })?;
        (Some(score).filter(|score| !score.is_nan()))
            .ok_or_else(|| Error::Data(format!("the metric {metric} gave NaN, or no value")))
    }

    /// The predicted labels, if there are several targets.
    pub(crate) fn multi_label(&self) -> Result<Option<MultiLabel<'a>>> {
        (self.truth.targets > 1)
            .then(|| MultiLabel::new(self.truth, &self.predictions))
            .transpose()
    }

    /// Refuses a metric that would take censored rows for events, or misread a model's scores.
    pub(super) fn check_events(&self, metric: Metric) -> Result<()> {
        let is_survival = |loss: &Loss| loss.task() == Task::Survival;
        let own = self.own_loss.loss.clone().ok().filter(is_survival);
        let needs_events = match metric.measure {
            Measure::Loss(named) if is_survival(&named) && own != Some(named) => {
                return Err(Error::Parameter(format!(
                    "the metric {metric} needs a model with loss={}: use concordance",
                    named.name()
                )));
            }
            Measure::Loss(named) => is_survival(&named),
            Measure::OwnLoss | Measure::Concordance => own.is_some(),
            _ => false,
        };
        let (truth, takes_events) = (
            &self.truth,
            needs_events || metric.measure == Measure::Concordance,
        );
        let problem = match truth.events {
            None if needs_events => "the data has no \"event\" to score against".into(),
            Some(_) if !takes_events => format!(
                "the data has an \"event\", which the metric {metric} would ignore: use concordance"
            ),
            Some(events) if truth.counted().all(|row| events[row] == 0.0) => {
                "the data has no events: every row with a weight above zero is censored".into()
            }
            Some(_) => {
                return truth.check_labels(
                    &metric.to_string(),
                    |time| time >= 0.0,
                    "that are times, of 0 or more",
                );
            }
            None => return Ok(()),
        };
        Err(Error::Data(problem))
    }

    /// The declared classes and any other labels or predictions, ascending; or the targets' numbers.
    pub fn classes(&self) -> Result<Vec<f64>> {
        if self.multi_label()?.is_some() {
            return memory::collect((0..self.truth.targets).map(|target| target as f64));
        }
        Ok(self.confusion()?.classes)
    }

    /// The weight of each label (rows) and prediction (columns), in the order of [`Self::classes`].
    /// Several targets have a 2 x 2 matrix each.
    pub fn confusion_matrix(&self) -> Result<Vec<f64>> {
        match self.multi_label()? {
            Some(labels) => labels.matrices(),
            None => self.confusion()?.matrix(),
        }
    }

    /// A false positive rate, true positive rate and threshold for each distinct score.
    pub fn roc_curve(&self) -> Result<Vec<f64>> {
        self.curve_of_probabilities("roc_curve")?.points()
    }

    /// A precision, recall and threshold for each distinct score.
    pub fn precision_recall_curve(&self) -> Result<Vec<f64>> {
        self.curve_of_probabilities("precision_recall_curve")?
            .precision_recall()
    }

    fn curve_of_probabilities(&self, name: &str) -> Result<Curve> {
        let Predictions { link, width, .. } = self.predictions;
        if self.truth.targets > 1 {
            return Err(several::one_target_only(name));
        }
        if width > 2 || !matches!(link, Some(Link::Logistic { .. } | Link::Softmax)) {
            return self.curve();
        }
        // A threshold is of more use as a probability than as a raw score.
        let values = &self.predictions.probabilities()?;
        let predictions = Predictions {
            values,
            width: 2,
            link: None,
            ..self.predictions
        };
        Evaluation {
            predictions,
            ..*self
        }
        .curve()
    }

    /// Precision, recall, F1 and support by class, as text. `names` has one for each declared
    /// class, or is empty.
    pub fn report(&self, names: &[String]) -> Result<String> {
        if let Some(labels) = self.multi_label()? {
            return report::multi_label_report(&labels);
        }
        let name =
            |label| place(self.predictions.classes, label).and_then(|class| names.get(class));
        let name_or_number = |label: f64| name(label).cloned().unwrap_or_else(|| label.to_string());
        report::classification_report(&self.confusion()?, name_or_number)
    }

    pub(crate) fn confusion(&self) -> Result<Confusion<'a>> {
        let (labels, predictions) = (self.truth.labels, &self.predictions);
        if predictions.link.is_some() && !predictions.are_of_classes() {
            return Err(not_a_classifier());
        }
        let guesses = predictions.outcomes(labels)?;
        if predictions.width > 1 {
            return Confusion::new(self.truth, &guesses, &predictions.columns(labels)?);
        }
        // Probabilities given by mistake would each count as a class of its own, and score 0.
        let is_whole = |value: &f64| value.fract() == 0.0;
        if let Some(row) = guesses.iter().position(|guess| !is_whole(guess))
            && labels.iter().chain(predictions.classes).all(is_whole)
        {
            return Err(Error::Data(format!(
                "the prediction in row {row} is {}, and this metric needs class labels, or a column of probabilities for each class",
                guesses[row]
            )));
        }
        Confusion::new(self.truth, &guesses, predictions.classes)
    }

    fn curve(&self) -> Result<Curve> {
        let scores = self.predictions.scores()?;
        let classes = self.predictions.columns(self.truth.labels)?;
        Curve::new(&self.truth, classes[1], &|row| scores[row])
    }

    /// The squared errors of all classes' probabilities, halved for two classes as in scikit-learn.
    fn brier_score(&self) -> Result<f64> {
        let probabilities = self.predictions.probabilities()?;
        let classes = self.predictions.columns(self.truth.labels)?;
        let sum = self.truth.mean(|row| {
            let own = place(&classes, self.truth.labels[row]);
            let chances = probabilities[row * classes.len()..][..classes.len()].iter();
            let errors = (chances.enumerate()).map(|(class, p)| p - f64::from(own == Some(class)));
            errors.map(|error| error * error).sum::<f64>() + f64::from(own.is_none())
        })?;
        Ok(if classes.len() == 2 { 0.5 * sum } else { sum })
    }

    /// Probabilities are kept `margin` away from 0 and 1. A label that is not
    /// one of the classes has a probability of epsilon.
    fn log_loss(&self, margin: f64) -> Result<f64> {
        let probabilities = self.predictions.probabilities()?;
        let classes = self.predictions.columns(self.truth.labels)?;
        self.truth.mean(|row| {
            let class = place(&classes, self.truth.labels[row]);
            let own = class.map_or(f64::EPSILON, |class| {
                probabilities[row * classes.len() + class]
            });
            -ln(own.clamp(margin, 1.0 - margin))
        })
    }
}
