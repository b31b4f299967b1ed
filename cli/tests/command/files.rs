//! Nothing is lost, however a run ends.

use super::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn inputs_and_models_are_not_overwritten() {
    let folder = Folder::with_model();
    let before = [folder.read("houses.csv"), folder.read("price.gboost")];
    folder.write("other.gboost", &before[1]);
    fs::hard_link(
        folder.0.path().join("houses.csv"),
        folder.0.path().join("link"),
    )
    .unwrap();
    for (line, what) in [
        ("train houses.csv -l price -o ./houses.csv", "an input"),
        ("predict price.gboost houses.csv -o link", "an input"),
        ("report price.gboost -o price.gboost", "an input"),
        ("convert price.gboost -o price.gboost", "an input"),
        (
            "predict price.gboost houses.csv -o other.gboost",
            "a model in another format",
        ),
        (
            "convert price.gboost --to onnx -o other.gboost",
            "a model in another format",
        ),
    ] {
        folder.fails(2, line, &format!("is {what}, which would be lost"));
    }
    folder.fails(
        1,
        "train houses.csv -l town loss=gamma -o price.gboost",
        "error",
    );
    assert!(before == [folder.read("houses.csv"), folder.read("price.gboost")]);
    assert!(before[1] == folder.read("other.gboost"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::with_model();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let mut predict = folder.command("predict price.gboost houses.csv");
    let [_, stderr] = finished(predict.stdout(closed()).output().unwrap(), 0);
    assert_eq!(stderr, "");

    let mut train = folder.command(&format!("train houses.csv -l price {QUICK} -o m.gboost"));
    assert!(
        train
            .stdout(closed())
            .stderr(closed())
            .status()
            .unwrap()
            .success()
    );
    folder.run("predict m.gboost houses.csv");
}

#[cfg(unix)]
fn interrupt(mut child: std::process::Child) {
    use std::os::unix::process::ExitStatusExt;
    let line = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &line])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().signal(), Some(2));
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_the_old_files_and_no_others() {
    let folder = Folder::with_model();
    folder.write("many.csv", csv(&houses(20_000)));
    folder.write("out.csv", "old");
    folder.run("train houses.csv -l price --id id preset=none max_depth=8 n_estimators=60 n_jobs=1 --holdout 0 -o deep.gboost");
    let (model, names) = (folder.read("price.gboost"), folder.names());

    let line =
        "train houses.csv -l price preset=none n_estimators=99999999 n_jobs=1 -o price.gboost";
    let mut child = folder.command(line).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().contains("loss=")));
    interrupt(child);

    let line = "predict deep.gboost many.csv --kind shap n_jobs=1 -o out.csv";
    let mut child = folder.command(line).spawn().unwrap();
    // A file that stays is the output, and not the check that one can be made.
    let mut seen = Vec::new();
    while seen.len() <= names.len() || seen != folder.names() {
        assert!(child.try_wait().unwrap().is_none());
        seen = folder.names();
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    interrupt(child);
    assert!(folder.read("price.gboost") == model && folder.read("out.csv") == b"old");
    assert_eq!(folder.names(), names);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_model() {
    let folder = Folder::with_model();
    let (model, names) = (folder.read("price.gboost"), folder.names());
    let line = "ulimit -f 1; \"$0\" train houses.csv -l price preset=none -o price.gboost";
    let mut shell = Command::new("sh");
    shell
        .current_dir(&folder.0)
        .args(["-c", line, env!("CARGO_BIN_EXE_gboost")]);
    let [_, stderr] = finished(shell.output().unwrap(), 1);
    assert!(stderr.contains("cannot write \"price.gboost\""), "{stderr}");
    assert!(folder.read("price.gboost") == model);
    assert_eq!(folder.names(), names);
}

#[test]
fn other_libraries_models_and_other_tables_are_not_overwritten() {
    let folder = Folder::with_model();
    let theirs = include_bytes!("../../../tests/imports/xgboost-binary.json");
    for (name, what) in [
        ("x.json", "a model"),
        ("m.onnx", "a model"),
        ("t.csv", "a table"),
    ] {
        let content = if name == "x.json" {
            &theirs[..]
        } else {
            b"a,b\n"
        };
        folder.write(name, content);
        let line = format!("convert price.gboost --to json -o {name}");
        folder.fails(2, &line, &format!("is {what}"));
        assert!(folder.read(name) == content);
    }
}

#[test]
fn a_score_is_never_quietly_of_something_else() {
    let folder = Folder::with_model();
    let line = "evaluate price.gboost houses.csv -l price --weight nosuch";
    folder.fails(1, line, "no values for --weight");
    folder.write("small.csv", b"x,y\n1,no\n2,yes\n");
    folder.write("capital.csv", b"x,y\n1,No\n2,Yes\n");
    folder.run("train small.csv -l y preset=none --holdout 0 -o y.gboost");
    folder.fails(
        1,
        "evaluate y.gboost capital.csv",
        "does not know, such as 'No'",
    );
}

#[test]
fn levels_that_the_model_does_not_know_are_counted() {
    let folder = Folder::new();
    let known = "town,zip,y\nOslo,10,1\nBern,20,2\n,NA,3\n";
    folder.write("known.csv", known);
    folder.write(
        "new.csv",
        format!("{known}OSLO,10,1\n Bern,30,2\nRome,,3\n"),
    );
    let train = "train known.csv -l y --categorical zip preset=none -o y.gboost";
    folder.run(&format!("{train} --holdout 0"));
    for line in [
        "predict y.gboost new.csv",
        "predict y.gboost new.csv stream=true",
        "evaluate y.gboost new.csv -l y",
        "report y.gboost new.csv -l y -o y.html",
        &format!("{train} --test new.csv"),
    ] {
        let [_, notes] = folder.exits(0, line);
        let notes = Vec::from_iter(notes.lines().filter(|note| note.contains("as missing")));
        let [town, zip] = notes[..] else {
            panic!("{line}: {notes:?}")
        };
        assert!(town.starts_with("'town'") && town.contains(" 2 rows "));
        assert!(zip.starts_with("'zip'") && zip.contains(" 1 row "));
        assert!(town.ends_with("'OSLO'") && zip.ends_with("'30'"));
    }
    assert_eq!(folder.exits(0, "predict y.gboost known.csv")[1], "");
}
