//! One table, written as text and read back: as people save it, in many blocks, and damaged.

use super::text::{assert_says, bytes_of, fit, read, read_like};
use gboost::data::Column;
use gboost::data::text::{Like, Source, Table};
use gboost::data::time::{TimeScale, Unit};
use gboost::{Dataset, Error, Field, Output};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::io::Read;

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
