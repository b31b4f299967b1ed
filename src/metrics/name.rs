//! The names of metrics, which are those of scikit-learn's scorers.

use crate::objective::{Loss, LossSettings, NdcgGain};
use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result};
use std::fmt;

/// How the scores of single classes become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average {
    /// The larger of two classes alone.
    Binary,
    /// From the counts of all classes together.
    Micro,
    /// The plain mean.
    Macro,
    /// The mean, weighted by each class's share of the labels.
    Weighted,
    /// With several labels a row, the mean of the rows' own scores.
    Samples,
}

/// What a metric measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// Accuracy for classes, NDCG for rankings, concordance for survival, minus the loss for
    /// distributions, and otherwise R2.
    Default,
    /// The loss that the model was fitted with.
    OwnLoss,
    /// The value of a given loss.
    Loss(Loss),
    /// Mean squared error.
    Mse,
    /// Its root.
    Rmse,
    /// Mean absolute error.
    Mae,
    /// The median absolute error.
    MedianError,
    /// The mean absolute error as a share of the label.
    Mape,
    /// How well the scores order the labels, where 0 is chance and 1 is the labels' own order.
    Gini,
    /// The share of the labels' variance that is explained.
    R2,
    /// The share of rows given the right class.
    Accuracy,
    /// The mean recall of the classes that have rows.
    BalancedAccuracy,
    /// The correlation of predicted and true classes.
    Matthews,
    /// The mean squared error of the probabilities.
    Brier,
    /// The share of labels that are wrong.
    Hamming,
    /// Minus the mean logarithm of the right class's probability.
    LogLoss,
    /// The area under the ROC curve; with many classes, each against the rest.
    RocAuc(Average),
    /// The area under the steps of the precision-recall curve, likewise.
    AveragePrecision(Average),
    /// The share of a class's predictions that are right.
    Precision(Average),
    /// The share of a class's rows that are found.
    Recall(Average),
    /// The harmonic mean of those two.
    F1(Average),
    /// Normalised discounted cumulative gain, averaged over groups. `Auto` takes the model's gain.
    Ndcg(NdcgGain),
    /// The share of pairs of rows whose events come in the predicted order.
    Concordance,
    /// The mean over groups of their average precision.
    Map,
    /// The caller's own, where higher is better. The number after `@` tells several apart.
    CustomScore,
    /// The same, where lower is better.
    CustomLoss,
}

use {Average::*, Measure::*};

/// The usual spelling of each comes first. The name of any other loss stands for its value.
const NAMES: &[(&str, Measure)] = &[
    ("default", Default),
    ("loss", OwnLoss),
    ("mse", Mse),
    ("mean_squared_error", Mse),
    ("squared_error", Mse),
    ("rmse", Rmse),
    ("root_mean_squared_error", Rmse),
    ("mae", Mae),
    ("mean_absolute_error", Mae),
    ("absolute_error", Mae),
    ("median_absolute_error", MedianError),
    ("medae", MedianError),
    ("mape", Mape),
    ("mean_absolute_percentage_error", Mape),
    ("gini", Gini),
    ("normalized_gini", Gini),
    ("normalised_gini", Gini),
    ("r2", R2),
    ("mean_poisson_deviance", Measure::Loss(Loss::Poisson)),
    ("mean_gamma_deviance", Measure::Loss(Loss::Gamma)),
    ("accuracy", Accuracy),
    ("balanced_accuracy", BalancedAccuracy),
    ("balanced_accuracy_score", BalancedAccuracy),
    ("matthews_corrcoef", Matthews),
    ("matthews", Matthews),
    ("mcc", Matthews),
    ("brier_score", Brier),
    ("brier_score_loss", Brier),
    ("brier", Brier),
    ("hamming_loss", Hamming),
    ("log_loss", LogLoss),
    ("roc_auc", RocAuc(Macro)),
    ("auc", RocAuc(Macro)),
    ("roc_auc_ovr", RocAuc(Macro)),
    ("roc_auc_ovr_weighted", RocAuc(Weighted)),
    ("average_precision", AveragePrecision(Macro)),
    ("average_precision_score", AveragePrecision(Macro)),
    ("average_precision_macro", AveragePrecision(Macro)),
    ("average_precision_weighted", AveragePrecision(Weighted)),
    ("precision", Precision(Binary)),
    ("precision_micro", Precision(Micro)),
    ("precision_macro", Precision(Macro)),
    ("precision_weighted", Precision(Weighted)),
    ("precision_samples", Precision(Samples)),
    ("recall", Recall(Binary)),
    ("recall_micro", Recall(Micro)),
    ("recall_macro", Recall(Macro)),
    ("recall_weighted", Recall(Weighted)),
    ("recall_samples", Recall(Samples)),
    ("f1", F1(Binary)),
    ("f1_micro", F1(Micro)),
    ("f1_macro", F1(Macro)),
    ("f1_weighted", F1(Weighted)),
    ("f1_samples", F1(Samples)),
    ("ndcg", Ndcg(NdcgGain::Auto)),
    ("ndcg_exponential", Ndcg(NdcgGain::Exponential)),
    ("ndcg_linear", Ndcg(NdcgGain::Linear)),
    ("map", Map),
    ("mean_average_precision", Map),
    ("concordance", Concordance),
    ("concordance_index", Concordance),
    ("c_index", Concordance),
    ("custom_score", CustomScore),
    ("custom_loss", CustomLoss),
];

/// A measure of how good predictions are, such as `f1_macro` or `ndcg@10`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Metric {
    /// What it measures.
    pub measure: Measure,
    /// The number after `@`: the places, alpha or power.
    pub setting: Option<f64>,
    /// Whether the sign is changed, as in `neg_log_loss`.
    pub negated: bool,
}

impl From<Measure> for Metric {
    fn from(measure: Measure) -> Self {
        Metric {
            measure,
            setting: None,
            negated: false,
        }
    }
}

impl Measure {
    /// The parameter that the number after `@` stands for.
    pub(super) fn parameter(self) -> Option<&'static str> {
        match self {
            Measure::Loss(loss) => loss.setting(),
            Ndcg(_) | Map => Some("ndcg_at"),
            CustomScore | CustomLoss => Some("index"),
            _ => None,
        }
    }
}

impl Metric {
    /// Reads a name, in any case. An empty one is the default score.
    pub fn parse(text: &str) -> Result<Self> {
        let is_padding = |c: char| c.is_whitespace() || "\u{feff}'\"".contains(c);
        let text = text.trim_matches(is_padding).to_ascii_lowercase();
        let (name, setting) = text.split_once('@').unzip();
        let name = name.unwrap_or(&text).trim_end();
        let plain = name.strip_prefix("neg_").unwrap_or(name);
        let wanted = if text.is_empty() { "default" } else { plain };
        let losses = Loss::SPELLINGS
            .iter()
            .map(|entry| (entry.1[0], Measure::Loss(entry.0)));
        let names = NAMES.iter().copied().chain(losses);
        let Some((_, measure)) = names.clone().find(|entry| entry.0 == wanted) else {
            let mut advice = did_you_mean(plain, names.map(|entry| entry.0));
            if advice.is_empty() {
                advice = "; the names are like r2, rmse, accuracy, log_loss and f1_macro".into();
            }
            return Err(Error::Argument(format!(
                "unknown metric '{}'{advice}",
                brief(name)
            )));
        };
        let refuse = |cause: &str| Error::Argument(format!("metric '{}': {cause}", brief(&text)));
        let number = |text: &str| {
            text.trim()
                .parse()
                .map_err(|_| refuse("expected a number after @"))
        };
        let metric = Metric {
            measure,
            setting: setting.map(number).transpose()?,
            negated: plain != name,
        };
        let is_places =
            |places: f64| places.fract() == 0.0 && (1.0..=i32::MAX.into()).contains(&places);
        match (metric.setting, measure.parameter()) {
            (Some(_), None) => Err(refuse("it takes no number after @")),
            (Some(alpha), Some("alpha")) if !(alpha > 0.0 && alpha < 1.0) => {
                Err(refuse("expected an alpha in (0, 1) after @"))
            }
            (Some(power), Some("tweedie_power")) if !(1.0..=2.0).contains(&power) => {
                Err(refuse("expected a tweedie_power in [1, 2] after @"))
            }
            (Some(places), Some("ndcg_at")) if !is_places(places) => {
                Err(refuse("expected a whole number from 1 after @"))
            }
            (Some(index), Some("index")) if !is_places(index + 1.0) => {
                Err(refuse("expected a whole number from 0 after @"))
            }
            _ => Ok(metric),
        }
    }

    /// These settings, with the number after `@` in the place of the one it stands for.
    pub(super) fn apply_setting(&self, mut settings: LossSettings) -> LossSettings {
        match (self.measure.parameter(), self.setting) {
            (Some("alpha"), Some(alpha)) => settings.alpha = alpha,
            (Some("tweedie_power"), Some(power)) => settings.tweedie_power = power,
            (Some("ndcg_at"), Some(places)) => settings.ndcg_at = places as usize,
            _ => {}
        }
        settings
    }

    /// What `default` stands for with classes, with a ranking of so many places, with events, or
    /// with none of them. Any other metric is itself.
    pub fn resolve(self, has_classes: bool, places: Option<usize>, has_events: bool) -> Self {
        let (measure, setting) = match (self.measure, places) {
            (Default, _) if has_classes => (Accuracy, None),
            (Default, _) if has_events => (Concordance, None),
            (Default, Some(places)) => (Ndcg(NdcgGain::Auto), Some(places as f64)),
            (Default, None) => (R2, None),
            _ => return self,
        };
        Metric {
            measure,
            setting,
            ..self
        }
    }

    /// The parameters that define it, for a model with this loss.
    pub fn depends_on(&self, loss: Loss) -> Vec<&'static str> {
        let mut names = match self.measure {
            OwnLoss => ["loss"]
                .into_iter()
                .chain(Measure::Loss(loss).parameter())
                .collect(),
            Measure::Loss(_) if self.setting.is_none() => Vec::from_iter(self.measure.parameter()),
            _ => Vec::new(),
        };
        if let (Ndcg(NdcgGain::Auto) | Measure::Loss(Loss::LambdaRank), _)
        | (OwnLoss, Loss::LambdaRank) = (self.measure, loss)
        {
            names.push("ndcg_gain");
        }
        names
    }

    /// Whether the caller's callback works it out.
    pub fn is_custom(&self) -> bool {
        matches!(self.measure, CustomScore | CustomLoss)
    }

    /// Whether only a classifier has it.
    pub fn needs_classes(&self) -> bool {
        match self.measure {
            Measure::Loss(loss) => loss.is_classifier(),
            Accuracy | BalancedAccuracy | Matthews | Hamming | LogLoss | Brier => true,
            measure => matches!(measure, Precision(_) | Recall(_) | F1(_)),
        }
    }

    /// Whether a better model has a higher score.
    pub fn higher_is_better(&self) -> bool {
        let is_error = matches!(
            self.measure,
            OwnLoss
                | CustomLoss
                | Measure::Loss(_)
                | Mse
                | Rmse
                | Mae
                | MedianError
                | Mape
                | Hamming
                | LogLoss
                | Brier
        );
        is_error == self.negated
    }

    /// A score with the sign that makes lower better.
    pub fn as_loss(&self, score: f64) -> f64 {
        if self.higher_is_better() {
            -score
        } else {
            score
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.measure {
            Measure::Loss(loss) => loss.name(),
            measure => (NAMES.iter().find(|entry| entry.1 == measure)).map_or("", |entry| entry.0),
        };
        write!(f, "{}{name}", if self.negated { "neg_" } else { "" })?;
        self.setting
            .map_or(Ok(()), |setting| write!(f, "@{setting}"))
    }
}
