//! Delimited text: the values, kind and role that each column gets.

use gboost::data::LabelKind;
use gboost::data::text::{Like, Source, Table};
use gboost::model::Kind;
use gboost::{Dataset, Estimator, Output, Result};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub fn read_like(text: impl AsRef<[u8]>, options: &str, like: Option<Like<'_>>) -> Result<Table> {
    let source = Source::bytes("t.csv", text.as_ref().to_vec());
    Table::read(&source, &options.parse()?, like, None)
}

pub fn read(text: impl AsRef<[u8]>, options: &str) -> Result<Dataset<'static>> {
    read_like(text, options, None).map(|table| table.data)
}

pub fn fit(data: &Dataset<'_>, params: &str) -> Result<Estimator> {
    let mut model = Estimator::new(params.parse()?);
    model.fit(data, None, &mut Default::default())?;
    Ok(model)
}

pub fn bytes_of(model: &Estimator) -> Vec<u8> {
    model.export("gboost", "").unwrap()
}

#[track_caller]
pub fn assert_says<T>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.err().expect("an error").to_string();
    assert!(words.iter().all(|it| message.contains(it)), "{message}");
}

/// The kind of the only column, and its values as a model sees them.
#[track_caller]
fn column(cells: &[&str], options: &str) -> (Kind, Vec<f64>) {
    let rows = String::from_iter(cells.iter().map(|cell| format!("\"{cell}\"\t1\n")));
    let data = read(format!("x\ty\n{rows}"), &format!("label=y {options}")).unwrap();
    let (schema, mut values) = (data.schema(&[]).unwrap(), vec![0.0; cells.len()]);
    data.bind(&schema).unwrap().read_column(0, 0, &mut values);
    (schema.features[0].kind.clone(), values)
}

#[test]
fn a_late_cell_changes_the_kind_of_its_whole_column() {
    let text = format!("code;size;y\n{}007;2,5;1\n", "7;1.500;0\n".repeat(60_000));
    let data = read(text, "label=y").unwrap();
    let (schema, mut values) = (data.schema(&[]).unwrap(), [0.0; 2]);
    for (feature, expected) in [(0, [1.0, 0.0]), (1, [1500.0, 2.5])] {
        data.bind(&schema)
            .unwrap()
            .read_rows(feature, &[0, 60_000], &mut values);
        assert_eq!(values, expected);
    }
}

#[test]
fn numbers_are_the_nearest_doubles() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut texts = Vec::from(
        [
            "0.1",
            "-0",
            "1e-320",
            "9007199254740993",
            "-inf",
            ".5",
            "5.",
        ]
        .map(String::from),
    );
    for digits in (0..5000).map(|at| at % 22) {
        let value = random.next_u64() as i64 as f64 / 10f64.powi((random.next_u32() % 24) as i32);
        texts.push(format!("{value:.digits$}"));
    }
    let expected = Vec::from_iter(
        texts
            .iter()
            .map(|text| text.parse::<f64>().unwrap().to_bits()),
    );
    for mark in [".", ","] {
        let texts = Vec::from_iter(texts.iter().map(|text| text.replace('.', mark)));
        let values = column(&Vec::from_iter(texts.iter().map(String::as_str)), "").1;
        assert!(
            values
                .iter()
                .map(|value| value.to_bits())
                .eq(expected.iter().copied())
        );
    }
}

#[test]
fn cells_decide_the_kind() {
    let number = |values: &[f64]| (Kind::Number, values.to_vec());
    assert_eq!(column(&["TRUE", "false"], ""), number(&[1.0, 0.0]));
    assert_eq!(
        column(&["12.5%", "(3)", "4-", "+1"], ""),
        number(&[0.125, -3.0, -4.0, 1.0])
    );
    assert_eq!(column(&["1,234", "2"], "decimal=,"), number(&[1.234, 2.0]));
    assert_eq!(
        column(&["1,234", "2"], "decimal=point"),
        number(&[1234.0, 2.0])
    );
    assert_eq!(column(&["007", "08"], "numeric=x"), number(&[7.0, 8.0]));
    let waits = column(&["1:30", "-2 days +12:00:00", "36 h", "0:00:00.25"], "");
    assert_eq!(
        waits,
        (Kind::Duration, vec![5400.0, -129_600.0, 129_600.0, 0.25])
    );
    assert_eq!(
        column(&["02/01/1970"], "dates=dmy"),
        (Kind::Time, vec![86_400.0])
    );
    assert_eq!(
        column(&["02/01/1970"], "dates=mdy"),
        (Kind::Time, vec![31.0 * 86_400.0])
    );
    assert_eq!(column(&["", "NA"], "").0, Kind::Untyped);

    let gaps = column(&["1", "?", "none", "#DIV/0!", "-999.0"], "missing=-999").1;
    assert!(gaps[0] == 1.0 && gaps[1..].iter().all(|gap| gap.is_nan()));
    let levels = |cells: &[&str], options| column(cells, options).0.levels().map(|it| it.count());
    assert_eq!(levels(&["NA", "none", "US"], ""), Some(2));
    assert_eq!(levels(&["NA", "none", "US"], "missing=[]"), Some(3));
    assert_eq!(levels(&["1.2.10", "1.2.11"], ""), Some(2));
    assert_eq!(levels(&["1", "2"], "categorical=x"), Some(2));
    assert_eq!(
        levels(&["123456789012345678901", "123456789012345678902"], ""),
        Some(2)
    );
    let (kind, places) = column(&["high", "low"], "levels={x: [low, mid, high]}");
    assert_eq!((kind.name(), places), ("ordered", vec![2.0, 0.0]));
}

#[test]
fn options_give_columns_their_roles() {
    let text = ",key,x,w,q,a,b,note\n0, k1 ,1,2,9007199254740993,0,1,u\n1,\"k,2\",2,3,9007199254740992,1,1,v\n";
    let table = read_like(text, "label=[a, b] weight=w group=q id=key ignore=7", None).unwrap();
    let (data, ids) = (table.data, &table.ids[0]);
    assert_eq!(data.feature_names(), ["x"]);
    assert_eq!(data.label().unwrap(), [0.0, 1.0, 1.0, 1.0]);
    assert_eq!(
        (data.weight().unwrap(), data.group().unwrap()),
        (&[2.0, 3.0][..], &[1.0, 0.0][..])
    );
    assert_eq!(
        (ids.0.as_str(), Vec::from_iter(ids.1.iter())),
        ("key", vec![" k1 ", "k,2"])
    );
    assert_eq!(data.label_kind(), Some(LabelKind::Flags));

    let data = read(text, "label=NOTE columns=[x, w] offset=a").unwrap();
    assert_eq!(
        (data.cols(), data.class_names()),
        (2, &["u", "v"].map(String::from)[..])
    );
    for (options, kind) in [
        ("label=note", LabelKind::Classes(2)),
        ("label=a", LabelKind::Classes(2)),
        ("label=b", LabelKind::Amounts),
        ("label=x event=a", LabelKind::Survival),
    ] {
        assert_eq!(read(text, options).unwrap().label_kind(), Some(kind));
    }
    let bare = read(
        "9 9\n1;2\n3;4\n5;6\nend\n",
        "header=false sep=; label=1 skip=1 first_line=3 last_line=4",
    )
    .unwrap();
    assert_eq!(
        (bare.label().unwrap(), bare.feature_names().len()),
        (&[4.0, 6.0][..], 0)
    );
    assert_eq!(
        read("x,y\n5\" pipe,1\n", "label=y quote=none")
            .unwrap()
            .rows(),
        1
    );
    assert_eq!(read("x,y\n1,2,\n3,4,\n", "label=y").unwrap().cols(), 1);
}

#[test]
fn a_file_to_score_follows_the_model() {
    let text = "post,land,x,y\n01234,NA,1,no\n1234,DE,1,yes\n";
    let train = read(text, "label=y missing=[]").unwrap();
    let model = fit(&train, "loss=log_loss").unwrap();
    let like = Some(Like::Model(model.model().unwrap()));
    let score =
        |text: &str, options| model.predict(&read_like(text, options, like)?.data, Output::Raw);
    let expected = model.predict(&train, Output::Raw).unwrap();
    assert!(expected[[0, 0]] < 0.0 && expected[[1, 0]] > 0.0);
    for (text, options) in [
        (
            "x,extra,land,extra,post\n1,?,NA,,01234\n1,1.5,DE,,1234\n",
            "label=y weight=w ignore=z",
        ),
        ("post,land,x,y\n01234,NA,1,\n1234,DE,1,\n", "label=y"),
        ("01234,NA,1\n1234,DE,1\n", "header=false label=0"),
    ] {
        assert_eq!(score(text, options).unwrap(), expected);
    }
    assert_eq!(
        score("post,land,x\n1234,DE,1\n", "").unwrap()[[0, 0]],
        expected[[1, 0]]
    );
    assert_eq!(score("post,land,x\n", "").unwrap().len(), 0);
    assert_says(
        score("post,land,x\n1,DE,big\n", ""),
        &["line 2", "'x'", "'big' is not a number"],
    );
    assert_says(
        score("Post,land,x\n1,DE,1\n", ""),
        &["line 1", "'post'", "'Post'"],
    );
    assert_says(score("post,x,land,x\n1,1,DE,1\n", ""), &["both named 'x'"]);
    for like in [like, Some(Like::Data(&train))] {
        let data = read_like("post,land,x,y\n1234,NA,1,yes\n", "label=y", like)
            .unwrap()
            .data;
        assert_eq!(
            (data.label().unwrap(), data.class_names()),
            (&[1.0][..], train.class_names())
        );
    }
}
