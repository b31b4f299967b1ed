//! The one order of some levels, from lists that each give a part of it.

use super::names;
use crate::{Result, memory, sort};
use foldhash::HashMap;

/// Every name of the lists, trimmed, in the only order that agrees with them all. It is `None` if
/// there is no such order, or more than one. Blank names, and repeats within a list, are skipped.
pub fn merge(lists: &[&[String]]) -> Result<Option<Vec<String>>> {
    let mut places: HashMap<&str, usize> = HashMap::default();
    // Each name, with the last list that held it.
    let mut levels: Vec<(&str, usize)> = Vec::new();
    let mut steps = Vec::new();
    for (index, list) in lists.iter().enumerate() {
        memory::reserve_entries(&mut places, list.len())?;
        memory::reserve(&mut levels, list.len())?;
        memory::reserve(&mut steps, list.len())?;
        let mut previous = None;
        for name in list.iter().map(|name| names::trim(name)) {
            if name.is_empty() {
                continue;
            }
            let place = *places.entry(name).or_insert_with(|| {
                levels.push((name, usize::MAX));
                levels.len() - 1
            });
            if std::mem::replace(&mut levels[place].1, index) != index {
                steps.extend(previous.replace(place).map(|below| (below, place)));
            }
        }
    }
    sort::by(&mut steps, &Ord::cmp);
    let mut waiting = memory::filled(levels.len(), 0_usize)?;
    steps.iter().for_each(|step| waiting[step.1] += 1);
    let mut ready = memory::collect((0..levels.len()).filter(|&place| waiting[place] == 0))?;
    let mut merged = memory::with_capacity(levels.len())?;
    while let [place] = ready[..] {
        ready.clear();
        merged.push(memory::copy_text(levels[place].0)?);
        let from = &steps[steps.partition_point(|step| step.0 < place)..];
        for &(_, above) in from.iter().take_while(|step| step.0 == place) {
            waiting[above] -= 1;
            if waiting[above] == 0 {
                ready.push(above);
            }
        }
    }
    Ok((merged.len() == levels.len()).then_some(merged))
}
