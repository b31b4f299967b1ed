//! The one table of parameters. It makes the struct, the parser, the messages and the docs page.

use super::class_weight::CLASS_WEIGHT;
use super::domain::{
    BELOW_ONE, CountOrFraction, Domain, FLAG, FeatureCount, Keywords, LEVELS, METRIC, NOT_NEGATIVE,
    OrNone, Real, SEED, THREADS, TIMES, UP_TO_ONE, VERBOSITY, Whole, at_least,
};
use super::features::{CATEGORICAL, INTERACTION, MONOTONIC};
use super::{
    Amount, Categorical, ClassWeight, Criterion, Init, InteractionCst, Loss, MaxFeatures,
    MonotonicCst, MultiStrategy, Preset, TreeMethod, Value,
};
use crate::data::MAX_TARGETS;
use crate::metrics::Scoring;
use crate::objective::NdcgGain;
use std::ops::Bound::Included;

/// The limit of `random_cuts`.
pub const MOST_RANDOM_CUTS: usize = 32;

/// One row of the table.
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    help: &'static str,
    describe: fn() -> String,
    default: fn() -> Value,
    pub(super) read: fn(&mut Params, &Value) -> Option<()>,
    pub(super) write: fn(&Params) -> Value,
}

impl Parameter {
    /// One line on what it does.
    pub fn help(&self) -> &'static str {
        self.help.trim()
    }

    /// The values it takes, with other spellings in brackets.
    pub fn allowed(&self) -> String {
        (self.describe)()
    }

    /// Its value when it is not set.
    pub fn default(&self) -> Value {
        (self.default)()
    }
}

/// Which parameters a caller has named, a bit for each row of the table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Given(pub(super) u64);

const _: () = assert!(PARAMETERS.len() <= u64::BITS as usize);

macro_rules! parameters {
    ($(#[doc = $help:literal] $name:ident: $type:ty = $default:expr, $domain:expr;)*) => {
        /// Every setting of a fit.
        #[derive(Debug, Clone, PartialEq)]
        pub struct Params {
            $(#[doc = $help] pub $name: $type,)*
            /// Which of these were named in a string; see [`Params::is_set`].
            pub given: Given,
            /// The names or values in a model file that only a later release knows.
            pub unknown: Vec<(String, Value)>,
        }

        impl Default for Params {
            fn default() -> Self {
                Params { $($name: $default,)* given: Given::default(), unknown: Vec::new() }
            }
        }

        /// Every parameter.
        pub const PARAMETERS: &[Parameter] = &[$(Parameter {
            name: stringify!($name),
            help: $help,
            describe: || Domain::<$type>::describe(&$domain, &$default),
            default: || Domain::<$type>::write(&$domain, &$default),
            read: |params, value| $domain.read(value).map(|value| params.$name = value),
            write: |params| $domain.write(&params.$name),
        },)*];
    };
}

parameters! {
    /// What the fit minimises. `log_loss` and `exponential` make a classifier.
    loss: Loss = Loss::SquaredError, Keywords;
    /// The number of boosting stages; with `warm_start`, the total.
    n_estimators: usize = 100, at_least(1);
    /// The factor that shrinks each tree.
    learning_rate: f64 = 0.1, NOT_NEGATIVE;
    /// The share of rows drawn for each stage, without replacement.
    subsample: f64 = 1.0, UP_TO_ONE;
    /// The level that `quantile` or `expectile` fits, with one output for each of a list, and the share of residuals that `huber` squares.
    alpha: Vec<f64> = vec![0.9], LEVELS;
    /// The raw scores of a row under `loss=custom`. `none` is one for each target.
    n_outputs: Option<usize> = None, OrNone(Whole(1, MAX_TARGETS as _));
    /// The variance power of `tweedie`: 1 is `poisson` and 2 is `gamma`.
    tweedie_power: f64 = 1.5, Real(Included(1.0), Included(2.0));
    /// The number of top places that `lambdarank` scores in each query.
    ndcg_at: usize = 10, at_least(1);
    /// What a ranking label is worth: 2^label - 1, or the label. `auto` is `exponential` in `lambdarank` and `linear` in the metric `ndcg`.
    ndcg_gain: NdcgGain = NdcgGain::Auto, Keywords;
    /// The times at which survival curves are read; `none` is up to 100 times of training events. Acts at once on a fitted model.
    survival_times: Option<Vec<f64>> = None, TIMES;
    /// The most splits on a path from the root.
    max_depth: Option<usize> = Some(3), OrNone(at_least(1));
    /// The most leaves in a tree. With a limit, trees grow best split first.
    max_leaf_nodes: Option<usize> = None, OrNone(at_least(2));
    /// The fewest rows in a node that is split.
    min_samples_split: Amount = Amount::Count(2), CountOrFraction(at_least(2), UP_TO_ONE);
    /// The fewest rows in a leaf.
    min_samples_leaf: Amount = Amount::Count(1), CountOrFraction(at_least(1), BELOW_ONE);
    /// The least share of the total weight in a leaf.
    min_weight_fraction_leaf: f64 = 0.0, Real(Included(0.0), Included(0.5));
    /// The least sum of weighted second derivatives in a leaf.
    min_hessian_leaf: f64 = 0.0, NOT_NEGATIVE;
    /// The least fall in weighted impurity that a split must bring.
    min_impurity_decrease: f64 = 0.0, NOT_NEGATIVE;
    /// A node this pure or purer stays a leaf.
    min_impurity_split: f64 = 0.0, NOT_NEGATIVE;
    /// The cost of a leaf in cost-complexity pruning.
    ccp_alpha: f64 = 0.0, NOT_NEGATIVE;
    /// The features drawn at each node.
    max_features: MaxFeatures = MaxFeatures::All, FeatureCount;
    /// The features drawn for each tree.
    max_features_per_tree: MaxFeatures = MaxFeatures::All, FeatureCount;
    /// Noise added when features' best splits are compared, in standard errors of a split's effect.
    split_noise: f64 = 0.0, Real(Included(0.0), Included(1e6));
    /// Try only this many random cuts of each numeric feature at a node, as extremely randomised trees do.
    random_cuts: Option<usize> = None, OrNone(Whole(1, MOST_RANDOM_CUTS as _));
    /// How strongly the levels of a column with more than 32 are shrunk, as a multiple of the usual.
    category_smoothing: f64 = 1.0, Real(Included(0.0), Included(1e6));
    /// The most levels that one split parts from the rest of a column with more than 32.
    max_split_levels: Option<usize> = None, OrNone(Whole(1, 31));
    /// The start value: `none` is the loss's best constant.
    init: Init = Init::Best, Keywords;
    /// Add stages to the fitted model instead of starting afresh. Not saved.
    warm_start: bool = false, FLAG;
    /// Above 0, report progress on stderr.
    verbose: u32 = 0, VERBOSITY;
    /// The seed of every draw and tie-break.
    random_state: u64 = 0, SEED;
    /// Stop after this many stages with no better validation loss, and cut back to the best stage.
    n_iter_no_change: Option<usize> = None, OrNone(at_least(1));
    /// The share of rows held out for early stopping when no validation set is given.
    validation_fraction: f64 = 0.1, BELOW_ONE;
    /// The rows are in time order: early stopping and the preset hold out the latest, and a fold is tested after the rows that it trains on.
    ordered: bool = false, FLAG;
    /// The least fall in validation loss that counts, relative to the starting loss.
    tol: f64 = 1e-4, NOT_NEGATIVE;
    /// The metrics that are recorded on the validation rows. Early stopping watches the first, in place of the loss.
    scoring: Scoring = Scoring::default(), METRIC;
    /// The gain of a split: Friedman's fit to the negative gradient, or second-order.
    criterion: Criterion = Criterion::SquaredError, Keywords;
    /// Try every cut, every edge of the bins, or the promising edges. `auto` is `exact` on small tables and `fast` on others.
    tree_method: TreeMethod = TreeMethod::Auto, Keywords;
    /// With several outputs, a tree for each or one tree for all. `auto` is `separate` for classes and `shared` otherwise.
    multi_strategy: MultiStrategy = MultiStrategy::Auto, Keywords;
    /// The most bins for a feature's values, not counting missing ones.
    max_bins: usize = 255, Whole(2, 255);
    /// The share of those bins spent on halving the widest ones, by value and not by weight.
    tail_bins: f64 = 0.0, Real(Included(0.0), Included(1.0));
    /// The L2 penalty on leaf values.
    l2_regularization: f64 = 0.0, NOT_NEGATIVE;
    /// The L1 penalty on leaf values.
    l1_regularization: f64 = 0.0, NOT_NEGATIVE;
    /// Numeric columns that hold category ids. Text and coded columns are always categorical.
    categorical_features: Categorical = Categorical::default(), CATEGORICAL;
    /// The most features that the fit adds: sums, differences, products and ratios of two numeric columns, and calendar parts of times.
    derived_features: usize = 0, at_least(0);
    /// Split only on derived features and this many columns: those that gain most in a quick fit.
    screened_features: Option<usize> = None, OrNone(at_least(1));
    /// Features with which the prediction never falls (1) or never rises (-1).
    monotonic_cst: MonotonicCst = MonotonicCst::None, MONOTONIC;
    /// Which features may share a path from the root. Those not listed form one more group.
    interaction_cst: InteractionCst = InteractionCst::None, INTERACTION;
    /// A factor on each row's weight, by its class. `balanced` gives classes equal totals.
    class_weight: ClassWeight = ClassWeight::None, CLASS_WEIGHT;
    /// The number of threads. `OMP_NUM_THREADS` caps a negative value. Never changes a result. Not saved.
    n_jobs: i32 = -1, THREADS;
    /// With `auto`, every parameter that is not set is chosen from the data. `compact` does so for one small model.
    preset: Preset = Preset::None, Keywords;
}
