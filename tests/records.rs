//! A record gives the bits, or the message, of the same row in a table, and allocates nothing. This
//! is a program of its own because it replaces the allocator.
#![allow(unsafe_code)]

use gboost::ffi::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::mem::{offset_of, zeroed};
use std::ptr::{null, null_mut};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator. The trait's other methods call these two.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        unsafe { System.dealloc(old, layout) }
    }
}

const DAYS: gb_dtype = GB_I32 | GB_TIME | GB_DAYS;
const HOURS: gb_dtype = GB_F64 | GB_DURATION | GB_HOURS;
const LONG: i64 = 1 << 60;

/// Values of one type, each in the first bytes of a word, or else text.
#[derive(Debug, Clone)]
enum Values {
    Numbers(gb_dtype, Vec<[u8; 8]>),
    Text(Vec<CString>),
}

macro_rules! numbers {
    ($dtype:expr, $type:ty: $($value:expr),*) => {
        Values::Numbers($dtype, vec![$({
            let (mut word, value): (_, $type) = ([0; 8], $value);
            word[..size_of::<$type>()].copy_from_slice(&value.to_ne_bytes());
            word
        }),*])
    };
}

fn text(parted: impl AsRef<[u8]>) -> Values {
    let words = parted.as_ref().split(|&byte| byte == b'|');
    Values::Text(words.map(|word| CString::new(word).unwrap()).collect())
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Values::Numbers(_, words) => words.len(),
            Values::Text(words) => words.len(),
        }
    }

    /// A table of one column, which borrows some of the values.
    unsafe fn table(&self, name: *const c_char, first: usize, rows: usize) -> *mut gb_data {
        let (mut d, err) = (null_mut(), null_mut());
        unsafe {
            assert_eq!(gb_data_table(rows, &mut d, err), GB_OK);
            let status = match self {
                Values::Numbers(dtype, words) => {
                    let values = words[first..].as_ptr().cast();
                    gb_data_add_numbers(d, name, values, *dtype, 8, null(), err)
                }
                Values::Text(words) => {
                    let values = Vec::from_iter(words[first..].iter().map(|word| word.as_ptr()));
                    let stride = size_of::<usize>() as isize;
                    gb_data_add_strings(d, name, values.as_ptr(), stride, c"NA".as_ptr(), err)
                }
            };
            assert_eq!(status, GB_OK);
        }
        d
    }
}

/// A model of one feature that gives each of its values another score.
unsafe fn fitted(values: &Values, params: &str) -> *mut gb_model {
    let params = CString::new(format!("n_estimators=8 max_depth=4 {params}")).unwrap();
    let (rows, mut m, err) = (values.len(), null_mut(), null_mut());
    let labels = Vec::from_iter((0..rows).map(|row| 1.7_f64.powi(row as i32)));
    unsafe {
        let d = values.table(c"x".as_ptr(), 0, rows);
        gb_data_set(d, c"label".as_ptr(), labels.as_ptr(), rows, err);
        assert_eq!(gb_create(params.as_ptr(), &mut m, err), GB_OK);
        assert_eq!(gb_fit_data(m, d, null(), err), GB_OK, "{values:?}");
        gb_data_free(d);
    }
    m
}

/// One value, in every form that a field may have.
#[repr(C)]
struct Record {
    number: [u8; 8],
    string: *const c_char,
    length: usize,
    chars: [u8; 40],
}

fn outcome(call: impl FnOnce(*mut f64, *mut gb_error) -> gb_status) -> Result<[u64; 8], String> {
    let (mut out, mut err) = ([0.0; 8], gb_error { message: [0; 512] });
    match call(out.as_mut_ptr(), &mut err) {
        GB_OK => Ok(out.map(f64::to_bits)),
        status => Err(format!("{status} {:?}", unsafe {
            CStr::from_ptr(err.message.as_ptr())
        })),
    }
}

/// Scores each value both ways, and counts those that are scored and those that are refused.
unsafe fn compare(
    m: *const gb_model,
    values: &Values,
    name: *const c_char,
    counts: &mut [usize; 2],
) {
    let forms = match values {
        Values::Numbers(dtype, _) => vec![(*dtype, offset_of!(Record, number), null())],
        Values::Text(_) => vec![
            (GB_STRING, offset_of!(Record, string), c"NA".as_ptr()),
            (GB_STRING_VIEW, offset_of!(Record, string), c"NA".as_ptr()),
            (GB_FIXED_TEXT, offset_of!(Record, chars), c"NA".as_ptr()),
        ],
    };
    for (dtype, offset, missing) in forms {
        let field = gb_field {
            name,
            dtype,
            offset,
            width: 40,
            length_offset: offset_of!(Record, length),
            missing: missing.cast(),
            ..unsafe { zeroed() }
        };
        let (mut r, before) = (null_mut(), ALLOCATIONS.get());
        let made =
            unsafe { gb_record_create(m, &field, 1, size_of::<Record>(), &mut r, null_mut()) };
        assert!(made == GB_OK && ALLOCATIONS.get() > before);
        for row in 0..values.len() {
            let mut record: Record = unsafe { zeroed() };
            match values {
                Values::Numbers(_, words) => record.number = words[row],
                Values::Text(words) => {
                    (record.string, record.length) =
                        (words[row].as_ptr(), words[row].count_bytes());
                    record.chars[..record.length].copy_from_slice(words[row].as_bytes());
                }
            }
            let (d, record) = (unsafe { values.table(name, row, 1) }, &raw const record);
            for kind in [GB_OUTPUT_VALUE, GB_OUTPUT_LEAF, GB_OUTPUT_SHAP] {
                let table =
                    outcome(|out, err| unsafe { gb_predict_data(m, d, kind, 0, out, 8, err) });
                let before = ALLOCATIONS.get();
                let direct = outcome(|out, err| unsafe {
                    gb_predict_records(r, record.cast(), 1, null(), kind, out, 8, err)
                });
                let allocated = ALLOCATIONS.get() > before;
                assert_eq!(direct, table, "row {row} of {values:?}, as {dtype}");
                assert!(!allocated || direct.is_err() || kind == GB_OUTPUT_SHAP);
                counts[usize::from(direct.is_err())] += 1;
            }
            unsafe { gb_data_free(d) };
        }
        unsafe { gb_record_free(r) };
    }
}

#[test]
fn every_field_means_to_every_feature_what_a_column_does() {
    let listed = "categorical_features=[0]";
    let features = [
        (numbers!(GB_F64, f64: 0.0, 1.0, 2.5, 3030.0, f64::NAN), ""),
        (numbers!(GB_F64, f64: f64::NAN, f64::NAN), ""),
        (numbers!(GB_I32, i32: -1, 1, 2, 3030), listed),
        (numbers!(GB_I64, i64: 1, LONG, LONG + 1, LONG + 2), listed),
        (numbers!(DAYS, i32: 0, 1, 19_000, 19_001), ""),
        (numbers!(DAYS, i32: 0, 1, 19_000, 19_001), listed),
        (numbers!(HOURS, f64: 0.5, 1.0, 36.0), ""),
        (numbers!(HOURS, f64: 0.5, 1.0, 36.0), listed),
        (text("Oslo|Bern|Zürich|New York|1|"), ""),
        (text("1|2|3030|100000"), ""),
        (text("0.1|1e+05|0.333333333333333|2.5"), listed),
        (text("1.1|1.10|2"), listed),
        (text("True|False"), ""),
        (text("NA|NA"), ""),
    ];
    let third = 1.0 / 3.0;
    let fields = [
        numbers!(GB_F64, f64: -0.0, 0.1, third, 1.0, 1.1, 2.5, 3030.0, 1e5, LONG as f64, 1e300, f64::INFINITY, f64::NAN),
        numbers!(GB_F32, f32: 0.1, 1.0, 1.1, 1e-45, LONG as f32, f32::NAN),
        numbers!(GB_I64, i64: -1, 2, LONG, LONG + 1, LONG + 3, i64::MIN),
        numbers!(GB_U64 | GB_BY_NAME, u64: 1, LONG as u64 + 2, u64::MAX),
        numbers!(GB_I32, i32: -1, 0, 3030),
        numbers!(GB_U32, u32: 2, u32::MAX),
        numbers!(GB_I16, i16: -1, 3030),
        numbers!(GB_U16, u16: 1, u16::MAX),
        numbers!(GB_I8, i8: -1, 2),
        numbers!(GB_U8, u8: 0, 1, 255),
        numbers!(DAYS, i32: 0, 2, 19_000, i32::MAX),
        numbers!(DAYS | GB_AS_STORED, i32: 1, 19_001),
        numbers!(GB_I64 | GB_TIME | GB_NANOSECONDS, i64: 1, 19_001 * 86_400_000_000_000, i64::MAX),
        numbers!(HOURS, f64: 0.5, 36.0, 1e300, f64::NAN),
        numbers!(GB_I32 | GB_DURATION | GB_MINUTES, i32: 30, 60, 61),
        text("Oslo| Bern\t|\u{feff}Zürich\u{a0}|oslo|New York|| |NA| NA |TRUE|false"),
        text("1|01|1.0|+2|3030.0|1e5|.1|1.1|1.10|1.100|nan|1152921504606846977"),
        text("1970-01-02|2022-01-08T00:00:00Z|2022-01-09 01:00:00+01:00|30 min|1.5 d|1 h"),
    ];
    let mut counts = [0; 2];
    for (values, params) in &features {
        let m = unsafe { fitted(values, params) };
        for values in &fields {
            for name in [c"x".as_ptr(), c" x ".as_ptr(), null()] {
                unsafe { compare(m, values, name, &mut counts) };
            }
        }
        unsafe { gb_free(m) };
    }
    assert!(counts.iter().all(|&count| count > 1000), "{counts:?}");
}

#[test]
fn wide_records_allocate_only_beyond_the_stated_limit() {
    for (cols, allocates) in [(32, false), (33, false), (1024, false), (1025, true)] {
        let x = Vec::from_iter((0..4 * cols).map(|at| (at * at % 101) as f64));
        let field = |col| gb_field {
            offset: 8 * col,
            ..unsafe { zeroed() }
        };
        let (fields, y) = (Vec::from_iter((0..cols).map(field)), [1.0, 2.0, 4.0, 8.0]);
        let (mut m, mut r, x, err) = (null_mut(), null_mut(), x.as_ptr(), null_mut());
        unsafe {
            gb_create(c"n_estimators=5".as_ptr(), &mut m, err);
            gb_fit(m, x, 4, cols, y.as_ptr(), err);
            gb_record_create(m, fields.as_ptr(), cols, 8 * cols, &mut r, err);
            let expected = outcome(|out, err| gb_predict(m, x, 4, cols, out, 8, err)).unwrap();
            let before = ALLOCATIONS.get();
            let direct = outcome(|out, err| {
                gb_predict_records(r, x.cast(), 4, null(), GB_OUTPUT_VALUE, out, 8, err)
            });
            assert_eq!(ALLOCATIONS.get() > before, allocates);
            assert_eq!(direct, Ok(expected));
            gb_record_free(r);
            gb_free(m);
        }
    }
}
