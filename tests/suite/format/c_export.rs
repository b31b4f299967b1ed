//! Exported C, compiled strictly as C89 and run beside the library.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use gboost::data::{Element, level_number};
use gboost::model::{Derived, Feature, Kind, Levels, Model, Operation, Rule};
use gboost::predict::Output;
use ndarray::Array2;

use super::{OFFSET, assert_close, export, fixtures, predict_rows, samples};

const STRICT: [&str; 8] = [
    "-std=c89",
    "-pedantic",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wmissing-prototypes",
    "-Werror",
    "-O0",
];

/// Compiles and runs a program, and returns what it prints.
fn run(sources: &[String], input: &[f64]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let mut compiler = Command::new(std::env::var("CC").unwrap_or("cc".into()));
    for (number, source) in sources.iter().enumerate() {
        fs::write(at(&format!("{number}.c")), source).unwrap();
        compiler.arg(format!("{number}.c"));
    }
    let built = compiler
        .args(STRICT)
        .arg("-lm")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let bytes: Vec<u8> = input.iter().flat_map(|value| value.to_ne_bytes()).collect();
    fs::write(at("input"), bytes).unwrap();
    let ran = Command::new(at("a.out"))
        .stdin(fs::File::open(at("input")).unwrap())
        .output()
        .unwrap();
    assert!(ran.status.success());
    ran.stdout
}

/// Rows of awkward values in every column.
fn awkward_rows(model: &Model) -> Array2<f64> {
    let values = [
        0.0,
        1.0,
        2.0,
        3.0,
        5.0,
        6.0,
        2.5,
        0.5,
        -0.5,
        -1.0,
        -7.0,
        12.0,
        700.0,
        1e-36,
        1e18,
        5e9,
        20240103.0,
        20240104.0,
        9007199254740992.0,
        1e300,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let shape = (4 * values.len(), model.schema.features.len());
    Array2::from_shape_fn(shape, |(row, col)| {
        values[(row + col * (1 + row / values.len())) % values.len()]
    })
}

/// A chain of splits, each at the next place among the levels.
fn ordered(levels: Levels) -> Model {
    let mut model = samples::chain(3);
    model.schema.features[0].kind = Kind::Ordered(levels);
    let splits = model.trees[0]
        .nodes
        .iter_mut()
        .flat_map(|node| &mut node.split);
    for (place, split) in splits.enumerate() {
        split.rule = Rule::AtMost(place as f64 + 0.5);
    }
    model
}

/// A chain of splits on a calendar part, and times over 60,000 years, some too far out to have one.
fn calendar(operation: Operation) -> (Model, Array2<f64>) {
    let (mut model, parents) = (samples::chain(100), [0, 0]);
    let own = model.schema.features.len();
    model.schema.derived = vec![Derived { operation, parents }];
    let nodes = model.trees[0].nodes.iter_mut();
    for (place, split) in nodes.flat_map(|node| &mut node.split).enumerate() {
        (split.feature, split.rule) = (own as u32, Rule::AtMost(place as f64 / 3.0));
    }
    let leap_days = [951_782_400.0, 951_868_799.5, 4_107_542_400.0, -0.5];
    let time = |row: usize| (row as f64 - 500.0).powi(3) * 8_191.3;
    let x = Array2::from_shape_fn((1000, own), |(row, _)| {
        leap_days.get(row).copied().unwrap_or(time(row))
    });
    (model, x)
}

#[test]
fn exported_c_predicts_as_the_library_does() {
    let mut cases = super::fitted();
    for case in fixtures::all() {
        cases.extend(case.array().map(|x| (case.model(), x)));
    }
    cases.extend(Operation::CALENDAR.map(calendar));
    let pandas = ["lightgbm-pandas.txt", "xgboost-pandas.ubj"].map(fixtures::import);
    let odd = [
        samples::hostile(),
        ordered(Levels::Names(
            ["s", "m", "l", "xl"].map(String::from).into(),
        )),
        ordered(Levels::Ids(
            [i64::MIN + 1, -7, 2, 5, 700].map(i64::to_id).into(),
        )),
        samples::chain(3000),
        samples::plain(Vec::new()),
    ];
    for model in samples::named()
        .map(|named| named.1)
        .into_iter()
        .chain(pandas)
        .chain(odd)
        .chain(samples::several_values())
        .chain([fixtures::import(
            "releases/xgboost-3.1.3-vector-softmax.json",
        )])
    {
        let x = awkward_rows(&model);
        cases.push((model, x));
    }

    // All in one file, which also shows that prefixes keep models apart.
    let (mut program, mut calls) = ("#include <stdio.h>\n".to_owned(), String::new());
    let (mut input, mut expected, mut is_raw) = (Vec::new(), Vec::new(), Vec::new());
    for (number, (model, x)) in cases.iter().enumerate() {
        program += &export(model, "c", &format!("prefix=M{number}"));
        let row = if model.needs_offset { "x, offset" } else { "x" };
        let mut body = format!("@_predict_raw({row}, y); put(y, @_OUTPUTS); ");
        body += &match model.classes.is_none() && model.outputs() > 1 {
            true => format!("@_predict_values({row}, y); put(y, @_OUTPUTS);"),
            false => format!("y[0] = @_predict({row}); put(y, 1);"),
        };
        let mut kinds = vec![Output::Raw, Output::Value];
        if model.classes.is_some() {
            body += " @_predict_proba(x, y); put(y, @_CLASSES);";
            kinds.push(Output::Probability);
        }
        let body = format!("{{ if (!fread(x, 8, @_FEATURES, stdin)) return 1; {body} }}");
        let body = body.replace('@', &format!("M{number}"));
        writeln!(calls, "for (row = 0; row < {}; row++) {body}", x.nrows()).unwrap();
        input.extend(x);
        let answers: Vec<_> = kinds
            .into_iter()
            .map(|kind| predict_rows(model, x, kind))
            .collect();
        for (row, answer) in (0..x.nrows()).flat_map(|row| answers.iter().map(move |a| (row, a))) {
            expected.extend(answer.chunks(answer.len() / x.nrows()).nth(row).unwrap());
            is_raw.resize(expected.len(), std::ptr::eq(answer, &answers[0]));
        }
    }
    program += &format!(
        "static void put(const double *y, size_t count) {{ fwrite(y, 8, count, stdout); }}\n\
         int main(void) {{ double x[16], y[16], offset[] = {{{OFFSET}}}; int row;\n{calls}return 0; }}\n"
    );
    let printed = run(&[program], &input);
    let found: Vec<f64> = printed
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f64::from_ne_bytes(bytes))
        .collect();
    assert_close(&found, &expected, 1e-9, "exported C");
    // Only the platform's exponential differs from ours.
    for at in (0..found.len()).filter(|&at| is_raw[at]) {
        assert_eq!(found[at].to_bits(), expected[at].to_bits(), "{at}");
    }
}

#[test]
fn names_reach_a_c_caller_unchanged() {
    let main = r#"
        #include <stdio.h>
        #define model_DECLARATIONS_ONLY
        #include "0.c"
        int main(void) {
            long i;
            for (i = 0; i < model_FEATURES; i++) {
                const char *name = model_feature_name(i);
                printf("%s|%s|%g|", name, model_class_name(i), model_level_code(2, name));
            }
            return model_level_code(0, "say") != -1.0 || model_level_code(i, "") != -1.0
                || model_level_code(0, " say \"hi\" 'there'  \r\n") != 0.0
                || model_feature_name(i) || model_class_name(i) || model_class_name(-1);
        }
    "#;
    let source = export(&samples::hostile(), "c", "");
    assert!(source.is_ascii());
    let printed = run(&[source, main.trim().to_owned() + "\n"], &[]);
    let names = samples::hostile_names().into_iter().enumerate();
    let expected: String = names
        .map(|(code, name)| format!("{name}|{name}|{code}|"))
        .collect();
    assert!(String::from_utf8(printed).unwrap() == expected);
}

#[test]
fn exported_c_finds_a_level_as_the_library_does() {
    let names = |levels: &str| Levels::Names(levels.split(' ').map(String::from).collect());
    let kinds = [
        Kind::Categorical(names("Bern Oslo à")),
        Kind::Ordered(names("3030 1e+05 0.25 -7 0 Oslo")),
        Kind::Categorical(names("1.1 1.10 3030")),
        Kind::Categorical(names("False True")),
        Kind::Categorical(Levels::Ids(
            [-7.0, -1.0, 0.25, 1.0, 3030.0].map(f64::to_id).into(),
        )),
    ];
    let asked = "Oslo|Oslo\u{a0}|\u{feff}\u{3000} Oslo\u{2003}\u{85}\r\n|Oslo\u{200b}|oslo|à|à\u{a0}|\u{a0}||\
        3030|3030.0| 03030.000000000000000000 |3.03E3|+3030.|3030.5|3030e|3030x|30.3.0|100000|.25|25e-2|\
        -7.0|-|.|e0|-0|1|1.1|1.100|TRUE|false|truer|-1";
    let mut model = samples::plain(Vec::new());
    model.schema.names.clear();
    let feature = |kind| Feature {
        kind,
        zero_is_missing: false,
    };
    model.schema.features = kinds.map(feature).into();
    let (mut program, mut expected) = (export(&model, "c", ""), Vec::new());
    program += "#include <stdio.h>\nint main(void) { double code;\n";
    for (index, feature) in model.schema.features.iter().enumerate() {
        for name in asked.split('|') {
            let literal: String = name.bytes().map(|byte| format!("\\{byte:03o}")).collect();
            let call = format!("model_level_code({index}, \"{literal}\")");
            writeln!(program, "code = {call}; fwrite(&code, 8, 1, stdout);").unwrap();
            expected.push((index, name, level_number(feature, name).unwrap()));
        }
    }
    let printed = run(
        &[program + "return model_level_code(0, 0) != -1.0; }\n"],
        &[],
    );
    assert_eq!((expected[1].2, printed.len()), (1.0, 8 * expected.len()));
    for (&bytes, (index, name, code)) in printed.as_chunks().0.iter().zip(expected) {
        let (found, has_minus_one) = (f64::from_ne_bytes(bytes), index == 4);
        let is_missing = if has_minus_one {
            found.is_nan()
        } else {
            found == -1.0
        };
        assert!(
            found == code || (is_missing && code.is_nan()),
            "{name:?} in {index}: {found}"
        );
    }
}
