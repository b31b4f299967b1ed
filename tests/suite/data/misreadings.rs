//! Files that could be read without complaint, and wrongly.

use super::text::{assert_says, fit, read, read_like};
use gboost::data::text::Like;

#[test]
fn a_thousands_mark_is_never_taken_for_a_decimal_one() {
    for sep in ["\t", "|", ";"] {
        let text = format!("x{sep}y\n1{sep}950\n2{sep}8.500\n");
        assert_says(read(&text, "label=y"), &["'8.500'", "decimal="]);
        let data = read(&text, "label=y decimal=comma").unwrap();
        assert_eq!(data.label().unwrap(), [950.0, 8500.0]);
    }
    assert_says(
        read("x,y\n\"1,2\",\"8,500\"\n", "label=y"),
        &["'8,500'", "decimal="],
    );
    let data = read("x,y\n\"1,2\",\"8,5\"\n", "label=y").unwrap();
    assert_eq!(data.label().unwrap(), [8.5]);
}

#[test]
fn a_row_of_totals_is_found_in_any_column_and_in_a_test_file() {
    let rows = "id,x,y\nTotal,1,1\nb,2,2\n";
    let model = fit(&read(rows, "label=y ignore=id").unwrap(), "").unwrap();
    for word in ["Total", "Subtotal", "TOTAL (2 rows)"] {
        let text = format!("{rows}{word},3,3\n");
        for options in ["label=y", "label=y id=id", "label=y ignore=id"] {
            assert_says(read(&text, options), &["line 4", word, "last_line=3"]);
        }
        let like = || Some(Like::Model(model.model().unwrap()));
        assert_says(read_like(&text, "label=y", like()), &["last_line=3"]);
        assert_eq!(read_like(&text, "", like()).unwrap().data.rows(), 3);
    }
    assert!(read(format!("{rows}Total Recall,3,3\n"), "label=y").is_ok());
}

#[test]
fn ditto_marks_do_not_swallow_the_rows_between_them() {
    for between in ["", "b,3,3\nc,4,4\n"] {
        let text = format!("n,x,y\na,1,1\n\",2,2\n{between}\",5,5\n");
        assert_says(read(&text, "label=y"), &["lines 3 to", "quote=none"]);
        let rows = read(&text, "label=y quote=none").unwrap().rows();
        assert_eq!(rows, text.lines().count() - 1);
    }
    assert_eq!(read("n,y\n\"a, b\nc\",1\n", "label=y").unwrap().rows(), 1);
}

#[test]
fn a_first_row_of_values_is_not_taken_for_names() {
    let text = "red,small,yes\nblue,small,no\nred,large,yes\n";
    assert_says(read(text, "label=2"), &["line 1", "header=false"]);
    assert_eq!(read(text, "label=2 header=false").unwrap().rows(), 3);
}

#[test]
fn amounts_and_dates_that_are_not_read_do_not_become_levels() {
    let file = |cell: fn(usize) -> String| {
        let rows = String::from_iter((1..=24).map(|row| format!("{},{row}\n", cell(row))));
        read(format!("x,y\n{rows}"), "label=y").and_then(|data| fit(&data, "n_estimators=1"))
    };
    assert_says(
        file(|row| format!("USD {row}.50")),
        &["'x'", "remove the unit"],
    );
    let dates: [fn(usize) -> String; 4] = [
        |row| format!("21-05-{row:02}"),
        |row| format!("{}-07", 2000 + row),
        |row| format!("Jul-{row:02}"),
        |row| format!("2021-05-{row:02} 10:00:00 EST"),
    ];
    for date in dates {
        assert_says(file(date), &["'x'", "2024-01-31"]);
    }
    assert!(file(|row| format!("store {row}")).is_ok());
}

#[test]
fn days_of_the_month_are_not_taken_for_years() {
    let text = "day,y\n24/01/02,1\n24/01/15,2\n24/01/31,3\n";
    assert_says(read(text, "label=y"), &["line 4", "'day'", "four digits"]);
    assert!(read(text, "label=y dates=dmy").is_ok());
    assert!(read(format!("{text}24/01/35,4\n"), "label=y").is_ok());
    for days in [["23/12/01", "24/01/01"], ["24/01/31", "24/02/29"]] {
        let monthly = format!("day,y\n{},1\n{},2\n", days[0], days[1]);
        assert_says(read(monthly, "label=y"), &["line 2", "four digits"]);
    }
    assert!(read("day,y\n15/12/23,1\n15/01/24,2\n", "label=y").is_ok());
    assert!(read("day,y\n31/01/05,1\n28/02/24,2\n", "label=y").is_ok());
}
