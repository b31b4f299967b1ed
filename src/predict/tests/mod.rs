//! Every kernel against the plain walk of `Tree::leaf`, at every instruction set.

mod calls;
pub(crate) mod random_models;

use super::*;
use crate::data::{self, Element, read_element};
use crate::model::Rule;
use ndarray::{Array2, ArrayView2, s};
use random_models::{Draws, ModelSpec, RandomModel, SMALL};

fn predict(predictor: &Predictor, data: &Dataset<'_>, kind: Output, stages: usize) -> Vec<f64> {
    let mut out = vec![f64::NAN; data.rows() * predictor.width(kind, stages).unwrap()];
    predictor
        .predict(data, kind, stages, &mut out, 2, None)
        .unwrap();
    out
}

fn row_by_row<T: Element>(
    predictor: &Predictor,
    x: ArrayView2<'_, T>,
    offsets: Option<&[f64]>,
    kind: Output,
) -> Vec<f64> {
    let (width, outputs) = (predictor.width(kind, 0).unwrap(), predictor.model.outputs());
    let mut out = vec![f64::NAN; x.nrows() * width];
    for (row, x) in x.rows().into_iter().enumerate() {
        let offset = offsets.map(|offsets| &offsets[row * outputs..][..outputs]);
        predictor
            .predict_row(&x.to_vec(), offset, kind, &mut out[row * width..])
            .unwrap();
    }
    out
}

/// The leaves and raw scores of each row.
fn plain_walk<T: Element>(model: &Model, x: ArrayView2<'_, T>) -> (Vec<f64>, Vec<f64>) {
    let (mut leaves, mut scores) = (Vec::new(), Vec::new());
    for row in x.rows() {
        let mut sums = model.start.clone();
        for tree in &model.trees {
            let leaf = tree.leaf(|at| read_element(&model.schema.features[at], row[at]));
            for (output, value) in tree.outputs.clone().zip(tree.values(leaf)) {
                sums[output] += value;
            }
            leaves.push(leaf as f64);
        }
        scores.extend(sums);
    }
    (leaves, scores)
}

/// A predictor for each level that uses blocks and groups of trees if it can, and three with no
/// blocks: with no group, with those that pay, and with all.
fn predictors(model: &Arc<Model>) -> Vec<Predictor> {
    const ALWAYS: usize = 1 << 20;
    let (flat, best) = (FlatModel::new(model).unwrap(), simd::level());
    let make = |(level, reluctance, row_cycles)| {
        let mut predictor = Predictor::at_level(model.clone(), level).unwrap();
        predictor.single_row = SingleRow::new(&flat, &predictor.walker, level, reluctance).unwrap();
        predictor.blocks = Layout::new(&flat, row_cycles, level).unwrap();
        predictor.blocks.take_if(|_| row_cycles == 0);
        (predictor.blocks.iter_mut()).for_each(|layout| layout.cycles = 0);
        predictor
    };
    let levels = (simd::levels().into_iter()).map(|level| (level, ALWAYS, usize::MAX));
    let others = [(best, 0, 0), (best, 1, 0), (best, ALWAYS, 0)];
    levels.chain(others).map(make).collect()
}

fn assert_all_agree<T: Element>(predictors: &[Predictor], x: ArrayView2<'_, T>) {
    let (leaves, scores) = plain_walk(&predictors[0].model, x);
    let data = Dataset::from_view(x).unwrap();
    for predictor in predictors {
        assert!(predict(predictor, &data, Output::Leaf, 0) == leaves);
        assert!(predict(predictor, &data, Output::Raw, 0) == scores);
        let few = x.slice(s![..x.nrows().min(100), ..]);
        assert!(leaves.starts_with(&row_by_row(predictor, few, None, Output::Leaf)));
        assert!(scores.starts_with(&row_by_row(predictor, few, None, Output::Raw)));
    }
}

fn check(spec: ModelSpec, rows: usize, draws: &mut Draws) {
    check_model(RandomModel::new(spec, draws), rows, draws);
}

fn check_model(sample: RandomModel, rows: usize, draws: &mut Draws) {
    let tables = [false, true].map(|awkward| sample.rows(rows, awkward, draws));
    let predictors = predictors(&Arc::new(sample.model));
    for x in tables {
        assert_all_agree(&predictors, x.view());
        assert_all_agree(&predictors, x.mapv(|value| value as f32).view());
    }
}

#[test]
fn kernels_equal_the_plain_walk_on_random_models() {
    for seed in 0..60 {
        let draws = &mut Draws::new(seed);
        let spec = ModelSpec {
            features: draws.pick(&[1, 3, 7, 16, 17, 41]),
            levels: draws.pick(&[0, 0, 2, 300, 1_000_000, u32::MAX]),
            cuts: draws.pick(&[1, 3, 8, 17, 40, 100, 255, 256, 900]),
            leaves: draws.pick(&[1, 2, 8, 16, 17, 64, 65, 128, 129, 256, 257, 700]),
            chain: draws.below(4) == 0,
            stages: draws.pick(&[0, 1, 7, 9, 19]),
            outputs: draws.pick(&[1, 1, 3]),
        };
        check(spec, draws.pick(&[1, 15, 70, 512, 601]), draws);
    }
}

#[test]
fn kernels_equal_the_plain_walk_on_shared_trees() {
    let draws = &mut Draws::new(7);
    for (outputs, stages, leaves, features, rows) in [
        (2, 131, 9, 6, 70),
        (2, 3, 700, 6, 70),
        (3, 17, 200, 17, 601),
        (4, 2, 1, 3, 15),
        (5, 65, 17, 6, 15),
        (8, 3, 100, 6, 70),
        (9, 20, 256, 3_000, 15),
        (20, 3, 257, 6, 70),
        (26, 17, 31, 6, 520),
        (33, 5, 8, 6, 1),
        (530, 66, 4, 6, 3),
    ] {
        let spec = ModelSpec {
            outputs,
            stages,
            leaves,
            features,
            ..SMALL
        };
        check_model(RandomModel::shared(spec, draws), rows, draws);
    }
}

#[test]
fn full_trees_are_exact_past_a_byte_of_path() {
    let draws = &mut Draws::new(10);
    let mut sample = RandomModel::new(ModelSpec { stages: 0, ..SMALL }, draws);
    // Small trees wait to be added, and must keep their place among the large.
    for depth in [3, 9, 2, 8, 11, 10, 12, 1] {
        let tree = sample.full_tree(depth, draws);
        sample.model.trees.push(tree);
    }
    check_model(sample, 530, draws);
}

#[test]
fn the_single_row_kernel_takes_many_thresholds_and_sets() {
    for (features, levels, cuts) in [(2, 0, 600), (100, 0, 9), (30, 50, 80), (3, 9, 255)] {
        let draws = &mut Draws::new(8);
        let spec = ModelSpec {
            features,
            levels,
            cuts,
            leaves: if levels == 0 { 33 } else { 9 },
            chain: cuts < 100,
            stages: 150,
            outputs: 2,
        };
        let sample = RandomModel::new(spec, draws);
        let x = sample.rows(100, true, draws);
        let predictors = predictors(&Arc::new(sample.model));
        let mut plans = predictors.iter().map(|it| &it.single_row);
        let is_baseline = cfg!(target_arch = "x86_64") && simd::levels().len() == 1;
        assert!(is_baseline || plans.any(|plan| plan.has_groups && !plan.walks));
        assert_all_agree(&predictors, x.view());
    }
}

#[test]
fn interleaved_kinds_of_tree_are_added_in_order() {
    let draws = &mut Draws::new(11);
    // Enough sets to fill a group's page, and then the row's words.
    for (levels, stages) in [(0, 700), (40, 1100), (200, 4000)] {
        let spec = ModelSpec {
            features: 12,
            levels,
            cuts: 300,
            stages: 0,
            ..SMALL
        };
        let mut sample = RandomModel::new(spec, draws);
        for _ in 0..stages {
            let tree = match draws.below(20) {
                0 if levels < 200 => sample.full_tree(9, draws),
                kind => sample.full_tree(kind as u32 % 4 * 2, draws),
            };
            sample.model.trees.push(tree);
        }
        let x = sample.rows(5, true, draws);
        assert_all_agree(&predictors(&Arc::new(sample.model)), x.view());
    }
}

#[test]
fn ranks_are_exact_at_the_limits_of_registers() {
    for cuts in [15, 16, 127, 128, 255, 256, 511] {
        let draws = &mut Draws::new(9);
        let mut model = RandomModel::new(
            ModelSpec {
                features: 1,
                leaves: 64,
                stages: 20,
                ..SMALL
            },
            draws,
        )
        .model;
        let nodes = model.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
        for (index, split) in nodes.filter_map(|node| node.split.as_mut()).enumerate() {
            split.rule = Rule::AtMost((index * 37 % cuts) as f64);
        }
        let x = Array2::from_shape_fn((1100, 1), |(row, _)| (row * 53 % 1100) as f32 / 2.0 - 1.0);
        let predictors = predictors(&Arc::new(model));
        assert_all_agree(&predictors, x.view());
        assert_all_agree(&predictors, x.mapv(|value| f64::from(value) + 0.1).view());
    }
}

#[test]
fn kernels_serve_very_wide_large_and_deep_models() {
    let draws = &mut Draws::new(1);
    check(
        ModelSpec {
            features: 3_000,
            levels: 0,
            leaves: 256,
            stages: 20,
            ..SMALL
        },
        20,
        draws,
    );
    check(
        ModelSpec {
            features: 3_000,
            leaves: 256,
            stages: 20,
            ..SMALL
        },
        20,
        draws,
    );
    check(
        ModelSpec {
            leaves: 70_000,
            cuts: 5_000,
            stages: 1,
            ..SMALL
        },
        200,
        draws,
    );
    check(
        ModelSpec {
            leaves: 100_000,
            chain: true,
            stages: 1,
            ..SMALL
        },
        20,
        draws,
    );
}

#[test]
fn wide_rows_are_read_in_panels_from_strip_to_strip() {
    let spec = ModelSpec {
        features: 1_100,
        levels: 0,
        leaves: 64,
        stages: 5,
        ..SMALL
    };
    check(spec, 650, &mut Draws::new(3));
}

#[test]
fn every_stride_and_type_reads_alike() {
    let draws = &mut Draws::new(2);
    let sample = RandomModel::new(
        ModelSpec {
            features: 19,
            cuts: 60,
            leaves: 64,
            ..SMALL
        },
        draws,
    );
    let x = sample.rows(530, true, draws);
    let predictors = predictors(&Arc::new(sample.model));
    let by_column = x.t().as_standard_layout().into_owned();
    let padded = Array2::from_shape_fn((530, 38), |(row, at)| x[[row, at % 19]] as f32);
    assert_all_agree(&predictors, by_column.t());
    assert_all_agree(&predictors, x.slice(s![..;-3, ..]));
    assert_all_agree(&predictors, x.slice(s![.., ..;-1]));
    assert_all_agree(&predictors, padded.slice(s![.., 19..]));
    assert_all_agree(&predictors, padded.slice(s![.., ..;2]));
    assert_all_agree(&predictors, x.mapv(|value| value as i64).view());
    assert_all_agree(&predictors, x.mapv(|value| value as u8).view());
}

#[test]
fn sparse_rows_score_as_dense_ones() {
    for absent_is_missing in [false, true] {
        let draws = &mut Draws::new(3);
        let mut sample = RandomModel::new(
            ModelSpec {
                features: 40,
                leaves: 40,
                ..SMALL
            },
            draws,
        );
        sample.model.schema.absent_is_missing = absent_is_missing;
        let mut x = sample.rows(1100, true, draws);
        let stored = x.map(|_| draws.below(4) == 0);
        x.zip_mut_with(&stored, |value, &stored| {
            match (stored, absent_is_missing) {
                (true, _) => {}
                (false, missing) => *value = if missing { f64::NAN } else { 0.0 },
            }
        });
        let predictors = predictors(&Arc::new(sample.model));
        let scores = plain_walk(&predictors[0].model, x.view()).1;
        for (layout, x, stored) in [
            (data::Layout::Csr, x.view(), stored.view()),
            (data::Layout::Csc, x.t(), stored.t()),
        ] {
            let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
            for (x, stored) in x.rows().into_iter().zip(stored.rows()) {
                for at in (0..x.len()).rev().filter(|&at| stored[at]) {
                    indices.push(at as i32);
                    values.push(x[at]);
                }
                offsets.push(indices.len() as i32);
            }
            let data =
                Dataset::from_sparse(layout, (1100, 40), &offsets, &indices, &values).unwrap();
            for predictor in &predictors {
                assert!(predict(predictor, &data, Output::Raw, 0) == scores);
            }
        }
    }
}
