//! The distinct questions that a model asks, gathered by feature.

use super::levels::LevelSets;
use crate::math::order_key;
use crate::model::{Model, Rule, Split};
use crate::{Result, memory};

/// The questions about one feature.
pub enum Questions {
    /// Distinct thresholds, ascending.
    Cuts(Vec<f64>),
    /// Distinct sets of levels.
    Sets(LevelSets),
}

/// A feature that the model uses.
pub struct Column {
    pub feature: usize,
    pub questions: Questions,
}

/// Which question a split asks.
#[derive(Clone, Copy, Default)]
pub struct Question {
    pub column: u32,
    /// The index among the column's thresholds or sets.
    pub index: u32,
}

/// The used features in ascending order, and the question of every node.
pub struct Catalog {
    pub columns: Vec<Column>,
    questions: Vec<Question>,
    tree_starts: Vec<usize>,
}

/// A split, with its place among all nodes and enough to sort by without following the pointer.
struct Asked<'a> {
    feature: u32,
    threshold: u64,
    node: usize,
    split: &'a Split,
}

impl<'a> Asked<'a> {
    fn new(node: usize, split: &'a Split) -> Self {
        let threshold = match split.rule {
            Rule::AtMost(threshold) => order_key(threshold),
            Rule::Levels(_) => 0,
        };
        Asked {
            feature: split.feature,
            threshold,
            node,
            split,
        }
    }

    fn set(&self) -> Option<(&'a [u32], bool)> {
        match &self.split.rule {
            Rule::Levels(codes) => Some((codes, self.split.missing_left)),
            Rule::AtMost(_) => None,
        }
    }
}

impl Catalog {
    pub fn new(model: &Model) -> Result<Self> {
        let mut tree_starts = memory::with_capacity(model.trees.len() + 1)?;
        tree_starts.push(0);
        let mut nodes = 0;
        for tree in &model.trees {
            nodes += tree.nodes.len();
            tree_starts.push(nodes);
        }
        let mut asked = memory::with_capacity(nodes / 2)?;
        let all = model.trees.iter().flat_map(|tree| &tree.nodes).enumerate();
        asked.extend(all.filter_map(|(at, node)| Some(Asked::new(at, node.split.as_ref()?))));
        asked.sort_unstable_by_key(|it| u128::from(it.feature) << 64 | u128::from(it.threshold));

        let mut questions = memory::filled(nodes, Question::default())?;
        let mut columns = Vec::new();
        for asked in asked.chunk_by_mut(|a, b| a.feature == b.feature) {
            let column = columns.len() as u32;
            if asked[0].set().is_some() {
                asked.sort_unstable_by_key(Asked::set);
            }
            let mut distinct = memory::with_capacity(asked.len())?;
            for same in asked.chunk_by(|a, b| a.threshold == b.threshold && a.set() == b.set()) {
                let index = distinct.len() as u32;
                for it in same {
                    questions[it.node] = Question { column, index };
                }
                distinct.push(&same[0]);
            }
            memory::reserve(&mut columns, 1)?;
            columns.push(Column::new(&distinct)?);
        }
        Ok(Catalog {
            columns,
            questions,
            tree_starts,
        })
    }

    /// The question of each node of a tree; meaningless for leaves.
    pub fn questions(&self, tree: usize) -> &[Question] {
        &self.questions[self.tree_starts[tree]..self.tree_starts[tree + 1]]
    }

    /// The number of nodes in all trees.
    pub fn nodes(&self) -> usize {
        self.questions.len()
    }
}

impl Column {
    /// The thresholds of a numeric column.
    pub fn cuts(&self) -> Option<&[f64]> {
        match &self.questions {
            Questions::Cuts(cuts) => Some(cuts),
            Questions::Sets(_) => None,
        }
    }

    fn new(distinct: &[&Asked<'_>]) -> Result<Self> {
        let thresholds = distinct.iter().filter_map(|it| match it.split.rule {
            Rule::AtMost(threshold) => Some(threshold),
            Rule::Levels(_) => None,
        });
        let first = distinct[0].split;
        let questions = match first.rule {
            Rule::AtMost(_) => Questions::Cuts(memory::collect(thresholds)?),
            Rule::Levels(_) => {
                let sets = memory::collect(distinct.iter().filter_map(|it| it.set()))?;
                Questions::Sets(LevelSets::new(&sets)?)
            }
        };
        Ok(Column {
            feature: first.feature as usize,
            questions,
        })
    }
}
