//! What the package that saved a model does in `predict`, beyond adding up the trees.

use serde::Deserialize;

use super::document::{Attributes, Forest, Version};
use crate::format::import::json::{self, Scalar, Text};
use crate::format::import::levels::Labels;
use crate::format::import::{damaged, parse, unsupported};
use crate::format::list::List;
use crate::model::Classes;
use crate::{Result, memory};

/// The fields that a scikit-learn estimator saves, up to XGBoost 1.7.
#[derive(Default, Deserialize)]
struct Estimator {
    missing: Option<f64>,
    classes_: Option<List<Scalar>>,
    best_ntree_limit: Option<usize>,
}

pub struct Rules {
    /// The stages that it predicts with.
    pub stages: usize,
    pub classes: Option<Classes>,
    pub zero_is_missing: bool,
}

impl Rules {
    pub fn new(attributes: &Attributes, forest: &Forest, version: Version) -> Result<Self> {
        let fault = |why: &str| damaged(format_args!("scikit_learn does not parse ({why})"));
        let estimator: Estimator = match &attributes.scikit_learn {
            Some(text) => json::read(text.as_bytes(), fault)?,
            None => Estimator::default(),
        };
        if let Some(missing) = estimator.missing.filter(|&missing| missing != 0.0) {
            return Err(unsupported(format_args!(
                "missing={missing} ({version}): set the estimator's missing to NaN, save it \
                 again, and pass NaN in place of that value"
            )));
        }
        // A Booster in Python or C predicts with every round.
        let stops = attributes.scikit_learn.is_some() || is_from_r(attributes);
        let best = stops.then(|| best_stage(attributes, &estimator, forest, version));
        Ok(Rules {
            stages: best.transpose()?.flatten().unwrap_or(usize::MAX).max(1),
            classes: estimator.classes_.as_deref().map(classes).transpose()?,
            zero_is_missing: estimator.missing.is_some(),
        })
    }
}

/// Up to 2.0, R saves `niter`. Since then its only trace is that it writes `best_score` with 17
/// digits, where Python writes no more than the double needs.
fn is_from_r(attributes: &Attributes) -> bool {
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        let significant = mantissa.trim_matches(['-', '0', '.']);
        significant.bytes().filter(u8::is_ascii_digit).count()
    };
    let has_spare_digits = |text: &str| {
        (text.parse::<f64>()).is_ok_and(|score| digits(text) > digits(&format!("{score:e}")))
    };
    attributes.niter.is_some()
        || attributes
            .best_score
            .as_deref()
            .is_some_and(has_spare_digits)
}

/// The number of stages up to the end of the best round, if early stopping found one.
fn best_stage(
    attributes: &Attributes,
    estimator: &Estimator,
    forest: &Forest,
    version: Version,
) -> Result<Option<usize>> {
    let number = |key, text: Option<&Text>| text.map(|text| parse::<usize>(key, text)).transpose();
    let Some(best) = number("best_iteration", attributes.best_iteration.as_ref())? else {
        return Ok(None);
    };
    let parallel = forest.gbtree_model_param.num_parallel_tree.as_ref();
    if let Some(parallel) = number("num_parallel_tree", parallel)? {
        return Ok(Some(best.saturating_add(1).saturating_mul(parallel)));
    }
    // Before 1.6 only this limit tells how many trees make a round.
    let limit = (attributes.best_ntree_limit.as_ref()).or(attributes.best_ntreelimit.as_ref());
    let limit = number("best_ntree_limit", limit)?.or(estimator.best_ntree_limit);
    limit.map(Some).ok_or_else(|| {
        unsupported(format_args!(
            "a best_iteration but no best_ntree_limit, since {version} does not save \
             num_parallel_tree; remove the attribute to keep every round"
        ))
    })
}

/// Numbers are labels themselves. Other classes are numbered, and keep their names.
fn classes(values: &[Scalar]) -> Result<Classes> {
    let (labels, names) = match Labels::of(values)? {
        Labels::Ids(ids) => (
            memory::collect(ids.iter().map(|id| id.nearest))?,
            Vec::new(),
        ),
        Labels::Names(names) => (memory::collect((0..names.len()).map(|n| n as f64))?, names),
    };
    Ok(Classes { labels, names })
}
