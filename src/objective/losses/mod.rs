//! The table of losses.

mod aft;
#[cfg(test)]
mod checks;
mod cox;
mod cross_entropy;
mod custom;
mod expectile;
mod exponential;
mod gamma;
mod huber;
mod lambdarank;
mod log_loss;
mod normal;
mod pairs;
mod poisson;
mod prior;
mod quantile;
mod softmax;
mod squared_error;
#[cfg(test)]
mod survival_tests;
mod tweedie;

use super::interface::{Made, Setup};
use super::per_output;
use crate::model::Link;

/// What a loss makes of its labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// They are amounts.
    Regression,
    /// They are classes.
    Classification,
    /// They order the rows of each `"group"`.
    Ranking,
    /// They are times, at which a row had its `"event"` or was censored.
    Survival,
    /// Only the caller's callback knows, and it must run on the caller's thread.
    Custom,
}

macro_rules! losses {
    ($($(#[$about:meta])* $variant:ident = $name:literal $(| $other:literal)*, $task:ident, $setting:expr, $new:path;)*) => {
        /// What a fit minimises.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Loss {
            $($(#[$about])* $variant,)*
        }

        impl Loss {
            /// Each loss with its spellings, the usual one first.
            pub const SPELLINGS: &[(Loss, &[&str])] = &[$((Loss::$variant, &[$name $(, $other)*]),)*];

            /// What it makes of its labels.
            pub fn task(self) -> Task {
                [$(Task::$task),*][self as usize]
            }

            /// The parameter that shapes it, if any does.
            pub fn setting(self) -> Option<&'static str> {
                [$($setting),*][self as usize]
            }

            pub(crate) fn objective(self, setup: Setup<'_>) -> Made<'_> {
                match self {
                    $(Loss::$variant => $new(setup),)*
                }
            }
        }
    };
}

losses! {
    /// Fits the mean.
    SquaredError = "squared_error" | "ls", Regression, None, squared_error::new;
    /// Fits the median.
    AbsoluteError = "absolute_error" | "lad", Regression, None, quantile::median;
    /// Squared error for small residuals and absolute error for large ones.
    Huber = "huber", Regression, Some("alpha"), huber::new;
    /// Fits the `alpha` quantile.
    Quantile = "quantile", Regression, Some("alpha"), quantile::new;
    /// Fits the `alpha` expectile.
    Expectile = "expectile", Regression, Some("alpha"), expectile::new;
    /// Fits a mean and a standard deviation.
    Normal = "normal", Regression, None, normal::new;
    /// Binary or multiclass, by the labels.
    LogLoss = "log_loss" | "deviance", Classification, None, log_loss::new;
    /// AdaBoost's loss, for two classes.
    Exponential = "exponential", Classification, None, exponential::new;
    /// Shares and soft labels, from 0 to 1.
    CrossEntropy = "cross_entropy", Regression, None, cross_entropy::new;
    /// Counts.
    Poisson = "poisson", Regression, None, poisson::new;
    /// Positive amounts.
    Gamma = "gamma", Regression, None, gamma::new;
    /// Amounts that are often zero.
    Tweedie = "tweedie", Regression, Some("tweedie_power"), tweedie::new;
    /// Ranking within query groups.
    LambdaRank = "lambdarank", Ranking, Some("ndcg_at"), lambdarank::new;
    /// Survival, with proportional hazards.
    Cox = "cox", Survival, None, cox::new;
    /// Survival, with log-normal times.
    Aft = "aft", Survival, None, aft::new;
    /// The caller's own, through a callback.
    Custom = "custom", Custom, None, custom::new;
}

impl Loss {
    /// Its usual spelling in a parameter string.
    pub fn name(self) -> &'static str {
        Loss::SPELLINGS[self as usize].1[0]
    }

    /// The loss with this usual spelling.
    pub fn named(name: &str) -> Option<Loss> {
        let mut all = Loss::SPELLINGS.iter().map(|entry| entry.0);
        all.find(|loss| loss.name() == name)
    }

    /// Whether it takes a list for `alpha`.
    pub fn has_levels(self) -> bool {
        matches!(self, Loss::Quantile | Loss::Expectile)
    }

    /// The objective with an output for each of several `levels`, or else for each target.
    pub(crate) fn objective_at<'a>(self, levels: &[f64], setup: Setup<'a>) -> Made<'a> {
        let part = |alpha| {
            let mut setup = Setup { width: 1, ..setup };
            setup.settings.alpha = alpha;
            self.objective(setup)
        };
        if self.has_levels() && levels.len() > 1 {
            per_output::new(levels.iter().copied().map(part), Some(Link::Ascending))
        } else if self.task() == Task::Regression && self != Loss::Normal && setup.width > 1 {
            per_output::new((0..setup.width).map(|_| part(setup.settings.alpha)), None)
        } else {
            self.objective(setup)
        }
    }

    /// Whether the labels are classes.
    pub fn is_classifier(self) -> bool {
        self.task() == Task::Classification
    }
}
