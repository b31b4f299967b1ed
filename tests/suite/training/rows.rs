//! Small tables held as row-major doubles, and seeded problems for every loss.

use super::api::Data;
use super::twister::Twister;
use super::{METHODS, mean};

/// A field that is empty is not set.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub cols: usize,
    pub x: Vec<f64>,
    pub label: Vec<f64>,
    pub weight: Vec<f64>,
    pub offset: Vec<f64>,
    pub group: Vec<f64>,
}

impl Rows {
    pub fn new(x: impl Into<Vec<f64>>, label: impl Into<Vec<f64>>) -> Self {
        let (x, label) = (x.into(), label.into());
        Rows {
            cols: x.len() / label.len(),
            x,
            label,
            ..Rows::default()
        }
    }

    /// Row `i` is `make(i)`: its features and its label.
    pub fn from_fn<const COLS: usize>(
        rows: usize,
        make: impl FnMut(usize) -> ([f64; COLS], f64),
    ) -> Self {
        let (x, label): (Vec<_>, Vec<_>) = (0..rows).map(make).unzip();
        Rows::new(x.concat(), label)
    }

    pub fn weighted(self, weight: impl Into<Vec<f64>>) -> Self {
        Rows {
            weight: weight.into(),
            ..self
        }
    }

    pub fn len(&self) -> usize {
        self.label.len()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.x[row * self.cols..][..self.cols]
    }

    pub fn column(&self, column: usize) -> Vec<f64> {
        self.x
            .iter()
            .copied()
            .skip(column)
            .step_by(self.cols)
            .collect()
    }

    pub fn weight_of(&self, row: usize) -> f64 {
        self.weight.get(row).copied().unwrap_or(1.0)
    }

    pub fn take(&self, rows: impl IntoIterator<Item = usize>) -> Rows {
        let rows: Vec<usize> = rows.into_iter().collect();
        let pick = |field: &[f64]| {
            let width = field.len() / self.len();
            rows.iter()
                .flat_map(|row| &field[row * width..][..width])
                .copied()
                .collect()
        };
        Rows {
            cols: self.cols,
            x: pick(&self.x),
            label: pick(&self.label),
            weight: pick(&self.weight),
            offset: pick(&self.offset),
            group: pick(&self.group),
        }
    }

    /// The first `count` rows, and the rest.
    pub fn split(&self, count: usize) -> (Rows, Rows) {
        (self.take(0..count), self.take(count..self.len()))
    }

    pub fn data(&self) -> Data<'_> {
        Data::row_major(&self.x, self.cols).with_fields(self)
    }

    /// The weighted mean of a loss that is given each row's label and raw scores.
    pub fn mean_loss(&self, raw: &[f64], loss: impl Fn(f64, &[f64]) -> f64) -> f64 {
        let scores = raw.chunks(raw.len() / self.len()).enumerate();
        let total = mean(scores.map(|(i, raw)| self.weight_of(i) * loss(self.label[i], raw)));
        total / mean((0..self.len()).map(|i| self.weight_of(i)))
    }
}

/// The log loss of one row whose classes count from 0.
pub fn log_loss(label: f64, raw: &[f64]) -> f64 {
    match raw {
        [odds] => odds.exp().ln_1p() - label * odds,
        _ => raw.iter().map(|score| score.exp()).sum::<f64>().ln() - raw[label as usize],
    }
}

/// scikit-learn's `make_friedman1(1200, noise=1, random_state=0)`, with float32 features.
pub fn friedman1() -> Rows {
    let mut random = Twister::new(0);
    let x = random.series(12_000, Twister::uniform);
    let curve = |x: &[f64]| {
        let wave = (std::f64::consts::PI * x[0] * x[1]).sin();
        10.0 * wave + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4]
    };
    let label: Vec<f64> = x
        .chunks(10)
        .map(|row| curve(row) + random.normal())
        .collect();
    Rows::new(
        x.iter()
            .map(|&value| f64::from(value as f32))
            .collect::<Vec<_>>(),
        label,
    )
}

/// A built-in loss, and the kind of label that it takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Task {
    pub loss: &'static str,
    pub classes: usize,
}

const fn task(loss: &'static str, classes: usize) -> Task {
    Task { loss, classes }
}

pub const REGRESSION: Task = task("squared_error", 0);
pub const BINARY: Task = task("log_loss", 2);
pub const MULTICLASS: Task = task("log_loss", 3);
pub const RANKING: Task = task("lambdarank", 0);
pub const TASKS: [Task; 11] = [
    REGRESSION,
    task("absolute_error", 0),
    task("huber", 0),
    task("quantile", 0),
    BINARY,
    MULTICLASS,
    task("exponential", 2),
    task("poisson", 0),
    task("gamma", 0),
    task("tweedie", 0),
    RANKING,
];

impl Task {
    /// Six features of whole numbers below `values`, a third of them 0. The last is pure noise.
    pub fn rows(self, random: &mut Twister, rows: usize, values: usize) -> Rows {
        let x = random.series(rows * 6, |r| r.coin(2.0 / 3.0) * r.below(values) as f64);
        let label: Vec<f64> = x
            .chunks(6)
            .map(|row| self.label(random, row, values))
            .collect();
        let mut table = Rows::new(x, label);
        if self == RANKING {
            table.group = (0..rows).map(|row| (row / 10) as f64).collect();
        }
        table
    }

    /// A row's loss on scikit-learn's scales, or as a deviance. Huber's and ranking's are not row-wise.
    pub fn row_loss(self) -> Option<fn(f64, &[f64]) -> f64> {
        Some(match (self.loss, self.classes) {
            ("squared_error", _) => |y, f| (y - f[0]).powi(2),
            ("absolute_error", _) => |y, f| (y - f[0]).abs(),
            ("quantile", _) => |y, f| (y - f[0]) * (0.9 - f64::from(y < f[0])),
            ("log_loss", 2) => |y, f| 2.0 * log_loss(y, f),
            ("log_loss", _) => log_loss,
            ("exponential", _) => |y, f| ((1.0 - 2.0 * y) * f[0]).exp(),
            ("poisson", _) => |y, f| 2.0 * (y * (y.max(1e-300).ln() - f[0]) - y + f[0].exp()),
            ("gamma", _) => |y, f| 2.0 * (f[0] - y.ln() + y / f[0].exp() - 1.0),
            ("tweedie", _) => {
                |y, f| 4.0 * (y.sqrt() - (f[0] / 2.0).exp()).powi(2) / (f[0] / 2.0).exp()
            }
            _ => return None,
        })
    }

    fn label(self, random: &mut Twister, row: &[f64], values: usize) -> f64 {
        let at = |column: usize| row[column] / values as f64;
        let signal = 1.5 * at(0) - at(1) + (7.0 * at(2)).sin() / 2.0 + 2.0 * at(3) * at(4) - 0.5;
        let noisy = signal + 0.4 * random.normal();
        match (self.loss, self.classes) {
            (_, 2) => f64::from(noisy > 0.0),
            (_, 3) | ("lambdarank", _) => f64::from(noisy > -0.4) + f64::from(noisy > 0.4),
            ("poisson", _) => random.poisson(2.0 * signal.exp()),
            ("gamma", _) => noisy.exp(),
            ("tweedie", _) => random.poisson(signal.exp()) * (0.5 + random.uniform()),
            _ => noisy,
        }
    }
}

/// Every loss under both methods and both criteria, with parameters and a generator of its own.
pub fn every_setting() -> impl Iterator<Item = (Task, String, Twister)> {
    let ways = METHODS.map(|m| ["squared_error", "newton"].map(|c| format!("{m} criterion={c}")));
    let ways = ways.concat();
    let settings = TASKS
        .into_iter()
        .flat_map(move |t| ways.clone().into_iter().map(move |w| (t, w)));
    (0..).zip(settings).map(|(seed, (task, way))| {
        let params = format!("loss={} {way} random_state={seed}", task.loss);
        (task, params, Twister::new(seed))
    })
}
