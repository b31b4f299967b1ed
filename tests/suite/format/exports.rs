//! JSON, DOT and HTML, and the options of an export.

use std::process::Command;

use gboost::model::{Link, Model};
use gboost::params::Params;
use gboost::predict::Output;
use gboost::{Error, format};
use serde_json::{Value, json};

use super::{assert_close, export, fixtures, predict_rows, samples};

fn as_json(model: &Model) -> Value {
    serde_json::from_str(&export(model, "json", "")).unwrap()
}

/// Scores a row of numbers and codes by the rules in docs/export.md.
fn walk<'a>(tree: &'a Value, row: &[f64]) -> &'a Value {
    let mut node = &tree[0];
    while let Some(feature) = node["feature"].as_u64() {
        let value = row[feature as usize];
        let left = match node["levels"].as_array() {
            _ if value.is_nan() => node["missing_left"] == true,
            Some(codes) => codes.contains(&json!(value as i64)),
            None => value <= node["threshold"].as_f64().unwrap(),
        };
        node = &tree[node[if left { "left" } else { "right" }].as_u64().unwrap() as usize];
    }
    node
}

#[test]
fn json_holds_enough_to_score() {
    let case = fixtures::case("xgboost-regression");
    let (model, x) = (case.model(), case.array().unwrap());
    let json = as_json(&model);
    let score = |row: Vec<f64>| {
        let trees = json["trees"].as_array().unwrap().iter();
        trees.fold(json["start"][0].as_f64().unwrap(), |sum, tree| {
            sum + walk(tree, &row)["value"].as_f64().unwrap()
        })
    };
    let found: Vec<f64> = x
        .rows()
        .into_iter()
        .map(|row| score(row.to_vec()))
        .collect();
    assert_close(&found, &predict_rows(&model, &x, Output::Raw), 0.0, "json");
}

#[test]
fn shared_leaves_show_their_values() {
    let model = samples::shared(Link::Ascending, 11);
    let json = as_json(&model);
    let sum = |output: usize| {
        let leaves = [0, 1].map(|tree| &walk(&json["trees"][tree], &[1.5])["values"]);
        (leaves.iter()).fold(0.25, |sum, leaf| sum + leaf[output].as_f64().unwrap())
    };
    let raw = predict_rows(&model, &ndarray::array![[1.5]], Output::Raw);
    assert_close(&Vec::from_iter((0..11).map(sum)), &raw, 1e-15, "json");
    assert_eq!(json["link"], "ascending");
    for drawing in ["dot", "html"].map(|name| export(&model, name, "")) {
        for part in ["all 11 outputs", "values 0.857143, 1.71429, ", "and 3 more"] {
            assert!(drawing.contains(part), "{part} in {drawing}");
        }
    }
}

#[test]
fn json_keeps_names_ids_and_infinities() {
    let (hostile, names) = (
        as_json(&samples::hostile()),
        json!(samples::hostile_names()),
    );
    assert_eq!(hostile["class_names"], names);
    assert_eq!(hostile["features"][3]["levels"], names);
    assert_eq!(hostile["features"][3]["name"], names[3]);
    let mixed = as_json(&samples::mixed());
    let ids = json!([-7, 2.5, 1_i64 << 53, (1_i64 << 53) + 1, 10_i64.pow(18)]);
    assert_eq!(
        mixed["features"][2],
        json!({"name": "shop", "type": "ids", "levels": ids, "zero_is_missing": false})
    );
    assert_eq!(mixed["trees"][1][0]["threshold"], "Infinity");
}

#[test]
fn dot_draws_the_chosen_tree_to_the_chosen_depth() {
    let mixed = samples::mixed();
    assert!(export(&mixed, "dot", "").contains("day <= 20240103.5"));
    assert!(export(&mixed, "DOT", "Tree = 2").contains("town in {Oslo, Lima}"));
    assert!(
        export(&mixed, "dot", "tree=3").contains("{-7, 9007199254740993, 1000000000000000000}")
    );
    let edges = |options| {
        export(&samples::chain(9), "dot", options)
            .matches("->")
            .count()
    };
    assert_eq!(
        ["", "max_depth=None", "max_depth=2", "max_depth=0"].map(edges),
        [18, 18, 4, 0]
    );
}

#[test]
fn graphviz_shows_hostile_names_as_they_are() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, export(&samples::hostile(), "dot", "")).unwrap();
    let Ok(drawn) = Command::new("dot").arg("-Tjson").arg(file.path()).output() else {
        assert!(
            std::env::var("NO_SKIP").unwrap_or_default().is_empty(),
            "Graphviz is missing"
        );
        return eprintln!("SKIPPED the drawing of DOT: no Graphviz");
    };
    assert!(
        drawn.status.success(),
        "{}",
        String::from_utf8_lossy(&drawn.stderr)
    );
    let graph: Value = serde_json::from_slice(&drawn.stdout).unwrap();
    let nodes = graph["objects"].as_array().unwrap();
    assert_eq!(nodes.len(), 21);
    let steps = nodes
        .iter()
        .flat_map(|node| node["_ldraw_"].as_array().unwrap());
    let lines: Vec<&str> = steps.filter_map(|step| step["text"].as_str()).collect();
    for name in &samples::hostile_names()[..7] {
        assert!(
            lines.contains(&&*format!("{name} in {{{name}}}")),
            "{name} in {lines:?}"
        );
    }
    assert!(lines.iter().any(|line| line.starts_with(r"two\nlines\t")));
}

#[test]
fn the_report_has_its_parts_and_fetches_nothing() {
    let params = Params::parse("max_depth=7").unwrap();
    let page = format::export(
        &samples::mixed(),
        &params,
        "html",
        "tree=2 title='Q3 sales'",
    )
    .unwrap();
    let page = String::from_utf8(page).unwrap();
    for part in [
        "<h1>Q3 sales",
        "Validation",
        "<th>sales</th>",
        "max_depth</dt><dd>7",
        "in {Oslo, Lima}",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(
        ["src=", "href=", "url(", "@import", "<script"]
            .iter()
            .all(|link| !page.contains(link))
    );
}

#[test]
fn hostile_names_add_no_markup_to_the_report() {
    let params = Params::parse("categorical_features=['<script>']").unwrap();
    let options = "max_depth=none title='</title><script>'";
    let page = format::export(&samples::hostile(), &params, "html", options).unwrap();
    let page = String::from_utf8(page).unwrap();
    assert!(!page.contains("<script") && !page.contains("</script") && !page.contains('\u{1}'));
    for text in [
        "&lt;script&gt;alert(1)",
        "&amp;amp; &amp;#65;",
        "北京 🌲",
        "say &quot;hi&quot;",
    ] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn the_report_charts_losses_of_any_size() {
    let (nan, max) = (f64::NAN, f64::MAX);
    for ends in [
        [0.0, 0.0],
        [1e-24, 3e-25],
        [5e-324, 0.0],
        [max, -max],
        [1e200, 1e200],
        [nan, nan],
        [f64::INFINITY, 1.0],
    ] {
        let mut model = samples::chain(1);
        model.trees.push(model.trees[0].clone());
        model.history.train_score = ends.into();
        let page = export(&model, "html", "");
        assert!(
            page.contains(">Stage</div>") && page.len() < 30_000,
            "{ends:?}"
        );
    }
}

#[test]
fn json_has_the_history_of_each_metric() {
    let mut model = samples::chain(1);
    assert!(as_json(&model).get("metrics").is_none());
    model.history.metrics = vec![("mae".into(), vec![0.5])];
    assert_eq!(as_json(&model)["metrics"], json!([["mae", [0.5]]]));
}

#[test]
fn no_export_recurses_on_depth() {
    let deep = samples::chain(20_000);
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let exports = [
        ("json", ""),
        ("c", ""),
        ("dot", ""),
        ("html", "max_depth=none"),
    ];
    let all_there =
        move || exports.map(|(name, options)| export(&deep, name, options).contains("19999"));
    assert_eq!(
        small_stack.spawn(all_there).unwrap().join().unwrap(),
        [true; 4]
    );
}

#[test]
fn bad_options_say_what_is_allowed() {
    let failure = |name, options| {
        format::export(&samples::mixed(), &Params::default(), name, options).unwrap_err()
    };
    for (name, options, cause) in [
        ("dot", "tree=7", "below 7"),
        ("dot", "tree=-1", "below 7"),
        ("html", "max_depth=1.5", "whole number"),
        ("dot", "depth=2", "takes tree, max_depth"),
        ("json", "tree=0", "takes none"),
        ("gboost", "tree=0", "takes none"),
        ("c", "prefix='a;b'", "letters"),
        ("c", "prefix=9a", "letter first"),
    ] {
        assert!(
            matches!(failure(name, options), Error::Parameter(why) if why.contains(cause)),
            "{options}"
        );
    }
    assert!(matches!(failure("png", ""), Error::Argument(why) if why.contains("html")));
}
