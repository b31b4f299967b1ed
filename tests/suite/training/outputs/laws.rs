//! What holds for every kind of model with several outputs, and what is refused.

use super::*;
use crate::training::distributed::{across, on_ranks};

const SHORT: &str = "n_estimators=6 learning_rate=0.4 min_samples_leaf=10";

fn assert_equals_single_fits(problem: &Problem, params: &str, single: impl Fn(usize) -> String) {
    let raw = problem.raw(&problem.fit(format!("{params} {SHORT} {SEPARATE}")));
    for (output, found) in raw.columns().into_iter().enumerate() {
        let one = problem.of_output(output);
        assert_close(
            &found.to_vec(),
            &flat(&one.raw(&one.fit(format!("{} {SHORT}", single(output))))),
            1e-9,
        );
    }
}

#[test]
fn separate_trees_on_several_targets_equal_single_fits() {
    // With one feature, no tie goes to a draw.
    let mut problem = Problem::shares(0, 200).with_fields(3);
    problem.x = problem.x.sum_axis(Axis(1)).insert_axis(Axis(1));
    for (loss, way) in TARGET_LOSSES.into_iter().flat_map(|loss| {
        ["", "criterion=newton tree_method=hist subsample=0.7"].map(|way| (loss, way))
    }) {
        let params = format!("loss={loss} {way}");
        assert_equals_single_fits(&problem, &params, |_| params.clone());
    }
}

#[test]
fn separate_trees_at_several_levels_equal_single_fits() {
    let (mut problem, levels) = (Problem::uneven(0, 200).with_fields(3), [0.1, 0.5, 0.75]);
    problem.x = problem.x.select(Axis(1), &[0]);
    for loss in ["quantile", "expectile"] {
        let single = |output: usize| format!("loss={loss} alpha={}", levels[output]);
        assert_equals_single_fits(&problem, &format!("loss={loss} alpha={levels:?}"), single);
    }
}

#[test]
fn threads_ranks_and_warm_starts_change_no_byte() {
    for ((loss, problem, outputs), strategy) in every_kind(240)
        .into_iter()
        .flat_map(|kind| STRATEGIES.map(|strategy| (kind.clone(), strategy)))
    {
        let problem = problem.with_fields(outputs);
        let params = format!("{loss} {strategy} {SHORT} tree_method=hist subsample=0.8");
        let bytes = |model: &Estimator| model.export("gboost", "").unwrap();
        let whole = problem.fit(&params);
        assert!(bytes(&problem.fit(format!("{params} n_jobs=1"))) == bytes(&whole));

        let first = problem.fit(params.replace("n_estimators=6", "n_estimators=2"));
        let mut resumed = Estimator::import("gboost", &bytes(&first)).unwrap();
        resumed
            .set_params("warm_start=true n_estimators=6")
            .unwrap();
        resumed
            .fit(&problem.data(), None, &mut Hooks::default())
            .unwrap();
        assert!(bytes(&resumed) == bytes(&whole));

        let (params, shards) = (
            format!("{params} n_iter_no_change=2"),
            [0..0, 0..70, 70..240],
        );
        let shards = shards.map(|rows| problem.rows(rows));
        let (models, _) = on_ranks(3, |rank| {
            bytes(&shards[rank.0].try_fit(&params, None, across(rank)).unwrap())
        });
        assert!(models == vec![bytes(&problem.fit(&params)); 3]);
    }
}

#[test]
fn monotone_constraints_hold_every_output() {
    let mut line = Problem::shares(0, 50);
    line.x = Array2::from_shape_fn(
        (50, 3),
        |(row, column)| if column == 1 { row as f64 / 50.0 } else { 0.5 },
    );
    for (loss, problem, _) in every_kind(150) {
        for strategy in STRATEGIES {
            let params = format!("{loss} {strategy} {SHORT} monotonic_cst=[0,1,0]");
            if loss == "loss=normal" {
                assert_fails(problem.try_fit(&params, None, Hooks::default()), loss);
                continue;
            }
            let values = line.values(&problem.fit(params));
            assert!(
                values
                    .columns()
                    .into_iter()
                    .all(|output| output.iter().is_sorted())
            );
        }
    }
}

#[test]
fn facts_tell_targets_from_outputs() {
    for (loss, problem, outputs) in every_kind(30) {
        let model = problem.fit(format!("{loss} n_estimators=1"));
        assert_eq!(*model.numbers("n_outputs").unwrap(), [outputs as f64]);
        assert_eq!(
            *model.numbers("n_targets").unwrap(),
            [problem.y.ncols() as f64]
        );
        assert_eq!(
            model.numbers("levels").unwrap().len(),
            if loss.contains("alpha") { outputs } else { 0 }
        );
    }
}

#[test]
fn bad_fields_name_their_cause() {
    let problem = Problem::shares(0, 4);
    let (mut data, mut labels) = (problem.data(), flat(&problem.y));
    assert_fails(
        data.set(Field::Labels, &labels[1..]),
        "one for each row and target",
    );
    assert_fails(
        data.set(Field::Label, &labels),
        "several targets go in \"labels\"",
    );
    assert_fails(
        data.set(Field::Labels, &vec![0.0; 4 * 10_001]),
        "at most 10000 targets",
    );
    labels[7] = f64::NAN;
    assert_fails(data.set(Field::Labels, &labels), "target 1 of row 2 is NaN");
    assert_eq!(data.targets(), 3);
    data.set(Field::Label, &labels[..4]).unwrap();
    assert_eq!(data.targets(), 1);
}

#[test]
fn bad_fits_name_their_cause() {
    let (mut several, one) = (Problem::multi_label(0, 20), Problem::uneven(0, 20));
    let fit = |problem: &Problem, params: &str| problem.try_fit(params, None, Hooks::default());
    for (problem, params, cause) in [
        (
            &several,
            "loss=log_loss",
            "for multi-label use loss=cross_entropy",
        ),
        (
            &several,
            "loss=log_loss preset=auto",
            "for multi-label use loss=cross_entropy",
        ),
        (
            &several,
            "loss=lambdarank",
            "3 targets, and loss=lambdarank takes one",
        ),
        (
            &several,
            "loss=normal",
            "3 targets, and loss=normal takes one",
        ),
        (
            &several,
            "loss=quantile alpha=[0.1,0.9]",
            "takes one when alpha lists several",
        ),
        (&several, "n_outputs=3", "n_outputs is for loss=custom"),
        (&several, "scoring=f1_macro", "is for classes"),
        (&one, "loss=quantile alpha=[0.9,0.1]", "ascending order"),
        (&one, "loss=quantile alpha=[0.5,0.5]", "none repeated"),
        (&one, "loss=expectile alpha=[0.5,1]", "(0, 1)"),
        (&one, "loss=quantile alpha=[]", "a list of"),
        (
            &one,
            "loss=huber alpha=[0.1,0.9]",
            "needs loss=quantile or expectile",
        ),
        (
            &one.clone().with_fields(1),
            "loss=normal",
            "20 rows x 2 raw outputs",
        ),
    ] {
        assert_fails(fit(problem, params), cause);
    }
    assert_fails(
        several.try_fit("", Some(&one), Hooks::default()),
        "validation data has 1 labels a row, but the fit has 3",
    );
    let mut model = several.fit("n_estimators=1 warm_start=true");
    assert_fails(
        one.try_score(&model, "mse"),
        "1 labels a row, but the model predicts 3",
    );
    model.set_params("n_estimators=2").unwrap();
    assert_fails(
        model.fit(&one.data(), None, &mut Hooks::default()),
        "the model has 3 outputs",
    );
    let (outcomes, _) = on_ranks(2, |rank| {
        [&several, &one][rank.0]
            .try_fit("", None, across(rank))
            .map(drop)
    });
    (outcomes.into_iter())
        .for_each(|outcome| assert_fails(outcome, "differ in the number of targets"));

    several.y.column_mut(1).fill(0.0);
    assert_fails(fit(&several, "loss=poisson"), "target 1: every label is 0");
    assert!(
        several
            .values(&several.fit("loss=cross_entropy"))
            .column(1)
            .iter()
            .all(|&share| share < 1e-9)
    );
    several.y[(5, 2)] = 1.5;
    assert_fails(
        fit(&several, "loss=cross_entropy"),
        "row 5, target 2 is 1.5: loss=cross_entropy needs labels from 0 to 1",
    );
}
