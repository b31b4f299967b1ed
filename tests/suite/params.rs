//! Parameter strings: the grammar, the ranges, the messages and the docs page.

use gboost::model::{Classes, Feature, Levels, Schema};
use gboost::params::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: &str) -> Params {
    Params::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn assert_says<T: std::fmt::Debug>(result: gboost::Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert!(
        matches!(&error, gboost::Error::Parameter(text) if text.contains(words) && text.len() < 512),
        "{error}"
    );
}

#[test]
fn every_way_of_writing_gives_the_same_parameters() {
    let clean =
        parse("loss=absolute_error n_estimators=100000 max_depth=none monotonic_cst=[1,0,-1]");
    assert_eq!(
        (clean.loss, clean.n_estimators, clean.max_depth),
        (Loss::AbsoluteError, 100_000, None)
    );
    assert_eq!(clean.monotonic_cst, MonotonicCst::Each(vec![1, 0, -1]));
    for text in [
        "loss=' lad ', n_estimators=100_000, max_depth=None, monotonic_cst=(1, 0, -1,),",
        "\u{feff}LOSS = LAD # robust\r\nN_Estimators\t= 1e+05;\r\n\r\nmax_depth=NULL#\rmonotonic_cst=[ +1 0 -1 ]",
        "{'loss': np.str_('lad'), 'n_estimators': np.int64(100000), 'max_depth': None, 'monotonic_cst': array([1, 0, -1], dtype=int8)}",
        r#"{"loss": "l\u0061d", "n_estimators": 100000.0, "max_depth": null, "monotonic_cst": "[1, 0, -1]"}"#,
        "loss=‘lad’\u{a0}n_estimators='100000' max_depth=\"none\" monotonic_cst=range(1, -2, -1)",
    ] {
        assert_eq!(parse(text), clean, "{text}");
    }
}

#[test]
fn the_defaults_are_scikit_learns() {
    // GradientBoostingRegressor().get_params() in scikit-learn 1.10.
    let theirs = "{'alpha': 0.9, 'ccp_alpha': 0.0, 'criterion': 'deprecated', 'init': None,
        'learning_rate': 0.1, 'loss': 'squared_error', 'max_depth': 3, 'max_features': None,
        'max_leaf_nodes': None, 'min_impurity_decrease': 0.0, 'min_samples_leaf': 1,
        'min_samples_split': 2, 'min_weight_fraction_leaf': 0.0, 'n_estimators': 100,
        'n_iter_no_change': None, 'random_state': None, 'subsample': 1.0, 'tol': 0.0001,
        'validation_fraction': 0.1, 'verbose': 0, 'warm_start': False}";
    assert_eq!(parse(theirs).to_string(), Params::default().to_string());
}

#[test]
fn a_decimal_point_makes_a_fraction() {
    assert_eq!(parse("max_features=1").max_features, MaxFeatures::Count(1));
    assert_eq!(
        parse("max_features=1.").max_features,
        MaxFeatures::Fraction(1.0)
    );
    assert_eq!(
        parse("max_features=np.float64(1)").max_features,
        MaxFeatures::Fraction(1.0)
    );
    assert_eq!(
        parse("min_samples_leaf=1e2").min_samples_leaf,
        Amount::Count(100)
    );
    assert_eq!(
        parse("min_samples_leaf=1e-2").min_samples_leaf,
        Amount::Fraction(0.01)
    );
}

#[test]
fn mistakes_are_named() {
    for (text, words) in [
        ("learnig_rate=1", "did you mean 'learning_rate'"),
        ("num_leaves=31", "'max_leaf_nodes'"),
        ("Colsample_ByTree=1", "'max_features_per_tree'"),
        (
            "max_depth=3 MAX_DEPTH=3",
            "max_depth is given more than once",
        ),
        ("learning_rate=0,1", "stray '1' after learning_rate=0"),
        ("max_depth= alpha=0.5", "max_depth: expected a value"),
        ("max_depth", "stray 'max_depth'"),
        ("loss='huber", "no closing quote"),
        ("monotonic_cst=[1, 0", "expected ']'"),
        ("init=DummyRegressor()", "cannot evaluate DummyRegressor"),
        (
            "loss=hinge",
            "loss=hinge is not allowed: expected one of squared_error (ls)",
        ),
        ("subsample=0", "(0, 1]"),
        ("learning_rate=nan", "[0, inf)"),
        ("learning_rate=1e999", "[0, inf)"),
        ("n_estimators=2.5", "whole number"),
        ("n_estimators=1e30", "whole number"),
        ("min_samples_leaf=1.0", "(0, 1)"),
        ("min_samples_split=1", "2 or more"),
        ("max_bins=256", "2 to 255"),
        ("random_state=-1", "random_state=-1"),
        ("n_jobs=0", "n_jobs=0"),
        ("monotonic_cst=[2]", "1, 0 or -1"),
        ("interaction_cst=[0, 1]", "list of lists"),
        ("categorical_features=[true, 1]", "categorical_features"),
        ("class_weight={0: -1}", "class_weight"),
    ] {
        assert_says(Params::parse(text), words);
    }
    assert_says(
        Params {
            subsample: f64::NAN,
            ..Params::default()
        }
        .validate(),
        "subsample",
    );
}

fn advice(name: &str) -> String {
    let message = Params::parse(&format!("{name}=1")).unwrap_err().to_string();
    message.split_once("; ").unwrap().1.to_owned()
}

#[test]
fn the_hint_for_num_leaves_lifts_the_depth_too() {
    for name in ["num_leaves", "max_leaves", "num_leafes"] {
        let advice = advice(name);
        assert!(
            advice.contains("'max_leaf_nodes' with max_depth=none"),
            "{advice}"
        );
    }
}

#[test]
fn a_name_with_no_counterpart_gets_no_false_hint() {
    let names = "linear_tree boosting_type booster linear_lambda min_data_in_bin min_data_per_group
        max_bin_by_feature max_drop drop_rate drop_seed rate_drop top_rate other_rate top_k cat_l2
        cat_smooth max_cat_to_onehot bagging_seed data_seed extra_seed objective_seed metric_freq
        feature_fraction_seed pos_bagging_fraction neg_bagging_fraction bagging_temperature
        monotone_penalty monotone_constraints_method num_parallel_tree num_machines num_gpu
        num_class tree_learner device device_type task_type sampling_method path_smooth sigmoid
        random_strength subsample_for_bin feature_weights feature_types lambda_bias label_gain
        weight task data valid missing refit_decay_rate importance_type min_impurity";
    for name in names.split_whitespace() {
        let advice = advice(name);
        let ours = PARAMETERS.iter().map(|known| format!("'{}'", known.name));
        let named: Vec<_> = ours.filter(|ours| advice.contains(ours)).collect();
        assert!(
            named.is_empty() && !advice.contains("mean"),
            "{name}: {advice}"
        );
    }
}

#[test]
fn a_slip_or_an_abbreviation_gets_our_name() {
    for (name, ours) in [
        ("estimators", "n_estimators"),
        ("maxdepth", "max_depth"),
        ("max.depth", "max_depth"),
        ("min_sample_leaf", "min_samples_leaf"),
        ("l2_regularisation", "l2_regularization"),
        ("njobs", "n_jobs"),
        ("lose", "loss"),
        ("monotonic", "monotonic_cst"),
    ] {
        assert_eq!(advice(name), format!("did you mean '{ours}'?"));
    }
}

#[test]
fn a_hint_gives_the_value_where_ours_differs() {
    for (name, setting) in [
        ("is_unbalance", "class_weight=balanced"),
        ("scale_pos_weight", "class_weight={1: 5}"),
        ("extra_trees", "random_cuts=1"),
        ("base_score", "init=zero"),
    ] {
        assert!(advice(name).contains(setting), "{name}");
        assert_ne!(parse(setting).to_string(), Params::default().to_string());
    }
}

#[test]
fn limits_are_enforced() {
    assert_says(
        Params::parse(&" ".repeat(MAX_TEXT_BYTES + 1)),
        "the limit is",
    );
    assert_says(
        Params::parse(&format!("a={}", "[".repeat(100_000))),
        "nested too deeply",
    );
    assert_says(Params::parse("a=range(2000000000)"), "too many values");
    assert_says(
        Params::parse(&format!("{}=1", "é".repeat(100_000))),
        "unknown parameter",
    );
}

#[test]
fn an_update_is_all_or_nothing() {
    let mut params = parse("max_depth=5 alpha=0.5");
    assert!(params.update("max_depth=7 subsample=2").is_err());
    params.update("alpha=0.9").unwrap();
    assert_eq!(params.given_text(), "alpha=0.9 max_depth=5");
}

#[test]
fn what_is_set_survives_printing_and_saving() {
    let params = parse("preset=auto max_depth=3 n_jobs=2 warm_start=True");
    assert_eq!(parse(&params.to_string()), params);
    assert!(params.is_set("max_depth") && !params.is_set("learning_rate"));
    assert_eq!(params.saved_text(), "max_depth=3 preset=auto");
}

#[test]
fn constraints_resolve_against_the_features() {
    let mut features = vec![Feature::default(); 4];
    features[3].kind = gboost::model::Kind::Categorical(Levels::Codes(2));
    let schema = Schema {
        features,
        names: ["age", "pay", "rooms", "city"].map(String::from).into(),
        ..Schema::default()
    };
    let signs = |value| parse(&format!("monotonic_cst={value}")).monotone_signs(&schema);
    assert_eq!(signs("{'pay': -1, 0: 1}").unwrap(), [1, -1, 0, 0]);
    assert!(signs("[0, 0, 0, 0]").unwrap().is_empty());
    assert_says(signs("[1, 0]"), "2 entries, but there are 4");
    assert_says(signs("{city: 1}"), "'city', which is categorical");
    assert_says(signs("{room: 1}"), "did you mean 'rooms'");
    assert_says(signs("{age: 1, 0: -1}"), "more than once");

    let groups = |value| parse(&format!("interaction_cst={value}")).interaction_groups(&schema);
    assert_eq!(
        groups("[{2, 0}, ('age',)]"),
        Ok(Some(Interactions::Groups(vec![
            vec![0, 2],
            vec![0],
            vec![1, 3]
        ])))
    );
    assert_eq!(groups("Pairwise"), Ok(Some(Interactions::AtMost(2))));
    assert_says(groups("[[4]]"), "interaction_cst lists feature 4");

    let masked = parse("categorical_features=[False  True np.True_ false]");
    let mask = parse(&masked.to_string()).categorical_features;
    assert_eq!(mask.among(4).unwrap(), [1, 2].map(FeatureRef::Index));
}

#[test]
fn class_weights_resolve_against_the_classes() {
    let classes = Classes {
        labels: vec![0.0, 1.0],
        names: vec!["no".into(), "yes".into()],
    };
    let weights =
        |value| parse(&format!("class_weight={value}")).class_weights(&classes, &[6.0, 2.0]);
    assert_eq!(weights("balanced"), Ok(Some(vec![8.0 / 12.0, 2.0])));
    for value in [
        "{1: 5}",
        "{'yes': '5'}",
        "{\"1\": 5}",
        "{True: 5}",
        "{0: 1, 1.0: 5, 7: 2}",
    ] {
        assert_eq!(weights(value), Ok(Some(vec![1.0, 5.0])), "{value}");
    }
    assert_says(weights("{2: 5}"), "lists class 2");
}

#[test]
fn the_docs_page_shows_the_table() {
    const HEAD: &str = "| name | default | values | meaning |\n|---|---|---|---|\n";
    let row = |p: &Parameter| {
        format!(
            "| `{}` | `{}` | {} | {} |\n",
            p.name,
            p.default(),
            p.allowed(),
            p.help()
        )
    };
    let table: String = PARAMETERS.iter().map(row).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/parameters.md");
    let page = std::fs::read_to_string(path).unwrap().replace('\r', "");
    let (before, rest) = page.split_once(HEAD).unwrap();
    let expected = format!(
        "{before}{HEAD}{table}{}",
        &rest[rest.find("\n#").unwrap()..]
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    } else {
        assert!(
            page == expected,
            "docs/parameters.md is stale: run UPDATE_DOCS=1 cargo test docs_page"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn printed_parameters_parse_back(name in "(?s).{0,6}|none|inf|1e3|[a'\"\\\\ #]{1,4}", rate in 0.0..f64::MAX, share in 1e-300..=1.0_f64, seed: u64) {
        let params = Params {
            learning_rate: rate,
            max_features: MaxFeatures::Fraction(share),
            random_state: seed,
            categorical_features: Categorical { listed: vec![FeatureRef::Name(name.clone()), FeatureRef::Index(2)], mask_len: None },
            class_weight: ClassWeight::Listed(vec![(Value::Text(name), share)]),
            ..Params::default()
        };
        let back = parse(&params.to_string());
        prop_assert_eq!(Params { given: params.given, ..back }, params);
    }
}
