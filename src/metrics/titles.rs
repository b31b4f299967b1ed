//! What metrics and losses are called in words.

use super::{Average, Measure, Metric};
use crate::objective::{Loss, NdcgGain};

fn of_loss(loss: Loss) -> &'static str {
    match loss {
        Loss::SquaredError => "Mean squared error",
        Loss::AbsoluteError => "Mean absolute error",
        Loss::Huber => "Huber loss",
        Loss::Quantile => "Pinball loss",
        Loss::Expectile => "Expectile loss",
        Loss::Normal => "Negative log-likelihood",
        Loss::LogLoss => "Log loss",
        Loss::Exponential => "Exponential loss",
        Loss::CrossEntropy => "Cross-entropy",
        Loss::Poisson => "Poisson deviance",
        Loss::Gamma => "Gamma deviance",
        Loss::Tweedie => "Tweedie deviance",
        Loss::LambdaRank => "1 − NDCG",
        Loss::Cox => "Negative log partial likelihood",
        Loss::Aft => "Negative log-likelihood",
        Loss::Custom => "Custom loss",
    }
}

impl Metric {
    /// Its name in words, such as "Pinball loss at 0.9".
    pub fn title(&self) -> String {
        let (name, average) = match self.measure {
            Measure::Default => ("Default score", None),
            Measure::OwnLoss => ("Loss", None),
            Measure::Loss(loss) => (of_loss(loss), None),
            Measure::Mse => (of_loss(Loss::SquaredError), None),
            Measure::Rmse => ("Root mean squared error", None),
            Measure::Mae => (of_loss(Loss::AbsoluteError), None),
            Measure::MedianError => ("Median absolute error", None),
            Measure::Mape => ("Mean absolute percentage error", None),
            Measure::Gini => ("Normalised Gini", None),
            Measure::R2 => ("R²", None),
            Measure::Accuracy => ("Accuracy", None),
            Measure::BalancedAccuracy => ("Balanced accuracy", None),
            Measure::Matthews => ("Matthews correlation", None),
            Measure::Brier => ("Brier score", None),
            Measure::Hamming => ("Hamming loss", None),
            Measure::LogLoss => (of_loss(Loss::LogLoss), None),
            Measure::RocAuc(Average::Weighted) => ("ROC AUC", Some(Average::Weighted)),
            Measure::RocAuc(_) => ("ROC AUC", None),
            Measure::AveragePrecision(Average::Weighted) => {
                ("Average precision", Some(Average::Weighted))
            }
            Measure::AveragePrecision(_) => ("Average precision", None),
            Measure::Precision(average) => ("Precision", Some(average)),
            Measure::Recall(average) => ("Recall", Some(average)),
            Measure::F1(average) => ("F1", Some(average)),
            Measure::Ndcg(NdcgGain::Auto) => ("NDCG", None),
            Measure::Ndcg(NdcgGain::Linear) => ("Linear NDCG", None),
            Measure::Ndcg(NdcgGain::Exponential) => ("Exponential NDCG", None),
            Measure::Concordance => ("Concordance index", None),
            Measure::CustomScore => ("Custom score", None),
            Measure::CustomLoss => ("Custom error", None),
            Measure::Map => ("Mean average precision", None),
        };
        let average = match average {
            None | Some(Average::Binary) => "",
            Some(Average::Micro) => ", micro average",
            Some(Average::Macro) => ", macro average",
            Some(Average::Weighted) => ", weighted average",
            Some(Average::Samples) => ", average of rows",
        };
        let setting = match (self.setting, self.measure) {
            (Some(power), Measure::Loss(Loss::Tweedie)) => format!(", power {power}"),
            (Some(index), _) if self.is_custom() => format!(" {index}"),
            (Some(setting), _) => format!(" at {setting}"),
            (None, _) => String::new(),
        };
        let sign = if self.negated { " (negated)" } else { "" };
        format!("{name}{average}{setting}{sign}")
    }
}
