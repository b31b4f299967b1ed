//! The rules that choose parameters from a table's size and kind.

use crate::boost::Job;
use crate::math::{exp, ln};
use crate::metrics::{Truth, distinct};
use crate::model::Schema;
use crate::params::{Loss, PARAMETERS, Params};
use crate::random::Key;
use crate::threads::Team;
use crate::{Result, memory};

/// The most fits that grow at once.
pub const MOST_FITS: usize = 20;
/// Fewer rows than this are all needed for fitting.
const LEAST_ROWS: usize = 20;

/// How to fit one table.
pub struct Plan {
    /// The features and levels of all training rows.
    pub schema: Schema,
    /// Whether the rows, and the caller's parameters, leave room for several fits that stop early.
    pub averages: bool,
    /// The unlike ways to grow trees. All of them bin alike.
    pub recipes: Vec<Params>,
    /// A fit leaves out one of this many folds.
    pub folds: usize,
    /// The fits of each recipe.
    pub fits: usize,
    /// The parameters of one fit to all rows, if there is no average.
    pub single: Params,
}

/// All that the rules depend on.
struct Shape {
    rows: usize,
    features: usize,
    outputs: usize,
    /// The L2 penalty that counts as much as one typical row.
    unit: f64,
}

impl Plan {
    pub fn new(job: Job<'_>, team: &Team<'_>) -> Result<Self> {
        let (given, weights) = (job.params, job.train.weight());
        let is_counted = |&row: &u32| weights.is_none_or(|weights| weights[row as usize] > 0.0);
        let data = job.train.subset(&memory::collect(
            (0..job.train.rows() as u32).filter(is_counted),
        )?)?;
        let schema = data.schema_with(&given.categorical_features, team)?;
        let truth = Truth {
            labels: data.label().unwrap_or_default(),
            weights: data.weight(),
            groups: None,
        };
        let shape = Shape::new(given, truth, schema.features.len())?;
        let recipe = |trees: &String| fill_in(given, &[&shape.common(), trees, &shape.stopping()]);
        let recipes = shape
            .trees()
            .iter()
            .map(recipe)
            .collect::<Result<Vec<_>>>()?;
        let stages_before = job.previous.map_or(0, |model| model.stages());
        let has_fixed_stages =
            given.is_set("n_estimators") || recipes[0].n_iter_no_change.is_none();
        let (folds, fits) = shape.folds_and_fits();
        Ok(Plan {
            schema,
            averages: shape.rows >= LEAST_ROWS && job.previous.is_none() && !has_fixed_stages,
            single: fill_in(
                given,
                &[&shape.common(), &shape.single(given, stages_before)],
            )?,
            recipes,
            folds,
            fits,
        })
    }

    /// Each recipe `copies` times, every one with a seed of its own.
    pub fn seeded(&self, copies: usize) -> Vec<Params> {
        let copies = self
            .recipes
            .iter()
            .flat_map(|recipe| std::iter::repeat_n(recipe, copies));
        let reseed = |(recipe, fit): (&Params, u64)| Params {
            random_state: Key::new(recipe.random_state).draw(fit),
            ..recipe.clone()
        };
        copies.zip(0..).map(reseed).collect()
    }
}

impl Shape {
    fn new(given: &Params, truth: Truth<'_>, features: usize) -> Result<Self> {
        let rows = truth.labels.len();
        let classes = if given.loss.is_classifier() {
            distinct(&[truth.labels])?.len()
        } else {
            0
        };
        // Where these fail, so does the fit, with a better message.
        let mean_weight = truth
            .total_weight()
            .map_or(1.0, |total| total / rows.max(1) as f64);
        let mean_label = truth
            .mean(|row| truth.labels[row])
            .unwrap_or(1.0)
            .max(f64::MIN_POSITIVE);
        // The hessians of these losses follow the labels' scale, and a penalty must not drown them.
        let hessian = match given.loss {
            Loss::Poisson => mean_label,
            Loss::Tweedie => exp((2.0 - given.tweedie_power) * ln(mean_label)),
            _ => 1.0,
        };
        Ok(Shape {
            rows,
            features,
            outputs: if classes > 2 { classes } else { 1 },
            unit: mean_weight * (20.0 * hessian).min(1.0),
        })
    }

    /// Small tables need many fits to calm the noise, and large ones cannot afford them.
    fn folds_and_fits(&self) -> (usize, usize) {
        match self.rows * self.outputs {
            0..2_000 => (10, 10),
            2_000..100_000 => (10, 5),
            _ => (12, 2),
        }
    }

    fn common(&self) -> String {
        let subsample = if self.rows < LEAST_ROWS { 1.0 } else { 0.7 };
        // A tree of a wide table sees about 4 sqrt(features) of them, which is faster and no worse.
        let per_tree = (4 * self.features.isqrt()).max(64);
        let per_node = per_tree.min(self.features).div_ceil(2).max(2);
        format!(
            "criterion=newton subsample={subsample:?} max_features_per_tree={per_tree} max_features={per_node}"
        )
    }

    fn trees(&self) -> Vec<String> {
        let l2 = self.unit;
        let leaves = (self.rows / 100).clamp(8, 255);
        vec![
            format!(
                "max_depth=5 min_samples_leaf=3 split_noise=1.5 l2_regularization={:?}",
                2.0 * l2
            ),
            format!(
                "max_depth=14 max_leaf_nodes={leaves} min_samples_leaf=3 split_noise=1 l2_regularization={:?}",
                l2
            ),
        ]
    }

    fn stopping(&self) -> String {
        let rate = if self.rows * self.outputs < 100_000 {
            0.06
        } else {
            0.1
        };
        format!("tree_method=hist learning_rate={rate} n_estimators=1000 n_iter_no_change=50 tol=0")
    }

    /// With nothing to stop it, the steps add up to what such a table usually needs.
    fn single(&self, given: &Params, stages_before: usize) -> String {
        let rows = self.rows as f64;
        let length = (1.5 * rows.sqrt().sqrt()).max(8.0);
        let stages = match (given.is_set("n_estimators"), given.is_set("learning_rate")) {
            (true, _) => given.n_estimators,
            (_, true) => stages_before + (length / given.learning_rate).clamp(1.0, 5000.0) as usize,
            _ => stages_before + (length / 0.05).min(1000.0) as usize,
        };
        let rate = (length / stages as f64).min(0.3);
        let depth = (self.rows.max(1).ilog2() / 2).clamp(3, 8);
        let (leaf, l2) = if self.rows < LEAST_ROWS {
            (1, 0.1)
        } else {
            (3, 2.0)
        };
        let l2 = l2 * self.unit;
        format!(
            "n_estimators={stages} learning_rate={rate:?} max_depth={depth} min_samples_leaf={leaf} l2_regularization={l2:?}"
        )
    }
}

/// The caller's parameters, with the `chosen` ones in place of those that it has not set.
fn fill_in(given: &Params, chosen: &[&String]) -> Result<Params> {
    let mut params = given.clone();
    for chosen in chosen {
        let chosen = Params::parse(chosen)?;
        let names = PARAMETERS.iter().map(|parameter| parameter.name);
        for name in names.filter(|name| chosen.is_set(name) && !given.is_set(name)) {
            params.set(name, &chosen.get(name)?)?;
        }
    }
    // A limit of ours must not undercut the caller's choice of a tree's size or features.
    if given.max_leaf_nodes.is_some() && !given.is_set("max_depth") {
        params.max_depth = None;
    }
    if given.is_set("max_features") {
        params.max_features_per_tree = given.max_features_per_tree;
    }
    Ok(params)
}
