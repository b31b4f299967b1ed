//! The settings of a fit, and the strings in which callers write them.

mod choices;
mod class_weight;
mod domain;
mod features;
mod foreign;
mod loss;
mod saved;
mod syntax;
mod table;
mod tokens;
mod value;

pub use crate::objective::{Loss, NdcgGain, Task};
use crate::suggest::{brief, did_you_mean};
pub use choices::{Amount, Criterion, Init, MaxFeatures, MultiStrategy, Preset, TreeMethod};
pub use class_weight::ClassWeight;
pub use features::{
    Categorical, FeatureFinder, FeatureRef, InteractionCst, Interactions, MonotonicCst,
};
pub use syntax::{MAX_NESTING, MAX_TEXT_BYTES, MAX_VALUES, parse_pairs, parse_value, typed_pairs};
pub use table::{Given, MOST_RANDOM_CUTS, PARAMETERS, Parameter, Params};
pub use value::Value;

use crate::{Error, Result};
use std::fmt;

/// These belong to a run, not to a model.
const NOT_SAVED: [&str; 2] = ["warm_start", "n_jobs"];

fn position(name: &str) -> Result<usize> {
    (PARAMETERS.iter())
        .position(|parameter| parameter.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| foreign::unknown_parameter(name, PARAMETERS.iter().map(|known| known.name)))
}

impl Params {
    /// The defaults, changed by a string such as `"loss=huber, max_depth=4"`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut params = Params::default();
        for (name, value) in parse_pairs(text)? {
            params.set(&name, &value)?;
        }
        Ok(params)
    }

    /// Changes the parameters that the string names: all of them or, on an error, none.
    pub fn update(&mut self, text: &str) -> Result<()> {
        let changes = Params::parse(text)?;
        for (index, parameter) in PARAMETERS.iter().enumerate() {
            if changes.is_set_at(index) {
                self.set(parameter.name, &(parameter.write)(&changes))?;
            }
        }
        Ok(())
    }

    /// Sets one parameter from a parsed value.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let index = position(name)?;
        let parameter = &PARAMETERS[index];
        (parameter.read)(self, &value.unquoted()).ok_or_else(|| {
            let (name, allowed) = (parameter.name, parameter.allowed());
            Error::Parameter(format!(
                "{name}={} is not allowed: expected {allowed}",
                brief(value)
            ))
        })?;
        self.given.0 |= 1 << index;
        self.unknown.retain(|pair| pair.0 != parameter.name);
        Ok(())
    }

    /// The value of one parameter.
    pub fn get(&self, name: &str) -> Result<Value> {
        if let Some(value) = self.unknown_value(name) {
            return Ok(value.clone());
        }
        position(name).map(|index| (PARAMETERS[index].write)(self))
    }

    /// Whether the caller chose this parameter: a string named it, or it is not at its default.
    pub fn is_set(&self, name: &str) -> bool {
        self.unknown_value(name).is_some()
            || position(name).is_ok_and(|index| self.is_set_at(index))
    }

    fn is_set_at(&self, index: usize) -> bool {
        let parameter = &PARAMETERS[index];
        self.given.0 >> index & 1 == 1 || (parameter.write)(self) != parameter.default()
    }

    /// Checks the range of every field, for callers who assign to fields directly.
    pub fn validate(&self) -> Result<()> {
        self.require_known(|_| true)?;
        let mut scratch = Params::default();
        (PARAMETERS.iter())
            .try_for_each(|parameter| scratch.set(parameter.name, &(parameter.write)(self)))
    }

    /// A string of only the parameters that are set.
    pub fn given_text(&self) -> String {
        self.render(|index| self.is_set_at(index))
    }

    /// What a model file keeps: the parameters that are set, except `warm_start` and `n_jobs`.
    pub fn saved_text(&self) -> String {
        self.render(|index| self.is_set_at(index) && !NOT_SAVED.contains(&PARAMETERS[index].name))
    }

    fn render(&self, wanted: impl Fn(usize) -> bool) -> String {
        let known = (PARAMETERS.iter().enumerate())
            .filter(|&(index, it)| wanted(index) && self.unknown_value(it.name).is_none())
            .map(|(_, it)| format!("{}={}", it.name, (it.write)(self)));
        let unknown = (self.unknown.iter())
            .map(|(name, value)| format!("{}={value}", Value::Text(name.clone())));
        known.chain(unknown).collect::<Vec<_>>().join(" ")
    }
}

/// Every parameter or, under `preset=auto`, those that are set, since the rest have no value yet.
/// The text parses back to parameters that fit the same model.
impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(|index| self.preset == Preset::None || self.is_set_at(index)))
    }
}

impl std::str::FromStr for Params {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Params::parse(text)
    }
}
