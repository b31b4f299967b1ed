//! The native format: released files open whole, and damage of any kind is refused.

use std::f64::consts::E;
use std::path::PathBuf;

use gboost::model::{Link, Model};
use gboost::params::Params;
use gboost::predict::Output;
use gboost::{Dataset, Error, Estimator, Field, format};
use ndarray::{Array2, array};

use super::{assert_close, native_bytes, predict_rows, refusal, samples, test_path};

fn version_1(name: &str) -> PathBuf {
    test_path(&format!("models/v1/{name}.gboost"))
}

fn version_2(name: &str) -> PathBuf {
    test_path(&format!("models/v2/{name}.gboost"))
}

fn version_2_samples() -> impl Iterator<Item = (&'static str, Model, &'static str)> {
    let kinds = ("kinds", samples::kinds(), "max_depth=3 alpha=0.9");
    let quantiles = ("quantiles", samples::shared(Link::Ascending, 3), "");
    let normal = ("normal", samples::shared(Link::MeanDeviation, 2), "");
    samples::named()
        .into_iter()
        .chain([kinds, quantiles, normal])
}

/// Puts right the length and the checksum of an altered file.
fn mended(mut bytes: Vec<u8>) -> Vec<u8> {
    let (header, payload) = bytes.split_at_mut(24);
    header[12..20].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[20..].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    bytes
}

#[test]
#[ignore = "writes those files of tests/models/v2 that are absent"]
fn write_version_2_files() {
    std::fs::create_dir_all(test_path("models/v2")).unwrap();
    for (name, model, params) in version_2_samples() {
        if !version_2(name).exists() {
            format::save(&model, &params.parse().unwrap(), &version_2(name)).unwrap();
        }
    }
}

#[test]
fn version_2_files_open_whole() {
    for (name, model, params) in version_2_samples() {
        let loaded = format::load(&version_2(name)).unwrap();
        assert_eq!(loaded, (model, Params::parse(params).unwrap()), "{name}");
    }
}

#[test]
fn version_1_files_open_whole() {
    for (name, model, params) in samples::named() {
        let loaded = format::load(&version_1(name)).unwrap();
        assert_eq!(loaded, (model, Params::parse(params).unwrap()), "{name}");
    }
}

#[test]
fn version_1_files_keep_their_bits_when_saved_again() {
    for entry in std::fs::read_dir(test_path("models/v1")).unwrap() {
        let (model, params) = format::load(&entry.unwrap().path()).unwrap();
        let bytes = format::export(&model, &params, "gboost", "").unwrap();
        assert_eq!(bytes[8], 2);
        // Printed, since 0 equals -0.
        let again = format::import("gboost", &bytes).unwrap();
        assert_eq!(format!("{again:?}"), format!("{:?}", (model, params)));
    }
}

#[test]
fn parameters_of_a_later_release_score_and_are_saved_again() {
    let mut bytes = std::fs::read(version_1("binary")).unwrap();
    let old_len = u64::from_le_bytes(bytes[24..32].try_into().unwrap()) as usize;
    let later = "learning_rate=0.25 loss=focal max_depth=[2, 4] focus={a: 2.5}";
    let field = [&(later.len() as u64).to_le_bytes(), later.as_bytes()].concat();
    bytes.splice(24..32 + old_len, field);
    let first = Estimator::import("gboost", &mended(bytes)).unwrap();
    let again = Estimator::import("gboost", &first.export("gboost", "").unwrap()).unwrap();

    let x = array![[0.0], [1.0]];
    let mut data = Dataset::from_view(x.view()).unwrap();
    data.set(Field::Label, &[7.0, -1.0]).unwrap();
    for mut model in [first, again] {
        assert_eq!(model.params().saved_text(), later);
        assert_eq!(model.params().get("loss").unwrap().to_string(), "focal");
        assert_eq!(
            model.predict(&data, Output::Value).unwrap(),
            array![[7.0], [-1.0]]
        );
        let report = String::from_utf8(model.export("html", "").unwrap()).unwrap();
        assert!(report.contains("</html>"));
        for (cause, remedy) in [
            ("loss=focal", "loss=log_loss"),
            ("max_depth=", "max_depth=2"),
            ("focus=", ""),
        ] {
            let refit = model.fit(&data, None, &mut Default::default());
            assert!(matches!(refit, Err(Error::Parameter(why)) if why.contains(cause)));
            model.set_params(remedy).unwrap();
        }
        assert_eq!(model.fitted_params().unwrap().saved_text(), later);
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
    for path in [version_1("mixed"), version_2("mixed"), version_2("kinds")] {
        let bytes = std::fs::read(path).unwrap();
        let mut refused = 0;
        for (at, byte) in (24..bytes.len()).flat_map(|at| [(at, 0x01), (at, 0xfd), (at, 0xff)]) {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            match format::import("gboost", &mended(damaged)) {
                Ok((model, _)) => {
                    let x = Array2::from_elem((1, model.schema.features.len()), 1.0);
                    assert!(predict_rows(&model, &x, Output::Raw)[0].is_finite());
                }
                Err(Error::Format(_)) => refused += 1,
                Err(other) => panic!("byte {at}: {other}"),
            }
        }
        assert!(refused > bytes.len() / 2);
    }
}
