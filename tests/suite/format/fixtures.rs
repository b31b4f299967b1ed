//! The models and answers that tests/imports/generate.py wrote.

use std::collections::BTreeMap;
use std::fs;

use gboost::model::Model;
use ndarray::Array2;
use serde::Deserialize;
use serde_json::Value;

use super::test_path;

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Columns {
    Array(Vec<Vec<Option<f64>>>),
    Frame(BTreeMap<String, Vec<Value>>),
}

/// Rows, and what the model's own library made of them.
#[derive(Deserialize)]
pub struct Case {
    /// The same model in each format.
    pub files: Vec<String>,
    pub columns: Columns,
    pub prediction: Vec<f64>,
    /// The prediction with the zeros left out.
    pub sparse: Option<Vec<f64>>,
    /// For the first rows.
    pub shap: Option<Vec<f64>>,
}

impl Case {
    pub fn model(&self) -> Model {
        import(&self.files[0])
    }

    pub fn array(&self) -> Option<Array2<f64>> {
        let Columns::Array(columns) = &self.columns else {
            return None;
        };
        let shape = (columns[0].len(), columns.len());
        Some(Array2::from_shape_fn(shape, |(row, col)| {
            columns[col][row].unwrap_or(f64::NAN)
        }))
    }
}

pub fn bytes(file: &str) -> Vec<u8> {
    fs::read(test_path("imports").join(file)).unwrap()
}

pub fn text(file: &str) -> String {
    String::from_utf8(bytes(file)).unwrap()
}

pub fn reader(file: &str) -> &'static str {
    if file.ends_with(".txt") {
        "lightgbm"
    } else {
        "xgboost"
    }
}

pub fn import(file: &str) -> Model {
    gboost::format::import(reader(file), &bytes(file))
        .unwrap()
        .0
}

pub fn case(name: &str) -> Case {
    serde_json::from_slice(&bytes(&format!("{name}.expected"))).unwrap()
}

pub fn all() -> Vec<Case> {
    let files = fs::read_dir(test_path("imports")).unwrap();
    let mut files: Vec<_> = files
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect();
    files.sort();
    let cases: Vec<_> = files
        .iter()
        .filter_map(|file| file.strip_suffix(".expected"))
        .map(case)
        .collect();
    assert!(cases.len() >= 20);
    cases
}
