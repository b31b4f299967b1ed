/* Under an address-space limit, a fit too large for it fails cleanly and the host goes on. */
#include "../c/check.h"
#include "status.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A double for each row takes 32 MB, so the least room below cannot hold one such buffer. */
enum { ROWS = 4000000, COLS = 2, FEW = 100 };
static const long ROOM_MB[] = {16, 48, 80, 112};
static const char *const SETTINGS[] = {"tree_method=hist n_jobs=1", "tree_method=hist n_jobs=2",
                                       "tree_method=exact n_jobs=2 loss=huber"};
static double x[ROWS * COLS], y[ROWS];

static struct rlimit usual;

static void leave_room(long kilobytes) {
    struct rlimit limit = usual;
    limit.rlim_cur = (rlim_t)(process_status("VmSize:") + kilobytes) * 1024;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

/* Raises the limit until the fit succeeds, so that memory runs out in each of its phases. Each try
 * has a process of its own, which holds no free memory from the one before. */
static void no_limit_aborts(gb_data *d, const char *params) {
    int status;
    for (long room = 6000;; room += room / 6) {
        pid_t child = fork();
        if (child == 0) {
            gb_model *m;
            OK(gb_create(params, &m, &err));
            leave_room(room);
            _exit(gb_fit_data(m, d, NULL, &err));
        }
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        if (status == 0) break;
        check(WIFEXITED(status) && WEXITSTATUS(status) == GB_ERROR_MEMORY, "room", (int)room, params);
    }
    gb_data_free(d);
}

static gb_data *hashed(void) {
    enum { SOME = 20000, PER_ROW = 10, WIDTH = 1000000 };
    static int32_t offsets[SOME + 1], indices[SOME * PER_ROW];
    gb_data *d;
    for (int32_t i = 0; i <= SOME; i++) offsets[i] = i * PER_ROW;
    for (size_t i = 0; i < COUNT(indices); i++) indices[i] = (int32_t)(x[i] * WIDTH);
    OK(gb_data_sparse(GB_CSR, offsets, indices, GB_I32, y, GB_F64, SOME, WIDTH, COUNT(indices), &d, &err));
    OK(gb_data_set(d, "label", y, SOME, &err));
    return d;
}

/* Each level's name is a small allocation. */
static gb_data *names(void) {
    enum { SOME = 300000, WIDTH = 8 };
    static char text[SOME * WIDTH];
    gb_data *d;
    for (int i = 0; i < SOME; i++) snprintf(text + i * WIDTH, WIDTH, "L%d", i / 2);
    OK(gb_data_table(SOME, &d, &err));
    OK(gb_data_add_fixed_text(d, "name", text, WIDTH, WIDTH, NULL, &err));
    OK(gb_data_set(d, "label", y, SOME, &err));
    return d;
}

int main(void) {
    CHECK(getrlimit(RLIMIT_AS, &usual) == 0);
    make_table(x, y, ROWS, COLS);
    no_limit_aborts(hashed(), "n_estimators=1 n_jobs=1");
    no_limit_aborts(hashed(), "n_estimators=1 n_jobs=2 tree_method=hist");
    no_limit_aborts(dense(x, 200, 20000, y), "n_estimators=1 n_jobs=2");
    no_limit_aborts(dense(x, 100000, 3, y), "n_estimators=2 max_depth=none n_jobs=1");
    no_limit_aborts(dense(x, 100000, 3, y), "n_estimators=2 max_depth=none n_jobs=2");
    no_limit_aborts(names(), "n_estimators=1 n_jobs=2 categorical_features=[0]");
    gb_data *d = dense(x, ROWS, COLS, y);
    for (size_t room = 0; room < COUNT(ROOM_MB); room++)
        for (size_t setting = 0; setting < COUNT(SETTINGS); setting++) {
            gb_model *m = fitted("n_estimators=1", x, FEW, COLS, y);
            gb_buffer *before = exported(m, "gboost");
            OK(gb_set_params(m, SETTINGS[setting], &err));
            leave_room(1024 * ROOM_MB[room]);

            gb_status status = gb_fit_data(m, d, NULL, &err);
            if (status != GB_OK || room == 0) {
                CHECK(status == GB_ERROR_MEMORY && strstr(err.message, "out of memory"));
                CHECK(exports_as(m, "gboost", before));
            }
            OK(gb_fit(m, x, FEW, COLS, y, &err));

            CHECK(setrlimit(RLIMIT_AS, &usual) == 0);
            gb_buffer_free(before);
            gb_free(m);
        }
    gb_data_free(d);
    return 0;
}
