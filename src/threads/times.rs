//! Where a call's CPU time goes, for judging how it would scale on more cores than are at hand.
//!
//! With the cargo feature `thread-times`, each C call that starts threads writes a line of JSON to
//! stderr; tests/README.md describes it. Without the feature, all of this compiles to nothing.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Whether the feature is on.
pub const ON: bool = cfg!(feature = "thread-times");

/// What a thread is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Spinning, yielding, napping, or handing out jobs.
    Waiting,
    /// Work that no other thread can share.
    Serial,
    /// One of several items that may run side by side.
    Parallel,
}

/// One thread's CPU nanoseconds in each state.
pub type Totals = [u64; 3];

#[derive(Clone, Copy)]
struct Account {
    state: State,
    since: u64,
    totals: Totals,
    /// The longest chain of work, on any threads, that leads to this point.
    path: u64,
}

const NEW_ACCOUNT: Account = Account {
    state: State::Waiting,
    since: 0,
    totals: [0; 3],
    path: 0,
};

thread_local! {
    static ACCOUNT: Cell<Account> = const { Cell::new(NEW_ACCOUNT) };
    /// The totals of the workers that this thread has joined.
    static JOINED: RefCell<Vec<Totals>> = const { RefCell::new(Vec::new()) };
}

#[cfg(feature = "thread-times")]
#[allow(unsafe_code)]
fn cpu_nanoseconds() -> u64 {
    // SAFETY: a time is plain numbers.
    unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }
}

#[cfg(not(feature = "thread-times"))]
fn cpu_nanoseconds() -> u64 {
    0
}

/// Brings this thread's account up to date, changes it, and returns it as it was before the change.
#[inline]
fn update(change: impl FnOnce(&mut Account)) -> Account {
    if !ON {
        return NEW_ACCOUNT;
    }
    let (mut account, now) = (ACCOUNT.get(), cpu_nanoseconds());
    let spent = now - std::mem::replace(&mut account.since, now);
    account.totals[account.state as usize] += spent;
    account.path += u64::from(account.state != State::Waiting) * spent;
    let before = account;
    change(&mut account);
    ACCOUNT.set(account);
    before
}

/// A point from which tasks start.
#[derive(Clone, Copy)]
pub struct Start(u64);

/// The point that this thread has reached.
#[inline]
pub fn now() -> Start {
    Start(update(|_| ()).path)
}

/// Where tasks meet again.
pub struct Join(AtomicU64);

impl Join {
    /// Runs `work` as a task that began at `start`.
    #[inline]
    pub fn task<R>(&self, start: Start, state: State, work: impl FnOnce() -> R) -> R {
        let outer = update(|account| (account.state, account.path) = (state, start.0));
        let result = work();
        let inner = update(|account| (account.state, account.path) = (outer.state, outer.path));
        if ON {
            self.0.fetch_max(inner.path, Relaxed);
        }
        result
    }
}

/// Runs `fork`, in which all but the tasks counts as waiting.
#[inline]
pub fn fork<R>(fork: impl FnOnce(&Join, Start) -> R) -> R {
    let before = update(|account| account.state = State::Waiting);
    let join = Join(AtomicU64::new(before.path));
    let result = fork(&join, Start(before.path));
    update(|account| (account.state, account.path) = (before.state, join.0.into_inner()));
    result
}

/// This thread's totals so far.
pub fn totals() -> Totals {
    update(|_| ()).totals
}

/// Notes the totals of a worker that has ended.
pub fn joined(worker: Totals) {
    if ON {
        JOINED.with_borrow_mut(|joined| joined.push(worker));
    }
}

/// Runs a whole call, and reports on it if it started threads.
#[inline(always)]
pub fn report<R>(call: impl FnOnce() -> R) -> R {
    if !ON {
        return call();
    }
    let (outer_workers, before) = (
        JOINED.take(),
        update(|account| account.state = State::Serial),
    );
    let result = call();
    let after = update(|account| account.state = before.state);
    let workers = JOINED.replace(outer_workers);
    if !workers.is_empty() {
        let caller: Totals =
            std::array::from_fn(|state| after.totals[state] - before.totals[state]);
        let seconds = |state: State| -> Vec<f64> {
            let threads = [&caller].into_iter().chain(&workers);
            threads
                .map(|totals| totals[state as usize] as f64 / 1e9)
                .collect()
        };
        let line = serde_json::json!({
            "serial": seconds(State::Serial),
            "parallel": seconds(State::Parallel),
            "waiting": seconds(State::Waiting),
            "critical_path": (after.path - before.path) as f64 / 1e9,
        });
        let _ = writeln!(std::io::stderr(), "gboost thread-times: {line}");
    }
    result
}
