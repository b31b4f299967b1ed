//! Text that is bad, ambiguous or past a limit gets an error that says where.

use super::text::{assert_says, fit, read};
use gboost::Error;
use gboost::data::text::{MAX_FIELD_BYTES, MAX_ROW_BYTES, Source, Table};
use std::io::Read;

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
