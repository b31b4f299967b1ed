//! Interaction values, and trees with a vector in each leaf.

use super::*;
use crate::predict::interaction_width;

/// Half the Shapley interaction index of each pair, and the rest of each Shapley value.
fn interaction_values(model: &Model, output: usize, row: &[f64]) -> Vec<f64> {
    let (count, worths) = (row.len(), worths(model, output, row));
    let half_index = |one: usize, other: usize| -> f64 {
        let (one, other) = (1 << one, 1 << other);
        let term = |set: usize| {
            let size = set.count_ones() as usize;
            let orders = factorial(size) * factorial(count - size - 2) / factorial(count - 1);
            let with_other = worths[set | one | other] - worths[set | other];
            orders * (with_other - (worths[set | one] - worths[set]))
        };
        let sets = (0..1usize << count).filter(|set| set & (one | other) == 0);
        sets.map(term).sum::<f64>() / 2.0
    };
    let mut matrix = Array2::from_diag(&ndarray::aview1(&shapley_values(model, output, row)));
    for one in 0..count {
        for other in (0..count).filter(|&other| other != one) {
            matrix[[one, other]] = half_index(one, other);
            matrix[[one, one]] -= half_index(one, other);
        }
    }
    matrix.into_iter().collect()
}

fn sample(spec: ModelSpec, shared: bool, draws: &mut Draws) -> RandomModel {
    match shared {
        true => RandomModel::shared(spec, draws),
        false => RandomModel::new(spec, draws),
    }
}

#[test]
fn interactions_and_shared_trees_follow_shapley_with_the_same_bits_every_way() {
    for (seed, (outputs, shared)) in [
        (1, false),
        (1, false),
        (2, false),
        (2, true),
        (3, true),
        (9, true),
    ]
    .into_iter()
    .enumerate()
    {
        let draws = &mut Draws::new(seed as u64);
        let spec = ModelSpec {
            features: 10,
            leaves: 40,
            stages: 2,
            chain: seed % 2 == 0,
            outputs,
            ..SMALL
        };
        let sample = sample(spec, shared, draws);
        let x = sample.rows(37, true, draws);
        let model = Arc::new(sample.model);
        assert_follows(&model, &x, Output::ShapInteraction, interaction_values);
        if shared {
            assert_follows(&model, &x, Output::Shap, shapley_values);
        }
    }
}

#[test]
fn interactions_add_up_on_any_threads_with_offsets_and_fewer_stages() {
    let shapes = [
        (120, 150, 2),
        (5, 20_000, 1),
        (12, 64, 300),
        (3, 1, 9),
        (1, 4, 9),
    ];
    for (features, leaves, rows) in shapes {
        for shared in [false, true] {
            let draws = &mut Draws::new(7);
            let spec = ModelSpec {
                features,
                leaves,
                stages: 5,
                chain: rows < 10,
                outputs: 2,
                ..SMALL
            };
            let sample = sample(spec, shared, draws);
            let x = sample.rows(rows, true, draws);
            let predictor = Predictor::new(Arc::new(sample.model)).unwrap();
            let mut data = Dataset::from_view(x.view()).unwrap();
            let offsets: Vec<_> = (0..2 * rows).map(|_| draws.number()).collect();
            data.set(Field::Offset, &offsets).unwrap();
            let mut raw = vec![0.0; 2 * rows];
            (predictor.predict(&data, Output::Raw, 4, &mut raw, 1, None)).unwrap();

            let sums = |values: &[f64]| -> Vec<f64> {
                let lines = values.chunks(features + 1);
                lines.map(|line| line.iter().sum()).collect()
            };
            let kind = Output::ShapInteraction;
            let values = explain(&predictor, &data, Output::Shap, 4, 2);
            let mut matrices = explain(&predictor, &data, kind, 4, 2);
            assert_close(&sums(&values), &raw, 1e-11);
            assert_close(&sums(&matrices), &values, 1e-11);
            assert_eq!(matrices, explain(&predictor, &data, kind, 4, 1));
            let cancelled =
                shap_output(&predictor, &data, kind, 0, &mut matrices, 1, Some(&|| true));
            assert_eq!(cancelled, Err(Error::Cancelled));
        }
    }
}

#[test]
fn a_width_that_overflows_is_an_error() {
    assert_eq!(interaction_width(3, 2), Ok(32));
    for (features, outputs) in [(u32::MAX as usize - 1, 1), (1 << 25, 1 << 20)] {
        let message = interaction_width(features, outputs)
            .unwrap_err()
            .to_string();
        assert!(message.contains("overflows") && message.contains(&features.to_string()));
    }
}
