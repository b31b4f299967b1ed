//! A model's features, and the rules by which a caller's values are read.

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
}

impl Schema {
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
            ..*self
        })
    }
}
