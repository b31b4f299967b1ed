use super::*;
use gboost::hooks::{Flow, Hooks, LossQuery, Progress};
use gboost::model::{Rule, Tree};
use gboost::ndarray::{Array2, Axis};
use gboost::{Error, Output};

fn auto(params: &str, train: &Dataset<'_>) -> Estimator {
    fit(&format!("preset=auto {params}"), train, None)
}

fn depth(tree: &Tree, node: u32) -> usize {
    let split = tree.nodes[node as usize].split.as_ref();
    split.map_or(0, |split| {
        1 + split
            .children
            .map(|child| depth(tree, child))
            .into_iter()
            .max()
            .unwrap()
    })
}

#[test]
fn every_loss_does_better_than_with_the_defaults() {
    let (first, second) = (Table::new(160, 1), Table::new(2000, 2));
    for loss in LOSSES {
        let (train, test, params) = (
            first.for_loss(loss),
            second.for_loss(loss),
            loss_params(loss),
        );
        let [chosen, usual] = [auto(&params, &train), fit(&params, &train, None)]
            .map(|model| score(&model, &test, "loss"));
        assert!(chosen < usual, "{loss}: {chosen} is not below {usual}");
    }
}

#[test]
fn an_amount_is_followed_into_a_long_tail() {
    // A Pareto feature: its 8 largest values would share a bin of equal count.
    let x = Array2::from_shape_fn((2000, 1), |(row, _)| (2000.0 / (row + 1) as f64).sqrt());
    let mut data = Dataset::from_view(x.view()).unwrap();
    fill(&mut data, Field::Label, |row| x[(row, 0)]);
    // Predicting their mean for those 8 would leave a mean squared error of 0.33.
    let error = score(&auto("max_depth=2", &data), &data, "mse");
    assert!(error < 0.3, "{error}");
}

#[test]
fn five_rows_are_enough() {
    let x = Array2::from_shape_fn((5, 1), |(row, _)| row as f64);
    let cases: [(&str, [f64; 5]); 6] = [
        ("squared_error", [1.0, 2.0, 3.0, 4.0, 5.0]),
        ("squared_error", [3.0; 5]),
        ("poisson", [0.0, 0.0, 0.0, 0.0, 4.0]),
        ("log_loss", [0.0, 0.0, 1.0, 1.0, 1.0]),
        ("log_loss", [0.0, 0.0, 0.0, 0.0, 1.0]),
        ("log_loss", [1.0, 2.0, 3.0, 4.0, 5.0]),
    ];
    for (loss, labels) in cases {
        let mut data = Dataset::from_view(x.view()).unwrap();
        data.set(Field::Label, &labels).unwrap();
        let predicted = auto(&loss_params(loss), &data)
            .predict(&data, Output::Value)
            .unwrap();
        assert!(
            predicted
                .iter()
                .zip(labels)
                .all(|(a, b)| (a - b).abs() < 0.5),
            "{loss}: {predicted}"
        );
    }
}

#[test]
fn a_class_of_one_row_and_a_single_group_are_fitted() {
    let table = Table::new(100, 3);
    let mut data = table.for_loss("log_loss");
    fill(&mut data, Field::Label, |row| {
        if row == 7 {
            9.0
        } else {
            f64::from(table.y[row] > 2.0)
        }
    });
    assert_eq!(
        auto("loss=log_loss", &data).width(Output::Probability, 0),
        Ok(3)
    );
    fill(&mut data, Field::Group, |_| 1.0);
    assert!(score(&auto("loss=log_loss", &data), &data, "accuracy") > 0.8);
}

#[test]
fn what_the_caller_set_is_honoured() {
    let table = Table::new(150, 4);
    let data = table.labelled(|y| y);
    assert_eq!(auto("n_estimators=7", &data).model().unwrap().stages(), 7);
    let trees = |params| auto(params, &data).model().unwrap().trees.clone();
    assert!(trees("max_depth=1").iter().all(|tree| depth(tree, 0) <= 1));
    assert!(
        trees("max_leaf_nodes=3")
            .iter()
            .all(|tree| tree.nodes.len() <= 5)
    );
    assert!(
        trees("min_samples_leaf=30")
            .iter()
            .flat_map(|tree| &tree.nodes)
            .all(|node| node.weight >= 30.0)
    );
    assert_eq!(auto("init=zero", &data).model().unwrap().start, [0.0]);

    let grid = Array2::from_shape_fn(
        (50, 4),
        |(row, col)| if col == 0 { row as f64 / 50.0 } else { 0.5 },
    );
    let falling = auto("monotonic_cst=[-1, 0, 0, 0]", &data);
    let curve = falling
        .predict(&Dataset::from_view(grid.view()).unwrap(), Output::Value)
        .unwrap();
    assert!(curve.iter().is_sorted_by(|a, b| a >= b));

    let mut warm = auto("n_estimators=7 warm_start=true", &data);
    warm.set_params("n_estimators=9").unwrap();
    warm.fit(&data, None, &mut Hooks::default()).unwrap();
    assert_eq!(warm.model().unwrap().stages(), 9);
}

#[test]
fn a_low_learning_rate_gets_the_stages_that_it_needs() {
    let x = Array2::from_shape_fn((40, 1), |(row, _)| (row % 2) as f64);
    let mut data = Dataset::from_view(x.view()).unwrap();
    fill(&mut data, Field::Label, |row| x[(row, 0)]);
    // 400 steps this short would leave a fifth of the variance.
    assert!(score(&auto("learning_rate=0.002", &data), &data, "r2") > 0.999);
}

#[test]
fn the_result_is_a_model_like_any_other() {
    let mut table = Table::new(200, 5);
    // Ids that carry the signal, many of them so rare that some fits never see them.
    table
        .x
        .column_mut(0)
        .mapv_inplace(|value| (60.0 * value * value).floor());
    table
        .x
        .column_mut(0)
        .iter_mut()
        .step_by(9)
        .for_each(|value| *value = f64::NAN);
    let data = table.labelled(|y| y);
    let model = auto("categorical_features=[0]", &data);
    let bytes = model.export("gboost", "").unwrap();
    assert_eq!(
        bytes,
        auto("categorical_features=[0] n_jobs=1", &data)
            .export("gboost", "")
            .unwrap()
    );

    let loaded = Estimator::import("gboost", &bytes).unwrap();
    let predicted = loaded.predict(&data, Output::Value).unwrap();
    let explained = loaded.predict(&data, Output::Shap).unwrap();
    assert_eq!(explained.ncols(), 5);
    assert!(
        explained
            .sum_axis(Axis(1))
            .iter()
            .zip(&predicted)
            .all(|(&a, &b)| is_near(a, b))
    );
    assert!(score(&loaded, &data, "r2") > 0.6);
}

#[test]
fn weights_and_offsets_mean_what_they_do_elsewhere() {
    let table = Table::new(150, 6);
    let mut data = table.labelled(|y| y);
    fill(&mut data, Field::Weight, |row| (row % 3) as f64);
    fill(&mut data, Field::Offset, |row| table.x[(row, 0)]);
    let kept = data
        .subset(&Vec::from_iter((0..150).filter(|row| row % 3 > 0)))
        .unwrap();
    let mut heavier = kept.clone();
    fill(&mut heavier, Field::Weight, |row| {
        1024.0 * kept.weight().unwrap()[row]
    });
    let [whole, dropped, scaled] = [&data, &kept, &heavier].map(|train| {
        auto("loss=poisson", train)
            .predict(&data, Output::Raw)
            .unwrap()
    });
    assert_eq!(whole, dropped);
    assert!(whole.iter().zip(&scaled).all(|(&a, &b)| is_near(a, b)));
    assert!(auto("loss=poisson", &data).model().unwrap().needs_offset);
}

#[test]
fn the_callers_validation_rows_fill_validation_score() {
    let (first, second) = (Table::new(150, 7), Table::new(80, 8));
    let valid = second.labelled(|y| y);
    let model = fit("preset=auto", &first.labelled(|y| y), Some(&valid));
    let recorded = &model.model().unwrap().history.validation_score;
    assert_eq!(recorded.last(), Some(&score(&model, &valid, "mse")));
}

#[test]
fn progress_can_stop_or_cancel_and_errors_name_the_callers_rows() {
    let table = Table::new(150, 9);
    let mut data = table.labelled(|y| y);
    let run = |data: &Dataset<'_>, flow| {
        let mut reached = 0;
        let mut progress = |state: &Progress| {
            assert!(reached < state.stage && state.stage <= state.stages);
            reached = state.stage;
            flow
        };
        let mut model = Estimator::new("preset=auto loss=gamma".parse().unwrap());
        let outcome = model.fit(
            data,
            None,
            &mut Hooks {
                progress: Some(&mut progress),
                ..Hooks::default()
            },
        );
        outcome.map(|()| (model.model().unwrap().stages(), reached))
    };
    let ((few, told), (all, _)) = (
        run(&data, Flow::Stop).unwrap(),
        run(&data, Flow::Continue).unwrap(),
    );
    assert!(few <= told && told < all);
    assert_eq!(run(&data, Flow::Cancel), Err(Error::Cancelled));
    fill(
        &mut data,
        Field::Label,
        |row| if row == 140 { -1.0 } else { 1.0 },
    );
    assert!(
        run(&data, Flow::Continue)
            .unwrap_err()
            .to_string()
            .contains("row 140")
    );
}

#[test]
fn a_custom_loss_is_fitted_with_or_without_its_value() {
    let (table, other) = (Table::new(150, 10), Table::new(500, 11));
    for reports in [0.0, 1.0] {
        let mut squared = |query: LossQuery<'_>| {
            for row in 0..150 {
                query.gradient[row] = query.raw[row] - table.y[row];
                query.loss[row] = reports * query.gradient[row] * query.gradient[row];
            }
            Ok(())
        };
        let mut model = Estimator::new("preset=auto loss=custom".parse().unwrap());
        model
            .fit(
                &table.labelled(|y| y),
                None,
                &mut Hooks {
                    loss: Some(&mut squared),
                    ..Hooks::default()
                },
            )
            .unwrap();
        assert!(score(&model, &other.labelled(|y| y), "r2") > 0.7);
    }
}

#[test]
fn a_few_levels_that_stand_out_are_peeled_off() {
    let x = Array2::from_shape_fn((1000, 1), |(row, _)| (row % 100) as f64);
    let mut data = Dataset::from_view(x.view()).unwrap();
    let effect = |level| match level {
        17 => 9.0,
        40 => 8.0,
        63 => 7.0,
        _ => (level % 2) as f64,
    };
    fill(&mut data, Field::Label, |row| effect(row % 100));
    let model = fit(
        "categorical_features=[0] max_split_levels=2 n_estimators=1",
        &data,
        None,
    );
    let root = model.model().unwrap().trees[0].nodes[0]
        .split
        .clone()
        .unwrap();
    assert_eq!(root.rule, Rule::Levels([17, 40].into()));
    assert!(score(&auto("categorical_features=[0]", &data), &data, "r2") > 0.99);
}

#[test]
fn the_model_says_what_was_chosen() {
    let table = Table::new(60, 1);
    let data = table.labelled(|y| y);
    let mut model = auto("max_depth=2 n_iter_no_change=2 loss=quantile", &data);
    let lines = model.texts("preset_choices").unwrap().to_vec();
    let (last, parts) = lines.split_last().unwrap();
    assert_eq!(last, "calibrated on 60 held-out rows");
    let (mut weight, mut stages) = (0.0, 0.0);
    for part in parts {
        let (counts, chosen) = part.split_once(": ").unwrap();
        let numbers = Vec::from_iter(counts.split([' ', ',']).flat_map(str::parse::<f64>));
        (weight, stages) = (weight + numbers[0], stages + numbers[1]);
        assert!(chosen == "the defaults" || chosen.parse::<gboost::Params>().is_ok());
        assert!(!chosen.contains("max_depth") && !chosen.contains("loss"));
    }
    assert!(is_near(weight, 1.0));
    assert_eq!(stages, model.model().unwrap().stages() as f64);

    let loaded = Estimator::import("gboost", &model.export("gboost", "").unwrap()).unwrap();
    assert_eq!(loaded.texts("preset_choices").unwrap(), lines);
    let report = String::from_utf8(loaded.export("html", "").unwrap()).unwrap();
    assert!(lines.iter().all(|line| report.contains(line)));

    let more = format!(
        "preset=none warm_start=true n_iter_no_change=none n_estimators={}",
        stages + 1.0
    );
    model.set_params(&more).unwrap();
    model.fit(&data, None, &mut Default::default()).unwrap();
    assert!(model.texts("preset_choices").unwrap().is_empty());
}

#[test]
fn compact_is_one_small_fit_that_beats_the_defaults() {
    let (first, second) = (Table::new(400, 12), Table::new(2000, 13));
    let (train, test) = (first.labelled(|y| y), second.labelled(|y| y));
    let [full, compact, usual] =
        ["auto", "compact", "none"].map(|name| fit(&format!("preset={name}"), &train, None));
    let stages = |model: &Estimator| model.model().unwrap().stages();
    assert!(stages(&compact) <= 120 && 5 * stages(&compact) < stages(&full));
    assert!(stages(&full) <= 1500);
    assert_eq!(compact.texts("preset_choices").unwrap().len(), 1);
    assert!(score(&compact, &test, "mse") < score(&usual, &test, "mse"));
}

#[test]
fn classes_share_their_trees_unless_told_otherwise() {
    let table = Table::new(200, 14);
    let mut data = table.labelled(|y| y);
    fill(&mut data, Field::Label, |row| {
        (2.0 * (table.x[(row, 0)] + table.x[(row, 1)])).floor()
    });
    for (params, trees) in [("", 1), ("multi_strategy=separate", 4)] {
        let model = fit(
            &format!("preset=compact loss=log_loss {params}"),
            &data,
            None,
        );
        assert_eq!(model.model().unwrap().trees_per_stage(), trees);
    }
}

#[test]
fn a_stop_at_any_time_is_obeyed_and_leaves_a_model() {
    let table = Table::new(120, 15);
    let data = table.labelled(|y| y);
    for params in ["preset=compact", "preset=compact ordered=true"] {
        let run = |last_call: usize| {
            let mut calls = 0;
            let mut progress = |_: &Progress| {
                calls += 1;
                if calls < last_call {
                    Flow::Continue
                } else {
                    Flow::Stop
                }
            };
            let mut model = Estimator::new(params.parse().unwrap());
            let mut hooks = Hooks {
                progress: Some(&mut progress),
                ..Hooks::default()
            };
            model.fit(&data, None, &mut hooks).unwrap();
            assert!(score(&model, &data, "r2") > 0.3, "{params}");
            calls
        };
        // The last calls come from the fit to all rows.
        let all = run(usize::MAX);
        assert_eq!([run(2), run(all - 1)], [2, all - 1]);
    }
}

#[test]
fn a_depth_that_the_caller_set_is_not_cut_short_by_a_limit_on_leaves() {
    let table = Table::new(300, 16);
    let model = fit("preset=compact max_depth=7", &table.labelled(|y| y), None);
    assert!(!model.texts("preset_choices").unwrap()[0].contains("max_leaf_nodes"));
    assert!((model.model().unwrap().trees.iter()).any(|tree| tree.leaf_count() > 16));
}

#[test]
fn the_scale_of_class_weights_changes_nothing() {
    let table = Table::new(150, 17);
    let data = table.labelled(|y| f64::from(y > 2.0));
    let [usual, tiny] = [1.0, 1.0 / 1024.0].map(|unit| {
        let params = format!(
            "loss=log_loss class_weight={{0: {unit}, 1: {}}}",
            2.0 * unit
        );
        let model = fit(&format!("preset=compact {params}"), &data, None);
        model.predict(&data, Output::Raw).unwrap()
    });
    assert!(usual.iter().zip(&tiny).all(|(&a, &b)| is_near(a, b)));
}

#[test]
fn named_classes_are_not_fitted_as_amounts() {
    let table = Table::new(50, 18);
    let mut data = table.labelled(|y| f64::from(y > 2.0));
    data.set_class_names(&["no", "yes"]).unwrap();
    for params in ["preset=none", "preset=auto"] {
        let mut model = Estimator::new(params.parse().unwrap());
        let refusal = model.fit(&data, None, &mut Hooks::default()).unwrap_err();
        assert!(
            refusal.to_string().contains("classes, such as 'no'"),
            "{refusal}"
        );
    }
}
