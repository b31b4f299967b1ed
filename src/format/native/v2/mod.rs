//! The payload of format version 2: a list of named sections, in bincode with variable-length
//! integers. These structs are the file: a later release adds sections, and changes none.

mod derived;
mod features;
mod packed;
mod survival;
#[cfg(test)]
mod tests;
mod trees;

use bincode::config::{self, Config};
use bincode::enc::write::SizeWriter;
use serde::{Deserialize, Serialize, Serializer};

use super::{borrowed, classes, decode, owned, text};
use crate::format::list::List;
use crate::format::{MAX_BYTES, check_size, damaged};
use crate::model::{History, Link, Model};
use crate::suggest::brief;
use crate::{Error, Result, memory};
use features::Features;
use packed::{Reader, Writer};
use trees::Columns;

/// The sections that each hold one number a stage, and are absent if it was not measured.
const SERIES: [&str; 4] = [
    "train_score",
    "validation_score",
    "oob_scores",
    "oob_improvement",
];
/// The section that says what the preset chose.
const PRESET: &str = "preset";
/// The section that lists metrics by name, each with one number a stage.
const METRICS: &str = "metrics";

fn wire() -> impl Config {
    config::standard().with_limit::<MAX_BYTES>()
}

/// Bytes that are copied at once, where serde would take them one by one.
#[derive(Deserialize)]
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.serialize_bytes(self.0)
    }
}

#[derive(Serialize, Deserialize)]
struct Section<'a> {
    name: &'a str,
    /// Whether a reader that does not know it must refuse the file. Others are records of the fit.
    required: bool,
    body: Bytes<'a>,
}

#[derive(Serialize, Deserialize)]
struct Outputs<'a> {
    loss: &'a str,
    link: &'a str,
    link_arguments: List<f64>,
    start: List<f64>,
    needs_offset: bool,
    class_labels: List<f64>,
    class_names: List<&'a str>,
}

fn needs_newer(what: &str, name: &str) -> Error {
    Error::Format(format!(
        "the model has the {what} {:?}, which this release does not know: it needs a newer release",
        brief(name)
    ))
}

#[inline]
fn narrow<T: TryFrom<u64>>(number: u64) -> Result<T> {
    T::try_from(number).map_err(|_| damaged("an index or count is out of range"))
}

/// Encodes a value after `skipped` zero bytes.
fn encode(value: &impl Serialize, skipped: usize) -> Result<Vec<u8>> {
    let internal = |error| Error::Internal(format!("could not encode the model: {error}"));
    let mut size = SizeWriter::default();
    bincode::serde::encode_into_writer(value, &mut size, wire()).map_err(internal)?;
    check_size((skipped + size.bytes_written) as u64)?;
    let mut bytes = memory::filled(skipped + size.bytes_written, 0)?;
    bincode::serde::encode_into_slice(value, &mut bytes[skipped..], wire()).map_err(internal)?;
    Ok(bytes)
}

/// The payload of a valid model, after `skipped` zero bytes.
pub fn write(model: &Model, params: &str, skipped: usize) -> Result<Vec<u8>> {
    let (link, link_arguments) = model.link.parts();
    let classes = model.classes.as_ref();
    let outputs = Outputs {
        loss: &model.loss,
        link,
        link_arguments: List::of(link_arguments)?,
        start: List::of(model.start.iter().copied())?,
        needs_offset: model.needs_offset,
        class_labels: List::of(classes.iter().flat_map(|it| &it.labels).copied())?,
        class_names: borrowed(classes.map_or(&[], |classes| &classes.names))?,
    };
    let mut codes = List::default();
    let features = Features::new(&model.schema, &mut codes)?;
    let mut bodies = vec![
        ("params", true, encode(&params, 0)?),
        ("outputs", true, encode(&outputs, 0)?),
        ("features", true, encode(&features, 0)?),
        ("trees", true, encode(&Columns::new(&model.trees)?, 0)?),
    ];
    if !model.schema.derived.is_empty() {
        bodies.push(("derived", true, derived::write(&model.schema.derived)?));
    }
    if let Some(curves) = &model.survival {
        bodies.push(("survival", false, survival::write(curves)?));
    }
    for (name, series) in SERIES.into_iter().zip(model.history.series()) {
        if !series.is_empty() {
            bodies.push((name, false, encode(&Writer::of_doubles(series)?, 0)?));
        }
    }
    if !model.history.metrics.is_empty() {
        let mut metrics = List::default();
        for (name, scores) in &model.history.metrics {
            metrics.push((name.as_str(), Writer::of_doubles(scores)?))?;
        }
        bodies.push((METRICS, false, encode(&metrics, 0)?));
    }
    if !model.history.preset.is_empty() {
        let lines = borrowed(&model.history.preset)?;
        bodies.push((PRESET, false, encode(&lines, 0)?));
    }
    let known = (bodies.iter()).map(|(name, required, body)| (*name, *required, body));
    let unknown = (model.history.unknown.iter()).map(|(name, body)| (&**name, false, body));
    let sections = known.chain(unknown).map(|(name, required, body)| Section {
        name,
        required,
        body: Bytes(body),
    });
    encode(&List::of(sections)?, skipped)
}

/// The model, which is yet to be validated, and its parameters.
pub fn read(payload: &[u8]) -> Result<(Model, &str)> {
    let sections: List<Section<'_>> = decode(payload, wire())?;
    let mut unknown = List::default();
    for section in sections.iter().filter(|it| !is_known(it.name)) {
        if section.required {
            return Err(needs_newer("section", section.name));
        }
        let body = memory::to_vec(section.body.0)?;
        unknown.push((text(section.name)?, body))?;
    }
    let find = |name: &str| {
        let mut found = sections.iter().filter(|section| section.name == name);
        match (found.next(), found.next()) {
            (first, None) => Ok(first.map(|section| section.body.0)),
            _ => Err(damaged(format_args!("it has two sections {name:?}"))),
        }
    };
    let body =
        |name| find(name)?.ok_or_else(|| damaged(format_args!("it has no section {name:?}")));

    let outputs: Outputs<'_> = decode(body("outputs")?, wire())?;
    let link = match (outputs.link, &*outputs.link_arguments) {
        ("identity", []) => Link::Identity,
        ("exp", []) => Link::Exp,
        ("logistic", &[slope]) => Link::Logistic { slope },
        ("softmax", []) => Link::Softmax,
        ("ascending", []) => Link::Ascending,
        ("mean_deviation", []) => Link::MeanDeviation,
        (link, _) => return Err(needs_newer("link", link)),
    };
    let mut schema =
        decode::<Features<'_, Reader<'_>>>(body("features")?, wire())?.into_schema()?;
    schema.derived = find("derived")?.map_or(Ok(Vec::new()), derived::read)?;
    let trees = decode::<Columns<Reader<'_>>>(body("trees")?, wire())?.read(&schema)?;
    let mut history = History {
        unknown: unknown.0,
        ..History::default()
    };
    for (name, series) in SERIES.into_iter().zip(history.series_mut()) {
        if let Some(body) = find(name)? {
            *series = decode::<Reader<'_>>(body, wire())?.into_doubles()?;
        }
    }
    if let Some(body) = find(METRICS)? {
        for (name, scores) in decode::<List<(&str, Reader<'_>)>>(body, wire())?.0 {
            memory::push(&mut history.metrics, (text(name)?, scores.into_doubles()?))?;
        }
    }
    if let Some(body) = find(PRESET)? {
        history.preset = owned(&decode::<List<&str>>(body, wire())?)?;
    }
    let model = Model {
        schema,
        loss: text(outputs.loss)?,
        link,
        classes: classes(outputs.class_labels.0, owned(&outputs.class_names)?),
        start: outputs.start.0,
        trees,
        needs_offset: outputs.needs_offset,
        survival: find("survival")?.map(survival::read).transpose()?,
        history,
    };
    Ok((model, decode(body("params")?, wire())?))
}

fn is_known(section: &str) -> bool {
    [
        "params", "outputs", "features", "derived", "trees", "survival",
    ]
    .contains(&section)
        || SERIES.contains(&section)
        || [METRICS, PRESET].contains(&section)
}
