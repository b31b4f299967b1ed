/*
 gboost: gradient-boosted decision trees. MIT licence.
 Generated from src/ffi by `make header`; do not edit.

 Start with gb_create, gb_fit, gb_predict, gb_save and gb_free. Rules for every call:

 - Arguments come in the order handle, inputs, outputs, error. A pointer may be NULL only where
   that is said, or if its array is empty. Outputs must not overlap inputs.
 - A call that can fail returns GB_OK or an error status. It then writes the cause to `err`, which
   may be NULL, and leaves its handle as it was. A failed constructor sets `*out` to NULL.
 - Every output array comes with its length, counted in elements. If it is too short the status is
   GB_ERROR_BUFFER and nothing is written.
 - Calls on a const handle may run from many threads at once. Any other call needs the handle to
   itself. Freeing NULL does nothing.
 - Strings are UTF-8 and end in NUL. Indices start at 0.
 - The library never aborts, never unwinds into the caller, prints only if `verbose` is set, and
   leaves no thread running when a call returns.
 - Callbacks run on the thread that made the call. They must return: no longjmp, no exception.
 */

#ifndef GBOOST_H
#define GBOOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 Bytes or text made by the library. Free it with gb_buffer_free.
 */
typedef struct gb_buffer gb_buffer;

/*
 Features, with labels, weights and names. It borrows the arrays of features, which must stay
 alive and unchanged until gb_data_free, and never writes to them. It copies everything else.
 Once built, it may serve any number of fits and predictions at once, on any threads.
 */
typedef struct gb_data gb_data;

/*
 GB_OK, or one of the GB_ERROR_ constants.
 */
typedef int32_t gb_status;

/*
 The type of an array's elements: one of the ten constants below.
 */
typedef int32_t gb_dtype;

/*
 Why a call failed. A call that succeeds does not touch it.
 */
typedef struct gb_error {
    /*
     UTF-8, ending in NUL.
     */
    char message[512];
} gb_error;

/*
 How a sparse matrix is compressed: GB_CSR or GB_CSC.
 */
typedef int32_t gb_layout;

/*
 Success.
 */
#define GB_OK 0

/*
 A NULL pointer, an impossible size, or an unknown constant or name.
 */
#define GB_ERROR_ARGUMENT 1

/*
 A parameter that is unknown, out of range or at odds with another.
 */
#define GB_ERROR_PARAMETER 2

/*
 Bad labels, weights or features, or the wrong number of columns.
 */
#define GB_ERROR_DATA 3

/*
 The call needs a fitted model.
 */
#define GB_ERROR_NOT_FITTED 4

/*
 An output array is too short.
 */
#define GB_ERROR_BUFFER 5

/*
 A file could not be read or written.
 */
#define GB_ERROR_IO 6

/*
 Not a model, damaged, or from a newer release.
 */
#define GB_ERROR_FORMAT 7

/*
 A buffer could not be allocated.
 */
#define GB_ERROR_MEMORY 8

/*
 A callback cancelled the call.
 */
#define GB_ERROR_CANCELLED 9

/*
 A bug in this library. The handle is still usable.
 */
#define GB_ERROR_INTERNAL 10

/*
 double
 */
#define GB_F64 0

/*
 float
 */
#define GB_F32 1

/*
 int32_t
 */
#define GB_I32 2

/*
 int64_t
 */
#define GB_I64 3

/*
 uint8_t
 */
#define GB_U8 4

/*
 int8_t
 */
#define GB_I8 5

/*
 int16_t
 */
#define GB_I16 6

/*
 uint16_t
 */
#define GB_U16 7

/*
 uint32_t
 */
#define GB_U32 8

/*
 uint64_t
 */
#define GB_U64 9

/*
 Row by row.
 */
#define GB_CSR 0

/*
 Column by column.
 */
#define GB_CSC 1

/*
 The library's version, such as "0.1.0". The string is static.
 */
const char *gb_version(void);

/*
 The bytes, followed by a NUL that the length leaves out, so text can be used as a C string.
 They last until gb_buffer_free. NULL if `b` is NULL.
 */
const uint8_t *gb_buffer_data(const struct gb_buffer *b);

/*
 The number of bytes; 0 if `b` is NULL.
 */
size_t gb_buffer_len(const struct gb_buffer *b);

/*
 Frees a buffer.
 */
void gb_buffer_free(struct gb_buffer *b);

/*
 Borrows a dense matrix, whose element (i, j) lies i * row_stride + j * col_stride BYTES from
 `values`. Strides may be negative or 0, and elements need no alignment. NaN is missing.

   C, double x[rows][cols]       row_stride = 8 * cols, col_stride = 8
   Fortran, real(8) x(lda, cols) row_stride = 8, col_stride = 8 * lda
 */
gb_status gb_data_dense(const void *values,
                        gb_dtype dtype,
                        size_t rows,
                        size_t cols,
                        ptrdiff_t row_stride,
                        ptrdiff_t col_stride,
                        struct gb_data **out,
                        struct gb_error *err);

/*
 Borrows a sparse matrix of `nnz` entries, in which absent entries are 0 and NaN is missing.
 `offsets` has rows + 1 items for GB_CSR and cols + 1 for GB_CSC, rising from 0 to `nnz`. It and
 `indices` are of `index_dtype`: GB_I32, GB_U32, GB_I64 or GB_U64. Indices may be in any order,
 zeros may be stored, and repeated entries add up.
 */
gb_status gb_data_sparse(gb_layout layout,
                         const void *offsets,
                         const void *indices,
                         gb_dtype index_dtype,
                         const void *values,
                         gb_dtype dtype,
                         size_t rows,
                         size_t cols,
                         size_t nnz,
                         struct gb_data **out,
                         struct gb_error *err);

/*
 Copies in one field, replacing any earlier values. All values must be finite.

   "label"   the target or class of each row
   "weight"  how much each row counts; not negative
   "offset"  start scores on the raw scale, rows x raw outputs, row-major
   "group"   the id of each row's group or query
 */
gb_status gb_data_set(struct gb_data *d,
                      const char *field,
                      const double *values,
                      size_t len,
                      struct gb_error *err);

/*
 Copies in `len` distinct names, which a model fitted to this data keeps. White space around a
 name is ignored.

   "feature_names"  one for each column; if model and data both have them, they match by name
   "class_names"    the names of the labels 0, 1, 2 and so on
 */
gb_status gb_data_set_names(struct gb_data *d,
                            const char *field,
                            const char *const *names,
                            size_t len,
                            struct gb_error *err);

/*
 Frees a data set, and ends its borrowing. Models fitted to it do not need it.
 */
void gb_data_free(struct gb_data *d);

/*
 Makes a table with no columns, for the gb_data_add_ calls to fill. Each of them adds a column
 whose value for row i lies i * stride BYTES from the first, so it may be a member of an array of
 structs. Values need no alignment. `name` is copied; give every column one, or NULL for all.
 */
gb_status gb_data_table(size_t rows, struct gb_data **out, struct gb_error *err);

/*
 Borrows a column of numbers. NaN is missing. `missing` is NULL, or points to one value of type
 `dtype` that also means missing; it is copied, and compared exactly.
 */
gb_status gb_data_add_numbers(struct gb_data *d,
                              const char *name,
                              const void *values,
                              gb_dtype dtype,
                              ptrdiff_t stride,
                              const void *missing,
                              struct gb_error *err);

/*
 Borrows a categorical column of codes, in which first_code + i stands for levels[i]. Any other
 code must be NaN or `missing`, which is as for gb_data_add_numbers. The levels are copied, and
 their order does not affect a model. An R factor has first_code 1 and NA_INTEGER missing; a
 pandas category has 0 and -1.
 */
gb_status gb_data_add_coded(struct gb_data *d,
                            const char *name,
                            const void *values,
                            gb_dtype dtype,
                            ptrdiff_t stride,
                            const void *missing,
                            const char *const *levels,
                            size_t levels_len,
                            int32_t first_code,
                            struct gb_error *err);

/*
 Adds a categorical column of C strings; `stride` is the distance between the pointers. White
 space around a string is ignored, and case counts. NULL and blank strings are missing, and so is
 the text `missing` unless that is NULL. The strings are not needed after the call.
 */
gb_status gb_data_add_strings(struct gb_data *d,
                              const char *name,
                              const char *const *values,
                              ptrdiff_t stride,
                              const char *missing,
                              struct gb_error *err);

/*
 Like gb_data_add_strings, for fields of `width` bytes that are padded with blanks, as in Fortran,
 or that end early at a NUL, as a char array does.
 */
gb_status gb_data_add_fixed_text(struct gb_data *d,
                                 const char *name,
                                 const char *values,
                                 size_t width,
                                 ptrdiff_t stride,
                                 const char *missing,
                                 struct gb_error *err);

#ifdef __cplusplus
}
#endif

#endif /* GBOOST_H */
