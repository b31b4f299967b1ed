//! Sparse data must read as the dense matrix that it stands for.

use super::{Dataset, Element, Inputs, Layout, RowBuffer};
use crate::Error;
use crate::model::{Levels, Schema};
use crate::params::FeatureRef;
use crate::threads::Team;
use ndarray::Array2;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Entry<T> = (usize, usize, T);

/// Offsets, indices and values, with each lane's entries in the order given.
fn compress<T: Copy>(
    layout: Layout,
    shape: (usize, usize),
    entries: &[Entry<T>],
) -> (Vec<i32>, Vec<i32>, Vec<T>) {
    let mut entries: Vec<_> = entries
        .iter()
        .map(|&(row, col, value)| (layout.orient(row, col), value))
        .collect();
    entries.sort_by_key(|entry| entry.0.0);
    let lanes = layout.orient(shape.0, shape.1).0;
    let offsets = (0..=lanes).map(|lane| entries.partition_point(|entry| entry.0.0 < lane) as i32);
    let (indices, values) = entries
        .iter()
        .map(|&((_, place), value)| (place as i32, value))
        .unzip();
    (offsets.collect(), indices, values)
}

fn same(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

fn assert_reads_as(sparse: &Inputs<'_>, dense: &Inputs<'_>, team: &Team<'_>) {
    let mut by_row = vec![Vec::new(); dense.rows()];
    let columns = sparse.sparse_columns(team).unwrap();
    for feature in 0..dense.features() {
        let mut values = vec![0.0; dense.rows()];
        dense.read_column(feature, 0, &mut values);
        let stored = (0..)
            .zip(values)
            .filter(|&(_, value)| !same(value, sparse.absent_value(feature)));
        let expected: Vec<_> = stored.map(|(row, value)| (row, value.to_bits())).collect();
        let span = columns.offsets[feature]..columns.offsets[feature + 1];
        let found: Vec<_> = span
            .map(|entry| (columns.rows[entry], columns.values[entry].to_bits()))
            .collect();
        assert_eq!(found, expected);
        expected
            .iter()
            .for_each(|&(row, bits)| by_row[row as usize].push((feature as u32, bits)));
    }
    let (rows, mut buffer) = (sparse.sparse_rows(team).unwrap(), RowBuffer::default());
    for (row, expected) in by_row.into_iter().enumerate() {
        let (features, values) = rows.row(row, &mut buffer).unwrap();
        let found: Vec<_> = features
            .iter()
            .copied()
            .zip(values.iter().map(|value| value.to_bits()))
            .collect();
        assert_eq!(found, expected);
    }
}

fn check<T>(
    shape: (usize, usize),
    entries: &[Entry<T>],
    picked: &[u32],
    categorical: &[FeatureRef],
    team: &Team<'_>,
) where
    T: Element + Default + std::ops::AddAssign,
{
    let mut matrix = Array2::<T>::default(shape);
    entries
        .iter()
        .for_each(|&(row, col, value)| matrix[[row, col]] += value);
    let names: Vec<_> = (0..shape.1).map(|col| format!("x{col}")).collect();
    let mut dense = Dataset::from_view(matrix.view()).unwrap();
    dense.set_feature_names(&names).unwrap();
    for layout in [Layout::Csr, Layout::Csc] {
        let (offsets, indices, values) = compress(layout, shape, entries);
        let mut sparse = Dataset::from_sparse(layout, shape, &offsets, &indices, &values).unwrap();
        sparse.set_feature_names(&names).unwrap();
        let subsets = (
            sparse.subset(picked).unwrap(),
            dense.subset(picked).unwrap(),
        );
        for (sparse, dense) in [(&sparse, &dense), (&subsets.0, &subsets.1)] {
            let mut schema = dense.schema(categorical).unwrap();
            assert_eq!(sparse.schema_with(categorical, team).unwrap(), schema);
            assert_reads_as(
                &sparse.bind(&schema).unwrap(),
                &dense.bind(&schema).unwrap(),
                team,
            );
            // A model that wants only some of the columns, in another order.
            schema.names.swap_remove(1);
            schema.features.swap_remove(1);
            schema.features[1].zero_is_missing = true;
            assert_reads_as(
                &sparse.bind(&schema).unwrap(),
                &dense.bind(&schema).unwrap(),
                team,
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn unsorted_repeated_and_zero_entries_read_as_dense(
        entries in vec((0..6_usize, 0..4_usize, -2..4_i64), 0..50),
        picked in vec(0..6_u32, 0..9),
        categorical in vec((0..4_usize).prop_map(FeatureRef::Index), 0..3),
    ) {
        let team = Team::new(1, None);
        let real = |value| if value == 3 { f32::NAN } else { value as f32 / 2.0 };
        let reals: Vec<_> = entries.iter().map(|&(row, col, value)| (row, col, real(value))).collect();
        check((6, 4), &reals, &picked, &categorical, &team);
        let wide: Vec<_> = entries.iter().map(|&(row, col, value)| (row, col, value * ((1 << 55) + 1))).collect();
        check((6, 4), &wide, &picked, &categorical, &team);
    }
}

#[test]
fn a_matrix_large_enough_for_several_threads_reads_as_dense() {
    let entry = |n: usize| (n * 7919 % 20_011, n * n % 31, (n % 5) as i32 - 1);
    let entries: Vec<_> = (0..300_000).map(entry).collect();
    check(
        (20_011, 31),
        &entries,
        &[9, 20_010, 9],
        &[FeatureRef::Index(4)],
        &Team::new(3, None),
    );
}

#[test]
fn a_stored_zero_is_a_value_where_absent_means_missing() {
    let data = Dataset::from_sparse(
        Layout::Csr,
        (3, 1),
        &[0_u64, 1, 1, 2],
        &[0, 0],
        &[0.0, f64::NAN],
    )
    .unwrap();
    let schema = Schema {
        derived: Vec::new(),
        absent_is_missing: true,
        ..data.schema(&[]).unwrap()
    };
    let inputs = data.bind(&schema).unwrap();
    assert!(inputs.absent_value(0).is_nan());
    let columns = inputs.sparse_columns(&Team::new(1, None)).unwrap();
    assert_eq!((columns.rows, columns.values), (vec![0], vec![0.0]));
}

#[test]
fn a_full_column_has_no_level_zero_and_reading_can_be_cancelled() {
    let data = Dataset::from_sparse(Layout::Csc, (2, 1), &[0, 2], &[1, 0], &[7_u8, 5]).unwrap();
    let schema = data.schema(&[FeatureRef::Index(0)]).unwrap();
    assert_eq!(
        schema.features[0].levels().cloned(),
        Some(Levels::Ids(vec![5.to_id(), 7.to_id()]))
    );
    let cancelled = Team::new(1, Some(&|| true));
    assert_eq!(
        data.bind(&schema).unwrap().sparse_columns(&cancelled),
        Err(Error::Cancelled)
    );
}
