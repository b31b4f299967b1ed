//! The rules that choose parameters from a table's size and kind.

use super::unless_data_error;
use crate::Result;
use crate::binning::MANY_LEVELS;
use crate::math::{exp, ln};
use crate::metrics::{Truth, distinct};
use crate::model::Schema;
use crate::params::{Loss, Params};

/// The most fits that grow at once.
pub const MOST_FITS: usize = 50;
/// Fewer rows than this are all needed for fitting.
const LEAST_ROWS: usize = 20;
/// Bounds on a table's size: its rows, or its rows x raw outputs where time is at stake.
const SMALL: usize = 2_000;
const MEDIUM: usize = 10_000;
const LARGE: usize = 100_000;
/// The most stages of one fit, however low the caller's learning rate.
const MOST_STAGES: f64 = 5000.0;
/// A table with more features than this is wide.
const WIDE: usize = 64;

/// Amounts often rise on into a feature's long tail, which bins of equal count would lump together.
const TAIL_BINS: &str = "tail_bins=0.2";

/// Parameter strings for the trees, their features, their penalty and their steps.
pub type Recipe = [String; 4];

/// All that the rules depend on.
pub struct TableStats {
    rows: usize,
    features: usize,
    /// The categorical features with many levels.
    high_cardinality: usize,
    /// 0 unless the labels are classes.
    classes: usize,
    outputs: usize,
    /// The L2 penalty that counts as much as one typical row.
    unit: f64,
    /// The caller's learning rate, if it set one.
    given_rate: Option<f64>,
}

impl TableStats {
    pub fn new(given: &Params, truth: Truth<'_>, schema: &Schema) -> Result<Self> {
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
            outputs: if classes > 2 {
                classes
            } else {
                given.outputs(targets)?
            },
            unit: mean_weight * (20.0 * hessian).min(1.0),
            given_rate: given.is_set("learning_rate").then_some(given.learning_rate),
        })
    }

    pub fn can_spare_rows(&self) -> bool {
        self.rows >= LEAST_ROWS
    }

    fn is_large(&self) -> bool {
        self.rows * self.outputs >= LARGE
    }

    /// Small tables need many fits to calm the noise, and large ones cannot afford them.
    pub fn folds_and_fits(&self) -> (usize, usize) {
        match self.rows * self.outputs {
            0..SMALL => (10, 10),
            SMALL..MEDIUM => (10, 5),
            MEDIUM..LARGE => (10, 4),
            _ => (12, 2),
        }
    }

    /// A share of the features at each node. A tree of a wide table sees only some of them at all,
    /// which is faster.
    fn features(&self, share: f64) -> String {
        let per_tree = (4 * self.features.isqrt()).max(WIDE);
        let per_node = ((share * per_tree.min(self.features) as f64).ceil() as usize).max(2);
        format!("max_features_per_tree={per_tree} max_features={per_node}")
    }

    /// An L2 penalty of so many rows. Each of many classes has little curvature to weigh it against.
    fn penalty(&self, rows: f64) -> String {
        let classes = if self.classes > 2 { self.classes } else { 1 };
        format!("l2_regularization={:?}", rows * self.unit / classes as f64)
    }

    /// Small steps, as many as the table can afford. A `stride` of 2 doubles them, and halves their
    /// number.
    fn steps(&self, stride: f64) -> String {
        let (rate, most) = match (self.outputs > 1, self.is_large()) {
            (false, false) if self.rows < SMALL => (0.12, 400.0),
            (false, false) => (0.08, 500.0),
            (false, true) => (0.1, 800.0),
            (true, false) => (0.12, 300.0),
            (true, true) => (0.2, 250.0),
        };
        // Steps that the caller has made shorter need more stages to get as far.
        let length = rate * most;
        let rate = self
            .given_rate
            .map_or(rate * stride, |given| given.min(rate * stride));
        let most = (length / rate).min(MOST_STAGES).round() as usize;
        let patience = (2.5 / rate).min(250.0) as usize;
        format!("learning_rate={rate:?} n_estimators={most} n_iter_no_change={patience} tol=0")
    }

    /// The bins that all recipes share. Among many features, noise would let the useless ones win.
    pub fn for_all(&self) -> String {
        let bins = if self.rows < SMALL { 128 } else { 255 };
        let noise = if self.features > WIDE {
            "split_noise=0"
        } else {
            ""
        };
        format!("tree_method=hist max_bins={bins} {TAIL_BINS} {noise}")
    }

    pub fn recipes(&self) -> Vec<Recipe> {
        let mut recipes = match (self.rows < SMALL, self.is_large(), self.outputs > 1) {
            (true, ..) => self.for_few_rows(),
            (_, false, false) => vec![self.level(), self.smooth(), self.deep(), self.shallow()],
            (_, false, true) => vec![self.level(), self.smooth(), self.deep(), self.narrow()],
            (_, true, false) => vec![self.level(), self.deep()],
            (_, true, true) => vec![self.smooth(), self.deep()],
        };
        recipes.extend((self.high_cardinality > 1).then(|| self.rare_levels()));
        recipes
    }

    /// `share` is that of the features at a node, and `penalty` is in rows.
    fn recipe(&self, trees: &str, share: f64, penalty: f64, stride: f64) -> Recipe {
        [
            trees.into(),
            self.features(share),
            self.penalty(penalty),
            self.steps(stride),
        ]
    }

    /// The best cut of a few rows is largely luck, so all of these draw theirs. The mean of many
    /// such trees is a smooth function.
    fn for_few_rows(&self) -> Vec<Recipe> {
        let calm = "max_depth=3 random_cuts=1 subsample=0.8 split_noise=2";
        let sharp = "max_depth=4 random_cuts=6 subsample=0.7";
        vec![
            self.recipe("max_depth=6 random_cuts=1", 0.35, 2.0, 1.0),
            self.recipe(calm, 0.5, 2.0, 1.5),
            self.recipe(sharp, 0.8, 0.5, 1.0),
            self.narrow(),
        ]
    }

    /// The fewest rows in a leaf when all cuts are tried: among many, some fit a few rows by chance.
    fn leaf(&self, usual: usize) -> usize {
        if self.features > WIDE { 15 } else { usual }
    }

    fn level(&self) -> Recipe {
        let trees = format!(
            "max_depth=6 min_samples_leaf={} subsample=0.8 split_noise=0.7",
            self.leaf(3)
        );
        self.recipe(&trees, 0.4, 5.0, 1.0)
    }

    /// For effects that change gradually.
    fn smooth(&self) -> Recipe {
        let trees = "max_depth=6 random_cuts=6 subsample=0.9";
        self.recipe(trees, 0.7, 0.7, 1.0)
    }

    fn deep(&self) -> Recipe {
        let leaves = (self.rows / 200).clamp(32, 128);
        // A yes or no says less than an amount, so a leaf needs more of them.
        let leaf = match self.classes {
            2 => (self.rows / 2000).clamp(1, 20),
            _ => 1,
        };
        let cuts = if self.is_large() { 8 } else { 3 };
        // Where levels are nearly all there is to learn from, shrinking them hard costs too much.
        let smoothing = if 2 * self.high_cardinality > self.features {
            0.5
        } else {
            1.0
        };
        let trees = format!(
            "max_depth=12 max_leaf_nodes={leaves} min_samples_leaf={leaf} random_cuts={cuts} subsample=0.8 category_smoothing={smoothing}"
        );
        self.recipe(&trees, 0.5, 3.0, 1.0)
    }

    /// For effects that mostly add up. It samples no rows and tries all cuts, so rare values are found.
    fn shallow(&self) -> Recipe {
        let trees = format!("max_depth=4 min_samples_leaf={}", self.leaf(1));
        self.recipe(&trees, 0.5, 1.0, 1.5)
    }

    /// For many features that each tell a little: a node sees so few that all get their turn.
    fn narrow(&self) -> Recipe {
        self.recipe("max_depth=4 random_cuts=5 subsample=0.7", 0.15, 0.5, 1.5)
    }

    /// For combinations of rare levels.
    fn rare_levels(&self) -> Recipe {
        let trees =
            "max_depth=16 max_split_levels=4 category_smoothing=4 subsample=0.9 split_noise=1.5";
        self.recipe(trees, 0.35, 1.0, 1.0)
    }

    /// With nothing to stop it, the steps add up to what such a table usually needs.
    pub fn single(&self, given: &Params, stages_before: usize) -> Recipe {
        let length = (1.5 * (self.rows as f64).sqrt().sqrt()).max(8.0);
        let stages = match (given.is_set("n_estimators"), given.is_set("learning_rate")) {
            (true, _) => given.n_estimators,
            (_, true) => {
                stages_before + (length / given.learning_rate).clamp(1.0, MOST_STAGES) as usize
            }
            _ => stages_before + (length / 0.05).min(1000.0) as usize,
        };
        let rate = (length / stages as f64).min(0.3);
        let depth = (self.rows.max(1).ilog2() / 2).clamp(3, 8);
        let steps = format!("n_estimators={stages} learning_rate={rate:?}");
        [
            format!("max_depth={depth} min_samples_leaf=3 subsample=0.7 split_noise=1 {TAIL_BINS}"),
            self.features(0.5),
            self.penalty(2.0),
            steps,
        ]
    }
}
