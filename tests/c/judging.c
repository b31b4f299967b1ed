/* The usual metrics of a model, and its report on data. */
#include "check.h"

enum { ROWS = 60, COLS = 3 };
static double x[ROWS * COLS], y[ROWS];

static void usual_metrics_are_named(const gb_model *m, const gb_data *d) {
    static const char expected[] = "rmse\0mae\0median_absolute_error\0r2\0mape";
    gb_evaluation *e;
    gb_buffer *names;
    OK(gb_evaluate(m, d, 0, &e, &err));
    OK(gb_evaluation_metrics(e, &names, &err));
    CHECK(gb_buffer_len(names) == sizeof expected);
    CHECK(!memcmp(gb_buffer_data(names), expected, sizeof expected));
    gb_buffer_free(names);
    gb_evaluation_free(e);
}

static void the_report_takes_data(const gb_model *m, const gb_data *d) {
    gb_buffer *page;
    OK(gb_report(m, d, "title='On trial'", &page, &err));
    CHECK(strstr((const char *)gb_buffer_data(page), "<h1>On trial"));
    CHECK(strstr((const char *)gb_buffer_data(page), "Root mean squared error"));
    gb_buffer_free(page);
    OK(gb_report(m, NULL, NULL, &page, &err));
    CHECK(exports_as(m, "html", page));
    gb_buffer_free(page);
    FAILS(gb_report(m, d, "titel=x", &page, &err), GB_ERROR_PARAMETER, "titel");
    CHECK(!page);
}

/* The largest error, or with index 1 the number of rows. */
static int32_t largest_error(const gb_metric_query *q, double *score, void *user) {
    CHECK(q->targets == 1 && q->outputs == 1 && !q->groups && !q->events);
    *score = 0;
    for (size_t i = 0; i < q->rows; i++) *score = fmax(*score, fabs(q->labels[i] - q->predicted[i]));
    if (q->index == 1) *score = (double)q->rows;
    return user != NULL;
}

static gb_flow keep_scores(const gb_progress *p, void *user) {
    CHECK(p->n_scores == 3 && !strcmp(p->score_names[1], "rmse") && p->scores[2] == ROWS);
    NEAR(p->scores[1], sqrt(p->validation_loss), 1e-12);
    ((double *)user)[p->stage - 1] = p->scores[0];
    return GB_CONTINUE;
}

static void a_callback_is_a_metric(const gb_data *d) {
    double seen[4], recorded[4], predicted[ROWS], best;
    gb_model *m;
    gb_results *r;
    OK(gb_create("n_estimators=4 scoring=[custom_loss, rmse, custom_score@1]", &m, &err));
    FAILS(gb_fit_data(m, d, d, &err), GB_ERROR_PARAMETER, "gb_set_metric");
    OK(gb_set_metric(m, largest_error, m, &err));
    FAILS(gb_fit_data(m, d, d, &err), GB_ERROR_CANCELLED, "");
    OK(gb_set_metric(m, largest_error, NULL, &err));
    OK(gb_set_progress(m, keep_scores, seen, &err));
    OK(gb_fit_data(m, d, d, &err));
    OK(gb_get(m, "validation_score:custom_loss", recorded, 4, NULL, &err));
    CHECK(!memcmp(seen, recorded, sizeof seen) && recorded[3] < recorded[0]);

    OK(gb_cross_validate(m, d, "cv=3", NULL, 0, &r, &err));
    OK(gb_results_get(r, "predictions", predicted, ROWS, NULL, &err));
    OK(gb_results_get(r, "best_n_estimators", &best, 1, NULL, &err));
    CHECK(best == 4 && isfinite(predicted[ROWS - 1]));
    gb_results_free(r);
    gb_free(m);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    gb_model *m = fitted("n_estimators=5", x, ROWS, COLS, y);
    gb_data *d = dense(x, ROWS, COLS, y);
    usual_metrics_are_named(m, d);
    the_report_takes_data(m, d);
    a_callback_is_a_metric(d);
    gb_data_free(d);
    gb_free(m);
    return 0;
}
