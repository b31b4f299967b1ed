//! Native categorical splits.

use super::api::{Booster, Data, fit};
use super::rows::Rows;
use super::twister::Twister;
use super::{METHODS, STUMP, assert_close, mean, squared_error};
use gboost::ffi::{GB_ERROR_PARAMETER, GB_OUTPUT_VALUE};

const FIRST: &str = "categorical_features=[0]";

#[test]
fn one_split_gathers_scattered_levels() {
    let high = |level: usize| f64::from(level % 3 == 1);
    let rows = Rows::from_fn(2400, |i| ([(i % 12) as f64], high(i % 12)));
    for method in METHODS {
        let found = fit(format!("{method} {STUMP} {FIRST}"), &rows).values(&rows.x);
        assert_close(&found, &rows.label, 0.02);
    }
}

#[test]
fn a_mask_must_have_an_entry_for_each_column() {
    let rows = Rows::from_fn(40, |i| ([i as f64, (i % 4) as f64], i as f64));
    for preset in ["none", "auto"] {
        let with = |mask| Booster::new(format!("preset={preset} categorical_features={mask}"));
        assert_eq!(
            with("[false, true]")
                .fitted(&rows.data())
                .get("is_categorical"),
            [0.0, 1.0]
        );
        for (mask, len) in [("[true]", 1), ("[false, true, false]", 3)] {
            let cause = format!("has {len} entries, but there are 2 features");
            with(mask)
                .try_fit(&rows.data(), None)
                .unwrap_err()
                .assert_is(GB_ERROR_PARAMETER, &cause);
        }
    }
}

#[test]
fn a_small_table_learns_its_levels() {
    let rows = Rows::from_fn(12, |i| ([(i % 4) as f64], [3.0, 9.0, 1.0, 6.0][i % 4]));
    for method in METHODS {
        assert_close(
            &fit(format!("{method} {FIRST}"), &rows).values(&rows.x),
            &rows.label,
            0.1,
        );
    }
}

#[test]
fn large_and_negative_ids_are_distinct_levels() {
    let ids = [
        -7,
        1 << 31,
        (1 << 31) + 1,
        1 << 32,
        0,
        (1 << 60) + 1,
        1 << 60,
        i64::MIN,
        i64::MAX,
    ];
    let x: Vec<i64> = (0..900).map(|i| ids[i % 9]).collect();
    let labels = Rows::from_fn(900, |i| ([], (i % 9) as f64));
    for method in METHODS {
        let data = Data::row_major(&x, 1).with_fields(&labels);
        let booster = Booster::new(format!(
            "{method} {FIRST} learning_rate=0.5 n_estimators=30"
        ));
        let booster = booster.fitted(&data).reloaded();
        assert_close(
            &booster.predict(&data, GB_OUTPUT_VALUE),
            &labels.label,
            0.01,
        );
        assert!(booster.bytes().len() < 100_000);
    }
}

#[test]
fn an_unseen_level_is_missing() {
    let levels = [
        (10.0, 1.0),
        (20.0, 5.0),
        (20.0, 5.0),
        (30.0, 2.0),
        (f64::NAN, 9.0),
    ];
    for method in METHODS {
        // With no missing value in training, both follow the heavier child.
        for (count, wanted) in [(5, 9.0), (3, 5.0)] {
            let rows = Rows::from_fn(600, |i| ([levels[i % count].0], levels[i % count].1));
            let found =
                fit(format!("{method} {FIRST}"), &rows).values(&[f64::NAN, 15.0, -1.0, 1e18]);
            assert_eq!(found, [found[0]; 4]);
            assert_close(&found[..1], &[wanted], 0.01);
        }
    }
}

/// Column 0 is a level with an effect of the given size, and column 1 a slope; noise has variance 1.
fn with_levels(levels: usize, rows: usize, effect: f64) -> (Rows, Rows) {
    let mut random = Twister::new(1);
    let effects = random.series(levels, |r| effect * r.normal());
    let table = Rows::from_fn(2 * rows, |_| {
        let (level, slope) = (random.below(levels), random.below(100) as f64);
        (
            [level as f64, slope],
            effects[level] + slope / 30.0 + random.normal(),
        )
    });
    table.split(rows)
}

#[test]
fn real_effects_of_many_levels_are_learned() {
    for method in METHODS {
        // Ignoring the levels gives an error of 2; the best possible is about 1.03.
        let (train, test) = with_levels(600, 18_000, 1.0);
        let found = fit(format!("{method} {FIRST}"), &train).values(&test.x);
        let error = squared_error(&found, &test.label);
        assert!(error < 1.15, "{error}");
    }
}

#[test]
fn levels_that_are_noise_are_not_overfitted() {
    for method in METHODS {
        // Giving each level its mean would raise the error by levels / rows: 5% to 100%.
        for levels in [300, 1500, 6000] {
            let (train, test) = with_levels(levels, 6000, 0.0);
            let found = fit(format!("{method} {FIRST}"), &train).values(&test.x);
            let blind = fit(method, &Rows::new(train.column(1), &train.label[..]));
            let blind = blind.values(&test.column(1));
            let ratio = squared_error(&found, &test.label) / squared_error(&blind, &test.label);
            assert!(ratio < 1.04, "{levels} levels: {ratio}");
        }
    }
}

#[test]
fn common_levels_are_found_among_a_million_rare_ones() {
    const RARE: usize = 1_000_000;
    let level = |i: usize| if i < RARE { i } else { RARE + i % 2 };
    let label = |i: usize| if i < RARE { 0.0 } else { [-1.0, 1.0][i % 2] };
    let rows = Rows::from_fn(RARE + 20_000, |i| ([3.0 * level(i) as f64], label(i)));
    let booster = fit(
        format!("{FIRST} n_estimators=2 max_depth=2 learning_rate=1"),
        &rows,
    );
    let found = booster.values(&rows.x[RARE - 2..RARE + 2]);
    assert_close(&found, &[0.0, 0.0, -1.0, 1.0], 0.02);
    assert_close(&[mean(found)], &[0.0], 0.01);
}
