//! The loss that some parameters describe.

use super::{Loss, Params, Task};
use crate::hooks::LossCallback;
use crate::metrics::OwnLoss;
use crate::model::Link;
use crate::objective::{LossSettings, Objective, Setup};
use crate::{Error, Result};

impl Params {
    fn loss_settings(&self) -> LossSettings {
        LossSettings {
            alpha: self.alpha.first().copied().unwrap_or(f64::NAN),
            tweedie_power: self.tweedie_power,
            ndcg_at: self.ndcg_at,
            ndcg_gain: self.ndcg_gain,
        }
    }

    /// The objective of a fit whose labels call for `width` raw scores.
    pub(crate) fn objective<'a>(
        &self,
        width: usize,
        callback: Option<LossCallback<'a>>,
    ) -> Result<Box<dyn Objective + 'a>> {
        let settings = self.loss_settings();
        let setup = Setup {
            settings,
            width,
            callback,
        };
        self.loss.objective_at(&self.alpha, setup)
    }

    /// The raw scores of a row with so many targets, unless the labels are classes. It refuses what
    /// the loss cannot fit.
    pub(crate) fn outputs(&self, targets: usize) -> Result<usize> {
        let (loss, levels) = (self.loss.name(), self.alpha.len());
        if levels > 1 && !self.loss.has_levels() {
            return Err(Error::Parameter(format!(
                "alpha lists {levels} levels, which needs loss=quantile or expectile, not loss={loss}"
            )));
        }
        if self.loss.task() == Task::Custom {
            return Ok(self.n_outputs.unwrap_or(targets));
        }
        if self.n_outputs.is_some() {
            return Err(Error::Parameter(format!(
                "n_outputs is for loss=custom: under loss={loss} the labels and alpha decide"
            )));
        }
        let why = match self.loss.task() {
            _ if self.loss == Loss::Normal && targets == 1 => return Ok(2),
            _ if targets == 1 => return Ok(levels),
            _ if levels > 1 => "takes one when alpha lists several levels",
            Task::Regression if self.loss != Loss::Normal => return Ok(targets),
            Task::Classification => "takes one class a row: for multi-label use loss=cross_entropy",
            _ => "takes one",
        };
        Err(Error::Data(format!(
            "\"labels\" has {targets} targets, and loss={loss} {why}"
        )))
    }

    /// How the raw scores of such a fit become values.
    pub fn link(&self, width: usize) -> Result<Link> {
        Ok(self.objective(width, None)?.link())
    }

    /// What the metrics need to know of a model with these parameters.
    pub(crate) fn own_loss<'a>(&self, callback: Option<LossCallback<'a>>) -> OwnLoss<'a> {
        let names = ["loss", "alpha", "tweedie_power", "ndcg_at", "ndcg_gain"];
        OwnLoss {
            loss: self
                .require_known(|name| names.contains(&name))
                .map(|()| self.loss),
            settings: self.loss_settings(),
            levels: self.alpha.clone(),
            metric: None,
            callback,
        }
    }
}
