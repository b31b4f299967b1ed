/* Progress, cancelling and custom losses. */
#include "check.h"

#include <pthread.h>

enum { ROWS = 400, COLS = 3, STAGES = 6 };
static double x[ROWS * COLS], y[ROWS];

typedef struct {
    pthread_t caller;
    size_t calls, last_stage;
    gb_flow last_answer;
    gb_progress seen[STAGES];
} watcher;

static gb_flow watch(const gb_progress *progress, void *user) {
    watcher *w = user;
    CHECK(pthread_equal(w->caller, pthread_self()) && w->calls < STAGES);
    w->seen[w->calls++] = *progress;
    return progress->stage == w->last_stage ? w->last_answer : GB_CONTINUE;
}

static void progress_reports_stops_and_cancels(void) {
    double train[STAGES], valid[STAGES], oob[STAGES];
    watcher w = {.caller = pthread_self()};
    gb_data *first = dense(x, 300, COLS, y), *rest = dense(x + 300 * COLS, 100, COLS, y + 300);
    gb_model *m, *clone;
    OK(gb_create("n_estimators=6 subsample=0.5", &m, &err));
    OK(gb_set_progress(m, watch, &w, &err));
    OK(gb_fit_data(m, first, rest, &err));
    OK(gb_get(m, "train_score", train, STAGES, NULL, &err));
    OK(gb_get(m, "validation_score", valid, STAGES, NULL, &err));
    OK(gb_get(m, "oob_improvement", oob, STAGES, NULL, &err));
    CHECK(w.calls == STAGES);
    for (size_t i = 0; i < STAGES; i++) {
        gb_progress p = w.seen[i];
        CHECK(p.stage == i + 1 && p.stages == STAGES && p.train_loss == train[i]);
        CHECK(p.validation_loss == valid[i] && p.oob_improvement == oob[i]);
    }

    w = (watcher){.caller = w.caller, .last_stage = 4, .last_answer = GB_STOP};
    OK(gb_set_params(m, "subsample=1", &err));
    OK(gb_fit(m, x, ROWS, COLS, y, &err));
    CHECK(w.calls == 4 && fact(m, "n_stages") == 4);
    CHECK(isnan(w.seen[0].validation_loss) && isnan(w.seen[0].oob_improvement));

    gb_buffer *before = exported(m, "gboost");
    w = (watcher){.caller = w.caller, .last_stage = 2, .last_answer = GB_CANCEL};
    FAILS(gb_fit(m, x, ROWS, COLS, y, &err), GB_ERROR_CANCELLED, "cancelled");
    CHECK(exports_as(m, "gboost", before));

    /* Neither a clone nor a model whose callback was removed calls it. */
    OK(gb_clone(m, &clone, &err));
    OK(gb_fit(clone, x, ROWS, COLS, y, &err));
    OK(gb_set_progress(m, NULL, NULL, &err));
    OK(gb_fit(m, x, ROWS, COLS, y, &err));
    CHECK(w.calls == 2 && fact(m, "n_stages") == STAGES && fact(clone, "n_stages") == STAGES);

    gb_buffer_free(before);
    gb_data_free(first);
    gb_data_free(rest);
    gb_free(clone);
    gb_free(m);
}

static int32_t cancel_on(void *caller) {
    CHECK(pthread_equal(*(pthread_t *)caller, pthread_self()));
    return 1;
}

static void a_clone_is_cancelled_alone(void) {
    static double out[ROWS * STAGES];
    pthread_t caller = pthread_self();
    gb_model *m = fitted("n_estimators=6", x, ROWS, COLS, y), *clone;
    gb_data *d = dense(x, ROWS, COLS, y);
    OK(gb_clone(m, &clone, &err));
    OK(gb_set_cancel(clone, cancel_on, &caller, &err));
    FAILS(gb_fit_data(clone, d, NULL, &err), GB_ERROR_CANCELLED, "cancelled");
    FAILS(gb_predict_data(clone, d, GB_OUTPUT_SHAP, 0, out, COUNT(out), &err), GB_ERROR_CANCELLED,
          "cancelled");
    FAILS(gb_predict_staged(clone, d, GB_OUTPUT_RAW, out, COUNT(out), &err), GB_ERROR_CANCELLED,
          "cancelled");
    OK(gb_predict_data(m, d, GB_OUTPUT_SHAP, 0, out, COUNT(out), &err));
    OK(gb_set_cancel(clone, NULL, NULL, &err));
    OK(gb_predict_data(clone, d, GB_OUTPUT_SHAP, 0, out, COUNT(out), &err));
    gb_data_free(d);
    gb_free(clone);
    gb_free(m);
}

static int32_t half_square(const double *labels, const double *raw, size_t rows, double *gradient,
                           double *hessian, double *loss, void *status) {
    for (size_t i = 0; i < rows; i++) {
        gradient[i] = raw[i] - labels[i];
        hessian[i] = 1;
        loss[i] = gradient[i] * gradient[i] / 2;
    }
    return *(int32_t *)status;
}

static void a_custom_loss_equals_the_built_in_one(void) {
    double expected[ROWS], got[ROWS];
    int32_t status = 0;
    gb_model *built_in = fitted("init=zero n_estimators=6", x, ROWS, COLS, y), *m;
    OK(gb_create("loss=custom init=zero n_estimators=6", &m, &err));
    FAILS(gb_fit(m, x, ROWS, COLS, y, &err), GB_ERROR_PARAMETER, "custom");
    OK(gb_set_loss(m, half_square, &status, &err));
    OK(gb_fit(m, x, ROWS, COLS, y, &err));
    status = -1;
    FAILS(gb_fit(m, x, ROWS, COLS, y, &err), GB_ERROR_CANCELLED, "callback");
    OK(gb_predict(built_in, x, ROWS, COLS, expected, ROWS, &err));
    OK(gb_predict(m, x, ROWS, COLS, got, ROWS, &err));
    for (size_t i = 0; i < ROWS; i++) NEAR(got[i], expected[i], 1e-9);
    gb_free(built_in);
    gb_free(m);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    progress_reports_stops_and_cancels();
    a_clone_is_cancelled_alone();
    a_custom_loss_equals_the_built_in_one();
    return 0;
}
