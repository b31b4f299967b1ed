//! `gboost predict`.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::args::{Kind, Predict};
use crate::console;
use crate::input::Input;
use crate::output::{self, Destination};
use crate::settings::Settings;
use gboost::data::NewLevels;
use gboost::data::text::Table;
use gboost::model::Classes;
use gboost::{Dataset, Estimator, Output, Result};

/// About the most numbers that are held at once.
const BLOCK_VALUES: usize = 1 << 20;

/// Text as a CSV field. A spreadsheet runs text that starts like a formula, unless an apostrophe
/// comes first, and in some countries it cuts lines at semicolons.
fn field(text: &str, verbatim: bool) -> Cow<'_, str> {
    let is_formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_negative = text.starts_with('-') && text.parse().is_ok_and(f64::is_finite);
    let text = match is_formula && !is_negative && !verbatim {
        true => Cow::Owned(format!("'{text}")),
        false => Cow::Borrowed(text),
    };
    match text.contains([',', ';', '\t', '"', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")).into(),
        false => text,
    }
}

fn class_names(classes: &Classes) -> Vec<String> {
    match classes.names.is_empty() {
        true => classes.labels.iter().map(f64::to_string).collect(),
        false => classes.names.clone(),
    }
}

/// The names of one output's columns.
fn header(model: &Estimator, output: Output) -> Result<Vec<String>> {
    let (fitted, named) = (model.model()?, model.texts("output_names")?);
    let classes = fitted.classes.as_ref().map(class_names);
    let suffixed = |stem: &str, ends: &[String]| {
        Vec::from_iter(ends.iter().map(|end| format!("{stem}_{end}")))
    };
    let each_output = |stem: &str| match (fitted.outputs(), &classes) {
        (1, _) => vec![stem.to_owned()],
        (_, Some(classes)) => suffixed(stem, classes),
        _ if !named.is_empty() => suffixed(stem, &named),
        (outputs, _) => (0..outputs).map(|at| format!("{stem}_{at}")).collect(),
    };
    Ok(match (output, &classes) {
        (Output::Value, Some(_)) => vec!["prediction".into()],
        (Output::Probability, Some(classes)) => suffixed("probability", classes),
        (Output::Raw, _) => each_output("raw"),
        (Output::Shap, _) => {
            let features = (0..fitted.schema.features.len()).map(|at| fitted.schema.name(at));
            let ends = Vec::from_iter(features.chain(["(expected)".into()]));
            let stems = each_output("shap");
            stems.iter().flat_map(|it| suffixed(it, &ends)).collect()
        }
        (Output::Survival, _) => {
            model.width(output, 0)?;
            let times = model.numbers("survival_times")?;
            times.iter().map(|at| format!("survival_{at}")).collect()
        }
        _ => each_output("prediction"),
    })
}

struct Writer<'a> {
    model: &'a Estimator,
    destination: &'a Destination<'a>,
    /// What is predicted, with the names of its columns.
    outputs: Vec<(Output, Vec<String>)>,
    /// Each class's label and field.
    classes: Vec<(f64, String)>,
    verbatim: bool,
}

impl Writer<'_> {
    fn names(&self) -> impl Iterator<Item = &String> {
        self.outputs.iter().flat_map(|output| &output.1)
    }

    fn header(&self, out: &mut dyn Write, table: &Table) -> Result<()> {
        let names = table.ids.iter().map(|id| &id.0).chain(self.names());
        let line = Vec::from_iter(names.map(|name| field(name, self.verbatim))).join(",");
        writeln!(out, "{line}").map_err(|error| self.destination.failed(error))
    }

    /// One row's ids, and then its share of each output's values.
    fn row<'t>(
        &self,
        out: &mut dyn Write,
        ids: impl Iterator<Item = &'t str>,
        (values, row): (&[Vec<f64>], usize),
    ) -> io::Result<()> {
        for id in ids {
            write!(out, "{},", field(id, self.verbatim))?;
        }
        let mut separator = "";
        for ((output, names), values) in self.outputs.iter().zip(values) {
            for value in &values[row * names.len()..][..names.len()] {
                let class = self.classes.binary_search_by(|it| it.0.total_cmp(value));
                match class.ok().filter(|_| *output == Output::Value) {
                    Some(class) => write!(out, "{separator}{}", self.classes[class].1),
                    None => write!(out, "{separator}{value:?}"),
                }?;
                separator = ",";
            }
        }
        writeln!(out)
    }

    /// The rows of a batch, which are those of the table from `start` on.
    fn rows(
        &self,
        out: &mut dyn Write,
        table: &Table,
        start: usize,
        batch: &Dataset<'_>,
    ) -> Result<()> {
        let (rows, step) = (batch.rows(), BLOCK_VALUES.div_ceil(self.names().count()));
        for first in (0..rows).step_by(step) {
            let block = Vec::from_iter(first as u32..rows.min(first + step) as u32);
            let data = match block.len() == rows {
                true => batch.clone(),
                false => batch.subset(&block)?,
            };
            let mut values = Vec::new();
            for (output, names) in &self.outputs {
                let mut own = vec![0.0; block.len() * names.len()];
                let cancel = &output::is_interrupted;
                (self.model).predict_into(&data, *output, 0, &mut own, Some(cancel))?;
                values.push(own);
            }
            for row in 0..block.len() {
                let ids = table.ids.iter().map(|id| id.1.get(start + first + row));
                (self.row(out, ids, (&values, row))).map_err(|why| self.destination.failed(why))?;
            }
        }
        Ok(())
    }
}

pub fn run(args: &Predict) -> Result<()> {
    let mut settings = Settings::new(&args.settings, &args.columns)?;
    let destination = &Destination::new(&args.output, &[&args.model, &args.table], "csv")?;
    let model = &settings.open(&args.model)?;
    settings.finish()?;
    let classes = model.model()?.classes.as_ref();
    let outputs: &[Output] = match args.kind {
        Kind::Value if classes.is_some() => &[Output::Value, Output::Probability],
        Kind::Value => &[Output::Value],
        Kind::Raw => &[Output::Raw],
        Kind::Shap => &[Output::Shap],
        Kind::Survival => &[Output::Survival],
    };
    let outputs = outputs.iter().map(|&it| Ok((it, header(model, it)?)));
    let classes = (classes.iter()).flat_map(|it| it.labels.iter().zip(class_names(it)));
    let writer = Writer {
        model,
        destination,
        outputs: outputs.collect::<Result<_>>()?,
        classes: (classes.map(|(&label, name)| (label, field(&name, args.verbatim).into())))
            .collect(),
        verbatim: args.verbatim,
    };

    let input = Input::open(&args.table)?;
    let parts = input.parts(&settings.read, model.model()?)?;
    let (schema, mut new_levels) = (&model.model()?.schema, NewLevels::default());
    destination.write(|out| {
        parts.enumerate().try_for_each(|(index, table)| {
            let table = table?;
            if index == 0 {
                writer.header(out, &table)?;
            }
            let write = &mut |start, batch: &Dataset<'_>| {
                new_levels.add(batch, schema, 1)?;
                writer.rows(out, &table, start, batch)
            };
            table
                .data
                .for_each_batch(model.params().n_jobs, None, write)
        })
    })?;
    console::note_new_levels(&new_levels, schema);
    Ok(())
}
