//! One LightGBM tree, and its rules for zeros and missing values.

use super::section::Section;
use crate::format::import::{damaged, tree_of, unsupported};
use crate::format::list::List;
use crate::model::{Feature, Rule, ScalarNode, Split, Tree};
use crate::{Result, memory};

/// LightGBM reads any value this close to zero as zero.
pub const NEAR_ZERO: f64 = 1e-35_f32 as f64;

// The bits of `decision_type`.
pub const CATEGORICAL: u8 = 1;
pub const DEFAULT_LEFT: u8 = 2;
pub const ZERO_IS_MISSING: u8 = 4;
pub const NAN_IS_MISSING: u8 = 8;

#[derive(Clone, Copy, Default)]
struct ZeroUse {
    /// Some split takes zero for missing.
    as_missing: bool,
    /// Some split sends zero and NaN different ways.
    apart_from_nan: bool,
}

/// LightGBM decides in each split whether zero is missing, and we decide for each feature.
pub struct Zeros(Vec<ZeroUse>);

impl Zeros {
    pub fn new(features: usize) -> Result<Self> {
        Ok(Zeros(memory::filled(features, ZeroUse::default())?))
    }

    pub fn mark(&self, features: &mut [Feature]) -> Result<()> {
        for (index, (feature, zero)) in features.iter_mut().zip(&self.0).enumerate() {
            if zero.as_missing && zero.apart_from_nan {
                return Err(unsupported(format_args!(
                    "zero_as_missing in only some of its splits on feature {index}"
                )));
            }
            feature.zero_is_missing = zero.as_missing;
        }
        Ok(())
    }

    /// The rule of a numeric split, and whether a missing value goes left.
    fn numeric(&mut self, feature: u32, threshold: f64, decision: u8) -> (Rule, bool) {
        let zero_left = 0.0 <= threshold;
        let missing_left = match decision & (ZERO_IS_MISSING | NAN_IS_MISSING) {
            0 => zero_left,
            _ => decision & DEFAULT_LEFT != 0,
        };
        if let Some(zero) = self.0.get_mut(feature as usize) {
            zero.as_missing |= decision & ZERO_IS_MISSING != 0;
            zero.apart_from_nan |= decision & NAN_IS_MISSING != 0 && missing_left != zero_left;
        }
        // The whole band around zero goes where zero goes.
        let threshold = match threshold.abs() <= NEAR_ZERO {
            true if zero_left => NEAR_ZERO,
            true => (-NEAR_ZERO).next_down(),
            false => threshold,
        };
        (Rule::AtMost(threshold), missing_left)
    }
}

/// The tree's sets of levels, which the file holds as runs of 32-bit words.
fn level_sets(section: &Section<'_>) -> Result<Vec<Option<Box<[u32]>>>> {
    let count = section.number::<u32>("num_cat")? as usize;
    if count == 0 {
        return Ok(Vec::new());
    }
    let bounds: Vec<usize> = section.numbers("cat_boundaries", count.saturating_add(1))?;
    let words: Vec<u32> = section.numbers("cat_threshold", bounds[count])?;
    if !bounds.is_sorted() || words.len() > 1 << 26 {
        return Err(damaged("cat_boundaries is out of order or range"));
    }
    let mut sets = memory::with_capacity(count)?;
    for run in bounds.windows(2) {
        let used = (0..)
            .zip(&words[run[0]..run[1]])
            .filter(|&(_, &word)| word != 0);
        let codes = used.flat_map(|(place, &word): (u32, _)| {
            (0..32)
                .filter(move |bit| word >> bit & 1 == 1)
                .map(move |bit| place * 32 + bit)
        });
        sets.push(Some(List::of(codes)?.0.into()));
    }
    Ok(sets)
}

fn leaf(weight: f64, value: f64) -> ScalarNode {
    ScalarNode {
        weight,
        value,
        split: None,
    }
}

/// Node weights are row counts, as in LightGBM's own SHAP values.
pub fn read(section: &Section<'_>, zeros: &mut Zeros) -> Result<Tree> {
    if section.get("is_linear").is_some_and(|flag| flag != "0") {
        return Err(unsupported("linear leaves (linear_tree)"));
    }
    let leaves = section.number("num_leaves")?;
    let values: Vec<f64> = section.numbers("leaf_value", leaves)?;
    if let [value] = values[..] {
        // Older releases leave a lone leaf's count out.
        let nodes = vec![leaf(section.number("leaf_count").unwrap_or(0.0), value)];
        return Tree::scalar(0, nodes);
    }
    let inner = leaves.saturating_sub(1);
    let leaf_counts: Vec<f64> = section.numbers("leaf_count", leaves)?;
    let inner_counts: Vec<f64> = section.numbers("internal_count", inner)?;
    let features: Vec<u32> = section.numbers("split_feature", inner)?;
    let gains: Vec<f64> = section.numbers("split_gain", inner)?;
    let thresholds: Vec<f64> = section.numbers("threshold", inner)?;
    let decisions: Vec<u8> = section.numbers("decision_type", inner)?;
    let lefts: Vec<i32> = section.numbers("left_child", inner)?;
    let rights: Vec<i32> = section.numbers("right_child", inner)?;
    let mut sets = level_sets(section)?;

    // Our ids put the leaves after the inner nodes; the file writes leaf i as !i.
    let id_of = |child: i32| match usize::try_from(child) {
        Ok(index) if index < inner => index as u32,
        Ok(_) => u32::MAX,
        Err(_) => inner as u32 + !child as u32,
    };
    let tree = tree_of(inner + leaves, |id| {
        if let Some(index) = id.checked_sub(inner) {
            return Ok(leaf(leaf_counts[index], values[index]));
        }
        let (rule, missing_left) = match decisions[id] {
            unknown @ 12.. => return Err(unsupported(format_args!("decision_type {unknown}"))),
            decision if decision & CATEGORICAL != 0 => {
                let set = sets.get_mut(thresholds[id] as usize).and_then(Option::take);
                let set = set.ok_or_else(|| damaged("a split has no set of levels of its own"))?;
                (Rule::Levels(set), false)
            }
            decision => zeros.numeric(features[id], thresholds[id], decision),
        };
        let split = Split {
            feature: features[id],
            rule,
            missing_left,
            children: [id_of(lefts[id]), id_of(rights[id])],
            // LightGBM's gains are float32, and overflow on huge labels.
            gain: gains[id].min(f32::MAX.into()),
        };
        Ok(ScalarNode {
            weight: inner_counts[id],
            value: 0.0,
            split: Some(split),
        })
    })?;
    if tree.nodes.len() != inner + leaves {
        return Err(damaged("a tree has nodes that its root does not lead to"));
    }
    Ok(tree)
}
