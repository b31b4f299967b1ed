//! Rows as points of a few dimensions, by feature hashing, so that like rows lie close together.

use crate::data::{Inputs, SparseColumns};
use crate::math::{ln, order_key};
use crate::random::Key;
use crate::select::folds::sort;
use crate::threads::Team;
use crate::{Result, memory};

const AXES: usize = 32;
/// A column tells rows apart if it has a distinct value for this share of them.
const UNIQUE_SHARE: f64 = 0.9;

/// One row.
pub type Point = [f32; AXES];

/// The rows, as seen through some of their columns.
pub struct Embedding {
    /// A number counts in standard deviations; two levels lie as far apart as two typical numbers.
    pub points: Vec<Point>,
    /// Whether a distance leaves out the axis on which two points differ most.
    pub is_trimmed: bool,
    /// The logarithm of the number of combinations of the columns' values.
    pub log_combinations: f64,
}

/// What is needed of one column.
struct Summary {
    distinct: usize,
    /// Whether it holds levels or whole numbers.
    is_discrete: bool,
    /// A number is placed at (value - centre) * scale.
    centre: f64,
    scale: f64,
}

/// Dense or sparse data, column by column.
struct Columns<'a> {
    inputs: &'a Inputs<'a>,
    sparse: Option<SparseColumns>,
}

impl Embedding {
    /// Shows `visit` the rows in each of the ways in which copies may agree: in all but their ids;
    /// in all but one more number; and in all but the columns that are unique to a row.
    pub fn for_each(
        team: &Team<'_>,
        inputs: &Inputs<'_>,
        mut visit: impl FnMut(&Embedding) -> Result<()>,
    ) -> Result<()> {
        let sparse = inputs.is_sparse().then(|| inputs.sparse_columns(team));
        let sparse = sparse.transpose()?;
        let columns = Columns { inputs, sparse };
        let summaries = team.map(0..inputs.features(), |col| columns.summary(team, col))?;
        let is_unique =
            |summary: &Summary| summary.distinct as f64 >= UNIQUE_SHARE * inputs.rows() as f64;
        let varying = |keep: &dyn Fn(&Summary) -> bool| {
            let all = summaries.iter().enumerate();
            memory::collect(all.filter(|(_, summary)| summary.distinct > 1 && keep(summary)))
        };
        let without_ids = varying(&|summary| !(summary.is_discrete && is_unique(summary)))?;
        let Some(most_distinct) = without_ids.iter().map(|col| col.1.distinct).max() else {
            return Ok(());
        };
        let mut embedding = columns.embed(team, &without_ids)?;
        visit(&embedding)?;
        embedding.is_trimmed = true;
        embedding.log_combinations -= ln(most_distinct as f64);
        visit(&embedding)?;
        drop(embedding);
        let repeating = varying(&|summary| !is_unique(summary))?;
        if (1..without_ids.len()).contains(&repeating.len()) {
            visit(&columns.embed(team, &repeating)?)?;
        }
        Ok(())
    }
}

impl Columns<'_> {
    /// The rows and values of a column, except those that a sparse matrix would leave out.
    fn entries(&self, col: usize) -> Result<Vec<(u32, f64)>> {
        if let Some(sparse) = &self.sparse {
            let span = sparse.offsets[col]..sparse.offsets[col + 1];
            return memory::collect(span.map(|entry| (sparse.rows[entry], sparse.values[entry])));
        }
        let mut values = memory::filled(self.inputs.rows(), 0.0)?;
        self.inputs.read_column(col, 0, &mut values);
        let absent = self.inputs.absent_value(col);
        let is_stored =
            |&(_, value): &(u32, f64)| value != absent && !(value.is_nan() && absent.is_nan());
        memory::collect((0..values.len() as u32).zip(values).filter(is_stored))
    }

    fn is_categorical(&self, col: usize) -> bool {
        self.inputs.schema().features[col].levels().is_some()
    }

    fn summary(&self, team: &Team<'_>, col: usize) -> Result<Summary> {
        let (entries, rows) = (self.entries(col)?, self.inputs.rows());
        let mut keys = memory::collect(entries.iter().map(|entry| value_key(entry.1)))?;
        sort(&mut keys, team)?;
        keys.dedup();
        let zeros = rows - entries.len();
        let finite = || {
            entries
                .iter()
                .map(|entry| entry.1)
                .filter(|value| value.is_finite())
        };
        let count = (finite().count() + zeros) as f64;
        let mean: f64 = finite().map(|value| value / count).sum();
        // In units of the largest value, so that no square overflows.
        let unit = finite().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
        let square = |value: f64| (value / unit - mean / unit) * (value / unit - mean / unit);
        let variance = (finite().map(square).sum::<f64>() + zeros as f64 * square(0.0)) / count;
        let scale = 1.0 / (variance.sqrt() * unit);
        Ok(Summary {
            distinct: keys.len() + usize::from(zeros > 0),
            is_discrete: finite().all(|value| value.fract() == 0.0),
            // Rows that are left out must stay at 0.
            centre: if zeros == 0 { mean } else { 0.0 },
            scale: if scale.is_finite() { scale } else { 0.0 },
        })
    }

    fn embed(&self, team: &Team<'_>, cols: &[(usize, &Summary)]) -> Result<Embedding> {
        let mut points = memory::filled(self.inputs.rows(), [0.0; AXES])?;
        let step = (AXES as f32).sqrt().recip();
        let signed = |size: f32, bits: u64| if bits & 1 == 0 { size } else { -size };
        for (index, &(col, summary)) in cols.iter().enumerate() {
            team.check()?;
            let (key, is_categorical) = (Key::new(col as u64), self.is_categorical(col));
            let absent = key.draw(value_key(self.inputs.absent_value(col)));
            for (row, value) in self.entries(col)? {
                let point = &mut points[row as usize];
                if value.is_finite() && !is_categorical {
                    let placed = value * summary.scale - summary.centre * summary.scale;
                    point[index % AXES] += signed(placed as f32, absent);
                    continue;
                }
                // A level, or a missing or infinite number, has a random corner of a cube.
                let corner = key.draw(value_key(value));
                for (axis, place) in point.iter_mut().enumerate() {
                    *place += signed(step, corner >> axis) - signed(step, absent >> axis);
                }
            }
        }
        Ok(Embedding {
            points,
            is_trimmed: false,
            log_combinations: cols.iter().map(|col| ln(col.1.distinct as f64)).sum(),
        })
    }
}

/// The same for equal values, and for every NaN.
fn value_key(value: f64) -> u64 {
    if value.is_nan() { 0 } else { order_key(value) }
}

/// Combines a value for each axis pairwise, which vectorises and gives the same bits everywhere.
#[inline(always)]
fn reduce(mut values: Point, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [16, 8, 4, 2, 1] {
        for axis in 0..half {
            values[axis] = combine(values[axis], values[axis + half]);
        }
    }
    values[0]
}

/// The inner product.
pub fn dot(a: &Point, b: &Point) -> f32 {
    reduce(std::array::from_fn(|axis| a[axis] * b[axis]), |x, y| x + y)
}

/// The Euclidean distance, with or without the axis on which the points differ most.
pub fn distance(a: &Point, b: &Point, is_trimmed: bool) -> f32 {
    let squares: Point = std::array::from_fn(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis]));
    let mut sum = reduce(squares, |x, y| x + y);
    if is_trimmed {
        sum -= reduce(squares, |x, y| if x > y { x } else { y });
    }
    sum.sqrt()
}
