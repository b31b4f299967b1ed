//! The parameters in a model file, which a later release may have written.

use super::{Params, Value, brief, parse_pairs};
use crate::{Error, Result};

/// Far more than any release will add. Each costs a search for a name like it.
const MOST_UNKNOWN: usize = 1000;

impl Params {
    /// Reads [`Params::saved_text`]. What this release cannot set is kept in `unknown`.
    pub fn from_saved(text: &str) -> Result<Self> {
        let mut params = Params::default();
        for (name, value) in parse_pairs(text)? {
            match params.set(&name, &value) {
                Err(_) if params.unknown.len() < MOST_UNKNOWN => params.unknown.push((name, value)),
                done => done?,
            }
        }
        Ok(params)
    }

    /// The value that a later release gave a parameter, if this release could not set it.
    pub(super) fn unknown_value(&self, name: &str) -> Option<&Value> {
        let mut unknown = self.unknown.iter();
        let found = unknown.find(|pair| pair.0.eq_ignore_ascii_case(name));
        found.map(|pair| &pair.1)
    }

    /// Fails if a parameter that `matters` is one that this release could not set.
    pub(crate) fn require_known(&self, matters: impl Fn(&str) -> bool) -> Result<()> {
        match self.unknown.iter().find(|pair| matters(&pair.0)) {
            None => Ok(()),
            Some((name, value)) => Err(Error::Parameter(format!(
                "the model was fitted with {}={}, which this release does not know: \
                 it can predict, but this call needs a newer release",
                brief(name),
                brief(value)
            ))),
        }
    }
}
