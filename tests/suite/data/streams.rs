//! A file that is read again for each pass gives all that the table in memory does.

use super::text::{assert_says, bytes_of, fit, read, read_like};
use gboost::data::text::{Like, Source, Table};
use gboost::{Dataset, Estimator, Output};
use std::io::{Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Rows with rare values, rare levels, gaps and few-valued columns. The note makes them long, so
/// that there are several batches.
fn text(rows: usize) -> String {
    let note = "-".repeat(60);
    let line = |row: usize| {
        let draw = |salt: usize| (row * (2 * salt + 7919) + row * row / 3) % 1009;
        let size = (row * 7919 % 30_011) as f64 / 8.0;
        let doors = if row == rows / 2 { 9 } else { draw(1) % 4 };
        let rare = if draw(2) < 30 {
            draw(3).to_string()
        } else {
            String::new()
        };
        let (town, shop, flag) = (
            draw(4) % 40 + row / (rows - 1) * 99,
            draw(5) % 7,
            draw(6) % 2,
        );
        let y = 1.0 + size / 900.0 + (doors + town % 3 + shop % 2 + flag + rare.len()) as f64;
        let (weight, class, offset) = (draw(7) % 3, ["a", "b", "c"][y as usize % 3], flag * 2);
        format!(
            "{size},{doors},{rare},t{town},{shop},{flag},,{y},{weight},{class},{offset},{note}\n"
        )
    };
    let header = "size,doors,rare,town,shop,flag,void,y,w,class,o,note\n";
    header.to_owned() + &String::from_iter((0..rows).map(line))
}

const COLUMNS: &str = "columns=[size, doors, rare, town, shop, flag, void] n_jobs=1";

/// The table, and the stream.
fn both(text: &str, options: &str) -> [Dataset<'static>; 2] {
    [false, true].map(|stream| read(text, &format!("{COLUMNS} {options} stream={stream}")).unwrap())
}

#[test]
fn a_stream_gives_the_model_of_the_table_on_any_threads() {
    let [tall, short] = [text(25_000), text(300)];
    for (text, options, params) in [
        (&tall, "label=y", "n_jobs=2"),
        (
            &tall,
            "label=y weight=w offset=o",
            "tree_method=hist n_iter_no_change=2 categorical_features=[shop]",
        ),
        (&short, "label=y", "tree_method=exact n_iter_no_change=2"),
        (
            &short,
            "label=class weight=w",
            "loss=log_loss subsample=0.5",
        ),
        (&short, "label=y", "derived_features=2"),
        (&short, "label=y event=flag", "loss=aft n_iter_no_change=2"),
    ] {
        let [table, stream] = both(text, options);
        assert!(stream.is_stream() && !table.is_stream());
        let params = format!("n_estimators=4 max_depth=4 {params}");
        let [expected, model] = [&table, &stream].map(|data| fit(data, &params).unwrap());
        assert!(bytes_of(&model) == bytes_of(&expected), "{params}");
        let [expected, scores] = [&table, &stream].map(|data| {
            let mut staged = vec![0.0; data.rows() * model.staged_width(Output::Raw).unwrap()];
            (model.predict_staged(data, Output::Raw, &mut staged, None)).unwrap();
            (staged, model.predict(data, Output::Value).unwrap())
        });
        assert!(scores == expected, "{params}");
    }
}

#[test]
fn a_stream_validates_warm_starts_and_is_explained() {
    let text = text(300);
    let outcomes = both(&text, "label=y").map(|data| {
        let mut model = fit(&data, "n_estimators=2 warm_start=true").unwrap();
        model.set_params("n_estimators=4").unwrap();
        (model.fit(&data, Some(&data), &mut Default::default())).unwrap();
        let options = format!("stream={}", data.is_stream());
        let like = Some(Like::Model(model.model().unwrap()));
        let scored = read_like(&text, &options, like).unwrap().data;
        model.evaluate(&data, 0, None).unwrap();
        (
            bytes_of(&model),
            model.predict(&scored, Output::Shap).unwrap(),
        )
    });
    assert!(outcomes[0] == outcomes[1]);
}

#[test]
fn what_needs_the_rows_in_memory_is_refused_by_name() {
    let [_, stream] = both(&text(50), "label=y");
    assert_says(
        fit(&stream, "preset=auto"),
        &["preset=auto", "stream=false"],
    );
    assert_says(stream.subset(&[1, 0]), &["out of order", "stream=false"]);
    let schema = stream.schema(&[]).unwrap();
    assert_says(stream.bind(&schema), &["stream=false"]);
    let pipe = Source::once("pipe", Cursor::new(text(50)));
    let options = "stream=true".parse().unwrap();
    assert_says(
        Table::read(&pipe, &options, None, None),
        &["pipe", "read again"],
    );
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::Error::other("the disk is gone"))
    }
}

#[test]
fn a_stream_that_changes_or_fails_says_where_and_keeps_the_model() {
    let first = text(6000);
    let cut = first.match_indices('\n').nth(4999).unwrap().0 + 1;
    let edited = format!("{}7{}", &first[..cut], &first[cut..]);
    let texts = [
        first.clone(),
        edited,
        first[..cut].into(),
        first.clone() + "1",
        first[..cut].into(),
    ];
    let version = Arc::new(AtomicUsize::new(0));
    let chosen = version.clone();
    let source = Source::new("t.csv", move || {
        let text = Cursor::new(texts[chosen.load(Relaxed)].clone());
        Ok(if chosen.load(Relaxed) == 4 {
            Box::new(text.chain(Broken))
        } else {
            Box::new(text)
        })
    });
    let options = format!("{COLUMNS} label=y stream=true").parse().unwrap();
    let data = Table::read(&source, &options, None, None).unwrap().data;
    let mut model = fit(&data, "n_estimators=1").unwrap();
    let before = bytes_of(&model);
    let refit = |model: &mut Estimator, next| {
        version.store(next, Relaxed);
        let outcome = model.fit(&data, None, &mut Default::default());
        outcome.unwrap_err().to_string()
    };
    let message = refit(&mut model, 1);
    let lines = Vec::from_iter(
        message
            .split(' ')
            .filter_map(|word| word.parse::<usize>().ok()),
    );
    assert!(message.starts_with("t.csv: it has changed"), "{message}");
    assert!(
        (1000..=5001).contains(&lines[0]) && lines[1] > 5001,
        "{message}"
    );
    assert!(refit(&mut model, 2).contains("changed") && refit(&mut model, 3).contains("changed"));
    assert_eq!(
        refit(&mut model, 4),
        "t.csv: cannot read line 5001: the disk is gone"
    );
    assert!(bytes_of(&model) == before);
}
