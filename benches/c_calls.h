/* The plain C calls that the C++ and Go bindings are timed against. Each is made `calls` times. */
#include <gboost.h>
#include <stdlib.h>

static void c_fit(const char *params, const double *x, size_t rows, size_t cols, const double *y,
                  size_t calls) {
    while (calls--) {
        gb_model *model;
        if (gb_create(params, &model, NULL) || gb_fit(model, x, rows, cols, y, NULL)) abort();
        gb_free(model);
    }
}

static void c_predict(const gb_model *model, const double *x, size_t rows, size_t cols,
                      size_t calls) {
    while (calls--) {
        double *out = (double *)malloc(rows * sizeof *out);
        if (gb_predict(model, x, rows, cols, out, rows, NULL)) abort();
        free(out);
    }
}

/* One row a call, going round the rows. */
static void c_rows(const gb_model *model, const double *x, size_t rows, size_t cols, size_t calls) {
    double out;
    for (size_t at = 0; calls--; at = at + 1 == rows ? 0 : at + 1)
        if (gb_predict(model, x + at * cols, 1, cols, &out, 1, NULL)) abort();
}
