//! `gboost evaluate` and `gboost report`.

use std::path::Path;

use crate::args::{Evaluate, Report};
use crate::console::{self, Activity};
use crate::input::Input;
use crate::output::Destination;
use crate::settings::{self, Settings};
use gboost::data::NewLevels;
use gboost::data::text::Like;
use gboost::metrics::Metric;
use gboost::params::Value;
use gboost::{Dataset, Error, Estimator, Field, Result};

/// Reads a table for a model. A model does not know its label's name, so unless the caller gives
/// it, that is the one column with no other use.
fn labelled(model: &Estimator, path: &Path, settings: &mut Settings) -> Result<Dataset<'static>> {
    let (input, model) = (Input::open(path)?, model.model()?);
    if !settings.has_label() {
        match &input.spare_columns(&settings.read, model)?[..] {
            [] => {}
            [only] => {
                console::note(&format!("Taking '{only}' as the label"));
                settings.read.set("label", &Value::Text(only.clone()))?;
            }
            several => {
                let more = if several.len() > 8 { ", ..." } else { "" };
                return Err(Error::Argument(format!(
                    "give --label: it could be any of {:.300}{more}",
                    several[..several.len().min(8)].join(", ")
                )));
            }
        }
    }
    let data = input.read(&settings.read, Some(Like::Model(model)))?.data;
    if settings.has_label() && data.label().is_none() {
        return Err(no_labels(path));
    }
    for field in [Field::Weight, Field::Offset, Field::Group, Field::Event] {
        if settings.has(field.name()) && data.field(field).is_none() {
            let name = field.name();
            return Err(Error::Data(format!(
                "{path:?} has no values for --{name}: its column is absent or empty"
            )));
        }
    }
    // The reader numbers the model's classes first.
    let known = model.classes.as_ref().map_or(0, |it| it.names.len());
    if let (Some(new), Some(labels)) = (data.class_names().get(known), data.label())
        && known > 0
    {
        let rows = labels
            .iter()
            .filter(|&&label| label >= known as f64)
            .count();
        let warning =
            format!("{rows} rows have a class that the model does not know, such as '{new:.60}'");
        match rows == labels.len() {
            true => return Err(Error::Data(format!("{path:?}: all {warning}"))),
            false => console::note(&warning),
        }
    }
    Ok(data)
}

/// Says which of a table's values match no level of the model.
pub fn note_new_levels(model: &Estimator, data: &Dataset<'_>) -> Result<()> {
    let (schema, mut found) = (&model.model()?.schema, NewLevels::default());
    found.add(data, schema, model.params().n_jobs)?;
    console::note_new_levels(&found, schema);
    Ok(())
}

pub fn no_labels(path: &Path) -> Error {
    Error::Data(format!(
        "{path:?} has no labels to score against: their column is absent or empty"
    ))
}

/// A line for each metric or, given none, for each of the usual ones.
pub fn scores(
    model: &Estimator,
    data: &Dataset<'_>,
    metrics: &[Metric],
    indent: &str,
) -> Result<String> {
    let _activity = Activity::new("scoring");
    let scored = model.evaluate(data, 0, None)?;
    let score = |&metric| Ok((metric, scored.evaluation().score(metric)?));
    let scores = match metrics {
        [] => scored.summary(None)?,
        _ => metrics.iter().map(score).collect::<Result<_>>()?,
    };
    let row = |(metric, score): (Metric, f64)| (metric.to_string(), console::number(score));
    let rows = Vec::from_iter(scores.into_iter().map(row));
    Ok(console::table(indent, &rows))
}

pub fn evaluate(args: &Evaluate) -> Result<()> {
    let metrics = args.metric.iter().map(|name| Metric::parse(name));
    let metrics: Vec<_> = metrics.collect::<Result<_>>()?;
    let mut settings = Settings::new(&args.settings, &args.columns)?;
    let model = settings.open(&args.model)?;
    settings.finish()?;
    let data = labelled(&model, &args.table, &mut settings)?;
    data.label().ok_or_else(|| no_labels(&args.table))?;
    note_new_levels(&model, &data)?;
    Destination::stdout().put(scores(&model, &data, &metrics, "")?.as_bytes())
}

pub fn report(args: &Report) -> Result<()> {
    // The table is optional, so what stands in its place may be a setting.
    let is_setting = |text: &&String| text.contains('=') && !Path::new(text).exists();
    let first = args.table.as_ref().filter(is_setting);
    let table = args
        .table
        .as_ref()
        .filter(|_| first.is_none())
        .map(Path::new);
    let arguments = Vec::from_iter(first.into_iter().chain(&args.settings).cloned());
    let mut settings = Settings::new(&arguments, &args.columns)?;

    let inputs = Vec::from_iter(table.into_iter().chain([&*args.model]));
    let destination = Destination::new(&args.output, &inputs, "html")?;
    let model = settings.open(&args.model)?;
    let data = table.map(|table| labelled(&model, table, &mut settings));
    let data = data.transpose()?;
    data.iter()
        .try_for_each(|data| note_new_levels(&model, data))?;
    let activity = Activity::new("explaining");
    let page = model.report(data.as_ref(), &settings::join(&settings.rest), None)?;
    drop(activity);
    destination.put(&page)
}
