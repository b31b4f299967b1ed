//! Imported models against their own libraries' answers.

use std::sync::Arc;

use gboost::data::{Dataset, Layout};
use gboost::model::{Kind, Levels, Model, Rule};
use gboost::predict::{Output, Predictor};
use gboost::{explain, format};
use ndarray::Array2;
use serde_json::Value;

use super::fixtures::{self, import, reader, text};
use super::{assert_close, native_bytes, predict, predict_rows, usual_output};

/// Compares within the promised share of the answers' standard deviation.
fn assert_agrees(found: &[f64], expected: &[f64], file: &str) {
    let share = if reader(file) == "lightgbm" {
        1e-6
    } else {
        1e-5
    };
    assert_close(
        found,
        expected,
        share * ndarray::aview1(expected).std(0.0),
        file,
    );
}

/// Scores as the other library does, after a save and a load.
pub fn check(file: &str, data: &Dataset<'_>, expected: &[f64]) {
    let (model, _) = format::import("gboost", &native_bytes(&import(file))).unwrap();
    let mut found = predict(&model, data, usual_output(&model));
    if model.classes.is_some() && model.outputs() == 1 {
        found = found.into_iter().skip(1).step_by(2).collect();
    }
    assert_agrees(&found, expected, file);
}

fn check_sparse(file: &str, x: &Array2<f64>, expected: &[f64]) {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (col, &value) in (0_i32..).zip(row).filter(|entry| *entry.1 != 0.0) {
            indices.push(col);
            values.push(value);
        }
        offsets.push(values.len() as i32);
    }
    let data = Dataset::from_sparse(Layout::Csr, x.dim(), &offsets, &indices, &values).unwrap();
    check(file, &data, expected);
}

#[test]
fn predictions_match_on_dense_sparse_and_named_input() {
    for case in fixtures::all() {
        for file in &case.files {
            case.with_data(|data| check(file, &data, &case.prediction));
            if let Some(expected) = &case.sparse {
                check_sparse(file, &case.array().unwrap(), expected);
            }
        }
    }
}

#[test]
fn shap_values_match_lightgbm() {
    for case in ["lightgbm-regression", "lightgbm-multiclass"].map(fixtures::case) {
        let (x, expected) = (case.array().unwrap(), case.shap.as_ref().unwrap());
        let predictor = Predictor::new(Arc::new(case.model())).unwrap();
        let rows = expected.len() / predictor.width(Output::Shap, 0).unwrap();
        let data = Dataset::from_view(x.slice(ndarray::s![..rows, ..])).unwrap();
        let mut found = vec![0.0; expected.len()];
        explain::shap(&predictor, &data, 0, &mut found, 1, None).unwrap();
        assert_agrees(&found, expected, &case.files[0]);
    }
}

#[test]
fn names_and_stages_carry_over() {
    for file in ["lightgbm-pandas.txt", "xgboost-pandas.json"] {
        assert_eq!(
            import(file).schema.names,
            ["age", "town", "flag", "size", "only", "shop"]
        );
    }
    let size = &import("lightgbm-pandas.txt").schema.features[3].kind;
    let in_order = ["small", "medium", "large", "huge"].map(String::from);
    assert_eq!(*size, Kind::Ordered(Levels::Names(in_order.into())));
    assert!(import("lightgbm-binary.txt").schema.names.is_empty());
    assert_eq!(
        import("xgboost-regression.json"),
        import("xgboost-regression.ubj")
    );
    assert_eq!(import("xgboost-forest.json").stages(), 6);
    let stages = |saver| import(&format!("xgboost-stopped-{saver}.json")).stages();
    assert_eq!(stages("estimator") + 2, stages("booster"));
}

#[test]
fn files_from_windows_and_from_editors_load() {
    let pretty = |json: &str| format!("{:#}", json.parse::<Value>().unwrap());
    for (file, text) in [
        ("lightgbm-pandas.txt", text("lightgbm-pandas.txt")),
        ("xgboost-pandas.json", pretty(&text("xgboost-pandas.json"))),
    ] {
        for line_end in ["\r\n", "\r\r\n", "\r", " \t\n"] {
            let saved = format!("\u{feff}\n{text}\n").replace('\n', line_end);
            assert_eq!(
                format::import(reader(file), saved.as_bytes()).unwrap().0,
                import(file)
            );
        }
    }
}

/// An XGBoost stump that gives 1 on the left, where missing values go, and 2 on the right.
fn xgboost_stump(threshold: &str) -> Model {
    let tree = format!(
        r#"{{"tree_param":{{}},"left_children":[1,-1,-1],"right_children":[2,-1,-1],
        "split_indices":[0,0,0],"split_conditions":[{threshold},1,2],"default_left":[true,false,false],
        "loss_changes":[Infinity,0,0],"sum_hessian":[2,1,1]}}"#
    );
    let json = format!(
        r#"{{"learner":{{"feature_names":["NaN \" Infinity"],"objective":{{"name":"reg:squarederror"}},
        "learner_model_param":{{"base_score":"0E0","num_class":"0","num_feature":"1"}},
        "gradient_booster":{{"name":"dart","weight_drop":[0.5],
        "gbtree":{{"model":{{"tree_info":[0],"trees":[{tree}]}}}}}}}}}}"#
    );
    format::import("xgboost", json.as_bytes()).unwrap().0
}

#[test]
fn older_xgboost_layouts_and_numbers_beyond_json_load() {
    let x = ndarray::array![[f64::NEG_INFINITY], [3e38], [4e38], [f64::NAN]];
    for (threshold, expected) in [
        ("Infinity", [0.5, 0.5, 1.0, 0.5]),
        ("-Infinity", [1.0, 1.0, 1.0, 0.5]),
        ("NaN", [1.0, 1.0, 1.0, 0.5]),
    ] {
        let model = xgboost_stump(threshold);
        assert_eq!(model.schema.names, ["NaN \" Infinity"]);
        assert_eq!(predict_rows(&model, &x, Output::Value), expected);
    }
    // 1 - 2^-25 is halfway to the float below 1, and rounds up to the even one.
    let rule = xgboost_stump("1E0").trees[0].nodes[0]
        .split
        .clone()
        .unwrap()
        .rule;
    assert_eq!(rule, Rule::AtMost((1.0 - 0.5_f64.powi(25)).next_down()));
}
