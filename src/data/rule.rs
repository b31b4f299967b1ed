//! The input rule: what a model makes of one number or one name.

use super::names::{self, LevelFinder};
use super::{Element, parse_id};
use crate::model::{Feature, LevelId, Levels};
use crate::params::brief;
use crate::{Error, Result, memory};

/// LightGBM's `kZeroThreshold`, which is a float.
const ZERO_THRESHOLD: f64 = 1e-35_f32 as f64;

/// Whether a feature reads every number as itself.
#[inline]
pub fn is_plain(feature: &Feature) -> bool {
    feature.levels.is_none() && !feature.zero_is_missing
}

/// A caller's number as the model sees it: itself, a level's code, or NaN for missing.
#[inline]
pub fn read_value(feature: &Feature, value: f64) -> f64 {
    read_element(feature, value)
}

/// [`read_value`] for any type, exact for 64-bit ids.
#[inline]
pub fn read_element<T: Element>(feature: &Feature, value: T) -> f64 {
    if is_plain(feature) {
        value.to_f64()
    } else {
        read_id(feature, value.to_id())
    }
}

#[inline]
pub(super) fn read_id(feature: &Feature, id: LevelId) -> f64 {
    let value = id.nearest;
    if value.is_nan() || (feature.zero_is_missing && value.abs() <= ZERO_THRESHOLD) {
        return f64::NAN;
    }
    let code = match &feature.levels {
        None => return value,
        Some(Levels::Names(names)) => index_below(value, names.len()),
        Some(Levels::Ids(ids)) => find_id(ids, id),
        // Other libraries send an unknown code one way and a missing value another.
        Some(Levels::Codes(count)) => {
            Some(index_below(value.trunc(), *count as usize).unwrap_or(*count as usize))
        }
    };
    code.map_or(f64::NAN, |code| code as f64)
}

/// The value as an index, if it is a whole number from 0 to `len - 1`.
#[inline]
pub(super) fn index_below(value: f64, len: usize) -> Option<usize> {
    let index = value as u32;
    (f64::from(index) == value && (index as usize) < len).then_some(index as usize)
}

#[inline]
fn find_id(ids: &[LevelId], id: LevelId) -> Option<usize> {
    // Ids are often consecutive, and then need no search.
    let guess = (id.nearest - ids.first()?.nearest) as u32 as usize;
    if ids.get(guess) == Some(&id) {
        return Some(guess);
    }
    let mut index = ids.partition_point(|other| other.nearest < id.nearest);
    if ids.get(index)?.rest != id.rest {
        index += ids[index..].partition_point(|other| *other < id);
    }
    (ids.get(index) == Some(&id)).then_some(index)
}

/// Each name as the model sees it: a level's code, or NaN.
pub(super) fn read_names(feature: &Feature, names: &[String]) -> Result<Vec<f64>> {
    let mut codes = memory::with_capacity(names.len())?;
    let Some(levels) = &feature.levels else {
        return Err(Error::Data(
            "the data has text or levels, but the model was fitted on numbers".into(),
        ));
    };
    if let Levels::Names(known) = levels {
        let mut finder = LevelFinder::new(known, names.len())?;
        for name in names {
            codes.push(finder.code(name)?.map_or(f64::NAN, f64::from));
        }
        return Ok(codes);
    }
    for name in names.iter().map(|name| names::trim(name)) {
        let id = parse_id(name);
        if id.is_none() && !name.is_empty() && matches!(levels, Levels::Codes(_)) {
            let name = brief(name);
            return Err(Error::Data(format!(
                "the data has the level '{name}', but the imported model knows its levels only by code: pass numbers"
            )));
        }
        codes.push(id.map_or(f64::NAN, |id| read_id(feature, id)));
    }
    Ok(codes)
}

/// The number that stands for a level in a plain array, or NaN if the model has not seen it.
pub fn level_number(feature: &Feature, name: &str) -> Result<f64> {
    let code = read_names(feature, &[names::copy(name)?])?[0];
    match &feature.levels {
        Some(Levels::Ids(ids)) if !code.is_nan() => match ids[code as usize] {
            LevelId { nearest, rest: 0 } => Ok(nearest),
            _ => Err(Error::Data(format!(
                "no double equals the id {}: pass it as a 64-bit integer",
                brief(name)
            ))),
        },
        _ => Ok(code),
    }
}
