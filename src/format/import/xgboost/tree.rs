//! One XGBoost tree, with its float32 comparisons restated for doubles.

use std::ops::Range;

use super::document::{TreeRecord, Version};
use crate::format::import::levels::Budget;
use crate::format::import::{CODE_LIMIT, damaged, parse, tree_of, unsupported};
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
    /// The number of values in each leaf.
    pub fn width(&self) -> Result<usize> {
        let text = self.tree_param.size_leaf_vector.as_deref();
        Ok(parse::<usize>("size_leaf_vector", text.unwrap_or("1"))?.max(1))
    }

    /// The table that vector leaves take their values from.
    fn vectors(&self) -> &[Option<f32>] {
        if self.leaf_weights.is_empty() {
            &self.base_weights
        } else {
            &self.leaf_weights
        }
    }

    /// The values of a vector leaf. Where only leaves have rows, its right child names its own.
    fn vector(&self, id: usize, width: usize) -> Result<&[Option<f32>]> {
        let row = if self.leaf_weights.is_empty() {
            id
        } else {
            self.right_children[id] as usize
        };
        (self.vectors().chunks_exact(width).nth(row))
            .ok_or_else(|| damaged("a leaf's values are out of range"))
    }

    pub fn check(&self, width: usize) -> Result<()> {
        if self.width()? != width {
            return Err(unsupported(
                "leaves of different widths, as from a change of multi_strategy",
            ));
        }
        let by_node = [
            self.right_children.len(),
            self.split_indices.len(),
            self.split_conditions.len(),
            self.default_left.len(),
        ];
        // Before 3.2, a tree with vector leaves saves neither.
        let statistics = [self.loss_changes.len(), self.sum_hessian.len()];
        let leaves = self
            .left_children
            .iter()
            .filter(|&&left| left == -1)
            .count();
        let (nodes, sets) = (self.left_children.len(), self.categories_nodes.len());
        let total = self
            .categories_sizes
            .iter()
            .fold(0_usize, |sum, &size| sum.saturating_add(size));
        let agree = by_node.iter().all(|&len| len == nodes)
            && (statistics == [nodes; 2] || (width > 1 && statistics == [0; 2]))
            && (width == 1 || leaves.max(1) <= self.vectors().len() / width)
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
            gain: (self.loss_changes.get(id))
                .map_or(0.0, |&gain| float32(gain).min(f32::MAX).into()),
        })
    }

    /// A checked record's tree, its leaves times `scale`. Node weights are hessians, as in
    /// XGBoost's SHAP values.
    pub fn to_tree(&self, scale: f32, version: Version, budget: &mut Budget) -> Result<Tree> {
        let (width, mut vectors) = (self.width()?, Vec::new());
        let mut tree = tree_of(self.left_children.len(), |id| {
            let (value, split) = match self.left_children[id] {
                -1 if width > 1 => {
                    let scaled = |value: &Option<f32>| f64::from(value.unwrap_or(f32::NAN) * scale);
                    memory::extend(&mut vectors, self.vector(id, width)?.iter().map(scaled))?;
                    (0.0, None)
                }
                -1 => (float32(self.split_conditions[id]) * scale, None),
                _ => (0.0, Some(self.split(id, version, budget)?)),
            };
            let weight =
                (self.sum_hessian.get(id)).map_or(0.0, |&sum| (sum as f32).max(0.0).into());
            Ok(ScalarNode {
                weight,
                value: value.into(),
                split,
            })
        })?;
        if width > 1 {
            (tree.outputs, tree.leaves) = (0..width, vectors);
        }
        Ok(tree)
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
