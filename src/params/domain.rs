//! The sets of values that parameters take: how each is read, written and described.

use super::choices::Keyword;
use super::{Amount, MaxFeatures, Value};
use crate::metrics::{Metric, Scoring};
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

/// The largest count. It fits an `int` in every binding.
const MAX_COUNT: i128 = i32::MAX as i128;

/// The values of type `T` that a parameter allows.
pub trait Domain<T> {
    /// The value, if it is allowed.
    fn read(&self, value: &Value) -> Option<T>;
    /// The inverse of `read`.
    fn write(&self, value: &T) -> Value;
    /// What is allowed, worded to follow "expected".
    fn describe(&self, example: &T) -> String;
}

/// Any spelling of any variant.
pub struct Keywords;

impl<T: Keyword> Domain<T> for Keywords {
    fn read(&self, value: &Value) -> Option<T> {
        let spells = |names: &[&str]| names.iter().any(|name| value.is_keyword(name));
        T::SPELLINGS
            .iter()
            .find(|entry| spells(entry.1))
            .map(|entry| entry.0)
    }

    fn write(&self, value: &T) -> Value {
        Value::from_word(value.keyword())
    }

    fn describe(&self, _: &T) -> String {
        let spell = |&(_, names): &(T, &[&str])| match names {
            [name] => name.to_string(),
            _ => format!("{} ({})", names[0], names[1..].join(", ")),
        };
        let names: Vec<String> = T::SPELLINGS.iter().map(spell).collect();
        format!("one of {}", names.join(", "))
    }
}

/// Whole numbers from the first to the second.
pub struct Whole(pub i128, pub i128);

/// Counts of `least` or more.
pub const fn at_least(least: i128) -> Whole {
    Whole(least, MAX_COUNT)
}

impl<T: Copy + TryFrom<i128> + TryInto<i128>> Domain<T> for Whole {
    fn read(&self, value: &Value) -> Option<T> {
        let number = value
            .as_whole()
            .filter(|number| (self.0..=self.1).contains(number))?;
        T::try_from(number).ok()
    }

    fn write(&self, value: &T) -> Value {
        Value::Int((*value).try_into().unwrap_or(i128::MAX))
    }

    fn describe(&self, _: &T) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }
}

/// Finite numbers in an interval.
pub struct Real(pub Bound<f64>, pub Bound<f64>);

pub const NOT_NEGATIVE: Real = Real(Included(0.0), Unbounded);
pub const UP_TO_ONE: Real = Real(Excluded(0.0), Included(1.0));
pub const BELOW_ONE: Real = Real(Excluded(0.0), Excluded(1.0));

impl Real {
    fn interval(&self) -> String {
        let low = match self.0 {
            Included(low) => format!("[{low}"),
            Excluded(low) => format!("({low}"),
            Unbounded => "(-inf".into(),
        };
        match self.1 {
            Included(high) => format!("{low}, {high}]"),
            Excluded(high) => format!("{low}, {high})"),
            Unbounded => format!("{low}, inf)"),
        }
    }
}

impl Domain<f64> for Real {
    fn read(&self, value: &Value) -> Option<f64> {
        value
            .as_f64()
            .filter(|number| number.is_finite() && (self.0, self.1).contains(number))
    }

    fn write(&self, value: &f64) -> Value {
        Value::Real(*value)
    }

    fn describe(&self, _: &f64) -> String {
        format!("a number in {}", self.interval())
    }
}

/// A count, or `none` for no limit.
pub struct OrNone(pub Whole);

impl Domain<Option<usize>> for OrNone {
    fn read(&self, value: &Value) -> Option<Option<usize>> {
        match value {
            Value::None => Some(None),
            _ => self.0.read(value).map(Some),
        }
    }

    fn write(&self, value: &Option<usize>) -> Value {
        value.map_or(Value::None, |count| self.0.write(&count))
    }

    fn describe(&self, _: &Option<usize>) -> String {
        format!("none, or {}", self.0.describe(&0))
    }
}

/// A count or, written with a decimal point, a fraction.
pub struct CountOrFraction(pub Whole, pub Real);

impl Domain<Amount> for CountOrFraction {
    fn read(&self, value: &Value) -> Option<Amount> {
        match value {
            Value::Int(_) => self.0.read(value).map(Amount::Count),
            _ => self.1.read(value).map(Amount::Fraction),
        }
    }

    fn write(&self, value: &Amount) -> Value {
        match value {
            Amount::Count(count) => self.0.write(count),
            Amount::Fraction(share) => self.1.write(share),
        }
    }

    fn describe(&self, _: &Amount) -> String {
        let (least, shares) = (self.0.0, self.1.interval());
        format!("a count of {least} or more or, with a decimal point, a fraction in {shares}")
    }
}

/// How many features to draw.
pub struct FeatureCount;

const SOME_FEATURES: CountOrFraction = CountOrFraction(at_least(1), UP_TO_ONE);

impl Domain<MaxFeatures> for FeatureCount {
    fn read(&self, value: &Value) -> Option<MaxFeatures> {
        Some(match SOME_FEATURES.read(value) {
            Some(Amount::Count(count)) => MaxFeatures::Count(count),
            Some(Amount::Fraction(share)) => MaxFeatures::Fraction(share),
            None if value.is_keyword("none") || value.is_keyword("auto") => MaxFeatures::All,
            None if value.is_keyword("sqrt") => MaxFeatures::Sqrt,
            None if value.is_keyword("log2") => MaxFeatures::Log2,
            None => return None,
        })
    }

    fn write(&self, value: &MaxFeatures) -> Value {
        match *value {
            MaxFeatures::All => Value::None,
            MaxFeatures::Sqrt => Value::Text("sqrt".into()),
            MaxFeatures::Log2 => Value::Text("log2".into()),
            MaxFeatures::Count(count) => SOME_FEATURES.write(&Amount::Count(count)),
            MaxFeatures::Fraction(share) => SOME_FEATURES.write(&Amount::Fraction(share)),
        }
    }

    fn describe(&self, _: &MaxFeatures) -> String {
        format!(
            "none (auto), sqrt, log2, {}",
            SOME_FEATURES.describe(&Amount::Count(1))
        )
    }
}

/// A domain with a rule of its own for reading.
pub struct Special<T> {
    pub read: fn(&Value) -> Option<T>,
    pub write: fn(&T) -> Value,
    pub allowed: &'static str,
}

impl<T> Domain<T> for Special<T> {
    fn read(&self, value: &Value) -> Option<T> {
        (self.read)(value)
    }

    fn write(&self, value: &T) -> Value {
        (self.write)(value)
    }

    fn describe(&self, _: &T) -> String {
        self.allowed.into()
    }
}

pub const FLAG: Special<bool> = Special {
    read: Value::as_bool,
    write: |&flag| Value::Bool(flag),
    allowed: "true or false",
};

pub const LEVELS: Special<Vec<f64>> = Special {
    read: |value| {
        let items = Some(value.items()).filter(|items| (1..=1000).contains(&items.len()))?;
        let levels: Vec<f64> =
            (items.iter().map(|item| BELOW_ONE.read(item))).collect::<Option<_>>()?;
        levels.is_sorted_by(|a, b| a < b).then_some(levels)
    },
    write: |levels| match levels[..] {
        [only] => Value::Real(only),
        _ => Value::List(levels.iter().copied().map(Value::Real).collect()),
    },
    allowed: "a number in (0, 1), or a list of up to 1000 in ascending order, with none repeated",
};

pub const VERBOSITY: Special<u32> = Special {
    read: |value| value.as_whole().or(value.as_bool().map(u32::from)),
    write: |&level| Value::Int(level.into()),
    allowed: "a whole number of 0 or more, true or false",
};

pub const SEED: Special<u64> = Special {
    read: |value| value.as_whole().or(value.is_keyword("none").then_some(0)),
    write: |&seed| Value::Int(seed.into()),
    allowed: "none (0), or a whole number from 0 to 2^64 - 1",
};

pub const METRIC: Special<Scoring> = Special {
    read: |value| match value {
        Value::None => Some(Scoring::default()),
        _ if value.items().len() > Scoring::MOST => None,
        _ => (value
            .items()
            .iter()
            .map(|name| Metric::parse(name.as_text()?).ok()))
        .collect(),
    },
    write: |scoring| {
        let mut names = scoring.all().map(|metric| Value::Text(metric.to_string()));
        match scoring.is_list() {
            true => Value::List(names.collect()),
            false => names.next().unwrap_or(Value::None),
        }
    },
    allowed: "none (the loss), a metric such as rmse, r2, accuracy, roc_auc, f1_macro or ndcg@10, or a list of up to 64",
};

pub const TIMES: Special<Option<Vec<f64>>> = Special {
    read: |value| match value {
        Value::None => Some(None),
        _ => {
            let times = value.items().iter().map(|time| NOT_NEGATIVE.read(time));
            let times: Vec<f64> = times.collect::<Option<_>>()?;
            (!times.is_empty()).then_some(Some(times))
        }
    },
    write: |times| {
        let list = |times: &Vec<f64>| Value::List(times.iter().copied().map(Value::Real).collect());
        times.as_ref().map_or(Value::None, list)
    },
    allowed: "none, or one or more times of 0 or more, such as [30, 365]",
};

pub const THREADS: Special<i32> = Special {
    read: |value| match value {
        Value::None => Some(-1),
        _ => value.as_whole().filter(|&threads| threads != 0),
    },
    write: |&threads| Value::Int(threads.into()),
    allowed: "a count of 1 or more, -1 (none) for every core, -2 for all but one, and so on",
};
