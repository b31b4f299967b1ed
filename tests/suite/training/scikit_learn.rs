//! The exact method against scikit-learn, whose answers tests/scikit_learn/generate.py stored.

use super::api::{Booster, fit};
use super::rows::{Rows, TASKS, friedman1, log_loss};
use super::{mean, mismatch, spread, squared_error};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};

#[derive(Deserialize)]
struct Expected {
    tables: Vec<HashMap<String, Vec<f64>>>,
    steady: Vec<Steady>,
    unsteady: Vec<Unsteady>,
}

/// A fit on which scikit-learn agrees with itself.
#[derive(Deserialize)]
struct Steady {
    table: usize,
    labels: String,
    weighted: bool,
    params: String,
    /// Of the raw scores of the training rows.
    spread: f64,
    /// Of those scores, with fixed signs. An error in any one of them shows in full.
    sums: Vec<f64>,
    train_score: Vec<f64>,
    importances: Vec<f64>,
}

/// A fit that ties or sampling make vary.
#[derive(Deserialize)]
struct Unsteady {
    /// Where Friedman's labels are cut into classes.
    cuts: Vec<f64>,
    params: String,
    /// Its least and greatest test loss.
    range: [f64; 2],
}

fn expected() -> Expected {
    serde_json::from_str(include_str!("../../scikit_learn/expected.json")).unwrap()
}

fn signed_sum(raw: &[f64], frequency: usize) -> f64 {
    let sign = |place: usize| ((frequency * place * place) as f64).cos().signum();
    raw.iter()
        .enumerate()
        .map(|(place, score)| sign(place) * score)
        .sum()
}

fn disagreement(case: &Steady, table: &HashMap<String, Vec<f64>>) -> Option<String> {
    let weight = if case.weighted {
        &table["weight"][..]
    } else {
        &[]
    };
    let rows = Rows::new(&table["x"][..], &table[&case.labels][..]).weighted(weight);
    let booster = fit(format!("tree_method=exact {}", case.params), &rows);
    let raw = booster.raw(&rows);
    let sums = (1..=case.sums.len()).map(|k| signed_sum(&raw, k)).collect();
    let series = [
        ("scores", sums, &case.sums, case.spread),
        (
            "train_score",
            booster.get("train_score"),
            &case.train_score,
            spread(&case.train_score),
        ),
        (
            "importances",
            booster.get("feature_importances"),
            &case.importances,
            spread(&case.importances),
        ),
    ];
    series
        .into_iter()
        .find_map(|(name, found, wanted, spread)| {
            let place = mismatch(&found, wanted, 1e-6 * spread)?;
            let Steady {
                params,
                labels,
                weighted,
                table,
                ..
            } = case;
            Some(format!(
                "{params} ({labels} {table}, weighted {weighted}): {name} {place}"
            ))
        })
}

#[test]
fn agrees_wherever_it_agrees_with_itself() {
    let Expected { tables, steady, .. } = expected();
    let kinds = steady
        .iter()
        .map(|case| (case.params.split(' ').next(), &case.labels, case.weighted));
    let shared_losses = TASKS
        .iter()
        .take_while(|task| task.loss != "poisson")
        .count();
    assert_eq!(kinds.collect::<HashSet<_>>().len(), 2 * shared_losses);
    let failures: Vec<_> = steady
        .iter()
        .filter_map(|case| disagreement(case, &tables[case.table]))
        .collect();
    assert!(
        failures.is_empty(),
        "{} of {}: {failures:#?}",
        failures.len(),
        steady.len()
    );
}

fn test_loss(params: &str, booster: &Booster, test: &Rows) -> f64 {
    let raw = booster.raw(test);
    let pinball =
        |alpha: f64| test.mean_loss(&raw, |y, f| (y - f[0]) * (alpha - f64::from(y < f[0])));
    match params.split([' ', '=']).nth(1).unwrap() {
        "log_loss" => test.mean_loss(&raw, log_loss),
        "exponential" => test.mean_loss(&raw, |label, raw| log_loss(label, &[2.0 * raw[0]])),
        "absolute_error" => pinball(0.5),
        "quantile" => pinball(0.9),
        _ => squared_error(&raw, &test.label),
    }
}

#[test]
fn test_loss_is_within_its_spread_elsewhere() {
    let mut failures = Vec::new();
    for Unsteady {
        cuts,
        params,
        range: [low, high],
    } in expected().unsteady
    {
        let mut rows = friedman1();
        if !cuts.is_empty() {
            rows.label
                .iter_mut()
                .for_each(|y| *y = cuts.partition_point(|cut| cut <= y) as f64);
        }
        let (train, test) = rows.split(300);
        let seeded = |seed| {
            fit(
                format!("tree_method=exact random_state={seed} {params}"),
                &train,
            )
        };
        let loss = mean((0..20).map(|seed| test_loss(&params, &seeded(seed), &test)));
        if !(low..=high).contains(&loss) {
            failures.push(format!(
                "{params} {cuts:?}: {loss} is outside {low}..{high}"
            ));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
