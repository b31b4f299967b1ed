//! How much a preset may try, how large its model may be, and how a mix shares that.

use super::portfolio::PORTFOLIO;
use super::{held_out, with_stages};
use crate::model::{Model, Rule, Tree};
use crate::params::{Params, Preset};

/// A recipe's fits to the splits, cut back to their best stage.
pub struct Trial {
    pub models: Vec<Model>,
    /// Whether their loss was still falling when they ran out of stages.
    pub ran_out: bool,
}

/// A fit that is cut short takes longer steps, up to this rate.
const HURRIED_RATE: f64 = 0.25;

/// The limits of one preset.
#[derive(Clone, Copy)]
pub struct Budget {
    /// How many of the portfolio are tried, and the most stages of a trial.
    pub recipes: usize,
    pub trial_stages: usize,
    pub folds: usize,
    /// The folds that are held out in turn, for tables of each size from small to large.
    pub fits: [usize; 4],
    /// Weights are whole numbers of so many parts. Finer ones would fit the noise.
    pub parts: usize,
    pub trees: usize,
    bytes: f64,
    /// Those limits leave a fit this many of its trial's stages.
    kept_stages: f64,
    /// How many times shorter than in its trial the steps of a recipe of weight 1 may be.
    refinement: f64,
    /// How much further than its trial a fit goes: if that stalled, and if it ran out of stages. More
    /// rows, shorter steps and averaging all move the best stage on.
    growth: [f64; 2],
}

const AUTO: Budget = Budget {
    recipes: PORTFOLIO.len(),
    trial_stages: 200,
    folds: 5,
    fits: [5, 3, 2, 1],
    parts: 5,
    trees: 1500,
    bytes: 13e6,
    kept_stages: 100.0,
    refinement: 16.0,
    growth: [1.4, 3.0],
};

const COMPACT: Budget = Budget {
    recipes: 2,
    trial_stages: 100,
    fits: [3, 2, 1, 1],
    parts: 1,
    trees: 120,
    bytes: 1.3e6,
    refinement: 1.25,
    growth: [1.1, 2.0],
    ..AUTO
};

impl Budget {
    pub fn new(given: &Params) -> Self {
        let usual = match given.preset {
            Preset::Compact => COMPACT,
            _ => AUTO,
        };
        if !held_out::is_needed(given.loss) {
            return usual;
        }
        // What is fitted to the trials' scores must hold for the model, so they go just as far as it
        // will, on nearly as many rows.
        Budget {
            trial_stages: (3 * usual.trial_stages).min(usual.trees),
            folds: 2 * usual.folds,
            fits: usual.fits.map(|fits| 2 * fits),
            growth: [1.0; 2],
            kept_stages: f64::MAX,
            ..usual
        }
    }

    /// The stages that a fit to all rows needs at its trial's learning rate.
    fn needed(&self, trial: &Trial) -> f64 {
        trial.models[0].stages() as f64 * self.growth[usize::from(trial.ran_out)]
    }

    /// The share of the budget that those take.
    pub fn cost(&self, trial: &Trial) -> f64 {
        let model = &trial.models[0];
        let bytes: usize = model.trees.iter().map(most_bytes).sum();
        let share = (model.trees.len() as f64 / self.trees as f64).max(bytes as f64 / self.bytes);
        share * self.needed(trial) / model.stages() as f64
    }

    /// A recipe's parameters for all rows, in a mix of this `cost`. What that leaves of the budget
    /// buys shorter steps, which average out more of the noise.
    pub fn steps(
        &self,
        [given, recipe]: [&Params; 2],
        trial: &Trial,
        weight: f64,
        cost: f64,
    ) -> Params {
        let (needed, tried) = (self.needed(trial), trial.models[0].stages() as f64);
        let shortening = (self.refinement * weight).max(1.0).min(1.0 / cost);
        let (stages, learning_rate) = if given.is_set("learning_rate") {
            // Short steps that the caller chose need their stages, however many.
            (
                (needed * shortening.min(1.0)).max(tried),
                given.learning_rate,
            )
        } else {
            let stages = (needed * shortening)
                .max(tried.min(self.kept_stages))
                .floor();
            let rate = recipe.learning_rate * needed / stages;
            let rate = rate.min(recipe.learning_rate.max(HURRIED_RATE));
            (stages, (1e4 * rate).round() / 1e4)
        };
        Params {
            learning_rate,
            // Only trials save time with fewer.
            max_bins: given.max_bins,
            ..with_stages(recipe, stages as usize)
        }
    }
}

/// What a tree takes in a model file if none of its numbers pack.
fn most_bytes(tree: &Tree) -> usize {
    let split_bytes = tree.splits().map(|split| match &split.rule {
        Rule::AtMost(_) => 26,
        Rule::Levels(codes) => 26 + 2 * codes.len(),
    });
    split_bytes.sum::<usize>() + 8 * tree.leaves.len()
}
