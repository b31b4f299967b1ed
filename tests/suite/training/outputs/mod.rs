//! Models with several outputs that are not classes.

mod custom;
mod distributions;
mod laws;
mod scores;
mod shared;

use super::assert_close;
use super::twister::Twister;
use gboost::hooks::Hooks;
use gboost::ndarray::{Array2, Axis, s};
use gboost::{Dataset, Estimator, Field, Output, Result};
use std::ops::Range;

const SEPARATE: &str = "multi_strategy=separate";
const STRATEGIES: [&str; 2] = [SEPARATE, "multi_strategy=shared"];
const TARGET_LOSSES: [&str; 9] = [
    "squared_error",
    "absolute_error",
    "huber",
    "quantile",
    "expectile",
    "poisson",
    "gamma",
    "tweedie",
    "cross_entropy",
];

/// Rows with any number of targets. A field that is empty is not set.
#[derive(Clone)]
struct Problem {
    x: Array2<f64>,
    y: Array2<f64>,
    weight: Vec<f64>,
    offset: Array2<f64>,
}

impl Problem {
    /// Three features from 0 to 1, and `label(random, features, target)`.
    fn new(
        seed: u32,
        rows: usize,
        targets: usize,
        label: impl Fn(&mut Twister, &[f64], usize) -> f64,
    ) -> Self {
        let mut random = Twister::new(seed);
        let x = Array2::from_shape_simple_fn((rows, 3), || random.uniform());
        let y = Array2::from_shape_fn((rows, targets), |(row, target)| {
            label(&mut random, x.row(row).as_slice().unwrap(), target)
        });
        Problem {
            x,
            y,
            weight: Vec::new(),
            offset: Array2::zeros((rows, 0)),
        }
    }

    /// Three targets that every loss takes, each led by its own feature.
    fn shares(seed: u32, rows: usize) -> Self {
        Problem::new(seed, rows, 3, |random, x, target| {
            0.05 + 0.6 * x[target] + 0.3 * random.uniform()
        })
    }

    fn multi_label(seed: u32, rows: usize) -> Self {
        Problem::new(seed, rows, 3, |random, x, target| {
            random.coin(x[target] * x[target])
        })
    }

    /// One target, whose mean follows the first feature and whose deviation follows the second.
    fn uneven(seed: u32, rows: usize) -> Self {
        Problem::new(seed, rows, 1, |random, x, _| {
            4.0 * x[0] + deviation(x[1]) * random.normal()
        })
    }

    /// With weights, some of them 0, and an offset for each of so many outputs.
    fn with_fields(mut self, outputs: usize) -> Self {
        let (mut random, rows) = (Twister::new(99), self.x.nrows());
        self.weight = random.series(rows, |random| random.below(4) as f64);
        self.offset = Array2::from_shape_simple_fn((rows, outputs), || 0.2 * random.uniform());
        self
    }

    fn rows(&self, rows: Range<usize>) -> Self {
        let part = |table: &Array2<f64>| table.slice(s![rows.clone(), ..]).to_owned();
        let weight = self.weight.get(rows.clone()).unwrap_or_default().to_vec();
        Problem {
            x: part(&self.x),
            y: part(&self.y),
            weight,
            offset: part(&self.offset),
        }
    }

    /// What one output is fitted to.
    fn of_output(&self, output: usize) -> Self {
        let pick = |table: &Array2<f64>| match table.ncols() {
            0 => table.clone(),
            width => table.select(Axis(1), &[output % width]),
        };
        Problem {
            y: pick(&self.y),
            offset: pick(&self.offset),
            ..self.clone()
        }
    }

    fn data(&self) -> Dataset<'_> {
        let mut data = Dataset::from_view(self.x.view()).unwrap();
        let fields = [
            (Field::Labels, flat(&self.y)),
            (Field::Weight, self.weight.clone()),
            (Field::Offset, flat(&self.offset)),
        ];
        for (field, values) in fields.into_iter().filter(|field| !field.1.is_empty()) {
            data.set(field, &values).unwrap();
        }
        data
    }

    fn try_fit(
        &self,
        params: &str,
        valid: Option<&Problem>,
        mut hooks: Hooks<'_>,
    ) -> Result<Estimator> {
        println!("{params}");
        let mut model = Estimator::new(params.parse()?);
        model.fit(&self.data(), valid.map(Problem::data).as_ref(), &mut hooks)?;
        Ok(model)
    }

    #[track_caller]
    fn fit(&self, params: impl AsRef<str>) -> Estimator {
        self.try_fit(params.as_ref(), None, Hooks::default())
            .unwrap()
    }

    fn raw(&self, model: &Estimator) -> Array2<f64> {
        model.predict(&self.data(), Output::Raw).unwrap()
    }

    fn values(&self, model: &Estimator) -> Array2<f64> {
        model.predict(&self.data(), Output::Value).unwrap()
    }

    fn try_score(&self, model: &Estimator, metric: &str) -> Result<f64> {
        Ok(model.evaluate(&self.data(), 0, None)?.get(metric)?[0])
    }

    #[track_caller]
    fn score(&self, model: &Estimator, metric: &str) -> f64 {
        self.try_score(model, metric).unwrap()
    }
}

fn deviation(feature: f64) -> f64 {
    0.2 + 2.0 * feature * feature
}

fn flat(table: &Array2<f64>) -> Vec<f64> {
    table.iter().copied().collect()
}

/// Each kind of model, with rows that suit it and its number of outputs.
fn every_kind(rows: usize) -> Vec<(&'static str, Problem, usize)> {
    vec![
        ("loss=huber", Problem::shares(1, rows), 3),
        ("loss=poisson criterion=newton", Problem::shares(2, rows), 3),
        ("loss=cross_entropy", Problem::multi_label(3, rows), 3),
        (
            "loss=quantile alpha=[0.1,0.5,0.8,0.9]",
            Problem::uneven(4, rows),
            4,
        ),
        (
            "loss=expectile alpha=[0.2,0.5]",
            Problem::uneven(5, rows),
            2,
        ),
        ("loss=normal", Problem::uneven(6, rows), 2),
    ]
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, cause: &str) {
    let message = outcome.err().expect(cause).to_string();
    assert!(message.contains(cause), "{message}");
}
