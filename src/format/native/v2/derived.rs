//! The section "derived". Trees split on its features, so a reader cannot skip it.

use super::{decode, encode, needs_newer, wire};
use crate::format::list::List;
use crate::model::{Derived, Operation};
use crate::{Result, memory};

/// An operation's name, and its parents.
type Record<'a> = (&'a str, [u32; 2]);

pub fn write(derived: &[Derived]) -> Result<Vec<u8>> {
    let records = derived.iter().map(|it| (it.operation.name(), it.parents));
    encode(&List::<Record<'_>>::of(records)?, 0)
}

pub fn read(body: &[u8]) -> Result<Vec<Derived>> {
    let records: List<Record<'_>> = decode(body, wire())?;
    memory::try_collect(records.iter().map(|&(name, parents)| {
        let mut all = Operation::ARITHMETIC.into_iter().chain(Operation::CALENDAR);
        let known = all.find(|it| it.name() == name);
        let operation = known.ok_or_else(|| needs_newer("derived feature", name))?;
        Ok(Derived { operation, parents })
    }))
}
