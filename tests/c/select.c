/* Metrics, splits and searches through the C interface. */
#include "check.h"

enum { ROWS = 40, COLS = 3 };
static double x[ROWS * COLS], y[ROWS];

static double number(const gb_evaluation *e, const char *name) {
    double value;
    OK(gb_evaluation_get(e, name, &value, 1, NULL, &err));
    return value;
}

static void plain_arrays(void) {
    double labels[] = {0, 0, 1, 1}, scores[] = {0.1, 0.4, 0.35, 0.8}, guesses[] = {0, 1, 1, 1};
    double weights[] = {1, 3, 1, -1}, out[15];
    gb_evaluation *e;
    gb_buffer *report;
    size_t len;
    OK(gb_evaluate_arrays(labels, scores, 4, 1, NULL, NULL, NULL, 0, &e, &err));
    NEAR(number(e, "roc_auc"), 0.75, 1e-15);
    OK(gb_evaluation_get(e, "roc_curve", NULL, 0, &len, &err));
    CHECK(len == 15);
    FAILS(gb_evaluation_get(e, "roc_curve", out, 14, &len, &err), GB_ERROR_BUFFER, "15");
    FAILS(gb_evaluation_get(e, "auroc", out, 1, NULL, &err), GB_ERROR_ARGUMENT, "auroc");
    FAILS(gb_evaluation_report(e, &report, &err), GB_ERROR_DATA, "class labels");
    gb_evaluation_free(e);

    OK(gb_evaluate_arrays(labels, guesses, 3, 1, weights, NULL, NULL, 0, &e, &err));
    OK(gb_evaluation_get(e, "confusion_matrix", out, 4, NULL, &err));
    CHECK(out[0] == 1 && out[1] == 3 && out[2] == 0 && out[3] == 1);
    OK(gb_evaluation_report(e, &report, &err));
    CHECK(strstr((const char *)gb_buffer_data(report), "macro avg"));
    gb_buffer_free(report);
    gb_evaluation_free(e);

    FAILS(gb_evaluate_arrays(labels, guesses, 4, 1, weights, NULL, NULL, 0, &e, &err),
          GB_ERROR_DATA, "weight of row 3");
    CHECK(!e);
    FAILS(gb_evaluate_arrays(NULL, guesses, 4, 1, NULL, NULL, NULL, 0, &e, &err),
          GB_ERROR_ARGUMENT, "labels");
    FAILS(gb_evaluate_arrays(labels, guesses, 4, 0, NULL, NULL, NULL, 0, &e, &err),
          GB_ERROR_ARGUMENT, "width");
    FAILS(gb_evaluate_arrays(labels, guesses, 4, SIZE_MAX, NULL, NULL, NULL, 0, &e, &err),
          GB_ERROR_ARGUMENT, "overflows");
    FAILS(gb_evaluation_get(NULL, "mse", out, 1, NULL, &err), GB_ERROR_ARGUMENT, "NULL");
    gb_evaluation_free(NULL);
}

static void a_model(const gb_data *d) {
    gb_model *m;
    gb_data *unlabelled = dense(x, ROWS, COLS, NULL);
    gb_evaluation *e;
    double score, staged[4];
    OK(gb_create("n_estimators=4", &m, &err));
    FAILS(gb_score(m, d, NULL, &score, &err), GB_ERROR_NOT_FITTED, "");
    OK(gb_fit_data(m, d, NULL, &err));
    OK(gb_score(m, d, NULL, &score, &err));
    OK(gb_score_staged(m, d, "R2", staged, 4, &err));
    OK(gb_evaluate(m, d, 2, &e, &err));
    CHECK(staged[3] == score && staged[1] == number(e, "r2") && staged[1] < score);
    gb_evaluation_free(e);
    FAILS(gb_score_staged(m, d, "r2", staged, 3, &err), GB_ERROR_BUFFER, "4");
    FAILS(gb_evaluate(m, d, 5, &e, &err), GB_ERROR_ARGUMENT, "stages");
    FAILS(gb_score(m, d, "f1", &score, &err), GB_ERROR_PARAMETER, "not a classifier");
    FAILS(gb_score(m, unlabelled, NULL, &score, &err), GB_ERROR_DATA, "label");
    gb_data_free(unlabelled);
    gb_free(m);
}

static void own_folds(const gb_data *d) {
    int32_t folds[ROWS];
    gb_model *m;
    gb_data *train, *test;
    gb_results *r;
    double scores[3], score;
    OK(gb_create("n_estimators=3", &m, &err));
    OK(gb_split(d, "cv=3 random_state=7", folds, ROWS, &err));
    OK(gb_cross_validate(m, d, "scoring=mae", folds, ROWS, &r, &err));
    OK(gb_results_get(r, "test_scores", scores, 3, NULL, &err));
    gb_results_free(r);
    OK(gb_data_fold(d, folds, ROWS, 2, &train, &test, &err));
    OK(gb_fit_data(m, train, NULL, &err));
    OK(gb_score(m, test, "mae", &score, &err));
    CHECK(score == scores[2]);
    gb_data_free(train);
    gb_data_free(test);

    FAILS(gb_split(d, NULL, folds, ROWS - 1, &err), GB_ERROR_BUFFER, "folds");
    FAILS(gb_split(d, "cv=41", folds, ROWS, &err), GB_ERROR_DATA, "41");
    FAILS(gb_split(d, "test_size=1", folds, ROWS, &err), GB_ERROR_PARAMETER, "test_size");
    FAILS(gb_data_fold(d, folds, ROWS, 3, &train, &test, &err), GB_ERROR_ARGUMENT, "no row");
    CHECK(!train && !test);
    FAILS(gb_data_fold(d, folds, ROWS, 0, NULL, &test, &err), GB_ERROR_ARGUMENT, "train");
    FAILS(gb_cross_validate(m, d, NULL, folds, 5, &r, &err), GB_ERROR_ARGUMENT, "40 rows");
    memset(folds, 0, sizeof folds);
    FAILS(gb_cross_validate(m, d, NULL, folds, ROWS, &r, &err), GB_ERROR_ARGUMENT, "none to train");
    gb_free(m);
}

static gb_flow note(size_t done, size_t total, void *user) {
    *(size_t *)user = total - done;
    return GB_CONTINUE;
}

static int32_t at_once(void *user) { return !user; }

static void a_search(const gb_data *d) {
    const char *grid = "n_estimators=[1, 4] max_depth=[0, 2]";
    gb_model *m, *best, *alone = fitted("max_depth=2 n_estimators=4", x, ROWS, COLS, y);
    gb_results *r;
    gb_buffer *text, *expected = exported(alone, "gboost");
    size_t left = 1;
    double ranks[4];
    OK(gb_create(NULL, &m, &err));
    OK(gb_search(m, d, grid, "cv=2", NULL, 0, note, &left, &best, &r, &err));
    CHECK(left == 0 && exports_as(best, "gboost", expected));
    OK(gb_results_get(r, "rank_test_score", ranks, 4, NULL, &err));
    CHECK(ranks[0] == 3 && ranks[1] == 3 && ranks[2] == 2 && ranks[3] == 1);
    OK(gb_results_text(r, "table", 0, &text, &err));
    CHECK(strstr((const char *)gb_buffer_data(text), "max_depth=0 is not allowed"));
    gb_buffer_free(text);
    FAILS(gb_results_text(r, "params", 4, &text, &err), GB_ERROR_ARGUMENT, "candidate is 4");
    FAILS(gb_results_get(r, "score", ranks, 4, NULL, &err), GB_ERROR_ARGUMENT, "best_score");
    gb_results_free(r);
    gb_free(best);

    OK(gb_set_cancel(m, at_once, NULL, &err));
    FAILS(gb_search(m, d, grid, NULL, NULL, 0, NULL, NULL, &best, &r, &err), GB_ERROR_CANCELLED, "");
    CHECK(!best && !r);
    gb_results_free(NULL);
    gb_buffer_free(expected);
    gb_free(alone);
    gb_free(m);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    gb_data *d = dense(x, ROWS, COLS, y);
    plain_arrays();
    a_model(d);
    own_folds(d);
    a_search(d);
    gb_data_free(d);
    return 0;
}
