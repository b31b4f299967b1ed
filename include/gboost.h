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
 - Results do not depend on the caller's floating-point mode (rounding, flush to zero, traps), which
   is left as it was. Every call works on a thread with a 64 kB stack.
 - Callbacks run on the thread that made the call, in its own floating-point mode. They must return:
   no longjmp, no exception.
 */

#ifndef GBOOST_H
#define GBOOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 What a collective callback returns if its communicator has been freed or shut down.
 */
#define GB_COLLECTIVE_CLOSED -32768

/*
 The stream of Arrow's C stream interface. Arrow's own header, or nanoarrow's, defines it.
 */
typedef struct ArrowArrayStream ArrowArrayStream;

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
 Labels with their predictions, ready for any metric. It borrows nothing. Free it with
 gb_evaluation_free.
 */
typedef struct gb_evaluation gb_evaluation;

/*
 Parameters and, once fitted, trees. Free it with gb_free.
 */
typedef struct gb_model gb_model;

/*
 The layout of a struct, with the fitted model that scores it. Free it with gb_record_free.
 */
typedef struct gb_record gb_record;

/*
 The scores of a search or a cross-validation. Free it with gb_results_free.
 */
typedef struct gb_results gb_results;

/*
 GB_OK, or one of the GB_ERROR_ constants.
 */
typedef int32_t gb_status;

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
 What to compute for each row: one of the GB_OUTPUT_ constants.
 */
typedef int32_t gb_output;

/*
 The type of an array's elements: one of the ten constants below. For a table's column, `|` adds
 what the numbers mean, as in GB_I64 | GB_TIME | GB_MILLISECONDS.
 */
typedef int32_t gb_dtype;

/*
 How a sparse matrix is compressed: GB_CSR or GB_CSC.
 */
typedef int32_t gb_layout;

/*
 Fills `stream` with a new stream that starts at the first row. Returns 0 on success.
 */
typedef int32_t (*gb_open_fn)(struct ArrowArrayStream *stream, void *user);

/*
 One member of a struct. It means what the same column means in a table of one row. Leave 0 or
 NULL in whatever does not apply.
 */
typedef struct gb_field {
    /*
     The feature's name. Give every field one, or NULL for all to match them by position.
     */
    const char *name;
    /*
     As for gb_data_add_numbers, or GB_STRING, GB_STRING_VIEW or GB_FIXED_TEXT.
     */
    gb_dtype dtype;
    /*
     Where it lies, in bytes from the start of the struct. It needs no alignment.
     */
    size_t offset;
    /*
     For GB_FIXED_TEXT, the size of the array.
     */
    size_t width;
    /*
     For GB_STRING_VIEW, where the length lies.
     */
    size_t length_offset;
    /*
     For GB_OPTIONAL, where the flag lies.
     */
    size_t flag_offset;
    /*
     NULL, or one more value that means missing: a number of the field's type, or a C string.
     */
    const void *missing;
    /*
     NULL, or the names of an enum's values: the number i then stands for the text levels[i], and
     any other but `missing` is an error.
     */
    const char *const *levels;
    /*
     The number of levels.
     */
    size_t levels_len;
} gb_field;

/*
 What a progress callback answers: GB_CONTINUE, GB_STOP or GB_CANCEL.
 */
typedef int32_t gb_flow;

/*
 The state of a fit after a stage.
 */
typedef struct gb_progress {
    /*
     Stages in the model so far, counting from 1.
     */
    size_t stage;
    /*
     The stages asked for.
     */
    size_t stages;
    /*
     The loss on the rows that this stage was fitted to.
     */
    double train_loss;
    /*
     The loss on the validation rows, or NaN if there are none.
     */
    double validation_loss;
    /*
     How much this stage lowered the loss on the rows it left out, or NaN if `subsample` is 1.
     */
    double oob_improvement;
    /*
     The number of metrics in `scoring`, or 0 with no validation rows or under a preset.
     */
    size_t n_scores;
    /*
     The name of each. Like `scores`, it lasts only until the callback returns.
     */
    const char *const *score_names;
    /*
     The value of each on the validation rows.
     */
    const double *scores;
} gb_progress;

/*
 See gb_set_progress.
 */
typedef gb_flow (*gb_progress_fn)(const struct gb_progress *progress, void *user);

/*
 See gb_set_cancel.
 */
typedef int32_t (*gb_cancel_fn)(void *user);

/*
 See gb_set_loss.
 */
typedef int32_t (*gb_loss_fn)(const double *labels,
                              const double *raw,
                              size_t rows,
                              double *gradient,
                              double *hessian,
                              double *loss,
                              void *user);

/*
 See gb_set_loss_multi.
 */
typedef int32_t (*gb_loss_multi_fn)(const double *labels,
                                    const double *raw,
                                    size_t rows,
                                    size_t targets,
                                    size_t outputs,
                                    double *gradient,
                                    double *hessian,
                                    double *loss,
                                    void *user);

/*
 Replaces each of `len` values with its sum over all ranks. Returns 0 on success.
 */
typedef int32_t (*gb_sum_fn)(int64_t *values, size_t len, void *user);

/*
 Fills `all` with the `len` bytes at `own` of every rank, in order of rank. Returns 0 on success.
 */
typedef int32_t (*gb_gather_fn)(const uint8_t *own, size_t len, uint8_t *all, void *user);

/*
 The rows that a custom metric is asked about. Tables are row-major, and last until it returns.
 */
typedef struct gb_metric_query {
    /*
     Which metric is asked for: the number after @ in its name, or 0.
     */
    size_t index;
    /*
     The number of rows.
     */
    size_t rows;
    /*
     The labels in a row.
     */
    size_t targets;
    /*
     The predictions, and the raw scores, in a row.
     */
    size_t outputs;
    /*
     Rows x targets.
     */
    const double *labels;
    /*
     Rows x outputs: values, the probability of the larger of two classes, or that of each class.
     */
    const double *predicted;
    /*
     The same before the link, offsets included.
     */
    const double *raw;
    /*
     One for each row, or NULL.
     */
    const double *weights;
    /*
     One for each row, or NULL.
     */
    const double *groups;
    /*
     One for each row, or NULL.
     */
    const double *events;
} gb_metric_query;

/*
 See gb_set_metric.
 */
typedef int32_t (*gb_metric_fn)(const struct gb_metric_query *query, double *score, void *user);

/*
 Told how many (candidate, fold) scores are done as that number grows. After GB_STOP no more fits
 start, and candidates without all their scores count as failed.
 */
typedef gb_flow (*gb_search_fn)(size_t done, size_t total, void *user);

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
 The class label, or else the predicted value: one for each target or quantile, or a mean and a
 deviation.
 */
#define GB_OUTPUT_VALUE 0

/*
 A probability for each class, in ascending order of label.
 */
#define GB_OUTPUT_PROBABILITY 1

/*
 Scores before the link: one for each predicted value, one for two classes (the log-odds of the
 larger label), else one for each class.
 */
#define GB_OUTPUT_RAW 2

/*
 The index of the leaf reached in each tree, stage by stage.
 */
#define GB_OUTPUT_LEAF 3

/*
 For each raw score, a SHAP value for each feature and then the expected value.
 */
#define GB_OUTPUT_SHAP 4

/*
 For each raw score, a symmetric matrix of (features + 1) x (features + 1) SHAP interaction values.
 Its rows add up to the values of GB_OUTPUT_SHAP, so its last entry is the expected value.
 */
#define GB_OUTPUT_SHAP_INTERACTION 5

/*
 Under loss=cox or aft, the probability of outliving each time of the parameter survival_times,
 which gb_set_params can change on a fitted model. gb_get "survival_times" gives the times in
 use. It needs all stages.
 */
#define GB_OUTPUT_SURVIVAL 6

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
 gb_data_add_numbers: points in time, counted from 1970-01-01 00:00 UTC. Add a unit.
 */
#define GB_TIME 256

/*
 gb_data_add_numbers: lengths of time. Add a unit.
 */
#define GB_DURATION 512

/*
 gb_data_add_coded: the levels are in rising order, so trees split them as they do numbers.
 */
#define GB_ORDERED 1024

/*
 gb_data_add_numbers: read the column as a named one, even without a name.
 */
#define GB_BY_NAME 2048

/*
 With GB_TIME or GB_DURATION: a feature of numbers whose kind the model does not record, as in an
 imported model, takes the counts as they are stored. Without it, that is an error.
 */
#define GB_AS_STORED 4096

/*
 The units of GB_TIME and GB_DURATION. The same time in any of them gives the same result.
 */
#define GB_NANOSECONDS 65536

/*
 1,000 nanoseconds
 */
#define GB_MICROSECONDS 131072

/*
 1,000 microseconds
 */
#define GB_MILLISECONDS 196608

/*
 1,000 milliseconds
 */
#define GB_SECONDS 262144

/*
 60 seconds
 */
#define GB_MINUTES 327680

/*
 60 minutes
 */
#define GB_HOURS 393216

/*
 24 hours
 */
#define GB_DAYS 458752

/*
 7 days
 */
#define GB_WEEKS 524288

/*
 Row by row.
 */
#define GB_CSR 0

/*
 Column by column.
 */
#define GB_CSC 1

/*
 gb_field: a `const char *` to text that ends in NUL. NULL is missing.
 */
#define GB_STRING 16

/*
 gb_field: a `const char *` to as many bytes as the size_t at `length_offset` says. NULL is
 missing.
 */
#define GB_STRING_VIEW 17

/*
 gb_field: an array of `width` chars, padded with blanks or ended early by a NUL.
 */
#define GB_FIXED_TEXT 18

/*
 gb_field: add it to any type. The value is missing, and is not read, if the byte at
 `flag_offset` is 0.
 */
#define GB_OPTIONAL 8192

/*
 Fit the next stage.
 */
#define GB_CONTINUE 0

/*
 Succeed with the stages fitted so far.
 */
#define GB_STOP 1

/*
 Fail with GB_ERROR_CANCELLED, and leave the model as it was. Any other number does the same.
 */
#define GB_CANCEL 2

/*
 The library's version, such as "0.1.0". The string is static.
 */
const char *gb_version(void);

/*
 Makes a model that is not fitted yet. `params` is a string such as "loss=log_loss max_depth=4",
 with scikit-learn's names; NULL or "" gives the defaults, which make a regressor.
 */
gb_status gb_create(const char *params, struct gb_model **out, struct gb_error *err);

/*
 Changes only the parameters that `params` names. Predictions do not change before the next fit;
 `n_jobs` and `survival_times` apply to scoring at once.
 */
gb_status gb_set_params(struct gb_model *m, const char *params, struct gb_error *err);

/*
 Fits to `x`, which is rows x cols and row-major, and `y`, which has a label for each row. NaN in
 `x` is missing. Neither array is kept. A fit starts afresh unless `warm_start` is set; then
 `n_estimators` is the total, and adding no stage is an error.
 */
gb_status gb_fit(struct gb_model *m,
                 const double *x,
                 size_t rows,
                 size_t cols,
                 const double *y,
                 struct gb_error *err);

/*
 gb_fit for any data. `valid` may be NULL. It fills "validation_score" and takes the place of
 `validation_fraction`; it stops a fit only with `n_iter_no_change`. Neither is kept.
 */
gb_status gb_fit_data(struct gb_model *m,
                      const struct gb_data *train,
                      const struct gb_data *valid,
                      struct gb_error *err);

/*
 Makes an independent model with the same parameters and fit, and no callbacks. The trees are
 shared, not copied, so the cost does not grow with the model. Free the two in any order.
 */
gb_status gb_clone(const struct gb_model *m, struct gb_model **out, struct gb_error *err);

/*
 Frees a model.
 */
void gb_free(struct gb_model *m);

/*
 Writes a value, or a class label, for each row of `x`, which is rows x cols and row-major. One
 row takes the low-latency path, with no allocation, lock or thread. Zero rows succeed. A named
 level is given as its gb_level_code, a date as seconds since 1970 UTC, and a duration in seconds.
 A model of several targets or quantiles writes rows x "n_outputs" values, row-major.
 */
gb_status gb_predict(const struct gb_model *m,
                     const double *x,
                     size_t rows,
                     size_t cols,
                     double *out,
                     size_t out_len,
                     struct gb_error *err);

/*
 gb_predict for a classifier's probabilities: rows x classes, in ascending order of label. With
 two classes there are two columns, and the larger label's probability is `out[1]`.
 */
gb_status gb_predict_proba(const struct gb_model *m,
                           const double *x,
                           size_t rows,
                           size_t cols,
                           double *out,
                           size_t out_len,
                           struct gb_error *err);

/*
 The number of outputs for each row, from the first `stages` stages; 0 is all.
 */
gb_status gb_output_width(const struct gb_model *m,
                          gb_output kind,
                          size_t stages,
                          size_t *width,
                          struct gb_error *err);

/*
 Scores any data with the first `stages` stages, where 0 is all and more than the model has is an
 error. Writes rows x width, row-major. Offsets enter every output but the leaves, and a model
 fitted with offsets refuses data without them.
 */
gb_status gb_predict_data(const struct gb_model *m,
                          const struct gb_data *d,
                          gb_output kind,
                          size_t stages,
                          double *out,
                          size_t out_len,
                          struct gb_error *err);

/*
 Scores data after every stage, in time linear in the stages. `kind` is a value, probability or
 raw output. Writes stages x rows x width: block s is what gb_predict_data gives for s + 1 stages.
 */
gb_status gb_predict_staged(const struct gb_model *m,
                            const struct gb_data *d,
                            gb_output kind,
                            double *out,
                            size_t out_len,
                            struct gb_error *err);

/*
 Scores one row of `cols` consecutive values of type `dtype`, with no gb_data. `offset` is NULL,
 or has one number for each raw score. Except for SHAP values, an aligned row takes no
 allocation, lock or thread.
 */
gb_status gb_predict_row(const struct gb_model *m,
                         const void *x,
                         gb_dtype dtype,
                         size_t cols,
                         const double *offset,
                         gb_output kind,
                         double *out,
                         size_t out_len,
                         struct gb_error *err);

/*
 Saves a fitted model, with the parameters of its fit. A failed save leaves the old file whole.
 */
gb_status gb_save(const struct gb_model *m, const char *path, struct gb_error *err);

/*
 Loads what gb_save wrote. A damaged file is refused with GB_ERROR_FORMAT.
 */
gb_status gb_load(const char *path, struct gb_model **out, struct gb_error *err);

/*
 Writes a fitted model to a new buffer. `format` is "gboost" (the bytes that gb_save writes),
 "json", "dot", "c", "html", "lightgbm" or "onnx". `options` is a parameter string such as
 "tree=3", or NULL. A model that the format cannot hold is refused with GB_ERROR_FORMAT.
 */
gb_status gb_export(const struct gb_model *m,
                    const char *format,
                    const char *options,
                    struct gb_buffer **out,
                    struct gb_error *err);

/*
 Writes the "html" export of gb_export, with its `options`, and adds how the model does on `d`:
 metrics, charts of its errors, and SHAP values. Without labels `d` adds only the SHAP values, and
 it may be NULL.
 */
gb_status gb_report(const struct gb_model *m,
                    const struct gb_data *d,
                    const char *options,
                    struct gb_buffer **out,
                    struct gb_error *err);

/*
 Reads a model from `len` bytes, which are not kept. `format` is "gboost", "lightgbm" (text) or
 "xgboost" (JSON or UBJSON). An imported model keeps its own library's input rules, feature
 names and levels.
 */
gb_status gb_import(const char *format,
                    const void *bytes,
                    size_t len,
                    struct gb_model **out,
                    struct gb_error *err);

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
   "labels"  several targets, rows x targets, row-major; it and "label" replace each other
   "weight"  how much each row counts; not negative
   "offset"  start scores on the raw scale, rows x raw outputs, row-major
   "group"   the id of each row's group or query
   "event"   for loss=cox and aft: 1 if the label is the time of an event, 0 if censored then
 */
gb_status gb_data_set(struct gb_data *d,
                      const char *field,
                      const double *values,
                      size_t len,
                      struct gb_error *err);

/*
 Copies in the field "group" from `len` consecutive ids of any type. Unlike doubles, 64-bit
 integers stay distinct beyond 2^53.
 */
gb_status gb_data_set_groups(struct gb_data *d,
                             const void *ids,
                             gb_dtype dtype,
                             size_t len,
                             struct gb_error *err);

/*
 Copies in `len` distinct names, which a model fitted to this data keeps. White space around a
 name is ignored.

   "feature_names"  one for each column; if model and data both have them, they match by name.
                    Numbers in named data are never the codes of levels, nor seconds
   "class_names"    the names of the labels 0, 1, 2 and so on
 */
gb_status gb_data_set_names(struct gb_data *d,
                            const char *field,
                            const char *const *names,
                            size_t len,
                            struct gb_error *err);

/*
 Reads the numbers of rows and columns. Either pointer may be NULL.
 */
gb_status gb_data_shape(const struct gb_data *d, size_t *rows, size_t *cols, struct gb_error *err);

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
 `dtype` that also means missing; it is copied, and compared exactly. With GB_TIME or
 GB_DURATION in `dtype` the numbers are times. Where a model has named levels, a named column's
 numbers find the levels that spell them, and an unnamed one's are codes from gb_level_code.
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
 their order affects a fit only with GB_ORDERED in `dtype`. An R factor has first_code 1 and
 NA_INTEGER missing; a pandas category has 0 and -1.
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

/*
 Makes a table from a stream of record batches. It reads the stream to its end, and releases it
 even if it fails. Numbers, times and dictionaries are read in place, so the batches may be kept
 until gb_data_free. Nulls are missing, and columns take their fields' names.

 It reads booleans, integers, floats, decimals, text and binary of variable length, dates, times,
 timestamps, durations and dictionaries of those, ordered or not. A column of any other type is
 an error when a fit or a model needs it, and is otherwise ignored.
 */
gb_status gb_data_arrow(struct ArrowArrayStream *stream,
                        struct gb_data **out,
                        struct gb_error *err);

/*
 Reads a table from UTF-8 text, such as a CSV file. It finds the separator, the header, the
 decimal mark and the order of dates, or else says which option to set. `options` may be NULL,
 and is a string such as "label=price ignore=[id]". docs/files.md has them all.

   label, weight, offset, group, event  the columns of those fields. Text labels are classes
   columns, ignore                      the columns that are features, or that are not
   categorical, numeric, missing        what columns hold, and the texts that mean no value
   sep, decimal, dates, header, skip    how the file is written
   stream=true                          read the file again for each pass, as gb_data_stream does

 `m` may be NULL. If it is fitted, each of its features is read as the kind that it was fitted
 on, other columns are passed over, and the label may be absent. Otherwise the cells decide each
 column's kind. Its cancel callback applies either way. A field may have 1 MiB, and a row or the
 header 16 MiB and a million fields.
 */
gb_status gb_data_read(const char *path,
                       const char *options,
                       const struct gb_model *m,
                       struct gb_data **out,
                       struct gb_error *err);

/*
 Makes data from record batches that need not fit in memory, such as a Parquet file's or a
 query's. It reads them once now, and keeps only the labels, weights and levels. A fit reads them
 a few times more and keeps a byte or so for each value; scoring reads them once. The model is
 the one that gb_data_arrow would give.

 Every stream must give the same rows in the same order, in batches of any size; a change is an
 error. `open` and `user` must last until gb_data_free. Calls that share the data each open
 their own stream, on their own thread. Searches, presets, explanations other than SHAP values,
 and metrics by stage need the rows in memory, and refuse a stream.

 `options` and `m` are those of gb_data_read: label, weight, offset, group, event, columns,
 ignore, categorical, levels and n_jobs apply. With stream=false it opens one stream, and keeps its batches.
 */
gb_status gb_data_stream(gb_open_fn open,
                         void *user,
                         const char *options,
                         const struct gb_model *m,
                         struct gb_data **out,
                         struct gb_error *err);

/*
 Describes a struct of `size` bytes, for gb_predict_records. Fields are matched to features as a
 table's columns are, so spare ones are ignored. It copies `fields`, and keeps the model as it is
 now: `m` may then be refitted or freed, which changes nothing here.
 */
gb_status gb_record_create(const struct gb_model *m,
                           const struct gb_field *fields,
                           size_t fields_len,
                           size_t size,
                           struct gb_record **out,
                           struct gb_error *err);

/*
 Scores an array of `rows` structs, one at a time, on the calling thread. It writes rows x width,
 where width is what gb_output_width gave when `r` was made. `offset` is NULL, or rows x raw
 scores. It takes no allocation or lock, except for SHAP values or beyond 1,024 features. A bad
 value ends the call with the rows before it written. For thousands of rows, a table is faster.
 */
gb_status gb_predict_records(const struct gb_record *r,
                             const void *records,
                             size_t rows,
                             const double *offset,
                             gb_output kind,
                             double *out,
                             size_t out_len,
                             struct gb_error *err);

/*
 Frees the description of a struct.
 */
void gb_record_free(struct gb_record *r);

/*
 Reads a numeric fact of a fitted model. With `out` NULL only `*len` is set; otherwise `len` may
 be NULL. A fact that does not apply to the model has length 0.

   "n_features", "n_stages"  one number each
   "n_outputs"               the number of raw scores for each row
   "n_targets"               the number of labels a row that it predicts
   "levels"                  for quantiles and expectiles, the alpha of each value
   "n_trees_per_stage"       as "n_outputs", or 1 if the outputs share their trees
   "classes"                 a classifier's labels, ascending
   "start"                   each raw score before the first stage
   "link_slope"              for a logit link, the log-odds in a unit of raw score; needs no fit
   "needs_offset"            1 if the model was fitted with offsets, else 0
   "is_categorical"          for each feature, 1 if trees split on sets of its levels, else 0
   "feature_importances"     for each feature, its share of the splits' gain
   "split_counts"            for each feature, the splits on it, and half of those on each derived from it
   "train_score"             for each stage, the loss on the rows it was fitted to
   "validation_score"        for each stage, the loss on the validation rows
   "validation_score:NAME"   the same for one of gb_get_text's "validation_metrics"
   "oob_scores"              for each stage, the loss on the rows it left out
   "oob_improvement"         for each stage, the fall in that loss
   "survival_times"          the time of each column of GB_OUTPUT_SURVIVAL
   "baseline_times"          under loss=cox, where the baseline's cumulative hazard steps up
   "baseline_hazard"         that hazard from each of those times on, for a raw score of 0
   "aft_scale"               under loss=aft, the standard deviation of the time's logarithm
 */
gb_status gb_get(const struct gb_model *m,
                 const char *name,
                 double *out,
                 size_t out_len,
                 size_t *len,
                 struct gb_error *err);

/*
 Reads the parameters of the next fit into a new buffer. With `name` NULL it gets a string that
 gb_create accepts; otherwise the value of that one parameter, such as "0.1".
 */
gb_status gb_get_params(const struct gb_model *m,
                        const char *name,
                        struct gb_buffer **out,
                        struct gb_error *err);

/*
 Reads a list of strings of a fitted model into a new buffer. Each string is followed by a NUL
 that the length counts, so an empty list has length 0.

   "feature_names"  one for each feature, if the data named them
   "feature_kinds"  one for each feature: "number", "time", "duration", "ordered", "names",
                    "ids", "codes" (an import with no levels) or "untyped" (not recorded)
   "derived_features"  the formula of each, such as "rooms / people"
   "class_names"    one for each of "classes", if the data named them
   "output_names"   one for each value, if they are levels of `alpha`, or "mean" and "deviation"
   "loss"           one string: the loss, or an imported model's objective
   "validation_metrics"  the metrics of `scoring` that were recorded by stage
   "preset_choices"  what the preset chose, in a line for each part of the model
   "fitted_params"  one string: the parameters of the fit, whatever has been set since
   "fitted_param_values"  the same parameters, as for "param_values"

 These need no fit:

   "task"           one string, for the loss of the next fit: "classification", "regression",
                    "ranking", "survival" or "custom"
   "link"           one string, for the fitted model or else for the loss: "identity", "log",
                    "logit", "ascending" (several levels), "mean_deviation" or, once more than two
                    classes are fitted, "softmax"
   "param_values"   three strings for each parameter of gb_get_params: its name, its type (none,
                    bool, int, real, text, list or dict) and its value. Text is bare, and other
                    values are written as in Python. "param_values:NAME" gives only that one.
 */
gb_status gb_get_text(const struct gb_model *m,
                      const char *name,
                      struct gb_buffer **out,
                      struct gb_error *err);

/*
 Reads a feature's levels, as a list like those of gb_get_text: names in the order of their
 codes, which for ordered levels is their own, or ascending ids in decimal. It is empty for
 numbers and times, and for an imported feature whose file has only codes.
 */
gb_status gb_get_levels(const struct gb_model *m,
                        size_t feature,
                        struct gb_buffer **out,
                        struct gb_error *err);

/*
 Looks up the number that stands for a named level in a plain array, such as that of gb_predict.
 NULL, and a level that training never saw, get NaN, and so are scored as missing.
 */
gb_status gb_level_code(const struct gb_model *m,
                        size_t feature,
                        const char *level,
                        double *code,
                        struct gb_error *err);

/*
 Calls `callback` after each stage of every later fit; NULL removes it. Like every callback, it
 is never saved or cloned, and may make only const calls on `m`, which show the previous fit.
 */
gb_status gb_set_progress(struct gb_model *m,
                          gb_progress_fn callback,
                          void *user,
                          struct gb_error *err);

/*
 Polls `callback` about every 10 ms during each later long call on `m`: fitting, searching, batch
 scoring and explaining. If it returns anything but 0, that call ends with GB_ERROR_CANCELLED and
 its output array is unspecified. NULL removes it.

 Each thread that calls on `m` polls the same callback. To cancel one call on a shared model, set
 the callback on a gb_clone and make the call on that.
 */
gb_status gb_set_cancel(struct gb_model *m,
                        gb_cancel_fn callback,
                        void *user,
                        struct gb_error *err);

/*
 Gives `loss=custom` its loss; NULL removes it. A fit asks about training and validation rows in
 turn, and every array has `rows` entries. From `labels` and the `raw` scores, fill `gradient`
 and `hessian` with the first and second derivative in the raw score, and `loss` with each row's
 loss, all unweighted. `hessian` starts as 1 and must not be negative. `loss` starts as 0, and
 only scores and early stopping need it. Return 0, or anything else to fail the fit with
 GB_ERROR_CANCELLED. The fitted model gives raw scores, and needs no callback to do so.
 */
gb_status gb_set_loss(struct gb_model *m, gb_loss_fn callback, void *user, struct gb_error *err);

/*
 gb_set_loss for several targets or outputs; each of the two replaces the other's callback. A fit
 has one output for each target, or as many as the parameter `n_outputs` says. `labels` is
 rows x targets; `raw`, `gradient` and `hessian` are rows x outputs, all row-major. `loss` has one
 entry a row.
 */
gb_status gb_set_loss_multi(struct gb_model *m,
                            gb_loss_multi_fn callback,
                            void *user,
                            struct gb_error *err);

/*
 Makes each later gb_fit and gb_fit_data on `m` one part of a fit across `size` processes, of
 which this is number `rank`. Each passes its own rows, and all get the model that one process
 would fit to all the rows in order of rank. All must make the call, even with no rows or bad
 ones; an error on one is then returned on all. A callback that fails gives GB_ERROR_IO.

 NULL for both callbacks goes back to fitting alone. gboost_mpi.h makes this call for MPI.
 */
gb_status gb_set_collective(struct gb_model *m,
                            size_t rank,
                            size_t size,
                            gb_sum_fn sum,
                            gb_gather_fn gather,
                            void *user,
                            struct gb_error *err);

/*
 Points for gb_partial_dependence: every combination of the features' axes, as rows of
 `n_features`, the last feature varying fastest. An axis is the feature's distinct values in `d`
 if it has levels or fewer values than `resolution`, and otherwise `resolution` even steps from
 its 5th to its 95th percentile, in the numbers that gb_predict takes. `*len` gets points x
 n_features; with `out` NULL only it is set.
 */
gb_status gb_dependence_grid(const struct gb_model *m,
                             const struct gb_data *d,
                             const size_t *features,
                             size_t n_features,
                             size_t resolution,
                             double *out,
                             size_t out_len,
                             size_t *len,
                             struct gb_error *err);

/*
 The mean value, probability or raw output with `features` held at each of `points`, which is
 n_points x n_features, row-major, in the numbers that gb_predict takes. Writes n_points x width.
 The mean is over the rows of `d`, by their weights. With `d` NULL it is over the training weight
 in each tree, which is much faster and gives raw scores only.
 */
gb_status gb_partial_dependence(const struct gb_model *m,
                                const struct gb_data *d,
                                const size_t *features,
                                size_t n_features,
                                const double *points,
                                size_t n_points,
                                gb_output kind,
                                double *out,
                                size_t out_len,
                                struct gb_error *err);

/*
 How much worse a metric gets on labelled data when one feature's values are shuffled among the
 rows. `metric` is named as for gb_score; NULL or "" is the default. Writes features x repeats,
 row-major. The same seed gives the same shuffles.
 */
gb_status gb_permutation_importance(const struct gb_model *m,
                                    const struct gb_data *d,
                                    const char *metric,
                                    size_t repeats,
                                    uint64_t seed,
                                    double *out,
                                    size_t out_len,
                                    struct gb_error *err);

/*
 Scores a model on labelled data, with its weights, offsets and groups. `metric` is a name such
 as "rmse", "log_loss", "roc_auc", "f1_macro", "ndcg@10", or "loss" for the model's own. NULL or
 "" gives accuracy for a classifier, NDCG for a ranker, "concordance" for survival, minus the
 loss for several levels and for loss=normal, and otherwise R2. With several targets, a metric of
 values is their plain mean.
 */
gb_status gb_score(const struct gb_model *m,
                   const struct gb_data *d,
                   const char *metric,
                   double *out,
                   struct gb_error *err);

/*
 gb_score after every stage, in time linear in the stages. `out` needs "n_stages" values.
 */
gb_status gb_score_staged(const struct gb_model *m,
                          const struct gb_data *d,
                          const char *metric,
                          double *out,
                          size_t out_len,
                          struct gb_error *err);

/*
 Predicts labelled data once, with the first `stages` stages (0 is all), for any number of
 metrics.
 */
gb_status gb_evaluate(const struct gb_model *m,
                      const struct gb_data *d,
                      size_t stages,
                      struct gb_evaluation **out,
                      struct gb_error *err);

/*
 The same for predictions from anywhere. `predicted` is rows x width, row-major. With a width of
 1 it holds what the metric reads: values, class labels, scores, or the probability of the larger
 of two classes. With more, it holds each class's probability. `weights` and `groups` have one
 value a row, or are NULL. `classes` lists the class labels, ascending; it may be NULL, with
 `n_classes` 0, if each class has a row or the labels are the column numbers.
 */
gb_status gb_evaluate_arrays(const double *labels,
                             const double *predicted,
                             size_t rows,
                             size_t width,
                             const double *weights,
                             const double *groups,
                             const double *classes,
                             size_t n_classes,
                             struct gb_evaluation **out,
                             struct gb_error *err);

/*
 gb_evaluate_arrays for several targets: `labels` and `predicted` are both rows x targets,
 row-major. For a multi-label metric the labels are 0 or 1, and the predictions are too, or are
 probabilities. `weights` has one value a row, or is NULL.
 */
gb_status gb_evaluate_targets(const double *labels,
                              const double *predicted,
                              size_t rows,
                              size_t targets,
                              const double *weights,
                              struct gb_evaluation **out,
                              struct gb_error *err);

/*
 Gives numbers as gb_get does. `name` is a metric of gb_score, which is one number, or:
 - "classes": the declared classes and any other labels or predictions, ascending;
 - "confusion_matrix": in that order, a row for each label and a column for each prediction,
   or with several targets such a 2 x 2 matrix for each;
 - "roc_curve": points x 3: false positive rate, true positive rate and threshold;
 - "precision_recall_curve": points x 3: precision, recall and threshold.
 */
gb_status gb_evaluation_get(const struct gb_evaluation *e,
                            const char *name,
                            double *out,
                            size_t out_len,
                            size_t *len,
                            struct gb_error *err);

/*
 Names the usual metrics for this kind of model, after those of its `scoring`, as a list like those
 of gb_get_text. Each has a value on these rows, which gb_evaluation_get gives.
 */
gb_status gb_evaluation_metrics(const struct gb_evaluation *e,
                                struct gb_buffer **out,
                                struct gb_error *err);

/*
 The classification report, as text: precision, recall, F1 and support by class.
 */
gb_status gb_evaluation_report(const struct gb_evaluation *e,
                               struct gb_buffer **out,
                               struct gb_error *err);

/*
 Frees an evaluation.
 */
void gb_evaluation_free(struct gb_evaluation *e);

/*
 Gives fits and searches a metric of your own; NULL removes it. In `scoring` it is "custom_score"
 if higher is better, and "custom_loss" if lower is. One callback serves several, named as in
 "custom_loss@1". Set `*score`, and return 0, or anything else to fail with GB_ERROR_CANCELLED.
 */
gb_status gb_set_metric(struct gb_model *m,
                        gb_metric_fn callback,
                        void *user,
                        struct gb_error *err);

/*
 Deals rows into folds: `folds` gets, for each row, the number of the split that tests it, or -1
 if none does. `options` is NULL or a string of:
 - cv=5: the number of folds; or test_size=0.25: one split, whose test rows are fold 0;
 - shuffle=true, random_state=0: with shuffle=false, folds are blocks in the order of the rows;
 - stratify=true: each fold gets its share of every label. Groups are kept whole instead;
 - ordered=false: with ordered=true the rows are in time order, folds are blocks at their end, and
   rows that are never tested get -2 in place of -1.
 */
gb_status gb_split(const struct gb_data *d,
                   const char *options,
                   int32_t *folds,
                   size_t folds_len,
                   struct gb_error *err);

/*
 Makes the two sides of one split: `test` has the rows whose entry in `folds` is `fold`, and
 `train` the rest or, if any entry is -2, only the rows before those. Both borrow the same feature
 arrays as `d`, and may outlive `d` itself.
 */
gb_status gb_data_fold(const struct gb_data *d,
                       const int32_t *folds,
                       size_t folds_len,
                       int32_t fold,
                       struct gb_data **train,
                       struct gb_data **test,
                       struct gb_error *err);

/*
 Cross-validates the parameters of `m`, which does not change: gb_search with no grid or refit.
 */
gb_status gb_cross_validate(const struct gb_model *m,
                            const struct gb_data *d,
                            const char *options,
                            const int32_t *folds,
                            size_t folds_len,
                            struct gb_results **out,
                            struct gb_error *err);

/*
 Cross-validates the parameters of `m`, which does not change, with each candidate's changes.

 `grid` is "max_depth=[3, 5] n_estimators=range(50, 201, 50)", a Python dict of the same, or a
 list of dicts. `options` are those of gb_split, with scoring=METRIC and, for a random search,
 n_iter=DRAWS; the grid may then hold uniform(low, high), loguniform(low, high) and
 randint(low, high). `folds` is NULL, or your own in the form that gb_split gives.
 ordered=true, on `m` or as an option, holds for both the folds and the fits.

 `progress` may be NULL. Unless `best` is NULL, it gets a new model: the best candidate, fitted
 to all rows. The cancel, loss and metric callbacks of `m` serve throughout, and its progress callback in
 that last fit. A candidate that fails is ranked last; the call fails only if all do.
 */
gb_status gb_search(const struct gb_model *m,
                    const struct gb_data *d,
                    const char *grid,
                    const char *options,
                    const int32_t *folds,
                    size_t folds_len,
                    gb_search_fn progress,
                    void *user,
                    struct gb_model **best,
                    struct gb_results **out,
                    struct gb_error *err);

/*
 Gives numbers as gb_get does. A fold that failed scores NaN. `name` is one of:
 - "n_candidates", "n_folds", "best_index", "best_score";
 - "test_scores", "train_scores": candidates x folds;
 - "mean_test_score", "std_test_score", "mean_train_score", "std_train_score",
   "rank_test_score" (1 is best): one for each candidate.

 A cross-validation also has these. After a search among several candidates they have length 0.
 - "predictions": each row's GB_OUTPUT_VALUE under the fit that left it out, or NaN if none did;
 - "probabilities", "classes": for a classifier, rows x classes likewise, and those classes;
 - "mean_test_score_by_stage", and "best_n_estimators", where that is best; not under a preset.
 */
gb_status gb_results_get(const struct gb_results *r,
                         const char *name,
                         double *out,
                         size_t out_len,
                         size_t *len,
                         struct gb_error *err);

/*
 Gives text. `name` is "params" (a candidate's changes, for gb_set_params) or "error" (why it
 failed, or ""). For "best_params", "metric" and "table" (a line for each candidate, best first),
 `candidate` is not used. "param_values" gives a candidate's changes as gb_get_text would.
 */
gb_status gb_results_text(const struct gb_results *r,
                          const char *name,
                          size_t candidate,
                          struct gb_buffer **out,
                          struct gb_error *err);

/*
 Frees results.
 */
void gb_results_free(struct gb_results *r);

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

#ifdef __cplusplus
}
#endif

#endif /* GBOOST_H */
