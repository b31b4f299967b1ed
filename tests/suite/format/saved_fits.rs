//! Fitted models through a file: how small it is, and that nothing is lost.

use gboost::model::{Levels, Model, Rule, Tree};
use gboost::{Dataset, Estimator, Field, Output, format};
use ndarray::Array2;

use super::test_path;

const ROWS: usize = 400;

/// Spread evenly from 0 to 1, with every bit in use.
fn noise(index: usize) -> f64 {
    (index as f64 * 12.9898).sin().abs() * 43758.5453 % 1.0
}

/// Its first two columns can serve as categories, and the last has gaps.
fn features() -> Array2<f64> {
    Array2::from_shape_fn((ROWS, 6), |(row, col)| match (col, noise(6 * row + col)) {
        (0 | 1, value) => (40.0 * value).floor(),
        (5, ..0.1) => f64::NAN,
        (_, value) => value - 0.5,
    })
}

fn weighted(x: &Array2<f64>, classes: Option<f64>) -> Dataset<'_> {
    let mut data = Dataset::from_view(x.view()).unwrap();
    let label = |row: usize| noise(10_000 + row) + x[[row, 2]].abs();
    let labels = (0..ROWS).map(|row| classes.map_or(label(row), |n| (n * label(row)).floor() % n));
    let weights = (0..ROWS).map(|row| 0.1 + 3.0 * noise(20_000 + row));
    data.set(Field::Label, &Vec::from_iter(labels)).unwrap();
    data.set(Field::Weight, &Vec::from_iter(weights)).unwrap();
    data
}

fn fit(params: &str, data: &Dataset<'_>) -> Estimator {
    let mut model = Estimator::new(params.parse().unwrap());
    model.fit(data, None, &mut Default::default()).unwrap();
    model
}

/// The size of a file of format 1, from its layout.
fn format_1_bytes(model: &Model, params: &str) -> usize {
    let names = |names: &[String]| names.iter().map(|name| 8 + name.len()).sum::<usize>();
    let features = model.schema.features.iter().map(|it| match it.levels() {
        None => 5,
        Some(Levels::Names(levels)) => 9 + names(levels),
        Some(Levels::Ids(ids)) => 9 + 10 * ids.len(),
        Some(Levels::Codes(_)) => 9,
    });
    let splits = model.trees.iter().flat_map(Tree::splits);
    let splits = splits.map(|split| match &split.rule {
        Rule::AtMost(_) => 25,
        Rule::Levels(codes) => 21 + 4 * codes.len(),
    });
    let trees = model.trees.iter().map(|tree| 4 + 17 * tree.nodes.len());
    let series = model.history.series().map(|series| 8 * series.len());
    let fixed = 24 + 17 * 8 + 6 + 8 * model.outputs() + params.len() + model.loss.len();
    let lists = features.chain(splits).chain(trees).chain(series);
    fixed + names(&model.schema.names) + lists.sum::<usize>()
}

#[test]
fn a_file_takes_at_most_three_fifths_of_format_1() {
    let old = test_path("models/v1/mixed.gboost");
    let (model, params) = format::load(&old).unwrap();
    let old_len = old.metadata().unwrap().len() as usize;
    assert_eq!(format_1_bytes(&model, &params.saved_text()), old_len);

    let x = features();
    for params in [
        "tree_method=exact max_depth=none n_estimators=26",
        "tree_method=hist max_depth=none n_estimators=30",
        "tree_method=hist max_depth=none n_estimators=30 categorical_features=[0, 1]",
        "tree_method=exact max_depth=3 n_estimators=1500 subsample=0.5",
    ] {
        let fitted = fit(params, &weighted(&x, None));
        let model = fitted.model().unwrap();
        assert!(
            model.trees.iter().map(Tree::leaf_count).sum::<usize>() >= 10_000,
            "{params}"
        );
        let (new, old) = (
            fitted.export("gboost", "").unwrap().len(),
            format_1_bytes(model, params),
        );
        assert!(5 * new <= 3 * old, "{params}: {new} bytes against {old}");
    }
}

#[test]
fn shap_values_and_a_continued_fit_keep_their_bits() {
    let x = features();
    for (settings, classes) in [
        ("tree_method=exact loss=huber subsample=0.7", None),
        ("tree_method=hist loss=log_loss max_leaf_nodes=9", Some(3.0)),
    ] {
        let data = weighted(&x, classes);
        let params = format!("{settings} n_estimators=6 max_depth=5 categorical_features=[0]");
        let mut kept = fit(&params, &data);
        let mut loaded = Estimator::import("gboost", &kept.export("gboost", "").unwrap()).unwrap();
        let [first, second] = [&mut kept, &mut loaded].map(|model| {
            let shap = model.predict(&data, Output::Shap).unwrap();
            model.set_params("warm_start=true n_estimators=10").unwrap();
            model.fit(&data, None, &mut Default::default()).unwrap();
            (
                shap.mapv(f64::to_bits),
                format!("{:?}", model.model().unwrap()),
            )
        });
        assert!(first == second, "{settings}");
        assert_eq!(loaded.model().unwrap().stages(), 10);
    }
}
