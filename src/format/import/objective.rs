//! What LightGBM's and XGBoost's objectives are in our terms.

use super::unsupported;
use crate::Result;
use crate::model::{Classes, Link, Model};
use crate::params::{Loss, Params};

/// How an objective relates to our losses.
#[derive(Clone, Copy)]
pub enum Match {
    /// It is this loss, so training can go on.
    Same(Loss),
    /// This loss serves for metrics and for a fresh fit.
    Nearest(Loss),
}

impl Match {
    fn loss(self) -> Loss {
        let (Match::Same(loss) | Match::Nearest(loss)) = self;
        loss
    }
}

/// The link and loss of either library's objective. Only XGBoost's names have a colon.
fn meaning(name: &str, outputs: usize) -> Option<(Link, Match)> {
    use {Link::*, Loss::*, Match::*};
    let logistic = Logistic { slope: 1.0 };
    Some(match name {
        "regression" | "reg:squarederror" | "reg:linear" => (Identity, Same(SquaredError)),
        "regression_l1" | "reg:absoluteerror" => (Identity, Same(AbsoluteError)),
        "quantile" | "reg:quantileerror" => (Identity, Same(Quantile)),
        "reg:expectileerror" => (Identity, Same(Expectile)),
        "lambdarank" | "rank:ndcg" | LINEAR_GAINS => (Identity, Same(LambdaRank)),
        // XGBoost breaks ties by Breslow's rule, which estimates the same hazards.
        "survival:cox" => (Exp, Same(Cox)),
        "survival:aft" => (Exp, Same(Aft)),
        "custom" => (Identity, Same(Custom)),
        "poisson" | "count:poisson" => (Exp, Same(Poisson)),
        "gamma" | "reg:gamma" => (Exp, Same(Gamma)),
        "tweedie" | "reg:tweedie" => (Exp, Same(Tweedie)),
        "binary" | "binary:logistic" if outputs == 1 => (logistic, Same(LogLoss)),
        "cross_entropy" | "reg:logistic" | "binary:logistic" | "multiclassova" => {
            (logistic, Same(CrossEntropy))
        }
        "multiclass" | "multi:softprob" | "multi:softmax" => (Softmax, Same(LogLoss)),
        // Their delta is fixed, and ours is a quantile of the residuals.
        "huber" | "reg:pseudohubererror" => (Identity, Nearest(Huber)),
        "mape" => (Identity, Nearest(AbsoluteError)),
        UNSORTED_LEVELS => (Identity, Nearest(Quantile)),
        // XGBoost predicts the mean and the log of the variance.
        "reg:normal" => (Identity, Nearest(SquaredError)),
        "fair" | "reg:squaredlogerror" | "binary:logitraw" => (Identity, Nearest(SquaredError)),
        "rank_xendcg" | "rank:pairwise" | "rank:map" | OWN_GAINS => (Identity, Nearest(LambdaRank)),
        OTHER_ERRORS => (Exp, Nearest(Aft)),
        _ => return None,
    })
}

/// The names for ranking with gains other than 2^label - 1.
pub const OWN_GAINS: &str = "lambdarank with label_gain";
pub const LINEAR_GAINS: &str = "rank:ndcg without ndcg_exp_gain";
/// The name for survival times that are not log-normal.
pub const OTHER_ERRORS: &str = "survival:aft with errors that are not normal";
/// The name for quantiles that are not in our order.
pub const UNSORTED_LEVELS: &str = "reg:quantileerror with quantile_alpha out of order";

/// An objective, with those of its parameters that the file gives.
pub struct Objective {
    pub name: String,
    pub link: Link,
    loss: Loss,
    pub alpha: Vec<f64>,
    pub tweedie_power: Option<f64>,
    /// The weight of the second of two classes.
    pub positive_weight: Option<f64>,
    /// Whether two classes were given equal total weights.
    pub is_balanced: bool,
}

impl Objective {
    pub fn named(name: &str, outputs: usize) -> Result<Self> {
        let (link, found) = meaning(name, outputs)
            .ok_or_else(|| unsupported(format_args!("the objective \"{name:.40}\"")))?;
        Ok(Objective {
            name: name.to_owned(),
            link,
            loss: found.loss(),
            alpha: Vec::new(),
            tweedie_power: None,
            positive_weight: None,
            is_balanced: false,
        })
    }

    /// Our loss, and its parameters.
    pub fn params(&self, classes: &Classes, outputs: usize) -> Result<Params> {
        let setting = match (self.loss, self.link) {
            (Loss::Quantile | Loss::Expectile, _) => match &self.alpha[..] {
                [] => None,
                [alpha] => Some(format!("alpha={alpha}")),
                levels => Some(format!("alpha={levels:?}")),
            },
            (Loss::Custom, _) if outputs > 1 => Some(format!("n_outputs={outputs}")),
            _ if self.name == LINEAR_GAINS => Some("ndcg_gain=linear".into()),
            (Loss::Tweedie, _) => {
                (self.tweedie_power).map(|power| format!("tweedie_power={power}"))
            }
            (Loss::LogLoss, Link::Logistic { .. }) if self.is_balanced => {
                Some("class_weight=balanced".into())
            }
            (Loss::LogLoss, Link::Logistic { .. }) => (self.positive_weight)
                .filter(|&weight| weight != 1.0)
                .map(|weight| format!("class_weight={{{}: {weight}}}", classes.labels[1])),
            _ => None,
        };
        let loss = format!("loss={}", self.loss.name());
        // A value outside our range does not bear on scoring.
        Params::parse(&format!("{loss} {}", setting.unwrap_or_default()))
            .or_else(|_| Params::parse(&loss))
    }
}

/// What an imported model's objective is to us, if it has not been trained here. Every fit records
/// its losses, which tells such a model from one of ours whose loss has the same name.
pub fn of_import(model: &Model) -> Option<Match> {
    let is_import = model.history.train_score.is_empty() && !model.trees.is_empty();
    Some(
        meaning(&model.loss, model.outputs())
            .filter(|_| is_import)?
            .1,
    )
}

/// The number of labels a row that a model predicts. For some imports the link does not tell.
pub fn targets(model: &Model) -> usize {
    match (model.loss.as_str(), model.link) {
        ("reg:quantileerror" | UNSORTED_LEVELS | "reg:normal", _) => 1,
        (_, Link::Identity | Link::Exp | Link::Logistic { .. }) => model.outputs(),
        _ => 1,
    }
}

/// Gives an import in a version 1 file the loss that its objective has today.
pub fn upgrade_v1(model: &Model, params: &mut Params) {
    if let Some(found) = of_import(model) {
        params.loss = found.loss();
    }
}
