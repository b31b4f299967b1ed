//! A model's features, and the rules by which a caller's values are read.

/// A number that names a category, held exactly even if it is a 64-bit integer.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize)]
pub struct LevelId {
    /// The nearest double; never NaN.
    pub nearest: f64,
    /// What is left of an integer beyond 2^53.
    pub rest: i16,
}

/// The levels of a categorical feature. A level's code is its index; an unknown level is missing.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Levels {
    /// Distinct names. A caller passes text, or a code as a number.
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
    /// A number whose meaning the model's file does not record.
    Untyped,
    /// A plain number.
    #[default]
    Number,
    /// A point in time.
    Time,
    /// A length of time.
    Duration,
    /// Levels in an order of their own. Trees split on a level's place in it.
    Ordered(Levels),
    /// Levels in no order. Trees split on sets of them.
    Categorical(Levels),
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
