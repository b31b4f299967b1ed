//! Survival: both losses, their curves, and the concordance index.

use super::distributed::{across, on_ranks};
use super::twister::Twister;
use super::{assert_close, mean};
use gboost::hooks::Hooks;
use gboost::metrics::{Metric, Truth};
use gboost::ndarray::ArrayView2;
use gboost::select::{Folds, Scored, SearchOptions, SplitOptions, search};
use gboost::{Dataset, Estimator, Field, Output, Result};

const LOSSES: [&str; 2] = ["loss=cox", "loss=aft"];

#[derive(Clone, Default)]
struct Cohort {
    /// Two features a row.
    x: Vec<f64>,
    time: Vec<f64>,
    event: Vec<f64>,
}

impl Cohort {
    /// `lifetime` is given the first feature, which is 0 or 1. About a third are censored.
    fn draw(rows: usize, seed: u32, lifetime: impl Fn(f64, &mut Twister) -> f64) -> Self {
        let (random, mut cohort) = (&mut Twister::new(seed), Cohort::default());
        for _ in 0..rows {
            let x = [random.coin(0.5), random.uniform()];
            let (time, end) = (lifetime(x[0], random), 3.0 * random.uniform());
            cohort.x.extend(x);
            cohort.time.push(time.min(end));
            cohort.event.push(f64::from(time <= end));
        }
        cohort
    }

    /// Constant hazards of 0.5 and 2.
    fn exponential(rows: usize, seed: u32) -> Self {
        Cohort::draw(rows, seed, |x, random| {
            -random.uniform().ln() / (0.5 + 1.5 * x)
        })
    }

    fn data(&self) -> Dataset<'_> {
        let x = ArrayView2::from_shape((self.time.len(), 2), &self.x).unwrap();
        let mut data = Dataset::from_view(x).unwrap();
        data.set(Field::Label, &self.time).unwrap();
        data.set(Field::Event, &self.event).unwrap();
        data
    }
}

fn try_fit(params: &str, data: &Dataset<'_>, mut hooks: Hooks<'_>) -> Result<Estimator> {
    let mut model = Estimator::new(params.parse()?);
    model.fit(data, None, &mut hooks).map(|()| model)
}

fn fit(params: impl AsRef<str>, data: &Dataset<'_>) -> Estimator {
    try_fit(params.as_ref(), data, Hooks::default()).unwrap()
}

fn predict(model: &Estimator, data: &Dataset<'_>, kind: Output) -> Vec<f64> {
    model.predict(data, kind).unwrap().into_iter().collect()
}

/// The curve of a row whose first feature is `x`.
fn curve(model: &Estimator, x: f64) -> Vec<f64> {
    let mut out = vec![0.0; model.width(Output::Survival, 0).unwrap()];
    (model.predict_row(&[x, 0.5], None, Output::Survival, &mut out)).unwrap();
    out
}

fn score(model: &Estimator, data: &Dataset<'_>, metric: &str) -> Result<f64> {
    Ok(model.evaluate(data, 0, None)?.get(metric)?[0])
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let message = outcome.err().expect(cause).to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn cox_finds_the_hazard_ratio_and_the_curves() {
    let cohort = Cohort::exponential(4000, 1);
    for method in [
        "exact",
        "hist",
        "fast criterion=newton",
        "hist subsample=0.5",
    ] {
        let params =
            format!("loss=cox max_depth=1 n_estimators=40 learning_rate=0.2 tree_method={method}");
        let model = fit(params + " survival_times=[0, 0.2, 1, 0.5]", &cohort.data());
        for (x, hazard) in [(0.0, 0.5), (1.0, 2.0)] {
            let wanted = [0.0, 0.2, 1.0, 0.5].map(|time: f64| (-hazard * time).exp());
            assert_close(&curve(&model, x), &wanted, 0.03);
            assert_eq!(curve(&model, x)[0], 1.0);
        }
    }
}

#[test]
fn aft_finds_the_medians_and_the_scale() {
    let cohort = Cohort::draw(3000, 2, |x, random| (x - 0.5 + 0.4 * random.normal()).exp());
    let mut model = fit(
        "loss=aft max_depth=1 n_estimators=30 learning_rate=0.3",
        &cohort.data(),
    );
    assert_close(&model.numbers("aft_scale").unwrap(), &[0.4], 0.02);
    for x in [0.0, 1.0] {
        // The median, and one deviation either side.
        let times = [-0.4, 0.0, 0.4].map(|by: f64| (x - 0.5 + by).exp());
        model
            .set_params(&format!("survival_times={times:?}"))
            .unwrap();
        assert_close(&curve(&model, x), &[0.841, 0.5, 0.159], 0.04);
    }
}

/// From `survreg(Surv(time, event) ~ offset(offset), weights = weight, dist = "lognormal")`.
#[test]
fn aft_starts_where_r_ends() {
    let cohort = Cohort {
        x: vec![0.0; 24],
        time: vec![2., 5., 1., 5., 3., 5., 8., 3., 0.5, 8., 3., 9.],
        event: vec![1., 1., 1., 0., 1., 1., 1., 0., 0., 1., 1., 0.],
    };
    let offset = [0.3, -1., 2., 0.5, 0., 1.5, -0.7, 0.3, 1., -2., 0.5, 0.1].map(|x| x / 4.0);
    let weight = [1., 2., 0.5, 1.5, 3., 0.25, 1., 2., 1., 4., 1., 0.75];
    let mut data = cohort.data();
    data.set(Field::Offset, &offset).unwrap();
    data.set(Field::Weight, &weight).unwrap();
    let model = fit("loss=aft n_estimators=1", &data);
    assert_close(&model.numbers("start").unwrap(), &[1.81195478984845], 1e-6);
    assert_close(
        &model.numbers("aft_scale").unwrap(),
        &[0.82075037616657],
        1e-6,
    );
}

/// Without ties, the cumulative hazard after each event, in the order of time.
fn breslow(cohort: &Cohort, raw: &[f64]) -> Vec<[f64; 2]> {
    let mut order = Vec::from_iter(0..raw.len());
    order.sort_by(|&a, &b| cohort.time[a].total_cmp(&cohort.time[b]));
    let (mut at_risk, mut hazard) = (raw.iter().map(|raw| raw.exp()).sum::<f64>(), 0.0);
    let mut steps = Vec::new();
    for row in order {
        if cohort.event[row] == 1.0 {
            hazard += 1.0 / at_risk;
            steps.push([cohort.time[row], hazard]);
        }
        at_risk -= raw[row].exp();
    }
    steps
}

#[test]
fn the_baseline_is_that_of_the_final_model_however_it_came_about() {
    let cohort = Cohort::exponential(150, 3);
    let data = cohort.data();
    let stopped = fit("loss=cox n_iter_no_change=5 learning_rate=0.3", &data);
    assert!(stopped.model().unwrap().stages() < 50);
    let mut resumed = fit("loss=cox n_estimators=3", &data);
    resumed
        .set_params("warm_start=true n_estimators=9")
        .unwrap();
    resumed.fit(&data, None, &mut Hooks::default()).unwrap();
    for model in [
        stopped,
        resumed,
        fit("loss=cox preset=auto n_estimators=5", &data),
    ] {
        let steps = breslow(&cohort, &predict(&model, &data, Output::Raw));
        for (column, name) in ["baseline_times", "baseline_hazard"].iter().enumerate() {
            let wanted = Vec::from_iter(steps.iter().map(|step| step[column]));
            assert_close(&model.numbers(name).unwrap(), &wanted, 1e-8);
        }
    }
}

#[test]
fn held_out_rows_keep_an_overfitted_model_honest() {
    let lifetime = |x: f64, random: &mut Twister| (x - 1.0 + 0.5 * random.normal()).exp();
    let cohorts = [13, 14].map(|seed| Cohort::draw(200, seed, lifetime));
    let [train, valid] = cohorts.each_ref().map(Cohort::data);
    let scale = |model: &Estimator| model.numbers("aft_scale").unwrap()[0];
    let mut model = fit("loss=aft max_depth=10 learning_rate=1", &train);
    assert!(scale(&model) < 0.3);
    (model.fit(&train, Some(&valid), &mut Hooks::default())).unwrap();
    assert!(scale(&model) > 0.5);
    assert_close(&[scale(&fit("loss=aft preset=auto", &train))], &[0.5], 0.06);

    let cohort = Cohort::exponential(300, 15);
    let (data, mut sums) = (cohort.data(), [0.0; 2]);
    let model = fit("loss=cox preset=auto survival_times=0.5", &data);
    for (x, found) in (cohort.x.iter().step_by(2)).zip(predict(&model, &data, Output::Survival)) {
        sums[0] += found;
        sums[1] += (-0.5 * (0.5 + 1.5 * x)).exp();
    }
    // Two standard errors of a share among 300 rows.
    assert_close(&[sums[0] / 300.0], &[sums[1] / 300.0], 0.06);
}

#[test]
fn many_distinct_times_give_a_small_model_and_nearly_the_same_curves() {
    let cohort = Cohort::exponential(30_000, 4);
    let mut model = fit("loss=cox n_estimators=1", &cohort.data());
    let steps = breslow(&cohort, &predict(&model, &cohort.data(), Output::Raw));
    assert!(model.numbers("baseline_times").unwrap().len() < steps.len() / 3);
    let times = model.numbers("survival_times").unwrap().to_vec();
    assert_close(&times[49..50], &[steps[steps.len() / 2][0]], 0.02);
    assert_eq!((times.len(), curve(&model, 0.0).len()), (100, 100));

    let times = Vec::from_iter(steps.iter().map(|step| step[0]));
    model
        .set_params(&format!("survival_times={times:?}"))
        .unwrap();
    let mut ratio = [0.0];
    (model.predict_row(&[1.0, 0.5], None, Output::Value, &mut ratio)).unwrap();
    let wanted = Vec::from_iter(steps.iter().map(|step| (-step[1] * ratio[0]).exp()));
    assert_close(&curve(&model, 1.0), &wanted, 4e-4);
}

#[test]
fn stages_add_up_across_a_save_and_threads_change_nothing() {
    let mut cohort = Cohort::exponential(3000, 5);
    (cohort.time.iter_mut()).for_each(|time| *time = (*time * 20.0).ceil());
    let data = cohort.data();
    for loss in LOSSES {
        let whole = fit(
            format!("{loss} n_estimators=8 subsample=0.7 n_jobs=1"),
            &data,
        );
        let first = fit(
            format!("{loss} n_estimators=3 subsample=0.7 n_jobs=2"),
            &data,
        );
        let mut loaded = Estimator::import("gboost", &first.export("gboost", "").unwrap()).unwrap();
        let curves = predict(&first, &data, Output::Survival);
        assert_eq!(predict(&loaded, &data, Output::Survival), curves);
        let mut last = vec![0.0; curves.len() / 3000];
        (first.predict_row(&cohort.x[5998..], None, Output::Survival, &mut last)).unwrap();
        assert!(curves.ends_with(&last) && last.is_sorted_by(|a, b| a >= b));

        loaded.set_params("warm_start=true n_estimators=8").unwrap();
        loaded.fit(&data, None, &mut Hooks::default()).unwrap();
        assert!(
            loaded.export("gboost", "") == whole.export("gboost", ""),
            "{loss}"
        );
        let json: serde_json::Value =
            serde_json::from_slice(&whole.export("json", "").unwrap()).unwrap();
        for name in ["baseline_times", "aft_scale"] {
            assert_eq!(
                json["survival"][name].is_null(),
                whole.numbers(name).unwrap().is_empty()
            );
        }
    }
}

#[test]
fn aft_runs_across_ranks_and_cox_is_refused() {
    let cohort = Cohort::exponential(900, 6);
    let data = cohort.data();
    let shards = [0..0, 0..200, 200..900].map(|rows| data.subset(&Vec::from_iter(rows)).unwrap());
    let on_shards = |params: &str| {
        on_ranks(3, |rank| {
            try_fit(params, &shards[rank.0], across(rank))?.export("gboost", "")
        })
        .0
    };
    for stopping in ["", "n_iter_no_change=2 validation_fraction=0.3"] {
        let params = format!("loss=aft n_estimators=6 tree_method=hist {stopping}");
        let alone = fit(&params, &data).export("gboost", "");
        assert!(on_shards(&params).iter().all(|model| *model == alone));
    }
    for outcome in on_shards("loss=cox") {
        assert_refused(outcome, "loss=cox cannot run across processes");
    }
}

#[test]
fn concordance_counts_every_pair() {
    let random = &mut Twister::new(7);
    let mut whole = |limit: usize| random.series(200, |random| random.below(limit) as f64);
    let (time, event, weight, predicted) = (whole(15), whole(2), whole(4), whole(20));
    for weights in [None, Some(&weight[..])] {
        let (mut concordant, mut comparable) = (0.0, 0.0);
        for (first, other) in (0..200).flat_map(|i| (0..200).map(move |j| (i, j))) {
            let outlives =
                time[other] > time[first] || (time[other] == time[first] && event[other] == 0.0);
            if event[first] == 1.0 && outlives {
                let pair = weights.map_or(1.0, |weights| weights[first] * weights[other]);
                comparable += pair;
                concordant += pair * (0.5 + (predicted[other] - predicted[first]).clamp(-0.5, 0.5));
            }
        }
        let truth = Truth {
            labels: &time,
            weights,
            groups: None,
            events: Some(&event),
            targets: 1,
        };
        let scored = Scored::from_arrays(truth, &predicted, 1, &[]).unwrap();
        assert_eq!(
            scored.get("concordance").unwrap(),
            [concordant / comparable]
        );
    }
}

#[test]
fn concordance_is_the_default_score_and_guides_stopping_and_search() {
    let cohorts = [8, 9].map(|seed| Cohort::exponential(400, seed));
    let [train, valid] = cohorts.each_ref().map(Cohort::data);
    let concordance = Metric::parse("concordance").unwrap();
    for loss in LOSSES {
        let long = fit(format!("{loss} n_estimators=20"), &train);
        let by_stage = long.score_staged(&valid, concordance, None).unwrap();
        assert!(by_stage[19] > 0.6 && score(&long, &valid, "") == Ok(by_stage[19]));
        let last = long.numbers("train_score").unwrap()[19];
        assert_close(&[score(&long, &train, "loss").unwrap()], &[last], 1e-12);

        let params = format!("{loss} n_estimators=20 n_iter_no_change=20 scoring=concordance");
        let mut stopped = Estimator::new(params.parse().unwrap());
        stopped
            .fit(&train, Some(&valid), &mut Hooks::default())
            .unwrap();
        assert_eq!(
            score(&stopped, &valid, ""),
            Ok(by_stage.into_iter().fold(0.0, f64::max))
        );
    }
    let (base, options) = (
        "n_estimators=5".parse().unwrap(),
        SearchOptions::parse("cv=3").unwrap(),
    );
    let results = search(
        &base,
        &train,
        "loss=[cox, aft]",
        &options,
        None,
        &mut Default::default(),
    )
    .unwrap();
    assert_eq!(results.metric, concordance);
    for candidate in &results.candidates {
        assert!((0.6..0.75).contains(&mean(candidate.test_scores.iter().copied())));
    }
}

#[test]
fn rare_events_reach_every_fold_and_the_held_out_rows() {
    let mut cohort = Cohort::exponential(300, 10);
    cohort.event = (0..300).map(|row| f64::from(row < 5)).collect();
    for seed in 0..5 {
        let options = SplitOptions::parse(&format!("cv=5 random_state={seed}")).unwrap();
        let mut folds = Folds::new(&cohort.data(), &options).unwrap().as_slice()[..5].to_vec();
        folds.sort_unstable();
        assert_eq!(folds, [0, 1, 2, 3, 4]);
        fit(
            format!("loss=cox n_estimators=2 n_iter_no_change=1 random_state={seed}"),
            &cohort.data(),
        );
    }
}

#[test]
fn extreme_fits_stay_finite() {
    let ordered = Cohort {
        x: (0..120).map(|at| f64::from(at / 2)).collect(),
        time: (0..60).map(|row| 10f64.powi(3 * row - 90)).collect(),
        event: vec![1.0; 60],
    };
    let tied = Cohort {
        time: vec![1.0; 60],
        ..ordered.clone()
    };
    let lone = Cohort {
        event: (0..60).map(|row| f64::from(row == 0)).collect(),
        ..ordered.clone()
    };
    let wild = Vec::from_iter((0..60).map(|row| 10f64.powi(row * 37 % 60 * 3 - 130)));
    for (cohort, loss) in [ordered, tied, lone]
        .iter()
        .flat_map(|it| LOSSES.map(|loss| (it, loss)))
    {
        for weight in [&[1.0; 60][..], &wild] {
            let mut data = cohort.data();
            data.set(Field::Weight, weight).unwrap();
            let model = fit(
                format!("{loss} learning_rate=1 max_depth=6 n_estimators=40"),
                &data,
            );
            let losses = model.numbers("train_score").unwrap();
            assert!(
                losses.iter().all(|loss| loss.is_finite()),
                "{loss}: {losses:?}"
            );
            let curves = predict(&model, &data, Output::Survival);
            assert!(curves.iter().all(|value| (0.0..=1.0).contains(value)));
        }
    }
}

#[test]
fn bad_labels_are_named() {
    let cohort = Cohort::exponential(20, 11);
    let with = |field, row: usize, value| {
        let mut data = cohort.data();
        let mut values = data.field(field).unwrap().to_vec();
        values[row] = value;
        data.set(field, &values).map(|()| data)
    };
    let refused = |params, data: &Dataset<'_>, cause| {
        assert_refused(try_fit(params, data, Hooks::default()), cause);
    };
    for value in [0.5, 2.0, -1.0, f64::NAN] {
        assert_refused(with(Field::Event, 3, value), "event of row 3 is");
    }
    let zero = with(Field::Label, 4, 0.0).unwrap();
    fit("loss=cox n_estimators=1", &zero);
    refused(
        "loss=aft",
        &zero,
        "row 4 is 0: loss=aft needs labels that are times above 0",
    );
    refused(
        "loss=gamma",
        &cohort.data(),
        "has an \"event\", which loss=gamma would ignore",
    );
    let [mut censored, mut bare] = [cohort.data(), cohort.data()];
    censored
        .set(
            Field::Weight,
            &Vec::from_iter(cohort.event.iter().map(|event| 1.0 - event)),
        )
        .unwrap();
    bare.clear(Field::Event);
    for params in ["loss=cox", "loss=aft", "loss=cox preset=auto"] {
        refused(
            params,
            &with(Field::Label, 2, -1.0).unwrap(),
            "label at row 2 is -1",
        );
        refused(params, &censored, "training data has no events");
        refused(params, &bare, "training data has no \"event\"");
    }
    let model = fit("loss=aft n_estimators=2", &cohort.data());
    assert_refused(score(&model, &bare, ""), "no \"event\"");
    assert_refused(score(&model, &censored, "loss"), "no events");
    assert_refused(score(&model, &cohort.data(), "rmse"), "rmse would ignore");
    assert_refused(
        score(&model, &cohort.data(), "cox"),
        "needs a model with loss=cox",
    );
}

#[test]
fn what_cannot_give_curves_says_so() {
    let cohort = Cohort::exponential(20, 12);
    let (mut data, out) = (cohort.data(), &mut [0.0; 2000]);
    let mut model = fit("loss=cox n_estimators=3", &data);
    assert_refused(
        model.predict_into(&data, Output::Survival, 2, out, None),
        "need all 3 stages",
    );
    assert_refused(
        model.predict_staged(&data, Output::Survival, out, None),
        "survival curves",
    );
    assert_refused(
        model.predict_into(&data, Output::Survival, 3, &mut out[..5], None),
        "too short",
    );
    for times in ["[]", "[1, -1]", "inf", "soon"] {
        assert_refused(
            model.set_params(&format!("survival_times={times}")),
            "times of 0 or more",
        );
    }
    data.clear(Field::Event);
    let plain = fit("n_estimators=1", &data);
    assert_refused(
        plain.predict(&data, Output::Survival),
        "need loss=cox or loss=aft",
    );
}
