/* What the C tests share. A failed check prints its place and ends the program. */
#ifndef CHECK_H
#define CHECK_H

#include <gboost.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Pass &err to the call inside OK or FAILS. */
static _Thread_local gb_error err;

#define CHECK(condition) check(!!(condition), __FILE__, __LINE__, #condition)
#define NEAR(a, b, tolerance) CHECK(fabs((a) - (b)) <= (tolerance))
#define OK(call) FAILS(call, GB_OK, "")
/* The call returns `status`, with `words` in its message. */
#define FAILS(call, status, words) \
    (err.message[0] = 0, check_status(call, status, words, __FILE__, __LINE__, #call))

static inline void check(int passed, const char *file, int line, const char *text) {
    if (passed) return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(1);
}

static inline void check_status(gb_status status, gb_status expected, const char *words,
                                const char *file, int line, const char *text) {
    int passed = status == expected && strstr(err.message, words);
    if (!passed)
        fprintf(stderr, "expected status %d with \"%s\", got %d: %s\n", (int)expected, words,
                (int)status, err.message);
    check(passed, file, line, text);
}

/* Row-major features in [0, 1), and a target that depends on the first two. */
static inline void make_table(double *x, double *y, size_t rows, size_t cols) {
    uint64_t state = 1;
    for (size_t i = 0; i < rows * cols; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        x[i] = ldexp((double)(state >> 40), -24);
    }
    for (size_t i = 0; i < rows; i++) y[i] = 2 * x[i * cols] + x[i * cols + 1];
}

static inline gb_model *fitted(const char *params, const double *x, size_t rows, size_t cols,
                               const double *y) {
    gb_model *m;
    OK(gb_create(params, &m, &err));
    OK(gb_fit(m, x, rows, cols, y, &err));
    return m;
}

/* Row-major doubles, with labels unless `y` is NULL. */
static inline gb_data *dense(const double *x, size_t rows, size_t cols, const double *y) {
    gb_data *d;
    OK(gb_data_dense(x, GB_F64, rows, cols, (ptrdiff_t)(cols * sizeof *x), sizeof *x, &d, &err));
    if (y) OK(gb_data_set(d, "label", y, rows, &err));
    return d;
}

/* A fact of gb_get that is one number. */
static inline double fact(const gb_model *m, const char *name) {
    double value;
    OK(gb_get(m, name, &value, 1, NULL, &err));
    return value;
}

static inline gb_buffer *exported(const gb_model *m, const char *format) {
    gb_buffer *b;
    OK(gb_export(m, format, NULL, &b, &err));
    return b;
}

/* Whether a model exports as `expected`. */
static inline int exports_as(const gb_model *m, const char *format, const gb_buffer *expected) {
    gb_buffer *b = exported(m, format);
    int same = gb_buffer_len(b) == gb_buffer_len(expected) &&
               !memcmp(gb_buffer_data(b), gb_buffer_data(expected), gb_buffer_len(b));
    gb_buffer_free(b);
    return same;
}

#endif
