//! Holds a tree's final leaf values to the monotone constraints.
//!
//! Growth picks splits that respect them, but a line search or a shortened step sets other values
//! than growth assumed.

use crate::model::Node;
use crate::{Result, memory};

/// The weighted mean, least and greatest of the leaf values under a node.
#[derive(Clone, Copy)]
struct Spread {
    mean: f64,
    least: f64,
    greatest: f64,
}

/// Clips leaf values so that, under each constrained split, one side never passes the other.
pub fn enforce(nodes: &[Node], values: &mut [f64], signs: &[i8]) -> Result<()> {
    let spread = |node: &Node| {
        let value = values[node.leaf as usize];
        Spread {
            mean: value,
            least: value,
            greatest: value,
        }
    };
    let mut spreads = memory::collect(nodes.iter().map(spread))?;
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(split) = &node.split {
            let [left, right] = split.children.map(|child| spreads[child as usize]);
            let left_share =
                nodes[split.children[0] as usize].weight / node.weight.max(f64::MIN_POSITIVE);
            spreads[index] = Spread {
                mean: right.mean + left_share * (left.mean - right.mean),
                least: left.least.min(right.least),
                greatest: left.greatest.max(right.greatest),
            };
        }
    }
    let mut bounds = memory::filled(nodes.len(), (f64::NEG_INFINITY, f64::INFINITY))?;
    for (index, node) in nodes.iter().enumerate() {
        let (floor, ceiling) = bounds[index];
        let Some(split) = &node.split else {
            values[node.leaf as usize] = values[node.leaf as usize].clamp(floor, ceiling);
            continue;
        };
        let sign = signs[split.feature as usize];
        let [low, high] =
            [sign < 0, sign >= 0].map(|side| split.children[usize::from(side)] as usize);
        (bounds[low], bounds[high]) = (bounds[index], bounds[index]);
        if sign != 0 {
            let (top, bottom) = (spreads[low].greatest, spreads[high].least);
            let border = spreads[index]
                .mean
                .clamp(top.min(bottom), top.max(bottom))
                .clamp(floor, ceiling);
            (bounds[low].1, bounds[high].0) = (border, border);
        }
    }
    Ok(())
}
