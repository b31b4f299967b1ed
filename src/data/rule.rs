//! The input rule: what a model makes of one number or one name.

use super::names::{self, LevelFinder};
use super::spelling::{SpelledLevels, Spelling, are_plain_integers};
use super::{Element, id_text};
use crate::model::{Feature, LevelId, Levels};
use crate::suggest::brief;
use crate::{Error, Result, memory};

/// LightGBM's `kZeroThreshold`, which is a float.
const ZERO_THRESHOLD: f64 = 1e-35_f32 as f64;

/// Whether a feature reads every number as itself.
#[inline]
pub fn is_plain(feature: &Feature) -> bool {
    feature.kind.levels().is_none() && !feature.zero_is_missing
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

/// [`read_value`] for many numbers, in place.
pub fn read_values(feature: &Feature, values: &mut [f64]) {
    // One tight loop for each kind of feature.
    fn apply(values: &mut [f64], read: impl Fn(f64) -> f64) {
        values.iter_mut().for_each(|value| *value = read(*value));
    }
    if feature.zero_is_missing {
        apply(values, zero_as_missing);
    }
    match feature.kind.levels() {
        None => {}
        Some(Levels::Names(names)) => apply(values, |value| code(index_below(value, names.len()))),
        Some(Levels::Ids(ids)) => apply(values, |value| code(find_id(ids, value.to_id()))),
        Some(Levels::Codes(count)) => apply(values, |value| foreign_code(value, *count)),
    }
}

#[inline]
pub(super) fn read_id(feature: &Feature, mut id: LevelId) -> f64 {
    if feature.zero_is_missing {
        id.nearest = zero_as_missing(id.nearest);
    }
    match feature.kind.levels() {
        None => id.nearest,
        Some(Levels::Names(names)) => code(index_below(id.nearest, names.len())),
        Some(Levels::Ids(ids)) => code(find_id(ids, id)),
        Some(Levels::Codes(count)) => foreign_code(id.nearest, *count),
    }
}

#[inline(always)]
fn zero_as_missing(value: f64) -> f64 {
    if value.abs() <= ZERO_THRESHOLD {
        f64::NAN
    } else {
        value
    }
}

#[inline(always)]
fn code(index: Option<usize>) -> f64 {
    index.map_or(f64::NAN, |index| f64::from(index as u32))
}

/// Other libraries truncate a code, and send an unknown one one way and a missing value another.
#[inline(always)]
fn foreign_code(value: f64, count: u32) -> f64 {
    let code = if value > -1.0 {
        (value as u32).min(count)
    } else {
        count
    };
    if value.is_nan() {
        value
    } else {
        f64::from(code)
    }
}

/// The value as an index, if it is a whole number from 0 to `len - 1`.
#[inline]
pub(super) fn index_below(value: f64, len: usize) -> Option<usize> {
    let index = value as u32;
    (f64::from(index) == value && (index as usize) < len).then_some(index as usize)
}

#[inline]
pub(super) fn find_id(ids: &[LevelId], id: LevelId) -> Option<usize> {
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
    let Some(Levels::Names(known)) = feature.kind.levels() else {
        codes.extend(names.iter().map(|name| read_spelled_id(feature, name)));
        return Ok(codes);
    };
    let mut finder = LevelFinder::new(known, names.len())?;
    let mut spelled = Spelling::ALL.map(|_| None);
    let mut are_plain = None;
    for name in names {
        let exact = finder.code(name)?;
        codes.push(own_or_respelled(name, exact, |spelling, value| {
            if spelling == Spelling::Number
                && *are_plain.get_or_insert_with(|| are_plain_integers(known))
            {
                return finder.code(&id_text(value));
            }
            let levels = match &mut spelled[spelling as usize] {
                Some(levels) => levels,
                none => none.insert(SpelledLevels::new(known, spelling)?),
            };
            Ok(levels.respelled(value))
        })?);
    }
    Ok(codes)
}

/// Text as a feature of ids sees it.
pub(super) fn read_spelled_id(feature: &Feature, name: &str) -> f64 {
    (Spelling::Number.read(name)).map_or(f64::NAN, |id| read_id(feature, id))
}

/// The code of a name's own level, or else of the one that spells the same value, or NaN.
pub(super) fn own_or_respelled(
    name: &str,
    own: Option<u32>,
    respelled: impl FnOnce(Spelling, LevelId) -> Result<Option<u32>>,
) -> Result<f64> {
    let found = match own.is_none().then(|| Spelling::of(name)).flatten() {
        Some((spelling, value)) => respelled(spelling, value)?,
        None => own,
    };
    Ok(found.map_or(f64::NAN, f64::from))
}

/// The number that stands for a level in a plain array, or NaN if the model has not seen it.
pub fn level_number(feature: &Feature, name: &str) -> Result<f64> {
    let is_word = !names::trim(name).is_empty() && Spelling::Number.read(name).is_none();
    match feature.kind.levels() {
        None => Err(Error::Data("the feature has no levels".into())),
        Some(Levels::Codes(_)) if is_word => Err(Error::Data(format!(
            "the imported model knows its levels only by code, so it has none named '{}'",
            brief(name)
        ))),
        _ => number_of_code(
            feature,
            read_names(feature, &[memory::copy_text(name)?])?[0],
        ),
    }
}

/// The number in a plain array that a model sees as `code`.
pub fn number_of_code(feature: &Feature, code: f64) -> Result<f64> {
    match feature.kind.levels() {
        Some(Levels::Ids(ids)) if !code.is_nan() => match ids[code as usize] {
            LevelId { nearest, rest: 0 } => Ok(nearest),
            id => Err(Error::Data(format!(
                "no double equals the id {}: pass it as a 64-bit integer",
                id_text(id)
            ))),
        },
        _ => Ok(code),
    }
}
