//! The recipes that the presets try.

/// As `python -m benches.portfolio` chose them, the most useful first. L2 penalties are in rows.
pub const PORTFOLIO: [&str; 5] = [
    "max_depth=12 random_cuts=4 max_features=0.8 subsample=0.9 \
     l2_regularization=1.0 derived_features=20 learning_rate=0.15 max_leaf_nodes=16",
    "max_depth=4 random_cuts=2 max_features=0.8 \
     l2_regularization=1.0 category_smoothing=2 learning_rate=0.2",
    "max_depth=4 random_cuts=4 max_features=0.3 subsample=0.9 l2_regularization=0.3 \
     min_samples_leaf=3 split_noise=1.5 category_smoothing=2 derived_features=20 learning_rate=0.2",
    "max_depth=2 random_cuts=1 max_features=0.5 subsample=0.9 l2_regularization=3.0 \
     min_samples_leaf=10 category_smoothing=2 derived_features=20 learning_rate=0.3",
    "max_depth=5 subsample=0.7 l2_regularization=1.0 min_samples_leaf=3 \
     category_smoothing=4 learning_rate=0.15 max_split_levels=4",
];

/// For combinations of rare levels, which too few public tables have for a search to find.
pub const MANY_LEVELS_RECIPE: &str = "max_depth=16 max_split_levels=4 category_smoothing=4 \
    max_features=0.35 subsample=0.9 l2_regularization=1 split_noise=1.5 learning_rate=0.15";
