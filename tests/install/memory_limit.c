/* Under an address-space limit, a fit too large for it fails cleanly and the host goes on. */
#include "../c/check.h"
#include "status.h"

#include <sys/resource.h>

/* A double for each row takes 32 MB, so the least room below cannot hold one such buffer. */
enum { ROWS = 4000000, COLS = 2, FEW = 100 };
static const long ROOM_MB[] = {16, 48, 80, 112};
static const char *const SETTINGS[] = {"tree_method=hist n_jobs=1", "tree_method=hist n_jobs=2",
                                       "tree_method=exact n_jobs=2 loss=huber"};
static double x[ROWS * COLS], y[ROWS];

int main(void) {
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_AS, &usual) == 0);
    make_table(x, y, ROWS, COLS);
    gb_data *d = dense(x, ROWS, COLS, y);
    for (size_t room = 0; room < COUNT(ROOM_MB); room++)
        for (size_t setting = 0; setting < COUNT(SETTINGS); setting++) {
            gb_model *m = fitted("n_estimators=1", x, FEW, COLS, y);
            gb_buffer *before = exported(m, "gboost");
            OK(gb_set_params(m, SETTINGS[setting], &err));
            struct rlimit limit = usual;
            limit.rlim_cur = (rlim_t)(process_status("VmSize:") + 1024 * ROOM_MB[room]) * 1024;
            CHECK(setrlimit(RLIMIT_AS, &limit) == 0);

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
