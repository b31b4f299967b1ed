//! What people read: notes and a progress bar on stderr, and tables for stdout.

use std::io::Write;
use std::time::Duration;

use gboost::data::NewLevels;
use gboost::model::Schema;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const SPINNER: &str = "{spinner} {prefix} {elapsed}";
const BAR: &str = "{spinner} {prefix} {elapsed} {wide_bar} stage {pos}/{len}  {msg}";

/// A name from a file must not move the cursor or start a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// A lost note is no reason to fail.
pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// A note for each feature with values that the model scores as missing.
pub fn note_new_levels(found: &NewLevels, schema: &Schema) {
    for (&feature, (rows, first)) in &found.0 {
        let (name, rows) = (schema.name(feature), count(*rows, "row"));
        note(&format!(
            "'{name:.60}' is taken as missing in {rows} with a level that the model does not know, such as '{first}'"
        ));
    }
}

/// Six significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e12 => {
            let decimals = (5.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.5e}"),
    }
}

/// A number of things, such as "1 row" or "20,640 rows".
pub fn count(count: usize, thing: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {thing}{plural}", indicatif::HumanCount(count as u64))
}

/// Lines of a name and a value, aligned.
pub fn table(indent: &str, rows: &[(String, String)]) -> String {
    let width = rows.iter().map(|row| row.0.chars().count()).max();
    let width = width.unwrap_or(0).min(40);
    let line =
        |(name, value): &(String, String)| format!("{indent}{:width$}  {value}\n", printable(name));
    rows.iter().map(line).collect()
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid")
}

/// Shows on a terminal that work goes on, until it is dropped.
pub struct Activity(ProgressBar);

impl Activity {
    pub fn new(what: &'static str) -> Self {
        let bar = ProgressBar::no_length().with_style(style(SPINNER));
        let bar = bar.with_prefix(what).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Activity(bar)
    }

    pub fn stage(&self, state: &gboost::hooks::Progress) {
        if self.0.length().is_none() {
            self.0.set_style(style(BAR));
        }
        self.0.set_length(state.stages as u64);
        self.0.set_position(state.stage as u64);
        self.0.set_message(match state.validation_loss {
            Some(loss) => format!("validation loss {}", number(loss)),
            None => format!("training loss {}", number(state.train_loss)),
        });
    }
}
