//! One XGBoost tree, with its float32 comparisons restated for doubles.

use std::ops::Range;

use super::document::{TreeRecord, Version};
use crate::format::import::levels::Budget;
use crate::format::import::{CODE_LIMIT, damaged, tree_of, unsupported};
use crate::model::{Rule, ScalarNode, Split, Tree};
use crate::{Result, memory};

/// These releases send a code past the end of a split's bit set where missing values go.
const SHORT_SETS: Range<Version> = Version(1, 6, 0)..Version(1, 7, 3);

/// The largest double that is below `bound` once rounded to float32, if there is one.
fn last_below(bound: f32) -> Option<f64> {
    // Rounding treats infinity as the float after the largest.
    let edge = 2.0 * f64::from(f32::from_bits(254 << 23));
    let widen = |value: f32| f64::from(value).clamp(-edge, edge);
    let midpoint = (widen(bound.next_down()) + widen(bound)) / 2.0;
    [midpoint, midpoint.next_down()]
        .into_iter()
        .find(|&value| (value as f32) < bound)
}

fn float32(value: Option<f64>) -> f32 {
    value.map_or(f32::NAN, |value| value as f32)
}

/// The other codes that the 32-bit words of a set have room for.
fn rest_of_bit_set(codes: &[u32], budget: &mut Budget) -> Result<Box<[u32]>> {
    let end = codes
        .last()
        .map_or(0, |last| (last + 1).next_multiple_of(32));
    budget.spend(end as usize - codes.len())?;
    let rest = (0..end).filter(|code| codes.binary_search(code).is_err());
    Ok(memory::collect(rest)?.into())
}

impl TreeRecord {
    pub fn check(&self) -> Result<()> {
        if !matches!(
            self.tree_param.size_leaf_vector.as_deref(),
            None | Some("0" | "1")
        ) {
            return Err(unsupported(
                "vector leaves (multi_strategy=multi_output_tree)",
            ));
        }
        let by_node = [
            self.right_children.len(),
            self.split_indices.len(),
            self.split_conditions.len(),
            self.default_left.len(),
            self.loss_changes.len(),
            self.sum_hessian.len(),
        ];
        let (nodes, sets) = (self.left_children.len(), self.categories_nodes.len());
        let total = self
            .categories_sizes
            .iter()
            .fold(0_usize, |sum, &size| sum.saturating_add(size));
        let agree = by_node.iter().all(|&len| len == nodes)
            && [0, nodes].contains(&self.split_type.len())
            && [self.categories_segments.len(), self.categories_sizes.len()] == [sets; 2]
            && total <= self.categories.len();
        agree
            .then_some(())
            .ok_or_else(|| damaged("the lists of a tree differ in length"))
    }

    /// The codes that a categorical split sends right.
    fn codes(&self, id: usize) -> Result<Box<[u32]>> {
        let codes = self
            .categories_nodes
            .binary_search(&id)
            .ok()
            .and_then(|set| {
                self.categories
                    .get(self.categories_segments[set]..)?
                    .get(..self.categories_sizes[set])
            });
        let codes = codes.ok_or_else(|| damaged("a categorical split has no categories"))?;
        let mut codes = memory::collect(codes.iter().copied().filter(|&code| code < CODE_LIMIT))?;
        codes.sort_unstable();
        codes.dedup();
        Ok(codes.into())
    }

    fn split(&self, id: usize, version: Version, budget: &mut Budget) -> Result<Split> {
        let default_left = self.default_left[id].0;
        // Our rules name what goes left, so a rule that names what goes right swaps the children.
        let (rule, swap) = match self.split_type.get(id) {
            None | Some(0) => match last_below(float32(self.split_conditions[id])) {
                Some(threshold) => (Rule::AtMost(threshold), false),
                None => (Rule::AtMost(f64::INFINITY), true),
            },
            Some(1) if !default_left && SHORT_SETS.contains(&version) => (
                Rule::Levels(rest_of_bit_set(&self.codes(id)?, budget)?),
                false,
            ),
            Some(1) => (Rule::Levels(self.codes(id)?), true),
            Some(other) => return Err(unsupported(format_args!("split_type {other}"))),
        };
        let [left, right] = [
            self.left_children[id] as u32,
            self.right_children[id] as u32,
        ];
        Ok(Split {
            feature: self.split_indices[id],
            rule,
            missing_left: default_left != swap,
            children: if swap { [right, left] } else { [left, right] },
            // A float32 gain overflows on huge labels.
            gain: float32(self.loss_changes[id]).min(f32::MAX).into(),
        })
    }

    /// A checked record's tree, its leaves times `scale`. Node weights are hessians, as in
    /// XGBoost's SHAP values.
    pub fn to_tree(&self, scale: f32, version: Version, budget: &mut Budget) -> Result<Tree> {
        tree_of(self.left_children.len(), |id| {
            let (value, split) = match self.left_children[id] {
                -1 => (float32(self.split_conditions[id]) * scale, None),
                _ => (0.0, Some(self.split(id, version, budget)?)),
            };
            let weight = (self.sum_hessian[id] as f32).max(0.0).into();
            Ok(ScalarNode {
                weight,
                value: value.into(),
                split,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::last_below;

    #[test]
    fn thresholds_cut_the_doubles_where_float32_comparison_does() {
        let edges = [
            0.0,
            -0.0,
            1e-45,
            f32::MIN_POSITIVE,
            1.0,
            f32::MAX,
            f32::MIN,
            f32::INFINITY,
        ];
        let spread = (0..=u32::MAX).step_by(9973).map(f32::from_bits);
        for bound in spread
            .chain(edges)
            .filter(|&bound| bound > f32::NEG_INFINITY)
        {
            let last = last_below(bound).unwrap();
            assert!(
                (last as f32) < bound && last.next_up() as f32 >= bound,
                "{bound:e}"
            );
        }
        assert_eq!(last_below(f32::NEG_INFINITY), None);
        assert_eq!(last_below(f32::NAN), None);
    }
}
