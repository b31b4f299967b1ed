//! What a drawing of a tree shows, in plain words that DOT and HTML each escape their own way.

use crate::data::id_text;
use crate::data::time::{duration_text, time_text};
use crate::format::list::List;
use crate::model::{Kind, Levels, Model, Node, Rule, Schema, Split};
use crate::{Error, Result};

/// A split lists this many levels, and counts the rest.
const LEVELS_SHOWN: usize = 12;
/// A shared leaf lists this many values, and counts the rest.
const VALUES_SHOWN: usize = 8;
/// A name repeats in every node, and Graphviz refuses very long labels.
const NAME_CHARS: usize = 100;

/// A node that is drawn.
pub struct Shape<'a> {
    /// Its index in the tree.
    pub index: usize,
    pub node: &'a Node,
    /// What it adds, if it is a leaf.
    pub values: &'a [f64],
    pub depth: usize,
    /// The place of its left child among the shapes, the right being next, if they are drawn.
    pub left: Option<usize>,
}

/// The nodes down to `max_depth`, level by level.
pub fn shapes(model: &Model, tree: usize, max_depth: usize) -> Result<Vec<Shape<'_>>> {
    let missing = || Error::Parameter("the model has no tree to draw".into());
    let tree = model.trees.get(tree).ok_or_else(missing)?;
    let shape = |index: usize, depth| Shape {
        index,
        node: &tree.nodes[index],
        values: tree.values(index),
        depth,
        left: None,
    };
    let mut shapes = List::of([shape(0, 0)])?;
    let mut place = 0;
    while let Some(&Shape { node, depth, .. }) = shapes.get(place) {
        if let Some(split) = node.split.as_ref().filter(|_| depth < max_depth) {
            shapes.0[place].left = Some(shapes.len());
            for child in split.children {
                shapes.push(shape(child as usize, depth + 1))?;
            }
        }
        place += 1;
    }
    Ok(shapes.0)
}

/// At most `most` characters and an ellipsis, with control characters spelled out.
pub fn shorten(text: &str, most: usize) -> String {
    let mut short = String::new();
    for (count, c) in text.chars().take(most.saturating_add(1)).enumerate() {
        match c {
            _ if count == most => short.push('…'),
            '\u{fffe}' | '\u{ffff}' => short.extend(c.escape_default()),
            _ if c.is_control() => short.extend(c.escape_default()),
            _ => short.push(c),
        }
    }
    short
}

/// The shortest text that reads back as `value`.
pub fn exact(value: f64) -> String {
    let text = format!("{value:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// `value` to six significant digits.
pub fn rounded(value: f64) -> String {
    exact(format!("{value:.5e}").parse().unwrap_or(value))
}

/// What a leaf adds.
pub fn leaf_text(values: &[f64]) -> String {
    let word = if values.len() == 1 { "value" } else { "values" };
    let shown = values.iter().map(|&value| rounded(value));
    format!("{word} {}", list(shown, VALUES_SHOWN))
}

/// The first `most` items, and a count of the rest.
pub fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = items.len().saturating_sub(most);
    let rest = (rest > 0).then(|| format!("and {rest} more"));
    items.take(most).chain(rest).collect::<Vec<_>>().join(", ")
}

pub fn feature_name(schema: &Schema, feature: usize) -> String {
    match (schema.derivation(feature), schema.names.get(feature)) {
        (Some(derived), _) => derived.name(|parent| feature_name(schema, parent)),
        (None, name) => name.map_or_else(|| schema.name(feature), |name| shorten(name, NAME_CHARS)),
    }
}

pub fn level_name(levels: Option<&Levels>, code: usize) -> String {
    match levels {
        Some(Levels::Names(names)) => shorten(&names[code], NAME_CHARS),
        Some(Levels::Ids(ids)) => id_text(ids[code]),
        _ => code.to_string(),
    }
}

fn at_most(kind: &Kind, threshold: f64) -> String {
    let limit = match kind {
        Kind::Time if threshold.is_finite() => time_text(threshold),
        Kind::Duration if threshold.is_finite() => duration_text(threshold),
        Kind::Ordered(levels) if levels.count() > 0 => {
            let last = level_name(Some(levels), (threshold as usize).min(levels.count() - 1));
            if threshold < 0.0 {
                return format!("< {last}");
            }
            last
        }
        _ => exact(threshold),
    };
    format!("<= {limit}")
}

/// The feature that a split asks about, and the condition for going left.
pub fn question(schema: &Schema, split: &Split) -> [String; 2] {
    let feature = split.feature as usize;
    let condition = match &split.rule {
        Rule::AtMost(threshold) => at_most(&schema.feature(feature).kind, *threshold),
        Rule::Levels(codes) => {
            let levels = schema.feature(feature).levels();
            let names = codes.iter().map(|&code| level_name(levels, code as usize));
            format!("in {{{}}}", list(names, LEVELS_SHOWN))
        }
    };
    [feature_name(schema, feature), condition]
}

/// The labels of a split's left and right edge.
pub fn answers(schema: &Schema, split: &Split) -> [&'static str; 2] {
    match (
        split.missing_left,
        schema.feature(split.feature as usize).zero_is_missing,
    ) {
        (true, false) => ["yes, missing", "no"],
        (false, false) => ["yes", "no, missing"],
        (true, true) => ["yes, 0, missing", "no"],
        (false, true) => ["yes", "no, 0, missing"],
    }
}

/// The name of the class with this index, or else its label.
pub fn class_name(model: &Model, class: usize) -> Option<String> {
    let classes = model.classes.as_ref()?;
    let name = classes
        .names
        .get(class)
        .map(|name| shorten(name, NAME_CHARS));
    Some(name.unwrap_or_else(|| exact(classes.labels[class])))
}

/// Says which tree this is.
pub fn caption(model: &Model, tree: usize) -> String {
    let (trees, outputs) = (model.trees.len(), model.outputs());
    let output = model.trees[tree].outputs.start;
    let adds_to = match class_name(model, if outputs == 1 { 1 } else { output }) {
        Some(_) if model.is_shared() => format!(", all {outputs} classes"),
        None if model.is_shared() => format!(", all {outputs} outputs"),
        Some(name) => format!(", class {name}"),
        None if outputs > 1 => format!(", output {output}"),
        None => String::new(),
    };
    format!("tree {tree} of {trees}{adds_to}")
}
