//! Turns the codes that another library's trees split on into the levels of the original table.

use super::unsupported;
use crate::model::{Feature, LevelId, Levels, Rule, Split, Tree};
use crate::{Result, memory};

/// A threshold on an ordered column becomes a list of levels, which is larger than the file.
const MAX_LISTED_CODES: usize = 1 << 24;

/// A column's levels, in the order of the other library's codes.
pub enum Labels {
    Names(Vec<String>),
    Ids(Vec<LevelId>),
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
            order.sort_unstable_by(|(_, a), (_, b)| {
                a.nearest.total_cmp(&b.nearest).then(a.rest.cmp(&b.rest))
            });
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
        recodings.push((index, codes, features[index].zero_is_missing));
        features[index] = Feature {
            kind: crate::model::Kind::Categorical(levels),
            zero_is_missing: false,
        };
    }
    recodings.sort_unstable_by_key(|recoding| recoding.0);

    let mut listed = 0;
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
            listed += ours.len();
        }
        if listed > MAX_LISTED_CODES {
            return Err(unsupported(format_args!(
                "ordered pandas categories whose levels times splits exceed {MAX_LISTED_CODES}"
            )));
        }
        split.rule = Rule::Levels(left_codes(split, ours, *zero_is_missing)?);
    }
    Ok(())
}
