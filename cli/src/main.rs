//! The `gboost` command. It turns arguments and files into calls of the library, and nothing more.

mod args;
mod console;
mod input;
mod judge;
mod output;
mod parquet;
mod predict;
mod settings;
mod train;

use std::process::ExitCode;

use args::{Command, Convert};
use clap::Parser;
use gboost::{Error, Estimator, Result};
use output::Destination;

/// What clap exits with, too.
const USAGE: u8 = 2;

fn convert(args: &Convert) -> Result<()> {
    let format = (args.to.as_deref()).or_else(|| output::format_of(&args.output));
    let format = format.ok_or_else(|| {
        Error::Argument(format!(
            "the name {:?} tells no format: end it in .gboost, .txt, .onnx, .json, .c, .dot or .html, or give --to",
            args.output
        ))
    })?;
    let destination = Destination::new(&args.output, &[&args.model], format)?;
    let options = settings::join(&settings::pairs(&args.settings)?);
    destination.put(&Estimator::open(&args.model)?.export(format, &options)?)
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Train(args) => train::run(&args),
        Command::Predict(args) => predict::run(&args),
        Command::Evaluate(args) => judge::evaluate(&args),
        Command::Report(args) => judge::report(&args),
        Command::Convert(args) => convert(&args),
    };
    match outcome {
        // Whoever read the output has all that they want.
        Ok(()) | Err(Error::Cancelled) => ExitCode::SUCCESS,
        Err(error) => {
            console::note(&format!("error: {error}"));
            match error {
                Error::Argument(_) | Error::Parameter(_) => USAGE.into(),
                _ => ExitCode::FAILURE,
            }
        }
    }
}
