//! Progress, cancelling and a caller's own loss.

use super::api::{Booster, Callbacks, Failure, RowLoss, fit};
use super::rows::{BINARY, REGRESSION, Rows};
use super::twister::Twister;
use super::{METHODS, assert_close};
use gboost::ffi::*;
use std::cell::{Cell, RefCell};
use std::thread;

fn with_progress<'a>(progress: &'a dyn Fn(&gb_progress) -> gb_flow) -> Callbacks<'a> {
    Callbacks {
        progress: Some(progress),
        ..Callbacks::default()
    }
}

#[test]
fn progress_reports_what_the_model_keeps() {
    let (train, valid) = BINARY.rows(&mut Twister::new(1), 400, 50).split(300);
    let seen = RefCell::new(Vec::new());
    let record = |p: &gb_progress| {
        let (stage, stages) = (p.stage as f64, p.stages as f64);
        seen.borrow_mut().push([
            stage,
            stages,
            p.train_loss,
            p.validation_loss,
            p.oob_improvement,
        ]);
        GB_CONTINUE
    };
    let mut booster = Booster::new("loss=log_loss n_estimators=9 subsample=0.5");
    booster
        .try_fit_with(&train, Some(&valid), with_progress(&record))
        .unwrap();
    let [a, b, c] = ["train_score", "validation_score", "oob_improvement"].map(|n| booster.get(n));
    let wanted: Vec<_> = (0..9)
        .map(|i| [i as f64 + 1.0, 9.0, a[i], b[i], c[i]])
        .collect();
    assert_eq!(seen.take(), wanted);
}

#[test]
fn progress_can_stop_at_a_target_loss() {
    let rows = REGRESSION.rows(&mut Twister::new(2), 300, 50);
    let target = fit("", &rows).get("train_score")[11];
    let stop = |p: &gb_progress| {
        if p.train_loss <= target {
            GB_STOP
        } else {
            GB_CONTINUE
        }
    };
    let mut booster = Booster::new("");
    booster
        .try_fit_with(&rows, None, with_progress(&stop))
        .unwrap();
    assert_eq!(booster.model(), fit("n_estimators=12", &rows).model());
}

#[test]
fn a_cancelled_fit_leaves_the_model_as_it_was() {
    let rows = REGRESSION.rows(&mut Twister::new(3), 300, 50);
    for warm_start in [false, true] {
        let mut booster = fit("n_estimators=3", &rows);
        booster.set_params(&format!("n_estimators=20 warm_start={warm_start}"));
        let before = booster.bytes();
        let cancel = |p: &gb_progress| if p.stage == 7 { GB_CANCEL } else { GB_CONTINUE };
        let result = booster.try_fit_with(&rows, None, with_progress(&cancel));
        result.unwrap_err().assert_is(GB_ERROR_CANCELLED, "cancel");
        assert!(booster.bytes() == before);
    }
}

#[test]
fn a_long_fit_is_cancelled_from_the_callers_thread() {
    let rows = BINARY.rows(&mut Twister::new(4), 60_000, 5000);
    let caller = thread::current().id();
    for method in METHODS {
        for patience in [0, 5] {
            let (polls, strayed) = (Cell::new(0), Cell::new(false));
            let cancel = || {
                strayed.set(strayed.get() || thread::current().id() != caller);
                polls.replace(polls.get() + 1) >= patience
            };
            let params = "loss=log_loss n_estimators=5000 max_depth=10 n_jobs=3";
            let mut booster = Booster::new(format!("{method} {params}"));
            let callbacks = Callbacks {
                cancel: Some(&cancel),
                ..Callbacks::default()
            };
            let result = booster.try_fit_with(&rows, None, callbacks);
            result.unwrap_err().assert_is(GB_ERROR_CANCELLED, "cancel");
            let unfitted = booster
                .try_predict(&rows.data(), GB_OUTPUT_RAW, 0)
                .unwrap_err();
            assert_eq!(
                (unfitted.status, strayed.get()),
                (GB_ERROR_NOT_FITTED, false)
            );
        }
    }
}

fn fit_custom(
    params: &str,
    train: &Rows,
    valid: Option<&Rows>,
    loss: RowLoss,
) -> Result<Booster, Failure> {
    let mut booster = Booster::new(format!("loss=custom {params}"));
    let callbacks = Callbacks {
        loss: Some(loss),
        ..Callbacks::default()
    };
    booster
        .try_fit_with(train, valid, callbacks)
        .map(|()| booster)
}

fn squared(label: f64, raw: f64) -> Option<[f64; 3]> {
    Some([raw - label, 1.0, (raw - label).powi(2)])
}

fn logistic(label: f64, raw: f64) -> Option<[f64; 3]> {
    let p = 1.0 / (1.0 + (-raw).exp());
    Some([
        p - label,
        p * (1.0 - p),
        2.0 * super::rows::log_loss(label, &[raw]),
    ])
}

#[test]
fn a_custom_loss_can_restate_a_built_in_one() {
    let restated: [(_, RowLoss); 2] = [(REGRESSION, &squared), (BINARY, &logistic)];
    for (method, (task, loss)) in METHODS.into_iter().flat_map(|m| restated.map(|r| (m, r))) {
        for extra in ["", "criterion=newton l2_regularization=1 subsample=0.8"] {
            let mut random = Twister::new(5);
            let mut rows = task.rows(&mut random, 500, 50);
            rows.weight = random.series(500, |r| r.coin(0.9) * (0.5 + r.uniform()));
            rows.offset = random.series(500, |r| 0.2 * r.normal());
            let (train, valid) = rows.split(400);
            let params = format!("{method} {extra} init=zero n_estimators=10 min_samples_leaf=15");
            let custom = fit_custom(&params, &train, Some(&valid), loss)
                .unwrap()
                .reloaded();
            let built_in = Booster::new(format!("loss={} {params}", task.loss));
            let built_in = built_in.validated(&train, &valid);
            assert_close(&custom.raw(&rows), &built_in.raw(&rows), 1e-6);
            for series in ["train_score", "validation_score"] {
                assert_close(&custom.get(series), &built_in.get(series), 1e-6);
            }
        }
    }
}

#[test]
fn a_custom_loss_reaches_its_own_minimum() {
    // Errors above the label cost nine times as much, so labels 0 and 10 are best met at 1.
    let lopsided = |label: f64, raw: f64| {
        let cost = if raw > label { 9.0 } else { 1.0 };
        squared(label, raw).map(|parts| parts.map(|part| cost * part))
    };
    let rows = Rows::new([0.0, 0.0, 1.0, 1.0], [0.0, 10.0, 100.0, 110.0]);
    for method in METHODS {
        let booster = fit_custom(
            &format!("{method} learning_rate=0.5"),
            &rows,
            None,
            &lopsided,
        );
        assert_close(&booster.unwrap().values(&[0.0, 1.0]), &[1.0, 101.0], 1e-6);
    }
}

#[test]
fn a_faulty_custom_loss_is_refused() {
    let rows = Rows::new([1.0, 2.0, 3.0], [1.0, 2.0, 4.0]);
    let failure = |answer| fit_custom("", &rows, None, &|_, _| answer).err().unwrap();
    assert_eq!(failure(None).status, GB_ERROR_CANCELLED);
    assert!(
        failure(Some([f64::NAN, 1.0, 0.0]))
            .message
            .contains("gradient")
    );
    assert!(failure(Some([1.0, -1.0, 0.0])).message.contains("hessian"));
    assert!(
        failure(Some([1.0, f64::INFINITY, 0.0]))
            .message
            .contains("hessian")
    );
    let unset = Booster::new("loss=custom").try_fit(&rows.data(), None);
    unset.unwrap_err().assert_is(GB_ERROR_PARAMETER, "custom");
}
