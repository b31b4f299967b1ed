//! Buffers that a call's threads reuse.

use super::{CachePadded, Team, lock};
use crate::Result;
use std::sync::Mutex;

/// Buffers for reuse. A thread gets back its own where it can, since they are in its cache.
pub struct BufferPool<T>(Vec<CachePadded<Mutex<Vec<T>>>>);

impl<T> BufferPool<T> {
    /// No buffers yet, for a team's threads.
    pub fn new(team: &Team<'_>) -> Self {
        BufferPool(
            (0..team.size())
                .map(|_| CachePadded(Mutex::default()))
                .collect(),
        )
    }

    fn own(&self) -> usize {
        rayon::current_thread_index().unwrap_or(0) % self.0.len()
    }

    /// A used buffer, if there is one.
    pub fn take(&self) -> Option<T> {
        let (before, from_own) = self.0.split_at(self.own());
        let mut slots = from_own.iter().chain(before);
        slots.find_map(|slot| lock(&slot.0).pop())
    }

    /// Hands a buffer back. It is freed if there is no memory to list it.
    pub fn put(&self, buffer: T) {
        let mut own = lock(&self.0[self.own()].0);
        if own.try_reserve(1).is_ok() {
            own.push(buffer);
        }
    }

    /// Lends this thread's own buffer, making one if need be. It is dropped if `work` fails.
    pub fn lend<R>(
        &self,
        make: impl FnOnce() -> Result<T>,
        work: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let used = lock(&self.0[self.own()].0).pop();
        let mut buffer = used.map_or_else(make, Ok)?;
        let result = work(&mut buffer)?;
        self.put(buffer);
        Ok(result)
    }
}
