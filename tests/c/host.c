/* Living in someone else's process: its threads, its forks and its locale. */
#include "check.h"

#include <dirent.h>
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

static int threads_now(void) {
    int count = -2;
    DIR *folder = opendir("/proc/self/task");
    CHECK(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static gb_flow count_threads(const gb_progress *progress, void *count) {
    CHECK(progress);
    *(int *)count = threads_now();
    return GB_STOP;
}

/* In a child, which starts with one thread, and any of an emulator's. */
static int fit_starts_threads(const char *params, const char *omp_num_threads) {
    int status, count = 0;
    pid_t child = fork();
    if (child == 0) {
        gb_model *m;
        int before = threads_now();
        CHECK(setenv("OMP_NUM_THREADS", omp_num_threads, 1) == 0);
        OK(gb_create(params, &m, &err));
        OK(gb_set_progress(m, count_threads, &count, &err));
        OK(gb_fit(m, x, ROWS, COLS, y, &err));
        gb_free(m);
        _exit(count > before ? 3 : 2);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && WEXITSTATUS(status) >= 2);
    return WEXITSTATUS(status) == 3;
}

static void omp_num_threads_caps_the_default(void) {
    /* With one core, nothing starts threads. */
    int unset = fit_starts_threads("tree_method=hist", "");
    CHECK(!fit_starts_threads("tree_method=hist", "1"));
    CHECK(fit_starts_threads("tree_method=hist", "2") == unset);
    CHECK(fit_starts_threads("tree_method=hist n_jobs=2", "1") == unset);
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
    omp_num_threads_caps_the_default();
    a_decimal_comma_changes_nothing();
    gb_free(shared);
    return 0;
}
