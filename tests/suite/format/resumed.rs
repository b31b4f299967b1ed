//! Imported models, trained further.

use gboost::data::{Dataset, Field, Layout};
use gboost::hooks::{Hooks, LossQuery};
use gboost::predict::Output;
use gboost::{Error, Estimator, Result};
use ndarray::{Array2, ArrayView2};

use super::assert_close;
use super::fixtures::{self, bytes, reader};

fn open(file: &str) -> Estimator {
    let format = if file.starts_with("v1/") {
        "gboost"
    } else {
        reader(file)
    };
    Estimator::import(format, &bytes(file)).unwrap()
}

fn saved_and_loaded(model: &Estimator) -> Estimator {
    Estimator::import("gboost", &model.export("gboost", "").unwrap()).unwrap()
}

fn stages(model: &Estimator) -> usize {
    model.model().unwrap().stages()
}

fn go_on(model: &mut Estimator, data: &Dataset<'_>, more: usize, settings: &str) -> Result<()> {
    let total = stages(model) + more;
    model.set_params(&format!("warm_start=true n_estimators={total} {settings}"))?;
    model.fit(data, None, &mut Default::default())
}

fn labelled<'a>(x: ArrayView2<'a, f64>, labels: &[f64]) -> Dataset<'a> {
    let mut data = Dataset::from_view(x).unwrap();
    data.set(Field::Label, labels).unwrap();
    data
}

/// The prediction of a model that is trained to the end on rows that it cannot tell apart.
fn limit(model: &mut Estimator, labels: &[f64], settings: &str) -> Result<f64> {
    let x = Array2::ones((labels.len(), model.model()?.schema.features.len()));
    let data = labelled(x.view(), labels);
    go_on(model, &data, 30, &format!("learning_rate=0.5 {settings}"))?;
    let is_classifier = model.model()?.classes.is_some();
    let kind = if is_classifier {
        Output::Probability
    } else {
        Output::Value
    };
    Ok(*model.predict(&data, kind)?.last().unwrap())
}

fn cycle(labels: &[f64]) -> Vec<f64> {
    labels
        .iter()
        .copied()
        .cycle()
        .take(20 * labels.len())
        .collect()
}

#[test]
fn training_goes_on_to_the_optimum_of_the_same_loss() {
    let amounts: Vec<f64> = (1..=25).map(|y| f64::from(y * y) / 100.0).collect();
    let (mean, median, tenth) = (2.21, 1.69, 0.09);
    let (two, three) = (cycle(&[0.0, 0.0, 0.0, 1.0]), cycle(&[0.0, 1.0, 2.0, 2.0]));
    let shares = cycle(&[0.1, 0.2, 0.9]);
    let own_labels = cycle(&[5.0, 15.0, 25.0, 25.0]);
    for (file, labels, expected) in [
        ("lightgbm-regression.txt", &amounts, mean),
        ("lightgbm-poisson.txt", &amounts, mean),
        ("lightgbm-binary.txt", &two, 0.25),
        ("lightgbm-fraction.txt", &shares, 0.4),
        ("xgboost-fraction.json", &shares, 0.4),
        ("v1/lightgbm-fraction.gboost", &shares, 0.4),
        ("lightgbm-forest.txt", &two, 0.25),
        ("lightgbm-multiclass.txt", &three, 0.5),
        ("releases/lightgbm-4.7.0-quantile.txt", &amounts, tenth),
        ("releases/lightgbm-4.7.0-tweedie.txt", &amounts, mean),
        ("releases/lightgbm-4.7.0-weighted.txt", &two, 4.0 / 7.0),
        ("releases/lightgbm-4.7.0-unbalanced.txt", &two, 0.5),
        ("xgboost-regression.json", &amounts, mean),
        ("xgboost-poisson.json", &amounts, mean),
        ("xgboost-dart.json", &amounts, mean),
        ("xgboost-binary.json", &two, 0.25),
        ("xgboost-multiclass.ubj", &three, 0.5),
        ("releases/xgboost-3.4.1-absolute.json", &amounts, median),
        ("releases/xgboost-3.4.1-quantile.json", &amounts, tenth),
        ("releases/xgboost-3.4.1-weighted.json", &two, 4.0 / 7.0),
        ("releases/xgboost-3.4.1-two-softmax.json", &two, 0.25),
        ("releases/xgboost-1.2.1-stopped.json", &own_labels, 0.5),
        ("v1/lightgbm-regression.gboost", &amounts, mean),
        ("v1/xgboost-binary.gboost", &two, 0.25),
    ] {
        for mut model in [open(file), saved_and_loaded(&open(file))] {
            let found = limit(&mut model, labels, "").unwrap();
            assert_close(&[found], &[expected], 1e-3, file);
            let again = limit(&mut saved_and_loaded(&model), labels, "").unwrap();
            assert_close(&[again], &[expected], 1e-3, file);
        }
    }
}

#[test]
fn linear_gains_carry_over() {
    let model = saved_and_loaded(&open("releases/xgboost-3.5.0-linear-gains.json"));
    assert_eq!(model.params().ndcg_gain, gboost::params::NdcgGain::Linear);
}

#[test]
fn survival_imports_have_a_concordance_and_gain_curves() {
    for (loss, power) in [("cox", -1), ("aft", 1)] {
        let case = fixtures::case(&format!("releases/xgboost-3.5.0-{loss}"));
        let mut model = open(&case.files[0]);
        case.with_data(|mut data| {
            let times = Vec::from_iter(case.prediction.iter().map(|value| value.powi(power)));
            data.set(Field::Label, &times).unwrap();
            data.set(Field::Event, &vec![1.0; times.len()]).unwrap();
            assert_eq!(
                model.evaluate(&data, 0, None).unwrap().get(""),
                Ok(vec![1.0])
            );
            let refusal = model.predict(&data, Output::Survival).unwrap_err();
            assert!(refusal.to_string().contains("warm_start"), "{refusal}");
            go_on(&mut model, &data, 1, "").unwrap();
            assert!(model.predict(&data, Output::Survival).unwrap().ncols() > 1);
        });
    }
}

#[test]
fn quantiles_are_of_one_target_whether_or_not_their_release_sorts_them() {
    for release in ["3.3.0", "3.4.0"] {
        let case = fixtures::case(&format!("releases/xgboost-{release}-quantiles"));
        let mut model = saved_and_loaded(&open(&case.files[0]));
        case.with_data(|mut data| {
            let rows = case.prediction.chunks(3);
            let labels = Vec::from_iter(rows.clone().map(|row| row[0]));
            data.set(Field::Label, &labels).unwrap();
            let pinball = |output: usize, level: f64| {
                let residuals = rows.clone().map(|row| row[0] - row[output]);
                let losses = residuals.map(|r| (level * r).max((level - 1.0) * r));
                losses.sum::<f64>() / labels.len() as f64
            };
            let [low, middle, high] = [pinball(0, 0.49), pinball(1, 0.5), pinball(2, 0.51)];
            let scores = model.evaluate(&data, 0, None).unwrap();
            let found = ["", "quantile@0.51", "mae"].map(|name| scores.get(name).unwrap()[0]);
            let expected = [-(low + middle + high) / 3.0, high, 2.0 * middle];
            assert_close(&found, &expected, 1e-4, release);

            go_on(&mut model, &data, 1, "").unwrap();
            let values = model.predict(&data, Output::Value).unwrap();
            assert!(values.outer_iter().all(|row| row.iter().is_sorted()));

            data.set(Field::Event, &vec![1.0; labels.len()]).unwrap();
            let refusal = model.evaluate(&data, 0, None).unwrap().get("loss");
            assert!(refusal.unwrap_err().to_string().contains("\"event\""));
        });
    }
}

#[test]
fn levels_that_do_not_carry_over_are_not_made_up() {
    let model = open("releases/xgboost-2.0.3-unsorted.json");
    assert!(model.numbers("levels").unwrap().is_empty());
    assert_eq!(model.numbers("n_targets").unwrap()[..], [1.0]);
}

#[test]
fn a_custom_loss_goes_on_with_several_outputs() {
    let text = String::from_utf8(bytes("lightgbm-multiclass.txt")).unwrap();
    let text = text.replacen("objective=multiclass num_class:3", "objective=custom", 1);
    let mut model = Estimator::import("lightgbm", text.as_bytes()).unwrap();
    let x = Array2::ones((2, model.model().unwrap().schema.features.len()));
    let data = labelled(x.view(), &[0.0, 1.0]);
    let total = stages(&model) + 30;
    let settings = format!("warm_start=true n_estimators={total} learning_rate=0.5");
    model.set_params(&settings).unwrap();
    let mut to_seven = |query: LossQuery<'_>| {
        (query.gradient.iter_mut().zip(query.raw)).for_each(|(out, raw)| *out = raw - 7.0);
        Ok(())
    };
    let mut hooks = Hooks {
        loss: Some(&mut to_seven),
        ..Hooks::default()
    };
    model.fit(&data, None, &mut hooks).unwrap();
    let found = model.predict(&data, Output::Value).unwrap();
    assert_close(found.as_slice().unwrap(), &[7.0; 6], 1e-6, "custom");
}

#[test]
fn training_goes_on_with_several_outputs() {
    let x = Array2::<f64>::ones((100, 2));
    let amounts: Vec<f64> = (1..=100).map(f64::from).collect();
    let targets = [1.0, 2.0, 3.0, 3.0, 0.0, -1.0].repeat(50);
    let shares = [1.0, 0.0, 0.2, 0.0, 0.5, 0.2].repeat(50);
    let (means, mean_shares) = ([2.0, 1.0, 1.0], [0.5, 0.25, 0.2]);
    let check = |name: &str, labels: &[f64], expected: &[f64], tolerance| {
        let mut data = Dataset::from_view(x.view()).unwrap();
        data.set(Field::Labels, labels).unwrap();
        let mut model = saved_and_loaded(&open(&format!("releases/{name}")));
        let was_shared = model.model().unwrap().is_shared();
        go_on(&mut model, &data, 30, "learning_rate=0.5").unwrap();
        assert_eq!(model.model().unwrap().is_shared(), was_shared, "{name}");
        let found = model.predict(&data, Output::Value).unwrap();
        assert_close(&found.row(0).to_vec(), expected, tolerance, name);
    };
    for name in [
        "xgboost-1.6.2-targets.json",
        "xgboost-2.0.3-vector.json",
        "xgboost-3.2.0-vector.json",
    ] {
        check(name, &targets, &means, 1e-3);
    }
    for name in ["xgboost-3.5.0-vector-labels.ubj", "lightgbm-4.7.0-ova.txt"] {
        check(name, &shares, &mean_shares, 1e-3);
    }
    for name in [
        "xgboost-3.3.0-quantiles.json",
        "xgboost-3.5.0-vector-quantiles.json",
    ] {
        check(name, &amounts, &[49.5, 50.5, 51.5], 0.501);
    }
    // At 0.2, four times the distance from 0 equals the distance from 5.
    check(
        "xgboost-3.5.0-expectile.json",
        &[0.0, 5.0].repeat(50),
        &[1.0],
        1e-3,
    );
    check(
        "xgboost-3.1.3-vector-softmax.json",
        &cycle(&[0.0, 1.0, 2.0, 1.0, 1.0]),
        &[1.0],
        0.0,
    );
}

#[test]
fn the_tweedie_power_carries_over() {
    for file in [
        "releases/lightgbm-4.7.0-tweedie.txt",
        "releases/xgboost-3.4.1-tweedie.json",
        "releases/xgboost-1.2.1-binary-tweedie.deprecated",
    ] {
        assert_eq!(saved_and_loaded(&open(file)).params().tweedie_power, 1.2);
    }
}

#[test]
fn the_imported_stages_keep_their_predictions() {
    for (name, kind) in [
        ("lightgbm-binary", Output::Probability),
        ("lightgbm-ranking", Output::Value),
        ("lightgbm-pandas", Output::Value),
        ("xgboost-binary", Output::Probability),
        ("xgboost-ranking", Output::Value),
        ("xgboost-pandas", Output::Value),
    ] {
        let case = fixtures::case(name);
        let mut model = open(&case.files[0]);
        case.with_data(|mut data| {
            let labels: Vec<f64> = (0..data.rows()).map(|row| (row % 2) as f64).collect();
            data.set(Field::Label, &labels).unwrap();
            data.set(Field::Group, &vec![0.0; labels.len()]).unwrap();
            let (before, imported) = (model.predict(&data, kind).unwrap(), stages(&model));
            go_on(&mut model, &data, 2, "").unwrap();
            let (model, mut after) = (saved_and_loaded(&model), vec![0.0; before.len()]);
            model
                .predict_into(&data, kind, imported, &mut after, None)
                .unwrap();
            assert_close(&after, before.as_slice().unwrap(), 1e-12, name);
            assert_ne!(model.predict(&data, kind).unwrap(), before, "{name}");
        });
    }
}

#[test]
fn another_loss_or_a_lost_parameter_is_refused_by_name() {
    let labels: Vec<f64> = (1..=25).map(f64::from).collect();
    for (file, settings, cause) in [
        ("lightgbm-zero-as-missing.txt", "", "\"huber\""),
        ("v1/lightgbm-zero-as-missing.gboost", "", "\"huber\""),
        ("releases/xgboost-3.4.1-huber.json", "", "pseudohuber"),
        ("releases/xgboost-1.3.1-logitraw.json", "", "logitraw"),
        ("releases/lightgbm-4.7.0-gains.txt", "", "label_gain"),
        ("releases/xgboost-3.5.0-aft-logistic.json", "", "not normal"),
        (
            "releases/xgboost-3.5.0-linear-gains.json",
            "ndcg_gain=auto",
            "ndcg_gain=linear",
        ),
        ("releases/xgboost-2.0.3-unsorted.json", "", "out of order"),
        ("releases/xgboost-3.5.0-normal.json", "", "reg:normal"),
        ("lightgbm-poisson.txt", "loss=gamma", "loss=poisson"),
        ("lightgbm-dart.txt", "", "tweedie_power"),
        ("v1/lightgbm-no-missing.gboost", "", "alpha"),
    ] {
        let error = limit(&mut saved_and_loaded(&open(file)), &labels, settings).unwrap_err();
        assert!(
            matches!(&error, Error::Parameter(why) if why.contains(cause)),
            "{file}: {error}"
        );
    }
    let found = limit(
        &mut open("v1/lightgbm-no-missing.gboost"),
        &labels,
        "alpha=0.9",
    );
    assert_close(&[found.unwrap()], &[23.0], 1e-3, "alpha=0.9");
}

#[test]
fn training_goes_on_with_an_offset() {
    let x = Array2::ones((4, 5));
    let mut data = labelled(x.view(), &[1.0, 2.0, 3.0, 6.0]);
    data.set(Field::Offset, &[1.0, 1.0, 1.0, 3.0].map(f64::ln))
        .unwrap();
    let mut model = open("lightgbm-poisson.txt");
    go_on(&mut model, &data, 10, "learning_rate=1").unwrap();
    let found = model.predict(&data, Output::Value).unwrap();
    assert_close(
        found.as_slice().unwrap(),
        &[2.0, 2.0, 2.0, 6.0],
        1e-6,
        "claims",
    );
}

#[test]
fn codes_that_the_file_does_not_name_are_learnt() {
    let labels = cycle(&[-7.0, 3.0, 9.0]);
    let codes = cycle(&[200.0, 300.0, f64::NAN]);
    let x = Array2::from_shape_vec((codes.len(), 1), codes.clone()).unwrap();
    let (offsets, rows) = ([0, 60], Vec::from_iter(0..60));
    let mut sparse = Dataset::from_sparse(Layout::Csc, x.dim(), &offsets, &rows, &codes).unwrap();
    sparse.set(Field::Label, &labels).unwrap();
    for file in [
        "releases/xgboost-1.7.3-codes.json",
        "releases/lightgbm-3.3.5-codes.txt",
    ] {
        for data in [&labelled(x.view(), &labels), &sparse] {
            let mut model = open(file);
            go_on(&mut model, data, 30, "learning_rate=0.7").unwrap();
            let found = model.predict(data, Output::Value).unwrap();
            assert_close(found.as_slice().unwrap(), &labels, 1e-3, file);
        }
    }
}
