//! Scoring straight from the caller's structs.

use super::data_types::gb_dtype;
use super::guard::{construct, destroy, gb_error, gb_status, inline_guard};
use super::predict::{Out, gb_output, output_kind};
use super::record_layout::{Place, Row};
use super::{args, data_table, gb_model};
use crate::data::Dataset;
use crate::data::borrowed::{Axis, check_extent};
use crate::memory;
use crate::record::RecordScorer;
use libc::{c_char, c_void};

/// gb_field: a `const char *` to text that ends in NUL. NULL is missing.
pub const GB_STRING: gb_dtype = 16;
/// gb_field: a `const char *` to as many bytes as the size_t at `length_offset` says. NULL is
/// missing.
pub const GB_STRING_VIEW: gb_dtype = 17;
/// gb_field: an array of `width` chars, padded with blanks or ended early by a NUL.
pub const GB_FIXED_TEXT: gb_dtype = 18;
/// gb_field: add it to any type. The value is missing, and is not read, if the byte at
/// `flag_offset` is 0.
pub const GB_OPTIONAL: gb_dtype = 0x2000;

/// One member of a struct. It means what the same column means in a table of one row. Leave 0 or
/// NULL in whatever does not apply.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gb_field {
    /// The feature's name. Give every field one, or NULL for all to match them by position.
    pub name: *const c_char,
    /// As for gb_data_add_numbers, or GB_STRING, GB_STRING_VIEW or GB_FIXED_TEXT.
    pub dtype: gb_dtype,
    /// Where it lies, in bytes from the start of the struct. It needs no alignment.
    pub offset: usize,
    /// For GB_FIXED_TEXT, the size of the array.
    pub width: usize,
    /// For GB_STRING_VIEW, where the length lies.
    pub length_offset: usize,
    /// For GB_OPTIONAL, where the flag lies.
    pub flag_offset: usize,
    /// NULL, or one more value that means missing: a number of the field's type, or a C string.
    pub missing: *const c_void,
    /// NULL, or the names of an enum's values: the number i then stands for the text levels[i], and
    /// any other but `missing` is an error.
    pub levels: *const *const c_char,
    /// The number of levels.
    pub levels_len: usize,
}

/// The layout of a struct, with the fitted model that scores it. Free it with gb_record_free.
pub struct gb_record {
    scorer: RecordScorer,
    places: Vec<Place>,
    size: usize,
}

/// Describes a struct of `size` bytes, for gb_predict_records. Fields are matched to features as a
/// table's columns are, so spare ones are ignored. It copies `fields`, and keeps the model as it is
/// now: `m` may then be refitted or freed, which changes nothing here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_record_create(
    m: *const gb_model,
    fields: *const gb_field,
    fields_len: usize,
    size: usize,
    out: *mut *mut gb_record,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export.
    unsafe {
        construct(out, err, || {
            let estimator = &args::reference(m, "m")?.estimator;
            let (mut table, mut places, mut marks) = (Dataset::table(0)?, Vec::new(), Vec::new());
            for (index, field) in args::slice(fields, fields_len, "fields")?
                .iter()
                .enumerate()
            {
                let name = data_table::optional_text(field.name, "name")?;
                let (place, column, mark) = Place::new(field, size)
                    .map_err(|error| data_table::blame(name, index, error))?;
                table.add_column(name, column)?;
                memory::push(&mut places, place)?;
                memory::push(&mut marks, mark)?;
            }
            Ok(gb_record {
                scorer: RecordScorer::new(estimator, &table, &marks)?,
                places,
                size,
            })
        })
    }
}

/// Scores an array of `rows` structs, one at a time, on the calling thread. It writes rows x width,
/// where width is what gb_output_width gave when `r` was made. `offset` is NULL, or rows x raw
/// scores. It takes no allocation or lock, except for SHAP values or beyond 1,024 features. A bad
/// value ends the call with the rows before it written. For thousands of rows, a table is faster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_predict_records(
    r: *const gb_record,
    records: *const c_void,
    rows: usize,
    offset: *const f64,
    kind: gb_output,
    out: *mut f64,
    out_len: usize,
    err: *mut gb_error,
) -> gb_status {
    // SAFETY: the contract of every export; each field lies inside its record.
    unsafe {
        inline_guard(err, || {
            let (record, kind) = (args::reference(r, "r")?, output_kind(kind)?);
            let (scorer, start) = (&record.scorer, records.cast::<u8>());
            let estimator = scorer.estimator();
            let (width, outputs) = (estimator.width(kind, 0)?, estimator.model()?.outputs());
            if rows != 1 || start.is_null() {
                let axis = Axis {
                    name: "size",
                    len: rows,
                    stride: record.size as isize,
                };
                check_extent("records", start, record.size, &[axis])?;
            }
            let offsets = match offset.is_null() {
                true => None,
                false => Some(args::slice(offset, rows.saturating_mul(outputs), "offset")?),
            };
            let out = Out(out, out_len).take(rows, width)?;
            scorer.with_room(&mut |room| {
                for row in 0..rows {
                    let cells = Row::new(&record.places, start.add(row * record.size), row);
                    let offset = (offsets.as_ref()).map(|all| &all[row * outputs..][..outputs]);
                    let out = &mut out[row * width..][..width];
                    scorer.score((&cells, row), offset, kind, (out, room))?;
                }
                Ok(())
            })
        })
    }
}

/// Frees the description of a struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gb_record_free(r: *mut gb_record) {
    // SAFETY: the contract of every export.
    unsafe { destroy(r) }
}
