//! One decision tree, with real-valued thresholds.

/// Which present values go left.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// Those at or below the threshold, which is never NaN but may be infinite.
    AtMost(f64),
    /// These level codes, ascending.
    Levels(Box<[u32]>),
}

/// The question that an inner node asks.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// The index of the feature.
    pub feature: u32,
    /// Which present values go left.
    pub rule: Rule,
    /// Whether a missing value goes left.
    pub missing_left: bool,
    /// The indices of the left and right child, both above this node's.
    pub children: [u32; 2],
    /// The fall in impurity, on a scale that all trees of a model share.
    pub gain: f64,
}

impl Split {
    /// Whether a value, or a level code, goes left. NaN is missing.
    pub fn goes_left(&self, value: f64) -> bool {
        match &self.rule {
            _ if value.is_nan() => self.missing_left,
            Rule::AtMost(threshold) => value <= *threshold,
            Rule::Levels(codes) => codes.binary_search(&(value as u32)).is_ok(),
        }
    }
}

/// A leaf, or an inner node if it has a split.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// The training weight that reached it.
    pub weight: f64,
    /// What a leaf adds to the raw score; 0 in an inner node.
    pub value: f64,
    /// The split of an inner node.
    pub split: Option<Split>,
}

/// A tree whose root is node 0. A leaf's number is its index among all nodes.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// The nodes, each before its children.
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The index of the leaf that a row reaches: the plain walk that every kernel must equal.
    pub fn leaf(&self, value_of: impl Fn(usize) -> f64) -> usize {
        let mut index = 0;
        while let Some(split) = &self.nodes[index].split {
            let left = split.goes_left(value_of(split.feature as usize));
            index = split.children[usize::from(!left)] as usize;
        }
        index
    }
}
