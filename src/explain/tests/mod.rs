//! Explanations against their definitions.

mod interactions;

use super::*;
use crate::Error;
use crate::data::{Field, read_value};
use crate::predict::tests::random_models::{Draws, ModelSpec, RandomModel, SMALL};
use crate::predict::{Output, Predictor};
use crate::simd;
use ndarray::{Array2, s};
use std::sync::Arc;

/// The mean of a subtree when only the features that `known` gives are known.
fn mean_given(
    tree: &Tree,
    output: usize,
    node: usize,
    known: &dyn Fn(usize) -> Option<f64>,
) -> f64 {
    let Some(split) = &tree.nodes[node].split else {
        return tree.values(node)[output - tree.outputs.start];
    };
    let children = split.children.map(|child| child as usize);
    if let Some(value) = known(split.feature as usize) {
        return mean_given(
            tree,
            output,
            children[usize::from(!split.goes_left(value))],
            known,
        );
    }
    let weights = children.map(|child| tree.nodes[child].weight);
    let [left, right] = children.map(|child| mean_given(tree, output, child, known));
    match weights[0] + weights[1] {
        0.0 => (left + right) / 2.0,
        total => (weights[0] * left + weights[1] * right) / total,
    }
}

fn score_given(model: &Model, output: usize, known: &dyn Fn(usize) -> Option<f64>) -> f64 {
    let known = |at| known(at).map(|value| read_value(&model.schema.features[at], value));
    let trees = model
        .trees
        .iter()
        .filter(|tree| tree.outputs.contains(&output));
    model.start[output]
        + trees
            .map(|tree| mean_given(tree, output, 0, &known))
            .sum::<f64>()
}

/// The score when each subset of a row's features is known.
fn worths(model: &Model, output: usize, row: &[f64]) -> Vec<f64> {
    let worth =
        |set: usize| score_given(model, output, &|at| (set >> at & 1 == 1).then(|| row[at]));
    (0..1 << row.len()).map(worth).collect()
}

fn factorial(n: usize) -> f64 {
    (1..=n).product::<usize>() as f64
}

/// Shapley's formula, over every subset of the features.
fn shapley_values(model: &Model, output: usize, row: &[f64]) -> Vec<f64> {
    let (count, worths) = (row.len(), worths(model, output, row));
    let value = |feature: usize| {
        let others = (0..1usize << count).filter(|set| set >> feature & 1 == 0);
        let term = |set: usize| {
            let size = set.count_ones() as usize;
            let orders = factorial(size) * factorial(count - size - 1) / factorial(count);
            orders * (worths[set | 1 << feature] - worths[set])
        };
        others.map(term).sum()
    };
    (0..count).map(value).chain([worths[0]]).collect()
}

fn explain(
    predictor: &Predictor,
    data: &Dataset<'_>,
    kind: Output,
    stages: usize,
    n_jobs: i32,
) -> Vec<f64> {
    let mut out = vec![f64::NAN; data.rows() * predictor.width(kind, 0).unwrap()];
    shap_output(predictor, data, kind, stages, &mut out, n_jobs, None).unwrap();
    out
}

fn assert_close(ours: &[f64], theirs: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), theirs.len());
    for (at, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        assert!(
            (ours - theirs).abs() <= tolerance,
            "{at}: {ours} is not {theirs}"
        );
    }
}

/// The first rows follow a definition, and all have the same bits alone and on any instruction set.
fn assert_follows(
    model: &Arc<Model>,
    x: &Array2<f64>,
    kind: Output,
    definition: fn(&Model, usize, &[f64]) -> Vec<f64>,
) {
    let mut first = None;
    for level in simd::levels() {
        let predictor = Predictor::at_level(model.clone(), level).unwrap();
        let [all, last] = [x.view(), x.slice(s![-3.., ..])]
            .map(|rows| explain(&predictor, &Dataset::from_view(rows).unwrap(), kind, 0, 1));
        assert_eq!(last, all[all.len() - last.len()..]);
        assert_eq!(&all, first.get_or_insert(all.clone()));
    }
    let rows = x.as_slice().unwrap().chunks(x.ncols()).take(4);
    let by_output = |row| (0..model.outputs()).flat_map(move |at| definition(model, at, row));
    let expected: Vec<_> = rows.flat_map(by_output).collect();
    assert_close(&first.unwrap()[..expected.len()], &expected, 1e-13);
}

#[test]
fn shap_values_are_shapley_values_with_the_same_bits_every_way() {
    for seed in 0..6 {
        let draws = &mut Draws::new(seed);
        let spec = ModelSpec {
            features: 10,
            leaves: 30,
            stages: 2,
            chain: seed % 2 == 0,
            outputs: 1 + seed as usize / 4,
            ..SMALL
        };
        let sample = RandomModel::new(spec, draws);
        let x = sample.rows(37, true, draws);
        assert_follows(&Arc::new(sample.model), &x, Output::Shap, shapley_values);
    }
}

#[test]
fn shap_values_add_up_on_deep_trees_with_offsets_and_fewer_stages() {
    for (features, leaves, rows) in [(400, 500, 9), (8, 100_000, 1), (20, 64, 1500)] {
        let draws = &mut Draws::new(7);
        let sample = RandomModel::new(
            ModelSpec {
                features,
                leaves,
                stages: 5,
                chain: rows < 10,
                ..SMALL
            },
            draws,
        );
        let x = sample.rows(rows, true, draws);
        let predictor = Predictor::new(Arc::new(sample.model)).unwrap();
        let mut data = Dataset::from_view(x.view()).unwrap();
        let offsets: Vec<_> = (0..rows).map(|_| draws.number()).collect();
        data.set(Field::Offset, &offsets).unwrap();
        let mut raw = vec![0.0; rows];
        predictor
            .predict(&data, Output::Raw, 4, &mut raw, 1, None)
            .unwrap();
        let values = explain(&predictor, &data, Output::Shap, 4, 2);
        let sums: Vec<f64> = values
            .chunks(features + 1)
            .map(|row| row.iter().sum())
            .collect();
        assert_close(&sums, &raw, 1e-11);
        let cancelled = shap(&predictor, &data, 0, &mut values.clone(), 1, Some(&|| true));
        assert_eq!(cancelled, Err(Error::Cancelled));
    }
}

#[test]
fn threads_that_race_to_lay_out_shap_get_the_same_values() {
    let draws = &mut Draws::new(8);
    let sample = RandomModel::new(SMALL, draws);
    let x = sample.rows(1, true, draws);
    let predictor = Predictor::new(Arc::new(sample.model)).unwrap();
    let run = |stages| {
        let data = Dataset::from_view(x.view()).unwrap();
        explain(&predictor, &data, Output::Shap, stages, 1)
    };
    // The first to ask may want fewer stages than the others.
    let found = std::thread::scope(|scope| {
        let threads = [2, 0, 0].map(|stages| scope.spawn(move || run(stages)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(found, [2, 0, 0].map(run));
    let expected = shapley_values(predictor.model(), 0, x.as_slice().unwrap());
    assert_close(&found[2], &expected, 1e-13);
}

#[test]
fn partial_dependence_is_the_mean_with_features_held() {
    let (draws, outputs) = (&mut Draws::new(3), 2);
    for make in [RandomModel::new, RandomModel::shared] {
        assert_dependence(make(ModelSpec { outputs, ..SMALL }, draws), draws);
    }
}

fn assert_dependence(sample: RandomModel, draws: &mut Draws) {
    let x = sample.rows(700, true, draws);
    let predictor = Predictor::new(Arc::new(sample.model)).unwrap();
    let (model, features) = (&**predictor.model(), [2, 0]);
    let mut data = Dataset::from_view(x.view()).unwrap();
    let weights: Vec<_> = (0..700).map(|_| draws.below(3) as f64).collect();
    data.set(Field::Weight, &weights).unwrap();
    let mut points = dependence_grid(model, &data, &features, 4, None).unwrap();
    points.extend([f64::NAN, f64::NAN]);

    let (mut over_rows, mut over_trees) = (Vec::new(), Vec::new());
    for point in points.chunks(2) {
        let held = |at| {
            features
                .iter()
                .position(|&held| held == at)
                .map(|place| point[place])
        };
        for output in 0..2 {
            let score =
                |row: usize| score_given(model, output, &|at| held(at).or(Some(x[[row, at]])));
            let sum: f64 = (0..700).map(|row| weights[row] * score(row)).sum();
            over_rows.push(sum / weights.iter().sum::<f64>());
            over_trees.push(score_given(model, output, &held));
        }
    }
    let question = Dependence {
        features: &features,
        points: &points,
        kind: Output::Raw,
    };
    for (data, expected) in [(Some(&data), over_rows), (None, over_trees)] {
        let mut out = vec![f64::NAN; expected.len()];
        question.run(&predictor, data, &mut out, 2, None).unwrap();
        assert_close(&out, &expected, 1e-13);
    }
}

#[test]
fn grids_have_distinct_values_or_span_percentiles() {
    let model = RandomModel::new(
        ModelSpec {
            features: 3,
            levels: 0,
            ..SMALL
        },
        &mut Draws::new(0),
    )
    .model;
    let x = Array2::from_shape_fn((101, 3), |(row, feature)| match feature {
        0 => row as f64,
        1 => [f64::NAN, 7.0, -1.0][row % 3],
        _ => row.saturating_sub(96) as f64,
    });
    let data = Dataset::from_view(x.view()).unwrap();
    let grid = |features: &[usize]| dependence_grid(&model, &data, features, 3, None).unwrap();
    assert_close(
        &grid(&[1, 0]),
        &[
            -1.0, 5.0, -1.0, 50.0, -1.0, 95.0, 7.0, 5.0, 7.0, 50.0, 7.0, 95.0,
        ],
        1e-12,
    );
    assert_eq!(grid(&[2]), [0.0, 2.0, 4.0]);
}
