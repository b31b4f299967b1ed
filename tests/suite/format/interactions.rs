//! SHAP interaction values of imported models against XGBoost's own.

use std::collections::BTreeMap;

use gboost::{Dataset, Estimator, Output};

use super::{assert_close, fixtures};

#[test]
fn interactions_match_xgboost() {
    let answers: BTreeMap<String, Vec<f64>> =
        serde_json::from_slice(&fixtures::bytes("interactions.answers")).unwrap();
    assert!(answers.len() >= 3);
    for (name, expected) in answers {
        let case = fixtures::case(&name);
        let model = Estimator::import("xgboost", &fixtures::bytes(&case.files[0])).unwrap();
        let found =
            case.with_data(|data: Dataset<'_>| model.predict(&data, Output::ShapInteraction));
        let found = found.unwrap();
        assert_eq!(expected.len(), 9 * found.ncols());
        let found = &found.as_slice().unwrap()[..expected.len()];
        assert_close(found, &expected, 3e-6, &name);
    }
}
