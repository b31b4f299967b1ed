//! Turns the codes that another library's trees split on into the levels of the original table.

use super::json::Scalar;
use super::{damaged, owned, unsupported};
use crate::data::id_text;
use crate::model::{Feature, Kind, LevelId, Levels, Rule, Split, Tree};
use crate::{Result, memory, sort};

const MAX_LISTED_CODES: usize = 1 << 24;

/// Bounds the codes in splits that have to list more of them than the file does.
#[derive(Default)]
pub struct Budget(usize);

impl Budget {
    pub fn spend(&mut self, codes: usize) -> Result<()> {
        self.0 += codes;
        if self.0 > MAX_LISTED_CODES {
            return Err(unsupported(format_args!(
                "splits that would list more than {MAX_LISTED_CODES} levels in all"
            )));
        }
        Ok(())
    }
}

/// A column's levels, in the order of the other library's codes.
pub enum Labels {
    Names(Vec<String>),
    Ids(Vec<LevelId>),
}

impl Labels {
    /// Numbers if all are, and otherwise each value as Python prints it.
    pub fn of(values: &[Scalar]) -> Result<Self> {
        if values.iter().all(|value| value.id().is_some()) {
            return memory::collect(values.iter().filter_map(Scalar::id)).map(Labels::Ids);
        }
        let name = |value: &Scalar| match value {
            Scalar::Text(text) => owned(text),
            Scalar::Number(id) => owned(&id_text(*id)),
            Scalar::Flag(flag) => owned(if *flag { "True" } else { "False" }),
            Scalar::Missing => Err(damaged("a level or class is null")),
        };
        memory::try_collect(values.iter().map(name)).map(Labels::Names)
    }

    pub fn count(&self) -> usize {
        match self {
            Labels::Names(names) => names.len(),
            Labels::Ids(ids) => ids.len(),
        }
    }
}

/// Our levels, and our code for each of theirs.
fn recode(labels: Labels) -> Result<(Levels, Vec<u32>)> {
    match labels {
        Labels::Names(names) => {
            let codes = memory::collect(0..names.len() as u32)?;
            Ok((Levels::Names(names), codes))
        }
        Labels::Ids(ids) => {
            let mut order = memory::collect(ids.into_iter().enumerate())?;
            sort::by(&mut order, &|(_, a), (_, b)| a.total_cmp(b));
            let mut codes = memory::filled(order.len(), 0)?;
            for (ours, &(theirs, _)) in order.iter().enumerate() {
                codes[theirs] = ours as u32;
            }
            Ok((
                Levels::Ids(memory::collect(order.iter().map(|&(_, id)| id))?),
                codes,
            ))
        }
    }
}

/// Our codes of the levels that go left.
fn left_codes(split: &Split, ours: &[u32], zero_is_missing: bool) -> Result<Box<[u32]>> {
    let mut left = match &split.rule {
        Rule::Levels(codes) => memory::collect(
            codes
                .iter()
                .filter_map(|&code| ours.get(code as usize).copied()),
        )?,
        Rule::AtMost(_) => {
            let goes_left = |&code: &usize| match code {
                0 if zero_is_missing => split.missing_left,
                _ => split.goes_left(code as f64),
            };
            memory::collect((0..ours.len()).filter(goes_left).map(|code| ours[code]))?
        }
    };
    left.sort_unstable();
    Ok(left.into())
}

/// Gives the listed features their levels, and rewrites the splits on them.
pub fn attach(
    columns: Vec<(usize, Labels)>,
    features: &mut [Feature],
    trees: &mut [Tree],
) -> Result<()> {
    let mut recodings = memory::with_capacity(columns.len())?;
    for (index, labels) in columns {
        let (levels, codes) = recode(labels)?;
        let feature = &mut features[index];
        // Thresholds on their codes can stay if those are ours too, and none is missing.
        if feature.kind == Kind::Untyped && codes.is_sorted() && !feature.zero_is_missing {
            feature.kind = Kind::Ordered(levels);
            continue;
        }
        recodings.push((index, codes, feature.zero_is_missing));
        *feature = Feature {
            kind: Kind::Categorical(levels),
            zero_is_missing: false,
        };
    }
    sort::by_key(&mut recodings, |recoding| recoding.0);

    let mut budget = Budget::default();
    for split in trees
        .iter_mut()
        .flat_map(|tree| &mut tree.nodes)
        .flat_map(|node| &mut node.split)
    {
        let feature = split.feature as usize;
        let Ok(found) = recodings.binary_search_by_key(&feature, |recoding| recoding.0) else {
            continue;
        };
        let (_, ours, zero_is_missing) = &recodings[found];
        if let Rule::AtMost(_) = split.rule {
            budget.spend(ours.len())?;
        }
        split.rule = Rule::Levels(left_codes(split, ours, *zero_is_missing)?);
    }
    Ok(())
}
