//! Forking and joining inside a pool without going to sleep.
//!
//! A tree forks every few dozen microseconds. Rayon's threads doze off sooner than that, and waking
//! one takes about as long, so here a thread with nothing to do keeps looking for work instead.

use super::times::{self, State};
use super::{CachePadded, lock};
use crate::{Error, Result, memory};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// Looks for work before a thread starts to offer its core to others, and before it starts to nap.
const SPINS: u32 = 64;
const YIELDS: u32 = 4096;
const NAP: Duration = Duration::from_micros(100);
/// A thread waiting this many times over runs only its own jobs, which bounds its stack.
const MAX_NESTING: u32 = 16;

thread_local! {
    static NESTING: Cell<u32> = const { Cell::new(0) };
}

/// Counts unfinished jobs.
#[derive(Default)]
struct Pending(AtomicUsize);

/// One unfinished job, until it is dropped: by a panic too.
struct Ticket<'a>(&'a Pending);

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::Release);
    }
}

impl Pending {
    fn ticket(&self) -> Ticket<'_> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ticket(self)
    }

    /// Runs the pool's jobs until none of these is left.
    fn help(&self) {
        let nesting = NESTING.replace(NESTING.get() + 1);
        let mut idle = 0u32;
        while self.0.load(Ordering::Acquire) > 0 {
            let found = if nesting < MAX_NESTING {
                rayon::yield_now()
            } else {
                rayon::yield_local()
            };
            idle = if found == Some(rayon::Yield::Executed) {
                0
            } else {
                idle.saturating_add(1)
            };
            match idle {
                0 => {}
                1..SPINS => std::hint::spin_loop(),
                SPINS..YIELDS => std::thread::yield_now(),
                YIELDS.. => std::thread::sleep(NAP),
            }
        }
        NESTING.set(nesting);
    }
}

/// One visit to a pool. Every thread calls [`Standby::join`], and then one leads while the others
/// stand by for its jobs.
pub struct Standby {
    absent: AtomicUsize,
    leader: Pending,
}

impl Standby {
    /// For a pool of `threads`.
    pub fn new(threads: usize) -> Self {
        Standby {
            absent: AtomicUsize::new(threads),
            leader: Pending(AtomicUsize::new(1)),
        }
    }

    /// The last thread to join leads, so that no job exists before all have joined. A thread that
    /// took a job first would join inside it, and wait there for a leader that waits for the job.
    pub fn join(&self, lead: impl FnOnce()) {
        pause();
        if self.absent.fetch_sub(1, Ordering::AcqRel) == 1 {
            let _working = Ticket(&self.leader);
            lead();
        } else {
            self.leader.help();
        }
    }
}

/// Tests stall a thread here, as if it had lost its core.
fn pause() {
    #[cfg(test)]
    super::tests::pause();
}

/// The first error of some jobs, in the jobs' own order.
struct FirstError {
    index: AtomicUsize,
    error: Mutex<Option<Error>>,
}

impl FirstError {
    fn new() -> Self {
        FirstError {
            index: AtomicUsize::new(usize::MAX),
            error: Mutex::new(None),
        }
    }

    /// Runs a job, unless one that comes no later has failed.
    fn run(&self, index: usize, job: impl FnOnce() -> Result<()>) {
        if index < self.index.load(Ordering::Relaxed)
            && let Err(error) = job()
        {
            let mut first = lock(&self.error);
            if index < self.index.fetch_min(index, Ordering::Relaxed) {
                *first = Some(error);
            }
        }
    }

    fn outcome(&self) -> Result<()> {
        lock(&self.error).take().map_or(Ok(()), Err)
    }
}

/// Calls `work` with each number below `len`. Each thread starts on its own share of them, the
/// same every time, so that repeated passes over the rows find them in the same core's cache.
pub fn for_indices(
    threads: usize,
    len: usize,
    work: &(dyn Fn(usize) -> Result<()> + Sync),
) -> Result<()> {
    let end_of = |shares: usize| len * shares / threads;
    let shares =
        (0..threads).map(|share| CachePadded((AtomicUsize::new(end_of(share)), end_of(share + 1))));
    let (shares, pending, first_error) = (
        memory::collect(shares)?,
        Pending::default(),
        FirstError::new(),
    );
    times::fork(|join, start| {
        let take_part = || {
            let (before, from_own) =
                shares.split_at(rayon::current_thread_index().unwrap_or(0) % threads);
            for CachePadded((next, end)) in from_own.iter().chain(before) {
                let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for index in claims.take_while(|index| index < end) {
                    pause();
                    first_error.run(index, || join.task(start, State::Parallel, || work(index)));
                }
            }
        };
        rayon::in_place_scope(|scope| {
            for _ in 1..threads.min(len) {
                let ticket = pending.ticket();
                scope.spawn(|_| {
                    let _working = ticket;
                    take_part();
                });
            }
            take_part();
            pending.help();
        });
    });
    first_error.outcome()
}

/// Works through a queue that `work` adds to, until it is empty or an item fails.
pub fn drain<T: Send>(queue: Vec<T>, work: &(dyn Fn(T) -> Result<Vec<T>> + Sync)) -> Result<()> {
    times::fork(|join, start| {
        let drain = Drain {
            work,
            join,
            pending: Pending::default(),
            first_error: FirstError::new(),
        };
        rayon::in_place_scope(|scope| {
            drain.follow(scope, queue, start);
            drain.pending.help();
        });
        drain.first_error.outcome()
    })
}

struct Drain<'a, T> {
    work: &'a (dyn Fn(T) -> Result<Vec<T>> + Sync),
    join: &'a times::Join,
    pending: Pending,
    first_error: FirstError,
}

impl<T: Send> Drain<'_, T> {
    /// Goes on with the last item each time, and offers the others to the pool.
    fn follow<'s>(&'s self, scope: &rayon::Scope<'s>, mut queue: Vec<T>, start: times::Start) {
        self.join.task(start, State::Parallel, || {
            while !queue.is_empty() {
                // Items have no order, so any failure ends them all.
                let mut items = std::mem::take(&mut queue);
                self.first_error.run(0, || {
                    self.offer_all_but_last(scope, &mut items)?;
                    pause();
                    queue = items.pop().map_or(Ok(Vec::new()), self.work)?;
                    Ok(())
                });
            }
        });
    }

    /// Offers them by halves, since rayon would abort if its queue of jobs could not grow.
    fn offer_all_but_last<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        items: &mut Vec<T>,
    ) -> Result<()> {
        while items.len() > 1 {
            let older = memory::collect(items.drain(..items.len() / 2))?;
            let (ticket, start) = (self.pending.ticket(), times::now());
            scope.spawn(move |scope| {
                let _working = ticket;
                self.follow(scope, older, start);
            });
        }
        Ok(())
    }
}
