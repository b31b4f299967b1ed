//! Facts of a fitted model, by name: what C and the bindings cannot read from its fields.

use super::Estimator;
use crate::data::{id_text, level_number};
use crate::model::{Feature, Levels, Model};
use crate::params::brief;
use crate::{Error, Result, explain, memory};
use std::borrow::Cow;

type Numbers = fn(&Model) -> Cow<'_, [f64]>;

fn one(count: usize) -> Cow<'static, [f64]> {
    vec![count as f64].into()
}

const NUMBERS: &[(&str, Numbers)] = &[
    ("classes", |model| {
        (model.classes.as_ref()).map_or(Cow::default(), |classes| (&classes.labels).into())
    }),
    ("n_features", |model| one(model.schema.features.len())),
    ("n_stages", |model| one(model.stages())),
    ("n_outputs", |model| one(model.outputs())),
    ("start", |model| (&model.start).into()),
    ("needs_offset", |model| one(model.needs_offset.into())),
    ("is_categorical", |model| {
        (model.schema.features.iter())
            .map(|feature| feature.levels().is_some().into())
            .collect()
    }),
    ("train_score", |model| (&model.history.train_score).into()),
    ("validation_score", |model| {
        (&model.history.validation_score).into()
    }),
    ("oob_scores", |model| (&model.history.oob_scores).into()),
    ("oob_improvement", |model| {
        (&model.history.oob_improvement).into()
    }),
    ("feature_importances", |model| {
        explain::gain_importances(model).into()
    }),
    ("split_counts", |model| explain::split_counts(model).into()),
];

type Texts = fn(&Estimator) -> Result<Cow<'_, [String]>>;

const TEXTS: &[(&str, Texts)] = &[
    ("feature_names", |fit| {
        Ok((&fit.model()?.schema.names).into())
    }),
    ("class_names", |fit| {
        let classes = fit.model()?.classes.as_ref();
        Ok(classes.map_or(Cow::default(), |classes| (&classes.names).into()))
    }),
    ("loss", |fit| Ok(vec![fit.model()?.loss.clone()].into())),
    ("fitted_params", |fit| {
        Ok(vec![fit.fitted_params()?.to_string()].into())
    }),
];

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Result<T> {
    let found = (table.iter()).find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|entry| entry.1).ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|entry| entry.0).collect();
        let (name, known) = (brief(name), known.join(", "));
        Error::Argument(format!("unknown name \"{name}\": expected one of {known}"))
    })
}

impl Estimator {
    /// A numeric fact, such as `"train_score"`. It is empty if the model has no such thing.
    pub fn numbers(&self, name: &str) -> Result<Cow<'_, [f64]>> {
        Ok(find(NUMBERS, name)?(self.model()?))
    }

    /// A list of strings, such as `"feature_names"`. It is empty if the model has no such thing.
    pub fn texts(&self, name: &str) -> Result<Cow<'_, [String]>> {
        find(TEXTS, name)?(self)
    }

    fn feature(&self, feature: usize) -> Result<&Feature> {
        let features = &self.model()?.schema.features;
        features.get(feature).ok_or_else(|| {
            let count = features.len();
            Error::Argument(format!(
                "feature is {feature}, but the model has {count} features"
            ))
        })
    }

    /// A feature's levels, in the order of their codes: names, or numbers in decimal. It is empty
    /// for a numeric feature, and for an imported one whose file has only codes.
    pub fn level_names(&self, feature: usize) -> Result<Cow<'_, [String]>> {
        Ok(match self.feature(feature)?.levels() {
            Some(Levels::Names(names)) => names.into(),
            Some(Levels::Ids(ids)) => memory::collect(ids.iter().copied().map(id_text))?.into(),
            Some(Levels::Codes(_)) | None => Cow::default(),
        })
    }

    /// The number that stands for a named level in a plain array; NaN if the level is unknown.
    pub fn level_code(&self, feature: usize, level: &str) -> Result<f64> {
        let found = self.feature(feature)?;
        if found.levels().is_none() {
            return Err(Error::Argument(format!(
                "feature {feature} is not categorical, so it has no levels"
            )));
        }
        level_number(found, level)
    }
}
