//! The C interface behind owning handles, so that the tests can be safe code.
#![allow(unsafe_code)]
// SAFETY, throughout: handles come from the library and are freed once, `Data` borrows the arrays
// that it points into, and every length given is that of a live slice.

use super::rows::Rows;
use gboost::ffi::*;
use gboost::model::Model;
use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

#[derive(Debug)]
pub struct Failure {
    pub status: gb_status,
    pub message: String,
}

impl Failure {
    #[track_caller]
    pub fn assert_is(&self, status: gb_status, cause: &str) {
        assert!(
            self.status == status && self.message.contains(cause),
            "{self:?}"
        );
    }
}

/// Calls an export, adding its error argument.
macro_rules! call {
    ($export:ident($($argument:expr),*)) => {{
        let mut error = gb_error { message: [0; 512] };
        match unsafe { $export($($argument,)* &mut error) } {
            GB_OK => Ok(()),
            status => {
                let message = unsafe { CStr::from_ptr(error.message.as_ptr()) };
                Err(Failure { status, message: message.to_string_lossy().into() })
            }
        }
    }};
}

fn text(text: impl AsRef<str>) -> CString {
    CString::new(text.as_ref()).unwrap()
}

pub trait Element: Copy {
    const DTYPE: gb_dtype;
    fn from_f64(value: f64) -> Self;
}

macro_rules! elements {
    ($($type:ty: $dtype:ident),*) => {$(
        impl Element for $type {
            const DTYPE: gb_dtype = $dtype;
            fn from_f64(value: f64) -> Self {
                value as $type
            }
        }
    )*};
}
elements!(f64: GB_F64, f32: GB_F32, i8: GB_I8, i16: GB_I16, i32: GB_I32, i64: GB_I64);
elements!(u8: GB_U8, u16: GB_U16, u32: GB_U32, u64: GB_U64);

pub struct Data<'a> {
    handle: *mut gb_data,
    rows: usize,
    arrays: PhantomData<&'a ()>,
}

impl<'a> Data<'a> {
    fn unset(rows: usize) -> Self {
        Data {
            handle: null_mut(),
            rows,
            arrays: PhantomData,
        }
    }

    /// The first value is at `start`, and the steps count elements.
    pub fn strided<T: Element>(
        x: &'a [T],
        start: usize,
        (rows, cols): (usize, usize),
        steps: (isize, isize),
    ) -> Self {
        let (mut data, size) = (Data::unset(rows), size_of::<T>() as isize);
        let first = x.as_ptr().wrapping_add(start).cast();
        let (down, across) = (steps.0 * size, steps.1 * size);
        call!(gb_data_dense(
            first,
            T::DTYPE,
            rows,
            cols,
            down,
            across,
            &mut data.handle
        ))
        .unwrap();
        data
    }

    pub fn row_major<T: Element>(x: &'a [T], cols: usize) -> Self {
        Data::strided(x, 0, (x.len() / cols, cols), (cols as isize, 1))
    }

    /// A table with no columns yet.
    pub fn table(rows: usize) -> Self {
        let mut data = Data::unset(rows);
        call!(gb_data_table(rows, &mut data.handle)).unwrap();
        data
    }

    pub fn with_column<T: Element>(self, values: &'a [T], missing: Option<T>) -> Self {
        assert_eq!(values.len(), self.rows);
        let missing = missing
            .as_ref()
            .map_or(null(), |value| std::ptr::from_ref(value).cast());
        let (first, stride) = (values.as_ptr().cast(), size_of::<T>() as isize);
        call!(gb_data_add_numbers(
            self.handle,
            null(),
            first,
            T::DTYPE,
            stride,
            missing
        ))
        .unwrap();
        self
    }

    /// Sets the label, weight, offset and group that `rows` has.
    pub fn with_fields(self, rows: &Rows) -> Self {
        let names = [c"label", c"weight", c"offset", c"group"];
        let fields = [&rows.label, &rows.weight, &rows.offset, &rows.group];
        for (name, values) in names
            .iter()
            .zip(fields)
            .filter(|(_, values)| !values.is_empty())
        {
            call!(gb_data_set(
                self.handle,
                name.as_ptr(),
                values.as_ptr(),
                values.len()
            ))
            .unwrap();
        }
        self
    }
}

impl Drop for Data<'_> {
    fn drop(&mut self) {
        unsafe { gb_data_free(self.handle) }
    }
}

pub struct Sparse<Index> {
    pub layout: gb_layout,
    pub shape: (usize, usize),
    pub offsets: Vec<Index>,
    pub indices: Vec<Index>,
    pub values: Vec<f64>,
}

impl<Index: Element> Sparse<Index> {
    /// Leaves out the zeros of row-major values.
    pub fn compress(layout: gb_layout, x: &[f64], cols: usize) -> Self {
        let shape @ (rows, _) = (x.len() / cols, cols);
        let ((lines, line_step), (length, step)) = match layout {
            GB_CSR => ((rows, cols), (cols, 1)),
            _ => ((cols, 1), (rows, cols)),
        };
        let (mut offsets, mut indices, mut values) = (vec![Index::from_f64(0.0)], vec![], vec![]);
        for line in 0..lines {
            let entries = (0..length).map(|index| (index, x[line * line_step + index * step]));
            for (index, value) in entries.filter(|&(_, value)| value != 0.0) {
                indices.push(Index::from_f64(index as f64));
                values.push(value);
            }
            offsets.push(Index::from_f64(values.len() as f64));
        }
        Sparse {
            layout,
            shape,
            offsets,
            indices,
            values,
        }
    }

    pub fn data(&self) -> Data<'_> {
        let (rows, cols) = self.shape;
        let (offsets, indices) = (self.offsets.as_ptr().cast(), self.indices.as_ptr().cast());
        let (values, count) = (self.values.as_ptr().cast(), self.values.len());
        let mut data = Data::unset(rows);
        let out = &mut data.handle;
        call!(gb_data_sparse(
            self.layout,
            offsets,
            indices,
            Index::DTYPE,
            values,
            GB_F64,
            rows,
            cols,
            count,
            out
        ))
        .unwrap();
        data
    }
}

/// Given a label and a raw score, the gradient, hessian and loss; `None` fails the fit.
pub type RowLoss<'a> = &'a dyn Fn(f64, f64) -> Option<[f64; 3]>;

/// The callbacks of one fit.
#[derive(Default)]
pub struct Callbacks<'a> {
    pub progress: Option<&'a dyn Fn(&gb_progress) -> gb_flow>,
    pub cancel: Option<&'a dyn Fn() -> bool>,
    pub loss: Option<RowLoss<'a>>,
}

unsafe fn callbacks<'a>(user: *mut c_void) -> &'a Callbacks<'a> {
    unsafe { &*user.cast() }
}

unsafe extern "C" fn on_progress(progress: *const gb_progress, user: *mut c_void) -> gb_flow {
    unsafe { callbacks(user).progress.unwrap()(&*progress) }
}

unsafe extern "C" fn on_cancel(user: *mut c_void) -> i32 {
    unsafe { callbacks(user).cancel.unwrap()().into() }
}

unsafe extern "C" fn on_loss(
    labels: *const f64,
    raw: *const f64,
    rows: usize,
    gradient: *mut f64,
    hessian: *mut f64,
    loss: *mut f64,
    user: *mut c_void,
) -> i32 {
    for row in 0..rows {
        unsafe {
            let Some(answer) = callbacks(user).loss.unwrap()(*labels.add(row), *raw.add(row))
            else {
                return 1;
            };
            [*gradient.add(row), *hessian.add(row), *loss.add(row)] = answer;
        }
    }
    0
}

pub struct Booster(*mut gb_model);

pub fn fit(params: impl AsRef<str>, rows: &Rows) -> Booster {
    Booster::new(params).fitted(&rows.data())
}

impl Booster {
    /// Prints the parameters, so that a failing test's output ends with the fit that failed.
    pub fn new(params: impl AsRef<str>) -> Self {
        println!("{}", params.as_ref());
        let (params, mut handle) = (text(params), null_mut());
        call!(gb_create(params.as_ptr(), &mut handle)).unwrap();
        Booster(handle)
    }

    pub fn set_params(&mut self, params: &str) {
        call!(gb_set_params(self.0, text(params).as_ptr())).unwrap();
    }

    pub fn try_fit(&mut self, train: &Data, valid: Option<&Data>) -> Result<(), Failure> {
        call!(gb_fit_data(
            self.0,
            train.handle,
            valid.map_or(null(), |data| data.handle)
        ))
    }

    #[track_caller]
    pub fn fitted(mut self, train: &Data) -> Self {
        self.try_fit(train, None).unwrap();
        self
    }

    #[track_caller]
    pub fn validated(mut self, train: &Rows, valid: &Rows) -> Self {
        self.try_fit(&train.data(), Some(&valid.data())).unwrap();
        self
    }

    fn set_callbacks(&mut self, given: &Callbacks) {
        let user = std::ptr::from_ref(given).cast_mut().cast();
        call!(gb_set_progress(
            self.0,
            given.progress.and(Some(on_progress)),
            user
        ))
        .unwrap();
        call!(gb_set_cancel(
            self.0,
            given.cancel.and(Some(on_cancel)),
            user
        ))
        .unwrap();
        call!(gb_set_loss(self.0, given.loss.and(Some(on_loss)), user)).unwrap();
    }

    pub fn try_fit_with(
        &mut self,
        train: &Rows,
        valid: Option<&Rows>,
        callbacks: Callbacks,
    ) -> Result<(), Failure> {
        self.set_callbacks(&callbacks);
        let result = self.try_fit(&train.data(), valid.map(Rows::data).as_ref());
        self.set_callbacks(&Callbacks::default());
        result
    }

    pub fn try_predict(
        &self,
        data: &Data,
        kind: gb_output,
        stages: usize,
    ) -> Result<Vec<f64>, Failure> {
        let mut width = 0;
        call!(gb_output_width(self.0, kind, stages, &mut width))?;
        let mut out = vec![f64::NAN; data.rows * width];
        call!(gb_predict_data(
            self.0,
            data.handle,
            kind,
            stages,
            out.as_mut_ptr(),
            out.len()
        ))?;
        Ok(out)
    }

    #[track_caller]
    pub fn predict(&self, data: &Data, kind: gb_output) -> Vec<f64> {
        self.try_predict(data, kind, 0).unwrap()
    }

    /// The values, or class labels, of row-major features.
    pub fn values(&self, x: &[f64]) -> Vec<f64> {
        let cols = self.get("n_features")[0] as usize;
        self.predict(&Data::row_major(x, cols), GB_OUTPUT_VALUE)
    }

    pub fn raw(&self, rows: &Rows) -> Vec<f64> {
        self.raw_at(rows, 0)
    }

    pub fn raw_at(&self, rows: &Rows, stages: usize) -> Vec<f64> {
        self.try_predict(&rows.data(), GB_OUTPUT_RAW, stages)
            .unwrap()
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> Vec<f64> {
        let (name, mut length) = (text(name), 0);
        call!(gb_get(self.0, name.as_ptr(), null_mut(), 0, &mut length)).unwrap();
        let mut out = vec![f64::NAN; length];
        call!(gb_get(
            self.0,
            name.as_ptr(),
            out.as_mut_ptr(),
            out.len(),
            &mut length
        ))
        .unwrap();
        out
    }

    pub fn stages(&self) -> usize {
        self.get("n_stages")[0] as usize
    }

    pub fn export(&self, format: &str) -> Vec<u8> {
        let mut buffer = null_mut();
        call!(gb_export(
            self.0,
            text(format).as_ptr(),
            null(),
            &mut buffer
        ))
        .unwrap();
        unsafe {
            let bytes = std::slice::from_raw_parts(gb_buffer_data(buffer), gb_buffer_len(buffer));
            let bytes = bytes.to_vec();
            gb_buffer_free(buffer);
            bytes
        }
    }

    /// The model file.
    pub fn bytes(&self) -> Vec<u8> {
        self.export("gboost")
    }

    pub fn reloaded(&self) -> Booster {
        let (bytes, mut handle) = (self.bytes(), null_mut());
        call!(gb_import(
            c"gboost".as_ptr(),
            bytes.as_ptr().cast(),
            bytes.len(),
            &mut handle
        ))
        .unwrap();
        Booster(handle)
    }

    /// The trees and the rest, as the model file has them.
    pub fn model(&self) -> Model {
        gboost::format::import("gboost", &self.bytes()).unwrap().0
    }
}

impl Drop for Booster {
    fn drop(&mut self) {
        unsafe { gb_free(self.0) }
    }
}
