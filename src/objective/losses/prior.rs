//! What holds back the leaves of the survival losses. A leaf with no event has its best value at
//! infinity, and one with few is mostly noise, however many censored rows it holds.

use crate::objective::block::RowLoss;
use crate::objective::leaves::Leaves;
use crate::objective::rows::Rows;
use crate::reduce::Workers;
use crate::{Result, memory};

/// Each leaf is fitted as if it also held this many events that are predicted perfectly.
const EVENTS: f64 = 10.0;

/// The hessian of those events, each of which has the mean weight of the real ones.
#[derive(Default)]
pub struct Prior(f64);

impl Prior {
    pub fn new(workers: Workers<'_>, rows: &Rows<'_>) -> Result<Self> {
        let weight = rows.sum(workers, |row| rows.events()[row])?;
        let (_, count) = rows.count_events(workers.cluster)?;
        Ok(Prior(EVENTS * weight / count as f64))
    }

    /// Each leaf's Newton step, before the learning rate.
    pub fn steps(&self, leaves: &Leaves<'_>, loss: &impl RowLoss) -> Result<Vec<f64>> {
        let step = |[gradient, hessian]: [f64; 2]| {
            leaves.shrinkage.full_step([gradient, hessian + self.0])
        };
        memory::collect(leaves.grad_hess(loss)?.into_iter().map(step))
    }
}
