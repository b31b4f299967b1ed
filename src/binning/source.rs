//! Reads dense, sparse and streamed inputs alike, a block of one feature at a time.

pub(super) use crate::data::is_stored;
use crate::data::{Inputs, SparseColumns};
use crate::reduce::Workers;
use crate::threads::Team;
use crate::{Result, memory};
use std::ops::Range;

/// Rows read at once: few enough that a row-major block stays in cache for the next feature.
const BLOCK: usize = 256;

/// The rows that a block of values belongs to.
#[derive(Clone, Copy)]
pub enum BlockRows<'a> {
    /// Consecutive rows from this one.
    From(usize),
    /// These rows. All others hold the feature's absent value.
    Listed(&'a [u32]),
}

impl BlockRows<'_> {
    /// The first row, if they are consecutive.
    pub fn first(self) -> Option<usize> {
        match self {
            BlockRows::From(first) => Some(first),
            BlockRows::Listed(_) => None,
        }
    }

    /// The row of the block's `index`th value.
    #[inline(always)]
    pub fn row(self, index: usize) -> usize {
        match self {
            BlockRows::From(first) => first + index,
            BlockRows::Listed(rows) => rows[index] as usize,
        }
    }
}

/// Takes a feature's place, and a block of its values.
type Visitor<'a> = dyn FnMut(usize, BlockRows<'_>, &[f64]) -> Result<()> + 'a;

/// What one thread reads at a time: some features, each known by a `T`, in some rows.
struct Task<'a, T> {
    features: &'a [T],
    rows: Range<usize>,
}

/// Some features of some inputs, by column. They are known by their index in `features`.
pub struct Source<'a> {
    inputs: &'a Inputs<'a>,
    sparse: Option<SparseColumns>,
    pub features: Vec<u32>,
}

impl<'a> Source<'a> {
    pub fn new(team: &Team<'_>, inputs: &'a Inputs<'a>, features: &[u32]) -> Result<Self> {
        let sparse = inputs.is_sparse().then(|| inputs.sparse_columns(team));
        Ok(Source {
            inputs,
            sparse: sparse.transpose()?,
            features: memory::to_vec(features)?,
        })
    }

    /// The features that have entries on any process. Of hashed features, that may be very few.
    pub fn of_entries(workers: Workers<'_>, inputs: &'a Inputs<'a>) -> Result<Self> {
        let mut source = Source::new(workers.team, inputs, &[])?;
        let offsets = source.sparse.as_ref().map(|sparse| &sparse.offsets);
        let has_entries = |&feature: &u32| {
            offsets.is_none_or(|offsets| offsets[feature as usize] < offsets[feature as usize + 1])
        };
        let own = memory::collect((0..inputs.features() as u32).filter(has_entries))?;
        source.features = memory::concat(workers.cluster.gather(own)?)?;
        source.features.sort_unstable();
        source.features.dedup();
        Ok(source)
    }

    pub fn into_features(self) -> Vec<u32> {
        self.features
    }

    pub fn is_sparse(&self) -> bool {
        self.sparse.is_some()
    }

    pub fn is_stream(&self) -> bool {
        self.inputs.is_stream()
    }

    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    /// The number of levels of a categorical feature.
    pub fn levels(&self, index: usize) -> Option<usize> {
        let feature = self.inputs.schema().feature(self.features[index] as usize);
        feature.levels().map(|levels| levels.count())
    }

    /// What a zero, or an entry left out of a sparse matrix, reads as.
    pub fn absent(&self, index: usize) -> f64 {
        self.inputs.absent_value(self.features[index] as usize)
    }

    /// The most values of a feature that differ from the absent one.
    pub fn entries(&self, index: usize) -> usize {
        let feature = self.features[index] as usize;
        (self.sparse.as_ref()).map_or(self.rows(), |sparse| {
            sparse.offsets[feature + 1] - sparse.offsets[feature]
        })
    }

    /// Gathers a result for each of some features from all its stored values, in order of row.
    ///
    /// `start` makes a result for some rows, and `append` joins those of consecutive rows. `adder`
    /// makes what one thread adds blocks with.
    pub fn fold<T: Sync, R: Send, A: FnMut(&T, &mut R, BlockRows<'_>, &[f64]) -> Result<()>>(
        &self,
        team: &Team<'_>,
        (features, index): (&[T], fn(&T) -> usize),
        start: impl Fn(&T, &Range<usize>) -> Result<R> + Sync,
        adder: impl Fn() -> A + Sync,
        append: impl Fn(&mut R, R) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        let numbers = |some: &[T]| memory::collect(some.iter().map(|it| self.features[index(it)]));
        let start = |some: &[T], rows| memory::try_collect(some.iter().map(|it| start(it, &rows)));
        let add = |batch: (&Inputs<'_>, usize), task: Task<'_, T>, results: &mut [R]| {
            let mut add = adder();
            self.visit(
                team,
                batch,
                &numbers(task.features)?,
                task.rows,
                &mut |place, rows, values| {
                    add(&task.features[place], &mut results[place], rows, values)
                },
            )
        };
        if !self.inputs.is_stream() {
            let work = |task: Task<'_, T>| {
                let mut results = start(task.features, task.rows.clone())?;
                add((self.inputs, 0), task, &mut results).map(|()| results)
            };
            return self.map_tasks(team, features, work, append);
        }
        let mut results = start(features, 0..self.rows())?;
        if !features.is_empty() {
            let share = features.len().div_ceil(team.size()).min(16);
            self.inputs
                .scan(team, &numbers(features)?, &mut |first, batch| {
                    let shares = features.chunks(share).zip(results.chunks_mut(share));
                    team.for_each(shares, |(features, results)| {
                        add(
                            (batch, first),
                            Task {
                                features,
                                rows: 0..batch.rows(),
                            },
                            results,
                        )
                    })
                })?;
        }
        Ok(results)
    }

    /// Shares some features among threads and, if they are too few, the rows too. `work` gives a result
    /// for each of a task's features, and `append` joins those of consecutive rows.
    fn map_tasks<T: Sync, R: Send>(
        &self,
        team: &Team<'_>,
        features: &[T],
        work: impl Fn(Task<'_, T>) -> Result<Vec<R>> + Sync,
        append: impl Fn(&mut R, R) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        let (groups, stretches) = match (&self.sparse, features.len().div_ceil(16).max(1)) {
            (None, groups) if groups < team.size() => (groups, team.size().div_ceil(groups)),
            (None, groups) => (groups.next_multiple_of(team.size()), 1),
            (Some(_), groups) => (groups.div_ceil(16).next_multiple_of(team.size()), 1),
        };
        let results = team.map(
            features.chunks(features.len().div_ceil(groups).max(1)),
            |features| {
                let end = |stretch: usize| self.rows() * stretch / stretches;
                let tasks = (0..stretches).map(|stretch| Task {
                    features,
                    rows: end(stretch)..end(stretch + 1),
                });
                let mut stretches = team.map(tasks, &work)?.into_iter();
                let mut all = stretches.next().unwrap_or_default();
                let mut later = memory::collect(stretches.map(Vec::into_iter))?;
                let pieces = all.iter_mut().map(|all| {
                    (
                        all,
                        Vec::from_iter(later.iter_mut().flat_map(Iterator::next)),
                    )
                });
                team.for_each(
                    pieces.filter(|pieces| !pieces.1.is_empty()),
                    |(all, pieces)| pieces.into_iter().try_for_each(|piece| append(all, piece)),
                )?;
                Ok(all)
            },
        )?;
        memory::concat(results)
    }

    /// Shows `visit` every stored value of some features in a task's rows, each feature's in ascending
    /// order. It is given the feature's place among `features`. The batch starts at row `before`.
    fn visit(
        &self,
        team: &Team<'_>,
        (batch, before): (&Inputs<'_>, usize),
        features: &[u32],
        rows: Range<usize>,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let features = features.iter().map(|&feature| feature as usize).enumerate();
        if let Some(sparse) = &self.sparse {
            for (place, feature) in features {
                let entries = sparse.offsets[feature]..sparse.offsets[feature + 1];
                let rows = sparse.rows[entries.clone()].chunks(BLOCK);
                for (rows, values) in rows.zip(sparse.values[entries].chunks(BLOCK)) {
                    visit(place, BlockRows::Listed(rows), values)?;
                }
                team.check()?;
            }
            return Ok(());
        }
        let mut block = [0.0; BLOCK];
        for first in rows.clone().step_by(BLOCK) {
            let block = &mut block[..BLOCK.min(rows.end - first)];
            for (place, feature) in features.clone() {
                batch.read_column(feature, first, block);
                visit(place, BlockRows::From(before + first), block)?;
            }
            team.check()?;
        }
        Ok(())
    }
}
