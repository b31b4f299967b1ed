//! The candidates of a search: every point of some grids, or a random draw from them.

use crate::math::{exp, ln};
use crate::params::{self, Params, Value};
use crate::random::Key;
use crate::suggest::brief;
use crate::{Error, Result, memory, sort};
use std::collections::HashSet;

/// The most candidates in one search.
pub const MAX_CANDIDATES: usize = 100_000;

/// Parameters of which one value is itself a list.
const LIST_VALUED: [&str; 3] = ["categorical_features", "monotonic_cst", "interaction_cst"];

/// The parameters that one candidate changes.
pub type Changes = Vec<(String, Value)>;

enum Axis {
    Values(Vec<Value>),
    Uniform(f64, f64),
    LogUniform(f64, f64),
    Whole(i64, i64),
}

type Grid = Vec<(String, Axis)>;

fn refuse<T>(message: String) -> Result<T> {
    Err(Error::Parameter(message))
}

impl Axis {
    fn read(name: &str, value: Value) -> Result<Self> {
        Params::default().get(name)?;
        if let Value::Dict(entries) = &value
            && let [(Value::Text(kind), Value::List(ends))] = entries.as_slice()
        {
            return Self::range(kind, ends).ok_or_else(|| {
                Error::Parameter(format!(
                    "{name}: cannot draw from {} with {}: expected uniform(low, high), loguniform(low, high) above 0, or randint(low, high) of whole numbers, with low below high",
                    brief(kind), brief(&entries[0].1)
                ))
            });
        }
        let is_scalar = |item: &Value| matches!(item, Value::Int(_) | Value::Bool(_));
        match value {
            Value::List(items) if items.is_empty() => {
                refuse(format!("{name}: the list of values to try is empty"))
            }
            Value::List(items) if LIST_VALUED.contains(&name) && items.iter().any(is_scalar) => {
                refuse(format!(
                    "{name}: in a grid it needs a list of lists, such as [[0, 1], none]"
                ))
            }
            Value::List(items) => Ok(Axis::Values(items)),
            value => Ok(Axis::Values(vec![value])),
        }
    }

    fn range(kind: &str, ends: &[Value]) -> Option<Self> {
        let [first, last] = ends else { return None };
        let (low, high) = (first.as_f64()?, last.as_f64()?);
        match kind {
            _ if low >= high || !(high - low).is_finite() => None,
            "uniform" => Some(Axis::Uniform(low, high)),
            "loguniform" if low > 0.0 => Some(Axis::LogUniform(low, high)),
            "randint" => Some(Axis::Whole(first.as_whole()?, last.as_whole()?)),
            _ => None,
        }
    }

    fn values(&self) -> Option<&[Value]> {
        match self {
            Axis::Values(values) => Some(values),
            _ => None,
        }
    }

    fn draw(&self, bits: u64) -> Value {
        let share = (bits >> 11) as f64 / (1u64 << 53) as f64;
        match *self {
            Axis::Values(ref values) => values[below(bits, values.len() as u64) as usize].clone(),
            Axis::Uniform(low, high) => Value::Real(low + share * (high - low)),
            Axis::LogUniform(low, high) => {
                Value::Real(exp(ln(low) + share * (ln(high) - ln(low))).clamp(low, high))
            }
            Axis::Whole(low, high) => {
                Value::Int(i128::from(low) + i128::from(below(bits, high.abs_diff(low))))
            }
        }
    }
}

fn below(bits: u64, limit: u64) -> u64 {
    ((u128::from(bits) * u128::from(limit)) >> 64) as u64
}

/// Reads `name=[values]` pairs, a Python dict of them, or a list of such dicts.
fn parse(text: &str) -> Result<Vec<Grid>> {
    let dicts = match params::parse_pairs(text) {
        Ok(pairs) => vec![pairs],
        Err(error) => match params::parse_value(text) {
            Ok(Value::List(items)) if !items.is_empty() => {
                items.into_iter().map(pairs_of).collect::<Result<_>>()?
            }
            Err(in_list) if text.trim_start().starts_with('[') => return Err(in_list),
            _ => return Err(error),
        },
    };
    let read = |mut pairs: Changes| {
        // By name, so that candidates come in scikit-learn's order.
        sort::by(&mut pairs, &|a, b| a.0.cmp(&b.0));
        if let Some(twins) = pairs.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return refuse(format!("{} is given more than once", brief(&twins[0].0)));
        }
        (pairs.into_iter())
            .map(|(name, value)| Axis::read(&name, value).map(|axis| (name, axis)))
            .collect()
    };
    dicts.into_iter().map(read).collect()
}

fn pairs_of(dict: Value) -> Result<Changes> {
    let Value::Dict(entries) = dict else {
        let found = brief(dict);
        return refuse(format!(
            "a list of grids holds dicts such as {{max_depth: [2, 3]}}, not {found}"
        ));
    };
    let name = |key: Value| {
        key.as_text()
            .map_or_else(|| key.to_string(), str::to_ascii_lowercase)
    };
    Ok(entries
        .into_iter()
        .map(|(key, value)| (name(key), value))
        .collect())
}

/// The number of points, or none if an axis is a range. It saturates.
fn size(grid: &Grid) -> Option<u64> {
    (grid.iter()).try_fold(1u64, |size, (_, axis)| {
        Some(size.saturating_mul(axis.values()?.len() as u64))
    })
}

/// The point with this number, counting through the grids with the last name changing fastest.
fn point(grids: &[Grid], ends: &[u64], number: u64) -> Changes {
    let grid = ends.partition_point(|&end| end <= number);
    let mut rest = number - grid.checked_sub(1).map_or(0, |before| ends[before]);
    let mut changes = Changes::new();
    for (name, axis) in grids[grid].iter().rev() {
        let values = axis.values().unwrap_or_default();
        changes.insert(
            0,
            (
                name.clone(),
                values[(rest % values.len() as u64) as usize].clone(),
            ),
        );
        rest /= values.len() as u64;
    }
    changes
}

/// Every point of the grids in `text` or, given `draws`, that many chosen by `key`.
pub fn candidates(text: &str, draws: Option<usize>, key: Key) -> Result<Vec<Changes>> {
    let grids = parse(text)?;
    let mut total = 0u64;
    let end_of = |grid| {
        size(grid).map(|size| {
            total = total.saturating_add(size);
            total
        })
    };
    let Some(ends) = grids.iter().map(end_of).collect::<Option<Vec<u64>>>() else {
        let Some(draws) = draws else {
            return refuse("a grid with uniform, loguniform or randint needs the option n_iter, the number of draws".into());
        };
        return memory::collect((0..draws as u64).map(|index| draw(&grids, key.child(index))));
    };
    let numbers: Vec<u64> = match draws {
        Some(draws) if (draws as u64) < total => {
            let mut seen = HashSet::new();
            let numbers = (0..).map(|index| below(key.draw(index), total));
            numbers
                .filter(|&number| seen.insert(number))
                .take(draws)
                .collect()
        }
        _ if total > MAX_CANDIDATES as u64 => {
            return refuse(format!(
                "the grid has {total} candidates; the limit is {MAX_CANDIDATES}, and the option n_iter draws fewer"
            ));
        }
        _ => (0..total).collect(),
    };
    memory::collect(
        numbers
            .into_iter()
            .map(|number| point(&grids, &ends, number)),
    )
}

fn draw(grids: &[Grid], key: Key) -> Changes {
    let grid = &grids[below(key.draw(0), grids.len() as u64) as usize];
    (grid.iter().zip(1..))
        .map(|((name, axis), index)| (name.clone(), axis.draw(key.draw(index))))
        .collect()
}
