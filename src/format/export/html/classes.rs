//! How well a model tells classes, or the labels of a row, apart.

use super::axis::{Axis, Unit, figure, percent};
use super::chart::{self, COLOURS, Mark, Series};
use super::ranked::{Ranked, plot_calibration, plot_lift};
use super::{Trial, escape};
use crate::format::export::Text;
use crate::format::export::sketch::{class_name, exact, shorten};
use crate::metrics::{Evaluation, Kind};
use crate::model::Model;
use crate::{Result, memory, sort};

/// The most lines of a table.
const MOST_LINES: usize = 30;
/// With more classes than this, long names above the columns stand upright.
const FEW_CLASSES: usize = 4;
const NAME_CHARS: usize = 32;

/// The class or label whose probability a raw output raises.
pub fn output_name(model: &Model, output: usize) -> String {
    let class = if model.outputs() == 1 { 1 } else { output };
    match class_name(model, class) {
        Some(name) => shorten(&name, NAME_CHARS),
        None if model.outputs() == 1 => "1".into(),
        None => format!("label {output}"),
    }
}

/// The places of the `most` largest weights above 0, ascending.
fn commonest(weights: &[f64], most: usize) -> Result<Vec<usize>> {
    let mut places = memory::collect((0..weights.len()).filter(|&at| weights[at] > 0.0))?;
    sort::by(&mut places, &|&a, &b| {
        weights[b].total_cmp(&weights[a]).then(a.cmp(&b))
    });
    places.truncate(most);
    places.sort_unstable();
    Ok(places)
}

fn curves(out: &mut Text, trial: &Trial<'_>, all: &Evaluation<'_>) -> Result<()> {
    let (model, truth, kind) = (trial.predictor.model(), &all.truth, all.kind());
    let (classes, width) = (all.predictions.classes, all.predictions.width);
    let is_hit = |row: usize, output: usize| match kind {
        Kind::Labels => truth.labels[row * width + output],
        Kind::TwoClasses => f64::from(truth.labels[row] == classes[1]),
        _ => f64::from(truth.labels[row] == classes[output]),
    };
    let mut weights = memory::filled(width, 0.0)?;
    for row in truth.counted() {
        // Of two classes, the larger says it all.
        let skipped = usize::from(kind == Kind::TwoClasses && width == 2);
        for (output, weight) in weights.iter_mut().enumerate().skip(skipped) {
            *weight += truth.weight(row) * is_hit(row, output);
        }
    }
    let (chances, shown) = (all.predictions.linked()?, commonest(&weights, COLOURS)?);
    let [mut roc, mut precision, mut calibration, mut lift] = [const { Vec::new() }; 4];
    let mut share = 0.0;
    for (colour, &output) in shown.iter().enumerate() {
        trial.check()?;
        let ranked = Ranked::new(truth, &|row| is_hit(row, output), &|row| {
            chances[row * width + output]
        })?;
        if ranked.rows.iter().all(|row| row.label == 1.0) {
            continue;
        }
        let name = if shown.len() > 1 {
            output_name(model, output)
        } else {
            "Model".into()
        };
        let series = |mark, points| Series::new(&name, mark, colour, points);
        // Groups of equal weight would all crowd near 0 for a rare class.
        let mean: f64 = ranked.rows.iter().map(|row| row.weight * row.score).sum();
        let groups = ranked.groups(&|row| 0.5 * row.weight * (1.0 + row.score / mean));
        roc.push(series(Mark::Line, ranked.roc()?));
        precision.push(series(Mark::Line, ranked.precision_recall()?));
        calibration.push(series(Mark::Beads, groups));
        lift.push(series(Mark::Line, ranked.lift()));
        share = ranked.mean_label;
    }
    let lead = match roc.len() {
        0 => {
            return writeln!(
                out,
                "<h2>Predicted probabilities</h2><p>Curves need rows of two of the model's classes.</p>"
            );
        }
        _ if shown.len() == 1 => format!(
            "The positive class is {}, which is {} of the rows.",
            output_name(model, shown[0]),
            percent(share)
        ),
        _ if width > COLOURS => format!(
            "Each curve sets one against the rest: the {} commonest of {width}.",
            roc.len()
        ),
        _ => "Each curve sets one against the rest.".into(),
    };
    chart::section(out, "Predicted probabilities", &lead, &mut |out| {
        let axes = [
            &Axis::share("False positive rate"),
            &Axis::share("True positive rate"),
        ];
        roc.insert(0, Series::guide("Chance", [0.0; 2], [1.0; 2]));
        let note = "The positives found against the negatives flagged, as the threshold falls. The top left is best.";
        chart::plot(out, "ROC curve", axes, &roc, note)?;

        let axes = [&Axis::share("Recall"), &Axis::share("Precision")];
        if shown.len() == 1 {
            precision.insert(0, Series::level("Chance", axes[0], share));
        }
        let note = "How many flagged rows are positive, against how many positives are found. The top right is best.";
        chart::plot(out, "Precision and recall", axes, &precision, note)?;

        let names = ["Mean predicted probability", "Observed share of positives"];
        let note = "Each dot is a group of rows with like predictions. Above the diagonal, the model predicts too little.";
        plot_calibration(
            out,
            names,
            Unit::Percent,
            std::mem::take(&mut calibration),
            note,
        )?;
        let note = "How much commoner positives are among the rows that the model puts first.";
        plot_lift(out, std::mem::take(&mut lift), note)
    })
}

fn ratio(part: f64, whole: f64) -> String {
    if whole > 0.0 {
        percent(part / whole)
    } else {
        "–".into()
    }
}

fn confusion_matrix(out: &mut Text, model: &Model, all: &Evaluation<'_>) -> Result<()> {
    let confusion = all.confusion()?;
    let weights = confusion
        .counts
        .iter()
        .map(|class| class.labelled + class.predicted);
    let weights = memory::collect(weights)?;
    let shown = commonest(&weights, MOST_LINES)?;
    let name = |&class: &usize| {
        let label = confusion.classes[class];
        let known = all
            .predictions
            .classes
            .iter()
            .position(|&known| known == label);
        match known.and_then(|known| class_name(model, known)) {
            Some(name) => escape(&shorten(&name, NAME_CHARS)),
            // Such a label has only the number that it was given for scoring.
            None if model
                .classes
                .as_ref()
                .is_some_and(|it| !it.names.is_empty()) =>
            {
                "<em>unknown</em>".into()
            }
            None => exact(label),
        }
    };
    let mut names = Vec::from_iter(shown.iter().map(name));
    let rest = weights.iter().filter(|&&weight| weight > 0.0).count() - shown.len();
    names.extend((rest > 0).then(|| format!("<em>{rest} others</em>")));
    let size = names.len();
    let cells = confusion.merged(size, &|class| {
        shown.binary_search(&class).unwrap_or(shown.len())
    })?;
    write!(
        out,
        "<h2>Confusion matrix</h2><p>The {} of each actual class, by the class that the model finds likeliest.</p>\n\
         <div class=\"scroll\"><table class=\"matrix{}\"><tr><td></td><th colspan=\"{size}\">Predicted</th></tr><tr><th class=\"side\">Actual</th>",
        if all.truth.weights.is_some() {
            "weight"
        } else {
            "rows"
        },
        if size > FEW_CLASSES { " many" } else { "" },
    )?;
    for name in names
        .iter()
        .map(String::as_str)
        .chain(["Recall", "Precision"])
    {
        match name.chars().count() {
            ..=3 => write!(out, "<th class=\"over\">{name}</th>")?,
            _ => write!(out, "<th class=\"over\"><span>{name}</span></th>")?,
        }
    }
    for (line, cells) in cells.chunks(size).enumerate() {
        write!(out, "</tr>\n<tr><th>{}</th>", names[line])?;
        let total: f64 = cells.iter().sum();
        for (column, &cell) in cells.iter().enumerate() {
            let class = if column == line && line < shown.len() {
                "right"
            } else {
                "wrong"
            };
            match cell > 0.0 {
                true => write!(
                    out,
                    "<td class=\"{class}\" style=\"--share:{:.2}\">{}</td>",
                    (cell / total).sqrt(),
                    figure(cell)
                )?,
                false => write!(out, "<td class=\"none\">0</td>")?,
            }
        }
        if let Some(class) = shown.get(line).map(|&class| confusion.counts[class]) {
            let (recall, precision) = (
                ratio(class.right, class.labelled),
                ratio(class.right, class.predicted),
            );
            write!(out, "<td>{recall}</td><td>{precision}</td>")?;
        }
    }
    writeln!(out, "</tr></table></div>")
}

/// The four cells of each label's confusion matrix, on one line.
fn label_matrices(out: &mut Text, all: &Evaluation<'_>) -> Result<()> {
    let cells = all.confusion_matrix()?;
    let weights = memory::collect(cells.chunks(4).map(|cells| cells[1] + cells[2] + cells[3]))?;
    let shown = commonest(&weights, MOST_LINES)?;
    write!(
        out,
        "<h2>Confusion matrices</h2><p>A label is predicted if its probability is above 50%. \
         These are the commonest {} of {}.</p>\n<div class=\"scroll\"><table class=\"matrix\"><tr><th>Label</th>",
        shown.len(),
        weights.len()
    )?;
    for name in [
        "True positive",
        "False positive",
        "False negative",
        "True negative",
        "Recall",
        "Precision",
    ] {
        write!(out, "<th class=\"over\">{name}</th>")?;
    }
    for label in shown {
        let [neither, extra, missed, found] = [0, 1, 2, 3].map(|cell| cells[4 * label + cell]);
        write!(out, "</tr>\n<tr><th>{label}</th>")?;
        let rates = [ratio(found, found + missed), ratio(found, found + extra)];
        for text in [found, extra, missed, neither]
            .map(figure)
            .iter()
            .chain(&rates)
        {
            write!(out, "<td>{text}</td>")?;
        }
    }
    writeln!(out, "</tr></table></div>")
}

pub fn write(out: &mut Text, trial: &Trial<'_>, all: &Evaluation<'_>) -> Result<()> {
    curves(out, trial, all)?;
    let mut all = *all;
    if all.truth.targets > 1 {
        return label_matrices(out, &all);
    }
    if all.kind() == Kind::Labels {
        all.predictions.classes = &[0.0, 1.0];
    }
    confusion_matrix(out, trial.predictor.model(), &all)
}
