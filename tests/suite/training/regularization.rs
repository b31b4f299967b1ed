//! The second-order gain and its penalties, against a search of every cut.

use super::api::fit;
use super::rows::{BINARY, REGRESSION, Rows};
use super::twister::Twister;
use super::{METHODS, assert_close};

struct Penalties {
    l1: f64,
    l2: f64,
    min_hessian: f64,
}

/// The Newton step that each row gets from the best single split, from weighted derivatives.
fn best_stump(rows: &Rows, derivatives: &[[f64; 2]], penalties: &Penalties) -> Vec<f64> {
    let side = |member: &dyn Fn(usize) -> bool| {
        let sum = |part: usize| {
            (0..rows.len())
                .filter(|&i| member(i))
                .map(|i| derivatives[i][part])
                .sum::<f64>()
        };
        let (gradient, hessian) = (sum(0), sum(1));
        let shrunk = gradient - gradient.clamp(-penalties.l1, penalties.l1);
        let step = -shrunk / (hessian + penalties.l2);
        (hessian > 0.0 && hessian >= penalties.min_hessian).then_some((step, -step * shrunk))
    };
    let (step, score) = side(&|_| true).unwrap();
    let mut best = (score, vec![step; rows.len()]);
    for (place, &cut) in rows.x.iter().enumerate() {
        let goes_left = |i: usize| rows.row(i)[place % rows.cols] <= cut;
        if let (Some(left), Some(right)) = (side(&goes_left), side(&|i| !goes_left(i)))
            && left.1 + right.1 > best.0
        {
            let steps = (0..rows.len()).map(|i| if goes_left(i) { left.0 } else { right.0 });
            best = (left.1 + right.1, steps.collect());
        }
    }
    best.1
}

#[test]
fn a_newton_stump_is_the_best_one_under_l1_l2_and_a_least_hessian() {
    for seed in 0..40 {
        let mut random = Twister::new(seed);
        let task = [REGRESSION, BINARY][seed as usize % 2];
        let mut rows = task.rows(&mut random, 100, 60);
        rows.weight = random.series(100, |r| 0.2 + 2.0 * r.uniform());
        rows.offset = random.series(100, Twister::normal);
        let derivatives = (0..100).map(|i| {
            let p = 1.0 / (1.0 + (-rows.offset[i]).exp());
            let (fitted, hessian) = if task == BINARY {
                (p, p * (1.0 - p))
            } else {
                (rows.offset[i], 1.0)
            };
            [fitted - rows.label[i], hessian].map(|part| part * rows.weight[i])
        });
        let derivatives: Vec<_> = derivatives.collect();
        let total_hessian: f64 = derivatives.iter().map(|pair| pair[1]).sum();
        let [l1, l2, min_hessian] = [6.0, 30.0, 0.45 * total_hessian]
            .map(|most| random.coin(0.6) * most * random.uniform());
        let wanted = best_stump(
            &rows,
            &derivatives,
            &Penalties {
                l1,
                l2,
                min_hessian,
            },
        );
        for method in METHODS {
            let params = format!(
                "loss={} {method} criterion=newton init=zero n_estimators=1 max_depth=1 learning_rate=0.01 \
                 l1_regularization={l1} l2_regularization={l2} min_hessian_leaf={min_hessian}",
                task.loss
            );
            let raw = fit(params, &rows).raw(&rows);
            let steps: Vec<f64> = raw
                .iter()
                .zip(&rows.offset)
                .map(|(raw, offset)| (raw - offset) / 0.01)
                .collect();
            assert_close(&steps, &wanted, 1e-6);
        }
    }
}

#[test]
fn penalties_shrink_leaves_under_the_default_criterion() {
    let rows = Rows::new([0.0, 0.0, 1.0, 1.0], [-3.0, -3.0, 3.0, 3.0]);
    let cases = [
        ("l2_regularization=4", 1.0),
        ("l1_regularization=1", 2.5),
        ("l1_regularization=7", 0.0),
        ("min_hessian_leaf=2.1", 0.0),
    ];
    for method in METHODS {
        for (penalty, wanted) in cases {
            let booster = fit(format!("{method} {} {penalty}", super::STUMP), &rows);
            assert_close(&booster.values(&[0.0, 1.0]), &[-wanted, wanted], 1e-8);
        }
    }
}

#[test]
fn a_node_that_is_pure_enough_stays_a_leaf() {
    // The halves have variances 1 and 4.
    let rows = Rows::new([1.0, 2.0, 3.0, 4.0], [0.0, 2.0, 20.0, 24.0]);
    let cases = [
        (0.99, [0.0, 2.0, 20.0, 24.0]),
        (1.0, [1.0, 1.0, 20.0, 24.0]),
        (4.5, [1.0, 1.0, 22.0, 22.0]),
        (200.0, [11.5; 4]),
    ];
    for method in METHODS {
        for (impurity, wanted) in cases {
            let params =
                format!("{method} n_estimators=1 learning_rate=1 min_impurity_split={impurity}");
            assert_close(&fit(params, &rows).values(&rows.x), &wanted, 1e-8);
        }
    }
}
