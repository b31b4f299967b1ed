//! The loss that some parameters describe.

use super::Params;
use crate::Result;
use crate::hooks::LossCallback;
use crate::metrics::OwnLoss;
use crate::model::Link;
use crate::objective::{LossSettings, Objective, Setup};

impl Params {
    fn loss_settings(&self) -> LossSettings {
        LossSettings {
            alpha: self.alpha,
            tweedie_power: self.tweedie_power,
            ndcg_at: self.ndcg_at,
        }
    }

    /// The objective of a fit whose labels call for `width` raw scores.
    pub(crate) fn objective<'a>(
        &self,
        width: usize,
        callback: Option<LossCallback<'a>>,
    ) -> Result<Box<dyn Objective + 'a>> {
        let settings = self.loss_settings();
        self.loss.objective(Setup {
            settings,
            width,
            callback,
        })
    }

    /// How the raw scores of such a fit become values.
    pub fn link(&self, width: usize) -> Result<Link> {
        Ok(self.objective(width, None)?.link())
    }

    /// What the metrics need to know of a model with these parameters.
    pub(crate) fn own_loss<'a>(&self, callback: Option<LossCallback<'a>>) -> OwnLoss<'a> {
        let names = ["loss", "alpha", "tweedie_power", "ndcg_at"];
        OwnLoss {
            loss: self
                .require_known(|name| names.contains(&name))
                .map(|()| self.loss),
            settings: self.loss_settings(),
            callback,
        }
    }
}
