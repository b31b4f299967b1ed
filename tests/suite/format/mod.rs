//! Model files, imports and exports.

mod c_export;
mod exports;
mod files;
mod fixtures;
mod imports;
mod interactions;
mod native;
mod refusals;
mod releases;
mod resumed;
mod samples;
mod saved_fits;
mod validation;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gboost::data::{Dataset, Field};
use gboost::hooks::Hooks;
use gboost::model::Model;
use gboost::params::Params;
use gboost::predict::{Output, Predictor};
use gboost::{Error, boost, format};
use ndarray::Array2;

fn test_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(name)
}

fn predict(model: &Model, data: &Dataset<'_>, kind: Output) -> Vec<f64> {
    let predictor = Predictor::new(Arc::new(model.clone())).unwrap();
    let mut out = vec![0.0; data.rows() * predictor.width(kind, 0).unwrap()];
    predictor.predict(data, kind, 0, &mut out, 1, None).unwrap();
    out
}

/// The offset that tests give every row of a model that needs one.
const OFFSET: f64 = 0.5;

fn predict_rows(model: &Model, x: &Array2<f64>, kind: Output) -> Vec<f64> {
    let mut data = Dataset::from_view(x.view()).unwrap();
    if model.needs_offset {
        data.set(Field::Offset, &vec![OFFSET; x.nrows() * model.outputs()])
            .unwrap();
    }
    predict(model, &data, kind)
}

/// Models fitted to a few of the import fixtures' rows, which have gaps and category ids.
fn fitted() -> Vec<(Model, Array2<f64>)> {
    let x = fixtures::case("lightgbm-multiclass").array().unwrap();
    let labels: Vec<f64> = (0..x.nrows()).map(|row| (row % 3) as f64).collect();
    let mut train = Dataset::from_view(x.view()).unwrap();
    train.set(Field::Label, &labels).unwrap();
    let fit = |settings| {
        let text = format!("n_estimators=8 max_depth=4 categorical_features=[3] {settings}");
        let job = boost::Job {
            params: &text.parse().unwrap(),
            train: &train,
            valid: None,
            previous: None,
        };
        (boost::fit(job, &mut Hooks::default()).unwrap(), x.clone())
    };
    [
        "loss=log_loss tree_method=hist",
        "loss=poisson subsample=0.7 n_iter_no_change=2",
        "ccp_alpha=0.02",
        "derived_features=20",
    ]
    .map(fit)
    .into()
}

/// Probabilities for a classifier, and otherwise values.
fn usual_output(model: &Model) -> Output {
    if model.classes.is_some() {
        Output::Probability
    } else {
        Output::Value
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "{what}[{index}]: {found}, not {expected}"
        );
    }
}

fn export(model: &Model, name: &str, options: &str) -> String {
    String::from_utf8(format::export(model, &Params::default(), name, options).unwrap()).unwrap()
}

fn native_bytes(model: &Model) -> Vec<u8> {
    format::export(model, &Params::default(), "gboost", "").unwrap()
}

/// The message with which the bytes are refused.
#[track_caller]
fn refusal(reader: &str, bytes: impl AsRef<[u8]>) -> String {
    match format::import(reader, bytes.as_ref()) {
        Err(Error::Format(message)) => message,
        other => panic!(
            "expected a format error, got {:?}",
            other.map(|_| "a model")
        ),
    }
}
