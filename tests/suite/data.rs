//! How dense data and tables are read: types, strides, levels, names and subsets.

mod kinds;
mod misreadings;
mod refusals;
mod round_trips;
mod streams;
mod text;

use gboost::data::{Column, Dataset, Element, Field, level_number, read_value, read_values};
use gboost::model::{Feature, Kind, Levels, Schema};
use gboost::params::FeatureRef;
use ndarray::{Array2, ArrayView2, s};

/// One feature as the model sees it, with missing values as `None`.
fn read(data: &Dataset<'_>, schema: &Schema, feature: usize) -> Vec<Option<f64>> {
    let mut values = vec![0.0; data.rows()];
    data.bind(schema)
        .unwrap()
        .read_column(feature, 0, &mut values);
    values
        .into_iter()
        .map(|value| Some(value).filter(|value| !value.is_nan()))
        .collect()
}

fn table<'a>(columns: impl IntoIterator<Item = (&'a str, Column<'a>)>) -> Dataset<'a> {
    let columns: Vec<_> = columns.into_iter().collect();
    let mut table = Dataset::table(columns[0].1.rows()).unwrap();
    for (name, column) in columns {
        table.add_column(Some(name), column).unwrap();
    }
    table
}

fn text(values: &[&str]) -> Column<'static> {
    Column::text(values.iter().copied().map(Some), Some("NA")).unwrap()
}

fn names(levels: &[&str]) -> Option<Levels> {
    Some(Levels::Names(
        levels.iter().map(|level| level.to_string()).collect(),
    ))
}

fn assert_reads_as_view<T: Element>(view: ArrayView2<'_, T>) {
    let data = Dataset::from_view(view).unwrap();
    let schema = data.schema(&[]).unwrap();
    let inputs = data.bind(&schema).unwrap();
    for (feature, column) in view.columns().into_iter().enumerate() {
        let expected: Vec<_> = column.iter().map(|value| value.to_f64()).collect();
        let mut values = vec![0.0; expected.len() - 1];
        inputs.read_column(feature, 1, &mut values);
        assert_eq!(values, expected[1..]);
        inputs.read_rows(feature, &[2, 0], &mut values);
        assert_eq!(values[..2], [expected[2], expected[0]]);
    }
    if let Some(plain) = inputs.plain_view::<T>() {
        assert_eq!(plain.mapv(T::to_f64), view.mapv(T::to_f64));
    }
}

#[test]
fn every_type_and_stride_reads_as_its_values() {
    macro_rules! check {
        ($($type:ty),*) => {$(
            let extremes = [<$type>::MIN, <$type>::MAX];
            let x = Array2::from_shape_fn((9, 5), |(row, col)| *extremes.get(row + col).unwrap_or(&((row * 5 + col) as $type)));
            for view in [x.view(), x.t(), x.slice(s![..;-2, ..;-1]), x.slice(s![..1, ..]).broadcast((4, 5)).unwrap()] {
                assert_reads_as_view(view);
            }
        )*};
    }
    check!(f64, f32, i8, u8, i16, u16, i32, u32, i64, u64);
}

#[test]
fn sentinels_are_compared_exactly() {
    let wide = [i64::MIN, i64::MIN + 1];
    let data = table([
        ("wide", Column::numbers(&wide, Some(i64::MIN))),
        (
            "float",
            Column::numbers(&[f32::INFINITY, -999.9], Some(-999.9)),
        ),
    ]);
    let schema = data.schema(&[]).unwrap();
    assert_eq!(read(&data, &schema, 0), [None, Some(i64::MIN as f64)]);
    assert_eq!(read(&data, &schema, 1), [Some(f64::INFINITY), None]);
}

#[test]
fn text_and_codes_in_any_order_give_the_same_levels() {
    let strings = table([(
        "city",
        text(&["Oslo ", "Bern", "  ", "NA", "\u{feff}Oslo\r\n"]),
    )]);
    let levels = ["Oslo", "unused", " Bern", ""];
    let codes = Column::numbers(&[1, 3, 4, i32::MIN, 1], Some(i32::MIN));
    let factor = table([("city", codes.with_levels(&levels, 1).unwrap())]);
    let schema = strings.schema(&[]).unwrap();
    assert_eq!(
        schema.features[0].levels().cloned(),
        names(&["Bern", "Oslo"])
    );
    assert_eq!(factor.schema(&[]).unwrap(), schema);

    let plain = ndarray::array![[1.0], [0.0], [2.0], [0.5], [1.0]];
    let plain = Dataset::from_view(plain.view()).unwrap();
    for data in [strings, factor, plain] {
        assert_eq!(
            read(&data, &schema, 0),
            [Some(1.0), Some(0.0), None, None, Some(1.0)]
        );
    }
    assert_eq!(level_number(&schema.features[0], " Oslo"), Ok(1.0));
    assert!(level_number(&schema.features[0], "oslo").unwrap().is_nan());
}

#[test]
fn ids_are_exact_and_may_be_spelled_as_text() {
    let ids = [i64::MAX, -7, i64::MAX - 1, 3, 1 << 40];
    let data = table([("id", Column::numbers(&ids, None))]);
    let schema = data.schema(&[FeatureRef::Name("id".into())]).unwrap();
    assert_eq!(read(&data, &schema, 0), [4.0, 0.0, 3.0, 1.0, 2.0].map(Some));

    let spelled = table([("id", text(&["9223372036854775806", " -7.0", "4", "x"]))]);
    assert_eq!(
        read(&spelled, &schema, 0),
        [Some(3.0), Some(0.0), None, None]
    );
    assert_eq!(level_number(&schema.features[0], "-7"), Ok(-7.0));
    assert!(level_number(&schema.features[0], "9223372036854775806").is_err());
}

#[test]
fn two_hundred_thousand_levels_keep_their_identity() {
    const LEVELS: usize = 200_000;
    let ranks = || (0..LEVELS).map(|row| row * 7919 % LEVELS);
    let strings: Vec<_> = ranks()
        .map(|rank| format!("a long shared prefix {rank:06}"))
        .collect();
    let ids: Vec<_> = ranks()
        .map(|rank| u64::MAX - (LEVELS - rank) as u64 * 3)
        .collect();
    let column = Column::text(strings.iter().map(Some), None).unwrap();
    let data = table([("text", column), ("id", Column::numbers(&ids, None))]);
    let schema = data.schema(&[FeatureRef::Index(1)]).unwrap();
    for feature in 0..2 {
        assert!(
            read(&data, &schema, feature)
                .into_iter()
                .eq(ranks().map(|rank| Some(rank as f64)))
        );
    }
    assert_eq!(level_number(&schema.features[0], &strings[1]), Ok(7919.0));
}

#[test]
fn imported_rules_hold() {
    let feature = |levels: Option<Levels>| Feature {
        kind: levels.map_or(Kind::Number, Kind::Categorical),
        zero_is_missing: false,
    };
    let unsorted = feature(names(&["z", " a", "m ", "m"]));
    assert_eq!(
        ["z", "a", " a", "m ", "m"].map(|name| level_number(&unsorted, name).unwrap()),
        [0.0, 1.0, 1.0, 2.0, 3.0]
    );
    let codes = feature(Some(Levels::Codes(4)));
    assert_eq!(
        [2.9, -1.0, 4.0, 1e30].map(|value| read_value(&codes, value)),
        [2.0, 4.0, 4.0, 4.0]
    );
    let mut many = [2.9, -0.5, -1.0, f64::INFINITY, f64::NAN];
    read_values(&codes, &mut many);
    assert!(many[..4] == [2.0, 0.0, 4.0, 4.0] && many[4].is_nan());
    let zero = Feature {
        kind: Kind::Untyped,
        zero_is_missing: true,
    };
    assert_eq!(
        [0.0, -1e-36, 1e-34].map(|value| read_value(&zero, value).is_nan()),
        [true, true, false]
    );
}

#[test]
fn columns_match_by_name() {
    let (age, pay) = (
        Column::numbers(&[30_u8], None),
        Column::numbers(&[9.5], None),
    );
    let schema = table([("age", age.clone()), ("salary", pay.clone())])
        .schema(&[])
        .unwrap();
    let shuffled = table([
        ("salary", pay.clone()),
        ("note", text(&["x"])),
        ("age", age.clone()),
    ]);
    assert_eq!(
        [0, 1].map(|feature| read(&shuffled, &schema, feature)[0]),
        [Some(30.0), Some(9.5)]
    );

    let refusal = |data: Dataset<'_>| data.bind(&schema).unwrap_err().to_string();
    let message = refusal(table([("age", age.clone()), ("Salary", pay)]));
    assert!(
        message.contains("named 'salary'") && message.contains("mean 'Salary'"),
        "{message}"
    );
    assert!(refusal(table([("age", age), ("salary", text(&["9.5"]))])).contains("column 'salary'"));
    let wide = Array2::<f32>::zeros((1, 3));
    assert!(
        refusal(Dataset::from_view(wide.view()).unwrap())
            .contains("3 columns, but the model has 2")
    );
}

#[test]
fn a_subset_sees_only_its_own_rows() {
    let mut data = table([("c", text(&["a", "b", "c", "d"]))]);
    data.set(Field::Label, &[0.0, 1.0, 2.0, 3.0]).unwrap();
    data.set(Field::Offset, &[0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5])
        .unwrap();
    let inner = data.subset(&[3, 2, 1]).unwrap().subset(&[0, 2, 0]).unwrap();
    assert_eq!(inner.label().unwrap(), [3.0, 1.0, 3.0]);
    assert_eq!(inner.offset().unwrap(), [3.0, 3.5, 1.0, 1.5, 3.0, 3.5]);
    let schema = inner.schema(&[]).unwrap();
    assert_eq!(read(&data, &schema, 0), [None, Some(0.0), None, Some(1.0)]);
    let mut values = [9.0; 2];
    inner
        .bind(&schema)
        .unwrap()
        .read_rows(0, &[2, 1], &mut values);
    assert_eq!(values, [1.0, 0.0]);
    assert!(inner.subset(&[3]).is_err());
}
