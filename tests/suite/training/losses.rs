//! Each loss converges to the minimum that theory gives it, and refuses labels outside its domain.

use super::api::{Booster, fit};
use super::rows::{MULTICLASS, Rows, every_setting};
use super::twister::Twister;
use super::{METHODS, assert_close};
use gboost::ffi::*;

const CONVERGED: &str = "learning_rate=0.5 n_estimators=80";
const GROUPS: usize = 3;

/// Three groups of weighted rows with offsets; the only feature is the group.
fn grouped(mut label: impl FnMut(&mut Twister, f64) -> f64) -> Rows {
    let mut random = Twister::new(1);
    let mut rows = Rows::from_fn(150, |i| {
        let group = (i % GROUPS) as f64;
        ([group], label(&mut random, group))
    });
    rows.offset = random.series(150, |r| (0.1 + r.uniform()).ln());
    rows.weighted(random.series(150, |r| 0.5 + r.uniform()))
}

/// The shift at which a rising weighted sum of `slope(label, offset + shift)` crosses zero.
fn best_shift(rows: &Rows, slope: impl Fn(f64, f64) -> f64) -> f64 {
    let (mut low, mut high) = (-20.0, 20.0);
    for _ in 0..60 {
        let shift = (low + high) / 2.0;
        let term = |i: usize| rows.weight[i] * slope(rows.label[i], rows.offset[i] + shift);
        *(if (0..rows.len()).map(term).sum::<f64>() < 0.0 {
            &mut low
        } else {
            &mut high
        }) = shift;
    }
    low
}

/// Checks the start value, and each group's final score, against bisection on the loss's slope.
fn assert_minimises(loss: &str, rows: &Rows, slope: impl Fn(f64, f64) -> f64) {
    let mut unshifted = rows.take(0..GROUPS);
    unshifted.offset.fill(0.0);
    let group = |first| rows.take((first..rows.len()).step_by(GROUPS));
    let wanted: Vec<f64> = (0..GROUPS)
        .map(|first| best_shift(&group(first), &slope))
        .collect();
    for method in METHODS {
        for criterion in ["squared_error", "newton"] {
            let booster = fit(
                format!("loss={loss} {method} criterion={criterion} {CONVERGED}"),
                rows,
            );
            assert_close(&booster.model().start, &[best_shift(rows, &slope)], 1e-6);
            assert_close(&booster.raw(&unshifted), &wanted, 1e-6);
        }
    }
}

#[test]
fn regression_losses_find_their_minimum_given_offsets() {
    let rows = grouped(|random, group| 3.0 * group + random.normal());
    assert_minimises("squared_error", &rows, |y, f| f - y);
    assert_minimises("absolute_error", &rows, |y, f| (f - y).signum());
    assert_minimises("quantile alpha=0.2", &rows, |y, f| f64::from(f > y) - 0.2);
}

#[test]
fn binary_losses_find_their_minimum_given_offsets() {
    let rows = grouped(|random, group| random.coin(0.2 + 0.3 * group));
    assert_minimises("log_loss", &rows, |y, f| 1.0 / (1.0 + (-f).exp()) - y);
    assert_minimises("exponential", &rows, |y, f| {
        (1.0 - y) * f.exp() - y * (-f).exp()
    });
}

#[test]
fn log_link_losses_find_their_minimum_given_exposure() {
    let slope = |power: f64| move |y: f64, f: f64| (f.exp() - y) * ((1.0 - power) * f).exp();
    let counts = grouped(|random, group| random.poisson(0.5 + 2.0 * group));
    assert_minimises("poisson", &counts, slope(1.0));
    assert_minimises("tweedie", &counts, slope(1.5));
    assert_minimises("tweedie tweedie_power=1.8", &counts, slope(1.8));
    let amounts = grouped(|random, group| 1000.0 * (group + random.normal()).exp());
    assert_minimises("gamma", &amounts, slope(2.0));
}

#[test]
fn a_log_link_value_is_exposure_times_rate() {
    let mut rows = Rows::new([0.0, 0.0, 1.0, 1.0], [1.0, 5.0, 0.0, 2.0]);
    rows.offset = [1.0, 2.0, 3.0, 5.0].map(f64::ln).into();
    let booster = fit(format!("loss=poisson {CONVERGED}"), &rows);
    assert_close(
        &booster.predict(&rows.data(), GB_OUTPUT_VALUE),
        &[2.0, 4.0, 0.75, 1.25],
        1e-6,
    );
}

#[test]
fn multiclass_probabilities_reach_the_weighted_frequencies() {
    let mut rows = grouped(|random, group| [-5.0, 7.0, 40.0][random.below(4 + group as usize) % 3]);
    rows.offset.clear();
    let share = |group: usize, class: f64| {
        let rows = rows.take((group..150).step_by(GROUPS));
        rows.mean_loss(&rows.label, |label, _| f64::from(label == class))
    };
    let wanted = [0, 1, 2]
        .map(|group| [-5.0, 7.0, 40.0].map(|class| share(group, class)))
        .concat();
    for method in METHODS {
        let booster = fit(format!("loss=log_loss {method} {CONVERGED}"), &rows);
        assert_eq!(booster.get("classes"), [-5.0, 7.0, 40.0]);
        assert_close(
            &booster.predict(&rows.take(0..3).data(), GB_OUTPUT_PROBABILITY),
            &wanted,
            1e-6,
        );
    }
}

#[test]
fn a_models_scores_as_offsets_continue_its_fit() {
    for (task, params, mut random) in every_setting() {
        let mut rows = task.rows(&mut random, 200, 100);
        rows.weight = random.series(200, |r| 0.5 + r.uniform());
        let params = params + " min_samples_leaf=10";
        let whole = fit(format!("{params} n_estimators=6"), &rows);
        let wanted = whole.raw(&rows);
        rows.offset = whole.raw_at(&rows, 3);
        assert_close(
            &fit(params + " n_estimators=3 init=zero", &rows).raw(&rows),
            &wanted,
            1e-6,
        );
    }
}

#[test]
fn class_weights_multiply_row_weights() {
    let mut random = Twister::new(2);
    let rows = MULTICLASS
        .rows(&mut random, 300, 50)
        .weighted(random.series(300, |r| 0.5 + r.uniform()));
    let share = |class: f64| rows.mean_loss(&rows.label, |label, _| f64::from(label == class));
    let balanced = [0.0, 1.0, 2.0].map(|class| 1.0 / (3.0 * share(class)));
    for method in METHODS {
        for (given, factors) in [
            ("{0: 4, 1: 1, 2: 0.5}", [4.0, 1.0, 0.5]),
            ("balanced", balanced),
        ] {
            let params = format!("loss=log_loss {method} n_estimators=8 l2_regularization=1");
            let weight: Vec<f64> = (0..300)
                .map(|i| rows.weight[i] * factors[rows.label[i] as usize])
                .collect();
            let wanted = fit(&params, &rows.clone().weighted(weight)).raw(&rows);
            assert_close(
                &fit(format!("{params} class_weight={given}"), &rows).raw(&rows),
                &wanted,
                1e-6,
            );
        }
    }
}

#[test]
fn labels_outside_a_losss_domain_are_refused() {
    let cases = [
        ("poisson", [1.0, -2.0, 3.0], "-2"),
        ("poisson", [0.0; 3], "poisson"),
        ("tweedie", [1.0, 2.0, -0.5], "-0.5"),
        ("gamma", [1.0, 0.0, 3.0], "gamma"),
        ("exponential", [0.0, 1.0, 2.0], "exponential"),
        ("lambdarank", [0.0, 1.0, 2.0], "group"),
    ];
    for (loss, labels, cause) in cases {
        let rows = Rows::new([1.0, 2.0, 3.0], labels);
        let result = Booster::new(format!("loss={loss}")).try_fit(&rows.data(), None);
        result.unwrap_err().assert_is(GB_ERROR_DATA, cause);
    }
}
