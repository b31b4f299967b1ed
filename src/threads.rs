//! The threads of one call. They are joined before it returns, so `fork` and `dlclose` stay safe.

use crate::hooks::Cancel;
use crate::{Error, Result};
use rayon::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(10);
const STACK_BYTES: usize = 4 << 20;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread belongs to a [`Team`].
pub fn is_worker() -> bool {
    IS_WORKER.get()
}

/// How many threads to use for `n_jobs` (-1 is every core, -2 all but one) on work that keeps at
/// most `useful` busy. Counting cores is slow, so small work skips it.
pub fn count(n_jobs: i32, useful: usize) -> usize {
    if n_jobs == 1 || useful <= 1 {
        return 1;
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let wanted = usize::try_from(n_jobs)
        .unwrap_or_else(|_| (cores + 1).saturating_sub(n_jobs.unsigned_abs() as usize));
    wanted.clamp(1, cores.min(useful))
}

/// Locks a mutex. A panic elsewhere is already on its way to the caller, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Joins threads when dropped.
struct Joiner(Vec<JoinHandle<()>>);

impl Drop for Joiner {
    fn drop(&mut self) {
        for handle in self.0.drain(..) {
            // Rayon has already handed any panic to the caller.
            let _ = handle.join();
        }
    }
}

/// A pool for one call, or none if the call is serial, with the call's cancel hook.
pub struct Team<'a> {
    // Declared before the joiner: dropping the pool is what tells its threads to end.
    pool: Option<rayon::ThreadPool>,
    _joiner: Joiner,
    cancel: Cancel<'a>,
    cancelled: AtomicBool,
    last_poll: Mutex<Option<Instant>>,
}

impl<'a> Team<'a> {
    /// Starts `threads` threads. With one, or if they cannot start, work runs on the caller.
    pub fn new(threads: usize, cancel: Cancel<'a>) -> Self {
        let mut joiner = Joiner(Vec::new());
        let start = |worker: rayon::ThreadBuilder| {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            joiner.0.push(builder.spawn(|| {
                IS_WORKER.set(true);
                worker.run();
            })?);
            Ok(())
        };
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let pool = (threads > 1).then(|| builder.spawn_handler(start).build().ok());
        Team {
            pool: pool.flatten(),
            _joiner: joiner,
            cancel,
            cancelled: AtomicBool::new(false),
            last_poll: Mutex::new(None),
        }
    }

    /// The number of threads that share the work.
    pub fn size(&self) -> usize {
        let pool = self.pool.as_ref();
        pool.map_or(1, rayon::ThreadPool::current_num_threads)
    }

    fn inside_pool(&self) -> bool {
        let pool = self.pool.as_ref();
        pool.is_some_and(|pool| pool.current_thread_index().is_some())
    }

    /// Fails once the call is cancelled. Long loops call this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if let Some(cancel) = self.cancel
            && !self.inside_pool()
            && !self.cancelled.load(Relaxed)
        {
            let mut last_poll = lock(&self.last_poll);
            if last_poll.is_none_or(|time| time.elapsed() >= POLL_INTERVAL) {
                self.cancelled.store(cancel(), Relaxed);
                *last_poll = Some(Instant::now());
            }
        }
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    /// Runs `work` inside the pool, where forking is cheap, while the caller polls for a cancel.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        let Some(pool) = self.pool.as_ref().filter(|_| !self.inside_pool()) else {
            return work();
        };
        if self.cancel.is_none() {
            return pool.install(work);
        }
        let (sender, receiver) = mpsc::channel();
        let outcome = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                // The workers see a cancel through the flag, and end with that error.
                let _ = self.check();
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    outcome => break outcome,
                }
            }
        });
        let result = outcome.map_err(|_| Error::Internal("a worker gave no result".into()))?;
        self.check().and(result)
    }

    /// Applies `work` to each item, in parallel, checking for a cancel before each. Results keep
    /// the items' order, and the error is that of the first item to fail.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let work = |item| self.check().and_then(|()| work(item));
        let items = items.into_iter();
        if self.pool.is_none() || items.size_hint().1 == Some(1) {
            return items.map(work).collect();
        }
        let slots: Vec<_> = items.map(|item| Mutex::new((Some(item), None))).collect();
        self.for_indices(slots.len(), &|index| {
            let mut slot = lock(&slots[index]);
            slot.1 = slot.0.take().map(work);
        })?;
        slots
            .iter()
            .filter_map(|slot| lock(slot).1.take())
            .collect()
    }

    /// Not generic, so that rayon's machinery is compiled once.
    fn for_indices(&self, len: usize, work: &(dyn Fn(usize) + Sync)) -> Result<()> {
        self.run(|| {
            (0..len).into_par_iter().with_max_len(1).for_each(work);
            Ok(())
        })
    }

    /// Works through a queue that `work` adds to. A thread takes the newest of its own items first,
    /// and the oldest of another's.
    pub fn drain<T: Send>(
        &self,
        mut queue: Vec<T>,
        work: impl Fn(T) -> Result<Vec<T>> + Sync,
    ) -> Result<()> {
        let work = |item| self.check().and_then(|()| work(item));
        if self.pool.is_none() {
            while let Some(item) = queue.pop() {
                queue.extend(work(item)?);
            }
            return Ok(());
        }
        let outcome = Mutex::new(Ok(()));
        self.run(|| {
            rayon::scope(|scope| drain_into(scope, queue, &work, &outcome));
            lock(&outcome).clone()
        })
    }

    /// [`Team::map`] without results.
    pub fn for_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map(items, work).map(drop)
    }
}

fn drain_into<'s, T: Send + 's>(
    scope: &rayon::Scope<'s>,
    mut queue: Vec<T>,
    work: &'s (dyn Fn(T) -> Result<Vec<T>> + Sync),
    outcome: &'s Mutex<Result<()>>,
) {
    while let Some(next) = queue.pop() {
        for item in queue.drain(..) {
            scope.spawn(move |scope| drain_into(scope, vec![item], work, outcome));
        }
        match work(next) {
            Ok(more) => queue = more,
            Err(error) => *lock(outcome) = Err(error),
        }
    }
}

/// Buffers for reuse. A thread gets back its own where it can, since they are in its cache.
pub struct Shelf<T>(Vec<Mutex<Vec<T>>>);

impl<T> Shelf<T> {
    /// An empty shelf for a team's threads.
    pub fn new(team: &Team<'_>) -> Self {
        Shelf((0..team.size()).map(|_| Mutex::default()).collect())
    }

    fn own(&self) -> usize {
        rayon::current_thread_index().unwrap_or(0) % self.0.len()
    }

    /// A used buffer, if there is one.
    pub fn take(&self) -> Option<T> {
        let (before, from_own) = self.0.split_at(self.own());
        let mut slots = from_own.iter().chain(before);
        slots.find_map(|slot| lock(slot).pop())
    }

    /// Hands a buffer back.
    pub fn put(&self, buffer: T) {
        lock(&self.0[self.own()]).push(buffer);
    }

    /// Lends this thread's own buffer, making one if need be. It is dropped if `work` fails.
    pub fn lend<R>(
        &self,
        make: impl FnOnce() -> Result<T>,
        work: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let used = lock(&self.0[self.own()]).pop();
        let mut buffer = used.map_or_else(make, Ok)?;
        let result = work(&mut buffer)?;
        self.put(buffer);
        Ok(result)
    }
}
