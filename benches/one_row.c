/* Scores rows one call at a time, for scorers.py, which passes in each library's function. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct job {
    void *function, *model;
    const double *x;
    size_t rows, cols;
    double *out;
    size_t width;
} job;

/* gb_predict or gb_predict_proba. */
typedef int32_t gboost_call(void *, const double *, size_t, size_t, double *, size_t, void *);
/* gb_predict_row. */
typedef int32_t gboost_row_call(void *, const void *, int32_t, size_t, const double *, int32_t,
                                double *, size_t, void *);
/* LGBM_BoosterPredictForMatSingleRowFast. */
typedef int lightgbm_call(void *, const void *, int64_t *, double *);
/* The predict function that TL2cgen generates. */
typedef union entry {
    int missing;
    double value;
} entry;
typedef void tl2cgen_call(entry *, int, double *);

int run_gboost(const job *j) {
    gboost_call *call = (gboost_call *)j->function;
    int failed = 0;
    for (size_t row = 0; row < j->rows; row++) {
        const double *x = j->x + row * j->cols;
        failed |= call(j->model, x, 1, j->cols, j->out + row * j->width, j->width, NULL);
    }
    return failed;
}

int run_gboost_shap(const job *j) {
    gboost_row_call *call = (gboost_row_call *)j->function;
    const int32_t f64 = 0, shap = 4;
    int failed = 0;
    for (size_t row = 0; row < j->rows; row++) {
        const double *x = j->x + row * j->cols;
        double *out = j->out + row * j->width;
        failed |= call(j->model, x, f64, j->cols, NULL, shap, out, j->width, NULL);
    }
    return failed;
}

int run_lightgbm(const job *j) {
    lightgbm_call *call = (lightgbm_call *)j->function;
    int failed = 0;
    int64_t written;
    for (size_t row = 0; row < j->rows; row++) {
        failed |= call(j->model, j->x + row * j->cols, &written, j->out + row * j->width);
    }
    return failed;
}

int run_tl2cgen(const job *j) {
    tl2cgen_call *call = (tl2cgen_call *)j->function;
    entry entries[j->cols];
    for (size_t row = 0; row < j->rows; row++) {
        double *out = j->out + row * j->width;
        for (size_t col = 0; col < j->cols; col++) {
            entries[col].value = j->x[row * j->cols + col];
            if (isnan(entries[col].value)) entries[col].missing = -1;
        }
        for (size_t k = 0; k < j->width; k++) out[k] = 0;
        call(entries, 0, out);
    }
    return 0;
}
