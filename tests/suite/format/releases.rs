//! Files whose meaning depends on the release or the package that saved them.

use gboost::data::Dataset;
use gboost::model::Model;
use gboost::predict::Output;
use gboost::{Error, Estimator, format};
use ndarray::array;

use super::fixtures::{self, Case, bytes, reader, text};
use super::imports::check;
use super::{predict, refusal};

/// Cases whose file cannot give its library's answers, and what the refusal says.
const REFUSED: [(&str, &str); 7] = [
    ("xgboost-3.1.3-accents", "feature town, which XGBoost 3.1"),
    ("xgboost-3.3.0-accents", "feature town, which XGBoost 3.3"),
    ("xgboost-1.3.3-binary-logitraw", "XGBoost 1.3"),
    ("xgboost-3.5.0-expectiles", "expectile_alpha"),
    ("xgboost-1.5.2-own-missing", "missing=-999"),
    ("lightgbm-4.7.0-stars-plain", "both 'zone' and 'stars'"),
    ("lightgbm-4.7.0-stars-unseen", "both 'count' and 'stars'"),
];

/// Its file has no levels for its frame's category.
const WITHOUT_LEVELS: &str = "xgboost-3.0.5-frame";

fn case(name: &str) -> Case {
    fixtures::case(&format!("releases/{name}"))
}

/// The error from scoring a case's own rows.
fn scoring_error(model: Model, case: &Case) -> String {
    let estimator = Estimator::from_model(model, Default::default()).unwrap();
    match case.with_data(|data| estimator.predict(&data, Output::Value)) {
        Err(Error::Data(message)) => message,
        other => panic!("expected a data error, got {other:?}"),
    }
}

#[test]
fn each_release_scores_as_it_does_itself() {
    let is_refused = |name: &str| REFUSED.iter().any(|refused| name.ends_with(refused.0));
    for name in fixtures::names("releases/") {
        if !is_refused(&name) && !name.ends_with(WITHOUT_LEVELS) {
            let case = fixtures::case(&name);
            case.with_data(|data| check(&case.files[0], &data, &case.prediction));
        }
    }
}

#[test]
fn a_file_that_cannot_give_the_answer_is_refused_by_name() {
    for (name, cause) in REFUSED {
        let file = &case(name).files[0];
        let message = refusal(reader(file), bytes(file));
        assert!(message.contains(cause), "{name}: {message}");
    }
}

#[test]
fn a_coded_column_is_refused_where_the_file_has_no_levels() {
    let case = case(WITHOUT_LEVELS);
    assert!(scoring_error(case.model(), &case).contains("'zone'"));
    // The levels are 1 to 5, and the label is the parity of the code.
    let codes = array![[0.0], [1.0], [2.0], [3.0], [4.0]];
    let codes = Dataset::from_view(codes.view()).unwrap();
    let found = predict(&case.model(), &codes, Output::Value);
    assert_eq!(
        found.iter().map(|y| y.round()).collect::<Vec<_>>(),
        [0.0, 1.0, 0.0, 1.0, 0.0]
    );
}

#[test]
fn a_frame_is_refused_if_its_levels_went_to_another_column() {
    // With names for levels, this file is just what a category beside a count would give.
    let case = case("lightgbm-4.7.0-stars-plain");
    let file = text(&case.files[0]).replace("[[1, 2, 3, 4, 5]]", r#"[["a","b","c","d","e"]]"#);
    let (model, _) = format::import("lightgbm", file.as_bytes()).unwrap();
    let message = scoring_error(model, &case);
    assert!(
        message.contains("'stars'") || message.contains("'zone'"),
        "{message}"
    );
}

#[test]
fn only_r_and_the_estimators_stop_at_the_best_round() {
    for name in ["xgboost-1.7.6-r-stopped", "xgboost-3.2.0-r-stopped"] {
        let case = case(name);
        let mut json: serde_json::Value = text(&case.files[0]).parse().unwrap();
        let attributes = json["learner"]["attributes"].as_object_mut().unwrap();
        let score: f64 = attributes["best_score"].as_str().unwrap().parse().unwrap();
        attributes.insert("best_score".into(), score.to_string().into());
        attributes.remove("niter");
        let (from_python, _) = format::import("xgboost", json.to_string().as_bytes()).unwrap();
        // Two more rounds, of two trees.
        assert_eq!(from_python.stages(), case.model().stages() + 4, "{name}");
    }
}

#[test]
fn saved_class_labels_carry_over() {
    let classes = |name| case(name).model().classes.unwrap();
    assert_eq!(classes("xgboost-1.2.1-stopped").labels, [5.0, 15.0, 25.0]);
    assert_eq!(classes("xgboost-1.2.1-names").names, ["no", "yes"]);
}
