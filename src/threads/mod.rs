//! The threads of one call. They are joined before it returns, so `fork` and `dlclose` stay safe.

mod buffer_pool;
mod fork;
mod loops;
#[cfg(test)]
mod tests;
pub mod times;

pub use buffer_pool::BufferPool;

use crate::hooks::Cancel;
use crate::host::FloatMode;
use crate::{Error, Result, memory};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use times::State;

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
    let openmp = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
    let most = if times::ON { usize::MAX } else { cores };
    wanted(n_jobs, cores, &openmp).clamp(1, most.min(useful))
}

/// Job schedulers and joblib share out a machine through `OMP_NUM_THREADS`, so it caps what "every
/// core" means. It may list a count for each level of nesting.
fn wanted(n_jobs: i32, cores: usize, openmp: &str) -> usize {
    let outermost = openmp.split(',').next().unwrap_or_default();
    let cap = outermost.trim().parse().ok().filter(|&cap| cap > 0);
    let every = cap.map_or(cores, |cap| cores.min(cap));
    usize::try_from(n_jobs)
        .unwrap_or_else(|_| (every + 1).saturating_sub(n_jobs.unsigned_abs() as usize))
}

/// Locks a mutex. A panic elsewhere is already on its way to the caller, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls work that either of two paths may reach, so that its code exists once.
#[inline(never)]
fn once<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// A value on cache lines of its own, so that threads do not contend for its neighbours.
#[repr(align(128))]
struct CachePadded<T>(T);

/// Joins threads when dropped.
struct Joiner(Vec<JoinHandle<times::Totals>>);

impl Drop for Joiner {
    fn drop(&mut self) {
        for handle in self.0.drain(..) {
            // Rayon has already handed any panic to the caller.
            let _ = handle.join().map(times::joined);
        }
    }
}

/// A pool for one call, or none if the call is serial, with the call's cancel hook.
pub struct Team<'a> {
    // Declared before the joiner: dropping the pool is what tells its threads to end.
    pool: Option<rayon::ThreadPool>,
    _joiner: Joiner,
    /// Held while the pool is in use, so that one visit's standby never runs inside another's job.
    entry: Mutex<()>,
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
                // A new thread inherits the mode of the one that started it.
                FloatMode::reset();
                worker.run();
                times::totals()
            })?);
            Ok(())
        };
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let is_parallel = threads > 1 && memory::has_room_for(threads.saturating_mul(STACK_BYTES));
        let pool = is_parallel.then(|| builder.spawn_handler(start).build().ok());
        Team {
            pool: pool.flatten(),
            _joiner: joiner,
            entry: Mutex::new(()),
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
    #[inline(always)]
    pub fn run<R: Send>(&self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        match self.pool.as_ref().filter(|_| !self.inside_pool()) {
            Some(pool) => self.run_in(pool, work),
            None => once(work),
        }
    }

    /// Not inlined, so that serial work does not carry copies of its result on a stack that may be small.
    #[inline(never)]
    fn run_in<R: Send>(
        &self,
        pool: &rayon::ThreadPool,
        work: impl FnOnce() -> Result<R> + Send,
    ) -> Result<R> {
        let (mut work, mut result) = (Some(work), None);
        self.enter(pool, &mut || result = work.take().map(once));
        let result = result.ok_or_else(|| Error::Internal("a worker gave no result".into()))?;
        self.check().and(result)
    }

    fn enter(&self, pool: &rayon::ThreadPool, work: &mut (dyn FnMut() + Send)) {
        let _entry = lock(&self.entry);
        let standby = fork::Standby::new(self.size());
        // The sender is dropped when the work ends, by a panic too.
        let (working, finished) = self.cancel.map(|_| mpsc::channel::<()>()).unzip();
        let work = Mutex::new(Some((work, working)));
        times::fork(|join, start| {
            let lead = || {
                if let Some((work, _working)) = lock(&work).take() {
                    join.task(start, State::Serial, work);
                }
            };
            pool.in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| standby.join(lead));
                // The workers see a cancel through the flag, and end with that error.
                while let Some(finished) = &finished
                    && self.check().is_ok()
                    && finished.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout)
                {
                }
            });
        });
    }

    /// What comes before each item of a parallel loop.
    #[inline(never)]
    fn start_item(&self) -> Result<()> {
        self.check()?;
        memory::expect_small_allocations()
    }

    /// Works through a queue that `work` adds to. A thread takes the newest of its own items first,
    /// and the oldest of another's.
    pub fn drain<T: Send>(
        &self,
        mut queue: Vec<T>,
        work: impl Fn(T) -> Result<Vec<T>> + Sync,
    ) -> Result<()> {
        let work = |item| self.start_item().and_then(|()| work(item));
        if self.pool.is_none() {
            while let Some(item) = queue.pop() {
                memory::extend(&mut queue, work(item)?)?;
            }
            return Ok(());
        }
        self.run(|| fork::drain(queue, &work))
    }
}
