//! The command line. Its comments are the help.

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  gboost train houses.csv --label price -o houses.gboost
  gboost predict houses.gboost new.csv --id address
  gboost evaluate houses.gboost test.csv
  gboost report houses.gboost test.csv -o report.html
  gboost convert houses.gboost -o houses.onnx";

const READING: &str = "\
A table is delimited text, which may be gzipped, or Parquet; - is standard input.
Where a text file leaves it open, say how it is written with NAME=VALUE:
  sep=semicolon  decimal=comma  dates=dmy  missing=-999  header=false  skip=2";

/// Gradient-boosted trees on CSV and Parquet files
#[derive(Parser)]
#[command(name = "gboost", version, after_help = EXAMPLES)]
pub enum Command {
    /// Fit a model to a table
    #[command(after_help = READING)]
    Train(Train),
    /// Write a model's predictions for a table, as CSV
    #[command(after_help = READING)]
    Predict(Predict),
    /// Score a model on a table that has labels
    #[command(after_help = READING)]
    Evaluate(Evaluate),
    /// Describe a model in one HTML page, and judge it on a table
    #[command(after_help = READING)]
    Report(Report),
    /// Write a gboost, LightGBM or XGBoost model in another format
    Convert(Convert),
}

/// What columns are for, besides the label.
#[derive(Args)]
#[command(next_help_heading = "Columns, by name or by position from 0")]
pub struct Columns {
    /// What is predicted; repeat it for several targets
    #[arg(short, long, value_name = "COLUMN")]
    pub label: Vec<String>,
    /// Names the rows: it is no feature, and predict copies it; may be repeated
    #[arg(long, value_name = "COLUMN")]
    pub id: Vec<String>,
    /// Is left out; may be repeated
    #[arg(long, value_name = "COLUMN")]
    pub ignore: Vec<String>,
    /// Holds categories, though they look like numbers; may be repeated
    #[arg(long, value_name = "COLUMN")]
    pub categorical: Vec<String>,
    /// How much each row counts
    #[arg(long, value_name = "COLUMN")]
    pub weight: Option<String>,
    /// Is added to the raw score, such as the log of an exposure
    #[arg(long, value_name = "COLUMN")]
    pub offset: Vec<String>,
    /// The query of each row, or a group that is held out whole
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// For survival: 1 if the label is the time of an event, 0 if censored
    #[arg(long, value_name = "COLUMN")]
    pub event: Option<String>,
}

#[derive(Args)]
pub struct Train {
    /// The training rows
    pub table: PathBuf,
    /// Parameters, such as loss=poisson or preset=compact, and options for reading
    #[arg(value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// The model file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Take the held-out score from this table
    #[arg(long, value_name = "TABLE")]
    pub test: Option<PathBuf>,
    /// Stop the fit by this table's score
    #[arg(long, value_name = "TABLE")]
    pub valid: Option<PathBuf>,
    /// With no such table, score a second fit on this share of the rows; 0 skips it
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = share)]
    #[arg(conflicts_with_all = ["test", "valid"])]
    pub holdout: f64,
    #[command(flatten)]
    pub columns: Columns,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or("expected a share from 0 to below 1, such as 0.2")
}

/// What `predict` writes.
#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// The prediction and, for a classifier, each class's probability
    Value,
    /// The scores before the link
    Raw,
    /// Each feature's share of the raw score
    Shap,
    /// The chance of outliving each of survival_times
    Survival,
}

#[derive(Args)]
pub struct Predict {
    /// A gboost, LightGBM or XGBoost model
    pub model: PathBuf,
    /// The rows to predict
    pub table: PathBuf,
    /// Options for reading, n_jobs and survival_times
    #[arg(value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "value")]
    pub kind: Kind,
    /// Put no ' before text that a spreadsheet would take for a formula
    #[arg(long)]
    pub verbatim: bool,
    #[command(flatten)]
    pub columns: Columns,
}

#[derive(Args)]
pub struct Evaluate {
    /// A gboost, LightGBM or XGBoost model
    pub model: PathBuf,
    /// Rows with labels. Without --label, it is the one column that is no feature
    pub table: PathBuf,
    /// Options for reading, and n_jobs
    #[arg(value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// A metric to give in place of the usual ones; may be repeated
    #[arg(short, long, value_name = "NAME")]
    pub metric: Vec<String>,
    #[command(flatten)]
    pub columns: Columns,
}

#[derive(Args)]
pub struct Report {
    /// A gboost, LightGBM or XGBoost model
    pub model: PathBuf,
    /// Rows to judge and explain it on. Without --label, it is the one column that is no feature
    pub table: Option<String>,
    /// The page's options, such as title=Houses, and options for reading
    #[arg(value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub columns: Columns,
}

#[derive(Args)]
pub struct Convert {
    /// A gboost, LightGBM or XGBoost model
    pub model: PathBuf,
    /// The format's options, such as tree=3 or prefix=houses
    #[arg(value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// The file to write: .gboost, .txt (LightGBM), .onnx, .json, .c, .dot or .html
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The format, if the file's name does not tell it
    #[arg(long, value_name = "FORMAT")]
    #[arg(value_parser = ["gboost", "lightgbm", "onnx", "json", "c", "dot", "html"])]
    pub to: Option<String>,
}
