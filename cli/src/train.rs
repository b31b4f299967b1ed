//! `gboost train`.

use std::path::Path;

use crate::args::Train;
use crate::console::{self, Activity, count, note};
use crate::input::Input;
use crate::judge;
use crate::output::{self, Destination};
use crate::settings::{self, Settings};
use gboost::data::LabelKind;
use gboost::data::text::Like;
use gboost::hooks::{Flow, Hooks, Progress};
use gboost::params::Value;
use gboost::select::{Folds, Parts, SplitOptions};
use gboost::{Dataset, Error, Estimator, Params, Result};

const TOP_FEATURES: usize = 10;

/// Takes the library's loss for the labels, unless the caller chose one, and says which.
fn choose_loss(params: &mut Params, data: &Dataset<'_>) -> Result<()> {
    let Some(kind) = data.label_kind().filter(|_| !params.is_set("loss")) else {
        return Ok(());
    };
    // Setting the default would be recorded, and the bytes would differ from another language's.
    if kind.loss() != params.loss {
        params.set("loss", &Value::Text(kind.loss().name().into()))?;
    }
    let reason = match kind {
        LabelKind::Classes(classes) => format!("the label has {classes} classes"),
        LabelKind::Flags => "each label is 0 or 1".into(),
        LabelKind::Survival => "the label is a time to an event".into(),
        LabelKind::Amounts => "the label is a number (for classes, set loss=log_loss)".into(),
    };
    note(&format!("Using loss={}, as {reason}", params.loss.name()));
    Ok(())
}

fn fit(
    what: &'static str,
    params: &Params,
    data: &Dataset<'_>,
    valid: Option<&Dataset<'_>>,
) -> Result<Estimator> {
    // With `verbose`, the library shows the progress.
    let activity = (params.verbose == 0).then(|| Activity::new(what));
    let mut progress = |state: &Progress| {
        activity.iter().for_each(|activity| activity.stage(state));
        Flow::Continue
    };
    let mut hooks = Hooks {
        progress: Some(&mut progress),
        ..Hooks::default()
    };
    let mut model = Estimator::new(params.clone());
    model.fit(data, valid, &mut hooks)?;
    Ok(model)
}

/// The scores of a second fit, on rows that it left out. The saved model has seen them all.
fn held_out(params: &Params, data: &Dataset<'_>, share: f64) -> Result<String> {
    let options = SplitOptions {
        parts: Parts::HoldOut(share),
        ordered: params.ordered,
        random_state: params.random_state,
        ..SplitOptions::parse("")?
    };
    let [train, test] = Folds::new(data, &options)?.split(data, 0)?;
    let model = fit("fitting again for a score", params, &train, None)?;
    Ok(format!(
        "Score on {} held out of a second fit:\n{}",
        count(test.rows(), "row"),
        judge::scores(&model, &test, &[], "  ")?
    ))
}

fn top_features(model: &Estimator) -> Result<String> {
    let (schema, shares) = (
        &model.model()?.schema,
        model.numbers("feature_importances")?,
    );
    let mut used = Vec::from_iter(shares.iter().copied().enumerate().filter(|it| it.1 > 0.0));
    used.sort_by(|a, b| b.1.total_cmp(&a.1));
    let row = |&(feature, share): &(usize, f64)| {
        (schema.name(feature), format!("{:5.1}%", 100.0 * share))
    };
    let rows = Vec::from_iter(used.iter().take(TOP_FEATURES).map(row));
    Ok(match rows.is_empty() {
        true => "The model uses no feature, and predicts a constant.\n".into(),
        false => format!("Top features, by gain:\n{}", console::table("  ", &rows)),
    })
}

pub fn run(args: &Train) -> Result<()> {
    let settings = Settings::new(&args.settings, &args.columns)?;
    let mut params = Params::parse(&settings::join(&settings.rest))?;
    match params.is_set("preset") {
        true => {}
        false if settings.read.is_stream() => {
            note("Using no preset, as one needs the rows in memory")
        }
        false => params.update("preset=auto")?,
    }
    if !settings.has_label() {
        let cause = "name the column to predict, as in --label price";
        return Err(Error::Argument(cause.into()));
    }
    let is_export = output::format_of(&args.output).is_some_and(|format| format != "gboost");
    if is_export || args.output == Path::new("-") {
        return Err(Error::Argument(format!(
            "train writes a .gboost file, not {:?}: gboost convert makes other formats of that",
            args.output
        )));
    }
    let others = [&args.valid, &args.test].map(Option::as_deref);
    let inputs = Vec::from_iter(others.into_iter().flatten().chain([&*args.table]));
    let destination = Destination::new(&args.output, &inputs, "gboost")?;

    let data = Input::open(&args.table)?.read(&settings.read, None)?.data;
    let (rows, features) = (count(data.rows(), "row"), count(data.cols(), "feature"));
    note(&format!("Read {rows} with {features}"));
    let [valid, test] = others.map(|path| {
        let read = |path| {
            let table = Input::open(path)?.read(&settings.read, Some(Like::Data(&data)))?;
            table.data.label().ok_or_else(|| judge::no_labels(path))?;
            Ok::<_, Error>(table.data)
        };
        path.map(read).transpose()
    });
    let (valid, test) = (valid?, test?);
    choose_loss(&mut params, &data)?;

    let model = fit("fitting", &params, &data, valid.as_ref())?;
    let bytes = model.export("gboost", "")?;
    destination.put(&bytes)?;
    let (stages, size) = (
        model.model()?.stages(),
        indicatif::DecimalBytes(bytes.len() as u64),
    );
    let (path, stages) = (args.output.display(), count(stages, "stage"));
    note(&format!("Saved {path}: {stages}, {size}"));

    let score_on = |data: &Dataset<'_>, what| {
        judge::note_new_levels(&model, data)?;
        let scores = judge::scores(&model, data, &[], "  ")?;
        Ok(format!("Score on {}:\n{scores}", count(data.rows(), what)))
    };
    let scores = match (&test, &valid) {
        (Some(test), _) => score_on(test, "test row"),
        (None, Some(valid)) => score_on(valid, "validation row"),
        (None, None) if args.holdout > 0.0 => held_out(&params, &data, args.holdout),
        (None, None) => Ok(String::new()),
    };
    // The model is saved, so the command has done its job.
    let scores = scores.unwrap_or_else(|error| {
        note(&format!("warning: there is no held-out score: {error}"));
        String::new()
    });
    Destination::stdout().put((scores + &top_features(&model)?).as_bytes())
}
