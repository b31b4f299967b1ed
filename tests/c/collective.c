/* The collective callbacks on one rank. cbindings/mpi/test.c uses several. */
#include "check.h"

enum { ROWS = 60, COLS = 2 };
static double x[ROWS * COLS], y[ROWS];

static int32_t sum(int64_t *values, size_t len, void *status) {
    (void)values, (void)len;
    return *(int32_t *)status;
}

static int32_t gather(const uint8_t *own, size_t len, uint8_t *all, void *status) {
    (void)status;
    memcpy(all, own, len);
    return 0;
}

int main(void) {
    const char *params = "tree_method=hist n_estimators=3";
    int32_t status = 0;
    make_table(x, y, ROWS, COLS);
    gb_model *m = fitted(params, x, ROWS, COLS, y);
    gb_buffer *alone = exported(m, "gboost");

    FAILS(gb_set_collective(NULL, 0, 1, sum, gather, &status, &err), GB_ERROR_ARGUMENT, "m");
    FAILS(gb_set_collective(m, 1, 1, sum, gather, &status, &err), GB_ERROR_ARGUMENT, "rank is 1");
    FAILS(gb_set_collective(m, 0, 0, sum, gather, &status, &err), GB_ERROR_ARGUMENT, "size is 0");
    FAILS(gb_set_collective(m, 0, SIZE_MAX, sum, gather, &status, &err), GB_ERROR_ARGUMENT, "size");
    FAILS(gb_set_collective(m, 0, 1, sum, NULL, &status, &err), GB_ERROR_ARGUMENT, "NULL");

    OK(gb_set_collective(m, 0, 1, sum, gather, &status, &err));
    OK(gb_fit(m, x, ROWS, COLS, y, &err));
    CHECK(exports_as(m, "gboost", alone));

    gb_data *d = dense(x, ROWS, COLS, y);
    gb_results *results;
    FAILS(gb_cross_validate(m, d, NULL, NULL, 0, &results, &err), GB_ERROR_PARAMETER, "processes");
    gb_data_free(d);

    status = 17;
    FAILS(gb_fit(m, x, ROWS, COLS, y, &err), GB_ERROR_IO, "sum callback returned 17");
    CHECK(exports_as(m, "gboost", alone));
    OK(gb_set_collective(m, 0, 0, NULL, NULL, NULL, &err));
    OK(gb_fit(m, x, ROWS, COLS, y, &err));

    gb_buffer_free(alone);
    gb_free(m);
    return 0;
}
