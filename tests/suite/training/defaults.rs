//! Ordinary inputs on which the defaults must give a right model.

use super::api::{Booster, Callbacks, RowLoss, fit};
use super::rows::Rows;
use super::twister::Twister;
use super::{assert_close, mean, squared_error};
use gboost::ffi::GB_ERROR_DATA;

/// The mean, over the positive rows, of the precision among rows that score as high or higher.
fn average_precision(scores: &[f64], labels: &[f64]) -> f64 {
    let pairs = || scores.iter().zip(labels);
    let precision = |score: &f64| mean(pairs().filter(|row| row.0 >= score).map(|row| *row.1));
    mean(
        pairs()
            .filter(|row| *row.1 == 1.0)
            .map(|row| precision(row.0)),
    )
}

#[test]
fn a_rare_event_is_found_in_either_tail() {
    for (sign, events) in [(1.0, 75), (-1.0, 75), (1.0, 12), (-1.0, 300)] {
        let x = Twister::new(events).series(150_000, |random| random.normal().exp());
        let mut order: Vec<f64> = x.iter().map(|x| -sign * x).collect();
        order.sort_by(f64::total_cmp);
        let label = x
            .iter()
            .map(|x| f64::from(-sign * x < order[events as usize]));
        let rows = Rows::new(x.clone(), Vec::from_iter(label));
        let booster = fit("loss=log_loss n_estimators=5", &rows);
        let found = average_precision(&booster.raw(&rows), &rows.label);
        assert!(found > 0.95, "{events} events, sign {sign}: {found}");
    }
}

#[test]
fn bin_edges_follow_the_weights() {
    let mut random = Twister::new(1);
    let (light, heavy) = (
        random.series(200_000, Twister::uniform),
        random.series(400, |r| 1.0 + r.uniform()),
    );
    let steps = |x: &f64| (10.0 * (x - 1.0)).floor().max(0.0);
    let x = [&light[..], &heavy].concat();
    let rows = Rows::new(x.clone(), Vec::from_iter(x.iter().map(steps)));
    let rows = rows.weighted(Vec::from_iter(
        x.iter().map(|&x| if x < 1.0 { 1e-4 } else { 1.0 }),
    ));
    let found = fit("n_estimators=12 learning_rate=0.5", &rows).values(&heavy);
    let error = mean(
        found
            .iter()
            .zip(&heavy)
            .map(|(found, x)| (found - steps(x)).abs()),
    );
    assert!(error < 0.05, "{error}");
}

#[test]
fn whole_weights_place_edges_as_copies_do() {
    let mut random = Twister::new(2);
    let x = random.series(2000, Twister::normal);
    let rows = Rows::new(x.clone(), Vec::from_iter(x.iter().map(|x| x.sin())));
    let count = |row: usize| 1 + 4 * usize::from(x[row] > 1.0);
    let copies = rows.take((0..2000).flat_map(|row| std::iter::repeat_n(row, count(row))));
    let rows = rows.weighted(Vec::from_iter((0..2000).map(|row| count(row) as f64)));
    let params = "tree_method=hist max_bins=40 n_estimators=10";
    assert_close(
        &fit(params, &rows).values(&x),
        &fit(params, &copies).values(&x),
        1e-9,
    );
}

#[test]
fn shares_are_not_classes() {
    let rows = Rows::new([0.0, 0.0, 1.0, 1.0], [0.1, 0.3, 0.9, 0.9]);
    for loss in ["log_loss", "exponential"] {
        let failure = Booster::new(format!("loss={loss}")).try_fit(&rows.data(), None);
        failure
            .unwrap_err()
            .assert_is(GB_ERROR_DATA, "cross_entropy");
    }
    let shares = fit("loss=cross_entropy n_estimators=200", &rows).values(&[0.0, 1.0]);
    assert_close(&shares, &[0.2, 0.9], 1e-6);
    let failure =
        Booster::new("loss=cross_entropy").try_fit(&Rows::new([0.0, 1.0], [0.5, 1.5]).data(), None);
    failure.unwrap_err().assert_is(GB_ERROR_DATA, "from 0 to 1");
}

#[test]
fn a_custom_loss_with_little_curvature_is_still_fitted() {
    let log_cosh = |label: f64, raw: f64| {
        let gradient = (raw - label).tanh();
        Some([
            gradient,
            1.0 - gradient * gradient,
            (raw - label).cosh().ln(),
        ])
    };
    let without_value =
        |label, raw| log_cosh(label, raw).map(|[gradient, hessian, _]| [gradient, hessian, 0.0]);
    let x = Twister::new(3).series(300, Twister::normal);
    let rows = Rows::new(x.clone(), Vec::from_iter(x.iter().map(|x| 100.0 * x)));
    let fitted = |rows: &Rows, loss: RowLoss| {
        let mut booster = Booster::new("loss=custom");
        let callbacks = Callbacks {
            loss: Some(loss),
            ..Callbacks::default()
        };
        booster.try_fit_with(rows, None, callbacks).unwrap();
        booster.raw(rows)
    };
    for loss in [&log_cosh as RowLoss, &without_value] {
        assert!(squared_error(&fitted(&rows, loss), &rows.label) < 0.01 * 100.0 * 100.0);
    }
    // From a start of 0, the first Newton step would overflow.
    let poisson =
        |label: f64, raw: f64| Some([raw.exp() - label, raw.exp(), raw.exp() - label * raw]);
    let counts = Rows::new([0.0, 1.0], [1e5, 3e6]);
    assert_close(
        &fitted(&counts, &poisson),
        &[1e5f64.ln(), 3e6f64.ln()],
        1e-3,
    );
}

#[test]
fn tweedie_powers_of_one_and_two_are_poisson_and_gamma() {
    let mut random = Twister::new(4);
    let rows = Rows::new(
        random.series(100, Twister::normal),
        random.series(100, |r| r.normal().exp()),
    );
    for (power, loss) in [(1, "poisson"), (2, "gamma")] {
        let tweedie = fit(format!("loss=tweedie tweedie_power={power}"), &rows);
        assert_eq!(
            tweedie.raw(&rows),
            fit(format!("loss={loss}"), &rows).raw(&rows)
        );
    }
}
