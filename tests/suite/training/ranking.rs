//! LambdaMART.

use super::api::{Booster, fit};
use super::rows::{RANKING, Rows};
use super::twister::Twister;
use super::{METHODS, assert_close, mean};

/// Mean NDCG over queries of ten rows, leaving out those with nothing relevant.
fn ndcg(labels: &[f64], scores: &[f64]) -> f64 {
    let dcg = |labels: &[f64], scores: &[f64]| {
        let mut order: Vec<usize> = (0..10).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let gain =
            |(rank, &row): (usize, &usize)| (labels[row].exp2() - 1.0) / (rank as f64 + 2.0).log2();
        order.iter().enumerate().map(gain).sum::<f64>()
    };
    let queries = labels.chunks(10).zip(scores.chunks(10));
    mean(
        queries
            .map(|(y, scores)| dcg(y, scores) / dcg(y, y))
            .filter(|ratio| !ratio.is_nan()),
    )
}

#[test]
fn it_learns_the_order_within_queries_and_not_across_them() {
    // Across queries, labels rise with the feature; within each, they fall.
    let mut random = Twister::new(1);
    let mut rows = Rows::from_fn(2000, |i| {
        let (query_level, relevant) = ((i / 10 % 4) as f64, random.coin(0.4));
        (
            [
                query_level + 1.5 * (1.0 - relevant) + random.uniform(),
                random.uniform(),
            ],
            query_level + relevant,
        )
    });
    rows.group = (0..2000).map(|i| f64::from(i / 10)).collect();
    let (train, test) = rows.split(1000);
    for method in METHODS {
        let ranked = ndcg(
            &test.label,
            &fit(format!("loss=lambdarank {method}"), &train).raw(&test),
        );
        let regressed = ndcg(&test.label, &fit(method, &train).raw(&test));
        assert!(
            ranked > 0.995 && regressed < 0.98,
            "{ranked} against {regressed}"
        );
    }
}

#[test]
fn the_ids_and_interleaving_of_groups_do_not_matter() {
    let rows = RANKING.rows(&mut Twister::new(2), 300, 100);
    let mut mixed = rows.take((0..300).map(|i| i % 30 * 10 + i / 30));
    mixed.group.iter_mut().for_each(|id| *id = 1e12 - 7.0 * *id);
    for method in METHODS {
        let params = format!("loss=lambdarank {method} n_estimators=10 min_samples_leaf=10");
        assert_close(
            &fit(&params, &mixed).raw(&rows),
            &fit(&params, &rows).raw(&rows),
            1e-6,
        );
    }
}

#[test]
fn queries_with_nothing_to_order_are_harmless() {
    let mut rows = Rows::new(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0],
        [0.0, 0.0, 2.0, 2.0, 1.0, 0.0, 1.0],
    );
    for method in METHODS {
        rows.group = vec![1.0, 1.0, 2.0, 2.0, 3.0, 4.0, 4.0];
        let scores = fit(format!("loss=lambdarank {method}"), &rows).raw(&rows);
        assert!(scores.iter().all(|score| score.is_finite()) && scores[6] > scores[5]);
        rows.group[6] = 5.0;
        assert_eq!(
            fit(format!("loss=lambdarank {method}"), &rows).raw(&rows),
            [0.0; 7]
        );
    }
}

#[test]
fn its_validation_score_follows_ndcg() {
    let (train, valid) = RANKING.rows(&mut Twister::new(3), 1500, 1000).split(1000);
    let booster = Booster::new("loss=lambdarank n_estimators=40").validated(&train, &valid);
    let [first, last] = [1, 40].map(|stages| ndcg(&valid.label, &booster.raw_at(&valid, stages)));
    let losses = booster.get("validation_score");
    assert!(
        last > first + 0.01 && losses[39] < losses[0],
        "{first} {last} {losses:?}"
    );
}

#[test]
fn linear_gains_take_any_label_and_reach_the_metric() {
    let rows = RANKING.rows(&mut Twister::new(3), 200, 8);
    let mut gains = rows.clone();
    (gains.label.iter_mut()).for_each(|label| *label = 1000.0 * (label.exp2() - 1.0));
    let exponential = fit("loss=lambdarank n_estimators=3", &rows);
    let linear = fit("loss=lambdarank n_estimators=3 ndcg_gain=linear", &gains);
    assert_close(
        &linear.get("train_score"),
        &exponential.get("train_score"),
        1e-9,
    );
    let refusal = Booster::new("loss=lambdarank").try_fit(&gains.data(), None);
    (refusal.unwrap_err()).assert_is(gboost::ffi::GB_ERROR_DATA, "ndcg_gain=linear");

    // The worse of two rows comes first.
    let x = gboost::ndarray::array![[0.0], [1.0]];
    let mut data = gboost::Dataset::from_view(x.view()).unwrap();
    data.set(gboost::Field::Group, &[0.0; 2]).unwrap();
    for (gain, default) in [
        ("auto", 1.0 / 3.0),
        ("linear", 1.0 / 3.0),
        ("exponential", 1.0 / 7.0),
    ] {
        let params = format!("loss=lambdarank n_estimators=1 ndcg_at=1 ndcg_gain={gain}");
        let mut model = gboost::Estimator::new(params.parse().unwrap());
        data.set(gboost::Field::Label, &[1.0, 0.0]).unwrap();
        model.fit(&data, None, &mut Default::default()).unwrap();
        data.set(gboost::Field::Label, &[1.0, 3.0]).unwrap();
        let scored = model.evaluate(&data, 0, None).unwrap();
        let found =
            ["", "ndcg_linear@1", "ndcg_exponential@1"].map(|name| scored.get(name).unwrap()[0]);
        assert_close(&found, &[default, 1.0 / 3.0, 1.0 / 7.0], 1e-12);
    }
}
