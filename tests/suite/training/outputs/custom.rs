//! A custom loss with several targets or outputs.

use super::*;
use gboost::hooks::LossQuery;
use gboost::select::{SearchHooks, SearchOptions, search};

fn squared(query: LossQuery<'_>) -> Result<()> {
    assert_eq!(query.targets, query.outputs);
    for (index, (raw, label)) in query.raw.iter().zip(query.labels).enumerate() {
        query.gradient[index] = raw - label;
        query.loss[index / query.outputs] += (raw - label).powi(2) / query.outputs as f64;
    }
    Ok(())
}

fn fit(
    problem: &Problem,
    params: &str,
    mut loss: impl FnMut(LossQuery<'_>) -> Result<()>,
) -> Result<Estimator> {
    let hooks = Hooks {
        loss: Some(&mut loss),
        ..Hooks::default()
    };
    problem.try_fit(&format!("loss=custom {params}"), None, hooks)
}

#[test]
fn a_custom_squared_error_equals_the_built_in_one() {
    let mut problem = Problem::shares(0, 3000).with_fields(3);
    problem.y.column_mut(1).map_inplace(|label| *label *= 100.0);
    for strategy in STRATEGIES {
        let params = format!(
            "n_estimators=5 init=zero n_iter_no_change=2 n_jobs=2 tree_method=hist {strategy}"
        );
        let (custom, built_in) = (
            fit(&problem, &params, squared).unwrap(),
            problem.fit(&params),
        );
        assert_close(
            &flat(&problem.raw(&custom)),
            &flat(&problem.raw(&built_in)),
            1e-9,
        );
        let losses = |model: &Estimator| model.numbers("validation_score").unwrap().to_vec();
        assert_close(&losses(&custom), &losses(&built_in), 1e-9);
    }
}

#[test]
fn a_custom_softmax_has_more_outputs_than_targets() {
    let problem = Problem::new(0, 150, 1, |_, x, _| (3.0 * x[0]).floor());
    let softmax = |query: LossQuery<'_>| {
        assert_eq!((query.targets, query.outputs), (1, 3));
        for (index, raw) in query.raw.iter().enumerate() {
            let share = 1.0
                / query.raw[index / 3 * 3..][..3]
                    .iter()
                    .map(|other| (other - raw).exp())
                    .sum::<f64>();
            query.gradient[index] =
                share - f64::from(query.labels[index / 3] == (index % 3) as f64);
            query.hessian[index] = 1.5 * share * (1.0 - share);
        }
        Ok(())
    };
    let params = format!("n_estimators=5 init=zero {SEPARATE}");
    let custom = fit(&problem, &format!("n_outputs=3 {params}"), softmax).unwrap();
    assert_close(
        &flat(&problem.raw(&custom)),
        &flat(&problem.raw(&problem.fit(format!("loss=log_loss {params}")))),
        1e-9,
    );
    assert_fails(
        problem.try_score(&custom, "mse"),
        "one output for each target",
    );
}

#[test]
fn long_steps_of_each_output_are_tried_first() {
    let problem = Problem::new(
        0,
        100,
        2,
        |_, x, target| if x[target] > 0.5 { 5000.0 } else { 20.0 },
    );
    let poisson = |query: LossQuery<'_>| {
        for (index, (raw, label)) in query.raw.iter().zip(query.labels).enumerate() {
            (query.gradient[index], query.hessian[index]) = (raw.exp() - label, raw.exp());
            query.loss[index / 2] += raw.exp() - label * raw;
        }
        Ok(())
    };
    let model = fit(&problem, "n_estimators=20 learning_rate=1", poisson).unwrap();
    assert_close(&flat(&problem.raw(&model).exp()), &flat(&problem.y), 1e-3);
}

#[test]
fn steps_that_are_long_beside_small_labels_are_tried_too() {
    let label = |x: f64| if x > 0.5 { 3e-4 } else { 1e-4 };
    let problem = Problem::new(0, 100, 2, |_, x, target| label(x[target]));
    let absolute = |query: LossQuery<'_>| {
        for (index, (raw, label)) in query.raw.iter().zip(query.labels).enumerate() {
            query.gradient[index] = (raw - label).signum();
            query.loss[index / 2] += (raw - label).abs();
        }
        Ok(())
    };
    let model = fit(&problem, &format!("n_estimators=30 {SEPARATE}"), absolute).unwrap();
    let errors = problem.raw(&model) - &problem.y;
    assert!(errors.iter().all(|error| error.abs() < 1e-6), "{errors}");
}

#[test]
fn a_bad_answer_names_its_output() {
    let bad = |query: LossQuery<'_>| {
        query.hessian[3 * 4 + 2] = -1.0;
        Ok(())
    };
    assert_fails(
        fit(&Problem::shares(0, 10), "", bad),
        "hessian -1.0 at row 4, output 2",
    );
}

#[test]
fn a_search_ranks_by_the_custom_loss() {
    let (problem, options) = (
        Problem::shares(0, 90),
        SearchOptions::parse("cv=3").unwrap(),
    );
    let mut loss = squared;
    let mut hooks = SearchHooks {
        loss: Some(&mut loss),
        ..SearchHooks::default()
    };
    let mut scores = |params: &str| {
        let results = search(
            &params.parse().unwrap(),
            &problem.data(),
            "n_estimators=[2,5]",
            &options,
            None,
            &mut hooks,
        );
        results.unwrap().get("test_scores").unwrap().to_vec()
    };
    assert_close(
        &scores("loss=custom min_samples_leaf=8"),
        &scores("init=zero scoring=mse min_samples_leaf=8"),
        1e-9,
    );
}
