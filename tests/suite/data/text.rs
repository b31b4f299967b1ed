//! Delimited text: as people save it, and as it goes wrong.

use gboost::data::text::{Like, MAX_FIELD_BYTES, MAX_ROW_BYTES, Source, Table};
use gboost::data::time::{TimeScale, Unit};
use gboost::data::{Column, LabelKind};
use gboost::model::Kind;
use gboost::{Dataset, Error, Estimator, Field, Output, Result};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::io::Read;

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

const TOWNS: [&str; 4] = ["Oslo", "Köln, Deutz", "St. \"Gallen\"", "two\nlines"];
const POST_CODES: [&str; 3] = ["01234", "1234", "99999"];
const PARAMS: &str = "n_estimators=10 max_depth=5";

/// Every column matters to the label.
struct Houses {
    area: Vec<f64>,
    /// Days into January 2024.
    day: Vec<i32>,
    town: Vec<Option<&'static str>>,
    post: Vec<Option<&'static str>>,
    price: Vec<f64>,
}

impl Houses {
    fn new(rows: usize) -> Houses {
        let all = || 0..rows;
        let area = |row: usize| (row * 7919 % 30_011) as f64 / 8.0 - 500.0;
        let price =
            |row: usize| area(row).abs() + (row % 31 * 99 + row % 5 * 700 + row % 3 * 800) as f64;
        Houses {
            area: Vec::from_iter(all().map(|row| if row % 11 == 3 { f64::NAN } else { area(row) })),
            day: Vec::from_iter(all().map(|row| (row % 31) as i32)),
            town: Vec::from_iter(all().map(|row| TOWNS.get(row % 5).copied())),
            post: Vec::from_iter(all().map(|row| Some(POST_CODES[row % 3]))),
            price: Vec::from_iter(all().map(price)),
        }
    }

    /// The model of the same columns in memory.
    fn model(&self) -> Vec<u8> {
        let days = Vec::from_iter(self.day.iter().map(|day| 19_723 + day));
        let scale = TimeScale {
            is_duration: false,
            unit: Unit::Days,
            as_stored: false,
        };
        let mut data = Dataset::table(days.len()).unwrap();
        for (name, column) in [
            ("area", Column::numbers(&self.area[..], None)),
            ("day", Column::numbers(&days[..], None).with_time(scale)),
            (
                "town",
                Column::text(self.town.iter().copied(), None).unwrap(),
            ),
            (
                "post",
                Column::text(self.post.iter().copied(), None).unwrap(),
            ),
        ] {
            data.add_column(Some(name), column).unwrap();
        }
        data.set(Field::Label, &self.price).unwrap();
        bytes_of(&fit(&data, PARAMS).unwrap())
    }

    fn text(&self, style: &Style) -> String {
        let number = |value: f64| {
            if value.is_nan() {
                style.gap.into()
            } else {
                (style.number)(value)
            }
        };
        let line = |cells: [String; 5]| {
            let quoted =
                cells.map(
                    |cell| match style.quotes_all || cell.contains([',', '"', '\n']) {
                        true => format!("\"{}\"", cell.replace('"', "\"\"")),
                        false => cell,
                    },
                );
            quoted.join(style.sep) + style.end
        };
        let rows = (0..self.day.len()).map(|row| {
            let [town, post] =
                [self.town[row], self.post[row]].map(|it| it.unwrap_or(style.gap).into());
            line([
                number(self.area[row]),
                (style.date)(self.day[row] + 1),
                town,
                post,
                number(self.price[row]),
            ])
        });
        let header = line(["area", "day", "town", "post", "price"].map(String::from));
        style.title.to_owned() + &header + &String::from_iter(rows)
    }
}

#[derive(Clone, Copy)]
struct Style {
    title: &'static str,
    sep: &'static str,
    end: &'static str,
    gap: &'static str,
    quotes_all: bool,
    number: fn(f64) -> String,
    date: fn(i32) -> String,
}

const CLEAN: Style = Style {
    title: "",
    sep: ",",
    end: "\n",
    gap: "",
    quotes_all: false,
    number: |value| value.to_string(),
    date: |day| format!("2024-01-{day:02}"),
};

fn with_comma(value: f64) -> String {
    value.to_string().replace('.', ",")
}

fn grouped(value: f64, spacer: &str, mark: &str) -> String {
    let text = format!("{value:.3}");
    let (whole, fraction) = text.split_at(text.len() - 4);
    let (thousands, units) = whole.split_at(if value >= 1000.0 { whole.len() - 3 } else { 0 });
    let spacer = if thousands.is_empty() { "" } else { spacer };
    format!("{thousands}{spacer}{units}{mark}{}", &fraction[1..])
}

#[test]
fn files_as_people_save_them_give_the_model_of_the_table() {
    let houses = Houses::new(120);
    let changes: [fn(&mut Style); 27] = [
        |_| {},
        |it| it.sep = "\t",
        |it| it.sep = "|",
        |it| it.sep = ", ",
        |it| (it.sep, it.number) = (";", with_comma),
        |it| it.number = with_comma,
        |it| (it.sep, it.number) = (";", |value| grouped(value, ".", ",")),
        |it| it.number = |value| grouped(value, ",", "."),
        |it| it.number = |value| grouped(value, "\u{202f}", ",").replace('-', "−"),
        |it| it.number = |value| format!("${}", grouped(value, ",", ".")),
        |it| it.number = |value| format!("{value:E}"),
        |it| (it.title, it.quotes_all) = ("\u{feff}", true),
        |it| it.title = "Houses, sold in 2024\n\n",
        |it| it.title = "Houses,,,,\nExported:,2024-02-01,,,\n,,,,\n",
        |it| (it.title, it.sep) = ("sep=;\n", ";"),
        |it| it.end = "\n\n  \n,,,,\n",
        |it| it.end = ",\n",
        |it| it.gap = "NA",
        |it| it.gap = "#N/A",
        |it| it.date = |day| format!("{day:02}/01/2024"),
        |it| it.date = |day| format!("1/{day}/24"),
        |it| it.date = |day| format!("{day}.1.2024 0:00"),
        |it| it.date = |day| format!("2024/1/{day} 12:00:00 AM"),
        |it| it.date = |day| format!("{day:02}-JAN-24"),
        |it| it.date = |day| format!("January {day}, 2024"),
        |it| it.date = |day| format!("2024-01-{day:02}T05:30:00.000+0530"),
        |it| it.date = |day| format!("2024-01-{day:02} 00:00:00Z"),
    ];
    let expected = houses.model();
    for change in changes {
        let mut style = CLEAN;
        change(&mut style);
        let text = houses.text(&style);
        for text in [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.trim_end().into(),
        ] {
            let model = read(&text, "label=price").and_then(|data| fit(&data, PARAMS));
            assert!(
                model.as_ref().is_ok_and(|it| bytes_of(it) == expected),
                "{:?} in {:?}",
                model.err(),
                text.get(..200)
            );
        }
    }
}

/// Gives one byte at a time.
struct Trickle(std::io::Cursor<String>);

impl Read for Trickle {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        self.0.by_ref().take(1).read(out)
    }
}

#[test]
fn many_blocks_give_the_same_model_on_any_threads_and_from_a_pipe() {
    let houses = Houses::new(25_000);
    let (text, expected) = (houses.text(&CLEAN).replace('\n', "\r\n"), houses.model());
    let pipe = Source::once("pipe", Trickle(std::io::Cursor::new(text.clone())));
    for (source, threads) in [(pipe, 1), (Source::bytes("file", text.clone()), 2)] {
        let options = format!("label=price n_jobs={threads}").parse().unwrap();
        let table = Table::read(&source, &options, None, None).unwrap();
        assert!(bytes_of(&fit(&table.data, PARAMS).unwrap()) == expected);
    }
    let line = format!("line {} has 2 fields", text.lines().count() + 1);
    assert_says(
        read(text.clone() + "1,2\n" + &text, "label=price"),
        &[&line],
    );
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

#[test]
fn a_bad_or_ambiguous_file_is_told_where_and_what_to_set() {
    let cases: &[(&[u8], &[&str])] = &[
        (b"", &["no header"]),
        (b"x,z\n1,2\n", &["label names 'y'", "line 1", "x, z"]),
        (b"x,yy\n1,2\n", &["did you mean 'yy'"]),
        (b"y\n1\n", &["no column for the features"]),
        (b"1,2\n3,4\n", &["line 1", "header=false"]),
        (
            b"x,x,y\n1,2,3\n",
            &["line 1", "both named 'x'", "ignore=[1]"],
        ),
        (
            b"x,y\n1,2\n\n1,2,3\n1,2\n",
            &["line 4 has 3 fields", "2 columns"],
        ),
        (b"x,y\n1,2,3\n1,2,3\n", &["line 2 has 3 fields"]),
        (
            b"x,y\n\"a\nb\",2\n1\n1,2\n",
            &["line 4 has 1 field,", "last_line=3"],
        ),
        (b"x,z,y\n1,2,3\n1,2", &["line 3", "cut short"]),
        (b"x,y\na,1\n\"b,2\nc,3\n", &["line 3", "never closed"]),
        (
            b"x,y\na,1\nb\"c,2\n",
            &["line 3, character 2", "stray quote", "quote=none"],
        ),
        (b"x,y\n\"a\"b,1\n", &["line 2", "stray quote"]),
        (b"\"x,y\na,1\n", &["line 1", "never closed"]),
        (b"x,y\nK\xf6ln,1\n", &["line 2", "UTF-8"]),
        (b"\xff\xfex\0,\0y\0\n\0", &["line 1", "UTF-8"]),
        (b"x,y\na\0,1\n", &["line 2", "NUL"]),
        (b"x;y\n1.234;1\n", &["line 2", "'x'", "'1.234'", "decimal="]),
        (b"x,y\n\"1,234\",1\n", &["line 2", "'1,234'", "decimal="]),
        (b"x;z;y\n1.5;1,5;1\n", &["line 2", "'z'", "'x'", "decimal="]),
        (
            b"x,y\n01/01/2024,1\n01/02/2024,1\n",
            &["line 3", "'01/02/2024'", "dates="],
        ),
        ("x,y\n$1,1\n€1,1\n".as_bytes(), &["line 3", "currency"]),
        (b"x,y\n1,2\n1,\n", &["line 3", "'y'", "label is blank"]),
        (b"x,y\n1,inf\n", &["line 2", "finite"]),
        (b"x,y\ncm,kg\n1,2\n", &["line 2", "'kg'", "first_line"]),
        (b"x,y\na,1\nb,2\nTotal,3\n", &["line 4", "last_line=3"]),
    ];
    for (text, words) in cases {
        let outcome = read(text, "label=y");
        assert!(matches!(outcome, Err(Error::Data(_))), "{words:?}");
        assert_says(outcome.clone(), &["t.csv: "]);
        assert_says(outcome, words);
    }
    assert_says(read("a,b;c\nd,e;f\n", ""), &["line 1", "set sep"]);
    assert_says(read("x,w\n1,-2\n", "weight=w"), &["line 2", "'w'", "'-2'"]);
    assert_says(read("x,e\n1,2\n", "event=e"), &["line 2", "'e'", "'2'"]);
    assert_says(
        read("x\nb\n", "levels={x: [a]}"),
        &["line 2", "'b'", "levels"],
    );
    assert_says(read("x\n", "lable=x"), &["did you mean 'label'"]);
    assert_says(read("x\n", "sep=ab"), &["sep=ab", "tab"]);
    assert_says(Source::path("no/such.csv"), &["no/such.csv"]);
}

#[test]
fn a_fit_refuses_amounts_or_dates_that_a_stray_cell_made_text() {
    let cells: [fn(usize) -> String; 3] = [
        |row| format!("{row}.5"),
        |row| format!("2024-01-{:02}", row + 1),
        |row| format!("{row} kg"),
    ];
    for (cell, line) in cells.into_iter().zip(["line 32", "line 32", "line 2,"]) {
        let rows = String::from_iter((0..30).map(|row| format!("{},{row}\n", cell(row))));
        let text = format!("x,y\n{rows}oops,1\n");
        let data = read(&text, "label=y").unwrap();
        assert_says(fit(&data, ""), &["'x'", line, "categorical"]);
        fit(&data, "categorical_features=[x]").unwrap();
        fit(&read(&text, "label=y categorical=x").unwrap(), "").unwrap();
    }
}

#[test]
fn endless_text_is_refused_at_the_limits() {
    let limit = MAX_ROW_BYTES.to_string();
    let cases: [(&'static str, u8, &[&str]); 4] = [
        ("", b'a', &["line 1", &limit]),
        ("", b',', &["line 1", &limit]),
        ("x,y\n1,2\n", b'7', &["line 3", &limit]),
        ("x,y\n1,2\n\"", b'\n', &["line 3", "not closed"]),
    ];
    for (start, byte, words) in cases {
        let source = Source::once("endless", start.as_bytes().chain(std::io::repeat(byte)));
        assert_says(Table::read(&source, &Default::default(), None, None), words);
    }
    let field = "a".repeat(MAX_FIELD_BYTES);
    read(format!("x,y\n{field},1\n"), "").unwrap();
    assert_says(
        read(format!("x,y\n{field}a,1\n"), ""),
        &["line 2, field 1", "limit"],
    );
    assert_says(
        read(",".repeat(2_000_000), ""),
        &["line 1", "too many fields"],
    );
}

#[test]
fn damaged_files_give_a_table_or_an_error() {
    let clean = Houses::new(12).text(&CLEAN).into_bytes();
    let model = fit(&read(&clean, "label=price").unwrap(), PARAMS).unwrap();
    let scraps = Vec::from_iter(
        "\" , ; \n \r \t . - / : e € é \u{feff} 0 99999999999999999999 NA Total % ( ) T Z true"
            .split(' '),
    );
    let options = [
        "",
        "label=price",
        "label=town group=post id=0",
        "header=false label=4 skip=1",
        "quote=none label=price last_line=5",
    ];
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (mut below, mut tables) = (|limit: usize| random.next_u32() as usize % limit, 0);
    for _ in 0..4000 {
        let mut text = clean.clone();
        for _ in 0..1 + below(4) {
            let at = below(text.len() + 1);
            let end = text.len().min(at + [0, 0, 1, 7, 500][below(5)]);
            text.splice(at..end, scraps[below(scraps.len())].bytes());
        }
        let like = (below(2) == 0).then(|| Like::Model(model.model().unwrap()));
        match read_like(&text, options[below(options.len())], like) {
            Ok(table) if like.is_some() => drop(model.predict(&table.data, Output::Raw).unwrap()),
            Ok(table) => tables += usize::from(table.data.schema(&[]).is_ok()),
            Err(error) => assert!(matches!(error, Error::Data(_)), "{error}"),
        }
    }
    assert!(tables > 100, "{tables}");
}
