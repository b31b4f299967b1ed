//! A model's features, and the rules by which a caller's values are read.

use super::Derived;
use crate::{Result, memory};

/// A number that names a category, held exactly even if it is a 64-bit integer.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize)]
pub struct LevelId {
    /// The nearest double; never NaN.
    pub nearest: f64,
    /// What is left of an integer beyond 2^53.
    pub rest: i16,
}

impl LevelId {
    /// Ascending order.
    pub fn total_cmp(&self, other: &LevelId) -> std::cmp::Ordering {
        (self.nearest.total_cmp(&other.nearest)).then(self.rest.cmp(&other.rest))
    }
}

/// The levels of a feature. A level's code is its index; an unknown level is missing.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Levels {
    /// Distinct names. An array without column names passes a level's code.
    Names(Vec<String>),
    /// Ascending numbers. A caller passes the number itself.
    Ids(Vec<LevelId>),
    /// Imported models only: a caller passes the code itself, and splits name codes below this.
    Codes(u32),
}

impl Levels {
    /// The number of levels.
    pub fn count(&self) -> usize {
        match self {
            Levels::Names(names) => names.len(),
            Levels::Ids(ids) => ids.len(),
            Levels::Codes(count) => *count as usize,
        }
    }
}

/// What a feature's values mean.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    /// A number of unknown meaning: the model's file does not record it, or the fit saw no value.
    Untyped,
    /// A plain number.
    #[default]
    Number,
    /// A point in time, in seconds since 1970 UTC.
    Time,
    /// A length of time, in seconds.
    Duration,
    /// Levels in an order of their own. Trees split on a level's place in it.
    Ordered(Levels),
    /// Levels in no order. Trees split on sets of them.
    Categorical(Levels),
}

impl Kind {
    /// Its levels, ordered or not.
    #[inline]
    pub fn levels(&self) -> Option<&Levels> {
        match self {
            Kind::Ordered(levels) | Kind::Categorical(levels) => Some(levels),
            _ => None,
        }
    }

    /// Its name in the C interface.
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Untyped => "untyped",
            Kind::Number => "number",
            Kind::Time => "time",
            Kind::Duration => "duration",
            Kind::Ordered(_) => "ordered",
            Kind::Categorical(Levels::Names(_)) => "names",
            Kind::Categorical(Levels::Ids(_)) => "ids",
            Kind::Categorical(Levels::Codes(_)) => "codes",
        }
    }
}

/// One input column.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Feature {
    /// What its values mean.
    pub kind: Kind,
    /// LightGBM's `zero_as_missing`: values within 1e-35 of zero are missing.
    pub zero_is_missing: bool,
}

impl Feature {
    /// Its levels, if trees split on sets of them.
    #[inline]
    pub fn levels(&self) -> Option<&Levels> {
        match &self.kind {
            Kind::Categorical(levels) => Some(levels),
            _ => None,
        }
    }
}

/// The features of a model.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Schema {
    /// The features, in the order of a plain array's columns.
    pub features: Vec<Feature>,
    /// A distinct name for each feature, or empty.
    pub names: Vec<String>,
    /// XGBoost's rule: an entry absent from a sparse matrix is missing, not 0.
    pub absent_is_missing: bool,
    /// Features that are worked out from those. Splits number them on from the last of `features`.
    pub derived: Vec<Derived>,
}

impl Schema {
    /// The number of features that trees may split on: the caller's, and then the derived ones.
    #[inline]
    pub fn width(&self) -> usize {
        self.features.len() + self.derived.len()
    }

    /// Any feature below [`Schema::width`]. A derived one is a plain number.
    #[inline]
    pub fn feature(&self, feature: usize) -> &Feature {
        static NUMBER: Feature = Feature {
            kind: Kind::Number,
            zero_is_missing: false,
        };
        self.features.get(feature).unwrap_or(&NUMBER)
    }

    /// How a feature is worked out, unless it is the caller's own.
    #[inline]
    pub fn derivation(&self, feature: usize) -> Option<&Derived> {
        self.derived.get(feature.checked_sub(self.features.len())?)
    }

    /// The caller's features that each answer for half of a feature: its parents, or itself twice.
    pub fn sources(&self, feature: usize) -> [usize; 2] {
        (self.derivation(feature)).map_or([feature; 2], |it| it.parents.map(|at| at as usize))
    }

    /// A feature's name, `x[3]` if it has none, or its formula.
    pub fn name(&self, feature: usize) -> String {
        match (self.derivation(feature), self.names.get(feature)) {
            (Some(derived), _) => derived.name(|parent| self.name(parent)),
            (None, name) => name.map_or_else(|| format!("x[{feature}]"), String::clone),
        }
    }

    /// A copy, unless memory runs out.
    pub fn try_clone(&self) -> Result<Schema> {
        let texts = |texts: &[String]| memory::copy_texts(texts.iter().map(String::as_str));
        let levels = |levels: &Levels| {
            Ok::<_, crate::Error>(match levels {
                Levels::Names(names) => Levels::Names(texts(names)?),
                Levels::Ids(ids) => Levels::Ids(memory::to_vec(ids)?),
                Levels::Codes(count) => Levels::Codes(*count),
            })
        };
        let features = self.features.iter().map(|feature| {
            let kind = match &feature.kind {
                Kind::Ordered(own) => Kind::Ordered(levels(own)?),
                Kind::Categorical(own) => Kind::Categorical(levels(own)?),
                kind => kind.clone(),
            };
            Ok(Feature { kind, ..*feature })
        });
        Ok(Schema {
            features: memory::try_collect(features)?,
            names: texts(&self.names)?,
            derived: memory::to_vec(&self.derived)?,
            ..*self
        })
    }
}
