use super::*;
use gboost::hooks::{Flow, LossQuery};
use gboost::select::{self, Folds, Results, SearchHooks, SearchOptions};
use gboost::{Error, Result};
use std::sync::Mutex;

fn search_with(
    base: &str,
    data: &Dataset<'_>,
    grid: &str,
    options: &str,
    mut hooks: SearchHooks<'_>,
) -> Result<Results> {
    select::search(
        &base.parse()?,
        data,
        grid,
        &SearchOptions::parse(options)?,
        None,
        &mut hooks,
    )
}

fn search(base: &str, data: &Dataset<'_>, grid: &str, options: &str) -> Result<Results> {
    search_with(base, data, grid, options, SearchHooks::default())
}

fn names(results: &Results) -> Vec<&str> {
    results
        .candidates
        .iter()
        .map(|one| one.params.as_str())
        .collect()
}

#[test]
fn scores_equal_those_of_separate_fits() {
    let grid = "[{n_estimators: [6, 2], subsample: [0.7, 1], max_depth: [1, 3]},
        {n_estimators: [3, 5], tree_method: exact, l2_regularization: [4, 16], max_features: 2},
        {n_estimators: [2, 9], n_iter_no_change: 2, learning_rate: 0.9, random_state: [1, 2]},
        {n_estimators: [2, 4], preset: auto}]";
    let table = Table::new(120, 1);
    for (loss, metric) in [
        ("huber", "r2"),
        ("multiclass", "f1_macro"),
        ("log_loss", "log_loss"),
        ("lambdarank", "ndcg@4"),
    ] {
        let (mut data, base) = (table.for_loss(loss), loss_params(loss));
        fill(&mut data, Field::Weight, |row| (row % 4) as f64);
        let options = format!("cv=3 scoring={metric}");
        let results = search(&base, &data, grid, &options).unwrap();
        assert_eq!(results.candidates.len(), 18);
        assert_eq!(
            results.candidates,
            search(&format!("{base} n_jobs=1"), &data, grid, &options)
                .unwrap()
                .candidates
        );
        let folds = Folds::new(&data, &SearchOptions::parse(&options).unwrap().split).unwrap();
        for fold in 0..3 {
            let [train, test] = folds.split(&data, fold as i32).unwrap();
            for one in &results.candidates {
                let model = fit(&format!("{base} {}", one.params), &train, None);
                let expected = (score(&model, &train, metric), score(&model, &test, metric));
                assert_eq!(
                    (one.train_scores[fold], one.test_scores[fold]),
                    expected,
                    "{loss} {}",
                    one.params
                );
            }
        }
    }
}

/// Level 0 is common, the next 60 have about three rows, and the rest about one.
fn with_many_levels(rows: usize) -> Table {
    let mut table = Table::new(rows, 7);
    for (row, y) in table.x.outer_iter_mut().zip(&mut table.y) {
        let level = &mut row.into_slice().unwrap()[0];
        *level = (level.powi(3) * 150.0).floor();
        *y += *level % 3.0;
    }
    table
}

#[test]
fn folds_take_their_levels_from_their_own_rows() {
    let table = with_many_levels(400);
    let data = table.labelled(|y| y);
    for extra in ["", "subsample=0.7 n_iter_no_change=3", "max_split_levels=2"] {
        let base = format!("categorical_features=[0] n_estimators=8 {extra}");
        let results = search(&base, &data, "", "cv=4").unwrap();
        let folds = Folds::new(&data, &SearchOptions::parse("cv=4").unwrap().split).unwrap();
        for fold in 0..4 {
            let [train, test] = folds.split(&data, fold).unwrap();
            let alone = score(&fit(&base, &train, None), &test, "r2");
            assert_eq!(
                results.candidates[0].test_scores[fold as usize], alone,
                "{extra}"
            );
        }
    }
}

#[test]
fn shared_bin_edges_owe_nothing_to_the_labels_of_a_folds_test_rows() {
    let table = Table::new(600, 8);
    let folds: Vec<i32> = (0..600).map(|row| if row < 200 { 0 } else { -1 }).collect();
    let train_score = |flip: bool| {
        let mut data = table.for_loss("log_loss");
        fill(&mut data, Field::Label, |row| {
            f64::from((table.y[row] > 2.6) != (flip && row < 200))
        });
        let base =
            "loss=log_loss class_weight=balanced tree_method=hist max_bins=16 n_estimators=5"
                .parse()
                .unwrap();
        let (options, folds) = (
            SearchOptions::parse("scoring=log_loss").unwrap(),
            Folds::given(&data, &folds).unwrap(),
        );
        let results = select::search(
            &base,
            &data,
            "",
            &options,
            Some(&folds),
            &mut SearchHooks::default(),
        );
        results.unwrap().candidates[0].train_scores[0]
    };
    assert_eq!(train_score(false), train_score(true));
}

#[test]
fn with_no_scoring_a_search_is_ranked_by_the_loss_unless_that_is_squared_error() {
    let table = Table::new(60, 9);
    for (loss, metric) in [
        ("poisson", "loss"),
        ("quantile", "loss"),
        ("squared_error", "r2"),
        ("log_loss", "accuracy"),
    ] {
        let base = format!("loss={loss} n_estimators=3");
        let scores = |options| {
            search(&base, &table.for_loss(loss), "", options)
                .unwrap()
                .candidates
        };
        assert_eq!(
            scores(""),
            scores(format!("scoring={metric}").leak()),
            "{loss}"
        );
    }
}

#[test]
fn the_huber_metric_has_the_delta_of_a_fit() {
    let x = Array2::<f64>::zeros((100, 1));
    let mut data = Dataset::from_view(x.view()).unwrap();
    fill(
        &mut data,
        Field::Label,
        |row| if row < 5 { 1000.0 } else { 0.0 },
    );
    let model = fit("loss=huber n_estimators=1 learning_rate=0", &data, None);
    assert_eq!(model.numbers("train_score").unwrap()[0], 25_000.0);
    assert_eq!(score(&model, &data, "huber"), 25_000.0);
}

#[test]
fn candidates_are_ranked_in_the_metrics_direction() {
    let table = Table::new(100, 2);
    let data = table.labelled(|y| y);
    for metric in ["mse", "neg_mean_squared_error", "r2"] {
        let grid = "learning_rate=[0.001, -1, 0.1, 0.1]";
        let results = search("n_estimators=20", &data, grid, &format!("scoring={metric}")).unwrap();
        assert_eq!((&results.ranks[..], results.best), (&[3, 4, 1, 1][..], 2));
        assert!(
            results
                .text("error", 1)
                .unwrap()
                .contains("learning_rate=-1 is not allowed")
        );
        assert!(results.get("mean_test_score").unwrap()[1].is_nan());
        assert_eq!(results.best_params.n_estimators, 20);
    }
    let error = search(
        "loss=gamma",
        &table.labelled(|y| -y),
        "max_depth=[1, 2]",
        "",
    )
    .unwrap_err();
    assert!(matches!(error, Error::Data(_)));
}

#[test]
fn grids_are_read_as_people_write_them() {
    let table = Table::new(10, 3);
    let data = table.labelled(|y| y);
    let run = |grid, options| search("", &data, grid, &format!("cv=2 {options}"));
    let expected = [
        "max_depth=1 n_estimators=2",
        "max_depth=1 n_estimators=4",
        "max_depth=none n_estimators=2",
        "max_depth=none n_estimators=4",
    ];
    for grid in [
        "n_estimators=[2, 4] max_depth=[1, none]",
        "\u{feff}{'n_estimators': range(2, 5, 2),\r\n 'MAX_DEPTH': (1, None),}",
        "[{\"max_depth\": [1], \"n_estimators\": [2, 4]}, {\"max_depth\": [null], \"n_estimators\": [2, 4]}]",
    ] {
        assert_eq!(names(&run(grid, "").unwrap()), expected);
    }
    for (grid, options, words) in [
        ("max_dept=[1]", "", "did you mean 'max_depth'"),
        ("max_depth=[]", "", "empty"),
        ("monotonic_cst=[1, 0, 0, 0]", "", "list of lists"),
        ("subsample=uniform(0.5, 1)", "", "n_iter"),
        ("subsample=uniform(0.6, 0.4)", "n_iter=2", "low below high"),
        (
            "max_depth=range(1, 1000) n_estimators=range(1, 1000)",
            "",
            "the limit is 100000",
        ),
        ("[1, 2]", "", "dicts"),
        ("loss=[ls, lad]", "scoring=loss", "differ in loss"),
        ("alpha=[0.1, 0.5]", "scoring=quantile", "differ in alpha"),
        (
            "scoring=accuracy",
            "scoring=r2",
            "scoring=accuracy is for classes",
        ),
        ("", "scorin=r2", "did you mean 'scoring'"),
        ("", "test_size=0.5", "not both"),
        ("", "scoring=accuracy", "not a classifier"),
    ] {
        let message = run(grid, options).unwrap_err().to_string();
        assert!(message.contains(words), "{grid} {options}: {message}");
    }
}

#[test]
fn a_random_search_draws_within_its_ranges() {
    let table = Table::new(10, 4);
    let data = table.labelled(|y| y);
    let draw = |grid, options| {
        let results = search("n_estimators=1", &data, grid, &format!("cv=2 {options}")).unwrap();
        names(&results)
            .iter()
            .map(|name| name.parse().unwrap())
            .collect::<Vec<gboost::Params>>()
    };
    let ranges =
        "learning_rate=loguniform(0.0001, 1) subsample=uniform(0.5, 1) max_depth=randint(1, 4)";
    let drawn = draw(ranges, "n_iter=200");
    let share = |test: &dyn Fn(&gboost::Params) -> bool| {
        drawn.iter().filter(|one| test(one)).count() as f64 / 200.0
    };
    assert_eq!(
        share(&|p| p.learning_rate >= 1e-4 && p.subsample >= 0.5 && p.max_depth < Some(4)),
        1.0
    );
    assert!((share(&|p| p.learning_rate < 0.01) - 0.5).abs() < 0.12);
    assert!((share(&|p| p.subsample < 0.75) - 0.5).abs() < 0.12);
    assert!((share(&|p| p.max_depth == Some(3)) - 0.33).abs() < 0.12);
    assert_ne!(drawn[..3], draw(ranges, "n_iter=3 random_state=1"));

    let mut depths: Vec<_> = draw("max_depth=range(1, 10)", "n_iter=8")
        .iter()
        .map(|p| p.max_depth)
        .collect();
    depths.sort();
    depths.dedup();
    assert_eq!(depths.len(), 8);
    assert_eq!(draw("max_depth=range(1, 10)", "n_iter=50").len(), 9);
}

#[test]
fn progress_comes_on_the_callers_thread_and_can_stop_or_cancel() {
    let table = Table::new(300, 5);
    let data = table.labelled(|y| y);
    let caller = std::thread::current().id();
    let run = |grid, answer: &(dyn Fn(usize) -> Flow + Sync)| {
        let seen = Mutex::new(Vec::new());
        let progress = |done, total| {
            assert_eq!(std::thread::current().id(), caller);
            seen.lock().unwrap().push((done, total));
            answer(done)
        };
        let hooks = SearchHooks {
            progress: Some(&progress),
            ..Default::default()
        };
        (
            search_with("n_estimators=5", &data, grid, "test_size=0.5", hooks),
            seen.into_inner().unwrap(),
        )
    };
    let (_, seen) = run("random_state=range(20)", &|_| Flow::Continue);
    assert!(seen.is_sorted() && seen.ends_with(&[(20, 20)]));
    let long = "random_state=range(20000)";
    assert_eq!(run(long, &|_| Flow::Cancel).0, Err(Error::Cancelled));
    let stopped = run(long, &|_| Flow::Stop).0.unwrap();
    assert!(stopped.candidates.iter().any(|one| {
        one.error
            .as_ref()
            .is_some_and(|why| why.to_string().contains("stopped"))
    }));
}

#[test]
fn a_custom_loss_sees_the_callers_own_rows() {
    let table = Table::new(60, 6);
    let data = table.labelled(|y| y);
    let mut squared = |query: LossQuery<'_>| {
        (0..60).for_each(|row| query.gradient[row] = query.raw[row] - table.y[row]);
        Ok(())
    };
    let hooks = SearchHooks {
        loss: Some(&mut squared),
        ..Default::default()
    };
    let custom = search_with(
        "loss=custom init=zero",
        &data,
        "n_estimators=[3, 9]",
        "",
        hooks,
    )
    .unwrap();
    let built_in = search("init=zero", &data, "n_estimators=[3, 9]", "").unwrap();
    let [a, b] = [custom, built_in].map(|results| results.get("test_scores").unwrap());
    assert!(
        a.iter().zip(&b).all(|(&a, &b)| is_near(a, b)),
        "{a:?} {b:?}"
    );
}
