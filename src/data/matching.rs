//! Finds the column of each of a model's features, by name.

use super::names::NameList;
use crate::model::{Kind, Schema};
use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result, memory};
use foldhash::HashMap;

const ABSENT: u32 = u32::MAX;

pub(super) fn match_names(schema: &Schema, given: &NameList) -> Result<Vec<u32>> {
    let wanted = schema.names.iter();
    let mut columns = memory::collect(wanted.map(|name| given.position(name).unwrap_or(ABSENT)))?;
    if !columns.contains(&ABSENT) {
        return Ok(columns);
    }
    let mut is_spare = memory::filled(given.as_slice().len(), true)?;
    for &col in columns.iter().filter(|&&col| col != ABSENT) {
        is_spare[col as usize] = false;
    }
    let spare = (given.as_slice().iter().map(String::as_str)).zip(0..);
    let spare = memory::collect(spare.filter(|&(_, col)| is_spare[col as usize]))?;
    let is_typed = |kind: &Kind| matches!(kind, Kind::Number | Kind::Time | Kind::Duration);
    let may_be_imported = !(schema.features.iter()).any(|feature| is_typed(&feature.kind));
    let mut rewritten = underscored(if may_be_imported { &spare } else { &[] })?;
    for (col, name) in columns.iter_mut().zip(&schema.names) {
        if *col != ABSENT {
            continue;
        }
        // Names are trimmed, so blanks that were around one have left no trace.
        let found = rewritten.remove(name.as_str());
        let cause = match found.or_else(|| rewritten.remove(name.trim_matches('_'))) {
            Some([only, ABSENT]) => {
                *col = only;
                continue;
            }
            Some(both) => {
                let [one, other] = both.map(|col| brief(&given.as_slice()[col as usize]));
                format!("which may be '{one}' or '{other}': rename one")
            }
            None => {
                let advice = did_you_mean(name, spare.iter().map(|spare| spare.0));
                format!("which the data lacks{advice}")
            }
        };
        let name = brief(name);
        return Err(Error::Data(format!(
            "the model needs a column named '{name}', {cause}"
        )));
    }
    Ok(columns)
}

/// LightGBM saves a name with `_` for each space. This gives the first two columns behind each.
fn underscored(columns: &[(&str, u32)]) -> Result<HashMap<String, [u32; 2]>> {
    let mut found: HashMap<String, [u32; 2]> = HashMap::default();
    memory::reserve_entries(&mut found, columns.len())?;
    for &(name, col) in columns {
        let mut saved = memory::copy_text(name)?;
        saved.clear();
        saved.extend(name.chars().map(|c| if c == ' ' { '_' } else { c }));
        (found.entry(saved).and_modify(|cols| cols[1] = col)).or_insert([col, ABSENT]);
    }
    Ok(found)
}
