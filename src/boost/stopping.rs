//! Early stopping.

use super::Booster;
use crate::hooks::Progress;
use crate::params::Params;

/// Watches the validation loss.
pub struct Stopping {
    patience: Option<usize>,
    /// The least fall that counts as progress.
    tolerance: f64,
    /// The lowest loss, and its stage.
    best: (f64, usize),
    /// The loss and stage of the last real progress.
    mark: (f64, usize),
}

impl Stopping {
    pub fn new(params: &Params, booster: &Booster<'_>) -> Self {
        let (at_start, now) = booster.opening_validation_losses();
        // A model has at least one stage, but a warm start need not keep any that it adds.
        let stages = booster.stages();
        let best = (if stages == 0 { f64::INFINITY } else { now }, stages.max(1));
        Stopping {
            patience: params.n_iter_no_change,
            tolerance: params.tol * at_start.abs(),
            best,
            mark: best,
        }
    }

    /// Takes note of a stage, and says whether to stop.
    pub fn has_stalled(&mut self, report: &Progress) -> bool {
        let (Some(patience), Some(loss)) = (self.patience, report.validation_loss) else {
            return false;
        };
        if loss < self.best.0 {
            self.best = (loss, report.stage);
        }
        if loss < self.mark.0 - self.tolerance {
            self.mark = (loss, report.stage);
        }
        report.stage - self.mark.1 >= patience
    }

    /// The stage to cut the model back to, if early stopping is on.
    pub fn best_stage(&self) -> Option<usize> {
        self.patience.map(|_| self.best.1)
    }
}
