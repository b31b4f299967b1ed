//! The printable classification report, laid out as scikit-learn's.

use super::Average;
use super::confusion::{Confusion, Counts, Score, total};
use super::multi_label::MultiLabel;
use crate::Result;

const SCORES: [Score; 3] = [Counts::precision, Counts::recall, Counts::f1];
const AVERAGES: [(&str, Average); 4] = [
    ("micro avg", Average::Micro),
    ("macro avg", Average::Macro),
    ("weighted avg", Average::Weighted),
    ("samples avg", Average::Samples),
];

pub fn classification_report(
    confusion: &Confusion<'_>,
    name_of: impl Fn(f64) -> String,
) -> Result<String> {
    let named = |class: usize| (name_of(confusion.classes[class]), confusion.counts[class]);
    let classes = Vec::from_iter(confusion.occurring().map(named));
    let average = |score, average| confusion.average(score, average);
    table(
        &classes,
        Some(confusion.total().recall()),
        &AVERAGES[1..3],
        &average,
    )
}

pub fn multi_label_report(labels: &MultiLabel<'_>) -> Result<String> {
    let names = (0..).map(|target: usize| target.to_string());
    let classes = Vec::from_iter(names.zip(labels.counts()?));
    table(&classes, None, &AVERAGES, &|score, average| {
        labels.average(score, average)
    })
}

fn table(
    classes: &[(String, Counts)],
    accuracy: Option<f64>,
    averages: &[(&str, Average)],
    average_of: &dyn Fn(Score, Average) -> Result<f64>,
) -> Result<String> {
    let widths = classes.iter().map(|class| class.0.chars().count());
    // The formatter takes no width above this.
    let width = widths
        .fold(AVERAGES[2].0.len(), usize::max)
        .min(u16::MAX.into());
    let line = |name: &str, [a, b, c]: [String; 3], support: &str| {
        let name = name.replace(char::is_control, "\u{fffd}");
        format!("{name:>width$}  {a:>9} {b:>9} {c:>9} {support:>9}\n")
    };
    let cell = |score: f64| format!("{score:.2}");

    let mut text = line(
        "",
        ["precision", "recall", "f1-score"].map(String::from),
        "support",
    ) + "\n";
    for (name, counts) in classes {
        text += &line(
            name,
            SCORES.map(|score| cell(score(counts))),
            &support(counts),
        );
    }
    let total = support(&total(classes.iter().map(|class| &class.1)));
    text += "\n";
    if let Some(accuracy) = accuracy {
        text += &line(
            "accuracy",
            [String::new(), String::new(), cell(accuracy)],
            &total,
        );
    }
    for &(name, average) in averages {
        let [a, b, c] = SCORES.map(|score| average_of(score, average).map(cell));
        text += &line(name, [a?, b?, c?], &total);
    }
    Ok(text)
}

fn support(counts: &Counts) -> String {
    let decimals = if counts.labelled.fract() == 0.0 { 0 } else { 2 };
    format!("{:.decimals$}", counts.labelled)
}
