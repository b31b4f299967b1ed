//! The parts of XGBoost's model document that scoring needs, read from JSON or UBJSON.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ubjson;
use crate::format::import::without_bom;
use crate::format::list::{self, List};
use crate::{Error, Result, memory};

#[derive(Deserialize)]
struct Document {
    learner: Learner,
}

#[derive(Deserialize)]
pub struct Learner {
    #[serde(default)]
    pub attributes: Attributes,
    #[serde(default)]
    pub feature_names: List<String>,
    pub gradient_booster: Booster,
    pub learner_model_param: Shape,
    pub objective: Named,
}

#[derive(Default, Deserialize)]
pub struct Attributes {
    pub best_iteration: Option<String>,
    /// Present if one of the scikit-learn estimators saved the model.
    pub scikit_learn: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Shape {
    pub base_score: String,
    pub num_class: String,
    pub num_feature: String,
    pub num_target: Option<String>,
}

#[derive(Deserialize)]
pub struct Booster {
    pub name: String,
    pub model: Option<Forest>,
    /// Where the booster "dart" keeps its trees.
    pub gbtree: Option<Nested>,
    pub weight_drop: Option<List<f64>>,
}

#[derive(Deserialize)]
pub struct Nested {
    pub model: Forest,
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
    pub num_parallel_tree: Option<String>,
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
    pub values: List<i64>,
}

#[derive(Deserialize)]
pub struct TreeShape {
    pub size_leaf_vector: Option<String>,
}

/// A boolean in early releases, and 0 or 1 since.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
pub enum Flag {
    Number(u8),
    Boolean(bool),
}

/// Lists by node, then lists by categorical split. `None` is NaN.
#[derive(Deserialize)]
pub struct TreeRecord {
    pub tree_param: TreeShape,
    pub left_children: List<i32>,
    pub right_children: List<i32>,
    pub split_indices: List<u32>,
    /// A split's threshold, or a leaf's value.
    pub split_conditions: List<Option<f64>>,
    pub default_left: List<Flag>,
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

/// XGBoost writes `NaN` and `Infinity`, which JSON lacks. 1e39 is infinite as a float32.
fn strict_json(text: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut strict = Vec::new();
    let (mut at, mut copied, mut in_string) = (0, 0, false);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let (len, stand_in) = match rest {
            [b'\\', ..] => (2, None),
            [b'N', b'a', b'N', ..] if !in_string => (3, Some(b"null")),
            [b'I', ..] if !in_string && rest.starts_with(b"Infinity") => (8, Some(b"1e39")),
            _ => (1, None),
        };
        in_string ^= rest[0] == b'"';
        if let Some(stand_in) = stand_in {
            memory::reserve(&mut strict, text.len() - copied + 1)?;
            strict.extend_from_slice(&text[copied..at]);
            strict.extend_from_slice(stand_in);
            copied = at + len;
        }
        at += len;
    }
    if copied == 0 {
        return Ok(Cow::Borrowed(text));
    }
    strict.extend_from_slice(&text[copied..]);
    Ok(Cow::Owned(strict))
}

pub fn read(bytes: &[u8]) -> Result<Learner> {
    let bytes = without_bom(bytes).trim_ascii_start();
    let document: std::result::Result<Document, String> = match bytes {
        // In UBJSON the first key starts with the type of its length.
        [b'{', b'i' | b'U' | b'I' | b'l' | b'L' | b'#', ..] => {
            ubjson::from_slice(bytes).map_err(|error| error.to_string())
        }
        [b'{', ..] => {
            serde_json::from_slice(&strict_json(bytes)?).map_err(|error| error.to_string())
        }
        _ => Err(
            "it is not UTF-8 JSON or UBJSON that starts with \"{\"; a dump, a pickle or the \
                  old binary format has to be saved again as .json or .ubj"
                .into(),
        ),
    };
    document.map(|document| document.learner).map_err(|why| {
        list::memory_error(&why, bytes.len()).unwrap_or_else(|| {
            Error::Format(format!(
                "not a whole XGBoost model, as save_model writes it: {why:.300}"
            ))
        })
    })
}
