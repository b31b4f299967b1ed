//! The fits to make: the recipes for a table, under whatever the caller has set.

use super::budget::Budget;
use super::recipes::TableStats;
use super::unless_data_error;
use crate::Result;
use crate::boost::{self, Job};
use crate::metrics::Truth;
use crate::model::Schema;
use crate::params::{PARAMETERS, Params, parse_pairs};
use crate::reduce::Workers;
use crate::select::folds::weighted_rows;

/// How to fit one table.
pub struct Plan {
    /// The features and levels of all training rows.
    pub schema: Schema,
    /// 0 unless the labels are classes.
    pub classes: usize,
    pub budget: Budget,
    /// Whether there are enough rows to hold some out.
    pub can_spare_rows: bool,
    /// Whether there are too many rows to afford a second round of trials.
    pub is_large: bool,
    /// Whether the rows, and the caller's parameters, leave room for several fits that stop early.
    pub averages: bool,
    /// The ways to grow trees that are tried. All of them bin alike.
    pub recipes: Vec<Params>,
    /// A fit leaves out one of this many folds.
    pub folds: usize,
    /// The folds that each recipe is tried on.
    pub fits: usize,
    /// The parameters of one fit to all rows, if there is no average.
    pub single: Params,
    /// The caller's parameters with no preset, which every other choice must beat.
    pub defaults: Params,
}

impl Plan {
    pub fn new(job: Job<'_>, workers: Workers<'_>) -> Result<Self> {
        let (given, team) = (job.params, workers.team);
        let data = job.train.subset(&weighted_rows(job.train)?)?;
        let schema = data.schema_with(given.categorical_features.among(data.cols())?, team)?;
        let weights = boost::class_weighted(
            workers.cluster,
            Job {
                train: &data,
                ..job
            },
        );
        // Where that fails, so does the fit, and it numbers the rows as the caller does.
        let weights = unless_data_error(weights)?.flatten();
        let truth = Truth {
            labels: data.label().unwrap_or_default(),
            targets: data.targets(),
            weights: weights.as_deref().or(data.weight()),
            groups: None,
            events: None,
        };
        let stats = TableStats::new(given, truth, &schema)?;
        let recipes = stats
            .recipes()?
            .into_iter()
            .map(|recipe| fill_in(given, &recipe));
        let (recipes, budget) = (recipes.collect::<Result<Vec<_>>>()?, stats.budget);
        let stages_before = job.previous.map_or(0, |model| model.stages());
        let has_fixed_stages =
            given.is_set("n_estimators") || recipes[0].n_iter_no_change.is_none();
        let (folds, fits) = stats.folds_and_fits();
        let mut defaults = given.clone();
        if !given.is_set("n_estimators") {
            defaults.n_estimators += stages_before;
        }
        Ok(Plan {
            schema,
            defaults,
            classes: stats.classes,
            is_large: stats.is_large(),
            can_spare_rows: stats.can_spare_rows(),
            averages: stats.can_spare_rows() && job.previous.is_none() && !has_fixed_stages,
            single: fill_in(given, &stats.single(stages_before))?,
            budget,
            recipes,
            folds,
            fits,
        })
    }

    /// A part of the model in words: its weight, its stages, and the parameters that the preset chose.
    pub fn describe(&self, params: &Params, weight: f64, stages: usize) -> Result<String> {
        let mut chosen = Vec::new();
        for name in PARAMETERS.iter().map(|parameter| parameter.name) {
            let value = params.get(name)?;
            // The stages that came of these say more.
            let is_limit = ["n_estimators", "n_iter_no_change", "tol"].contains(&name);
            if !is_limit && value != self.defaults.get(name)? {
                chosen.push(format!("{name}={value}"));
            }
        }
        let how = if chosen.is_empty() {
            "the defaults".into()
        } else {
            chosen.join(" ")
        };
        Ok(format!("weight {weight}, stages {stages}: {how}"))
    }
}

/// The caller's parameters, with the `chosen` ones in place of those that it has not set. Later
/// choices override earlier ones.
fn fill_in(given: &Params, chosen: &[String]) -> Result<Params> {
    let mut params = given.clone();
    for text in chosen {
        for (name, value) in parse_pairs(text)? {
            if !given.is_set(&name) {
                params.set(&name, &value)?;
            }
        }
    }
    // A limit of ours must not undercut the caller's choice of a tree's size or features.
    if given.max_leaf_nodes.is_some() && !given.is_set("max_depth") {
        params.max_depth = None;
    }
    if given.is_set("max_depth") {
        params.max_leaf_nodes = given.max_leaf_nodes;
    }
    if given.is_set("max_features") {
        params.max_features_per_tree = given.max_features_per_tree;
    }
    Ok(params)
}
