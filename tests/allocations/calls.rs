//! Tables, and C calls on them that free all that they make.

use gboost::ffi::*;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

/// Returns from a function with the status of a call that fails.
macro_rules! or_return {
    ($call:expr) => {
        match $call {
            GB_OK => (),
            status => return status,
        }
    };
}

/// A handle that is freed when dropped.
pub struct Owned<T>(pub *mut T, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    pub fn new(free: unsafe extern "C" fn(*mut T)) -> Self {
        Owned(null_mut(), free)
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        unsafe { self.1(self.0) }
    }
}

/// A number in [0, 1) that looks random.
fn draw(index: usize) -> f64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / (1u64 << 53) as f64
}

enum Features {
    Dense(Vec<f64>),
    /// Offsets, indices and values, by rows.
    Sparse(Vec<u32>, Vec<u32>, Vec<f64>),
    /// A column of numbers and one of text.
    Text(Vec<f64>, Vec<[u8; 8]>),
}

pub struct Table {
    pub rows: usize,
    pub cols: usize,
    features: Features,
    fields: Vec<(&'static CStr, Vec<f64>)>,
}

impl Table {
    fn new(rows: usize, cols: usize, features: Features) -> Self {
        let label = (0..rows).map(|row| draw(row) + 0.3 * draw(rows * cols + row));
        let fields = vec![(c"label", label.collect())];
        Table {
            rows,
            cols,
            features,
            fields,
        }
    }

    /// By columns. The first explains most of the label, and the others have gaps.
    pub fn dense(rows: usize, cols: usize) -> Self {
        let value = |index| {
            if index >= rows && index % 11 == 0 {
                f64::NAN
            } else {
                draw(index)
            }
        };
        Table::new(
            rows,
            cols,
            Features::Dense((0..rows * cols).map(value).collect()),
        )
    }

    pub fn sparse(rows: usize, cols: usize, per_row: usize) -> Self {
        let offsets = (0..=rows).map(|row| (row * per_row) as u32).collect();
        let entries = 0..rows * per_row;
        let indices = entries
            .clone()
            .map(|entry| (draw(entry).powi(2) * cols as f64) as u32);
        let values = entries.map(|entry| 1.0 + (entry % 3) as f64).collect();
        Table::new(
            rows,
            cols,
            Features::Sparse(offsets, indices.collect(), values),
        )
    }

    pub fn text(rows: usize, levels: usize) -> Self {
        let level = |row| format!("L{:07}", (draw(row) * levels as f64) as usize);
        let text = (0..rows).map(|row| level(row).as_bytes().try_into().unwrap());
        Table::new(
            rows,
            2,
            Features::Text((rows..2 * rows).map(draw).collect(), text.collect()),
        )
    }

    /// Sets a field, from each row's number and a draw for it.
    pub fn with(mut self, field: &'static CStr, value: impl Fn(usize, f64) -> f64) -> Self {
        self.fields.push((
            field,
            (0..self.rows).map(|row| value(row, draw(row))).collect(),
        ));
        self
    }

    /// Labels of 0 or 1.
    pub fn targets(mut self, targets: usize) -> Self {
        let labels =
            (0..self.rows * targets).map(|index| draw(index / targets).max(draw(index)).round());
        self.fields.push((c"labels", labels.collect()));
        self
    }

    pub fn classes(self, classes: usize) -> Self {
        self.with(c"label", |row, draw| {
            ((draw * classes as f64) as usize + row % 7 / 6).min(classes - 1) as f64
        })
    }

    /// Makes a `gb_data` for `call`.
    pub fn lend(&self, call: impl FnOnce(*const gb_data) -> gb_status) -> gb_status {
        let (mut data, rows, cols, err) =
            (Owned::new(gb_data_free), self.rows, self.cols, null_mut());
        let d = &mut data.0;
        unsafe {
            or_return!(match &self.features {
                Features::Dense(x) => gb_data_dense(
                    x.as_ptr().cast(),
                    GB_F64,
                    rows,
                    cols,
                    8,
                    8 * rows as isize,
                    d,
                    err
                ),
                Features::Sparse(offsets, indices, values) => {
                    let (offsets, indices) = (offsets.as_ptr().cast(), indices.as_ptr().cast());
                    let (entries, values) = (values.len(), values.as_ptr().cast());
                    gb_data_sparse(
                        GB_CSR, offsets, indices, GB_U32, values, GB_F64, rows, cols, entries, d,
                        err,
                    )
                }
                Features::Text(numbers, text) => {
                    let (numbers, text) = (numbers.as_ptr().cast(), text.as_ptr().cast());
                    or_return!(gb_data_table(rows, d, err));
                    or_return!(gb_data_add_numbers(
                        *d,
                        c"size".as_ptr(),
                        numbers,
                        GB_F64,
                        8,
                        null(),
                        err
                    ));
                    gb_data_add_fixed_text(*d, c"town".as_ptr(), text, 8, 8, null(), err)
                }
            });
            for (field, values) in &self.fields {
                or_return!(gb_data_set(
                    *d,
                    field.as_ptr(),
                    values.as_ptr(),
                    values.len(),
                    err
                ));
            }
        }
        call(data.0)
    }
}

/// Two stages on one thread, unless `params` says otherwise.
fn create(params: &str) -> Owned<gb_model> {
    let (mut model, params) = (Owned::new(gb_free), CString::new(params).unwrap());
    unsafe {
        assert_eq!(
            gb_create(
                c"n_estimators=2 n_jobs=1".as_ptr(),
                &mut model.0,
                null_mut()
            ),
            GB_OK
        );
        assert_eq!(gb_set_params(model.0, params.as_ptr(), null_mut()), GB_OK);
    }
    model
}

pub fn fitted(table: &Table, params: &str) -> Owned<gb_model> {
    let model = create(params);
    assert_eq!(
        table.lend(|d| unsafe { gb_fit_data(model.0, d, null(), null_mut()) }),
        GB_OK
    );
    model
}

pub fn fit(table: &Table, params: &str) -> gb_status {
    table.lend(|d| unsafe { gb_fit_data(create(params).0, d, null(), null_mut()) })
}

/// A stream is fitted too, since that is when it is read.
pub fn read(path: &str, options: &str) -> gb_status {
    let [path, text] = [path, options].map(|text| CString::new(text).unwrap());
    let (mut data, err) = (Owned::new(gb_data_free), null_mut());
    unsafe {
        or_return!(gb_data_read(
            path.as_ptr(),
            text.as_ptr(),
            null(),
            &mut data.0,
            err
        ));
        match options.contains("stream=true") {
            true => gb_fit_data(create("n_estimators=1").0, data.0, null(), err),
            false => GB_OK,
        }
    }
}

/// Adds a stage to a copy of a model, with validation rows.
pub fn continue_fit(model: &Owned<gb_model>, table: &Table) -> gb_status {
    let (mut copy, err) = (Owned::new(gb_free), null_mut());
    unsafe {
        or_return!(gb_clone(model.0, &mut copy.0, err));
        or_return!(gb_set_params(
            copy.0,
            c"warm_start=true n_estimators=3".as_ptr(),
            err
        ));
        table.lend(|d| gb_fit_data(copy.0, d, d, err))
    }
}

pub fn search(table: &Table, params: &str, grid: &CStr, options: &CStr) -> gb_status {
    let (mut best, mut results) = (Owned::new(gb_free), Owned::new(gb_results_free));
    let (model, grid, options) = (create(params), grid.as_ptr(), options.as_ptr());
    table.lend(|d| unsafe {
        gb_search(
            model.0,
            d,
            grid,
            options,
            null(),
            0,
            None,
            null_mut(),
            &mut best.0,
            &mut results.0,
            null_mut(),
        )
    })
}

/// Every output but SHAP values, and the staged one.
pub fn predict(model: &Owned<gb_model>, table: &Table, out: &mut [f64]) -> gb_status {
    let (len, out, err) = (out.len(), out.as_mut_ptr(), null_mut());
    table.lend(|d| unsafe {
        for kind in [GB_OUTPUT_VALUE, GB_OUTPUT_RAW, GB_OUTPUT_LEAF] {
            or_return!(gb_predict_data(model.0, d, kind, 0, out, len, err));
        }
        gb_predict_staged(model.0, d, GB_OUTPUT_VALUE, out, len, err)
    })
}

pub fn shap<const KIND: gb_output>(
    model: &Owned<gb_model>,
    table: &Table,
    out: &mut [f64],
) -> gb_status {
    table.lend(|d| unsafe {
        gb_predict_data(model.0, d, KIND, 0, out.as_mut_ptr(), out.len(), null_mut())
    })
}

/// A metric, permutation importance and the partial dependence on the last feature.
pub fn evaluate(model: &Owned<gb_model>, table: &Table, metric: &CStr) -> gb_status {
    let (mut out, mut grid, last) = ([0.0; 16], [0.0; 3], table.cols - 1);
    let (m, metric, out, grid, err) = (
        model.0,
        metric.as_ptr(),
        out.as_mut_ptr(),
        grid.as_mut_ptr(),
        null_mut(),
    );
    table.lend(|d| unsafe {
        let mut page = Owned::new(gb_buffer_free);
        or_return!(gb_report(m, d, null(), &mut page.0, err));
        or_return!(gb_score_staged(m, d, metric, out, 16, err));
        or_return!(gb_permutation_importance(m, d, metric, 1, 0, out, 16, err));
        or_return!(gb_dependence_grid(
            m,
            d,
            &last,
            1,
            3,
            grid,
            3,
            null_mut(),
            err
        ));
        gb_partial_dependence(m, d, &last, 1, grid, 3, GB_OUTPUT_RAW, out, 16, err)
    })
}

/// To bytes and back.
pub fn round_trip(model: &Owned<gb_model>) -> gb_status {
    let (mut bytes, mut copy) = (Owned::new(gb_buffer_free), Owned::new(gb_free));
    let (format, err) = (c"gboost".as_ptr(), null_mut());
    unsafe {
        or_return!(gb_export(model.0, format, null(), &mut bytes.0, err));
        gb_import(
            format,
            gb_buffer_data(bytes.0).cast(),
            gb_buffer_len(bytes.0),
            &mut copy.0,
            err,
        )
    }
}
