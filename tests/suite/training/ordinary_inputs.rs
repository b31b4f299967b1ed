//! Ordinary inputs that have broken other boosting libraries.

use super::api::{Booster, Data, Sparse, fit};
use super::rows::{REGRESSION, Rows, every_setting};
use super::twister::Twister;
use super::{METHODS, STUMP, assert_close};
use gboost::ffi::{GB_CSC, GB_CSR, GB_ERROR_DATA, GB_OUTPUT_VALUE};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

#[test]
fn infinity_is_not_missing() {
    for method in METHODS {
        for infinite in [INFINITY, -INFINITY] {
            let rows = Rows::new(
                [2.0, 3.0, infinite, NAN, NAN, NAN],
                [0.0, 0.0, 0.0, 1.0, 1.0, 1.0],
            );
            let booster = fit(format!("{method} {STUMP}"), &rows);
            assert_close(&booster.values(&rows.x), &rows.label, 1e-9);
        }
    }
}

#[test]
fn infinities_can_be_split_from_finite_values() {
    let x = [-INFINITY, -f64::MAX, 0.0, 5e-324, f64::MAX, INFINITY];
    let rows = Rows::new(x, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    for method in METHODS {
        let booster = fit(format!("{method} n_estimators=1 learning_rate=1"), &rows);
        assert_close(&booster.values(&x), &rows.label, 1e-8);
    }
}

#[test]
fn missing_values_learn_their_side() {
    for method in METHODS {
        for side in [0.0, 1.0] {
            let rows = Rows::new([1.0, 2.0, 3.0, 4.0, NAN], [0.0, 0.0, 1.0, 1.0, side]);
            let booster = fit(format!("{method} {STUMP}"), &rows);
            assert_close(&booster.values(&rows.x), &rows.label, 1e-9);
        }
    }
}

#[test]
fn missing_only_when_scoring_follows_the_heavier_child() {
    let rows = Rows::new([1.0, 2.0, 3.0, 4.0], [0.0, 0.0, 0.0, 1.0]);
    for method in METHODS {
        for (weight, wanted) in [([1.0; 4], 0.0), ([1.0, 1.0, 1.0, 5.0], 1.0)] {
            let booster = fit(format!("{method} {STUMP}"), &rows.clone().weighted(weight));
            assert_close(&booster.values(&[NAN]), &[wanted], 1e-9);
        }
    }
}

#[test]
fn neighbouring_large_values_are_separated_in_every_export() {
    for method in METHODS {
        for low in [20_240_103.0, 1_704_240_000.0] {
            let rows = Rows::from_fn(20, |i| ([low + (i / 10) as f64], (i / 10) as f64));
            let booster = fit(format!("{method} {STUMP}"), &rows);
            assert_close(&booster.values(&rows.x), &rows.label, 1e-9);
            assert_close(&booster.reloaded().values(&rows.x), &rows.label, 1e-9);
            for format in ["json", "dot", "c", "html"] {
                let text = String::from_utf8(booster.export(format)).unwrap();
                let words = text.split(|c: char| !c.is_ascii_digit() && !".eE+".contains(c));
                let mut numbers = words.filter_map(|word| word.parse::<f64>().ok());
                assert!(numbers.any(|cut| cut == low + 0.5), "{format}: {text}");
            }
        }
    }
}

#[test]
fn counts_are_counts() {
    let mut rows = Rows::from_fn(400, |i| ([(i % 2) as f64], (i % 2) as f64)).weighted([1.0; 400]);
    rows.weight[7] = 1e6;
    for method in METHODS {
        let booster = fit(format!("{method} {STUMP} min_samples_leaf=20"), &rows);
        assert_close(&booster.values(&[0.0, 1.0]), &[0.0, 1.0], 1e-8);
    }
}

#[test]
fn quantiles_are_weighted() {
    let rows = Rows::new([1.0; 3], [0.0, 10.0, 20.0]);
    for method in METHODS {
        for (weight, wanted) in [([1.0, 10.0, 1.0], 10.0), ([1.0, 1.0, 10.0], 20.0)] {
            let booster = fit(
                format!("{method} loss=absolute_error"),
                &rows.clone().weighted(weight),
            );
            assert_eq!(booster.values(&[1.0]), [wanted]);
        }
    }
}

#[test]
fn many_labels_equal_to_the_start_value_do_not_stall_it() {
    let mut random = Twister::new(1);
    let claims = Rows::from_fn(1000, |i| {
        let claim = if i >= 950 {
            500.0 + 10.0 * random.normal()
        } else {
            0.0
        };
        ([(i / 5) as f64, random.uniform()], claim)
    });
    for method in METHODS {
        for loss in ["quantile", "quantile alpha=0.1", "absolute_error"] {
            for sign in [1.0, -1.0] {
                let label: Vec<f64> = claims.label.iter().map(|claim| sign * claim).collect();
                let booster = fit(
                    format!("{method} loss={loss}"),
                    &Rows::new(&claims.x[..], label),
                );
                assert_close(
                    &booster.values(&[20.0, 0.5, 195.0, 0.5]),
                    &[0.0, sign * 500.0],
                    30.0,
                );
            }
        }
    }
}

#[test]
fn rows_of_weight_zero_are_as_if_removed() {
    for (task, params, mut random) in every_setting() {
        let mut rows = task.rows(&mut random, 500, 1000);
        rows.weight = random.series(500, |r| r.coin(0.8) * (0.5 + r.uniform()));
        let kept = rows.take((0..500).filter(|&i| rows.weight[i] > 0.0));
        for i in (0..500).filter(|&i| rows.weight[i] == 0.0) {
            rows.x[i * 6..][..6].fill(1e6);
            rows.label[i] = 1e6;
        }
        let params = params + " n_estimators=4 subsample=0.7 min_samples_leaf=0.05";
        assert_eq!(
            fit(&params, &rows).raw(&kept),
            fit(&params, &kept).raw(&kept)
        );
    }
}

#[test]
fn nothing_to_split() {
    for method in METHODS {
        for value in [7.0, NAN] {
            let booster = fit(method, &Rows::new([value; 8], [1.0, 2.0, 3.0, 6.0]));
            assert_close(&booster.values(&[7.0, 7.0, -1.0, 100.0]), &[3.0, 3.0], 1e-8);
            assert_eq!(booster.get("feature_importances"), [0.0, 0.0]);
        }
        assert_eq!(fit(method, &Rows::new([1.0], [4.0])).values(&[9.0]), [4.0]);
    }
}

#[test]
fn one_class_is_refused() {
    let equal = Rows::new([1.0, 2.0, 3.0], [1.0; 3]);
    let weighted_out = Rows::new([1.0, 2.0, 3.0], [1.0, 1.0, 0.0]).weighted([1.0, 1.0, 0.0]);
    for method in METHODS {
        for rows in [&equal, &weighted_out] {
            let result =
                Booster::new(format!("{method} loss=log_loss")).try_fit(&rows.data(), None);
            result.unwrap_err().assert_is(GB_ERROR_DATA, "class");
        }
    }
}

#[test]
fn a_forgotten_offset_is_refused() {
    let mut rows = Rows::new([1.0, 2.0, 3.0, 4.0], [0.0, 1.0, 3.0, 2.0]);
    rows.offset = [0.5, 1.0, 2.0, 1.0].map(f64::ln).into();
    for method in METHODS {
        let booster = fit(format!("{method} loss=poisson"), &rows);
        for booster in [&booster, &booster.reloaded()] {
            let result = booster.try_predict(&Data::row_major(&rows.x, 1), GB_OUTPUT_VALUE, 0);
            assert!(result.unwrap_err().message.contains("offset"));
        }
    }
}

#[test]
fn a_declared_sentinel_gives_the_model_that_nan_gives() {
    let mut random = Twister::new(2);
    let rows = Rows::from_fn(200, |i| {
        let x = if i % 5 == 0 {
            NAN
        } else {
            random.below(30) as f64
        };
        ([x], x.max(10.0) + random.normal())
    });
    for method in METHODS {
        let with_nan = fit(method, &rows).model().trees;
        for sentinel in [-999, i32::MIN] {
            let coded = |&x: &f64| if x.is_nan() { sentinel } else { x as i32 };
            let column: Vec<i32> = rows.x.iter().map(coded).collect();
            let table = Data::table(200)
                .with_column(&column, Some(sentinel))
                .with_fields(&rows);
            assert!(Booster::new(method).fitted(&table).model().trees == with_nan);
        }
    }
}

#[test]
fn sparse_zeros_score_as_dense_ones() {
    let rows = REGRESSION.rows(&mut Twister::new(3), 300, 20);
    let dense = [4.0, 0.0, 17.0, 0.0, 0.0, 9.0];
    let orders: [&[i32]; 3] = [&[0, 1, 2, 3, 4, 5], &[0, 2, 5], &[5, 0, 3, 2]];
    for method in METHODS {
        let booster = fit(method, &rows);
        let mut matrices = vec![Sparse::compress(GB_CSC, &dense, 6)];
        matrices.extend(orders.map(|order| Sparse {
            layout: GB_CSR,
            shape: (1, 6),
            offsets: vec![0, order.len() as i32],
            indices: order.into(),
            values: order.iter().map(|&column| dense[column as usize]).collect(),
        }));
        for matrix in matrices {
            assert_eq!(
                booster.predict(&matrix.data(), GB_OUTPUT_VALUE),
                booster.values(&dense)
            );
        }
    }
}
