//! A cross-validation's predictions and best stage, against fits made one by one.

use super::*;
use gboost::Output;
use gboost::metrics::Metric;
use gboost::select::{Folds, Results, SearchOptions, search};

fn validate(params: &str, data: &Dataset<'_>, grid: &str, options: &str, folds: &Folds) -> Results {
    let (params, options) = (
        params.parse().unwrap(),
        SearchOptions::parse(options).unwrap(),
    );
    search(
        &params,
        data,
        grid,
        &options,
        Some(folds),
        &mut Default::default(),
    )
    .unwrap()
}

#[test]
fn predictions_and_the_best_stage_are_those_of_each_folds_fit() {
    let table = Table::new(120, 4);
    let data = table.for_loss("poisson");
    let numbers = Vec::from_iter((0..120).map(|row| row % 4 - 1));
    let folds = Folds::given(&data, &numbers).unwrap();
    let params = "loss=poisson n_estimators=30 learning_rate=0.5";
    let results = validate(params, &data, "", "scoring=mae", &folds);
    let (predictions, mut curve) = (results.get("predictions").unwrap(), [0.0; 30]);
    assert!(predictions.iter().step_by(4).all(|value| value.is_nan()));
    for fold in 0..3 {
        let [train, test] = folds.split(&data, fold).unwrap();
        let model = fit(params, &train, None);
        let found = predictions[fold as usize + 1..].iter().step_by(4);
        assert!(found.eq(&model.predict(&test, Output::Value).unwrap()));
        let scores = model
            .score_staged(&test, Metric::parse("mae").unwrap(), None)
            .unwrap();
        (curve.iter_mut().zip(scores)).for_each(|(sum, score)| *sum += score);
    }
    let curve = curve.map(|sum| sum / 3.0);
    assert_eq!(results.get("mean_test_score_by_stage").unwrap(), curve);
    let best = results.get("best_n_estimators").unwrap()[0] as usize;
    assert!(best < 30 && curve.iter().all(|&score| score >= curve[best - 1]));
    assert_eq!(results.get("probabilities").unwrap(), [0.0; 0]);

    let several = validate(params, &data, "max_depth=[1, 2]", "", &folds);
    for name in ["predictions", "best_n_estimators"] {
        assert_eq!(several.get(name).unwrap(), [0.0; 0]);
    }
}

#[test]
fn a_class_that_a_fold_never_saw_has_no_probability_there() {
    let table = Table::new(60, 5);
    let mut data = table.for_loss("log_loss");
    let labels = data.label().unwrap().to_vec();
    fill(&mut data, Field::Label, |row| {
        if row == 0 { 2.0 } else { labels[row] }
    });
    let folds = Folds::given(&data, &Vec::from_iter((0..60).map(|row| row % 2))).unwrap();
    let results = validate("loss=log_loss n_estimators=5", &data, "", "", &folds);
    assert_eq!(results.get("classes").unwrap(), [-1.0, 2.0, 5.0]);
    for (row, chances) in results.get("probabilities").unwrap().chunks(3).enumerate() {
        assert!(is_near(chances.iter().sum(), 1.0));
        assert_eq!(chances[1] == 0.0, row % 2 == 0);
    }
}
