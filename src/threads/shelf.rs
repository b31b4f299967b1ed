//! Buffers that a call's threads reuse.

use super::{Apart, Team, lock};
use crate::Result;
use std::sync::Mutex;

/// Buffers for reuse. A thread gets back its own where it can, since they are in its cache.
pub struct Shelf<T>(Vec<Apart<Mutex<Vec<T>>>>);

impl<T> Shelf<T> {
    /// An empty shelf for a team's threads.
    pub fn new(team: &Team<'_>) -> Self {
        Shelf((0..team.size()).map(|_| Apart(Mutex::default())).collect())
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

    /// Hands a buffer back.
    pub fn put(&self, buffer: T) {
        lock(&self.0[self.own()].0).push(buffer);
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
