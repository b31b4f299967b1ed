//! Wording for messages about names that are not known.

use super::PARAMETERS;
use crate::Error;
use std::fmt::Display;

/// Leaves room in a 512-byte message for what is allowed.
const BRIEF_BYTES: usize = 80;
const LEAST_SIMILARITY: f64 = 0.5;

/// Our name for parameters of LightGBM, XGBoost, CatBoost and scikit-learn's histogram estimators.
const FOREIGN_NAMES: &[(&str, &[&str])] = &[
    (
        "loss",
        &[
            "objective",
            "objective_type",
            "application",
            "loss_function",
        ],
    ),
    (
        "n_estimators",
        &[
            "num_iterations",
            "num_iteration",
            "num_boost_round",
            "num_round",
            "num_rounds",
            "nrounds",
            "num_tree",
            "num_trees",
            "n_iter",
            "max_iter",
            "iterations",
        ],
    ),
    ("learning_rate", &["eta", "shrinkage_rate"]),
    ("subsample", &["bagging_fraction", "sub_row", "bagging"]),
    ("alpha", &["quantile", "quantile_alpha"]),
    ("tweedie_power", &["tweedie_variance_power"]),
    (
        "ndcg_at",
        &["eval_at", "ndcg_eval_at", "lambdarank_truncation_level"],
    ),
    ("max_depth", &["depth"]),
    (
        "max_leaf_nodes",
        &["num_leaves", "num_leaf", "max_leaves", "max_leaf"],
    ),
    (
        "min_samples_leaf",
        &[
            "min_data_in_leaf",
            "min_data_per_leaf",
            "min_data",
            "min_child_samples",
        ],
    ),
    (
        "min_hessian_leaf",
        &[
            "min_child_weight",
            "min_sum_hessian_in_leaf",
            "min_sum_hessian",
            "min_hessian",
        ],
    ),
    (
        "min_impurity_decrease",
        &[
            "gamma",
            "min_split_loss",
            "min_gain_to_split",
            "min_split_gain",
        ],
    ),
    (
        "max_features",
        &[
            "colsample_bynode",
            "colsample_bylevel",
            "feature_fraction_bynode",
        ],
    ),
    (
        "max_features_per_tree",
        &["colsample_bytree", "feature_fraction", "sub_feature"],
    ),
    ("init", &["base_score", "boost_from_average"]),
    ("verbose", &["verbosity", "silent"]),
    ("random_state", &["seed", "random_seed"]),
    (
        "n_iter_no_change",
        &[
            "early_stopping",
            "early_stopping_round",
            "early_stopping_rounds",
        ],
    ),
    ("scoring", &["metric", "eval_metric"]),
    ("tol", &["early_stopping_min_delta"]),
    ("random_cuts", &["extra_trees", "splitter"]),
    ("max_bins", &["max_bin", "border_count"]),
    (
        "l2_regularization",
        &["lambda", "reg_lambda", "lambda_l2", "l2_leaf_reg"],
    ),
    ("l1_regularization", &["reg_alpha", "lambda_l1"]),
    (
        "categorical_features",
        &[
            "categorical_feature",
            "categorical_column",
            "cat_features",
            "enable_categorical",
        ],
    ),
    (
        "monotonic_cst",
        &["monotone_constraints", "monotone_constraint"],
    ),
    ("interaction_cst", &["interaction_constraints"]),
    (
        "class_weight",
        &["scale_pos_weight", "is_unbalance", "class_weights"],
    ),
    (
        "n_jobs",
        &[
            "nthread",
            "nthreads",
            "num_thread",
            "num_threads",
            "thread_count",
        ],
    ),
];

/// A caller's text, cut short enough to quote in a message.
pub fn brief(text: impl Display) -> String {
    let mut text = text.to_string();
    if text.len() > BRIEF_BYTES {
        text.truncate(text.floor_char_boundary(BRIEF_BYTES));
        text.push_str("...");
    }
    text.replace(char::is_control, "\u{fffd}")
}

/// The known name most like `name`, unless none is much like it.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = brief(name).to_lowercase();
    let likeness = |other: &str| {
        let other = brief(other).to_lowercase();
        let edits = strsim::normalized_damerau_levenshtein(&name, &other);
        // An abbreviation is many edits away.
        let is_part = name.len() > 2 && other.contains(&name);
        if is_part {
            edits.max(LEAST_SIMILARITY)
        } else {
            edits
        }
    };
    (known.into_iter().map(|other| (likeness(other), other)))
        .filter(|&(score, _)| score >= LEAST_SIMILARITY)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, other)| other)
}

/// `; did you mean 'x'?`, or nothing, for the end of a message.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map_or_else(String::new, |near| {
        format!("; did you mean '{}'?", brief(near))
    })
}

pub(super) fn unknown_parameter(name: &str) -> Error {
    let ours_for = |name: &str| {
        FOREIGN_NAMES
            .iter()
            .find(|(_, theirs)| theirs.contains(&name))
    };
    let ours = PARAMETERS.iter().map(|parameter| parameter.name);
    let theirs = FOREIGN_NAMES
        .iter()
        .flat_map(|(_, theirs)| theirs.iter().copied());
    let advice = match (ours_for(name), nearest(name, ours.chain(theirs))) {
        (Some((ours, _)), _) => format!("; gboost's name for it is '{ours}'"),
        (None, Some(near)) => {
            format!(
                "; did you mean '{}'?",
                ours_for(near).map_or(near, |entry| entry.0)
            )
        }
        (None, None) => "; the names are those of scikit-learn's gradient boosting".into(),
    };
    Error::Parameter(format!("unknown parameter '{}'{advice}", brief(name)))
}
