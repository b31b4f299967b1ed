//! The whole model as JSON. A tree is a flat list of nodes, so depth costs a reader no stack.

use serde::{Serialize, Serializer};

use super::Text;
use crate::Result;
use crate::data::id_text;
use crate::model::{Baseline, Kind, LevelId, Levels, Model, Node, Rule, Tree};
use crate::params::Params;

/// A list that is made while it is written.
struct Each<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Whole(i128),
    Real(f64),
    /// JSON has no infinite numbers.
    Word(&'static str),
}

impl Number {
    fn new(value: f64) -> Self {
        match value {
            f64::INFINITY => Number::Word("Infinity"),
            f64::NEG_INFINITY => Number::Word("-Infinity"),
            _ => Number::Real(value),
        }
    }

    fn of_id(&id: &LevelId) -> Self {
        id_text(id)
            .parse()
            .map_or(Number::new(id.nearest), Number::Whole)
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum KindView<'a, Ids> {
    Numeric,
    Time,
    Duration,
    Names { levels: &'a [String] },
    Ids { levels: Ids },
    Codes,
}

#[derive(Serialize)]
struct FeatureView<'a, Ids> {
    name: Option<&'a String>,
    #[serde(flatten)]
    kind: KindView<'a, Ids>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ordered: bool,
    zero_is_missing: bool,
}

#[derive(Serialize)]
struct DerivedView {
    name: String,
    operation: &'static str,
    parents: [u32; 2],
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum RuleView<'a> {
    Threshold(Number),
    Levels(&'a [u32]),
}

#[derive(Serialize)]
#[serde(untagged)]
enum NodeView<'a> {
    Leaf {
        value: f64,
        weight: f64,
    },
    SharedLeaf {
        values: &'a [f64],
        weight: f64,
    },
    Split {
        feature: u32,
        #[serde(flatten)]
        rule: RuleView<'a>,
        missing_left: bool,
        left: u32,
        right: u32,
        gain: f64,
        weight: f64,
    },
}

impl<'a> NodeView<'a> {
    fn new(tree: &'a Tree, index: usize) -> Self {
        let Node {
            weight, ref split, ..
        } = tree.nodes[index];
        let Some(split) = split else {
            return match tree.values(index) {
                &[value] => NodeView::Leaf { value, weight },
                values => NodeView::SharedLeaf { values, weight },
            };
        };
        NodeView::Split {
            feature: split.feature,
            rule: match &split.rule {
                Rule::AtMost(threshold) => RuleView::Threshold(Number::new(*threshold)),
                Rule::Levels(codes) => RuleView::Levels(codes),
            },
            missing_left: split.missing_left,
            left: split.children[0],
            right: split.children[1],
            gain: split.gain,
            weight,
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum SurvivalView<'a> {
    Hazard {
        times: &'a [f64],
        baseline_times: &'a [f64],
        log_baseline_hazard: &'a [f64],
    },
    LogNormal {
        times: &'a [f64],
        aft_scale: f64,
    },
}

#[derive(Serialize)]
struct ModelView<'a, Features, Derived, Trees> {
    format: &'static str,
    version: u32,
    parameters: String,
    loss: &'a str,
    link: &'static str,
    slope: Option<f64>,
    classes: Option<&'a [f64]>,
    class_names: Option<&'a [String]>,
    start: &'a [f64],
    needs_offset: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    survival: Option<SurvivalView<'a>>,
    absent_is_missing: bool,
    features: Features,
    #[serde(skip_serializing_if = "Option::is_none")]
    derived_features: Option<Derived>,
    train_score: &'a [f64],
    validation_score: &'a [f64],
    oob_scores: &'a [f64],
    oob_improvement: &'a [f64],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    metrics: &'a [(String, Vec<f64>)],
    trees: Trees,
}

pub fn write(out: &mut Text, model: &Model, params: &Params) -> Result<()> {
    let (schema, history, classes) = (&model.schema, &model.history, model.classes.as_ref());
    let features = schema
        .features
        .iter()
        .enumerate()
        .map(|(index, feature)| FeatureView {
            name: schema.names.get(index),
            kind: match feature.kind.levels() {
                None if feature.kind == Kind::Time => KindView::Time,
                None if feature.kind == Kind::Duration => KindView::Duration,
                None => KindView::Numeric,
                Some(Levels::Names(levels)) => KindView::Names { levels },
                Some(Levels::Ids(ids)) => KindView::Ids {
                    levels: Each(ids.iter().map(Number::of_id)),
                },
                Some(Levels::Codes(_)) => KindView::Codes,
            },
            ordered: matches!(feature.kind, Kind::Ordered(_)),
            zero_is_missing: feature.zero_is_missing,
        });
    let derived = schema.derived.iter().map(|derived| DerivedView {
        name: derived.name(|parent| schema.name(parent)),
        operation: derived.operation.name(),
        parents: derived.parents,
    });
    let (link, slope) = model.link.parts();
    let view = ModelView {
        format: "gboost",
        version: 1,
        parameters: params.saved_text(),
        loss: &model.loss,
        link,
        slope,
        classes: classes.map(|classes| &*classes.labels),
        class_names: Some(classes.map_or(&[][..], |classes| &classes.names))
            .filter(|names| !names.is_empty()),
        start: &model.start,
        needs_offset: model.needs_offset,
        survival: model
            .survival
            .as_ref()
            .map(|curves| match &curves.baseline {
                Baseline::Hazard { times, log_hazard } => SurvivalView::Hazard {
                    times: &curves.times,
                    baseline_times: times,
                    log_baseline_hazard: log_hazard,
                },
                &Baseline::LogNormal { scale } => SurvivalView::LogNormal {
                    times: &curves.times,
                    aft_scale: scale,
                },
            }),
        absent_is_missing: schema.absent_is_missing,
        features: Each(features),
        derived_features: (!schema.derived.is_empty()).then_some(Each(derived)),
        train_score: &history.train_score,
        validation_score: &history.validation_score,
        oob_scores: &history.oob_scores,
        oob_improvement: &history.oob_improvement,
        metrics: &history.metrics,
        trees: Each(
            model
                .trees
                .iter()
                .map(|tree| Each((0..tree.nodes.len()).map(|node| NodeView::new(tree, node)))),
        ),
    };
    serde_json::to_writer(&mut *out, &view).map_err(|error| out.explain(error))?;
    writeln!(out)
}
