/* SHAP values, importances and partial dependence, on a target whose answers are known. */
#include "check.h"

enum { ROWS = 400, COLS = 3, REPEATS = 4 };
static double x[ROWS * COLS], y[ROWS];

static void shap_adds_up(const gb_model *m, const gb_data *d) {
    static double raw[ROWS], shap[ROWS * (COLS + 1)];
    double one[COLS + 1];
    OK(gb_predict_data(m, d, GB_OUTPUT_RAW, 0, raw, ROWS, &err));
    OK(gb_predict_data(m, d, GB_OUTPUT_SHAP, 0, shap, COUNT(shap), &err));
    for (size_t i = 0; i < ROWS; i++) {
        const double *row = shap + i * (COLS + 1);
        NEAR(row[0] + row[1] + row[2] + row[3], raw[i], 1e-12);
        NEAR(row[0], 2 * (x[i * COLS] - 0.5), 0.25);
        CHECK(row[2] == 0);
    }
    OK(gb_predict_row(m, x, GB_F64, COLS, NULL, GB_OUTPUT_SHAP, one, COUNT(one), &err));
    CHECK(!memcmp(one, shap, sizeof one));
}

static void interactions_add_up(const gb_model *m, const gb_data *d) {
    enum { SIDE = COLS + 1 };
    static double shap[ROWS][SIDE], pairs[ROWS][SIDE][SIDE];
    const gb_output kind = GB_OUTPUT_SHAP_INTERACTION;
    double one[SIDE * SIDE];
    size_t width;
    OK(gb_output_width(m, kind, 0, &width, &err));
    CHECK(width == COUNT(one));
    OK(gb_predict_data(m, d, GB_OUTPUT_SHAP, 0, shap[0], ROWS * SIDE, &err));
    OK(gb_predict_data(m, d, kind, 0, pairs[0][0], ROWS * width, &err));
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < SIDE; j++) {
            const double *line = pairs[i][j];
            NEAR(line[0] + line[1] + line[2] + line[3], shap[i][j], 1e-12);
        }
        /* The target is a sum, so its features hardly interact. */
        NEAR(pairs[i][0][1], 0, 0.15);
        CHECK(pairs[i][0][1] == pairs[i][1][0]);
    }
    OK(gb_predict_row(m, x, GB_F64, COLS, NULL, kind, one, width, &err));
    CHECK(!memcmp(one, pairs, sizeof one));
    FAILS(gb_predict_row(m, x, GB_F64, COLS, NULL, kind, one, SIDE, &err), GB_ERROR_BUFFER, "16 are");
    FAILS(gb_predict_staged(m, d, kind, one, width, &err), GB_ERROR_ARGUMENT, "raw");
    FAILS(gb_partial_dependence(m, d, &(size_t){0}, 1, x, 1, kind, one, width, &err), GB_ERROR_ARGUMENT, "kind");
}

static void importances(gb_model *m, const gb_data *d, const gb_data *unlabelled) {
    double rises[COLS * REPEATS], again[COLS * REPEATS], counts[COLS];
    const size_t len = COUNT(rises);
    OK(gb_get(m, "split_counts", counts, COLS, NULL, &err));
    CHECK(counts[0] + counts[1] == 40 * 3 && counts[2] == 0);

    /* Shuffling a uniform feature of slope s adds 2 s^2 / 12 to the squared error. */
    OK(gb_permutation_importance(m, d, "mse", REPEATS, 1, rises, len, &err));
    for (size_t i = 0; i < REPEATS; i++) {
        NEAR(rises[i], 4.0 / 6, 0.15);
        NEAR(rises[REPEATS + i], 1.0 / 6, 0.04);
        CHECK(rises[2 * REPEATS + i] == 0);
    }
    CHECK(rises[0] != rises[1]);
    OK(gb_permutation_importance(m, d, "neg_mean_squared_error", REPEATS, 1, again, len, &err));
    CHECK(!memcmp(rises, again, sizeof rises));
    OK(gb_permutation_importance(m, d, NULL, REPEATS, 2, again, len, &err));
    NEAR(again[0], (4.0 / 6) / (5.0 / 12), 0.3);

    FAILS(gb_permutation_importance(NULL, d, "", 1, 0, rises, len, &err), GB_ERROR_ARGUMENT, "m is");
    FAILS(gb_permutation_importance(m, NULL, "", 1, 0, rises, len, &err), GB_ERROR_ARGUMENT, "d is");
    FAILS(gb_permutation_importance(m, d, "mes", 1, 0, rises, len, &err), GB_ERROR_ARGUMENT, "mes");
    FAILS(gb_permutation_importance(m, d, "", 0, 0, rises, len, &err), GB_ERROR_ARGUMENT, "repeats");
    FAILS(gb_permutation_importance(m, d, "", SIZE_MAX, 0, rises, len, &err), GB_ERROR_ARGUMENT, "overflows");
    FAILS(gb_permutation_importance(m, d, "", 1, 0, rises, 2, &err), GB_ERROR_BUFFER, "3 are");
    FAILS(gb_permutation_importance(m, unlabelled, "", 1, 0, rises, len, &err), GB_ERROR_DATA, "label");
}

static void dependence(const gb_model *m, const gb_data *d) {
    const size_t pair[] = {1, 0}, twice[] = {1, 1}, beyond[] = {COLS};
    const gb_data *sources[] = {d, NULL};
    const gb_output raw = GB_OUTPUT_RAW;
    double grid[9 * 2], means[9];
    size_t len;
    OK(gb_dependence_grid(m, d, pair, 2, 3, NULL, 0, &len, &err));
    CHECK(len == COUNT(grid));
    OK(gb_dependence_grid(m, d, pair, 2, 3, grid, len, NULL, &err));
    NEAR(grid[1], 0.05, 0.03);
    NEAR(grid[5], 0.95, 0.03);
    for (size_t source = 0; source < 2; source++) {
        OK(gb_partial_dependence(m, sources[source], pair, 2, grid, 9, raw, means, 9, &err));
        for (size_t i = 0; i < 9; i++) NEAR(means[i], grid[2 * i] + 2 * grid[2 * i + 1], 0.15);
    }

    FAILS(gb_dependence_grid(m, NULL, pair, 2, 3, grid, 18, NULL, &err), GB_ERROR_ARGUMENT, "d is");
    FAILS(gb_dependence_grid(m, d, pair, 2, 1, grid, 18, NULL, &err), GB_ERROR_ARGUMENT, "resolution");
    FAILS(gb_dependence_grid(m, d, pair, 2, 3, grid, 17, NULL, &err), GB_ERROR_BUFFER, "18 are");
    FAILS(gb_dependence_grid(m, d, beyond, 1, 3, grid, 18, NULL, &err), GB_ERROR_ARGUMENT, "3 features");
    FAILS(gb_partial_dependence(m, d, twice, 2, grid, 9, raw, means, 9, &err), GB_ERROR_ARGUMENT, "twice");
    FAILS(gb_partial_dependence(m, d, pair, 0, grid, 9, raw, means, 9, &err), GB_ERROR_ARGUMENT, "0 entries");
    FAILS(gb_partial_dependence(m, d, pair, 2, NULL, 9, raw, means, 9, &err), GB_ERROR_ARGUMENT, "points");
    FAILS(gb_partial_dependence(m, d, pair, 2, grid, SIZE_MAX, raw, means, 9, &err), GB_ERROR_ARGUMENT, "overflows");
    FAILS(gb_partial_dependence(m, d, pair, 2, grid, 9, raw, means, 8, &err), GB_ERROR_BUFFER, "9 are");
    FAILS(gb_partial_dependence(m, d, pair, 2, grid, 9, GB_OUTPUT_PROBABILITY, means, 9, &err), GB_ERROR_ARGUMENT, "classifier");
    FAILS(gb_partial_dependence(m, d, pair, 2, grid, 1, GB_OUTPUT_SHAP, means, 9, &err), GB_ERROR_ARGUMENT, "kind");
}

static int32_t always(void *user) { return !user; }

int main(void) {
    const size_t feature = 0;
    double out[COLS];
    make_table(x, y, ROWS, COLS);
    for (size_t i = 0; i < ROWS; i++) x[i * COLS + 2] = 7;
    gb_model *m = fitted("n_estimators=40 max_depth=2 learning_rate=0.3", x, ROWS, COLS, y), *unfitted;
    gb_data *d = dense(x, ROWS, COLS, y), *unlabelled = dense(x, ROWS, COLS, NULL);
    shap_adds_up(m, d);
    interactions_add_up(m, d);
    importances(m, d, unlabelled);
    dependence(m, d);

    OK(gb_create(NULL, &unfitted, &err));
    FAILS(gb_dependence_grid(unfitted, d, &feature, 1, 3, out, 3, NULL, &err), GB_ERROR_NOT_FITTED, "");
    FAILS(gb_partial_dependence(unfitted, d, &feature, 1, x, 1, 0, out, 1, &err), GB_ERROR_NOT_FITTED, "");
    FAILS(gb_permutation_importance(unfitted, d, "", 1, 0, out, COLS, &err), GB_ERROR_NOT_FITTED, "");
    OK(gb_set_cancel(m, always, NULL, &err));
    FAILS(gb_partial_dependence(m, d, &feature, 1, x, 1, 0, out, 1, &err), GB_ERROR_CANCELLED, "");
    FAILS(gb_permutation_importance(m, d, "", 1, 0, out, COLS, &err), GB_ERROR_CANCELLED, "");

    gb_free(unfitted);
    gb_data_free(unlabelled);
    gb_data_free(d);
    gb_free(m);
    return 0;
}
