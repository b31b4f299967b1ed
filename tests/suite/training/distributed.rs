//! Fits across ranks, played by threads.

use super::combinations::{awkward_rows, mixture};
use super::determinism::large;
use super::rows::{BINARY, MULTICLASS, REGRESSION, Rows, every_setting};
use super::twister::Twister;
use gboost::hooks::{Collective, Flow, Hooks, Progress};
use gboost::ndarray::ArrayView2;
use gboost::{Dataset, Error, Estimator, Field, Result};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};

struct Room {
    barrier: Barrier,
    messages: Mutex<Vec<Vec<u8>>>,
    /// What rank 0 has sent.
    bytes: AtomicUsize,
}

pub struct Rank<'a>(pub usize, &'a Room, std::thread::ThreadId);

impl Collective for Rank<'_> {
    fn rank(&self) -> usize {
        self.0
    }

    fn size(&self) -> usize {
        self.1.messages.lock().unwrap().len()
    }

    fn sum(&self, values: &mut [i64]) -> Result<()> {
        let own: Vec<u8> = values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        let mut all = vec![0; own.len() * self.size()];
        self.gather(&own, &mut all)?;
        values.fill(0);
        for (bytes, index) in all.as_chunks().0.iter().zip((0..values.len()).cycle()) {
            values[index] += i64::from_le_bytes(*bytes);
        }
        Ok(())
    }

    fn gather(&self, own: &[u8], all: &mut [u8]) -> Result<()> {
        let Rank(rank, room, caller) = *self;
        assert_eq!(std::thread::current().id(), caller);
        room.bytes
            .fetch_add(if rank == 0 { own.len() } else { 0 }, Relaxed);
        room.messages.lock().unwrap()[rank] = own.to_vec();
        room.barrier.wait();
        all.copy_from_slice(&room.messages.lock().unwrap().concat());
        room.barrier.wait();
        Ok(())
    }
}

/// Each rank's result, and the bytes that one sent.
pub fn on_ranks<R: Send>(size: usize, work: impl Fn(&Rank) -> R + Sync) -> (Vec<R>, usize) {
    let room = Room {
        barrier: Barrier::new(size),
        messages: Mutex::new(vec![Vec::new(); size]),
        bytes: AtomicUsize::new(0),
    };
    let results = std::thread::scope(|scope| {
        let (room, work) = (&room, &work);
        let start =
            |rank| scope.spawn(move || work(&Rank(rank, room, std::thread::current().id())));
        let threads: Vec<_> = (0..size).map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    (results, room.bytes.into_inner())
}

fn fit(params: &str, rows: &Rows, mut hooks: Hooks) -> Result<Vec<u8>> {
    let mut data =
        Dataset::from_view(ArrayView2::from_shape((rows.len(), rows.cols), &rows.x).unwrap())?;
    let fields = [Field::Label, Field::Weight, Field::Offset, Field::Group];
    for (field, values) in
        fields
            .into_iter()
            .zip([&rows.label, &rows.weight, &rows.offset, &rows.group])
    {
        if !values.is_empty() {
            data.set(field, values)?;
        }
    }
    let mut model = Estimator::new(params.parse()?);
    model.fit(&data, None, &mut hooks)?;
    model.export("gboost", "")
}

pub fn across<'a>(rank: &'a Rank) -> Hooks<'a> {
    Hooks {
        collective: Some(rank),
        ..Hooks::default()
    }
}

/// Cuts rows at random, now and then leaving a shard empty, and keeping each query whole.
fn shards(rows: &Rows, size: usize, random: &mut Twister) -> Vec<Rows> {
    let parts_query = |cut: usize| {
        cut > 0
            && rows
                .group
                .get(cut)
                .is_some_and(|id| *id == rows.group[cut - 1])
    };
    let mut cut = || {
        (rows.len() * random.below(7) / 6..)
            .find(|&cut| !parts_query(cut))
            .unwrap()
    };
    let mut cuts: Vec<usize> = (1..size).map(|_| cut()).chain([0, rows.len()]).collect();
    cuts.sort_unstable();
    cuts.windows(2)
        .map(|ends| rows.take(ends[0]..ends[1]))
        .collect()
}

fn agree(params: &str, rows: &Rows, size: usize, random: &mut Twister) -> bool {
    let (alone, shards) = (
        fit(params, rows, Hooks::default()).unwrap(),
        shards(rows, size, random),
    );
    let (models, _) = on_ranks(size, |rank| fit(params, &shards[rank.0], across(rank)));
    models.into_iter().all(|model| model.unwrap() == alone)
}

#[test]
fn shards_draw_the_rows_that_one_process_does() {
    let mut random = Twister::new(7);
    let cases = [
        (BINARY, "auto"),
        (MULTICLASS, "auto"),
        (MULTICLASS, "shared"),
        (REGRESSION, "auto"),
    ];
    for (task, strategy) in cases {
        let params = format!(
            "loss={} tree_method=fast multi_strategy={strategy} n_estimators=4 max_depth=5",
            task.loss
        );
        assert!(
            agree(&params, &large(task, 60_000), 3, &mut random),
            "{params}"
        );
    }
}

#[test]
fn shards_give_the_bytes_of_one_process() {
    let mut failures = Vec::new();
    for (task, params, mut random) in every_setting().filter(|setting| setting.1.contains("hist")) {
        for size in [1, 2, 3, 4].repeat(3) {
            let rows = awkward_rows(task, &mut random);
            let extra =
                ["", "subsample=0.6", "n_iter_no_change=1", "split_noise=1"][random.below(4)];
            let params = format!("{params} {extra} {}", mixture(task, &mut random));
            if !agree(&params, &rows, size, &mut random) {
                failures.push(format!("{size} ranks: {params}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Enough rows for threads, sampled bin edges and bundles, and enough sparse columns for panels.
fn large_rows(rows: usize, random: &mut Twister) -> Rows {
    Rows::from_fn(rows, |_| {
        let x: [f64; 72] = std::array::from_fn(|column| match column {
            0 => random.normal(),
            1 => random.below(600) as f64,
            2..5 => random.below(3 + column) as f64,
            _ if random.uniform() < 0.03 => random.normal(),
            _ => 0.0,
        });
        (
            x,
            x[0] * x[2] + (x[1] % 7.0) + 5.0 * (x[20] + x[50].abs()) + random.normal(),
        )
    })
}

#[test]
fn large_and_sparse_shards_do_too() {
    let mut random = Twister::new(5);
    let rows = large_rows(40_000, &mut random);
    for (size, extra) in [
        (2, "max_depth=5 subsample=0.8"),
        (
            2,
            "max_depth=5 max_features_per_tree=0.4 random_cuts=2 tail_bins=0.2",
        ),
        (3, "loss=quantile max_leaf_nodes=40 max_depth=none"),
    ] {
        let params = format!("tree_method=hist n_estimators=2 categorical_features=[1] {extra}");
        assert!(agree(&params, &rows, size, &mut random), "{params}");
    }
}

#[test]
fn bytes_sent_for_a_tree_do_not_follow_the_rows() {
    let per_tree = |count: usize| {
        let mut random = Twister::new(count as u32);
        let rows = Rows::from_fn(count, |_| {
            let x = [random.normal(), random.normal()];
            (x, x[0] + x[1])
        });
        let sent = |stages: usize| {
            on_ranks(2, |rank| {
                fit(&format!("n_estimators={stages}"), &rows, across(rank)).unwrap()
            })
            .1
        };
        sent(4) - sent(2)
    };
    let (few, many) = (per_tree(1_000), per_tree(50_000));
    assert!(many < few + few / 20, "{few} and {many}");
}

#[test]
fn one_ranks_trouble_ends_them_all() {
    let rows = Rows::from_fn(50, |row| ([row as f64], row as f64));
    let outcomes = |work: &(dyn Fn(&Rank) -> Result<Vec<u8>> + Sync)| on_ranks(3, work).0;
    let negative = Rows::new([1.0], [-1.0]);
    for outcome in outcomes(&|rank| {
        fit(
            "loss=poisson",
            if rank.0 == 1 { &negative } else { &rows },
            across(rank),
        )
    }) {
        assert!(matches!(outcome, Err(Error::Data(why)) if why.contains("label at row 0 is -1")));
    }
    for outcome in outcomes(&|rank| {
        let cancel = || rank.0 == 2;
        fit(
            "",
            &rows,
            Hooks {
                cancel: Some(&cancel),
                ..across(rank)
            },
        )
    }) {
        assert_eq!(outcome, Err(Error::Cancelled));
    }
    for params in [
        "tree_method=exact",
        "preset=auto",
        "preset=compact",
        "derived_features=2",
        "screened_features=2",
        "scoring=r2 n_iter_no_change=2",
        "scoring=[mape, gini]",
    ] {
        let name = params.split(' ').next().unwrap();
        for outcome in outcomes(&|rank| fit(params, &rows, across(rank))) {
            assert!(
                matches!(outcome, Err(Error::Parameter(why)) if why.contains(name)),
                "{params}"
            );
        }
    }
}

#[test]
fn one_rank_can_stop_them_all() {
    let rows = Rows::from_fn(50, |row| ([row as f64], row as f64));
    let (models, _) = on_ranks(2, |rank| {
        let mut stop = |state: &Progress| {
            if rank.0 == 1 && state.stage == 4 {
                Flow::Stop
            } else {
                Flow::Continue
            }
        };
        fit(
            "",
            &rows,
            Hooks {
                progress: Some(&mut stop),
                ..across(rank)
            },
        )
        .unwrap()
    });
    assert_eq!(models[0], models[1]);
    assert_eq!(
        Estimator::import("gboost", &models[0])
            .unwrap()
            .model()
            .unwrap()
            .stages(),
        4
    );
}
