//! Forking and joining inside a pool without going to sleep.
//!
//! A tree forks every few dozen microseconds. Rayon's threads doze off sooner than that, and waking
//! one takes about as long, so here a thread with nothing to do keeps looking for work instead.

use super::{Apart, lock};
use crate::Result;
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

/// Runs `work` on this thread of a pool, with the others standing by.
pub fn with_standby(work: &mut dyn FnMut()) {
    let (pending, leader) = (Pending::default(), rayon::current_thread_index());
    rayon::in_place_scope(|scope| {
        let _working = pending.ticket();
        scope.spawn_broadcast(|_, thread| {
            if Some(thread.index()) != leader {
                pending.help();
            }
        });
        work();
    });
}

/// Calls `work` with each number below `len`. Each thread starts on its own share of them, the
/// same every time, so that repeated passes over the rows find them in the same core's cache.
pub fn for_indices(threads: usize, len: usize, work: &(dyn Fn(usize) + Sync)) {
    let end_of = |shares: usize| len * shares / threads;
    let shares: Vec<_> = (0..threads)
        .map(|share| Apart((AtomicUsize::new(end_of(share)), end_of(share + 1))))
        .collect();
    let take_part = || {
        let (before, from_own) =
            shares.split_at(rayon::current_thread_index().unwrap_or(0) % threads);
        for Apart((next, end)) in from_own.iter().chain(before) {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claims.take_while(|index| index < end).for_each(work);
        }
    };
    let pending = Pending::default();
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
}

/// Works through a queue that `work` adds to.
pub fn drain<T: Send>(queue: Vec<T>, work: &(dyn Fn(T) -> Result<Vec<T>> + Sync)) -> Result<()> {
    let drain = Drain {
        work,
        pending: Pending::default(),
        outcome: Mutex::new(Ok(())),
    };
    rayon::in_place_scope(|scope| {
        drain.follow(scope, queue);
        drain.pending.help();
    });
    lock(&drain.outcome).clone()
}

struct Drain<'a, T> {
    work: &'a (dyn Fn(T) -> Result<Vec<T>> + Sync),
    pending: Pending,
    outcome: Mutex<Result<()>>,
}

impl<T: Send> Drain<'_, T> {
    /// Goes on with the last item each time, and offers the others to the pool.
    fn follow<'s>(&'s self, scope: &rayon::Scope<'s>, mut queue: Vec<T>) {
        while let Some(next) = queue.pop() {
            for item in queue.drain(..) {
                let ticket = self.pending.ticket();
                scope.spawn(move |scope| {
                    let _working = ticket;
                    self.follow(scope, vec![item]);
                });
            }
            match (self.work)(next) {
                Ok(more) => queue = more,
                Err(error) => *lock(&self.outcome) = Err(error),
            }
        }
    }
}
