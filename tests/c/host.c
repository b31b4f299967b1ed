/* Living in someone else's process: its threads, its forks and its locale. */
#include "check.h"

#include <locale.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

/* Large enough for a fit to start threads. */
enum { ROWS = 20000, COLS = 8, SCORED = 300, THREADS = 8 };
static const char PARAMS[] = "n_estimators=3 learning_rate=0.25 tree_method=hist n_jobs=2";
static double x[ROWS * COLS], y[ROWS], serial[SCORED];
static gb_model *shared;

static void *score_single_rows(void *unused) {
    for (size_t i = 0; i < SCORED; i++) {
        double value;
        OK(gb_predict(shared, x + i * COLS, 1, COLS, &value, 1, &err));
        CHECK(!memcmp(&value, &serial[i], sizeof value));
    }
    return unused;
}

static void threads_get_the_serial_bits(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, score_single_rows, NULL) == 0);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static void a_child_fits_and_predicts(void) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        /* A pool that outlived the parent's call would hang here. */
        alarm(300);
        OK(gb_fit(shared, x, ROWS, COLS, y, &err));
        OK(gb_predict(shared, x, ROWS, COLS, y, ROWS, &err));
        _exit(memcmp(y, serial, sizeof serial) != 0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void a_decimal_comma_changes_nothing(void) {
    const char *const formats[] = {"gboost", "json", "dot", "c", "html"};
    gb_buffer *expected[COUNT(formats)], *rate;
    char half[8];
    gb_model *m = fitted(PARAMS, x, SCORED, COLS, y);
    for (size_t i = 0; i < COUNT(formats); i++) expected[i] = exported(m, formats[i]);
    gb_free(m);

    /* `make test-c` builds this locale and points LOCPATH at it. */
    CHECK(setlocale(LC_NUMERIC, "comma"));
    snprintf(half, sizeof half, "%.1f", 0.5);
    CHECK(!strcmp(half, "0,5"));

    m = fitted(PARAMS, x, SCORED, COLS, y);
    OK(gb_get_params(m, "learning_rate", &rate, &err));
    CHECK(!strcmp((const char *)gb_buffer_data(rate), "0.25"));
    for (size_t i = 0; i < COUNT(formats); i++) {
        CHECK(exports_as(m, formats[i], expected[i]));
        gb_buffer_free(expected[i]);
    }
    gb_buffer_free(rate);
    gb_free(m);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    shared = fitted(PARAMS, x, ROWS, COLS, y);
    OK(gb_predict(shared, x, SCORED, COLS, serial, SCORED, &err));
    threads_get_the_serial_bits();
    a_child_fits_and_predicts();
    a_decimal_comma_changes_nothing();
    gb_free(shared);
    return 0;
}
