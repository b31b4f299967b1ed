//! The native format: released files open whole, and damage of any kind is refused.

use std::f64::consts::E;
use std::path::PathBuf;

use gboost::format;
use gboost::model::{Classes, Levels, Link, Model, Rule, Split};
use gboost::params::Params;
use gboost::predict::Output;
use ndarray::array;

use super::{assert_close, native_bytes, predict_rows, refusal, samples, test_path};

fn version_1(name: &str) -> PathBuf {
    test_path(&format!("models/v1/{name}.gboost"))
}

#[test]
fn version_1_files_open_whole() {
    for (name, model, params) in samples::named() {
        let loaded = format::load(&version_1(name)).unwrap();
        assert_eq!(loaded, (model, Params::parse(params).unwrap()), "{name}");
    }
}

#[test]
fn version_1_files_predict_known_values() {
    let check = |name, x, kind, expected: &[f64]| {
        let (model, _) = format::load(&version_1(name)).unwrap();
        assert_close(&predict_rows(&model, x, kind), expected, 1e-14, name);
    };
    let x = array![
        [20240103.0, 0.0, -7.0, 5.0, 0.5],
        [20240104.0, 1.0, 2.5, 99.0, 0.0],
        [f64::NAN, f64::NAN, 3.0, f64::NAN, 2.0],
    ];
    check(
        "mixed",
        &x,
        Output::Value,
        &[164.0 + 63.0, 164.0 + 2.0, 164.0 + 29.0],
    );
    let x = array![[0.0], [1.0]];
    check("counts", &x, Output::Value, &[E, 1.0]);
    check("binary", &x, Output::Value, &[7.0, -1.0]);
    let (odds, sum) = (E * E, 1.0 + E + E * E);
    check(
        "binary",
        &x,
        Output::Probability,
        &[1.0 / (1.0 + odds), odds / (1.0 + odds), 0.5, 0.5],
    );
    let shares = [
        E / sum,
        odds / sum,
        1.0 / sum,
        1.0 / (2.0 + E),
        1.0 / (2.0 + E),
        E / (2.0 + E),
    ];
    check("multiclass", &x, Output::Probability, &shares);
}

#[test]
fn models_come_back_as_they_were() {
    let named = samples::named().map(|(_, model, _)| model);
    let fitted = super::fitted().into_iter().map(|(model, _)| model);
    for model in fitted
        .chain(named)
        .chain([samples::hostile(), samples::chain(200_000)])
    {
        assert!(format::import(" GBoost ", &native_bytes(&model)).unwrap().0 == model);
    }
}

#[test]
fn settings_of_one_run_are_not_saved() {
    let bytes =
        |text: &str| format::export(&samples::mixed(), &text.parse().unwrap(), "gboost", "");
    assert_eq!(
        bytes("max_depth=5 n_jobs=7 warm_start=true"),
        bytes("max_depth=5")
    );
    assert_ne!(bytes("max_depth=5"), bytes(""));
}

#[test]
fn every_truncation_and_flipped_bit_is_refused() {
    let bytes = native_bytes(&samples::mixed());
    for len in 0..bytes.len() {
        refusal("gboost", &bytes[..len]);
    }
    for bit in 0..8 * bytes.len() {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        refusal("gboost", flipped);
    }
    refusal("gboost", [&bytes[..], b"\n"].concat());
}

#[test]
fn refusals_name_the_cause() {
    let bytes = native_bytes(&samples::mixed());
    let mut newer = bytes.clone();
    newer[8] = 3;
    assert!(refusal("gboost", newer).contains("newer release"));
    let without_cr: Vec<u8> = bytes.into_iter().filter(|&byte| byte != b'\r').collect();
    assert!(refusal("gboost", without_cr).contains("text mode"));
    assert!(refusal("gboost", "tree\nversion=v4\n").contains("imported"));
    assert!(refusal("gboost", "").contains("empty"));
}

#[test]
fn damage_behind_a_right_checksum_is_refused_or_harmless() {
    let bytes = native_bytes(&samples::mixed());
    let x = ndarray::Array2::from_elem((1, 5), 1.0);
    let mut refused = 0;
    for (at, byte) in (24..bytes.len()).flat_map(|at| [(at, 0x01), (at, 0xff)]) {
        let mut damaged = bytes.clone();
        damaged[at] = byte;
        let checksum = crc32fast::hash(&damaged[24..]);
        damaged[20..24].copy_from_slice(&checksum.to_le_bytes());
        match format::import("gboost", &damaged) {
            Ok((model, _)) => assert!(predict_rows(&model, &x, Output::Raw)[0].is_finite()),
            Err(error) => refused += usize::from(matches!(error, gboost::Error::Format(_))),
        }
    }
    assert!(refused > bytes.len() / 2);
}

fn root(model: &mut Model, tree: usize) -> &mut Split {
    model.trees[tree].nodes[0].split.as_mut().unwrap()
}

#[test]
fn an_invalid_model_is_never_written() {
    type Spoil = fn(&mut Model);
    let faults: [(Spoil, &str); 19] = [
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
            |m| {
                m.schema.features[1].kind =
                    gboost::model::Kind::Categorical(Levels::Names(vec!["a".into(); 3]))
            },
            "two levels",
        ),
        (|m| m.history.train_score.push(0.0), "8 losses for 7 stages"),
    ];
    for (spoil, cause) in faults {
        let mut model = samples::mixed();
        spoil(&mut model);
        for name in ["gboost", "json", "dot", "c", "html"] {
            let error = format::export(&model, &Params::default(), name, "").unwrap_err();
            assert!(
                error.to_string().contains(cause),
                "{error} should say {cause}"
            );
        }
    }
}
