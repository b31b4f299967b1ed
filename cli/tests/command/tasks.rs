//! Each subcommand does its job.

use super::*;
use gboost::data::text::{Source, Table};
use gboost::{Estimator, Output};

#[test]
fn it_trains_the_librarys_preset_on_all_rows() {
    let folder = Folder::new();
    let line = "train houses.csv --label price --id id n_estimators=30 -o m.gboost";
    let [stdout, stderr] = folder.exits(0, line);
    assert!(stderr.contains("300 rows with 4 features"), "{stderr}");
    assert!(stderr.contains("loss=squared_error"), "{stderr}");
    assert!(stdout.starts_with("Score on 60 rows held out"), "{stdout}");
    assert!(score(&stdout, "r2") > 0.8);
    assert!(stdout.contains("Top features"), "{stdout}");

    let source = Source::bytes("houses", csv(&houses(300)));
    let options = "label=price id=id".parse().unwrap();
    let data = Table::read(&source, &options, None, None).unwrap().data;
    let mut model = Estimator::new("preset=auto n_estimators=30".parse().unwrap());
    model.fit(&data, None, &mut Default::default()).unwrap();
    assert!(folder.read("m.gboost") == model.export("gboost", "").unwrap());
    let predicted = numbers(&folder.run("predict m.gboost houses.csv"), "prediction");
    let expected = model.predict(&data, Output::Value).unwrap();
    assert_eq!(predicted, expected.as_slice().unwrap());
}

#[test]
fn the_held_out_score_is_not_of_training_rows() {
    let folder = Folder::new();
    let row = |row: u64| format!("{row},{}\n", (row + 9).pow(5) % 1009);
    folder.write(
        "noise.csv",
        format!("x,y\n{}", String::from_iter((0..200).map(row))),
    );
    let train = "train noise.csv -l y preset=none max_depth=none -o m.gboost";
    assert!(score(&folder.run(train), "r2") < 0.1);
    let on_itself = folder.run(&format!("{train} --test noise.csv"));
    assert!(score(&on_itself, "r2") > 0.99);
}

#[test]
fn text_labels_are_classes() {
    let folder = Folder::new();
    let line = format!("train houses.csv -l town --id id {QUICK} -o m.gboost");
    let [_, stderr] = folder.exits(0, &line);
    assert!(stderr.contains("loss=log_loss, as the label has 3 classes"));

    folder.train("houses.csv", "-l sold --id id", "m");
    let predicted = folder.run("predict m.gboost houses.csv --id id --id town");
    assert!(
        predicted.starts_with("id,town,prediction,probability_no,probability_yes\n00000,Oslo,no,")
    );
    let sold = houses(300).into_iter().map(|house| house.sold);
    let right = sold.zip(column(&predicted, "prediction"));
    let accuracy = right.filter(|pair| pair.0 == pair.1).count() as f64 / 300.0;
    let scores = folder.run("evaluate m.gboost houses.csv --id id -m accuracy");
    assert!((score(&scores, "accuracy") - accuracy).abs() < 1e-6);
    assert_eq!(scores.lines().count(), 1);
}

#[test]
fn evaluate_asks_for_a_label_that_it_cannot_tell() {
    let folder = Folder::with_model();
    let line = "evaluate price.gboost houses.csv";
    folder.fails(2, line, "give --label: it could be any of id, sold, price");
    folder.fails(1, &format!("{line} --label prize"), "no labels");
    let predicted = numbers(&folder.run("predict price.gboost houses.csv"), "prediction");
    let errors =
        (houses(300).into_iter().zip(predicted)).map(|(it, y)| (it.price as f64 - y).abs());
    let mae = score(&folder.run(&format!("{line} --label price")), "mae");
    assert!((mae / (errors.sum::<f64>() / 300.0) - 1.0).abs() < 1e-5);
}

#[test]
fn outputs_have_named_columns() {
    let folder = Folder::with_model();
    let shap = folder.run("predict price.gboost houses.csv --kind shap");
    let parts =
        ["town", "area", "day", "(expected)"].map(|it| numbers(&shap, &format!("shap_{it}"))[5]);
    let raw = numbers(
        &folder.run("predict price.gboost houses.csv --kind raw"),
        "raw",
    );
    assert!((parts.iter().sum::<f64>() - raw[5]).abs() < 1e-9);

    folder.train(
        "houses.csv",
        "-l price loss=quantile alpha=[0.1,0.9] --id id",
        "q",
    );
    let bands = folder.run("predict q.gboost houses.csv");
    assert!(bands.starts_with("prediction_0.1,prediction_0.9\n"));

    folder.write(
        "lives.csv",
        "x,years,died\n1,5,1\n2,4,0\n3,3,1\n4,2,1\n5,1,1\n",
    );
    folder.train("lives.csv", "-l years --event died", "cox");
    let curves = folder.run("predict cox.gboost lives.csv --kind survival survival_times=[1,3]");
    assert!(numbers(&curves, "survival_1")[0] > numbers(&curves, "survival_3")[4]);
    folder.fails(
        2,
        "predict price.gboost houses.csv --kind survival",
        "survival",
    );
}

#[test]
fn text_is_no_formula() {
    let folder = Folder::new();
    let table = "=id,x,y\n=1+1,1,@a\n-5,2,@a\n\"a;=b,\"\"c\"\"\",8,-\n+47,9,-\n";
    folder.write("odd.csv", table);
    folder.train("odd.csv", "-l y --id =id", "m");
    let predicted = folder.run("predict m.gboost odd.csv --id =id");
    let starts = [
        "'=id,prediction,probability_-,",
        "'=1+1,'@a,",
        "-5,'@a,",
        "\"a;=b,\"\"c\"\"\",'-,",
        "'+47,'-,",
    ];
    for (line, start) in predicted.lines().zip(starts) {
        assert!(line.starts_with(start), "{line}");
    }
    let verbatim = folder.run("predict m.gboost odd.csv --id =id --verbatim");
    assert_eq!(verbatim, predicted.replace('\'', ""));
}

#[test]
fn a_report_takes_a_table_or_none() {
    let folder = Folder::with_model();
    let mut command = folder.command("report price.gboost -o alone.html");
    finished(command.arg("title=Anna's <houses>").output().unwrap(), 0);
    folder.run("report price.gboost houses.csv -l price -o judged.html");
    let [alone, judged] =
        ["alone.html", "judged.html"].map(|it| String::from_utf8(folder.read(it)).unwrap());
    assert!(alone.contains("s &lt;houses&gt;") && !alone.contains("R²"));
    assert!(judged.contains("R²"));
}

#[test]
fn a_model_goes_to_lightgbm_and_back() {
    let folder = Folder::with_model();
    folder.run("convert price.gboost -o price.txt");
    folder.run("convert price.txt -o back.gboost");
    folder.run("convert price.txt -o price.onnx");
    assert!(folder.read("price.txt").starts_with(b"tree\n"));
    let [own, text, back] = ["price.gboost", "price.txt", "back.gboost"].map(|it| {
        numbers(
            &folder.run(&format!("predict {it} houses.csv")),
            "prediction",
        )
    });
    assert_eq!(text, back);
    assert!(own.iter().zip(back).all(|(a, b)| (a - b).abs() < 1e-9));
    assert!(
        folder
            .run("convert price.gboost --to c prefix=house -o -")
            .contains("house_predict")
    );
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with_model();
    folder.write("ragged.csv", "a,b,y\n1,2,3\n4,5\n6,7,8\n9,1,2\n");
    for (code, line, cause) in [
        (2, "train houses.csv -o m.gboost", "--label"),
        (1, "train houses.csv -l prize -o m.gboost", "'price'"),
        (
            2,
            "train houses.csv -l price -o m.gboost num_leaves=3",
            "max_leaf_nodes",
        ),
        (
            2,
            "train houses.csv -l price label=area -o m.gboost",
            "twice",
        ),
        (2, "train houses.csv price -o m.gboost", "NAME=VALUE"),
        (2, "train houses.csv -l price -o m.onnx", "convert"),
        (
            1,
            "train houses.csv -l price -o absent/m.gboost",
            "cannot write",
        ),
        (1, "train absent.csv -l price -o m.gboost", "absent.csv"),
        (1, "train ragged.csv -l y -o m.gboost", "line 3"),
        (1, "predict houses.csv price.gboost", "no model"),
        (1, "predict price.gboost ragged.csv", "town"),
        (
            2,
            "predict price.gboost houses.csv max_depth=3",
            "max_depth",
        ),
        (2, "convert price.gboost -o m.bin", "--to"),
    ] {
        folder.fails(code, line, cause);
    }
    assert_eq!(folder.names(), ["houses.csv", "price.gboost", "ragged.csv"]);
}
