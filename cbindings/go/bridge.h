/* What cgo cannot express: function pointers, and void pointers that it does not inspect. */
#pragma once

#include <gboost.h>
#include <string.h>

/* `handle` is the cgo.Handle of a call's hooks, and 0 removes the callback. */
void bridge_set_cancel(gb_model *m, uintptr_t handle);
void bridge_set_progress(gb_model *m, uintptr_t handle);
void bridge_set_loss(gb_model *m, uintptr_t handle);
void bridge_set_metric(gb_model *m, uintptr_t handle);

gb_status bridge_search(const gb_model *m, const gb_data *d, const char *grid, const char *options,
                        const int32_t *folds, size_t folds_len, uintptr_t handle, gb_model **best,
                        gb_results **out, gb_error *err);

/* `handle` is the cgo.Handle of an OpenStream. */
gb_status bridge_stream(uintptr_t handle, const char *options, const gb_model *m, gb_data **out,
                        gb_error *err);

/* Arrays come as char pointers below. Given a void pointer, cgo would spend time on every call
   inspecting the object around the array, and panic if that also holds Go pointers. */

static inline gb_status bridge_dense(const char *values, gb_dtype dtype, size_t rows, size_t cols,
                                     ptrdiff_t row_stride, ptrdiff_t col_stride, gb_data **out,
                                     gb_error *err) {
    return gb_data_dense(values, dtype, rows, cols, row_stride, col_stride, out, err);
}

static inline gb_status bridge_sparse(gb_layout layout, const char *offsets, const char *indices,
                                      gb_dtype index_dtype, const char *values, gb_dtype dtype,
                                      size_t rows, size_t cols, size_t nnz, gb_data **out,
                                      gb_error *err) {
    return gb_data_sparse(layout, offsets, indices, index_dtype, values, dtype, rows, cols, nnz,
                          out, err);
}

static inline gb_status bridge_add_numbers(gb_data *d, const char *name, const char *values,
                                           gb_dtype dtype, ptrdiff_t stride, const char *missing,
                                           gb_error *err) {
    return gb_data_add_numbers(d, name, values, dtype, stride, missing, err);
}

static inline gb_status bridge_add_coded(gb_data *d, const char *name, const char *values,
                                         gb_dtype dtype, ptrdiff_t stride, const char *missing,
                                         const char *const *levels, size_t levels_len,
                                         int32_t first_code, gb_error *err) {
    return gb_data_add_coded(d, name, values, dtype, stride, missing, levels, levels_len,
                             first_code, err);
}

static inline gb_status bridge_set_groups(gb_data *d, const char *ids, gb_dtype dtype, size_t len,
                                          gb_error *err) {
    return gb_data_set_groups(d, ids, dtype, len, err);
}

/* One field of a record. C may not see a Go string in place, so text comes in a block of its own,
   and `value` is its offset there until the call. */
typedef struct bridge_cell {
    uint64_t value;
    size_t length;
    uint8_t is_present, is_text;
} bridge_cell;

static inline gb_status bridge_predict_records(uintptr_t r, bridge_cell *cells, size_t cells_len,
                                               const char *text, size_t rows, const double *offset,
                                               gb_output kind, double *out, size_t out_len,
                                               gb_error *err) {
    for (size_t i = 0; i < cells_len; i++) {
        if (!cells[i].is_text) continue;
        const char *start = text + cells[i].value;
        memcpy(&cells[i].value, &start, sizeof start);
    }
    return gb_predict_records((const gb_record *)r, cells, rows, offset, kind, out, out_len, err);
}

static inline gb_status bridge_predict_row(uintptr_t m, const char *x, gb_dtype dtype, size_t cols,
                                           const double *offset, gb_output kind, double *out,
                                           size_t out_len, gb_error *err) {
    return gb_predict_row((const gb_model *)m, x, dtype, cols, offset, kind, out, out_len, err);
}
