//! The levels that LightGBM's Python package saves: one list for each pandas categorical column, in
//! column order, with no word of which columns those are. Ordered ones are trained as numbers, and
//! plain numbers can be trained as categories, so several matchings may fit.
//!
//! A matching costs 1 for each unusual thing that it supposes, and the cheapest must win clearly.
//! A data frame can never be scored by a wrong one: it would have levels where the model has none.

use super::seen::Seen;
use crate::data::{Element, parse_id};
use crate::format::import::json::{self, Scalar};
use crate::format::import::levels::Labels;
use crate::format::import::{damaged, unsupported};
use crate::format::list::List;
use crate::{Error, Result, memory};

/// Bounds the search, in lists times columns that may go without one.
const MAX_SEARCH: usize = 1 << 24;
const IMPOSSIBLE: u32 = u32::MAX;

fn unsure(what: impl std::fmt::Display) -> Error {
    unsupported(format_args!(
        "pandas categories that {what}, as LightGBM does not save which columns they belong to; \
         remove the file's pandas_categorical line, and pass category codes"
    ))
}

/// The cost of supposing that a column had these levels.
fn cost_with(seen: Seen, labels: &Labels) -> u32 {
    let unseen = labels.count().saturating_sub(seen.codes);
    // Columns of 0 and 1 are everywhere, and few are ordered names of which only two occur.
    let is_flag = seen.codes <= 2 && matches!(labels, Labels::Names(_));
    match unseen {
        _ if seen.end > labels.count() => IMPOSSIBLE,
        0 => 0,
        _ if seen.is_categorical => u32::from(seen.codes > 0),
        1 if seen.codes == 0 => 1,
        1 | 2 if unseen < seen.codes && !is_flag => 1,
        _ => 2,
    }
}

/// The cost of supposing that a column held plain numbers.
fn cost_without(seen: Seen) -> u32 {
    seen.is_categorical.into()
}

/// The lead that a column needs over the next best for these levels. It is less where a mistake
/// could not change the meaning of any number.
fn lead_needed(seen: Seen, labels: &Labels) -> u32 {
    let keeps_numbers = match labels {
        Labels::Names(names) => names.iter().all(|name| parse_id(name).is_none()),
        Labels::Ids(ids) => (0_u32..).zip(ids).all(|(code, id)| code.to_id() == *id),
    };
    if seen.is_categorical && keeps_numbers {
        1
    } else {
        2
    }
}

/// The feature of each list.
fn locate(lists: &[Labels], seen: &[Seen], names: &[&str]) -> Result<Vec<usize>> {
    let features = List::of((0..seen.len()).filter(|&index| !seen[index].has_other_values))?;
    let no_fit = || unsure("fit none of its columns");
    // List l goes with features[l + s], where s of the features before it have none.
    let width = features.len().checked_sub(lists.len()).ok_or_else(no_fit)? + 1;
    if width.saturating_mul(lists.len()) > MAX_SEARCH {
        return Err(unsure("could go with too many columns"));
    }
    let column = |list: usize, skipped: usize| seen[features[list + skipped]];

    // The least cost of all that comes from list l and features[l + s] on.
    let mut after = memory::table(lists.len() + 1, width, IMPOSSIBLE)?;
    after[(lists.len() + 1) * width - 1] = 0;
    for at in (0..after.len() - 1).rev() {
        let (list, skipped) = (at / width, at % width);
        let seen = column(list, skipped);
        if let Some(labels) = lists.get(list) {
            after[at] = after[at + width].saturating_add(cost_with(seen, labels));
        }
        if skipped + 1 < width {
            after[at] = after[at].min(after[at + 1].saturating_add(cost_without(seen)));
        }
    }
    let least = after[0];
    if least == IMPOSSIBLE {
        return Err(no_fit());
    }

    // The least cost of all up to the current list, for each column that it may go with.
    let mut before = memory::filled(width, IMPOSSIBLE)?;
    before[0] = 0;
    let mut found = memory::with_capacity(lists.len())?;
    for (list, labels) in lists.iter().enumerate() {
        let (mut skipping, mut best, mut second) = (IMPOSSIBLE, (IMPOSSIBLE, 0), (IMPOSSIBLE, 0));
        for (skipped, cost) in before.iter_mut().enumerate() {
            let (seen, so_far) = (column(list, skipped), skipping.min(*cost));
            skipping = so_far.saturating_add(cost_without(seen));
            *cost = so_far.saturating_add(cost_with(seen, labels));
            let total = cost.saturating_add(after[(list + 1) * width + skipped]);
            let candidate = (total, features[list + skipped]);
            (best, second) = (best.min(candidate), second.min(best.max(candidate)));
        }
        if second.0 - least < lead_needed(seen[best.1], labels) {
            let (one, other) = (names[best.1], names[second.1]);
            return Err(unsure(format_args!(
                "fit both '{one:.40}' and '{other:.40}'"
            )));
        }
        found.push(best.1);
    }
    Ok(found)
}

/// The features that were pandas categories, and their levels.
pub fn columns(json: &str, seen: &[Seen], names: &[&str]) -> Result<Vec<(usize, Labels)>> {
    let fault = |why: &str| damaged(format_args!("pandas_categorical does not parse ({why})"));
    let saved: Option<List<List<Scalar>>> = json::read(json.as_bytes(), fault)?;
    let lists = memory::try_collect(
        saved
            .unwrap_or_default()
            .iter()
            .map(|list| Labels::of(list)),
    )?;
    if lists.is_empty() {
        return Ok(Vec::new());
    }
    memory::collect(locate(&lists, seen, names)?.into_iter().zip(lists))
}
