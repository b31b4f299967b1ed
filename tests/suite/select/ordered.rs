//! Rows in time order.

use super::*;
use gboost::hooks::{Hooks, LossQuery};
use gboost::select::{self, Folds, Results, SearchOptions, SplitOptions};
use gboost::{Output, Result};

fn folds_of(data: &Dataset<'_>, options: &str) -> Result<Folds> {
    Folds::new(data, &SplitOptions::parse(options)?)
}

fn search(
    base: &str,
    data: &Dataset<'_>,
    grid: &str,
    options: &str,
    own: &[i32],
) -> Result<Results> {
    let own = (!own.is_empty()).then(|| Folds::given(data, own).unwrap());
    let (base, options) = (base.parse()?, SearchOptions::parse(options)?);
    select::search(
        &base,
        data,
        grid,
        &options,
        own.as_ref(),
        &mut Default::default(),
    )
}

fn part<'a>(data: &Dataset<'a>, rows: std::ops::Range<u32>) -> Dataset<'a> {
    data.subset(&Vec::from_iter(rows)).unwrap()
}

fn refusal(params: &str, data: &Dataset<'_>) -> String {
    let mut model = Estimator::new(params.parse().unwrap());
    model
        .fit(data, None, &mut Default::default())
        .unwrap_err()
        .to_string()
}

/// The first feature is the time.
fn timed(rows: usize) -> Table {
    let mut table = Table::new(rows, 1);
    (0..rows).for_each(|row| table.x[(row, 0)] = row as f64);
    table
}

#[test]
fn folds_are_those_of_time_series_split() {
    // Where scikit-learn's test sets start, for so many rows and splits.
    let cases: [(usize, &[usize]); 4] = [
        (6, &[1, 2, 3, 4, 5]),
        (11, &[5, 7, 9]),
        (100, &[20, 36, 52, 68, 84]),
        (29, &[11, 20]),
    ];
    for (rows, starts) in cases {
        let table = Table::new(rows, 1);
        let mut data = table.labelled(|y| y);
        fill(&mut data, Field::Label, |row| row as f64);
        let folds = folds_of(&data, &format!("ordered=true cv={}", starts.len())).unwrap();
        let folds = Folds::given(&data, folds.as_slice()).unwrap();
        assert_eq!(folds.numbers().unwrap().len(), starts.len());
        for (fold, &start) in starts.iter().enumerate() {
            let [train, test] = folds.split(&data, fold as i32).unwrap();
            let (all, end) = (
                data.label().unwrap(),
                *starts.get(fold + 1).unwrap_or(&rows),
            );
            assert_eq!(train.label().unwrap(), &all[..start]);
            assert_eq!(test.label().unwrap(), &all[start..end]);
        }
    }
}

#[test]
fn folds_count_weighted_rows_and_keep_groups_whole() {
    let table = Table::new(9, 1);
    let mut data = table.labelled(|y| y);
    let folds = |data: &Dataset<'_>, options: &str| {
        folds_of(data, &format!("ordered=true {options}")).map(|folds| folds.as_slice().to_vec())
    };
    assert_eq!(
        folds(&data, "test_size=0.3").unwrap(),
        [-2, -2, -2, -2, -2, -2, 0, 0, 0]
    );
    assert!(
        folds(&data, "cv=9")
            .unwrap_err()
            .to_string()
            .contains("10 parts")
    );
    fill(&mut data, Field::Weight, |row| f64::from(row % 3 != 2));
    assert_eq!(
        folds(&data, "cv=2").unwrap(),
        [-2, -2, -2, 0, 0, -2, 1, 1, -2]
    );
    // Ids need not ascend, and a row of weight 0 parts no group.
    data.set(Field::Group, &[9., 5., 9., 5., 5., 9., 5., 7., 7.])
        .unwrap();
    assert_eq!(
        folds(&data, "cv=2").unwrap(),
        [-2, 0, -2, 0, 0, -2, 0, 1, -2]
    );
    folds_of(&data, "ordered=true cv=2")
        .unwrap()
        .split(&data, 0)
        .unwrap();
}

#[test]
fn groups_that_overlap_in_time_are_refused() {
    let table = Table::new(60, 1);
    let mut data = table.labelled(|y| y);
    fill(&mut data, Field::Group, |row| (row % 20) as f64);
    for message in [
        folds_of(&data, "ordered=true").unwrap_err().to_string(),
        refusal("ordered=true n_iter_no_change=2", &data),
        refusal("ordered=true preset=auto", &data),
    ] {
        assert!(
            ["ordered=true", "group", "row 20"]
                .iter()
                .all(|word| message.contains(word)),
            "{message}"
        );
    }
}

#[test]
fn a_search_scores_fits_to_the_earlier_rows() {
    let table = timed(120);
    let data = table.labelled(|y| y);
    let base = "n_estimators=20 n_iter_no_change=3 tree_method=exact";
    let ordered = format!("{base} ordered=true");
    let expected = [40, 80].map(|start| {
        let model = fit(&ordered, &part(&data, 0..start), None);
        score(&model, &part(&data, start..start + 40), "r2")
    });
    let own = |early| Vec::from_iter((0..120).map(|row| [early, 0, 1][row / 40]));
    for (base, options, own) in [
        (&*ordered, "cv=2", vec![]),
        (base, "cv=2 ordered=true", vec![]),
        (&*ordered, "", own(-1)),
        (base, "", own(-2)),
    ] {
        let results = search(base, &data, "", options, &own).unwrap();
        let scores = &results.candidates[0].test_scores;
        assert!(
            scores.iter().zip(expected).all(|(&a, b)| is_near(a, b)),
            "{scores:?} {expected:?}"
        );
        assert!(results.best_params.ordered);
    }
}

#[test]
fn what_contradicts_the_order_is_named() {
    let table = Table::new(6, 1);
    let data = table.labelled(|y| y);
    let refused = |grid, options, own: &[i32]| {
        search("ordered=true", &data, grid, options, own)
            .unwrap_err()
            .to_string()
    };
    for option in ["shuffle=true", "stratify=true", "ordered=false"] {
        let message = refused("", option, &[]);
        assert!(message.contains(option) && message.contains("ordered=true"));
    }
    let message = folds_of(&data, "ordered=true shuffle=true")
        .unwrap_err()
        .to_string();
    assert!(message.contains("shuffle=true contradicts ordered=true"));
    assert!(refused("ordered=[true, false]", "", &[]).contains("grid"));
    assert!(refused("", "", &[0, 0, 0, 1, 1, 1]).contains("no row comes before"));
    assert!(refused("", "", &[-1, -1, 0, 1, 0, 1]).contains("next to each other"));
    assert!(refused("", "", &[-1, -1, 0, -1, 0, 0]).contains("next to each other"));
}

const STOPS: &str = "n_estimators=15 n_iter_no_change=3 validation_fraction=0.25 tree_method=hist";

/// Asserts that early stopping holds out the rows from `cut` on.
fn assert_holds_out(loss: &str, data: &Dataset<'_>, cut: u32) {
    let (params, rows) = (format!("{STOPS} {loss}"), data.rows() as u32);
    let expected = fit(&params, &part(data, 0..cut), Some(&part(data, cut..rows)));
    let model = fit(&format!("{params} ordered=true"), data, None);
    let [model, expected] = [&model, &expected].map(|fit| fit.model().unwrap());
    assert!(model.trees == expected.trees, "{loss}");
    assert_eq!(model.history, expected.history, "{loss}");
}

#[test]
fn early_stopping_holds_out_the_latest_rows() {
    let table = Table::new(120, 1);
    for (loss, cut) in [
        ("squared_error", 90),
        ("multiclass", 90),
        ("lambdarank", 88),
    ] {
        assert_holds_out(&loss_params(loss), &table.for_loss(loss), cut);
    }
    let mut data = table.labelled(|y| y);
    fill(&mut data, Field::Weight, |row| f64::from(row < 100));
    assert_holds_out("", &data, 75);

    let mut data = table.labelled(|y| y);
    data.set(
        Field::Labels,
        &Vec::from_iter(table.y.iter().flat_map(|&y| [y, y * y])),
    )
    .unwrap();
    assert_holds_out("", &data, 90);

    let mut data = table.labelled(|y| y);
    fill(&mut data, Field::Event, |row| f64::from(row % 3 > 0));
    assert_holds_out("loss=aft", &data, 90);
    fill(&mut data, Field::Event, |row| f64::from(row < 90));
    let message = refusal(&format!("{STOPS} loss=cox ordered=true"), &data);
    assert!(message.contains("ordered=true") && message.contains("latest rows have no events"));
}

#[test]
fn a_class_that_comes_late_is_still_learnt() {
    let table = timed(100);
    let mut data = table.labelled(|y| y);
    let class = |row: usize| {
        if row >= 92 {
            2.0
        } else {
            f64::from(table.x[(row, 1)] > 0.5)
        }
    };
    fill(&mut data, Field::Label, class);
    for params in [STOPS, "preset=auto max_depth=2 learning_rate=0.5"] {
        let model = fit(&format!("{params} loss=log_loss ordered=true"), &data, None);
        assert_eq!(
            score(&model, &part(&data, 92..100), "accuracy"),
            1.0,
            "{params}"
        );
        assert!(
            model
                .numbers("validation_score")
                .unwrap()
                .iter()
                .all(|loss| loss.is_finite())
        );
    }
    let results = search(
        "loss=log_loss n_estimators=9 ordered=true",
        &data,
        "",
        "cv=4",
        &[],
    )
    .unwrap();
    assert!((0.5..=0.6).contains(&results.candidates[0].test_scores[3]));
}

#[test]
fn the_preset_is_judged_by_the_latest_rows_and_learns_from_them() {
    // The labels jump in the last twentieth, which no fit that is judged has seen.
    let table = timed(200);
    let mut data = table.labelled(|y| y);
    fill(&mut data, Field::Label, |row| {
        table.y[row] + if row < 190 { 0.0 } else { 10.0 }
    });
    for params in [
        "",
        "n_estimators=50",
        "n_estimators=50 n_iter_no_change=50",
        "validation_fraction=0.2",
    ] {
        let model = fit(
            &format!("preset=auto ordered=true max_depth=2 {params}"),
            &data,
            None,
        );
        let predicted = Vec::from_iter(model.predict(&data, Output::Value).unwrap());
        let mean = |rows: &[f64]| rows.iter().sum::<f64>() / rows.len() as f64;
        let jump = mean(&predicted[190..]) - mean(&predicted[..190]);
        assert!(jump > 2.0, "{params}: {jump}");
        // Half of the latest fold, or a quarter of the latest fifth, is missed by 10.
        let losses = model.numbers("validation_score").unwrap();
        assert!(
            losses.iter().all(|&loss| loss > 5.0),
            "{params}: {losses:?}"
        );
    }
}

#[test]
fn the_preset_takes_every_kind_of_label_on_any_number_of_threads() {
    let table = Table::new(96, 1);
    let mut cases = Vec::from_iter(
        ["poisson", "lambdarank", "quantile"].map(|loss| (loss_params(loss), table.for_loss(loss))),
    );
    let mut data = table.labelled(|y| y);
    // The latest fold has no events.
    fill(&mut data, Field::Event, |row| {
        f64::from(row % 3 > 0 && row < 85)
    });
    cases.push(("loss=cox".into(), data));
    let mut data = table.labelled(|y| y);
    data.set(
        Field::Labels,
        &Vec::from_iter(table.y.iter().flat_map(|&y| [y, -y])),
    )
    .unwrap();
    fill(&mut data, Field::Weight, |row| (row % 4) as f64);
    cases.push((String::new(), data));
    for (loss, data) in cases {
        let params = |jobs| {
            format!(
                "preset=auto ordered=true max_depth=1 n_iter_no_change=1 tol=0.05 {loss} n_jobs={jobs}"
            )
        };
        let [one, two] = [1, 2].map(|jobs| fit(&params(jobs), &data, None));
        assert!(one.model().unwrap() == two.model().unwrap(), "{loss}");
        assert!(
            !one.numbers("validation_score").unwrap().is_empty(),
            "{loss}"
        );
    }
}

#[test]
fn a_custom_loss_is_fitted_to_the_earlier_rows_too() {
    let table = timed(60);
    let data = table.labelled(|y| y);
    let mut squared = |query: LossQuery<'_>| {
        for (row, (label, raw)) in query.labels.iter().zip(query.raw).enumerate() {
            (query.gradient[row], query.loss[row]) = (raw - label, (raw - label).powi(2));
        }
        Ok(())
    };
    let base = "ordered=true init=zero n_estimators=5";
    let options = SearchOptions::parse("cv=2 scoring=mse").unwrap();
    let mut hooks = select::SearchHooks {
        loss: Some(&mut squared),
        ..Default::default()
    };
    let custom = format!("{base} loss=custom").parse().unwrap();
    let ours = select::search(&custom, &data, "", &options, None, &mut hooks).unwrap();
    let usual = search(base, &data, "", "cv=2 scoring=mse", &[]).unwrap();
    let [ours, usual] = [ours, usual].map(|results| results.candidates[0].test_scores.clone());
    assert!(
        ours.iter().zip(&usual).all(|(a, b)| (a - b).abs() < 1e-6),
        "{ours:?} {usual:?}"
    );

    let mut model = Estimator::new(
        "preset=auto ordered=true loss=custom max_depth=1 tol=0.01"
            .parse()
            .unwrap(),
    );
    let mut hooks = Hooks {
        loss: Some(&mut squared),
        ..Hooks::default()
    };
    model.fit(&data, None, &mut hooks).unwrap();
    assert!(score(&model, &data, "r2") > 0.0);
}
