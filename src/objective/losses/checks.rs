//! What the losses' own tests share.

use super::Loss;
use crate::objective::{LossSettings, Rows, Scores, Setup, Target};
use crate::reduce::{Cluster, Workers};
use crate::threads::Team;

/// A loss at some labels and raw scores, with `alpha=0.75 tweedie_power=1.5`.
pub struct Probe {
    loss: Loss,
    rows: Rows<'static>,
    raw: Vec<f64>,
}

impl Probe {
    pub fn new(name: &str, labels: &[f64], raw: &[f64]) -> Self {
        let rows = Rows {
            label: labels.to_vec().into(),
            ..Rows::default()
        };
        Probe {
            loss: Loss::named(name).unwrap(),
            rows: rows.select(&Cluster::ALONE).unwrap(),
            raw: raw.to_vec(),
        }
    }

    fn scores(&self, workers: Workers<'_>) -> Scores<'_> {
        let setup = Setup {
            settings: LossSettings {
                alpha: 0.75,
                tweedie_power: 1.5,
                ndcg_at: 10,
                ndcg_gain: crate::objective::NdcgGain::Auto,
            },
            width: self.raw.len() / self.rows.len(),
            callback: None,
        };
        let (rows, raw) = (&self.rows, self.raw.clone());
        let mut objective = self.loss.objective(setup).unwrap();
        objective.begin_stage(workers, rows, &raw, &|_| 0).unwrap();
        objective.refresh(workers, rows, &raw).unwrap();
        Scores {
            rows,
            objective,
            raw,
        }
    }

    pub fn loss(&self) -> f64 {
        let team = Team::new(1, None);
        let workers = Workers::local(&team);
        self.scores(workers).mean_losses(workers, None).unwrap()[0]
    }

    /// Each row's negative gradient, and each row's hessian.
    pub fn grad_hess(&self, output: usize) -> [Vec<f64>; 2] {
        let (team, rows, len) = (Team::new(1, None), &self.rows, self.rows.len());
        let target = Target {
            rows,
            output,
            raw: &self.raw[output * len..][..len],
        };
        let [mut gradient, mut hessian] = [vec![0.0; len], vec![0.0; len]];
        let scores = self.scores(Workers::local(&team));
        scores
            .objective
            .gradients(target.range(0..len), &mut gradient, &mut hessian);
        [gradient, hessian]
    }
}

/// Holds a loss's derivatives to finite differences. It is reported at `factor` times the loss
/// that is minimised.
pub fn assert_derivatives(name: &str, factor: f64, labels: &[f64]) {
    for (&label, raw) in labels
        .iter()
        .flat_map(|label| [(label, -1.5), (label, 2.0)])
    {
        let at = |step: f64| Probe::new(name, &[label], &[raw + step]).loss() / factor;
        let [gradient, hessian] = Probe::new(name, &[label], &[raw]).grad_hess(0);
        let first = (at(1e-4) - at(-1e-4)) / 2e-4;
        let second = (at(1e-4) - 2.0 * at(0.0) + at(-1e-4)) / 1e-8;
        assert!((first + gradient[0]).abs() < 1e-6, "{name} gradient");
        assert!((second - hessian[0]).abs() < 1e-5, "{name} hessian");
    }
}
