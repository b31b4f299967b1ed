//! Fits the portfolio's recipes to a table's size and kind.

use super::budget::Budget;
use super::portfolio::{MANY_LEVELS_RECIPE, PORTFOLIO};
use super::unless_data_error;
use crate::Result;
use crate::binning::MANY_LEVELS;
use crate::math::{exp, ln};
use crate::metrics::{Truth, distinct};
use crate::model::Schema;
use crate::params::{Loss, Params};

/// The most fits that grow at once.
pub const MOST_FITS: usize = 10 * (PORTFOLIO.len() + 2);
/// Fewer rows than this are all needed for fitting.
const LEAST_ROWS: usize = 20;
/// From these rows on, fewer recipes are tried, and trees search drawn rows.
const LARGE: usize = 100_000;
/// The most stages of one fit, however low the caller's learning rate.
const MOST_STAGES: f64 = 5000.0;
/// A table with more features than this is wide.
const WIDE: usize = 64;

/// Amounts often rise on into a feature's long tail, which bins of equal count would lump together.
const COMMON: &str = "criterion=newton tail_bins=0.2";

/// Parameter strings, of which the later ones override the earlier.
pub type Recipe = Vec<String>;

/// All that the rules depend on.
pub struct TableStats<'a> {
    given: &'a Params,
    pub budget: Budget,
    rows: usize,
    features: usize,
    /// The categorical features with many levels.
    high_cardinality: usize,
    /// 0 unless the labels are classes.
    pub classes: usize,
    /// The L2 penalty that counts as much as one typical row.
    unit: f64,
}

impl<'a> TableStats<'a> {
    pub fn new(given: &'a Params, truth: Truth<'_>, schema: &Schema) -> Result<Self> {
        let (rows, targets) = (truth.labels.len() / truth.targets, truth.targets);
        let classes = if given.loss.is_classifier() {
            distinct(&[truth.labels])?.len()
        } else {
            0
        };
        // Where these fail, so does the fit, with a better message.
        let mean_weight = unless_data_error(truth.total_weight())?
            .map_or(1.0, |total| total / rows.max(1) as f64);
        let mean_of = |target| truth.mean(|row| truth.labels[row * targets + target]);
        let least =
            (0..targets).try_fold(f64::MAX, |least, target| Ok(least.min(mean_of(target)?)));
        let mean_label = unless_data_error(least)?
            .unwrap_or(1.0)
            .max(f64::MIN_POSITIVE);
        // The hessians of these losses follow the labels' scale, and a penalty must not drown them.
        let hessian = match given.loss {
            Loss::Poisson => mean_label,
            Loss::Tweedie => exp((2.0 - given.tweedie_power) * ln(mean_label)),
            _ => 1.0,
        };
        let levels = schema
            .features
            .iter()
            .filter_map(|feature| feature.levels());
        Ok(TableStats {
            rows,
            features: schema.features.len(),
            high_cardinality: levels.filter(|levels| levels.count() > MANY_LEVELS).count(),
            classes,
            unit: mean_weight * (20.0 * hessian).min(1.0),
            budget: Budget::new(given),
            given,
        })
    }

    pub fn can_spare_rows(&self) -> bool {
        self.rows >= LEAST_ROWS
    }

    pub fn is_large(&self) -> bool {
        self.rows >= LARGE
    }

    /// The folds, and how many are held out in turn: enough for some thousands of rows to judge.
    pub fn folds_and_fits(&self) -> (usize, usize) {
        let fits =
            self.budget.fits[[1_000, 3_000, 20_000].partition_point(|&rows| rows <= self.rows)];
        match (self.given.ordered, self.is_large()) {
            (true, _) => (10, fits + 1),
            (_, true) => (10, fits),
            _ => (self.budget.folds, fits),
        }
    }

    /// The first of the portfolio, and those that only some tables need.
    pub fn recipes(&self) -> Result<Vec<Recipe>> {
        let count = if self.is_large() { 3 } else { PORTFOLIO.len() };
        let tried = PORTFOLIO.into_iter().take(count.min(self.budget.recipes));
        let mut texts = Vec::from_iter(tried.map(String::from));
        if self.features > WIDE {
            let kept = (self.features.isqrt() / 2).clamp(12, WIDE);
            texts.push(format!("{} screened_features={kept}", PORTFOLIO[0]));
        }
        // Its trees are large, which only a mix can make up for.
        let tries_levels = self.high_cardinality > 1 && self.budget.parts > 1;
        texts.extend(tries_levels.then(|| MANY_LEVELS_RECIPE.into()));
        texts.into_iter().map(|text| self.adapt(text)).collect()
    }

    fn adapt(&self, text: String) -> Result<Recipe> {
        let own: Params = text.parse()?;
        let bins = (self.rows / 60).clamp(63, 255);
        let mut recipe = vec![
            format!("{COMMON} tree_method=hist multi_strategy=shared max_bins={bins}"),
            text,
            self.penalty(own.l2_regularization),
            self.steps(own.learning_rate),
        ];
        // The portfolio was chosen on some thousands of rows, and more rows fill larger trees.
        let levels = (self.rows / 5_000).clamp(1, 16).ilog(4) as usize;
        recipe.extend(match (own.max_leaf_nodes, own.max_depth) {
            (Some(leaves), _) => Some(format!(
                "max_leaf_nodes={}",
                leaves * (self.rows / 8_000).clamp(1, 16)
            )),
            (_, depth) => depth.map(|depth| format!("max_depth={}", depth + levels)),
        });
        if self.is_large() {
            recipe.push("tree_method=fast subsample=1".into());
        }
        if self.features > WIDE && own.screened_features.is_none() {
            // Among many features, noise would let the useless ones win.
            recipe.push(format!(
                "max_features_per_tree={} split_noise=0",
                self.features_per_tree()
            ));
        }
        if self.given.loss == Loss::Custom {
            recipe.push("derived_features=0 screened_features=none".into());
        }
        Ok(recipe)
    }

    /// A tree of a wide table sees only some of the features, which is faster.
    fn features_per_tree(&self) -> usize {
        (4 * self.features.isqrt()).max(WIDE)
    }

    /// An L2 penalty of so many rows. Each of many classes has little curvature to weigh it against.
    fn penalty(&self, rows: f64) -> String {
        let rivals = self.classes.max(2) - 1;
        format!("l2_regularization={:?}", rows * self.unit / rivals as f64)
    }

    /// A trial's stages and patience. Steps that the caller has made shorter need more of both.
    fn steps(&self, own_rate: f64) -> String {
        let rate = match self.given.is_set("learning_rate") {
            true => self.given.learning_rate.min(own_rate),
            false => own_rate,
        };
        let usual = self.budget.trial_stages as f64;
        let most = (usual * own_rate / rate).min(MOST_STAGES).round() as usize;
        let patience = (2.5 / rate).min(250.0) as usize;
        format!("n_estimators={most} n_iter_no_change={patience} tol=0")
    }

    /// With nothing to stop it, the steps add up to what such a table usually needs.
    pub fn single(&self, stages_before: usize) -> Recipe {
        let given = self.given;
        let length = (1.5 * (self.rows as f64).sqrt().sqrt()).max(8.0);
        let stages = match (given.is_set("n_estimators"), given.is_set("learning_rate")) {
            (true, _) => given.n_estimators,
            (_, true) => {
                stages_before + (length / given.learning_rate).clamp(1.0, MOST_STAGES) as usize
            }
            _ => stages_before + ((length / 0.05) as usize).min(self.budget.trees),
        };
        let rate = (length / stages as f64).min(0.3);
        let depth = (self.rows.max(1).ilog2() / 2).clamp(3, 8);
        let steps = format!("n_estimators={stages} learning_rate={rate:?}");
        let per_node = self
            .features
            .min(self.features_per_tree())
            .div_ceil(2)
            .max(2);
        vec![
            format!("{COMMON} max_depth={depth} min_samples_leaf=3 subsample=0.7 split_noise=1"),
            format!(
                "max_features_per_tree={} max_features={per_node}",
                self.features_per_tree()
            ),
            self.penalty(2.0),
            steps,
        ]
    }
}
