//! Several metrics at once, and the caller's own.

use super::*;
use gboost::Output;
use gboost::hooks::{Flow, Hooks, MetricQuery, Progress};
use gboost::metrics::Metric;
use gboost::select::{SearchHooks, SearchOptions, search};

fn recorded(model: &Estimator, name: &str) -> Vec<f64> {
    model
        .numbers(&format!("validation_score:{name}"))
        .unwrap()
        .to_vec()
}

fn staged(model: &Estimator, data: &Dataset<'_>, name: &str) -> Vec<f64> {
    model
        .score_staged(data, Metric::parse(name).unwrap(), None)
        .unwrap()
}

fn assert_near(found: &[f64], expected: &[f64]) {
    let agree = found.iter().zip(expected).all(|(&a, &b)| is_near(a, b));
    assert!(
        agree && found.len() == expected.len(),
        "{found:?} {expected:?}"
    );
}

#[test]
fn all_are_recorded_shown_and_saved_and_the_first_decides() {
    let (first, second) = (Table::new(160, 6), Table::new(160, 7));
    let (train, valid) = (first.for_loss("log_loss"), second.for_loss("log_loss"));
    let params = "loss=log_loss n_estimators=60 learning_rate=0.4 n_iter_no_change=5";
    let mut model = Estimator::new(
        format!("{params} scoring=[AUC, brier, loss, mcc, auc]")
            .parse()
            .unwrap(),
    );
    let mut shown = Vec::new();
    let mut progress = |state: &Progress| {
        shown.push(state.scores[1].1);
        Flow::Continue
    };
    let mut hooks = Hooks {
        progress: Some(&mut progress),
        ..Hooks::default()
    };
    model.fit(&train, Some(&valid), &mut hooks).unwrap();
    let alone = fit(&format!("{params} scoring=roc_auc"), &train, Some(&valid));
    assert_eq!(model.model().unwrap().trees, alone.model().unwrap().trees);
    assert!(model.model().unwrap().stages() < shown.len());
    assert!(shown.starts_with(&recorded(&model, "brier")));

    let loaded = Estimator::import("gboost", &model.export("gboost", "").unwrap()).unwrap();
    let names = loaded.texts("validation_metrics").unwrap();
    assert_eq!(
        *names,
        ["roc_auc", "brier_score", "loss", "matthews_corrcoef"]
    );
    assert_eq!(loaded.params().scoring, model.params().scoring);
    for name in names.iter() {
        assert_near(&recorded(&loaded, name), &staged(&model, &valid, name));
    }
}

#[test]
fn a_warm_start_keeps_the_record_and_leaves_gaps() {
    let table = Table::new(80, 1);
    let data = table.for_loss("squared_error");
    let mut model = fit("n_estimators=2 scoring=[mae, r2]", &data, Some(&data));
    model
        .set_params("warm_start=true n_estimators=4 scoring=[mape, mae]")
        .unwrap();
    model
        .fit(&data, Some(&data), &mut Hooks::default())
        .unwrap();
    assert_near(&recorded(&model, "mae"), &staged(&model, &data, "mae"));
    let gaps = |name| Vec::from_iter(recorded(&model, name).into_iter().map(f64::is_nan));
    assert_eq!(gaps("r2"), [false, false, true, true]);
    assert_eq!(gaps("mape"), [true, true, false, false]);
}

#[test]
fn a_preset_records_them_on_the_callers_validation_rows() {
    let (first, second) = (Table::new(80, 1), Table::new(40, 2));
    let (train, valid) = (
        first.for_loss("squared_error"),
        second.for_loss("squared_error"),
    );
    let model = fit(
        "preset=auto n_estimators=8 scoring=[mae, r2]",
        &train,
        Some(&valid),
    );
    assert_near(&recorded(&model, "r2"), &staged(&model, &valid, "r2"));
}

#[test]
fn a_list_with_a_metric_that_has_no_value_is_refused() {
    let table = Table::new(80, 1);
    let data = table.for_loss("multiclass");
    let mut model = Estimator::new("loss=log_loss scoring=[accuracy, f1]".parse().unwrap());
    let refusal = model.fit(&data, Some(&data), &mut Hooks::default());
    assert!(refusal.unwrap_err().to_string().contains("_macro"));
    fit(
        "loss=log_loss n_estimators=1 scoring=f1",
        &data,
        Some(&data),
    );
}

#[test]
fn a_callback_stops_a_fit_and_ranks_a_search_on_the_callers_thread() {
    let caller = std::thread::current().id();
    let mae = |query: MetricQuery<'_>| {
        assert_eq!(std::thread::current().id(), caller);
        let errors = query.labels.iter().zip(query.predicted);
        Ok(errors.map(|(y, p)| (y - p).abs()).sum::<f64>() / query.rows as f64)
    };
    let table = Table::new(3000, 3);
    let data = table.for_loss("poisson");
    let params = |metric| {
        format!("loss=poisson learning_rate=0.8 n_iter_no_change=2 n_jobs=2 scoring={metric}")
    };
    let mut own = Estimator::new(params("custom_loss").parse().unwrap());
    let mut hooks = Hooks {
        metric: Some(&mae),
        ..Hooks::default()
    };
    own.fit(&data, None, &mut hooks).unwrap();
    let named = fit(&params("mae"), &data, None);
    assert_eq!(
        own.predict(&data, Output::Raw),
        named.predict(&data, Output::Raw)
    );
    assert_near(&recorded(&own, "custom_loss"), &recorded(&named, "mae"));

    let [own, named] = [own, named].map(|model| {
        let mut hooks = SearchHooks {
            metric: Some(&mae),
            ..SearchHooks::default()
        };
        let options = SearchOptions::parse("cv=2").unwrap();
        search(
            model.params(),
            &data,
            "max_depth=[1, 3]",
            &options,
            None,
            &mut hooks,
        )
        .unwrap()
    });
    assert_near(
        &own.get("test_scores").unwrap(),
        &named.get("test_scores").unwrap(),
    );
    assert_eq!(own.ranks, named.ranks);
}
