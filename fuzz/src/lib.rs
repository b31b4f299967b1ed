//! What every reader's fuzz target does with its bytes.

use std::sync::Arc;

use gboost::data::Dataset;
use gboost::format;
use gboost::model::Model;
use gboost::predict::{Output, Predictor};
use ndarray::Array2;

/// Wider models are only read: using them is correct but slows the search.
const MAX_FEATURES: usize = 2000;
/// Enough for the batch kernels.
const ROWS: usize = 70;
const VALUES: [f64; 11] = [
    0.0,
    1.0,
    2.0,
    0.5,
    -1.0,
    9.0,
    1e300,
    -1e-40,
    4e9,
    f64::NAN,
    f64::INFINITY,
];

/// Imports the bytes. A model that is accepted must save, load, export and score.
pub fn exercise(reader: &str, bytes: &[u8]) {
    let (model, params) = match format::import(reader, bytes) {
        Ok(accepted) if accepted.0.schema.features.len() <= MAX_FEATURES => accepted,
        Ok(_) | Err(gboost::Error::Format(_)) => return,
        Err(other) => panic!("not a format error: {other}"),
    };
    let saved = format::export(&model, &params, "gboost", "").unwrap();
    let (loaded, loaded_params) = format::import("gboost", &saved).unwrap();
    assert!(saved == format::export(&loaded, &loaded_params, "gboost", "").unwrap());

    // One export an input keeps the search quick.
    let text = ["json", "c", "html", "dot"][crc32fast::hash(bytes) as usize % 4];
    let exported = format::export(&model, &params, text, "");
    assert!(exported.is_ok() || model.trees.is_empty(), "{exported:?}");
    score(model);
}

fn score(model: Model) {
    let (features, outputs) = (model.schema.features.len(), model.outputs());
    let x = Array2::from_shape_fn((ROWS, features), |(row, col)| {
        VALUES[(row * (col + 1) + col) % VALUES.len()]
    });
    let mut data = Dataset::from_view(x.view()).unwrap();
    let offsets = vec![0.25; ROWS * outputs];
    data.set(gboost::data::Field::Offset, &offsets).unwrap();
    let predictor = Predictor::new(Arc::new(model)).unwrap();

    for kind in [
        Output::Raw,
        Output::Value,
        Output::Probability,
        Output::Leaf,
    ] {
        let Ok(width @ 1..) = predictor.width(kind, 0) else {
            continue;
        };
        let (mut batch, mut single) = (vec![0.0; ROWS * width], vec![0.0; width]);
        predictor
            .predict(&data, kind, 0, &mut batch, 1, None)
            .unwrap();
        for (row, expected) in x
            .rows()
            .into_iter()
            .zip(batch.chunks(width))
            .take(VALUES.len())
        {
            let offset = Some(&offsets[..outputs]);
            predictor
                .predict_row(row.as_slice().unwrap(), offset, kind, &mut single)
                .unwrap();
            assert!(
                single
                    .iter()
                    .zip(expected)
                    .all(|(a, b)| a == b || a.is_nan() && b.is_nan())
            );
        }
    }

    let few = data.subset(&[0, 1, 9]).unwrap();
    let mut shap = vec![0.0; few.rows() * outputs * (features + 1)];
    // SHAP may refuse a model, but must not panic.
    let _ = gboost::explain::shap(&predictor, &few, 0, &mut shap, 1, None);
}
