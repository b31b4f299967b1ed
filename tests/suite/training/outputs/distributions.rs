//! Quantiles, expectiles and the normal distribution.

use super::*;
use crate::training::mean;

#[test]
fn levels_are_the_sorted_raw_scores() {
    let (train, test) = (Problem::uneven(0, 150), Problem::uneven(1, 300));
    for loss in ["quantile", "expectile"] {
        let model = train.fit(format!(
            "loss={loss} alpha=[0.4,0.45,0.5,0.55,0.6] n_estimators=20 learning_rate=0.5 {SEPARATE}"
        ));
        let mut raw = flat(&test.raw(&model));
        assert!(raw.chunks(5).any(|row| !row.is_sorted()));
        raw.chunks_mut(5)
            .for_each(|row| row.sort_by(f64::total_cmp));
        assert_eq!(flat(&test.values(&model)), raw);
    }
}

#[test]
fn quantiles_cover_their_shares_of_new_rows() {
    let (train, test, levels) = (
        Problem::uneven(0, 2000),
        Problem::uneven(1, 4000),
        [0.1, 0.5, 0.9],
    );
    for strategy in STRATEGIES {
        let values = test.values(&train.fit(format!(
            "loss=quantile alpha={levels:?} n_estimators=40 min_samples_leaf=40 {strategy}"
        )));
        let below = |output| {
            mean(
                (values.column(output).iter().zip(&test.y))
                    .map(|(value, label)| f64::from(label < value)),
            )
        };
        assert_close(&[0, 1, 2].map(below), &levels, 0.03);
    }
}

#[test]
fn a_list_of_one_level_is_that_level() {
    let problem = Problem::uneven(0, 50);
    let bytes = |alpha| {
        problem
            .fit(format!("loss=quantile alpha={alpha} n_estimators=3"))
            .export("gboost", "")
            .unwrap()
    };
    assert!(bytes("[0.3]") == bytes("0.3"));
}

#[test]
fn an_expectile_balances_the_weighted_distances_on_its_two_sides() {
    let problem = Problem::uneven(0, 300).with_fields(1);
    for alpha in [0.001, 0.3, 0.5, 0.99] {
        let start = problem
            .fit(format!("loss=expectile alpha={alpha} n_estimators=1"))
            .numbers("start")
            .unwrap()[0];
        let pull = |row: usize| {
            let residual = problem.y[(row, 0)] - problem.offset[(row, 0)] - start;
            problem.weight[row] * (alpha * residual.max(0.0) + (1.0 - alpha) * residual.min(0.0))
        };
        assert_close(&[mean((0..300).map(pull))], &[0.0], 1e-13);
    }
    let raw = |loss| {
        flat(&problem.raw(&problem.fit(format!(
            "loss={loss} alpha=0.5 n_estimators=10 min_samples_leaf=10"
        ))))
    };
    assert_close(&raw("expectile"), &raw("squared_error"), 1e-9);
}

#[test]
fn normal_starts_at_the_mean_and_deviation_of_the_labels() {
    let problem = Problem::uneven(0, 100);
    let values = problem.values(&problem.fit("loss=normal n_estimators=1 learning_rate=0"));
    assert_close(
        &values.row(0).to_vec(),
        &[problem.y.mean().unwrap(), problem.y.std(0.0)],
        1e-7,
    );
}

#[test]
fn normal_is_calibrated_where_the_noise_is_low_and_where_it_is_high() {
    let (train, test) = (Problem::uneven(0, 8000), Problem::uneven(1, 6000));
    for strategy in STRATEGIES {
        let model = train.fit(format!(
            "loss=normal n_iter_no_change=10 min_samples_leaf=20 tree_method=hist {strategy}"
        ));
        let values = test.values(&model);
        for third in 0..3 {
            let rows = (0..6000).filter(|&row| (3.0 * test.x[(row, 1)]) as usize == third);
            let is_inside =
                |row| (test.y[(row, 0)] - values[(row, 0)]).abs() < 1.6449 * values[(row, 1)];
            assert_close(
                &[mean(rows.map(|row| f64::from(is_inside(row))))],
                &[0.9],
                0.04,
            );
        }
        let entropy = mean(test.x.column(1).iter().map(|&x| 1.4189 + deviation(x).ln()));
        assert_close(&[test.score(&model, "loss")], &[entropy], 0.06);
    }
}

#[test]
fn a_separate_mean_is_that_of_squared_error() {
    let mut problem = Problem::uneven(0, 200).with_fields(2);
    problem.x = problem.x.select(Axis(1), &[0]);
    let params = format!("n_estimators=8 min_samples_leaf=10 {SEPARATE}");
    let (found, one) = (
        problem.values(&problem.fit(format!("loss=normal {params}"))),
        problem.of_output(0),
    );
    assert_close(
        &found.column(0).to_vec(),
        &flat(&one.values(&one.fit(params))),
        1e-9,
    );
}

#[test]
fn normal_follows_the_unit_and_origin_of_the_labels() {
    let problem = Problem::uneven(0, 300);
    for strategy in STRATEGIES {
        let params = format!(
            "loss=normal min_samples_leaf=20 l2_regularization=3 n_iter_no_change=3 tol=0.01 {strategy}"
        );
        let wanted = problem.values(&problem.fit(&params));
        for (unit, origin) in [(1e-60, 0.0), (1e60, 0.0), (3.0, 1000.0)] {
            let moved = Problem {
                y: &problem.y * unit + origin,
                ..problem.clone()
            };
            let mut found = moved.values(&moved.fit(&params));
            found.column_mut(0).map_inplace(|mean| *mean -= origin);
            assert_close(&flat(&(found / unit)), &flat(&wanted), 1e-6);
        }
    }
}

#[test]
fn no_deviation_collapses_on_labels_that_are_fitted_exactly() {
    let half_constant = Problem::new(0, 100, 1, |random, x, _| {
        f64::from(x[0] > 0.5) * random.normal()
    });
    let constant = |label: f64| Problem::new(0, 20, 1, |_, _, _| label);
    for problem in [half_constant, constant(1.0), constant(0.0)] {
        for way in STRATEGIES
            .into_iter()
            .chain(["criterion=newton", "init=zero"])
        {
            let values = problem.values(&problem.fit(format!(
                "loss=normal n_estimators=60 learning_rate=1 max_depth=8 {way}"
            )));
            assert!(
                values
                    .column(1)
                    .iter()
                    .all(|deviation| (1e-4..10.0).contains(deviation)),
                "{values}"
            );
        }
    }
}
