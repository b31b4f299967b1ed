//! A column means at scoring what it meant at the fit, or is refused by name.

use super::{read, table, text};
use gboost::data::time::{TimeScale, Unit};
use gboost::data::{Column, Dataset, Element, Field, Layout, read_value};
use gboost::hooks::Hooks;
use gboost::model::{Kind, Levels, Schema};
use gboost::params::FeatureRef;
use gboost::predict::Output;
use gboost::{Error, Estimator, Result};
use ndarray::{Array2, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn numbers<T: Element>(values: &[T]) -> Column<'_> {
    Column::numbers(values, None)
}

fn scaled<T: Element>(values: &[T], is_duration: bool, unit: Unit) -> Column<'_> {
    numbers(values).with_time(TimeScale {
        is_duration,
        unit,
        as_stored: false,
    })
}

fn times<T: Element>(values: &[T], unit: Unit) -> Column<'_> {
    scaled(values, false, unit)
}

fn durations<T: Element>(values: &[T], unit: Unit) -> Column<'_> {
    scaled(values, true, unit)
}

fn words(spaced: &str) -> Column<'static> {
    text(&spaced.split(' ').collect::<Vec<_>>())
}

fn schema_of(column: Column<'_>) -> Schema {
    table([("x", column)]).schema(&[]).unwrap()
}

fn listed(column: Column<'_>) -> Schema {
    table([("x", column)])
        .schema(&[FeatureRef::Index(0)])
        .unwrap()
}

/// The level that each row is read as, with `-` for missing.
fn levels(schema: &Schema, column: Column<'_>) -> String {
    let Some(Levels::Names(names)) = schema.features[0].kind.levels() else {
        panic!("the feature has no names");
    };
    let codes = read(&table([("x", column)]), schema, 0).into_iter();
    let names: Vec<_> = codes
        .map(|code| code.map_or("-", |code| &names[code as usize]))
        .collect();
    names.join(" ")
}

#[track_caller]
fn assert_names_column<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    match result {
        Err(Error::Data(message)) if message.contains("column 'x'") && message.contains(cause) => {}
        other => panic!("expected an error about {cause:?}, and got {other:?}"),
    }
}

#[track_caller]
fn assert_refused(schema: &Schema, column: Column<'_>, cause: &str) {
    assert_names_column(table([("x", column)]).bind(schema), cause);
}

fn fit(params: &str, column: Column<'_>, labels: &[f64]) -> Estimator {
    let mut data = table([("x", column)]);
    data.set(Field::Label, labels).unwrap();
    let mut model = Estimator::new(params.parse().unwrap());
    model.fit(&data, None, &mut Hooks::default()).unwrap();
    Estimator::import("gboost", &model.export("gboost", "").unwrap()).unwrap()
}

fn predict(model: &Estimator, data: &Dataset<'_>) -> Vec<f64> {
    let values = model.predict(data, Output::Value).unwrap();
    values.iter().map(|value| value.round()).collect()
}

fn export(model: &Estimator, format: &str) -> String {
    String::from_utf8(model.export(format, "").unwrap()).unwrap()
}

#[test]
fn named_numbers_match_level_names_in_every_layout() {
    let labels: Vec<_> = (0..12).map(f64::from).collect();
    let model = fit("", words("0 1 2 3 4 5 6 7 8 9 10 11"), &labels);
    let (asked, matrix) = ([2, 5, 10, 0], array![[2.0], [5.0], [10.0], [0.0]]);
    assert_eq!(
        predict(&model, &table([("x", numbers(&asked))])),
        [2.0, 5.0, 10.0, 0.0]
    );
    let matrices = [
        Dataset::from_view(matrix.view()),
        Dataset::from_sparse(Layout::Csr, (4, 1), &[0, 1, 2, 3, 3], &[0; 3], &asked[..3]),
        Dataset::from_sparse(Layout::Csc, (4, 1), &[0, 3], &[0, 1, 2], &asked[..3]),
    ];
    for mut data in matrices.map(Result::unwrap) {
        assert_eq!(
            predict(&model, &data),
            [10.0, 3.0, 8.0, 0.0],
            "codes, without names"
        );
        data.set_feature_names(&["x"]).unwrap();
        assert_eq!(predict(&model, &data), [2.0, 5.0, 10.0, 0.0]);
        assert_eq!(predict(&model, &data.subset(&[2, 0]).unwrap()), [10.0, 2.0]);
    }
}

#[test]
fn numbers_for_levels_that_are_words_are_refused() {
    assert_refused(
        &schema_of(words("a b c d")),
        numbers(&[0, 1, 2, 3]),
        "such as 'a'",
    );
    let doors = schema_of(words("2 4 5more"));
    assert_eq!(levels(&doors, numbers(&[4.0, f64::NAN, 2.0])), "4 - 2");
    assert_refused(&doors, numbers(&[2, 1]), "the number 1");
    assert_refused(
        &listed(numbers(&[0, 1])),
        words("a b"),
        "fitted on numeric ids",
    );
}

#[test]
fn any_spelling_of_a_value_finds_its_level() {
    let schema = schema_of(words(
        "3030 1e+05 0.1 01234 9007199254740993 0.333333333333333",
    ));
    assert_eq!(
        levels(
            &schema,
            words("3030.0 100000 .10 1234 9007199254740993.0 9007199254740992 x")
        ),
        "3030 1e+05 0.1 01234 9007199254740993 - -"
    );
    assert_eq!(
        levels(&schema, numbers(&[1e5, 1.0 / 3.0, 7.0])),
        "1e+05 0.333333333333333 -"
    );
    assert_eq!(levels(&schema, numbers(&[0.1_f32, 1234.0])), "0.1 01234");
    assert_eq!(
        levels(&schema, numbers(&[(1_u64 << 53) + 1, 1 << 53])),
        "9007199254740993 -"
    );

    let whole = schema_of(words("0 10 3030"));
    assert_eq!(
        levels(&whole, words("3030.0 1e1 -0 3030.5 7")),
        "3030 10 0 - -"
    );
    assert_eq!(levels(&whole, numbers(&[10.0, 7.0])), "10 -");

    let truth = schema_of(words("True False"));
    assert_eq!(levels(&truth, words("TRUE false 1")), "True False True");
    assert_eq!(levels(&truth, numbers(&[0_u8, 1])), "False True");
    let long = schema_of(words("123456789012345678901234"));
    assert_eq!(levels(&long, words("123456789012345678901235")), "-");
}

#[test]
fn levels_that_differ_only_in_spelling_stay_apart() {
    let versions = schema_of(words("1.1 1.10 2"));
    assert_eq!(
        levels(&versions, words("1.10 1.1 1.100 2.0")),
        "1.10 1.1 - -"
    );
    assert_eq!(levels(&versions, numbers(&[2])), "2");
    assert_refused(&versions, numbers(&[1.1]), "'1.1' or '1.10'");
}

#[test]
fn ids_that_a_float_has_rounded_are_refused() {
    let schema = listed(numbers(&[3, 20_240_103, (1_i64 << 60) + 1]));
    assert_refused(
        &schema,
        numbers(&[3.0, (1_i64 << 60) as f64]),
        "row 1 has the float",
    );
    assert_refused(&schema, numbers(&[20_240_103_i32 as f32]), "too coarse");
    let exact = table([("x", numbers(&[20_240_103.0, 1e19]))]);
    assert_eq!(read(&exact, &schema, 0), [Some(1.0), None]);
}

fn seconds(column: Column<'_>) -> Option<f64> {
    let data = table([("x", column)]);
    read(&data, &data.schema(&[]).unwrap(), 0)[0]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_time_is_the_nearest_double_in_any_unit(nanos in any::<i64>(), shift in 0..60) {
        let nanos = nanos >> shift;
        let parsed = |count: i64, digits: u32| format!("{count}e-{digits}").parse::<f64>().ok();
        prop_assert_eq!(seconds(times(&[nanos], Unit::Nanoseconds)), parsed(nanos, 9));
        prop_assert_eq!(seconds(times(&[nanos], Unit::Microseconds)), parsed(nanos, 6));

        let millis = nanos / 1_000_000;
        let expected = parsed(millis, 3);
        prop_assert_eq!(seconds(times(&[millis * 1_000_000], Unit::Nanoseconds)), expected);
        prop_assert_eq!(seconds(times(&[millis], Unit::Milliseconds)), expected);
        let units = [(Unit::Seconds, 1e3), (Unit::Minutes, 6e4), (Unit::Hours, 36e5), (Unit::Days, 864e5), (Unit::Weeks, 6048e5)];
        for (unit, length) in units {
            prop_assert_eq!(seconds(durations(&[millis as f64 / length], unit)), expected);
            prop_assert_eq!(seconds(times(&[millis as f64 / length], unit)), expected);
        }
    }
}

#[test]
fn dates_and_durations_predict_alike_in_any_unit() {
    let labels = [0.0, 1.0, 2.0];
    let model = fit("", times(&[18_000, 18_001, 18_002], Unit::Days), &labels);
    let stamps = [18_000_i64, 18_001, 18_002].map(|day| day * 86_400);
    assert_eq!(
        predict(&model, &table([("x", times(&stamps, Unit::Seconds))])),
        labels
    );
    let unnamed = Array2::from_shape_vec((3, 1), stamps.into()).unwrap();
    assert_eq!(
        predict(&model, &Dataset::from_view(unnamed.view()).unwrap()),
        labels
    );
    assert!(export(&model, "dot").contains("x <= 2019-04-14T12:00:00Z"));
    assert!(export(&model, "json").contains(r#""type":"time""#));

    let model = fit("", durations(&[2, 24, 48], Unit::Hours), &labels);
    assert_eq!(
        predict(&model, &table([("x", durations(&[2.0], Unit::Days))])),
        [2.0]
    );
    assert!(export(&model, "html").contains("&lt;= 36 h"));
}

#[test]
fn a_column_of_another_kind_is_refused_unless_it_is_empty() {
    let kinds = |values: &'static [f64], text| {
        [
            numbers(values),
            times(values, Unit::Days),
            durations(values, Unit::Days),
            words(text),
        ]
    };
    let held = [
        "plain numbers",
        "dates or times",
        "durations",
        "text or levels",
    ];
    for (fitted, column) in kinds(&[1.0, 2.0], "a b").into_iter().enumerate() {
        let schema = schema_of(column);
        for (given, column) in kinds(&[f64::NAN, 2.0], "NA a").into_iter().enumerate() {
            if given != fitted {
                assert_refused(
                    &schema,
                    column,
                    if fitted == 3 {
                        "such as 'a'"
                    } else {
                        held[given]
                    },
                );
            }
        }
        let unused = Column::numbers(&[-1, 1], Some(-1))
            .with_levels(&["z", " "], 0)
            .unwrap();
        for empty in kinds(&[f64::NAN; 2], "NA ").into_iter().chain([unused]) {
            assert_eq!(read(&table([("x", empty)]), &schema, 0), [None, None]);
        }
    }
    assert_eq!(
        schema_of(numbers(&[f64::NAN])).features[0].kind,
        Kind::Untyped
    );
}

#[test]
fn a_feature_of_unknown_kind_takes_dates_only_as_stored() {
    let mut schema = schema_of(numbers(&[1]));
    let scale = TimeScale {
        is_duration: false,
        unit: Unit::Days,
        as_stored: true,
    };
    let stored = || numbers(&[18_000]).with_time(scale);
    assert_refused(&schema, stored(), "fitted on numbers");
    schema.features[0].kind = Kind::Untyped;
    assert_eq!(
        read(&table([("x", stored())]), &schema, 0),
        [Some(18_000.0)]
    );
    assert_refused(&schema, times(&[18_000], Unit::Days), "dates or times");
}

#[test]
fn listed_times_are_levels_named_in_iso_8601() {
    let schema = listed(times(&[-24, 0, 36], Unit::Hours));
    assert_eq!(
        levels(&schema, times(&[1.5, -1.0, 9.0], Unit::Days)),
        "1970-01-02T12:00:00Z 1969-12-31 -"
    );
    let spelled = text(&["1970-01-01 00:00:00", "1970-01-02 13:00:00+01:00"]);
    assert_eq!(levels(&schema, spelled), "1970-01-01 1970-01-02T12:00:00Z");
    let waits = listed(durations(&[90, 2880], Unit::Minutes));
    assert_eq!(
        levels(&waits, durations(&[48.0, 1.5], Unit::Hours)),
        "2 d 90 min"
    );
}

#[test]
fn ordered_levels_are_split_constrained_and_shown_in_their_own_order() {
    let sizes = ["small", "medium", "big", "large", "huge"];
    let column = || {
        numbers(&[0, 1, 3, 4])
            .with_ordered_levels(&sizes, 0)
            .unwrap()
    };
    let model = fit("monotonic_cst=['1']", column(), &[0.0, 30.0, 10.0, 90.0]);
    let asked = table([("x", words("huge large big medium small"))]);
    assert_eq!(predict(&model, &asked), [90.0, 20.0, 20.0, 20.0, 0.0]);
    assert_eq!(
        model.dependence_grid(&asked, &[0], 2, None).unwrap(),
        [0.0, 1.0, 2.0, 3.0, 4.0]
    );
    assert!(export(&model, "dot").contains("x <= large"));
    let listing = r#""levels":["small","medium","big","large","huge"],"ordered":true"#;
    assert!(export(&model, "json").contains(listing));

    let schema = &model.model().unwrap().schema;
    let reversed = numbers(&[0, 1])
        .with_ordered_levels(&["huge", "small"], 0)
        .unwrap();
    assert_eq!(levels(schema, reversed), "huge small");
    assert_refused(schema, numbers(&[1]), "such as 'small'");
    assert!(
        [-1.0, 0.5, 5.0]
            .iter()
            .all(|&code| read_value(&schema.features[0], code).is_nan())
    );
    assert_eq!(listed(column()).features[0].levels().unwrap().count(), 4);
}

#[test]
fn amounts_held_as_text_are_refused_unless_listed() {
    let column = |count: usize, spell: fn(usize) -> String, strays: &[&str]| {
        let mut cells: Vec<_> = (0..count).map(spell).collect();
        cells.splice(2..2, strays.iter().map(|stray| stray.to_string()));
        table([("x", Column::text(cells.iter().map(Some), None).unwrap())])
    };
    let decimal: fn(usize) -> String = |row| format!("{row}.25");
    let whole: fn(usize) -> String = |row| row.to_string();
    let refused = [
        (
            column(3000, decimal, &["n/a"]),
            "row 2 (counting from 0) has 'n/a'",
        ),
        (column(5, decimal, &["?", "#DIV/0!"]), "'?'"),
        (column(20, whole, &["NULL"]), "'NULL'"),
        (column(60, whole, &["refused"]), "'refused'"),
        (column(20, decimal, &["<0.1", "trace"]), "'<0.1'"),
        (column(300, |row| format!("${row},000"), &[]), "'$0,000'"),
        (column(300, decimal, &[]), "300 different numbers"),
    ];
    for (data, cause) in refused {
        assert_names_column(data.schema(&[]), cause);
        assert_names_column(data.subset(&[0, 1]).unwrap().schema(&[]), cause);
        assert!(data.schema(&[FeatureRef::Name("x".into())]).is_ok());
    }
    let categories = [
        column(3000, whole, &[]),
        column(5, whole, &["5more", "n/a"]),
        column(22, whole, &["X", "Y"]),
        column(20, decimal, &[]),
        column(200, |row| format!("10.0.0.{row}"), &[]),
    ];
    for data in categories {
        assert!(data.schema(&[]).unwrap().features[0].levels().is_some());
    }
}

#[test]
fn an_import_without_levels_refuses_names_and_finds_names_with_spaces() {
    let mut schema = schema_of(numbers(&[1]));
    schema.features[0].kind = Kind::Categorical(Levels::Codes(4));
    assert_refused(&schema, words("1 2 3 4"), "holds no levels");

    schema.names = vec!["sepal_length_cm".into()];
    let named =
        |names: [&'static str; 2]| table(names.into_iter().zip([numbers(&[1]), numbers(&[2])]));
    assert_eq!(
        read(&named(["id", "sepal length cm"]), &schema, 0),
        [Some(2.0)]
    );
    assert_eq!(
        read(&named(["sepal_length_cm", "sepal length cm"]), &schema, 0),
        [Some(1.0)]
    );
    let refusal = named(["sepal_length cm", "sepal length_cm"])
        .bind(&schema)
        .unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("'sepal_length cm' or 'sepal length_cm'")
    );
    schema.features[0].kind = Kind::Number;
    assert!(named(["id", "sepal length cm"]).bind(&schema).is_err());
}

#[test]
fn a_long_dependence_grid_has_exact_percentiles_and_can_be_cancelled() {
    let model = fit("n_estimators=1", numbers(&[0, 1]), &[0.0, 1.0]);
    let values: Vec<i64> = (0..=100_000)
        .map(|row| row * 7919 % 100_001 - 50_000)
        .collect();
    let data = table([("x", numbers(&values))]);
    assert_eq!(
        model.dependence_grid(&data, &[0], 3, None).unwrap(),
        [-45_000.0, 0.0, 45_000.0]
    );
    assert_eq!(
        model.dependence_grid(&data, &[0], 3, Some(&|| true)),
        Err(Error::Cancelled)
    );
}
