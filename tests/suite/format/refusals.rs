//! Imports that cannot be reproduced, are damaged, or declare more than they hold.

use gboost::format;
use gboost::model::Levels;
use gboost::predict::Output;
use ndarray::Array2;

use super::fixtures::{bytes, reader, text};
use super::{predict_rows, refusal};

/// A fixture with the first `old` replaced.
fn edited(file: &str, old: &str, new: &str) -> String {
    let text = text(file);
    assert!(text.contains(old), "{file} lacks {old}");
    text.replacen(old, new, 1)
}

#[test]
fn what_cannot_be_reproduced_is_refused_by_name() {
    for file in [
        "linear_tree.txt",
        "reg_sqrt.txt",
        "gblinear.json",
        "hinge.json",
    ] {
        let message = refusal(reader(file), bytes(&format!("refused-{file}")));
        let name = file.split('.').next().unwrap();
        assert!(
            message.contains("cannot import") && message.contains(name),
            "{message}"
        );
    }
}

#[test]
fn the_wrong_kind_of_file_is_named() {
    assert!(
        refusal("lightgbm", bytes("xgboost-binary.json")).contains("not a LightGBM text model")
    );
    assert!(refusal("lightgbm", b"\xff\xfet\0r\0e\0e\0").contains("UTF-8"));
    assert!(refusal("xgboost", bytes("lightgbm-binary.txt")).contains("JSON or UBJSON"));
    assert!(refusal("xgboost", "{}").contains("learner"));
    let unknown = format::import("catboost", b"").unwrap_err();
    assert!(matches!(unknown, gboost::Error::Argument(why) if why.contains("lightgbm")));
}

#[test]
fn a_file_cut_short_is_refused() {
    for (file, whole) in [
        ("xgboost-pandas.json", None),
        ("xgboost-pandas.ubj", None),
        ("releases/xgboost-1.5.2-binary-stopped.deprecated", None),
        (
            "lightgbm-pandas.txt",
            text("lightgbm-pandas.txt").find("end of trees"),
        ),
    ] {
        let bytes = bytes(file);
        for len in (0..whole.unwrap_or(bytes.len())).step_by(7) {
            refusal(reader(file), &bytes[..len]);
        }
    }
    let pandas = bytes("lightgbm-pandas.txt");
    assert!(refusal("lightgbm", &pandas[..pandas.len() - 9]).contains("pandas_categorical"));
    assert!(refusal("lightgbm", &pandas[..pandas.len() - 999]).contains("end of parameters"));
}

#[test]
fn false_counts_and_broken_trees_are_refused() {
    let (lightgbm, xgboost) = ("lightgbm-regression.txt", "xgboost-regression.json");
    for (file, old, new, cause) in [
        (
            lightgbm,
            "num_leaves=",
            "num_leaves=99999999999",
            "leaf_value",
        ),
        (lightgbm, "num_cat=", "num_cat=99999999", "cat_boundaries"),
        (
            lightgbm,
            "max_feature_idx=",
            "max_feature_idx=99999999999",
            "max_feature_idx",
        ),
        (
            lightgbm,
            "per_iteration=",
            "per_iteration=99999999999",
            "whole rounds",
        ),
        (
            lightgbm,
            "per_iteration=1",
            "per_iteration=0",
            "whole rounds",
        ),
        (
            lightgbm,
            "per_iteration=1",
            "per_iteration=3\nobjective=binary",
            "repeated",
        ),
        (
            lightgbm,
            "split_feature=",
            "split_feature=77",
            "splits on feature",
        ),
        (lightgbm, "left_child=", "left_child=77", "out of range"),
        (
            lightgbm,
            "leaf_value=",
            "leaf_value=0,",
            "leaf_value cannot hold",
        ),
        (lightgbm, "tree_sizes=", "tree_sizes=1 ", "tree_sizes"),
        (lightgbm, "version=v4", "version=v5", "v5"),
        (
            xgboost,
            r#""num_class":"0""#,
            r#""num_class":"99999999999""#,
            "whole rounds",
        ),
        (
            xgboost,
            r#""5","num_target"#,
            r#""2000000000","num_target"#,
            "limit",
        ),
        (
            xgboost,
            r#""left_children":[1"#,
            r#""left_children":[0"#,
            "cycle",
        ),
        (
            xgboost,
            r#""left_children":["#,
            r#""left_children":[1,"#,
            "differ in length",
        ),
        (
            xgboost,
            r#""categories_sizes":["#,
            r#""categories_sizes":[9999999999"#,
            "differ in length",
        ),
        (
            xgboost,
            r#""tree_info":[0"#,
            r#""tree_info":[1"#,
            "tree_info",
        ),
        (
            xgboost,
            r#""base_score":"["#,
            r#""base_score":"[1,"#,
            "base_score",
        ),
    ] {
        let message = refusal(reader(file), edited(file, old, new));
        assert!(message.contains(cause), "{new}: {message}");
    }
}

#[test]
fn deep_or_overcounted_documents_are_refused() {
    let deep = "[".repeat(1_000_000);
    refusal("xgboost", format!("{{\"x\":{deep}"));
    assert!(refusal("xgboost", format!("{{i\x01x{deep}")).contains("deeper"));
    refusal("xgboost", b"{i\x01x[$d#L\x7f\xff\xff\xff\xff\xff\xff\xff}");
    refusal("xgboost", b"{i\x01x[$Z#i\x01}");
    refusal(
        "lightgbm",
        edited("lightgbm-binary.txt", ":null", &format!(":{deep}")),
    );
}

#[test]
fn a_huge_category_costs_one_entry() {
    let file = edited(
        "xgboost-binary.json",
        r#""categories":["#,
        r#""categories":[1600000"#,
    );
    let (model, _) = format::import("xgboost", file.as_bytes()).unwrap();
    assert!(matches!(
        model.schema.features[3].levels().cloned(),
        Some(Levels::Codes(1_600_000..))
    ));
    assert!(super::native_bytes(&model).len() < file.len());
    assert!(predict_rows(&model, &Array2::zeros((1, 5)), Output::Raw)[0].is_finite());
}

#[test]
fn levels_that_fit_two_columns_are_refused_with_a_remedy() {
    // The column "flag" now looks just like its neighbour, the ordered "size".
    let unsure = edited("lightgbm-pandas.txt", " [0:1] ", " [0:3] ");
    assert!(refusal("lightgbm", &unsure).contains("remove the file's pandas_categorical line"));
    let (without, _) = unsure.split_once("pandas_categorical").unwrap();
    let (model, _) = format::import("lightgbm", without.as_bytes()).unwrap();
    assert!(matches!(
        model.schema.features[1].levels().cloned(),
        Some(Levels::Codes(_))
    ));
}

#[test]
fn any_number_made_extreme_is_refused_or_scores() {
    let extremes = [
        "0",
        "-1",
        "1",
        "2147483647",
        "4294967295",
        "18446744073709551615",
        "1e308",
        "NaN",
    ];
    let (mut accepted, mut refused) = (0, 0);
    for file in [
        "lightgbm-pandas.txt",
        "lightgbm-binary.txt",
        "xgboost-pandas.json",
        "releases/xgboost-2.0.3-vector.json",
        "releases/xgboost-3.2.0-vector.json",
    ] {
        let text = text(file);
        let numbers = text.split(|c: char| !(c.is_ascii_digit() || "-.E".contains(c)));
        for (turn, number) in numbers
            .filter(|word| word.parse::<f64>().is_ok())
            .enumerate()
        {
            let at = number.as_ptr().addr() - text.as_ptr().addr();
            // A few for each number, in turn, keep the test quick.
            for extreme in extremes
                .iter()
                .cycle()
                .skip(3 * turn % extremes.len())
                .take(3)
            {
                let changed = [&text[..at], extreme, &text[at + number.len()..]].concat();
                let Ok((model, _)) = format::import(reader(file), changed.as_bytes()) else {
                    refused += 1;
                    continue;
                };
                let x = Array2::ones((2, model.schema.features.len()));
                assert!(!predict_rows(&model, &x, Output::Raw)[0].is_nan());
                accepted += 1;
            }
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted} and {refused}");
}

#[test]
fn any_word_of_a_binary_file_made_extreme_is_refused_or_scores() {
    let whole = bytes("releases/xgboost-3.0.5-binary-dart.deprecated");
    let (mut accepted, mut refused) = (0, 0);
    for (at, extreme) in (0..whole.len() - 4).zip([1, i32::MAX, -1, 0, 3].iter().cycle()) {
        let mut changed = whole.clone();
        changed[at..at + 4].copy_from_slice(&extreme.to_le_bytes());
        match format::import("xgboost", &changed) {
            Ok((model, _)) if model.schema.features.len() == 2 => {
                assert!(!predict_rows(&model, &Array2::ones((1, 2)), Output::Raw)[0].is_nan());
                accepted += 1;
            }
            Ok(_) => {}
            Err(_) => refused += 1,
        }
    }
    assert!(accepted > 200 && refused > 200, "{accepted} and {refused}");
}

#[test]
fn nesting_in_any_place_is_refused_on_a_small_stack() {
    let deep = "[".repeat(100_000);
    let in_json = |file, key: &str| edited(file, key, &format!("{key}{deep}"));
    let files = [
        ("xgboost", format!("{{i\x01x{deep}")),
        (
            "xgboost",
            format!("{{i\x07learner{{i\x01x{}", "{i\x01x".repeat(999)),
        ),
        (
            "xgboost",
            in_json("xgboost-pandas.json", "\"default_left\":"),
        ),
        (
            "xgboost",
            in_json("xgboost-pandas.json", "\"base_weights\":"),
        ),
        (
            "xgboost",
            in_json("releases/xgboost-1.2.1-names.json", "\\\"classes_\\\":"),
        ),
        (
            "lightgbm",
            in_json("lightgbm-pandas.txt", "pandas_categorical:"),
        ),
    ];
    let refuse_all = move || files.map(|(reader, file)| refusal(reader, file));
    let thread = std::thread::Builder::new().stack_size(64 << 10);
    let messages = thread.spawn(refuse_all).unwrap().join().unwrap();
    assert!(messages[1].contains("deeper"), "{}", messages[1]);
}

#[test]
fn short_bit_sets_cannot_ask_for_endless_levels() {
    let tree = r#"{"tree_param":{},"left_children":[1,-1,-1],"right_children":[2,-1,-1],
        "split_indices":[0,0,0],"split_conditions":[0,1,2],"default_left":[0,0,0],
        "loss_changes":[1,0,0],"sum_hessian":[2,1,1],"split_type":[1,0,0],"categories_nodes":[0],
        "categories_segments":[0],"categories_sizes":[1],"categories":[16000000]}"#;
    let file = format!(
        r#"{{"version":[1,6,0],"learner":{{"objective":{{"name":"reg:squarederror"}},
        "learner_model_param":{{"base_score":"0","num_class":"0","num_feature":"1"}},
        "gradient_booster":{{"name":"gbtree","model":{{"tree_info":[0,0],"trees":[{tree},{tree}]}}}}}}}}"#
    );
    assert!(refusal("xgboost", file).contains("levels in all"));
}
