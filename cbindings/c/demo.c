/* Trains a classifier on real data, scores it, saves it, and scores the reloaded copy. */
#include <gboost.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wine.h"

typedef struct {
    double x[WINE_ROWS * WINE_COLS], y[WINE_ROWS];
    size_t rows;
} table;

static table train, test;
static gb_error err;

static void check(gb_status status) {
    if (status == GB_OK) return;
    fprintf(stderr, "demo: %s\n", err.message);
    exit(EXIT_FAILURE);
}

/* Holds out every fourth wine. */
static void split(void) {
    size_t i;
    for (i = 0; i < WINE_ROWS; i++) {
        table *part = i % 4 == 0 ? &test : &train;
        memcpy(part->x + part->rows * WINE_COLS, wine[i], WINE_COLS * sizeof(double));
        part->y[part->rows++] = wine[i][WINE_COLS];
    }
}

static double accuracy(const gb_model *model) {
    double predicted[WINE_ROWS], right = 0;
    size_t i;
    check(gb_predict(model, test.x, test.rows, WINE_COLS, predicted, WINE_ROWS, &err));
    for (i = 0; i < test.rows; i++) right += predicted[i] == test.y[i];
    return right / (double)test.rows;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "wine.gboost";
    gb_model *model, *reloaded;
    double before[WINE_COLS], after[WINE_COLS];
    int same;
    size_t i;

    split();
    check(gb_create("loss=log_loss", &model, &err));
    check(gb_fit(model, train.x, train.rows, WINE_COLS, train.y, &err));
    check(gb_save(model, path, &err));
    check(gb_load(path, &reloaded, &err));

    check(gb_get(model, "feature_importances", before, WINE_COLS, NULL, &err));
    check(gb_get(reloaded, "feature_importances", after, WINE_COLS, NULL, &err));
    printf("gboost %s: trained on %d wines, tested on %d, saved to %s\n\n", gb_version(),
           (int)train.rows, (int)test.rows, path);
    printf("%-30s %8s %8s\n", "", "fitted", "reloaded");
    printf("%-30s %8.3f %8.3f\n", "test accuracy", accuracy(model), accuracy(reloaded));
    printf("importance of\n");
    for (i = 0; i < WINE_COLS; i++)
        printf("  %-28s %8.3f %8.3f\n", wine_features[i], before[i], after[i]);

    same = accuracy(model) == accuracy(reloaded) && !memcmp(before, after, sizeof before);
    gb_free(model);
    gb_free(reloaded);
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
