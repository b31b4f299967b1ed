//! The preset's intervals cover what they say.

use super::*;
use gboost::Output;

/// The share of new rows inside `interval`, pooled over tables.
fn coverage(params: &str, interval: impl Fn(&[f64]) -> [f64; 2]) -> f64 {
    let (test, tables) = (Table::new(2000, 0), 4);
    let mut inside = 0;
    for seed in 1..=tables {
        let model = fit(params, &Table::new(400, seed).labelled(|y| y), None);
        let values = Vec::from_iter(model.predict(&test.labelled(|y| y), Output::Value).unwrap());
        for (row, y) in values.chunks(values.len() / test.y.len()).zip(&test.y) {
            let [low, high] = interval(row);
            assert!(low <= high);
            inside += u32::from((low..=high).contains(y));
        }
    }
    f64::from(inside) / (tables as f64 * test.y.len() as f64)
}

const PRESET: &str = "preset=auto validation_fraction=0.3 n_iter_no_change=2 max_depth=4";

#[test]
fn quantiles_cover_their_share() {
    let levels = "loss=quantile alpha=[0.05, 0.5, 0.95]";
    let single = "preset=auto n_estimators=40 max_depth=5";
    for params in [
        format!("{PRESET} {levels}"),
        format!("{single} {levels} multi_strategy=separate"),
    ] {
        let share = coverage(&params, |row| [row[0], row[2]]);
        assert!((0.88..0.92).contains(&share), "{params}: {share}");
    }
    let share = coverage(&format!("{single} loss=quantile alpha=0.9"), |row| {
        [f64::MIN, row[0]]
    });
    assert!((0.88..0.92).contains(&share), "{share}");
}

#[test]
fn a_deviation_is_widened_to_cover_its_share() {
    let params = "preset=auto n_estimators=40 max_depth=5 loss=normal";
    let share = coverage(params, |row| {
        [row[0] - 1.645 * row[1], row[0] + 1.645 * row[1]]
    });
    assert!((0.88..0.92).contains(&share), "{share}");
}

#[test]
fn validation_rows_calibrate_each_target_by_their_weights() {
    let tables = [Table::new(150, 1), Table::new(600, 2)];
    let [train, valid] = [0, 1].map(|side| {
        let mut data = tables[side].labelled(|y| y);
        let labels = tables[side].y.iter().flat_map(|&y| [y, -9.0 * y]);
        data.set(Field::Labels, &Vec::from_iter(labels)).unwrap();
        fill(&mut data, Field::Weight, |row| (row % 3) as f64);
        data
    });
    let model = fit(
        "preset=auto loss=quantile alpha=0.8 n_estimators=30",
        &train,
        Some(&valid),
    );
    let (values, labels) = (
        Vec::from_iter(model.predict(&valid, Output::Value).unwrap()),
        valid.label().unwrap(),
    );
    for target in 0..2 {
        let below = (0..600).filter(|row| labels[2 * row + target] <= values[2 * row + target]);
        let share = below.map(|row| row % 3).sum::<usize>() as f64 / 600.0;
        assert!((share - 0.8).abs() < 0.006, "{target}: {share}");
    }
}

#[test]
fn a_jump_in_time_that_the_model_has_learnt_is_not_added_again() {
    let mut table = Table::new(1100, 3);
    (0..1100).for_each(|row| table.x[(row, 0)] = row as f64);
    let mut all = table.labelled(|y| y);
    let jump = |row: usize| if row < 825 { 0.0 } else { 5.0 };
    fill(&mut all, Field::Label, |row| {
        jump(row) + table.x[(row, 1)] + table.x[(1099 - row, 2)]
    });
    let [past, next] = [0..1000, 1000..1100].map(|rows| all.subset(&Vec::from_iter(rows)).unwrap());
    let model = fit(
        "preset=compact ordered=true loss=quantile alpha=[0.05, 0.95]",
        &past,
        None,
    );
    let values = model.predict(&next, Output::Value).unwrap();
    // The noise is 1 wide, and the jump 5.
    let width = (values.column(1).sum() - values.column(0).sum()) / 100.0;
    assert!(width < 2.5, "{width}");
}

#[test]
fn a_few_validation_rows_never_narrow_an_interval() {
    let (first, second) = (Table::new(200, 4), Table::new(5, 5));
    let (train, valid) = (first.labelled(|y| y), second.labelled(|y| y));
    let params = "loss=quantile alpha=[0.05, 0.95] n_estimators=30 learning_rate=0.1";
    let model = fit(&format!("preset=auto {params}"), &train, Some(&valid));
    let lines = model.texts("preset_choices").unwrap().to_vec();
    let chosen = lines[0]
        .split_once(": ")
        .unwrap()
        .1
        .replace("the defaults", "");
    let plain = fit(&format!("{params} {chosen}"), &train, None);
    let [ours, plain] = [model, plain].map(|it| it.predict(&train, Output::Raw).unwrap());
    assert!(ours[(0, 0)] <= plain[(0, 0)] && ours[(0, 1)] >= plain[(0, 1)]);
}
