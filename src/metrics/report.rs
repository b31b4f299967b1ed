//! The printable classification report, laid out as scikit-learn's.

use super::Average;
use super::confusion::{Confusion, Counts};
use crate::Result;

const SCORES: [fn(&Counts) -> f64; 3] = [Counts::precision, Counts::recall, Counts::f1];
const AVERAGES: [(&str, Average); 2] = [
    ("macro avg", Average::Macro),
    ("weighted avg", Average::Weighted),
];

pub fn classification_report(
    confusion: &Confusion<'_>,
    name_of: impl Fn(f64) -> String,
) -> Result<String> {
    let name =
        |class: usize| name_of(confusion.classes[class]).replace(char::is_control, "\u{fffd}");
    let widths = confusion
        .occurring()
        .map(|class| name(class).chars().count());
    // The formatter takes no width above this.
    let width = widths
        .fold(AVERAGES[1].0.len(), usize::max)
        .min(u16::MAX.into());
    let line = |name: &str, [a, b, c]: [String; 3], support: &str| {
        format!("{name:>width$}  {a:>9} {b:>9} {c:>9} {support:>9}\n")
    };
    let cell = |score: f64| format!("{score:.2}");

    let mut text = line(
        "",
        ["precision", "recall", "f1-score"].map(String::from),
        "support",
    ) + "\n";
    for class in confusion.occurring() {
        let counts = &confusion.counts[class];
        text += &line(
            &name(class),
            SCORES.map(|score| cell(score(counts))),
            &support(counts),
        );
    }
    let total = confusion.total();
    text += "\n";
    text += &line(
        "accuracy",
        [String::new(), String::new(), cell(total.recall())],
        &support(&total),
    );
    for (name, average) in AVERAGES {
        let [a, b, c] = SCORES.map(|score| confusion.average(score, average).map(cell));
        text += &line(name, [a?, b?, c?], &support(&total));
    }
    Ok(text)
}

fn support(counts: &Counts) -> String {
    let decimals = if counts.labelled.fract() == 0.0 { 0 } else { 2 };
    format!("{:.decimals$}", counts.labelled)
}
