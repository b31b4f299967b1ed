//! Features whose rows are sorted by code once, an order that partitions then keep.

use super::column::{Columns, even_runs};
use crate::threads::Team;
use crate::{Result, memory};

/// A group holds about this many entries, which makes it a task worth a thread's while.
const GROUP_ENTRIES: usize = 1 << 14;

/// A code in the high half and a row in the low: a plain integer, so that vectors can move it.
pub type Entry = u64;

/// The row of an entry.
#[inline(always)]
pub fn row_of(entry: Entry) -> usize {
    entry as u32 as usize
}

/// The code of an entry.
#[inline(always)]
pub fn code_of(entry: Entry) -> u32 {
    (entry >> 32) as u32
}

/// The stored rows of some features, each in order of code.
pub struct SortedLists {
    /// Each feature, with the length of its list.
    pub features: Vec<(u32, usize)>,
    /// The lists, one after another.
    pub entries: Vec<Entry>,
}

impl SortedLists {
    pub(super) fn pack(team: &Team<'_>, table: &Columns, features: &[u32]) -> Result<Vec<Self>> {
        let length = |&feature: &u32| table.column(feature).stored();
        let total: usize = features.iter().map(length).sum();
        let groups = (total / GROUP_ENTRIES).min(32 * team.size());
        team.map(even_runs(features, groups, length), |group| {
            let mut entries = memory::filled(group.iter().map(length).sum(), Entry::default())?;
            let mut start = 0;
            for &feature in group {
                team.check()?;
                let column = table.column(feature);
                let mut next = memory::filled(table.codes(feature), 0)?;
                column.for_each(|_, code| next[code as usize] += 1);
                for place in &mut next {
                    start += std::mem::replace(place, start);
                }
                column.for_each(|row, code| {
                    entries[next[code as usize]] = Entry::from(code) << 32 | Entry::from(row);
                    next[code as usize] += 1;
                });
            }
            let features = memory::collect(group.iter().map(|f| (*f, length(f))))?;
            Ok(SortedLists { features, entries })
        })
    }
}
