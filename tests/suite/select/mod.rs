//! Metrics, folds, searches and the preset.

mod calibration;
mod folds;
mod metrics;
mod ordered;
mod out_of_fold;
mod preset;
mod preset_guards;
mod report;
mod scoring;
mod search;

use gboost::ndarray::Array2;
use gboost::{Dataset, Estimator, Field};

/// Four features in [0, 1), and a noisy target above 0 that depends on three of them.
struct Table {
    x: Array2<f64>,
    y: Vec<f64>,
}

impl Table {
    fn new(rows: usize, seed: u64) -> Self {
        let mut state = seed;
        let mut next = || {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (state >> 40) as f64 / f64::from(1 << 24)
        };
        let x = Array2::from_shape_simple_fn((rows, 4), &mut next);
        let y = x
            .outer_iter()
            .map(|row| 2.0 * row[0] + 2.0 * row[1] * row[2] + next())
            .collect();
        Table { x, y }
    }

    fn labelled(&self, label_of: impl Fn(f64) -> f64) -> Dataset<'_> {
        let mut data = Dataset::from_view(self.x.view()).unwrap();
        fill(&mut data, Field::Label, |row| label_of(self.y[row]));
        data
    }

    /// Labels that suit a loss, with groups for ranking. `multiclass` gives three classes.
    fn for_loss(&self, loss: &str) -> Dataset<'_> {
        let mut data = self.labelled(|y| match loss {
            "log_loss" | "exponential" => {
                if y > 2.0 {
                    5.0
                } else {
                    -1.0
                }
            }
            "multiclass" | "lambdarank" => y.clamp(1.0, 3.0).round() - 1.0,
            _ => y,
        });
        if loss == "lambdarank" {
            fill(&mut data, Field::Group, |row| (row / 8) as f64);
        }
        data
    }
}

const LOSSES: [&str; 11] = [
    "squared_error",
    "absolute_error",
    "huber",
    "quantile",
    "log_loss",
    "multiclass",
    "exponential",
    "poisson",
    "gamma",
    "tweedie",
    "lambdarank",
];

fn loss_params(loss: &str) -> String {
    format!("loss={}", loss.replace("multiclass", "log_loss"))
}

fn fill(data: &mut Dataset<'_>, field: Field, value_of: impl Fn(usize) -> f64) {
    let values: Vec<f64> = (0..data.rows()).map(value_of).collect();
    data.set(field, &values).unwrap();
}

fn fit(params: &str, train: &Dataset<'_>, valid: Option<&Dataset<'_>>) -> Estimator {
    let mut model = Estimator::new(params.parse().unwrap());
    let outcome = model.fit(train, valid, &mut Default::default());
    outcome.unwrap_or_else(|error| panic!("{params}: {error}"));
    model
}

fn score(model: &Estimator, data: &Dataset<'_>, metric: &str) -> f64 {
    model.evaluate(data, 0, None).unwrap().get(metric).unwrap()[0]
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * b.abs().max(1.0)
}
