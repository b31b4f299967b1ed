/* gb_data_stream: the model of the table in memory, and streams that fail or change. */
#include "arrow.h"
#include "check.h"
#include <pthread.h>

enum { ROWS = 600, COLS = 3 };

static double x[ROWS * COLS], y[ROWS], by_column[COLS][ROWS];

/* Cuts the table into some batches, which may differ from one pass to the next. */
struct producer {
    struct arrow_source source;
    struct ArrowSchema fields[COLS + 1];
    struct ArrowArray columns[ARROW_MOST];
    const void *buffers[COLS + 1][2];
    int64_t rows;
    int opened, status;
    const char *failure, *name;
    pthread_t caller;
};

static int32_t on_open(struct ArrowArrayStream *stream, void *user) {
    struct producer *p = user;
    const char *names[] = {p->name, "b", "c", "y"};
    int64_t batches = 1 + p->opened++ % 7;
    CHECK(pthread_equal(pthread_self(), p->caller) && p->source.unreleased == 0);
    if (p->status) return p->status;
    for (int col = 0; col <= COLS; col++) {
        p->fields[col] = arrow_field(names[col], "g");
        p->buffers[col][1] = col < COLS ? by_column[col] : y;
        for (int64_t batch = 0; batch < batches; batch++) {
            int64_t first = p->rows * batch / batches, end = p->rows * (batch + 1) / batches;
            struct ArrowArray *array = &p->columns[batch * (COLS + 1) + col];
            *array = arrow_array(end - first, 2, p->buffers[col]);
            array->offset = first;
        }
    }
    p->source = arrow_table(p->fields, COLS + 1, p->columns, batches);
    p->source.failure = p->failure;
    *stream = *arrow_open(&p->source);
    return 0;
}

static struct producer p;

static gb_data *opened(const char *options) {
    gb_data *d;
    p = (struct producer){.rows = ROWS - 1, .name = "a", .caller = pthread_self()};
    OK(gb_data_stream(on_open, &p, options, NULL, &d, &err));
    return d;
}

static void gives_the_same_model(const char *params) {
    const char *names[] = {"a", "b", "c"};
    double expected[ROWS], out[ROWS];
    gb_data *table = dense(x, ROWS - 1, COLS, y);
    gb_model *m;
    OK(gb_data_set_names(table, "feature_names", names, COLS, &err));
    OK(gb_create(params, &m, &err));
    OK(gb_fit_data(m, table, NULL, &err));
    OK(gb_predict_data(m, table, GB_OUTPUT_VALUE, 0, expected, ROWS, &err));
    gb_buffer *bytes = exported(m, "gboost");
    for (int held = 0; held < 2; held++) {
        gb_data *d = opened(held ? "label=y stream=false" : "label=y");
        OK(gb_fit_data(m, d, NULL, &err));
        CHECK(exports_as(m, "gboost", bytes));
        OK(gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, out, ROWS, &err));
        CHECK(memcmp(out, expected, (ROWS - 1) * sizeof *out) == 0);
        CHECK(held ? p.opened == 1 : p.source.unreleased == 0);
        gb_data_free(d);
        CHECK(p.source.unreleased == 0);
    }
    gb_buffer_free(bytes);
    gb_data_free(table);
    gb_free(m);
}

static void says_what_changed(void) {
    gb_data *d = opened("label=y"), *other;
    gb_model *m;
    double out[1];
    OK(gb_create("n_estimators=2", &m, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    FAILS(gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, out, 1, &err), GB_ERROR_BUFFER, "out");
    gb_buffer *bytes = exported(m, "gboost");

    by_column[1][17] += 1;
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "column 'b' differs between rows 0 and 598");
    by_column[1][17] = x[17 * COLS + 1];
    p.rows = ROWS;
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "past its 599 rows");
    p.rows = 100;
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "after 100 of its 599 rows");
    p.failure = "the server went away";
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "after 100 rows, the Arrow stream failed: the server");
    p.name = "renamed";
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "columns are not the same");
    p.status = 5;
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_IO, "returned 5");
    CHECK(exports_as(m, "gboost", bytes) && p.source.unreleased == 0);

    p.status = 0;
    FAILS(gb_data_stream(NULL, &p, "", NULL, &other, &err), GB_ERROR_ARGUMENT, "open");
    FAILS(gb_data_stream(on_open, &p, "label=z", NULL, &other, &err), GB_ERROR_DATA, "'z'");
    FAILS(gb_data_stream(on_open, &p, "skip=1", NULL, &other, &err), GB_ERROR_PARAMETER, "skip");
    FAILS(gb_data_stream(on_open, &p, "", m, &other, &err), GB_ERROR_DATA, "'a'");
    CHECK(other == NULL && p.source.unreleased == 0);
    gb_buffer_free(bytes);
    gb_data_free(d);
    gb_free(m);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    for (size_t i = 0; i < ROWS * COLS; i++) by_column[i % COLS][i / COLS] = x[i];
    gives_the_same_model("n_estimators=5");
    gives_the_same_model("n_estimators=5 tree_method=hist n_iter_no_change=2");
    says_what_changed();
    return 0;
}
