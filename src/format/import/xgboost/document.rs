//! The parts of XGBoost's model document that an import needs. Large parts are boxed, because
//! the decoder keeps several copies of each on the stack.

use std::fmt;

use serde::Deserialize;

use super::{binary, ubjson};
use crate::format::import::json::{self, Scalar, Text};
use crate::format::import::without_bom;
use crate::format::list::List;
use crate::{Error, Result};

/// The release that saved a file.
#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
pub struct Version(pub u32, pub u32, pub u32);

/// A file that names no release is read by the latest rules.
impl Default for Version {
    fn default() -> Self {
        Version(u32::MAX, 0, 0)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "XGBoost {}.{}", self.0, self.1)
    }
}

#[derive(Deserialize)]
pub struct Document {
    pub learner: Box<Learner>,
    #[serde(default)]
    pub version: Version,
}

#[derive(Deserialize)]
pub struct Learner {
    #[serde(default)]
    pub attributes: Box<Attributes>,
    #[serde(default)]
    pub feature_names: List<Text>,
    #[serde(default)]
    pub feature_types: List<Text>,
    pub gradient_booster: Box<Booster>,
    pub learner_model_param: Shape,
    pub objective: Box<ObjectiveRecord>,
}

#[derive(Default, Deserialize)]
pub struct Attributes {
    pub best_iteration: Option<Text>,
    /// R spells it without the second underscore.
    pub best_ntree_limit: Option<Text>,
    pub best_ntreelimit: Option<Text>,
    pub best_score: Option<Text>,
    /// Present if R's package saved the model, up to 2.0.
    pub niter: Option<Text>,
    /// Present if one of the scikit-learn estimators saved the model.
    pub scikit_learn: Option<Text>,
}

#[derive(Default, Deserialize)]
pub struct ObjectiveRecord {
    pub name: Text,
    /// An objective has one group of parameters.
    #[serde(
        default,
        rename = "reg_loss_param",
        alias = "tweedie_regression_param",
        alias = "quantile_loss_param",
        alias = "expectile_loss_param",
        alias = "aft_loss_param",
        alias = "lambdarank_param"
    )]
    pub parameters: ObjectiveParameters,
}

#[derive(Default, Deserialize)]
pub struct ObjectiveParameters {
    pub scale_pos_weight: Option<Text>,
    pub tweedie_variance_power: Option<Text>,
    #[serde(alias = "expectile_alpha")]
    pub quantile_alpha: Option<Text>,
    pub ndcg_exp_gain: Option<Text>,
    pub aft_loss_distribution: Option<Text>,
}

#[derive(Deserialize)]
pub struct Shape {
    pub base_score: Text,
    pub num_class: Text,
    pub num_feature: Text,
    pub num_target: Option<Text>,
}

#[derive(Deserialize)]
pub struct Booster {
    pub name: Text,
    pub model: Option<Box<Forest>>,
    /// Where the booster "dart" keeps its trees.
    pub gbtree: Option<Nested>,
    pub weight_drop: Option<List<f64>>,
}

#[derive(Deserialize)]
pub struct Nested {
    pub model: Box<Forest>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Forest {
    pub gbtree_model_param: ForestShape,
    pub trees: List<TreeRecord>,
    /// The output of each tree.
    pub tree_info: List<usize>,
    pub weight_drop: List<f64>,
    pub cats: Categories,
}

#[derive(Default, Deserialize)]
pub struct ForestShape {
    pub num_parallel_tree: Option<Text>,
}

#[derive(Default, Deserialize)]
pub struct Categories {
    pub enc: List<Column>,
}

/// A feature's levels: integers of some `type`, or UTF-8 bytes cut at `offsets`.
#[derive(Deserialize)]
pub struct Column {
    pub offsets: Option<List<usize>>,
    #[serde(rename = "type")]
    pub kind: Option<u8>,
    #[serde(alias = "utf8_bytes")]
    pub values: List<i64>,
}

#[derive(Default, Deserialize)]
pub struct TreeShape {
    pub size_leaf_vector: Option<Text>,
}

/// A boolean in early releases, and 0 or 1 since.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Scalar")]
pub struct Flag(pub bool);

impl TryFrom<Scalar> for Flag {
    type Error = &'static str;

    fn try_from(value: Scalar) -> std::result::Result<Self, Self::Error> {
        let id = value.id().ok_or("expected a boolean")?;
        Ok(Flag(id.nearest != 0.0))
    }
}

/// Lists by node, then lists by categorical split. `None` is NaN.
#[derive(Default, Deserialize)]
pub struct TreeRecord {
    pub tree_param: TreeShape,
    pub left_children: List<i32>,
    pub right_children: List<i32>,
    pub split_indices: List<u32>,
    /// A split's threshold, or a leaf's value.
    pub split_conditions: List<Option<f64>>,
    pub default_left: List<Flag>,
    /// The values of vector leaves: a row for each node or, from 3.2, for each leaf.
    #[serde(default)]
    pub base_weights: List<Option<f32>>,
    #[serde(default)]
    pub leaf_weights: List<Option<f32>>,
    #[serde(default)]
    pub loss_changes: List<Option<f64>>,
    #[serde(default)]
    pub sum_hessian: List<f64>,
    #[serde(default)]
    pub split_type: List<u8>,
    #[serde(default)]
    pub categories_nodes: List<usize>,
    #[serde(default)]
    pub categories_segments: List<usize>,
    #[serde(default)]
    pub categories_sizes: List<usize>,
    #[serde(default)]
    pub categories: List<u32>,
}

pub(super) fn not_xgboost(why: &str) -> Error {
    Error::Format(format!(
        "not a whole XGBoost model, as save_model writes it: {why}"
    ))
}

pub fn read(bytes: &[u8]) -> Result<Document> {
    let bytes = without_bom(bytes).trim_ascii_start();
    match bytes {
        // In UBJSON the first key starts with the type of its length.
        [b'{', b'i' | b'U' | b'I' | b'l' | b'L' | b'#', ..] => {
            // A place in that text would mean nothing in the file.
            let fault = |why: &str| not_xgboost(why.split(" at line ").next().unwrap_or(why));
            json::read(&ubjson::to_json(bytes)?, fault)
        }
        [b'{', ..] => json::read(bytes, not_xgboost),
        [b'b', b'i', b'n', b'f', rest @ ..] => binary::read(rest),
        _ => Err(not_xgboost(
            "it is not UTF-8 JSON or UBJSON, nor the binary format of XGBoost 1.2 to 3.0; a dump, \
             a pickle or an older file has to be loaded in XGBoost and saved as .json or .ubj",
        )),
    }
}
