//! The section "survival". A reader that skips it loses only the curves.

use super::packed::{Reader, Writer};
use super::{decode, encode, needs_newer, wire};
use crate::Result;
use crate::model::{Baseline, Survival};

/// The default times, the kind of baseline, its times, and its values.
type Record<'a, Doubles> = (Doubles, &'a str, Doubles, Doubles);

pub fn write(survival: &Survival) -> Result<Vec<u8>> {
    let (kind, times, values): (_, &[f64], &[f64]) = match &survival.baseline {
        Baseline::Hazard { times, log_hazard } => ("log_hazard", times, log_hazard),
        Baseline::LogNormal { scale } => ("log_normal", &[], std::slice::from_ref(scale)),
    };
    let [defaults, times, values] = [&survival.times, times, values].map(Writer::of_doubles);
    let record: Record<'_, Writer> = (defaults?, kind, times?, values?);
    encode(&record, 0)
}

pub fn read(body: &[u8]) -> Result<Survival> {
    let (defaults, kind, times, values): Record<'_, Reader<'_>> = decode(body, wire())?;
    let (times, values) = (times.into_doubles()?, values.into_doubles()?);
    let baseline = match (kind, &*times, &*values) {
        ("log_hazard", ..) => Baseline::Hazard {
            times,
            log_hazard: values,
        },
        ("log_normal", [], &[scale]) => Baseline::LogNormal { scale },
        _ => return Err(needs_newer("baseline", kind)),
    };
    let times = defaults.into_doubles()?;
    Ok(Survival { times, baseline })
}
