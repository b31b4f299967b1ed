//! The levels that LightGBM's Python package saves: one list for each pandas categorical column, in
//! column order, with no word of which columns those are. Ordered ones are trained as numbers.

use serde_json::Value;

use super::section::Section;
use crate::data::{Element, parse_id};
use crate::format::import::levels::Labels;
use crate::format::import::{damaged, parse, unsupported};
use crate::format::list::List;
use crate::model::{Feature, LevelId};
use crate::{Result, memory};

const REMEDY: &str = "remove the file's pandas_categorical line, and pass category codes";
/// Bounds the search for the columns, in features times lists.
const MAX_SEARCH: usize = 1 << 24;

/// What training saw in a column.
#[derive(Clone, Copy)]
struct Seen {
    categorical: bool,
    /// The fewest levels that its values need as codes; `usize::MAX` if they are not codes.
    levels: usize,
}

impl Seen {
    /// Reads an entry of `feature_infos`: `[min:max]`, `code:code:...` or `none`.
    fn new(info: &str, categorical: bool) -> Result<Self> {
        let range = info
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        let mut seen = Seen {
            categorical: categorical || (range.is_none() && info != "none"),
            levels: 0,
        };
        for word in range.unwrap_or(info).split(':').filter(|_| info != "none") {
            let value: f64 = parse("feature_infos", word)?;
            let is_code = value.fract() == 0.0 && (value >= 0.0 || range.is_none());
            seen.levels = seen.levels.max(if is_code {
                (value + 1.0) as usize
            } else {
                usize::MAX
            });
        }
        Ok(seen)
    }
}

/// How freely lists are matched to columns, from the likeliest history of a model to the least.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Every categorical feature has a list, and an ordered column's top level was seen.
    Usual,
    /// An ordered column's top level may be unseen.
    UnseenLevels,
    /// A categorical feature may also be a column of plain numbers.
    PlainCategories,
}

impl Reading {
    fn may_take(self, seen: Seen, levels: usize) -> bool {
        seen.levels == levels
            || (seen.levels < levels && (seen.categorical || self != Reading::Usual))
    }

    fn may_skip(self, seen: Seen) -> bool {
        !seen.categorical || self == Reading::PlainCategories
    }

    /// Entry `[f * (lists + 1) + l]` counts the ways to match the first `l` lists to the first `f`
    /// features, saturating.
    fn ways(self, seen: &[Seen], sizes: &[usize]) -> Result<Vec<u8>> {
        let width = sizes.len() + 1;
        let mut ways = memory::table(seen.len() + 1, width, 0_u8)?;
        ways[0] = 1;
        for (feature, &column) in seen.iter().enumerate() {
            let (before, after) = ways[feature * width..].split_at_mut(width);
            if self.may_skip(column) {
                after[..width].copy_from_slice(before);
            }
            for list in (0..sizes.len()).filter(|&list| self.may_take(column, sizes[list])) {
                after[list + 1] = after[list + 1].saturating_add(before[list]);
            }
        }
        Ok(ways)
    }
}

/// The feature of each list, if only one matching fits.
fn locate(seen: &[Seen], sizes: &[usize]) -> Result<Option<Vec<usize>>> {
    let categorical = List::of((0..seen.len()).filter(|&feature| seen[feature].categorical))?;
    let fits = |(&feature, &size): (&usize, &usize)| seen[feature].levels <= size;
    if categorical.len() == sizes.len() && categorical.iter().zip(sizes).all(fits) {
        return Ok(Some(categorical.0));
    }
    if seen.len().saturating_mul(sizes.len()) > MAX_SEARCH {
        return Ok(None);
    }
    for reading in [
        Reading::Usual,
        Reading::UnseenLevels,
        Reading::PlainCategories,
    ] {
        let ways = reading.ways(seen, sizes)?;
        match ways[ways.len() - 1] {
            0 => continue,
            1 => {}
            _ => break,
        }
        let (mut features, mut left) = (memory::filled(sizes.len(), 0)?, sizes.len());
        for feature in (0..seen.len()).rev() {
            if !(reading.may_skip(seen[feature]) && ways[feature * (sizes.len() + 1) + left] > 0) {
                left -= 1;
                features[left] = feature;
            }
        }
        return Ok(Some(features));
    }
    Ok(None)
}

fn id_of(level: &Value) -> Option<LevelId> {
    match level {
        Value::Bool(flag) => Some(u8::from(*flag).to_id()),
        _ => parse_id(&level.as_number()?.to_string()),
    }
}

fn labels(levels: &[Value]) -> Result<Labels> {
    if levels.iter().all(Value::is_string) {
        let names = levels.iter().filter_map(Value::as_str);
        Ok(Labels::Names(memory::collect(names.map(str::to_owned))?))
    } else if levels.iter().all(|level| id_of(level).is_some()) {
        Ok(Labels::Ids(memory::collect(
            levels.iter().filter_map(id_of),
        )?))
    } else {
        Err(unsupported(format_args!(
            "pandas categories that are neither all text nor all numbers; {REMEDY}"
        )))
    }
}

/// The features that were pandas categories, and their levels. `tail` is what follows the trees.
pub fn columns<'a>(
    tail: impl Iterator<Item = &'a str>,
    header: &Section<'_>,
    features: &[Feature],
) -> Result<Vec<(usize, Labels)>> {
    let (mut json, mut declared, mut in_parameters) = ("null", "", false);
    for line in tail {
        match line {
            "parameters:" => in_parameters = true,
            "end of parameters" => in_parameters = false,
            _ if in_parameters => {
                declared = line
                    .strip_prefix("[categorical_feature:")
                    .unwrap_or(declared)
            }
            _ => json = line.strip_prefix("pandas_categorical:").unwrap_or(json),
        }
    }
    if in_parameters {
        return Err(damaged("it stops before \"end of parameters\""));
    }
    let lists: Option<List<List<Value>>> = serde_json::from_str(json)
        .map_err(|error| damaged(format_args!("pandas_categorical does not parse ({error})")))?;
    let Some(lists) = lists.filter(|lists| !lists.is_empty()) else {
        return Ok(Vec::new());
    };

    let mut seen = memory::with_capacity(features.len())?;
    for (info, feature) in header.words("feature_infos")?.zip(features) {
        seen.push(Seen::new(info, feature.levels().is_some())?);
    }
    // Only the parameters tell of a categorical feature that training found no use for.
    for index in declared
        .split([',', ']'])
        .filter_map(|word| word.trim().parse::<usize>().ok())
    {
        if let Some(column) = seen.get_mut(index) {
            column.categorical = true;
        }
    }
    let sizes = memory::collect(lists.iter().map(|list| list.len()))?;
    let features = locate(&seen, &sizes)?.ok_or_else(|| {
        unsupported(format_args!(
            "pandas categories that cannot be matched to its columns for certain; {REMEDY}"
        ))
    })?;
    let mut columns = memory::with_capacity(lists.len())?;
    for (feature, list) in features.into_iter().zip(lists.iter()) {
        columns.push((feature, labels(list)?));
    }
    Ok(columns)
}
