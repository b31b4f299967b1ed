//! An allocator that fails on request, and two ways to fail each large allocation of a call.

use gboost::ffi::{GB_ERROR_MEMORY, GB_OK, gb_status};
use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Tables here have more rows, columns or leaves than this, or at least a quarter as many.
const LARGE: usize = 32 << 10;
/// A child's exit code if the call kept a large allocation. Other codes are its status.
const LEAKED: i32 = 100;

/// Large allocations that are alive.
static ALIVE: AtomicIsize = AtomicIsize::new(0);
/// Large allocations, on any thread, until one fails. Below 0, none does.
static COUNTDOWN: AtomicIsize = AtomicIsize::new(-1);

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Idle,
    /// Forks at each large allocation, and waits for the child.
    Parent,
    /// Has had its allocation fail.
    Child,
}

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Idle) };
    static FORKS: Cell<usize> = const { Cell::new(0) };
    /// For each place whose failure went wrong: how, and the largest size.
    static FAULTS: RefCell<BTreeMap<String, usize>> = const { RefCell::new(BTreeMap::new()) };
}

struct Failing;

#[global_allocator]
static ALLOCATOR: Failing = Failing;

// SAFETY: it is the system's allocator, but for returning null more often.
unsafe impl GlobalAlloc for Failing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if should_fail(layout.size()) {
            return null_mut();
        }
        note(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > layout.size() && should_fail(size) {
            return null_mut();
        }
        note(layout.size(), size);
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        note(layout.size(), 0);
        unsafe { System.dealloc(old, layout) }
    }
}

fn note(old: usize, new: usize) {
    if (old >= LARGE) != (new >= LARGE) {
        ALIVE.fetch_add(if new >= LARGE { 1 } else { -1 }, SeqCst);
    }
}

fn should_fail(size: usize) -> bool {
    size >= LARGE
        && (COUNTDOWN.fetch_sub(1, SeqCst) == 0 || ROLE.get() == Role::Parent && fork(size))
}

/// True in the child. The parent notes how the child ended, and goes on with its memory.
fn fork(size: usize) -> bool {
    let mut status = 0;
    // SAFETY: the child uses only malloc, which is ready for a fork, and this thread's own data.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            ROLE.set(Role::Child);
            // An abort should leave no message, backtrace or core file, and a hang should end.
            libc::dup2(libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY), 2);
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::alarm(600);
            return true;
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    FORKS.set(FORKS.get() + 1);
    let fault = match libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)) {
        Some(GB_ERROR_MEMORY) => return false,
        Some(LEAKED) => "leaks".into(),
        Some(status) => format!("gives status {status}"),
        None => format!("dies of signal {}", libc::WTERMSIG(status)),
    };
    // Reading the program's symbols takes large allocations, and keeps them.
    let alive = ALIVE.load(SeqCst);
    ROLE.set(Role::Idle);
    FAULTS.with_borrow_mut(|faults| {
        let largest = faults.entry(format!("{fault} in {}", place())).or_default();
        *largest = size.max(*largest);
    });
    ROLE.set(Role::Parent);
    ALIVE.store(alive, SeqCst);
    false
}

/// The library's innermost frames: files and lines if the build has them, or else functions.
fn place() -> String {
    let trace = Backtrace::force_capture().to_string();
    let innermost = |prefix: &str| {
        let frames = trace
            .lines()
            .filter_map(|line| line.find(prefix).map(|start| &line[start..]));
        let frames = frames.filter(|frame| !frame.contains("memory") && !frame.contains("threads"));
        frames.take(3).collect::<Vec<_>>().join(" < ")
    };
    Some(innermost("./src/"))
        .filter(|lines| !lines.is_empty())
        .unwrap_or_else(|| innermost("gboost::"))
}

/// The allocator is the whole process's, so a test holds this from its first line to its last.
pub fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a call on one thread, which frees what it makes. It runs once and forks at each large
/// allocation, so that one run lists every place that aborts.
pub fn fail_each(call: impl FnOnce() -> gb_status) {
    let alive = ALIVE.load(SeqCst);
    ROLE.set(Role::Parent);
    let status = call();
    if ROLE.replace(Role::Idle) == Role::Child {
        let has_leaked = ALIVE.load(SeqCst) != alive;
        // SAFETY: the child has nothing to flush.
        unsafe { libc::_exit(if has_leaked { LEAKED } else { status }) };
    }
    assert_eq!(status, GB_OK);
    assert!(FORKS.take() > 0, "the call made no large allocation");
    let faults = FAULTS.take().into_iter();
    let report: Vec<_> = faults
        .map(|(fault, size)| format!("{fault} ({size} bytes)"))
        .collect();
    assert!(
        report.is_empty(),
        "a failed allocation\n{}",
        report.join("\n")
    );
}

/// For a call that starts threads, which a fork would lose. It runs again for each large
/// allocation. One that aborts ends the program, and `RUST_BACKTRACE=1` shows where.
pub fn fail_each_on_threads(call: impl Fn() -> gb_status) {
    let alive = ALIVE.load(SeqCst);
    for turn in 0.. {
        COUNTDOWN.store(turn, SeqCst);
        let status = call();
        let has_failed = COUNTDOWN.swap(-1, SeqCst) < 0;
        assert_eq!(
            status,
            if has_failed { GB_ERROR_MEMORY } else { GB_OK },
            "allocation {turn}"
        );
        assert_eq!(ALIVE.load(SeqCst), alive, "allocation {turn} leaks");
        if !has_failed {
            return assert!(turn > 0, "the call made no large allocation");
        }
    }
}
