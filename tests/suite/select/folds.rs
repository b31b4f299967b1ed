use super::*;
use gboost::select::{Folds, SplitOptions};

fn folds_of(data: &Dataset<'_>, options: &str) -> Vec<i32> {
    Folds::new(data, &SplitOptions::parse(options).unwrap())
        .unwrap()
        .as_slice()
        .to_vec()
}

fn count(folds: &[i32], fold: i32, among: impl Fn(usize) -> bool) -> usize {
    (0..folds.len())
        .filter(|&row| folds[row] == fold && among(row))
        .count()
}

#[test]
fn every_fold_has_its_share_of_every_class() {
    for seed in 0..20 {
        let table = Table::new(60 + 7 * seed as usize, seed);
        let data = table.labelled(|y| (y * y * y / 8.0).floor());
        let labels = data.label().unwrap();
        for (options, tested, share) in [("cv=5", 0..5, 0.2), ("test_size=0.25", 0..1, 0.25)] {
            let folds = folds_of(&data, &format!("{options} random_state={seed}"));
            for fold in tested {
                let size = count(&folds, fold, |_| true) as f64;
                assert!((size - share * labels.len() as f64).abs() < 1.0);
                for class in labels {
                    let rows = labels.iter().filter(|&label| label == class).count() as f64;
                    let held = count(&folds, fold, |row| labels[row] == *class) as f64;
                    assert!((held - rows * size / labels.len() as f64).abs() < 1.5);
                    assert!(held < rows || rows == 1.0);
                }
            }
        }
    }
}

#[test]
fn the_seed_alone_decides() {
    let table = Table::new(50, 1);
    let data = table.labelled(|y| y);
    for options in ["cv=3", "cv=3 stratify=false", "test_size=0.3"] {
        assert_eq!(folds_of(&data, options), folds_of(&data, options));
        assert_ne!(
            folds_of(&data, options),
            folds_of(&data, &format!("{options} random_state=1"))
        );
    }
}

#[test]
fn unshuffled_folds_are_scikit_learns_blocks() {
    let table = Table::new(8, 1);
    let data = table.labelled(|y| y);
    assert_eq!(
        folds_of(&data, "cv=3 shuffle=False"),
        [0, 0, 0, 1, 1, 1, 2, 2]
    );
    assert_eq!(
        folds_of(&data, "test_size=0.3 shuffle=false"),
        [-1, -1, -1, -1, -1, 0, 0, 0]
    );
}

#[test]
fn groups_stay_whole_and_no_fold_is_empty() {
    let table = Table::new(100, 1);
    let mut data = table.labelled(|y| y);
    let group = |row: usize| (row * 37 % 100).isqrt();
    fill(&mut data, Field::Group, |row| group(row) as f64);
    for (options, tested) in [
        ("cv=4", 4),
        ("cv=10", 10),
        ("cv=4 shuffle=false", 4),
        ("test_size=0.2", 1),
    ] {
        let folds = folds_of(&data, options);
        assert!((0..100).all(|a| (0..100).all(|b| group(a) != group(b) || folds[a] == folds[b])));
        assert!((0..tested).all(|fold| (1..50).contains(&count(&folds, fold, |_| true))));
    }
    let error = Folds::new(&data, &SplitOptions::parse("cv=11").unwrap()).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("groups of positive weight is 10")
    );
}

#[test]
fn rows_of_weight_zero_change_no_other_rows_fold() {
    let table = Table::new(60, 1);
    let mut data = table.for_loss("log_loss");
    fill(&mut data, Field::Weight, |row| (row % 3) as f64);
    let kept: Vec<u32> = (0..60).filter(|row| row % 3 > 0).collect();
    let tested: Vec<i32> = folds_of(&data, "")
        .into_iter()
        .filter(|&fold| fold >= 0)
        .collect();
    assert_eq!(tested, folds_of(&data.subset(&kept).unwrap(), ""));
}

#[test]
fn amounts_in_a_large_table_are_spread_over_the_folds() {
    let table = Table::new(200_000, 2);
    let data = table.labelled(|y| y - 2.0);
    let folds = folds_of(&data, "cv=4");
    for limit in [0.5, 2.0, 4.0] {
        let counts = [0, 1, 2, 3].map(|fold| count(&folds, fold, |row| table.y[row] < limit));
        assert!(
            counts.iter().all(|count| count.abs_diff(counts[0]) <= 2),
            "{counts:?}"
        );
    }
}
