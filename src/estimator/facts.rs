//! Facts of a model, by name: what C and the bindings cannot read from its fields.

use super::Estimator;
use crate::data::{id_text, level_number};
use crate::metrics::Metric;
use crate::model::{Baseline, Feature, Levels, Link};
use crate::params::{Params, Task, parse_pairs, typed_pairs};
use crate::suggest::brief;
use crate::{Error, Result, explain, format, memory};
use std::borrow::Cow;

type Numbers = fn(&Estimator) -> Result<Cow<'_, [f64]>>;

fn one(count: usize) -> Result<Cow<'static, [f64]>> {
    Ok(vec![count as f64].into())
}

fn all(numbers: &[f64]) -> Result<Cow<'_, [f64]>> {
    Ok(numbers.into())
}

const NUMBERS: &[(&str, Numbers)] = &[
    ("classes", |fit| {
        all((fit.model()?.classes.as_ref()).map_or(&[], |classes| &classes.labels))
    }),
    ("n_features", |fit| one(fit.model()?.schema.features.len())),
    ("n_stages", |fit| one(fit.model()?.stages())),
    ("n_outputs", |fit| one(fit.model()?.outputs())),
    ("n_targets", |fit| one(format::targets(fit.model()?))),
    ("levels", |fit| {
        let (model, params) = (fit.model()?, fit.fitted_params()?);
        // An import's alpha may not have carried over.
        let is_whole = params.alpha.len() * format::targets(model) == model.outputs();
        all(if params.loss.has_levels() && is_whole {
            &params.alpha
        } else {
            &[]
        })
    }),
    ("n_trees_per_stage", |fit| {
        one(fit.model()?.trees_per_stage())
    }),
    ("start", |fit| all(&fit.model()?.start)),
    ("link_slope", |fit| match fit.link()? {
        Link::Logistic { slope } => Ok(vec![slope].into()),
        _ => all(&[]),
    }),
    ("needs_offset", |fit| one(fit.model()?.needs_offset.into())),
    ("survival_times", |fit| all(fit.survival_times()?)),
    ("baseline_times", |fit| all(fit.baseline_hazard()?.0)),
    ("baseline_hazard", |fit| Ok(fit.baseline_hazard()?.1.into())),
    ("aft_scale", |fit| match fit.baseline()? {
        Some(&Baseline::LogNormal { scale }) => Ok(vec![scale].into()),
        _ => all(&[]),
    }),
    ("is_categorical", |fit| {
        let features = fit.model()?.schema.features.iter();
        Ok(memory::collect(features.map(|feature| f64::from(feature.levels().is_some())))?.into())
    }),
    ("train_score", |fit| all(&fit.model()?.history.train_score)),
    ("validation_score", |fit| {
        all(&fit.model()?.history.validation_score)
    }),
    ("oob_scores", |fit| all(&fit.model()?.history.oob_scores)),
    ("oob_improvement", |fit| {
        all(&fit.model()?.history.oob_improvement)
    }),
    ("feature_importances", |fit| {
        Ok(explain::gain_importances(fit.model()?)?.into())
    }),
    ("split_counts", |fit| {
        Ok(explain::split_counts(fit.model()?)?.into())
    }),
];

type Texts = fn(&Estimator) -> Result<Cow<'_, [String]>>;

const TEXTS: &[(&str, Texts)] = &[
    ("feature_names", |fit| {
        Ok((&fit.model()?.schema.names).into())
    }),
    ("feature_kinds", |fit| {
        let features = fit.model()?.schema.features.iter();
        let name = |feature: &Feature| {
            memory::expect_small_allocations().map(|()| feature.kind.name().to_owned())
        };
        Ok(memory::try_collect(features.map(name))?.into())
    }),
    ("derived_features", |fit| {
        let schema = &fit.model()?.schema;
        let name = |feature| memory::expect_small_allocations().map(|()| schema.name(feature));
        Ok(memory::try_collect((schema.features.len()..schema.width()).map(name))?.into())
    }),
    ("class_names", |fit| {
        let classes = fit.model()?.classes.as_ref();
        Ok(classes.map_or(Cow::default(), |classes| (&classes.names).into()))
    }),
    ("output_names", |fit| {
        let (model, levels) = (fit.model()?, &fit.fitted_params()?.alpha);
        Ok(match model.link {
            Link::MeanDeviation => ["mean", "deviation"].map(String::from).to_vec().into(),
            _ if levels.len() > 1 && levels.len() == model.outputs() => {
                memory::collect(levels.iter().map(f64::to_string))?.into()
            }
            _ => Cow::default(),
        })
    }),
    ("loss", |fit| word(&fit.model()?.loss)),
    ("validation_metrics", |fit| {
        let recorded = fit.model()?.history.metrics.iter();
        Ok(memory::copy_texts(recorded.map(|metric| metric.0.as_str()))?.into())
    }),
    ("preset_choices", |fit| {
        Ok((&fit.model()?.history.preset).into())
    }),
    ("fitted_params", |fit| word(fit.fitted_params()?)),
    ("fitted_param_values", |fit| values(fit.fitted_params()?)),
    ("param_values", |fit| values(fit.params())),
    ("task", |fit| match fit.params().loss.task() {
        Task::Regression => word("regression"),
        Task::Classification => word("classification"),
        Task::Ranking => word("ranking"),
        Task::Survival => word("survival"),
        Task::Custom => word("custom"),
    }),
    ("link", |fit| match fit.link()? {
        Link::Exp => word("log"),
        Link::Logistic { .. } => word("logit"),
        link => word(link.parts().0),
    }),
];

fn word(text: impl ToString) -> Result<Cow<'static, [String]>> {
    Ok(vec![text.to_string()].into())
}

fn values(params: &Params) -> Result<Cow<'static, [String]>> {
    Ok(typed_pairs(parse_pairs(&params.to_string())?).into())
}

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
        let Some(("validation_score", metric)) = name.trim().split_once(':') else {
            return find(NUMBERS, name)?(self);
        };
        let recorded = &self.model()?.history.metrics;
        // A later release may have recorded a metric that this one cannot read.
        let named = |name: &str| recorded.iter().find(|entry| entry.0 == name);
        let found = match named(metric) {
            None => named(&Metric::parse(metric)?.to_string()),
            found => found,
        };
        all(found.map_or(&[], |entry| &entry.1))
    }

    /// A list of strings, such as `"feature_names"`. It is empty if the model has no such thing.
    pub fn texts(&self, name: &str) -> Result<Cow<'_, [String]>> {
        match name.split_once(':') {
            Some(("param_values", one)) => {
                let value = self.params().get(one.trim())?;
                Ok(typed_pairs(vec![(one.trim().to_ascii_lowercase(), value)]).into())
            }
            _ => find(TEXTS, name)?(self),
        }
    }

    /// That of the fitted model or, before a fit, of the loss.
    fn link(&self) -> Result<Link> {
        (self.model()).map_or_else(|_| self.params().link(1), |model| Ok(model.link))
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
        Ok(match self.feature(feature)?.kind.levels() {
            Some(Levels::Names(names)) => names.into(),
            Some(Levels::Ids(ids)) => memory::collect(ids.iter().copied().map(id_text))?.into(),
            Some(Levels::Codes(_)) | None => Cow::default(),
        })
    }

    /// The number that stands for a named level in a plain array; NaN if the level is unknown.
    pub fn level_code(&self, feature: usize, level: &str) -> Result<f64> {
        let found = self.feature(feature)?;
        if found.kind.levels().is_none() {
            return Err(Error::Argument(format!(
                "feature {feature} is not categorical, so it has no levels"
            )));
        }
        level_number(found, level)
    }
}
