/* Tunes a classifier by a grid search with 5-fold cross-validation, then tests the best model.
   Usage: search [rows [threads]] */
#include <gboost.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COLS = 10 };

static const char *GRID = "n_estimators=range(20, 81, 10) max_depth=range(3, 14, 2) "
                          "learning_rate=[0.1, 0.5, 1.0] "
                          "subsample=[0.6, 0.7, 0.75, 0.8, 0.85, 0.9]";

static gb_error err;

static void check(gb_status status) {
    if (status == GB_OK) return;
    fprintf(stderr, "%s\n", err.message);
    exit(1);
}

static double uniform(void) { return (rand() + 0.5) / (RAND_MAX + 1.0); }

/* Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, example 10.2: ten normal
   features, labelled by whether their sum of squares is above its median. */
static void make_hastie(double *x, double *y, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        double squares = 0;
        for (size_t col = 0; col < COLS; col++) {
            double radius = sqrt(-2 * log(uniform()));
            double value = x[row * COLS + col] = radius * cos(6.283185307179586 * uniform());
            squares += value * value;
        }
        y[row] = squares > 9.34 ? 1 : -1;
    }
}

static gb_flow show_progress(size_t done, size_t total, void *user) {
    size_t *shown = user;
    if (10 * done / total > *shown) {
        *shown = 10 * done / total;
        printf("%zu of %zu scores\n", done, total);
    }
    return GB_CONTINUE;
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    size_t rows = argc > 1 ? strtoul(argv[1], NULL, 10) : 6000, shown = 0;
    double *x = calloc(rows, 2 * COLS * sizeof *x), *y = calloc(rows, 2 * sizeof *y), score;
    char params[64];
    gb_data *half[2];
    gb_model *model, *best;
    gb_results *results;
    gb_evaluation *evaluation;
    gb_buffer *chosen, *report;
    if (!x || !y) return 1;

    /* One half for the search, and one to test its result. */
    make_hastie(x, y, 2 * rows);
    for (size_t i = 0; i < 2; i++) {
        check(gb_data_dense(x + i * rows * COLS, GB_F64, rows, COLS, COLS * sizeof *x, sizeof *x,
                            &half[i], &err));
        check(gb_data_set(half[i], "label", y + i * rows, rows, &err));
    }

    snprintf(params, sizeof params, "loss=log_loss n_jobs=%d", argc > 2 ? atoi(argv[2]) : -1);
    check(gb_create(params, &model, &err));
    double started = now();
    check(gb_search(model, half[0], GRID, "cv=5 scoring=precision_macro", NULL, 0, show_progress,
                    &shown, &best, &results, &err));
    printf("seconds: %.3f\n", now() - started);

    check(gb_results_get(results, "best_score", &score, 1, NULL, &err));
    check(gb_results_text(results, "best_params", 0, &chosen, &err));
    printf("best: %s\nmacro precision: %.4f\n\n", (const char *)gb_buffer_data(chosen), score);

    check(gb_evaluate(best, half[1], 0, &evaluation, &err));
    check(gb_evaluation_report(evaluation, &report, &err));
    fputs((const char *)gb_buffer_data(report), stdout);

    gb_buffer_free(report);
    gb_buffer_free(chosen);
    gb_evaluation_free(evaluation);
    gb_results_free(results);
    gb_free(best);
    gb_free(model);
    gb_data_free(half[0]);
    gb_data_free(half[1]);
    free(x);
    free(y);
    return 0;
}
