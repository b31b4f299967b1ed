//! What a data set's labels are, for callers that choose a loss from them.

use super::Dataset;
use crate::params::Loss;

/// What a data set's labels are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LabelKind {
    /// So many classes: they have names, or are just two whole numbers.
    Classes(usize),
    /// Several labels a row, each 0 or 1.
    Flags,
    /// Times to an event.
    Survival,
    /// Any other numbers.
    Amounts,
}

impl LabelKind {
    /// The usual loss for such labels.
    pub fn loss(self) -> Loss {
        match self {
            LabelKind::Classes(_) => Loss::LogLoss,
            LabelKind::Flags => Loss::CrossEntropy,
            LabelKind::Survival => Loss::Cox,
            LabelKind::Amounts => Loss::SquaredError,
        }
    }
}

impl Dataset<'_> {
    /// What its labels are, if it has any.
    pub fn label_kind(&self) -> Option<LabelKind> {
        let labels = self.label()?;
        let first = *labels.first()?;
        let second = labels.iter().copied().find(|&label| label != first);
        let are_all = |two: [f64; 2]| labels.iter().all(|label| two.contains(label));
        let are_classes = |two: [f64; 2]| two.iter().all(|it| it.fract() == 0.0) && are_all(two);
        Some(match self.class_names().len() {
            _ if self.event().is_some() => LabelKind::Survival,
            _ if self.targets() > 1 && are_all([0.0, 1.0]) => LabelKind::Flags,
            _ if self.targets() > 1 => LabelKind::Amounts,
            0 if second.is_some_and(|second| are_classes([first, second])) => LabelKind::Classes(2),
            0 => LabelKind::Amounts,
            names => LabelKind::Classes(names),
        })
    }
}
