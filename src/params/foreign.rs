//! Advice on a parameter that is not ours: a slip of the keys, or a name from another library.

use crate::Error;
use crate::suggest::brief;

/// Parameters of LightGBM, XGBoost, CatBoost and scikit-learn's histogram estimators, and what to
/// write instead. Where ours is more than a new name, the advice gives the difference.
#[rustfmt::skip]
const ADVICE: &[(&str, &str)] = &[
    ("objective objective_type application loss_function",
     "use 'loss', with scikit-learn's names such as squared_error and log_loss"),
    ("num_iterations num_iteration num_boost_round num_round num_rounds nrounds num_tree \
      num_trees n_iter max_iter iterations",
     "use 'n_estimators'"),
    ("eta shrinkage_rate", "use 'learning_rate'"),
    ("bagging_fraction sub_row bagging", "use 'subsample'"),
    ("bagging_freq subsample_freq", "leave it out: 'subsample' draws new rows for every stage"),
    ("quantile quantile_alpha expectile_alpha", "use 'alpha'"),
    ("tweedie_variance_power", "use 'tweedie_power'"),
    ("lambdarank_truncation_level", "use 'ndcg_at'"),
    ("ndcg_exp_gain", "use 'ndcg_gain', which is exponential or linear"),
    ("aft_loss_distribution aft_loss_distribution_scale",
     "leave it out: loss=aft has log-normal errors, and estimates their scale"),
    ("eval_at ndcg_eval_at",
     "use scoring=ndcg@K to measure the top K places, and 'ndcg_at' to train for them"),
    ("depth", "use 'max_depth'"),
    ("num_leaves num_leaf max_leaves max_leaf",
     "use 'max_leaf_nodes' with max_depth=none, since the default depth allows only 8 leaves"),
    ("grow_policy", "trees grow best split first if 'max_leaf_nodes' is set; add max_depth=none"),
    ("min_data_in_leaf min_data_per_leaf min_data min_child_samples", "use 'min_samples_leaf'"),
    ("min_child_weight min_sum_hessian_in_leaf min_sum_hessian min_hessian",
     "use 'min_hessian_leaf'"),
    ("gamma min_split_loss min_gain_to_split min_split_gain",
     "use 'min_impurity_decrease', which is a gain per unit of weight: divide by the total weight"),
    ("colsample_bynode feature_fraction_bynode", "use 'max_features', where 1.0 is all and 1 is one"),
    ("colsample_bytree feature_fraction sub_feature",
     "use 'max_features_per_tree', where 1.0 is all and 1 is one"),
    ("colsample_bylevel rsm",
     "features are drawn for each node ('max_features') or tree ('max_features_per_tree'), not level"),
    ("boost_from_average", "that is the default; init=zero turns it off"),
    ("base_score", "use init=zero, and give the raw score to start from as each row's offset"),
    ("verbosity silent", "nothing is printed unless 'verbose' is above 0"),
    ("seed random_seed", "use 'random_state'"),
    ("early_stopping early_stopping_round early_stopping_rounds",
     "set 'n_iter_no_change' to the number of stages to wait"),
    ("early_stopping_min_delta", "use 'tol', which is relative to the starting loss"),
    ("metric eval_metric", "use 'scoring'"),
    ("extra_trees splitter", "random_cuts=1 grows extremely randomised trees"),
    ("max_bin border_count", "use 'max_bins'"),
    ("lambda reg_lambda lambda_l2 l2_leaf_reg", "use 'l2_regularization'"),
    ("reg_alpha lambda_l1", "use 'l1_regularization'"),
    ("categorical_feature categorical_column cat_features", "use 'categorical_features'"),
    ("enable_categorical",
     "leave it out: text and coded columns are categorical, and 'categorical_features' lists others"),
    ("monotone_constraints monotone_constraint", "use 'monotonic_cst'"),
    ("interaction_constraints", "use 'interaction_cst'"),
    ("class_weights", "use 'class_weight'"),
    ("scale_pos_weight", "use 'class_weight', as in class_weight={1: 5}"),
    ("is_unbalance", "use class_weight=balanced"),
    ("num_class num_classes", "leave it out: loss=log_loss finds the classes in the labels"),
    ("num_target", "leave it out: give the data the field \"labels\", with a column for each target"),
    ("nthread nthreads num_thread num_threads thread_count", "use 'n_jobs'"),
    ("boosting boosting_type boost booster",
     "gboost has one kind of boosting, which others call gbdt or gbtree"),
    ("linear_tree linear_trees", "gboost has no linear trees: each leaf is a constant"),
    ("max_cat_threshold", "the nearest is 'max_split_levels'"),
    ("subsample_for_bin bin_construct_sample_cnt", "leave it out: bins come from a fixed sample"),
    ("deterministic force_row_wise force_col_wise",
     "leave it out: the same data and seed always give the same model"),
    ("device device_type gpu_id task_type", "gboost runs on the CPU"),
    ("missing use_missing zero_as_missing", "leave it out: NaN is missing, and zero is a value"),
    ("importance_type",
     "leave it out: feature_importances are shares of the gain, and split_counts count the splits"),
    ("init_score base_margin baseline", "give these raw scores as each row's offset"),
    ("label labels weight weights sample_weight group offset event",
     "that is a field of the data, not a parameter"),
];

fn advice_on(name: &str) -> Option<&'static str> {
    let has = |names: &str| names.split(' ').any(|known| known == name);
    (ADVICE.iter()).find_map(|&(names, advice)| has(names).then_some(advice))
}

/// The name that `name` misspells. Other libraries have many names that are somewhat like ours and
/// mean something else, so only a slip or two will do.
fn misspelt<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let most = (name.len() / 5).min(2);
    let edits = known.map(|other| (strsim::damerau_levenshtein(name, other), other));
    let (edits, other) = edits.min_by_key(|&(edits, _)| edits)?;
    (edits <= most.max(usize::from(name.len() > 3))).then_some(other)
}

/// The only name whose first words are `name`.
fn abbreviated<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let start = format!("{name}_");
    let mut longer = known.filter(|other| other.starts_with(&start));
    longer.next().filter(|_| longer.next().is_none())
}

/// The error for `name`, which is none of `ours`.
pub(super) fn unknown_parameter<'a>(
    name: &str,
    ours: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let name = brief(name).to_ascii_lowercase();
    let theirs = ADVICE.iter().flat_map(|(names, _)| names.split(' '));
    let meant = misspelt(&name, ours.clone().chain(theirs)).or_else(|| abbreviated(&name, ours));
    let advice = match meant.map(|meant| (meant, advice_on(meant))) {
        Some((meant, Some(advice))) if meant == name => advice.into(),
        Some((meant, Some(advice))) => format!("if you mean {meant}, {advice}"),
        Some((meant, None)) => format!("did you mean '{meant}'?"),
        None => "the names are those of scikit-learn's gradient boosting".into(),
    };
    Error::Parameter(format!("unknown parameter '{name}'; {advice}"))
}
