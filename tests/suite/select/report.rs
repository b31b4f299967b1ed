//! The HTML report on data, and the usual metrics that it shares with the command.

use super::*;
use gboost::{Error, Output};

fn report(model: &Estimator, data: &Dataset<'_>) -> String {
    let page = String::from_utf8(model.report(Some(data), "", None).unwrap()).unwrap();
    for stray in ["NaN", "inf ", "src=", "href=", "url(", "@import", "<script"] {
        assert!(!page.contains(stray), "{stray}");
    }
    page
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text
        .split_once(start)
        .unwrap_or_else(|| panic!("no {start}"));
    rest.split_once(end).unwrap().0
}

/// A chart's first line, on axes from 0 to 100%.
fn line(page: &str, title: &str) -> Vec<[f64; 2]> {
    let chart = between(page, &format!("<figcaption>{title}"), "</figure>");
    let path = between(chart, "<path class=\"line c0\" d=\"M", "\"");
    let share = |text: &str| text.parse::<f64>().unwrap() * 0.00106 - 0.03;
    let shares = Vec::from_iter(path.split(' ').map(share));
    shares.chunks(2).map(|at| [at[0], 1.0 - at[1]]).collect()
}

fn area(points: &[[f64; 2]]) -> f64 {
    let strip = |ends: &[[f64; 2]]| (ends[1][0] - ends[0][0]) * (ends[0][1] + ends[1][1]) / 2.0;
    points.windows(2).map(strip).sum()
}

#[test]
fn each_kind_of_model_gets_its_own_metrics_and_charts() {
    let table = Table::new(200, 1);
    let (amounts, shares) = (
        table.labelled(|y| y),
        table.labelled(|y| f64::from(y > 2.0)),
    );
    let several = |label_of: fn(f64) -> [f64; 2]| {
        let (mut data, labels) = (amounts.clone(), table.y.iter().flat_map(|&y| label_of(y)));
        data.set(Field::Labels, &Vec::from_iter(labels)).unwrap();
        data
    };
    let mut times = amounts.clone();
    fill(&mut times, Field::Event, |row| f64::from(row % 4 > 0));
    let cases = [
        (
            "ls",
            amounts.clone(),
            "rmse r2 mape",
            "Residuals|Mean actual|Lift|Mean squared error, by",
        ),
        (
            "poisson",
            amounts.clone(),
            "poisson gini",
            "Poisson deviance, by|log of the prediction",
        ),
        (
            "quantile alpha=0.8",
            amounts.clone(),
            "quantile@0.8",
            "Predicted 0.8 quantile|at or below",
        ),
        (
            "quantile alpha=[0.1,0.9]",
            amounts.clone(),
            "quantile quantile@0.1",
            "Level of the",
        ),
        (
            "normal",
            amounts.clone(),
            "normal rmse",
            "Level of the|predicted mean",
        ),
        (
            "ls",
            several(|y| [y, -y]),
            "rmse r2",
            "Errors of target 1|What drives target 1",
        ),
        (
            "log_loss",
            table.for_loss("log_loss"),
            "roc_auc f1",
            "twice the log loss|log-odds of 5",
        ),
        (
            "log_loss",
            table.for_loss("multiclass"),
            "f1_macro",
            "Confusion matrix|against the rest",
        ),
        (
            "cross_entropy",
            shares,
            "cross_entropy roc_auc",
            "ROC curve|Confusion matrix",
        ),
        (
            "cross_entropy",
            several(|y| [y > 1.5, y > 2.5].map(f64::from)),
            "hamming_loss",
            "False negative",
        ),
        (
            "lambdarank",
            table.for_loss("lambdarank"),
            "ndcg@5 map",
            "Places from the top",
        ),
        ("cox", times.clone(), "cox concordance", "Kaplan|log hazard"),
        ("aft", times, "aft concordance", "Kaplan|log time"),
    ];
    for (loss, data, metrics, parts) in cases {
        let model = fit(&format!("loss={loss} n_estimators=4"), &data, None);
        let summary = model
            .evaluate(&data, 0, None)
            .unwrap()
            .summary(None)
            .unwrap();
        for name in metrics.split(' ') {
            let found = summary.iter().find(|entry| entry.0.to_string() == name);
            assert_eq!(
                found.map(|entry| entry.1),
                Some(score(&model, &data, name)),
                "{loss} {name}"
            );
        }
        let page = report(&model, &data);
        for part in parts.split('|').chain(["SHAP summary", "Local mean"]) {
            assert!(page.contains(part), "{loss}: {part}");
        }
        // One row has one class, one query and no spread.
        report(&model, &data.subset(&[1]).unwrap());
    }
}

#[test]
fn the_curves_as_drawn_have_the_areas_of_the_metrics() {
    let (train, test) = (Table::new(200, 1), Table::new(3000, 2));
    let mut data = test.for_loss("log_loss");
    fill(&mut data, Field::Weight, |row| (row % 4) as f64);
    for stages in [1, 30] {
        let params = format!("loss=log_loss n_estimators={stages}");
        let model = fit(&params, &train.for_loss("log_loss"), None);
        let page = report(&model, &data);
        for (title, metric) in [
            ("ROC curve", "roc_auc"),
            ("Precision and", "average_precision"),
        ] {
            let (drawn, exact) = (area(&line(&page, title)), score(&model, &data, metric));
            assert!((drawn - exact).abs() < 2e-3, "{metric}: {drawn} {exact}");
        }
    }
}

#[test]
fn the_observed_survival_is_kaplan_and_meiers() {
    let table = Table::new(4, 1);
    let mut data = table.labelled(|y| y);
    data.set(Field::Label, &[1.0, 2.0, 3.0, 4.0]).unwrap();
    data.set(Field::Event, &[1.0, 0.0, 1.0, 0.0]).unwrap();
    let model = fit("loss=cox n_estimators=1 min_samples_leaf=4", &data, None);
    let steps = line(&report(&model, &data), "Calibration by risk");
    let mut heights = Vec::from_iter(steps.iter().map(|point| (point[1] * 1000.0).round()));
    heights.dedup();
    assert_eq!(heights, [1000.0, 750.0, 375.0]);
}

#[test]
fn the_summary_gives_the_mean_size_of_the_shap_values() {
    let table = Table::new(100, 3);
    let mut data = table.for_loss("squared_error");
    let model = fit("n_estimators=10", &data, None);
    let values = model.predict(&data, Output::Shap).unwrap();
    data.clear(Field::Label);
    let page = report(&model, &data);
    assert!(!page.contains("<h2>Scores"));
    for feature in 0..3 {
        let strip = between(&page, &format!("\"name\">x[{feature}]</div>"), "</div>");
        let shown: f64 = strip.rsplit_once('>').unwrap().1.parse().unwrap();
        let size = values.column(feature).mapv(f64::abs).mean().unwrap();
        assert!((shown / size - 1.0).abs() < 1e-3, "{shown} {size}");
    }
}

#[test]
fn names_stay_text_and_many_classes_and_rows_stay_small() {
    let table = Table::new(6000, 4);
    let mut data = table.labelled(|y| (y * 12.0).floor());
    let names = |count| Vec::from_iter((0..count).map(|at| format!("<script>\"{at}")));
    data.set_feature_names(&names(4)).unwrap();
    data.set_class_names(&names(60)).unwrap();
    let train = data.subset(&Vec::from_iter(0..300)).unwrap();
    let page = report(&fit("loss=log_loss n_estimators=2", &train, None), &data);
    assert!(
        page.contains("&lt;script&gt;&quot;0 → &lt;script&gt;") && page.contains(" others</em>")
    );
    assert!(page.len() < 400_000, "{}", page.len());
}

#[test]
fn it_can_be_cancelled() {
    let table = Table::new(50, 5);
    let data = table.for_loss("squared_error");
    let outcome = fit("n_estimators=1", &data, None).report(Some(&data), "", Some(&|| true));
    assert_eq!(outcome, Err(Error::Cancelled));
}
