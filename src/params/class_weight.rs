//! The `class_weight` parameter, and its meaning for given classes.

use super::domain::Special;
use super::{Params, Value, brief};
use crate::model::Classes;
use crate::{Error, Result, memory};
use std::collections::HashMap;

const MAX_CLASS_WEIGHT: f64 = 1e50;

/// The value of `class_weight`.
#[derive(Debug, Clone, PartialEq)]
pub enum ClassWeight {
    /// Every class weighs 1.
    None,
    /// Every class gets the same total weight.
    Balanced,
    /// Weights by label or by class name; other classes weigh 1.
    Listed(Vec<(Value, f64)>),
}

fn read_entry((class, weight): &(Value, Value)) -> Option<(Value, f64)> {
    let weight = weight
        .unquoted()
        .as_f64()
        .filter(|weight| (0.0..=MAX_CLASS_WEIGHT).contains(weight))?;
    let is_class = matches!(
        class,
        Value::Int(_) | Value::Real(_) | Value::Bool(_) | Value::Text(_)
    );
    is_class.then(|| (class.clone(), weight))
}

pub(super) const CLASS_WEIGHT: Special<ClassWeight> = Special {
    read: |value| match value {
        Value::None => Some(ClassWeight::None),
        Value::Dict(entries) => entries
            .iter()
            .map(read_entry)
            .collect::<Option<_>>()
            .map(ClassWeight::Listed),
        _ => value
            .is_keyword("balanced")
            .then_some(ClassWeight::Balanced),
    },
    write: |weights| match weights {
        ClassWeight::None => Value::None,
        ClassWeight::Balanced => Value::Text("balanced".into()),
        ClassWeight::Listed(entries) => Value::Dict(
            entries
                .iter()
                .map(|(class, weight)| (class.clone(), Value::Real(*weight)))
                .collect(),
        ),
    },
    allowed: "none, balanced, or a dict of weights in [0, 1e50] by label or class name",
};

/// Text is a class's name or else spells its label, as the keys of a JSON object must.
fn find_class(key: &Value, labels: &[f64], names: &HashMap<&str, usize>) -> Option<usize> {
    if let Some(&class) = key.as_text().and_then(|name| names.get(name)) {
        return Some(class);
    }
    let key = key.unquoted();
    let label = key.as_f64().or(key.as_bool().map(f64::from))?;
    let class = labels.partition_point(|&other| other < label);
    (labels.get(class) == Some(&label)).then_some(class)
}

fn listed_weights(entries: &[(Value, f64)], classes: &Classes) -> Result<Vec<f64>> {
    let names = classes.names.iter().map(String::as_str).zip(0..).collect();
    let mut weights = memory::filled(classes.labels.len(), None)?;
    let mut unknown = None;
    for (key, weight) in entries {
        match find_class(key, &classes.labels, &names) {
            Some(class) if weights[class].replace(*weight).is_some() => {
                return Err(Error::Parameter(format!(
                    "class_weight lists class {} more than once",
                    brief(key)
                )));
            }
            Some(_) => {}
            None => unknown = unknown.or(Some(key)),
        }
    }
    // As in scikit-learn, a spare entry is harmless if every class has one: a fold may lack a class.
    if let Some(key) = unknown.filter(|_| weights.contains(&None)) {
        let known = match classes.names.as_slice() {
            [] => format!("{:?}", classes.labels),
            names => format!("{names:?}"),
        };
        let (key, known) = (brief(key), brief(known));
        return Err(Error::Parameter(format!(
            "class_weight lists class {key}, but the classes are {known}"
        )));
    }
    memory::collect(weights.into_iter().map(|weight| weight.unwrap_or(1.0)))
}

impl Params {
    /// The weight of each class under `class_weight`, given the sum of each one's row weights.
    pub fn class_weights(
        &self,
        classes: &Classes,
        class_totals: &[f64],
    ) -> Result<Option<Vec<f64>>> {
        match &self.class_weight {
            ClassWeight::None => Ok(None),
            ClassWeight::Balanced => {
                let share = class_totals.iter().sum::<f64>() / class_totals.len() as f64;
                let weight = |&total: &f64| if total > 0.0 { share / total } else { 1.0 };
                memory::collect(class_totals.iter().map(weight)).map(Some)
            }
            ClassWeight::Listed(entries) => listed_weights(entries, classes).map(Some),
        }
    }
}
