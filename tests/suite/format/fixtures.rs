//! The models and answers that the scripts in tests/imports wrote.

use std::collections::BTreeMap;
use std::fs;

use gboost::data::{Column, Dataset};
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
    /// The columns that were pandas categories.
    #[serde(default)]
    pub coded: Vec<String>,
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

    /// Calls `task` with the rows. A frame's columns come sorted by name, not in the model's order.
    pub fn with_data<R>(&self, task: impl FnOnce(Dataset<'_>) -> R) -> R {
        let Columns::Frame(columns) = &self.columns else {
            return task(Dataset::from_view(self.array().unwrap().view()).unwrap());
        };
        let stored: Vec<_> = (columns.iter())
            .map(|(name, values)| {
                let is_coded = self.coded.contains(name) || values.iter().any(Value::is_string);
                let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
                match is_coded {
                    true => coded(values),
                    false => (values.iter().map(number).collect(), Vec::new()),
                }
            })
            .collect();
        let mut data = Dataset::table(stored[0].0.len()).unwrap();
        for (name, (numbers, levels)) in columns.keys().zip(&stored) {
            let mut column = Column::numbers(numbers, None);
            if !levels.is_empty() {
                column = column.with_levels(levels, 0).unwrap();
            }
            data.add_column(Some(name), column).unwrap();
        }
        task(data)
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

/// Codes, and levels in order of appearance, spelled as Python does.
fn coded(values: &[Value]) -> (Vec<f64>, Vec<String>) {
    let mut levels = Vec::new();
    let code = |value: &Value| {
        let name = match value {
            Value::Null => return f64::NAN,
            Value::String(text) => text.clone(),
            Value::Bool(flag) => (if *flag { "True" } else { "False" }).into(),
            number => number.to_string(),
        };
        if !levels.contains(&name) {
            levels.push(name.clone());
        }
        levels.iter().position(|level| *level == name).unwrap() as f64
    };
    (values.iter().map(code).collect(), levels)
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

/// The names of the cases in a folder, whose path is empty or ends in a slash.
pub fn names(folder: &str) -> Vec<String> {
    let files = fs::read_dir(test_path("imports").join(folder)).unwrap();
    let files = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = files
        .filter_map(|file| Some(format!("{folder}{}", file.strip_suffix(".expected")?)))
        .collect();
    names.sort();
    assert!(names.len() >= 20);
    names
}

pub fn all() -> Vec<Case> {
    names("").iter().map(|name| case(name)).collect()
}
