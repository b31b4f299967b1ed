//! No safe call works on a model that is not valid.

use std::sync::Arc;

use gboost::model::{Baseline, Classes, Kind, Levels, Link, Model, Rule, Split, Survival};
use gboost::predict::Predictor;
use gboost::{Estimator, Params, explain, format};

use super::samples;

fn root(model: &mut Model, tree: usize) -> &mut Split {
    model.trees[tree].nodes[0].split.as_mut().unwrap()
}

fn curves(baseline: Baseline) -> Option<Survival> {
    let times = vec![1.0];
    Some(Survival { times, baseline })
}

fn steps(times: &[f64], log_hazard: &[f64]) -> Option<Survival> {
    let (times, log_hazard) = (times.into(), log_hazard.into());
    curves(Baseline::Hazard { times, log_hazard })
}

#[test]
fn an_invalid_model_is_never_scored_explained_or_written() {
    type Spoil = fn(&mut Model);
    let faults: [(Spoil, &str); 30] = [
        (
            |m| {
                *root(m, 0) = Split {
                    children: [0, 1],
                    ..root(m, 0).clone()
                };
                m.trees[0].nodes.rotate_left(1)
            },
            "no parent",
        ),
        (|m| m.start.clear(), "no outputs"),
        (|m| m.trees[0].outputs = 0..0, "does not add to output 0"),
        (|m| m.trees[1].outputs = 1..2, "does not add to output 0"),
        (|m| m.trees[0].nodes[2].leaf = 9, "leaf table"),
        (|m| m.trees[0].leaves.truncate(1), "1 values for 2 leaves"),
        (
            |m| m.schema.features[0].kind = Kind::Ordered(Levels::Codes(3)),
            "no levels",
        ),
        (
            |m| m.schema.features[0].kind = Kind::Ordered(Levels::Names(vec!["a".into(); 2])),
            "two levels",
        ),
        (|m| root(m, 0).children = [0, 2], "child out of range"),
        (|m| root(m, 0).children = [1, 3], "child out of range"),
        (|m| root(m, 0).children = [1, 1], "already has a parent"),
        (
            |m| {
                let leaf = m.trees[0].nodes[1].clone();
                m.trees[0].nodes.push(leaf)
            },
            "no parent",
        ),
        (|m| m.trees[0].nodes.clear(), "no nodes"),
        (|m| root(m, 0).feature = 5, "feature out of range"),
        (|m| root(m, 0).feature = 1, "threshold on a categorical"),
        (|m| root(m, 2).feature = 0, "levels on a numeric"),
        (|m| root(m, 0).rule = Rule::AtMost(f64::NAN), "NaN"),
        (
            |m| root(m, 2).rule = Rule::Levels([3].into()),
            "level codes",
        ),
        (
            |m| root(m, 2).rule = Rule::Levels([1, 1].into()),
            "level codes",
        ),
        (|m| m.trees[0].leaves[0] = f64::INFINITY, "not finite"),
        (|m| m.trees[0].nodes[1].weight = -1.0, "weight"),
        (|m| m.start = vec![0.0; 2], "whole stages"),
        (|m| m.link = Link::Softmax, "link"),
        (
            |m| {
                m.classes = Some(Classes {
                    labels: vec![0.0, 1.0],
                    names: vec![],
                })
            },
            "link",
        ),
        (|m| m.schema.names[1] = "day".into(), "two features"),
        (
            |m| m.schema.features[1].kind = Kind::Categorical(Levels::Names(vec!["a".into(); 3])),
            "two levels",
        ),
        (|m| m.history.train_score.push(0.0), "8 losses for 7 stages"),
        (
            |m| m.survival = curves(Baseline::LogNormal { scale: 0.0 }),
            "survival curves",
        ),
        (
            |m| m.survival = steps(&[1.0, 2.0], &[0.0]),
            "survival curves",
        ),
        (
            |m| m.survival = steps(&[1.0, 2.0], &[0.0, -1.0]),
            "survival curves",
        ),
    ];
    let shared_faults: [(Spoil, &str); 6] = [
        (|m| m.start.push(0.0), "all 4 outputs"),
        (|m| m.trees[1].outputs = 0..1, "all 3 outputs"),
        (|m| m.trees[1].outputs = 1..4, "all 3 outputs"),
        (|m| m.trees[0].leaves.truncate(5), "5 values for 2 leaves"),
        (|m| m.trees[0].leaves[5] = f64::NAN, "not finite"),
        (|m| m.link = Link::MeanDeviation, "link"),
    ];
    let faults = faults.map(|fault| (samples::mixed(), fault));
    let shared_faults = shared_faults.map(|fault| (samples::shared(Link::Identity, 3), fault));
    for (mut model, (spoil, cause)) in faults.into_iter().chain(shared_faults) {
        spoil(&mut model);
        let exports = ["gboost", "json", "dot", "c", "html"]
            .map(|name| format::export(&model, &Params::default(), name, "").err());
        let others = [
            Predictor::new(Arc::new(model.clone())).err(),
            Estimator::from_model(model.clone(), Params::default()).err(),
            explain::gain_importances(&model).err(),
            explain::split_counts(&model).err(),
        ];
        for error in exports.into_iter().chain(others) {
            let error = error.expect(cause).to_string();
            assert!(error.contains(cause), "{error} should say {cause}");
        }
    }
}
