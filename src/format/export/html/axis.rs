//! The range and ticks of an axis, and numbers as people read them.

use crate::data::time::{duration_text, time_text};
use crate::format::export::sketch::exact;

/// Beyond these, a range's width overflows or vanishes.
const LARGEST: f64 = 1e300;
const NARROWEST: f64 = 1e-290;
/// The characters that fit along the narrowest axis.
const TICK_CHARS: usize = 33;

/// What an axis counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Plain,
    Whole,
    Percent,
    Time,
    Duration,
}

#[derive(Clone)]
pub struct Axis {
    pub name: String,
    pub low: f64,
    pub high: f64,
    unit: Unit,
}

fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits - 1).parse().unwrap_or(value) + 0.0
}

/// Four significant digits, or all whole ones with commas between the thousands.
pub fn figure(value: f64) -> String {
    if !(1e3..1e15).contains(&value.abs()) {
        return exact(significant(value, 4));
    }
    let mut text = format!("{value:.0}");
    for comma in (1 + usize::from(value < 0.0)..text.len() - 2)
        .rev()
        .step_by(3)
    {
        text.insert(comma, ',');
    }
    text
}

pub fn percent(share: f64) -> String {
    format!("{}%", exact(significant(100.0 * share, 3)))
}

/// The least of 1, 2 or 5 times a power of ten that reaches `least`.
fn round_step(least: f64) -> f64 {
    let power = libm::exp10(libm::log10(least).floor());
    let steps = [1.0, 2.0, 5.0].map(|times| times * power);
    (steps.into_iter().find(|&step| step >= least)).unwrap_or(10.0 * power)
}

impl Axis {
    /// Holds every finite value, with a margin.
    pub fn over(name: &str, unit: Unit, values: &mut dyn Iterator<Item = f64>) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let ends = finite.map(|value| [value.clamp(-LARGEST, LARGEST); 2]);
        let [low, high] =
            (ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])).unwrap_or([0.0, 1.0]);
        let size = low.abs().max(high.abs());
        let margin = match high - low {
            width if width > (1e-9 * size).max(NARROWEST) => 0.03 * width,
            _ if size > NARROWEST => 0.05 * size,
            _ => 1.0,
        };
        Axis {
            name: name.into(),
            low: low - margin,
            high: high + margin,
            unit,
        }
    }

    /// The same, but a few far values may not squeeze the rest.
    pub fn over_most(name: &str, unit: Unit, mut values: Vec<f64>) -> Self {
        values.retain(|value| value.is_finite());
        values.sort_unstable_by(f64::total_cmp);
        let tail = values.len() / 200;
        if let [low, .., high] = values[tail..values.len() - tail]
            && low < high
        {
            let reach = 0.5 * (high - low);
            values.retain(|value| (low - reach..=high + reach).contains(value));
        }
        Axis::over(name, unit, &mut values.into_iter())
    }

    /// From 0 to 100%.
    pub fn share(name: &str) -> Self {
        Axis::over(name, Unit::Percent, &mut [0.0, 1.0].into_iter())
    }

    pub fn named(&self, name: &str) -> Self {
        Axis {
            name: name.into(),
            ..*self
        }
    }

    /// How far along a value lies, from 0 to 1. One that is outside lies at the nearer end.
    pub fn place(&self, value: f64) -> f64 {
        (value.clamp(self.low, self.high) - self.low) / (self.high - self.low)
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The place and label of each tick: as many as have room on a phone.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let has_room = |ticks: &Vec<(f64, String)>| {
            let lines = ticks.iter().flat_map(|tick| tick.1.lines());
            ticks.len() * (1 + lines.map(str::len).max().unwrap_or(0)) <= TICK_CHARS
        };
        let mut choices = [7.5, 5.0, 3.5]
            .into_iter()
            .map(|steps| self.ticks_at(steps));
        choices.find(has_room).unwrap_or_else(|| self.ticks_at(2.5))
    }

    fn ticks_at(&self, most_steps: f64) -> Vec<(f64, String)> {
        let width = self.high - self.low;
        let step = match self.unit {
            Unit::Time | Unit::Duration => {
                let units = [86_400.0, 3600.0, 60.0];
                let unit = units
                    .into_iter()
                    .find(|unit| width > 3.0 * unit)
                    .unwrap_or(1.0);
                unit * round_step(width / unit / most_steps)
            }
            Unit::Whole => round_step(width / most_steps).max(1.0),
            Unit::Plain | Unit::Percent => round_step(width / most_steps),
        };
        let first = (self.low / step).ceil();
        let values = (0..8).map(|tick| significant((first + f64::from(tick)) * step, 13));
        let ticks = values.filter(|&value| self.holds(value));
        ticks
            .map(|value| (self.place(value), self.label(value)))
            .collect()
    }

    fn label(&self, value: f64) -> String {
        let scaled = |by: f64, suffix| format!("{}{suffix}", exact(significant(value * by, 13)));
        match (self.unit, self.low.abs().max(self.high.abs())) {
            (Unit::Time, ..1e12) => time_text(value).replace('T', "\n"),
            (Unit::Duration, ..1e12) => duration_text(value),
            (Unit::Percent, 1e-5..1e3) => scaled(100.0, "%"),
            _ if value == 0.0 => "0".into(),
            (_, 1e-3..1e5) => exact(value),
            (_, 1e5..1e6) => scaled(1e-3, "k"),
            (_, 1e6..1e9) => scaled(1e-6, "M"),
            _ => format!("{value:e}"),
        }
    }
}
