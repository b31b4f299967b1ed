//! The survival losses, against likelihoods written out in full and against R's package `survival`.

use super::Loss;
use crate::model::Baseline;
use crate::objective::{Rows, Scores, Target};
use crate::params::Params;
use crate::reduce::{Cluster, Workers};
use crate::threads::Team;

const TIME: [f64; 12] = [2., 5., 1., 5., 3., 5., 8., 3., 0.5, 8., 3., 9.];
const EVENT: [f64; 12] = [1., 1., 1., 0., 1., 1., 1., 0., 0., 1., 1., 0.];
const WEIGHT: [f64; 12] = [1., 2., 0.5, 1.5, 3., 0.25, 1., 2., 1., 4., 1., 0.75];
const RAW: [f64; 12] = [0.3, -1., 2., 0.5, 0., 1.5, -0.7, 0.3, 1., -2., 0.5, 0.1];

struct Found {
    /// The weighted sum.
    loss: f64,
    gradient: [f64; 12],
    hessian: [f64; 12],
    baseline: Baseline,
}

fn at(loss: Loss, raw: [f64; 12]) -> Found {
    let rows = Rows {
        label: TIME[..].into(),
        event: Some(EVENT[..].into()),
        weight: Some(WEIGHT[..].into()),
        ..Rows::default()
    };
    let (rows, team) = (&rows.select(&Cluster::ALONE).unwrap(), Team::new(1, None));
    let (workers, params) = (
        Workers::local(&team),
        Params {
            loss,
            ..Params::default()
        },
    );
    let mut scores = Scores {
        rows,
        objective: params.objective(1, None).unwrap(),
        raw: raw.to_vec(),
    };
    scores.refresh(workers).unwrap();
    let [mut gradient, mut hessian] = [[0.0; 12]; 2];
    let target = Target {
        rows,
        output: 0,
        raw: &raw,
    };
    (scores.objective).gradients(target.range(0..12), &mut gradient, &mut hessian);
    Found {
        loss: scores.mean_losses(workers, None).unwrap()[0] * WEIGHT.iter().sum::<f64>(),
        gradient,
        hessian,
        baseline: scores.objective.baseline(rows).unwrap().unwrap(),
    }
}

/// The first and second derivatives by one row's score, for a unit of its weight.
fn differences(loss: impl Fn([f64; 12]) -> f64, raw: [f64; 12], row: usize) -> [f64; 2] {
    let [down, here, up] = [-1e-3, 0.0, 1e-3].map(|step| {
        let mut raw = raw;
        raw[row] += step;
        loss(raw) / WEIGHT[row]
    });
    [(up - down) / 2e-3, (up - 2.0 * here + down) / 1e-6]
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!((found - wanted).abs() < tolerance, "{found}, not {wanted}");
}

/// Minus the logarithm of Efron's partial likelihood, one event at a time.
fn efron(raw: [f64; 12]) -> f64 {
    let mut loss = 0.0;
    for row in (0..12).filter(|&row| EVENT[row] == 1.0) {
        let tied = Vec::from_iter((0..12).filter(|&i| EVENT[i] == 1.0 && TIME[i] == TIME[row]));
        let (count, place) = (tied.len() as f64, tied.binary_search(&row).unwrap() as f64);
        let at_risk = (0..12).filter(|&i| TIME[i] >= TIME[row]);
        let top = at_risk.clone().map(|i| raw[i]).fold(f64::MIN, f64::max);
        let risk = |i: usize| WEIGHT[i] * (raw[i] - top).exp();
        let gone = place / count * tied.iter().map(|&i| risk(i)).sum::<f64>();
        let mean_weight = tied.iter().map(|&i| WEIGHT[i]).sum::<f64>() / count;
        let log_sum = (at_risk.map(risk).sum::<f64>() - gone).ln() + top;
        loss += mean_weight * log_sum - WEIGHT[row] * raw[row];
    }
    loss
}

#[test]
fn cox_has_the_gradients_of_the_partial_likelihood_at_any_scores() {
    let trend = |slope: f64| std::array::from_fn(|row| RAW[row] + slope * TIME[row]);
    let far = RAW.map(|raw| raw + 2000.0);
    for raw in [RAW, far, trend(-400.0), trend(-34.0), trend(300.0)] {
        let found = at(Loss::Cox, raw);
        assert_near(found.loss, efron(raw), 1e-9);
        for row in 0..12 {
            let [first, second] = differences(efron, raw, row);
            assert_near(found.gradient[row], -first, 1e-6);
            assert!(found.hessian[row] > second - 1e-4, "row {row} of {raw:?}");
        }
    }
}

/// From `coxph(Surv(time, event) ~ raw, weights = weight, init = 1, iter.max = 0)`.
#[test]
fn cox_has_the_likelihood_residuals_and_baseline_of_r() {
    let found = at(Loss::Cox, RAW);
    assert_near(found.loss, 28.9627368838434, 1e-12);
    let martingale = [
        0.873062968985809,
        0.73943341710362,
        0.801250781035604,
        -1.34382429601457,
        0.669175993243986,
        -2.17435082249629,
        -0.530310141202716,
        -0.566872406140363,
        0.0,
        0.582941833319891,
        0.454563423203117,
        -4.43071310239483,
    ];
    for (found, wanted) in found.gradient.into_iter().zip(martingale) {
        assert_near(found, wanted, 1e-12);
    }
    for (time, hazard) in [
        (0.5, 0.0),
        (1.0, 0.0268977818416021),
        (2.9, 0.0940372654545533),
        (3.0, 0.419949407270468),
        (5.0, 0.815070636799582),
        (9.0, 4.00907500362903),
    ] {
        assert_near(found.baseline.position(time).exp(), hazard, 1e-12);
    }
}

/// The upper tail of the standard normal distribution, by Simpson's rule.
fn tail(z: f64) -> f64 {
    let density = |at: u32| (-0.5 * (z + f64::from(at) * 0.004).powi(2)).exp();
    let panel = |at| density(at) + 4.0 * density(at + 1) + density(at + 2);
    (0..4000).step_by(2).map(panel).sum::<f64>() * 0.004 / 3.0 / std::f64::consts::TAU.sqrt()
}

fn log_normal(raw: [f64; 12], scale: f64) -> f64 {
    let loss = |row: usize| match (TIME[row].ln() - raw[row]) / scale {
        z if EVENT[row] == 1.0 => 0.5 * z * z + (scale * std::f64::consts::TAU.sqrt()).ln(),
        z => -tail(z).ln(),
    };
    (0..12).map(|row| WEIGHT[row] * loss(row)).sum()
}

#[test]
fn aft_has_the_derivatives_of_its_likelihood_at_the_likeliest_scale() {
    let close =
        std::array::from_fn(|row| TIME[row].ln() + 0.1 * RAW[row] - 0.2 * (1.0 - EVENT[row]));
    for raw in [RAW, RAW.map(|raw| raw + 5.0), close] {
        let found = at(Loss::Aft, raw);
        let Baseline::LogNormal { scale } = found.baseline else {
            panic!("{:?}", found.baseline);
        };
        assert_near(found.loss, log_normal(raw, scale), 1e-7);
        for factor in [0.9999, 1.0001] {
            assert!(log_normal(raw, scale * factor) > log_normal(raw, scale));
        }
        for row in 0..12 {
            let [first, second] = differences(|raw| log_normal(raw, scale), raw, row);
            assert_near(found.gradient[row], -first * scale * scale, 1e-5);
            assert_near(found.hessian[row], second * scale * scale, 1e-5);
        }
    }
}

#[test]
fn the_normal_tail_keeps_its_digits_far_out() {
    for z in (-60..=100).map(|step| f64::from(step) / 10.0) {
        let found = crate::math::normal_tail(z);
        assert_near(found.probability / tail(z), 1.0, 1e-7);
        assert_near(found.log_probability, tail(z).ln(), 1e-7);
    }
    for z in [100.0, 1e4, 1e100] {
        let found = crate::math::normal_tail(z);
        assert_near(found.hazard / (z + 1.0 / z), 1.0, 1e-7);
        assert_near(found.hazard_slope, 1.0 - 1.0 / (z * z), 1e-7);
        assert_eq!(crate::math::normal_tail(-z).probability, 1.0);
    }
}
