/* Bad arrays, strides, names and fields are refused by name, and change nothing. */
#include "check.h"

static const double x[6] = {1, 2, 3, 4, 5, 6};

static void dense_matrices(void) {
    gb_data *d = (gb_data *)&err;
    FAILS(gb_data_dense(NULL, GB_F64, 3, 2, 16, 8, &d, &err), GB_ERROR_ARGUMENT, "values is NULL");
    CHECK(d == NULL);
    FAILS(gb_data_dense(x, GB_F64, 3, 2, 16, 8, NULL, &err), GB_ERROR_ARGUMENT, "out is NULL");
    FAILS(gb_data_dense(x, 10, 3, 2, 16, 8, &d, &err), GB_ERROR_ARGUMENT, "dtype is 10");
    FAILS(gb_data_dense(x, GB_F64, 3, 0, 16, 8, &d, &err), GB_ERROR_ARGUMENT, "cols is 0");
    FAILS(gb_data_dense(x, GB_F64, SIZE_MAX, 2, 0, 8, &d, &err), GB_ERROR_ARGUMENT, "rows is");
    FAILS(gb_data_dense(x, GB_F64, 3, SIZE_MAX, 8, 0, &d, &err), GB_ERROR_ARGUMENT, "cols is");
    FAILS(gb_data_dense(x, GB_F64, 3, 2, 2, 1, &d, &err), GB_ERROR_ARGUMENT, "count bytes");
    FAILS(gb_data_dense(x, GB_F64, 3, 2, 16, -1, &d, &err), GB_ERROR_ARGUMENT, "col_stride is -1");
    FAILS(gb_data_dense(x, GB_F64, 3, 2, PTRDIFF_MAX, 8, &d, &err), GB_ERROR_ARGUMENT, "overflow");
    FAILS(gb_data_dense(x, GB_F64, 3, 2, 16, PTRDIFF_MIN, &d, &err), GB_ERROR_ARGUMENT, "overflow");
    CHECK(gb_data_dense(NULL, GB_F64, 3, 2, 16, 8, &d, NULL) == GB_ERROR_ARGUMENT);

    /* An empty array may be NULL, and the stride of an axis of one is never used. */
    OK(gb_data_dense(NULL, GB_F64, 0, 2, 16, 8, &d, &err));
    gb_data_free(d);
    OK(gb_data_dense(x, GB_F64, 6, 1, 8, 1, &d, &err));
    gb_data_free(d);
    gb_data_free(NULL);
}

/* Makes and frees a CSR matrix of 2 rows, 3 columns and 3 entries. */
static gb_status csr(const int32_t *offsets, const int32_t *indices) {
    gb_data *d;
    gb_status status = gb_data_sparse(GB_CSR, offsets, indices, GB_I32, x, GB_F64, 2, 3, 3, &d, &err);
    gb_data_free(d);
    return status;
}

static void sparse_matrices(void) {
    const int32_t offsets[] = {0, 2, 3}, indices[] = {2, 0, 1};
    gb_data *d;
    OK(csr(offsets, indices));
    FAILS(csr(NULL, indices), GB_ERROR_ARGUMENT, "offsets is NULL");
    FAILS(csr(offsets, NULL), GB_ERROR_ARGUMENT, "indices is NULL");
    FAILS(csr(((int32_t[]){1, 3, 4}), indices), GB_ERROR_DATA, "offsets[0] is 1");
    FAILS(csr(((int32_t[]){0, -1, 3}), indices), GB_ERROR_DATA, "offsets[1] is -1");
    FAILS(csr(((int32_t[]){0, 9, 3}), indices), GB_ERROR_DATA, "offsets[1] is 9");
    FAILS(csr(((int32_t[]){0, 2, 2}), indices), GB_ERROR_DATA, "offsets[2] is 2");
    FAILS(csr(offsets, ((int32_t[]){2, 0, 3})), GB_ERROR_DATA, "indices[2], in row 1, is 3");
    FAILS(csr(offsets, ((int32_t[]){-1, 0, 1})), GB_ERROR_DATA, "indices[0], in row 0, is -1");
    FAILS(gb_data_sparse(GB_CSC, offsets, indices, GB_I32, x, GB_F64, 2, 2, 3, &d, &err),
          GB_ERROR_DATA, "in column 0, is 2, but there are 2 rows");
    FAILS(gb_data_sparse(2, offsets, indices, GB_I32, x, GB_F64, 2, 3, 3, &d, &err),
          GB_ERROR_ARGUMENT, "layout is 2");
    FAILS(gb_data_sparse(GB_CSR, offsets, indices, GB_F32, x, GB_F64, 2, 3, 3, &d, &err),
          GB_ERROR_ARGUMENT, "index_dtype");
    FAILS(gb_data_sparse(GB_CSR, offsets, indices, GB_I32, x, GB_F64, 2, 3, SIZE_MAX, &d, &err),
          GB_ERROR_ARGUMENT, "overflow");
    FAILS(gb_data_sparse(GB_CSR, offsets, indices, GB_I32, x, GB_F64, SIZE_MAX, 3, 3, &d, &err),
          GB_ERROR_ARGUMENT, "rows is");
}

static void fields_and_names(void) {
    const double nan_last[] = {0, 1, NAN}, negative[] = {1, -2, 1}, huge[] = {INFINITY, 0, 0};
    const char *twins[] = {"a", " a"}, *gap[] = {"a", NULL}, *blank[] = {"a", " "};
    gb_data *d = dense(x, 3, 2, x);
    FAILS(gb_data_set(NULL, "label", x, 3, &err), GB_ERROR_ARGUMENT, "d is NULL");
    FAILS(gb_data_set(d, NULL, x, 3, &err), GB_ERROR_ARGUMENT, "field is NULL");
    FAILS(gb_data_set(d, "weights", x, 3, &err), GB_ERROR_ARGUMENT, "did you mean 'weight'");
    FAILS(gb_data_set(d, "label", NULL, 3, &err), GB_ERROR_ARGUMENT, "values is NULL");
    FAILS(gb_data_set(d, "label", x, SIZE_MAX, &err), GB_ERROR_ARGUMENT, "overflow");
    FAILS(gb_data_set(d, "label", x, 2, &err), GB_ERROR_DATA, "2 values, but the data has 3 rows");
    FAILS(gb_data_set(d, "offset", x, 4, &err), GB_ERROR_DATA, "offset has 4 values");
    FAILS(gb_data_set(d, "label", nan_last, 3, &err), GB_ERROR_DATA, "label of row 2 is NaN");
    FAILS(gb_data_set(d, "group", huge, 3, &err), GB_ERROR_DATA, "group of row 0 is inf");
    FAILS(gb_data_set(d, "weight", negative, 3, &err), GB_ERROR_DATA, "weight of row 1 is -2");
    OK(gb_data_set(d, "Offset", x, 6, &err));

    FAILS(gb_data_set_names(d, "rows", twins, 2, &err), GB_ERROR_ARGUMENT, "unknown field 'rows'");
    FAILS(gb_data_set_names(d, "feature_names", twins, 1, &err), GB_ERROR_DATA, "has 2 columns");
    FAILS(gb_data_set_names(d, "feature_names", twins, 2, &err), GB_ERROR_DATA, "both named 'a'");
    FAILS(gb_data_set_names(d, "class_names", blank, 2, &err), GB_ERROR_DATA, "class 1 is blank");
    FAILS(gb_data_set_names(d, "class_names", gap, 2, &err), GB_ERROR_ARGUMENT, "names[1] is NULL");
    FAILS(gb_data_add_numbers(d, NULL, x, GB_F64, 8, NULL, &err), GB_ERROR_ARGUMENT, "only a table");
    gb_data_free(d);
}

static void tables(void) {
    const char *levels[] = {"no", "yes"}, *latin1[] = {"Bern", NULL, "Z\xfcrich"};
    const int8_t codes[] = {0, -1, 1}, none = -1;
    gb_data *d;
    FAILS(gb_data_table(SIZE_MAX, &d, &err), GB_ERROR_ARGUMENT, "rows is");
    OK(gb_data_table(3, &d, &err));
    OK(gb_data_add_numbers(d, "age", x, GB_F64, 8, NULL, &err));
    FAILS(gb_data_add_numbers(NULL, "b", x, GB_F64, 8, NULL, &err), GB_ERROR_ARGUMENT, "d is NULL");
    FAILS(gb_data_add_numbers(d, "age", x, GB_F64, 8, NULL, &err), GB_ERROR_DATA, "both named");
    FAILS(gb_data_add_numbers(d, NULL, x, GB_F64, 8, NULL, &err), GB_ERROR_DATA, "every column");
    FAILS(gb_data_add_numbers(d, "b", x, GB_F64, 1, NULL, &err), GB_ERROR_ARGUMENT, "'b': stride is 1");
    FAILS(gb_data_add_coded(d, "b", codes, GB_I8, 1, NULL, levels, 2, 0, &err), GB_ERROR_DATA,
          "column 'b': row 1 has code -1");
    FAILS(gb_data_add_coded(d, "b", codes, GB_I8, 1, &none, levels, 2, 1, &err), GB_ERROR_DATA,
          "row 0 has code 0");
    FAILS(gb_data_add_coded(d, "b", codes, GB_I8, 1, &none, NULL, 2, 0, &err), GB_ERROR_ARGUMENT,
          "levels is NULL");
    FAILS(gb_data_add_strings(d, "b", latin1, sizeof *latin1, NULL, &err), GB_ERROR_DATA,
          "column 'b': row 2 is not UTF-8");
    FAILS(gb_data_add_strings(d, "b", NULL, 8, NULL, &err), GB_ERROR_ARGUMENT, "values is NULL");
    FAILS(gb_data_add_strings(d, "b", latin1, 1, NULL, &err), GB_ERROR_ARGUMENT, "count bytes");
    FAILS(gb_data_add_fixed_text(d, "b", "a b c ", 0, 2, NULL, &err), GB_ERROR_ARGUMENT, "width is 0");
    FAILS(gb_data_add_fixed_text(d, "b", "a b c ", 2, 1, NULL, &err), GB_ERROR_ARGUMENT, "stride is 1");
    FAILS(gb_data_add_fixed_text(d, "b", "a b c ", SIZE_MAX, 0, NULL, &err), GB_ERROR_ARGUMENT, "overflow");

    /* None of those took the name or a place. */
    OK(gb_data_add_coded(d, "b", codes, GB_I8, 1, &none, levels, 2, 0, &err));
    OK(gb_data_set_names(d, "feature_names", levels, 2, &err));
    gb_data_free(d);
}

int main(void) {
    dense_matrices();
    sparse_matrices();
    fields_and_names();
    tables();
    return 0;
}
