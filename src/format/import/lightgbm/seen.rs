//! What a LightGBM file tells of the values in each training column.

use super::section::Section;
use super::tail::Tail;
use crate::format::import::parse;
use crate::model::{Rule, Tree};
use crate::{Result, memory};

#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub is_categorical: bool,
    /// Whether some value cannot be a category code.
    pub has_other_values: bool,
    /// One more than the highest code.
    pub end: usize,
    /// The number of distinct codes, at most. It is 0 if training had no use for the column.
    pub codes: usize,
}

impl Seen {
    /// Reads an entry of `feature_infos`: `[min:max]`, `code:code:...` or `none`.
    fn new(info: &str) -> Result<Self> {
        let mut seen = Seen::default();
        if info == "none" {
            return Ok(seen);
        }
        let range = info
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        seen.is_categorical = range.is_none();
        let mut least = usize::MAX;
        for word in range.unwrap_or(info).split(':') {
            let value: f64 = parse("feature_infos", word)?;
            if value >= 0.0 && value.fract() == 0.0 {
                seen.end = seen.end.max((value + 1.0) as usize);
                seen.codes += 1;
                least = least.min(value as usize);
            } else {
                // Among categories, -1 stands for missing.
                seen.has_other_values |= range.is_some();
            }
        }
        if range.is_some() {
            seen.codes = seen.end.saturating_sub(least);
        }
        Ok(seen)
    }
}

pub fn read(
    features: usize,
    header: &Section<'_>,
    tail: &Tail<'_>,
    trees: &[Tree],
) -> Result<Vec<Seen>> {
    let mut seen = memory::filled(features, Seen::default())?;
    let infos = header.words("feature_infos").into_iter().flatten();
    for (column, info) in seen.iter_mut().zip(infos) {
        *column = Seen::new(info)?;
    }
    // Only the parameters tell of a categorical feature that training had no use for.
    let declared = tail.parameter("categorical_feature").unwrap_or_default();
    for index in declared
        .split(',')
        .filter_map(|word| word.trim().parse::<usize>().ok())
    {
        if let Some(column) = seen.get_mut(index) {
            column.is_categorical |= column.codes == 0 && !column.has_other_values;
        }
    }
    let nodes = trees.iter().flat_map(|tree| &tree.nodes);
    for split in nodes.flat_map(|node| &node.split) {
        match (seen.get_mut(split.feature as usize), &split.rule) {
            (Some(column), Rule::Levels(_)) => column.is_categorical = true,
            // A threshold is halfway between two values, give or take rounding.
            (Some(column), Rule::AtMost(threshold)) => {
                let twice = 2.0 * threshold;
                column.has_other_values |= (twice - twice.round()).abs() > 1e-6;
            }
            (None, _) => {}
        }
    }
    Ok(seen)
}
