//! The laws of a team, on real teams of several sizes, whatever the number of cores.

use super::*;
use crate::random::Key;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Barrier};
use std::thread;

const SIZES: [usize; 4] = [1, 2, 7, 33];

thread_local! {
    /// If set, this thread stalls now and then. It holds the stream that says when, and a count.
    static PAUSES: Cell<Option<(Key, u64)>> = const { Cell::new(None) };
}

pub(super) fn pause() {
    if let Some((key, count)) = PAUSES.get() {
        PAUSES.set(Some((key, count + 1)));
        if key.draw(count).is_multiple_of(8) {
            thread::sleep(Duration::from_micros(50));
        }
    }
}

fn for_each_team(law: impl Fn(&Team<'_>)) {
    for size in SIZES {
        let team = Team::new(size, None);
        assert_eq!(team.size(), size);
        law(&team);
    }
}

/// Runs `work` once on each of a team's threads, with the thread's number.
fn on_every_thread<R: Send>(team: &Team<'_>, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let all = Barrier::new(team.size());
    let together = |item| {
        all.wait();
        Ok(work(item))
    };
    team.map(0..team.size(), together).unwrap()
}

/// The nodes of a binary tree, numbered as in a heap, that follow `node` and are below `len`.
fn children(node: usize, len: usize) -> Vec<usize> {
    (2 * node + 1..len.min(2 * node + 3)).collect()
}

/// The sum of the numbers in a range, by forks within forks.
fn nested_sum(team: &Team<'_>, start: usize, len: usize) -> Result<usize> {
    if len == 1 {
        return Ok(start);
    }
    let halves = [(start, len / 2), (start + len / 2, len - len / 2)];
    let sums = team.map(halves, |(start, len)| nested_sum(team, start, len))?;
    Ok(sums[0] + sums[1])
}

#[test]
fn map_runs_each_item_once_and_keeps_the_order() {
    for_each_team(|team| {
        for len in [0, 1, 2, 6, 7, 8, 33, 1000] {
            let mut runs = vec![0; len];
            let squares = team.map(runs.iter_mut().enumerate(), |(item, runs)| {
                *runs += 1;
                Ok(item * item)
            });
            assert_eq!(squares, Ok((0..len).map(|item| item * item).collect()));
            assert_eq!(runs, vec![1; len]);
        }
        let unknown_length = (0..4).flat_map(|len| 0..len);
        assert_eq!(team.map(unknown_length, Ok), Ok(vec![0, 0, 1, 0, 1, 2]));
    });
}

#[test]
fn all_threads_work_at_once() {
    for_each_team(|team| {
        let threads = on_every_thread(team, |_| (thread::current().id(), is_worker()));
        assert!(threads.iter().all(|thread| thread.1 == (team.size() > 1)));
        assert_eq!(HashSet::<_>::from_iter(threads).len(), team.size());
    });
}

#[test]
fn the_error_is_that_of_the_first_item_to_fail() {
    for_each_team(|team| {
        for first in [0, 1, 149, 150, 299] {
            let outcome = team.for_each(0..300, |item| match item < first {
                true => Ok(()),
                false => Err(Error::Data(item.to_string())),
            });
            assert_eq!(outcome, Err(Error::Data(first.to_string())));
        }
    });
}

#[test]
fn forks_nest_deeper_than_threads_help() {
    fn chain(team: &Team<'_>, depth: usize) -> Result<usize> {
        let parts = team.map([0, depth], |depth| match depth {
            0 => Ok(1),
            _ => chain(team, depth - 1),
        })?;
        Ok(parts[0] + parts[1])
    }
    for_each_team(|team| {
        assert_eq!(nested_sum(team, 0, 500), Ok(499 * 250));
        assert_eq!(chain(team, 40), Ok(42));
    });
}

#[test]
fn drain_reaches_each_item_once() {
    for_each_team(|team| {
        // From the root, and from a whole level of the tree.
        for first in [0, 255] {
            let visits: Vec<_> = (0..2000).map(|_| AtomicUsize::new(0)).collect();
            let visit = |node: usize| {
                visits[node].fetch_add(1, Relaxed);
                Ok(children(node, visits.len()))
            };
            team.drain((first..=2 * first).collect(), visit).unwrap();
            for (node, visits) in visits.iter().enumerate() {
                assert_eq!(visits.load(Relaxed), usize::from(node >= first));
            }
        }
    });
}

#[test]
fn an_error_ends_an_endless_drain_and_drops_every_item() {
    for_each_team(|team| {
        let (token, done) = (Arc::new(()), AtomicUsize::new(0));
        let outcome = team.drain(vec![token.clone()], |token| {
            match done.fetch_add(1, Relaxed) {
                500 => Err(Error::NotFitted),
                _ => Ok(vec![token.clone(), token]),
            }
        });
        assert_eq!(outcome, Err(Error::NotFitted));
        assert_eq!(Arc::strong_count(&token), 1);
    });
}

#[test]
fn a_panic_reaches_the_caller_and_spares_the_team() {
    for_each_team(|team| {
        let fail = |item: usize| match item {
            // Unlike `panic!`, this prints nothing.
            40 => std::panic::resume_unwind(Box::new(item)),
            _ => Ok(children(item, 100)),
        };
        let ways: [&dyn Fn() -> Result<()>; 3] = [
            &|| team.map(0..100, fail).map(drop),
            &|| team.drain(vec![0], fail),
            &|| team.run(|| fail(40).map(drop)),
        ];
        for way in ways {
            let panic = catch_unwind(AssertUnwindSafe(way)).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&40_usize));
            assert_eq!(nested_sum(team, 0, 10), Ok(45));
        }
    });
}

#[test]
fn only_the_caller_polls_for_a_cancel_and_it_ends_endless_work() {
    for size in SIZES {
        let (caller, has_begun) = (thread::current().id(), AtomicBool::new(false));
        let cancel = || {
            assert_eq!(thread::current().id(), caller);
            has_begun.load(Relaxed)
        };
        let team = Team::new(size, Some(&cancel));
        let endless = team.drain(vec![0; size], |item| {
            has_begun.store(true, Relaxed);
            thread::yield_now();
            Ok(vec![item])
        });
        assert_eq!(endless, Err(Error::Cancelled));
        assert_eq!(team.map(0..9, Ok), Err(Error::Cancelled));
    }
}

#[test]
fn threads_have_ended_when_the_team_is_dropped() {
    thread_local! {
        static TOKEN: Cell<Option<Arc<()>>> = const { Cell::new(None) };
    }
    for size in [2, 7, 33] {
        let (team, token) = (Team::new(size, None), Arc::new(()));
        on_every_thread(&team, |_| TOKEN.set(Some(token.clone())));
        assert_eq!(Arc::strong_count(&token), 1 + size);
        drop(team);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}

#[test]
fn a_buffer_is_lent_to_one_thread_at_a_time_and_reused() {
    for_each_team(|team| {
        let (buffers, made) = (BufferPool::new(team), AtomicUsize::new(0));
        let make = || {
            made.fetch_add(1, Relaxed);
            Ok(0)
        };
        let count_use = |uses: &mut usize| {
            *uses += 1;
            Ok(())
        };
        (team.for_each(0..1000, |_| buffers.lend(make, count_use))).unwrap();
        assert!(made.load(Relaxed) <= team.size());
        assert_eq!(std::iter::from_fn(|| buffers.take()).sum::<usize>(), 1000);
    });
}

#[test]
fn omp_num_threads_caps_what_every_core_means() {
    for (n_jobs, openmp, threads) in [
        (-1, "", 8),
        (-1, "1", 1),
        (-1, " 4 ", 4),
        (-1, "3,2", 3),
        (-1, "64", 8),
        (-1, "0", 8),
        (-1, "-2", 8),
        (-1, "many", 8),
        (-2, "4", 3),
        (6, "1", 6),
    ] {
        assert_eq!(wanted(n_jobs, 8, openmp), threads, "{n_jobs}, {openmp:?}");
    }
}

/// Stalls threads at any instruction, inside rayon too, until `work` returns.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn with_interruptions(team: &Team<'_>, work: impl FnOnce() + Send) {
    extern "C" fn stall(_: libc::c_int) {
        // SAFETY: sleeping is allowed in a handler, which must leave `errno` as it was.
        unsafe {
            let errno = *libc::__errno_location();
            libc::usleep(50);
            *libc::__errno_location() = errno;
        }
    }
    // SAFETY: nothing else here uses this signal, and the team's threads outlive this function.
    unsafe {
        libc::signal(libc::SIGUSR1, stall as *const () as libc::sighandler_t);
        let workers = on_every_thread(team, |_| libc::pthread_self() as usize);
        thread::scope(|scope| {
            let work = scope.spawn(work);
            for &worker in workers.iter().cycle().take_while(|_| !work.is_finished()) {
                libc::pthread_kill(worker as libc::pthread_t, libc::SIGUSR1);
                thread::sleep(Duration::from_micros(150));
            }
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn stalled_threads_never_deadlock_the_pool() {
    let (finish, finished) = mpsc::channel();
    thread::spawn(move || {
        for (size, entries) in [(2, 600), (3, 300), (7, 150), (33, 30)] {
            for cancel in [None, Some(&(|| false) as _)] {
                let team = Team::new(size, cancel);
                on_every_thread(&team, |seed| PAUSES.set(Some((Key::new(seed as u64), 0))));
                let enter = || {
                    let total = AtomicUsize::new(0);
                    let add = |node| {
                        total.fetch_add(nested_sum(&team, node, 3)?, Relaxed);
                        Ok(children(node, 5))
                    };
                    team.drain(vec![0], add).unwrap();
                    assert_eq!(total.into_inner(), 45);
                };
                // From two callers at once, which take turns.
                let half = || (0..entries / 2).for_each(|_| enter());
                with_interruptions(&team, || {
                    thread::scope(|scope| {
                        scope.spawn(half);
                        half();
                    });
                });
            }
        }
        finish.send(()).unwrap();
    });
    // A deadlock would otherwise hang the whole suite.
    finished.recv_timeout(Duration::from_secs(600)).unwrap();
}

/// The law that rules the deadlock out: a thread that is late to the pool holds back every job.
#[test]
fn no_work_starts_before_every_thread_stands_by() {
    for size in [2, 7, 33] {
        let team = Team::new(size, None);
        let (started, has_started) = mpsc::channel();
        let is_late = Arc::new(AtomicBool::new(true));
        let late = is_late.clone();
        team.pool.as_ref().unwrap().spawn(move || {
            started.send(()).unwrap();
            thread::sleep(Duration::from_millis(20));
            late.store(false, Relaxed);
        });
        has_started.recv().unwrap();
        assert_eq!(team.run(|| Ok(is_late.load(Relaxed))), Ok(false));
    }
}
