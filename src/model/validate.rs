//! The one check that a model passes before anything else may trust it.

use super::{Classes, Kind, Levels, Link, Model, Rule, Schema, Split, Tree};
use crate::{Error, Result, memory};

macro_rules! require {
    ($condition:expr, $($why:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Error::Format(format!("the model is not valid: {}", format_args!($($why)+))));
        }
    };
}

impl Model {
    /// Checks everything that the types of this module promise in words.
    pub fn validate(&self) -> Result<()> {
        self.validate_and(|_| ())
    }

    /// The same, visiting each tree once it has passed, while it is still in the cache.
    pub(crate) fn validate_and<'a>(&'a self, mut visit: impl FnMut(&'a Tree)) -> Result<()> {
        let (outputs, trees) = (self.outputs(), self.trees.len());
        require!(outputs > 0, "it has no outputs");
        require!(
            trees % self.trees_per_stage() == 0,
            "{trees} trees are not whole stages of {outputs} outputs"
        );
        require!(all_finite(&self.start), "a start value is not finite");
        link(self)?;
        self.classes.as_ref().map_or(Ok(()), classes)?;
        schema(&self.schema)?;
        require!(
            (self.survival.as_ref()).is_none_or(|curves| outputs == 1 && curves.is_valid()),
            "its survival curves do not fall as time passes"
        );
        let stages = self.stages();
        let metrics = self.history.metrics.iter().map(|metric| metric.1.len());
        for len in self
            .history
            .series()
            .map(<[f64]>::len)
            .into_iter()
            .chain(metrics)
        {
            require!(
                len == 0 || len == stages,
                "it has {len} losses for {stages} stages"
            );
        }
        let mut has_parent = Vec::new();
        for ((number, tree), output) in self.trees.iter().enumerate().zip((0..outputs).cycle()) {
            if self.is_shared() {
                require!(
                    tree.outputs == (0..outputs),
                    "tree {number} does not add to all {outputs} outputs, as shared trees must"
                );
            } else {
                require!(
                    tree.outputs == (output..output + 1),
                    "tree {number} does not add to output {output} alone"
                );
            }
            nodes(tree, number, &self.schema, &mut has_parent)?;
            visit(tree);
        }
        Ok(())
    }
}

fn all_finite(values: &[f64]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

fn link(model: &Model) -> Result<()> {
    let (link, outputs) = (model.link, model.outputs());
    let classes = model.classes.as_ref().map(|classes| classes.labels.len());
    let fits = match link {
        Link::Identity | Link::Exp | Link::Ascending => classes.is_none(),
        Link::MeanDeviation => classes.is_none() && outputs == 2,
        Link::Logistic { slope } => {
            matches!((classes, outputs), (None, _) | (Some(2), 1))
                && slope > 0.0
                && slope.is_finite()
        }
        Link::Softmax => classes == Some(outputs) && outputs >= 2,
    };
    let classes = classes.unwrap_or(0);
    require!(
        fits,
        "the link {link:?} does not fit {outputs} outputs and {classes} classes"
    );
    Ok(())
}

fn classes(Classes { labels, names }: &Classes) -> Result<()> {
    require!(
        all_finite(labels) && labels.is_sorted_by(|a, b| a < b),
        "its class labels are not finite and ascending"
    );
    let (named, count) = (names.len(), labels.len());
    require!(
        named == 0 || named == count,
        "it has {named} names for {count} classes"
    );
    Ok(())
}

/// A name that occurs twice.
fn repeated(names: &[String]) -> Result<Option<&str>> {
    let mut sorted = memory::collect(names.iter().map(String::as_str))?;
    sorted.sort_unstable();
    Ok(sorted
        .windows(2)
        .find(|pair| pair[0] == pair[1])
        .map(|pair| pair[0]))
}

fn schema(schema: &Schema) -> Result<()> {
    let (named, count) = (schema.names.len(), schema.features.len());
    require!(count > 0, "it has no features");
    require!(
        named == 0 || named == count,
        "it has {named} names for {count} features"
    );
    if let Some(name) = repeated(&schema.names)? {
        require!(false, "two features are named {name:?}");
    }
    for parent in schema.derived.iter().flat_map(|derived| derived.parents) {
        require!(
            (schema.features.get(parent as usize))
                .is_some_and(|it| it.kind.levels().is_none() && !it.zero_is_missing),
            "a derived feature has the parent {parent}, which is not a column of plain numbers"
        );
    }
    for (index, feature) in schema.features.iter().enumerate() {
        let (Kind::Ordered(levels) | Kind::Categorical(levels)) = &feature.kind else {
            continue;
        };
        match levels {
            Levels::Names(names) => {
                if let Some(name) = repeated(names)? {
                    require!(false, "two levels of feature {index} are named {name:?}");
                }
            }
            Levels::Ids(ids) => {
                require!(
                    ids.iter().all(|id| !id.nearest.is_nan()) && ids.is_sorted_by(|a, b| a < b),
                    "the levels of feature {index} are not ascending numbers"
                );
            }
            Levels::Codes(_) => {
                require!(
                    feature.levels().is_some(),
                    "the ordered feature {index} has no levels"
                );
            }
        }
    }
    Ok(())
}

fn nodes(tree: &Tree, number: usize, schema: &Schema, has_parent: &mut Vec<bool>) -> Result<()> {
    require!(!tree.nodes.is_empty(), "tree {number} has no nodes");
    has_parent.clear();
    memory::resize(has_parent, tree.nodes.len(), false)?;
    let (has_parent, mut leaves) = (&mut has_parent[..], 0);
    for (index, node) in tree.nodes.iter().enumerate() {
        let fault = match &node.split {
            _ if index > 0 && !has_parent[index] => Some("has no parent"),
            _ if !(0.0..=f64::MAX).contains(&node.weight) => {
                Some("has a weight that is negative or not finite")
            }
            Some(split) => split_fault(split, schema).or_else(|| adopt(split, index, has_parent)),
            None => {
                leaves += 1;
                (node.leaf as usize != leaves - 1).then_some("is out of order in the leaf table")
            }
        };
        if let Some(fault) = fault {
            require!(false, "node {index} of tree {number} {fault}");
        }
    }
    let values = tree.leaves.len();
    require!(
        values == tree.outputs.len().saturating_mul(leaves),
        "tree {number} has {values} values for {leaves} leaves"
    );
    require!(
        all_finite(&tree.leaves),
        "tree {number} has a value that is not finite"
    );
    Ok(())
}

/// Children come after their parent, which rules out cycles.
fn adopt(split: &Split, parent: usize, has_parent: &mut [bool]) -> Option<&'static str> {
    for child in split.children.map(|child| child as usize) {
        match has_parent.get_mut(child).filter(|_| child > parent) {
            None => return Some("has a child out of range"),
            Some(true) => return Some("has a child that already has a parent"),
            Some(flag) => *flag = true,
        }
    }
    None
}

fn split_fault(split: &Split, schema: &Schema) -> Option<&'static str> {
    if split.feature as usize >= schema.width() {
        return Some("splits on a feature out of range");
    }
    match (&split.rule, schema.feature(split.feature as usize).levels()) {
        _ if !split.gain.is_finite() => Some("has a gain that is not finite"),
        (Rule::AtMost(threshold), None) => threshold.is_nan().then_some("has a threshold of NaN"),
        (Rule::AtMost(_), Some(_)) => Some("has a threshold on a categorical feature"),
        (Rule::Levels(_), None) => Some("has levels on a numeric feature"),
        (Rule::Levels(codes), Some(levels)) => {
            let in_range = codes
                .last()
                .is_none_or(|&last| (last as usize) < levels.count());
            (!(in_range && codes.is_sorted_by(|a, b| a < b)))
                .then_some("has level codes that are out of range or not ascending")
        }
    }
}
