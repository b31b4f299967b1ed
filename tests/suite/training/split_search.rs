//! Every split is the best of its node, by a search that shares nothing with the grower.

use super::METHODS;
use super::api::fit;
use super::rows::Rows;
use super::twister::Twister;
use gboost::model::Tree;

const LEAST_ROWS: usize = 7;

/// The fall in squared error from parting a node's rows, or 0 if a side is too small.
fn gain(rows: &Rows, node: &[usize], goes_left: impl Fn(&[f64]) -> bool) -> f64 {
    let explained = |side: &[usize]| {
        let sum: f64 = side
            .iter()
            .map(|&row| rows.weight[row] * rows.label[row])
            .sum();
        sum * sum / side.iter().map(|&row| rows.weight[row]).sum::<f64>()
    };
    let (left, right): (Vec<_>, Vec<_>) = node.iter().partition(|&&row| goes_left(rows.row(row)));
    match left.len().min(right.len()) < LEAST_ROWS {
        true => 0.0,
        false => explained(&left) + explained(&right) - explained(node),
    }
}

fn assert_best_below(tree: &Tree, index: usize, rows: &Rows, node: &[usize]) {
    let weight: f64 = node.iter().map(|&row| rows.weight[row]).sum();
    assert!((tree.nodes[index].weight - weight).abs() < 1e-6);
    let mut best = 0f64;
    for (column, cut) in (0..rows.cols).flat_map(|column| (0..12).map(move |cut| (column, cut))) {
        for missing_left in [false, true] {
            let goes_left =
                |x: &[f64]| x[column] <= f64::from(cut) || x[column].is_nan() && missing_left;
            best = best.max(gain(rows, node, goes_left));
        }
    }
    let Some(split) = &tree.nodes[index].split else {
        return assert!(best < 1e-9, "a leaf could gain {best}");
    };
    let goes_left = |x: &[f64]| split.goes_left(x[split.feature as usize]);
    assert!(gain(rows, node, goes_left) > best - 1e-7);
    let (left, right): (Vec<_>, Vec<_>) = node.iter().partition(|&&row| goes_left(rows.row(row)));
    for (child, side) in split.children.into_iter().zip([left, right]) {
        assert_best_below(tree, child as usize, rows, &side);
    }
}

#[test]
fn no_cut_of_a_node_beats_its_split() {
    for seed in 0..4 {
        let mut random = Twister::new(seed);
        let x = random.series(500 * 5, |random| match random.below(13) {
            12 => f64::NAN,
            value => value as f64,
        });
        let rows = Rows::new(x, random.series(500, Twister::normal))
            .weighted(random.series(500, |random| 0.5 + random.uniform()));
        for method in METHODS {
            for order in ["", "max_leaf_nodes=500"] {
                let params = format!(
                    "{method} {order} n_estimators=1 max_depth=none min_samples_leaf={LEAST_ROWS}"
                );
                let model = fit(params, &rows).model();
                assert_best_below(&model.trees[0], 0, &rows, &Vec::from_iter(0..500));
            }
        }
    }
}

/// A histogram of 1,500 features takes 6 MB, so most of the open leaves must give theirs up.
#[test]
fn evicted_histograms_are_rebuilt_the_same() {
    let mut random = Twister::new(9);
    let x = random.series(8000 * 3, |random| random.below(250) as f64);
    let label = x.chunks(3).map(|x| x.iter().sum::<f64>() + random.normal());
    let label: Vec<f64> = label.collect();
    let repeated: Vec<f64> = x.chunks(3).flat_map(|row| row.repeat(500)).collect();
    let [narrow, wide] = [x, repeated].map(|x| {
        let rows = Rows::new(x, label.clone());
        fit(
            "tree_method=hist n_estimators=1 max_depth=none max_leaf_nodes=150",
            &rows,
        )
        .raw(&rows)
    });
    assert!(narrow == wide);
}
