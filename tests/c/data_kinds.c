/* What a column means: the flags of a dtype, numbers that name levels, and long group ids. */
#include "check.h"

enum { ROWS = 12 };
static const double y[ROWS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
static const char *const names[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"};

static void score(const gb_model *m, const char *name, gb_dtype dtype, double value,
                  double expected) {
    gb_data *d;
    double out;
    OK(gb_data_table(1, &d, &err));
    OK(gb_data_add_numbers(d, name, &value, dtype, 8, NULL, &err));
    OK(gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, &out, 1, &err));
    NEAR(out, expected, 0.01);
    gb_data_free(d);
}

static gb_model *fit_column(gb_dtype dtype, int has_levels) {
    gb_data *d;
    gb_model *m;
    OK(gb_data_table(ROWS, &d, &err));
    OK(has_levels ? gb_data_add_coded(d, "x", y, dtype, 8, NULL, names, ROWS, 0, &err)
                  : gb_data_add_numbers(d, "x", y, dtype, 8, NULL, &err));
    OK(gb_data_set(d, "label", y, ROWS, &err));
    OK(gb_create("", &m, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    gb_data_free(d);
    return m;
}

static void levels(void) {
    gb_model *m = fit_column(GB_F64, 1);
    double code;
    score(m, "x", GB_F64, 2, 2);
    score(m, NULL, GB_F64 | GB_BY_NAME, 2, 2);
    /* Sorted as text, the third level is 10. */
    score(m, NULL, GB_F64, 2, 10);
    OK(gb_level_code(m, 0, NULL, &code, &err));
    CHECK(isnan(code));
    gb_free(m);

    m = fit_column(GB_F64 | GB_ORDERED, 1);
    OK(gb_level_code(m, 0, "10", &code, &err));
    CHECK(code == 10);
    score(m, NULL, GB_F64, 2, 2);
    gb_free(m);
}

static void times(void) {
    gb_model *m = fit_column(GB_F64 | GB_TIME | GB_DAYS, 0);
    score(m, "x", GB_F64 | GB_TIME | GB_WEEKS, 1, 7);
    score(m, "x", GB_F64 | GB_TIME | GB_NANOSECONDS | GB_AS_STORED, 3 * 86400e9, 3);
    score(m, NULL, GB_F64, 5 * 86400, 5);
    gb_free(m);
}

static void bad_flags(void) {
    const gb_dtype bad[] = {GB_TIME, GB_DAYS, GB_TIME | GB_DURATION | GB_DAYS, GB_ORDERED,
                            GB_AS_STORED, GB_TIME | 0x90000, GB_TIME | GB_DAYS | 0x2000};
    gb_data *d;
    FAILS(gb_data_dense(y, GB_TIME | GB_DAYS, ROWS, 1, 8, 8, &d, &err), GB_ERROR_ARGUMENT, "dtype");
    OK(gb_data_table(ROWS, &d, &err));
    for (size_t i = 0; i < COUNT(bad); i++)
        FAILS(gb_data_add_numbers(d, "x", y, bad[i], 8, NULL, &err), GB_ERROR_ARGUMENT, "flags");
    FAILS(gb_data_add_coded(d, "x", y, GB_TIME, 8, NULL, names, ROWS, 0, &err), GB_ERROR_ARGUMENT,
          "only GB_ORDERED");
    gb_data_free(d);
}

static void long_group_ids(void) {
    gb_data *d = dense(y, ROWS, 1, y);
    int64_t ids[ROWS];
    int32_t folds[ROWS];
    for (int i = 0; i < ROWS; i++) ids[i] = ((int64_t)1 << 62) + i / 2;
    FAILS(gb_data_set_groups(d, ids, GB_I64, 3, &err), GB_ERROR_DATA, "group has 3 values");
    OK(gb_data_set_groups(d, ids, GB_I64, ROWS, &err));
    OK(gb_split(d, "cv=6", folds, ROWS, &err));
    for (int i = 0; i < ROWS * ROWS; i++)
        CHECK((folds[i / ROWS] == folds[i % ROWS]) == (ids[i / ROWS] == ids[i % ROWS]));
    gb_data_free(d);
}

int main(void) {
    levels();
    times();
    bad_flags();
    long_group_ids();
    return 0;
}
