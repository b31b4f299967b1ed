//! A team's loops. They take trait objects, so that each of their many callers compiles its own
//! body once, and no loop. The traits have one method each, where `Fn` and `Iterator` have several.

use super::{Team, fork, lock};
use crate::{Result, memory};
use std::sync::{Mutex, PoisonError};

trait Items<T> {
    fn take_next(&mut self) -> Option<T>;
}

impl<I: Iterator> Items<I::Item> for I {
    fn take_next(&mut self) -> Option<I::Item> {
        self.next()
    }
}

trait Work<T, R>: Sync {
    fn on(&self, item: T) -> Result<R>;
}

impl<T, R, F: Fn(T) -> Result<R> + Sync> Work<T, R> for F {
    fn on(&self, item: T) -> Result<R> {
        self(item)
    }
}

/// The fewest items, and whether the caller should work through them itself.
type Plan = (usize, bool);

impl Team<'_> {
    /// Applies `work` to each item, in parallel, checking for a cancel before each. Results keep
    /// the items' order. The error is that of the first item to fail, and later ones may be skipped.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut items = items.into_iter();
        self.map_items(self.plan(items.size_hint()), &mut items, &work)
    }

    /// [`Team::map`] without results.
    pub fn for_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut items = items.into_iter();
        self.for_items(self.plan(items.size_hint()), &mut items, &work)
    }

    #[inline]
    fn plan(&self, (least, most): (usize, Option<usize>)) -> Plan {
        (least, self.pool.is_none() || most == Some(1))
    }

    #[inline(never)]
    fn map_items<T: Send, R: Send>(
        &self,
        (least, is_serial): Plan,
        items: &mut dyn Items<T>,
        work: &dyn Work<T, R>,
    ) -> Result<Vec<R>> {
        let mut results = memory::with_capacity(least)?;
        if is_serial {
            while let Some(item) = items.take_next() {
                self.start_item()?;
                memory::push(&mut results, work.on(item)?)?;
            }
            return Ok(results);
        }
        let mut slots = memory::with_capacity(least)?;
        while let Some(item) = items.take_next() {
            memory::push(&mut slots, Mutex::new((Some(item), None)))?;
        }
        self.for_indices(slots.len(), &|index: usize| {
            let mut slot = lock(&slots[index]);
            slot.1 = slot.0.take().map(|item| work.on(item)).transpose()?;
            Ok(())
        })?;
        for slot in &mut slots {
            let slot = slot.get_mut().unwrap_or_else(PoisonError::into_inner);
            if let Some(result) = slot.1.take() {
                memory::push(&mut results, result)?;
            }
        }
        Ok(results)
    }

    #[inline(never)]
    fn for_items<T: Send>(
        &self,
        (least, is_serial): Plan,
        items: &mut dyn Items<T>,
        work: &dyn Work<T, ()>,
    ) -> Result<()> {
        if is_serial {
            while let Some(item) = items.take_next() {
                self.start_item()?;
                work.on(item)?;
            }
            return Ok(());
        }
        let mut slots = memory::with_capacity(least)?;
        while let Some(item) = items.take_next() {
            memory::push(&mut slots, Mutex::new(Some(item)))?;
        }
        self.for_indices(slots.len(), &|index: usize| {
            let item = lock(&slots[index]).take();
            item.map_or(Ok(()), |item| work.on(item))
        })
    }

    #[inline(never)]
    fn for_indices(&self, len: usize, work: &dyn Work<usize, ()>) -> Result<()> {
        let work = |index| self.start_item().and_then(|()| work.on(index));
        self.run(|| fork::for_indices(self.size(), len, &work))
    }
}
