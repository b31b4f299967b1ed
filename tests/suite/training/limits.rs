//! Limits and constraints hold in every tree, as seen by sending the training rows through it.

use super::api::fit;
use super::rows::{MULTICLASS, REGRESSION, Rows, every_setting};
use super::twister::Twister;
use super::{METHODS, assert_close, squared_error};
use gboost::model::Tree;
use std::collections::BTreeSet;

/// What reached one node.
#[derive(Clone, Default)]
struct Visit {
    rows: usize,
    weight: f64,
    /// The features asked about on the way here.
    path: Vec<u32>,
}

fn visits(tree: &Tree, rows: &Rows) -> Vec<Visit> {
    let mut visits = vec![Visit::default(); tree.nodes.len()];
    for row in 0..rows.len() {
        let (mut node, mut path) = (0, Vec::new());
        loop {
            visits[node].rows += 1;
            visits[node].weight += rows.weight_of(row);
            visits[node].path.clone_from(&path);
            let Some(split) = &tree.nodes[node].split else {
                break;
            };
            let left = split.goes_left(rows.row(row)[split.feature as usize]);
            path.push(split.feature);
            node = split.children[usize::from(!left)] as usize;
        }
    }
    visits
}

fn features_of(tree: &Tree) -> BTreeSet<u32> {
    tree.nodes
        .iter()
        .filter_map(|node| Some(node.split.as_ref()?.feature))
        .collect()
}

#[test]
fn sizes_stay_within_their_limits() {
    for (task, params, mut random) in every_setting() {
        for best_first in [false, true] {
            let mut rows = task.rows(&mut random, 400, 600);
            rows.weight = random.series(400, |r| r.normal().exp());
            rows.x
                .iter_mut()
                .step_by(13)
                .for_each(|value| *value = f64::NAN);
            let (depth, leaves) = (2 + random.below(5), 3 + random.below(10));
            let (leaf_rows, split_rows) = (1 + random.below(25), 2 + random.below(90));
            let fraction = 0.06 * random.uniform();
            let leaf_limit = if best_first {
                leaves.to_string()
            } else {
                "none".into()
            };
            let params = format!(
                "{params} n_estimators=3 max_depth={depth} max_leaf_nodes={leaf_limit} \
                 min_samples_leaf={leaf_rows} min_samples_split={split_rows} \
                 min_weight_fraction_leaf={fraction}"
            );
            for tree in fit(params, &rows).model().trees {
                let visits = visits(&tree, &rows);
                assert!(tree.nodes.len() > 1 && (!best_first || tree.nodes.len() < 2 * leaves));
                for (node, visit) in tree.nodes.iter().zip(&visits) {
                    assert!(visit.path.len() <= depth && visit.rows >= leaf_rows);
                    assert!(node.split.is_none() || visit.rows >= split_rows);
                    assert!(visit.weight >= fraction * visits[0].weight * (1.0 - 1e-9));
                    assert_close(&[node.weight], &[visit.weight], 1e-6 * visits[0].weight);
                }
            }
        }
    }
}

#[test]
fn a_tree_without_limits_fits_every_row() {
    let mut random = Twister::new(1);
    let rows = Rows::from_fn(3000, |i| {
        ([(i / 60) as f64, (i % 60) as f64], random.normal())
    });
    // Each cut of this table peels off one row, so the tree is as deep as it can be.
    let chain = Rows::from_fn(250, |i| ([i as f64], (i % 2) as f64));
    for method in METHODS {
        for rows in [&rows, &chain] {
            let params = format!("{method} n_estimators=1 learning_rate=1 max_depth=none");
            assert_close(&fit(params, rows).raw(rows), &rows.label, 1e-6);
        }
    }
}

#[test]
fn every_tree_is_monotone() {
    for (task, params, mut random) in every_setting().filter(|(task, ..)| *task != MULTICLASS) {
        for extra in [
            "max_depth=5",
            "max_depth=none max_leaf_nodes=14 subsample=0.7 learning_rate=1",
        ] {
            let mut rows = task.rows(&mut random, 400, 25);
            rows.x
                .iter_mut()
                .step_by(11)
                .for_each(|value| *value = f64::NAN);
            // The truth rises with feature 0 and falls with 1, and waves with 2.
            let signs = [1.0, -1.0, 1.0, 0.0, 0.0, -1.0];
            let params = format!("{params} {extra} n_estimators=4 monotonic_cst=[1,-1,1,0,0,-1]");
            let trees = fit(params, &rows).model().trees;
            assert!(trees.iter().any(|tree| features_of(tree).contains(&0)));
            for (tree, row) in trees
                .iter()
                .flat_map(|tree| (0..100).map(move |row| (tree, row)))
            {
                for (feature, sign) in signs.into_iter().enumerate() {
                    let leaf = |x| tree.leaf(|f| if f == feature { x } else { rows.row(row)[f] });
                    let curve = (0..25).map(|x| sign * tree.value(leaf(f64::from(x))));
                    assert!(curve.is_sorted(), "feature {feature}, row {row}");
                }
            }
        }
    }
}

#[test]
fn a_wavy_rising_curve_never_falls_under_a_constraint() {
    let mut random = Twister::new(2);
    let grid: Vec<f64> = (0..1000).map(|i| f64::from(i) / 100.0).collect();
    let rows = Rows::from_fn(1000, |i| {
        (
            [grid[i]],
            grid[i] + (4.0 * grid[i]).sin() + 0.2 * random.normal(),
        )
    });
    for method in METHODS {
        for loss in ["quantile", "absolute_error", "huber", "squared_error"] {
            assert!(
                !fit(format!("{method} loss={loss}"), &rows)
                    .values(&grid)
                    .is_sorted()
            );
            let curve = fit(format!("{method} loss={loss} monotonic_cst=[1]"), &rows).values(&grid);
            assert!(curve.is_sorted());
            assert!(squared_error(&curve, &grid) < 1.5);
        }
    }
}

#[test]
fn paths_keep_to_their_interaction_groups() {
    type Allows = fn(&BTreeSet<u32>) -> bool;
    fn within_a_group(path: &BTreeSet<u32>) -> bool {
        let groups: [&[u32]; 3] = [&[0, 1], &[1, 2], &[3, 4, 5]];
        groups
            .iter()
            .any(|group| path.iter().all(|feature| group.contains(feature)))
    }
    let constraints: [(&str, Allows); 3] = [
        ("[[0, 1], [1, 2]]", within_a_group),
        ("pairwise", |path| path.len() <= 2),
        ("no_interactions", |path| path.len() <= 1),
    ];
    for (task, params, mut random) in every_setting() {
        let rows = task.rows(&mut random, 300, 50);
        for (constraint, allows) in constraints {
            let leaves = ["none", "12"][random.below(2)];
            let shape = format!("n_estimators=4 max_depth=5 max_leaf_nodes={leaves}");
            let booster = fit(
                format!("{params} {shape} interaction_cst={constraint}"),
                &rows,
            );
            let nodes: Vec<Visit> = booster
                .model()
                .trees
                .iter()
                .flat_map(|t| visits(t, &rows))
                .collect();
            assert!(nodes.iter().any(|visit| visit.path.len() >= 3));
            for visit in nodes {
                assert!(
                    allows(&visit.path.iter().copied().collect()),
                    "{:?}",
                    visit.path
                );
            }
        }
    }
}

#[test]
fn each_tree_draws_its_own_features() {
    for (task, params, mut random) in every_setting() {
        let rows = task.rows(&mut random, 200, 50);
        let per_node = ["none", "1"][random.below(2)];
        let params =
            format!("{params} n_estimators=25 max_features_per_tree=2 max_features={per_node}");
        let used: Vec<_> = fit(params, &rows)
            .model()
            .trees
            .iter()
            .map(features_of)
            .collect();
        assert_eq!(used.iter().map(BTreeSet::len).max(), Some(2));
        assert!(used.iter().flatten().collect::<BTreeSet<_>>().len() >= 5);
    }
}

#[test]
fn each_node_draws_its_features_evenly() {
    let rows = REGRESSION.rows(&mut Twister::new(3), 200, 50);
    for method in METHODS {
        let trees = fit(format!("{method} n_estimators=600 max_features=1"), &rows)
            .model()
            .trees;
        let mut roots = [0.0; 6];
        for tree in &trees {
            roots[tree.nodes[0].split.as_ref().unwrap().feature as usize] += 1.0;
        }
        assert_close(&roots, &[100.0; 6], 35.0);
        assert!(trees.iter().any(|tree| features_of(tree).len() > 3));
    }
}

#[test]
fn a_tree_on_drawn_features_is_that_of_a_table_without_the_others() {
    let mut random = Twister::new(3);
    let rows = Rows::from_fn(3000, |_| {
        // Enough columns for two panels, some with few enough values to share a byte.
        let x: [f64; 70] =
            std::array::from_fn(|column| random.below([200, 3, 5][column % 3]) as f64);
        (x, random.normal())
    });
    let tree = "tree_method=hist n_estimators=1 max_depth=5 min_samples_leaf=30";
    for seed in 0..5 {
        let drawn = fit(
            format!("{tree} max_features_per_tree=12 random_state={seed}"),
            &rows,
        );
        let is_used = drawn.get("feature_importances");
        let mut blanked = rows.clone();
        for (value, &share) in blanked.x.iter_mut().zip(is_used.iter().cycle()) {
            *value *= f64::from(share > 0.0);
        }
        assert_close(&drawn.raw(&rows), &fit(tree, &blanked).raw(&blanked), 1e-12);
    }
}

#[test]
fn max_bins_bounds_the_distinct_cuts() {
    let rows = Rows::from_fn(2000, |i| ([i as f64], i as f64));
    for bins in [2, 16, 255] {
        let params = format!("tree_method=hist max_bins={bins} max_depth=none n_estimators=1");
        let tree = &fit(params, &rows).model().trees[0];
        let leaves = tree.nodes.iter().filter(|node| node.split.is_none());
        let sizes: Vec<f64> = leaves.map(|leaf| leaf.weight).collect();
        assert!(
            (bins * 9 / 10..=bins).contains(&sizes.len()),
            "{}",
            sizes.len()
        );
        assert!(
            sizes.iter().all(|&size| size <= 1.5 * 2000.0 / bins as f64),
            "{sizes:?}"
        );
    }
}

#[test]
fn tail_bins_tell_far_values_apart() {
    // The last 30 of 2,000 rows lie far out. By weight, only the very last get a bin each.
    let value = |i: usize| (i + 5000 * i.saturating_sub(1969)) as f64;
    let rows = Rows::from_fn(2000, |i| ([value(i)], value(i)));
    let fitted = |share: f64| {
        let tree = "max_depth=none n_estimators=1 learning_rate=1";
        fit(
            format!("tree_method=hist max_bins=100 tail_bins={share} {tree}"),
            &rows,
        )
    };
    let (lumped, spread) = (fitted(0.0).raw(&rows), fitted(0.5));
    assert_eq!(lumped[1970], lumped[1971]);
    assert_close(&spread.raw(&rows)[1970..], &rows.label[1970..], 1e-6);
    assert_eq!(spread.model().trees[0].nodes.len(), 2 * 100 - 1);
}

#[test]
fn the_default_method_is_exact_on_small_tables() {
    let mut random = Twister::new(4);
    let rows = Rows::new(
        random.series(200_000, Twister::normal),
        random.series(2000, Twister::normal),
    );
    let trees = |method| fit(format!("{method} n_estimators=2"), &rows).model().trees;
    assert!(trees("") == trees(METHODS[0]) && trees("") != trees(METHODS[1]));
}
