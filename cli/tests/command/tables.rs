//! One table gives the same results in every kind of file.

use super::*;
use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, DictionaryArray, DurationMillisecondArray, Float64Array,
    Int64Array, RecordBatch, StringArray,
};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

fn parquet(houses: &[House], compression: Compression) -> Vec<u8> {
    let each = || houses.iter();
    let sold = DictionaryArray::<Int8Type>::from_iter(each().map(|it| it.sold));
    let columns: [(&str, ArrayRef); 7] = [
        (
            "id",
            Arc::new(StringArray::from_iter_values(each().map(|it| &it.id))),
        ),
        (
            "town",
            Arc::new(StringArray::from_iter_values(each().map(|it| it.town))),
        ),
        (
            "area",
            Arc::new(Float64Array::from_iter(each().map(|it| it.area))),
        ),
        (
            "day",
            Arc::new(Date32Array::from_iter_values(each().map(|it| it.day))),
        ),
        ("sold", Arc::new(sold)),
        (
            "price",
            Arc::new(Int64Array::from_iter_values(each().map(|it| it.price))),
        ),
        (
            "__index_level_0__",
            Arc::new(Int64Array::from_iter_values(0..houses.len() as i64)),
        ),
    ];
    packed(&columns, compression)
}

fn packed(columns: &[(&str, ArrayRef)], compression: Compression) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns.to_vec()).unwrap();
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_max_row_group_row_count(Some(batch.num_rows() / 3 + 1));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_file_gives_the_same_model_and_predictions() {
    let (folder, houses) = (Folder::new(), houses(300));
    let text = csv(&houses);
    let files = [
        ("gzip", [gzip(&text[..999]), gzip(&text[999..])].concat()),
        (
            "semicolons",
            text.replace(',', ";").replace('.', ",").into_bytes(),
        ),
        ("snappy", parquet(&houses, Compression::SNAPPY)),
        (
            "deflate",
            parquet(&houses, Compression::GZIP(Default::default())),
        ),
        (
            "zstd",
            parquet(&houses, Compression::ZSTD(Default::default())),
        ),
    ];
    (files.iter()).for_each(|(name, bytes)| folder.write(name, bytes));
    for roles in [
        "-l price --id id",
        "-l sold --ignore id --weight price --group town",
        "-l town --id 0 --categorical price levels={sold:[yes,no]}",
    ] {
        let model = folder.train("houses.csv", roles, "m");
        let ask = |table: &str| {
            let predict = format!("predict m.gboost {table} --id id --id day --id area");
            [predict, format!("evaluate m.gboost {table} {roles}")].map(|line| folder.run(&line))
        };
        let answers = ask("houses.csv");
        for (name, _) in &files {
            assert!(
                folder.train(name, roles, "other") == model,
                "{name} {roles}"
            );
            // Ids are copied as they were written.
            assert!(
                *name == "semicolons" || ask(name) == answers,
                "{name} {roles}"
            );
        }
    }
}

#[test]
fn a_stream_gives_the_same_model_and_predictions() {
    let (folder, houses) = (Folder::new(), houses(70_000));
    folder.write("text", gzip(&csv(&houses)));
    folder.write("typed", parquet(&houses, Compression::SNAPPY));
    let train = "train -l price --id id -o m.gboost";
    let short = "preset=none n_estimators=3";
    let scores = folder.run(&format!("{train} typed {short}"));
    let model = folder.read("m.gboost");
    let predicted = folder.run("predict m.gboost typed --id id");
    for table in ["text", "typed"] {
        assert_eq!(
            folder.run(&format!("{train} {table} {short} stream=true")),
            scores
        );
        assert!(folder.read("m.gboost") == model);
        assert!(folder.run(&format!("predict m.gboost {table} --id id stream=true")) == predicted);
    }
    let [_, notes] = folder.exits(0, &format!("{train} houses.csv stream=true"));
    assert!(notes.contains("no preset"), "{notes}");
}

#[test]
fn a_label_may_be_a_truth_or_a_duration() {
    let folder = Folder::new();
    folder.write("text", "x,late,wait\n1,False,00:00:02\n2,True,00:01:00\n");
    let columns: [(&str, ArrayRef); 3] = [
        ("x", Arc::new(Int64Array::from(vec![1, 2]))),
        ("late", Arc::new(BooleanArray::from(vec![false, true]))),
        (
            "wait",
            Arc::new(DurationMillisecondArray::from(vec![2_000, 60_000])),
        ),
    ];
    folder.write("typed", packed(&columns, Compression::UNCOMPRESSED));
    for roles in ["-l late", "-l wait"] {
        assert!(folder.train("text", roles, "m") == folder.train("typed", roles, "m"));
    }
}

#[test]
fn a_table_may_come_through_a_pipe() {
    let (folder, text) = (Folder::with_model(), csv(&houses(300)));
    for bytes in [gzip(&text), text.into_bytes()] {
        let mut command = folder.command("predict price.gboost -");
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        let [piped, _] = finished(child.wait_with_output().unwrap(), 0);
        assert_eq!(piped, folder.run("predict price.gboost houses.csv"));
    }
}

#[test]
fn a_table_with_no_rows_gets_a_header() {
    let folder = Folder::with_model();
    folder.write("text", csv(&[]));
    folder.write("typed", parquet(&[], Compression::SNAPPY));
    for name in ["text", "typed"] {
        let predicted = folder.run(&format!("predict price.gboost {name} --id id"));
        assert_eq!(predicted, "id,prediction\n");
    }
}

#[test]
fn faults_in_packed_files_are_named() {
    let (folder, houses) = (Folder::new(), houses(300));
    let (typed, packed) = (parquet(&houses, Compression::SNAPPY), gzip(&csv(&houses)));
    folder.write("whole", &typed);
    folder.write("cut.parquet", &typed[..typed.len() / 2]);
    folder.write("cut.gz", &packed[..packed.len() - 20]);
    for (code, arguments, cause) in [
        (
            1,
            "cut.parquet -l price",
            "cut.parquet: cannot read it as Parquet",
        ),
        (1, "cut.gz -l price", "cut.gz"),
        (
            1,
            "whole -l prize",
            "whole: label names 'prize', but the table has no such column",
        ),
        (
            1,
            "whole -l area",
            "'area': row 7 (counting from 0) has no label",
        ),
        (
            1,
            "whole -l price --weight town",
            "the weight must be a number",
        ),
        (2, "whole -l price missing=0", "for delimited text"),
    ] {
        folder.fails(code, &format!("train {arguments} -o m.gboost"), cause);
    }
}
