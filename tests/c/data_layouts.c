/* The same values give the same model and predictions, however the caller stores them. */
#include "check.h"

#define ROWS 120
#define COLS 2

static double x[ROWS * COLS], y[ROWS];

/* Takes `d`, and returns the bytes of the model fitted to it. */
static gb_buffer *model_of(gb_data *d, double *predictions) {
    gb_model *m;
    OK(gb_data_set(d, "label", y, ROWS, &err));
    OK(gb_create("n_estimators=5", &m, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    OK(gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, predictions, ROWS, &err));
    gb_buffer *bytes = exported(m, "gboost");
    gb_free(m);
    gb_data_free(d);
    return bytes;
}

static void same_model(gb_data *a, gb_data *b) {
    double from_a[ROWS], from_b[ROWS];
    gb_buffer *first = model_of(a, from_a), *second = model_of(b, from_b);
    CHECK(gb_buffer_len(first) == gb_buffer_len(second));
    CHECK(!memcmp(gb_buffer_data(first), gb_buffer_data(second), gb_buffer_len(first)));
    CHECK(!memcmp(from_a, from_b, sizeof from_a));
    CHECK(from_a[0] != from_a[1]);
    gb_buffer_free(first);
    gb_buffer_free(second);
}

static void unaligned_and_reversed(void) {
    const size_t record = 1 + COLS * sizeof(double);
    char *bytes = malloc(ROWS * record), *last = bytes + (ROWS - 1) * record + 1;
    for (size_t i = 0; i < ROWS; i++) memcpy(last - i * record, x + i * COLS, record - 1);
    gb_data *d;
    OK(gb_data_dense(last, GB_F64, ROWS, COLS, -(ptrdiff_t)record, 8, &d, &err));
    same_model(d, dense(x, ROWS, COLS, NULL));
    free(bytes);
}

static void sparse_with_unsorted_indices(void) {
    int64_t offsets[COLS + 1] = {0}, indices[ROWS * COLS];
    uint8_t values[ROWS * COLS];
    size_t nnz = 0;
    for (int col = 0; col < COLS; col++) {
        for (int row = ROWS - 1; row >= 0; row--) {
            if (x[row * COLS + col] == 0 && row % 2) continue;
            indices[nnz] = row;
            values[nnz++] = (uint8_t)x[row * COLS + col];
        }
        offsets[col + 1] = (int64_t)nnz;
    }
    gb_data *d;
    OK(gb_data_sparse(GB_CSC, offsets, indices, GB_I64, values, GB_U8, ROWS, COLS, nnz, &d, &err));
    same_model(d, dense(x, ROWS, COLS, NULL));
}

static gb_data *table(void) {
    gb_data *d;
    OK(gb_data_table(ROWS, &d, &err));
    return d;
}

static void a_sentinel_is_nan(void) {
    int32_t whole[ROWS], na = INT32_MIN;
    float real[ROWS];
    for (int i = 0; i < ROWS; i++) {
        whole[i] = i % 3 ? i % 3 : na;
        real[i] = i % 3 ? (float)(i % 3) : NAN;
    }
    gb_data *a = table(), *b = table();
    OK(gb_data_add_numbers(a, NULL, whole, GB_I32, 4, &na, &err));
    OK(gb_data_add_numbers(b, NULL, real, GB_F32, 4, NULL, &err));
    same_model(a, b);
}

static void strings_fields_and_codes(void) {
    const char *words[] = {"Oslo", " Bern", NULL}, *levels[] = {"Bern", "Rome", "Oslo"};
    const char *strings[ROWS];
    char fields[ROWS][4];
    int8_t codes[ROWS], none = -1;
    for (int i = 0; i < ROWS; i++) {
        strings[i] = words[i % 3];
        memcpy(fields[i], i % 3 == 0 ? "Oslo" : i % 3 == 1 ? "Bern" : i % 2 ? "    " : "?\0zz", 4);
        codes[i] = i % 3 == 0 ? 3 : i % 3 == 1 ? 1 : none;
    }
    gb_data *a = table(), *b = table(), *c = table(), *d = table();
    OK(gb_data_add_strings(a, "city", strings, sizeof *strings, NULL, &err));
    OK(gb_data_add_coded(b, "city", codes, GB_I8, 1, &none, levels, 3, 1, &err));
    OK(gb_data_add_fixed_text(c, "city ", fields[0], 4, 4, "?", &err));
    OK(gb_data_add_strings(d, "city", strings, sizeof *strings, NULL, &err));
    same_model(a, b);
    same_model(c, d);
}

int main(void) {
    for (int i = 0; i < ROWS; i++) {
        x[i * COLS] = i % 3;
        x[i * COLS + 1] = i * 7 % 11;
        y[i] = 10 * x[i * COLS] + x[i * COLS + 1];
    }
    unaligned_and_reversed();
    sparse_with_unsorted_indices();
    a_sentinel_is_nan();
    strings_fields_and_codes();
    return 0;
}
