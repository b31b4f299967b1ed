/* Under mpirun: shards give the bytes of one process's model, and one rank's error is everyone's. */
#include "../../tests/c/check.h"
#include <gboost_mpi.h>

enum { ROWS = 6000, COLS = 4 };
static double x[ROWS * COLS], y[ROWS], classes[ROWS];
static const char *town[ROWS];
static int rank, size;

static gb_model *on_all_ranks(const char *params) {
    gb_model *m;
    OK(gb_create(params, &m, &err));
    OK(gb_set_mpi(m, MPI_COMM_WORLD, &err));
    return m;
}

static gb_data *table(size_t first, size_t end, const double *label) {
    static const char *names[COLS] = {"a", "b", "c", "d"};
    gb_data *d;
    OK(gb_data_table(end - first, &d, &err));
    for (size_t col = 0; col < COLS; col++)
        OK(gb_data_add_numbers(d, names[col], x + first * COLS + col, GB_F64, COLS * sizeof *x, NULL,
                               &err));
    OK(gb_data_add_strings(d, "town", town + first, sizeof *town, NULL, &err));
    OK(gb_data_set(d, "label", label + first, end - first, &err));
    return d;
}

/* Even shards, or uneven ones of which the first is empty. */
static size_t shard_start(int shard, int even) {
    if (even || size == 1) return (size_t)ROWS * shard / size;
    return (size_t)ROWS * shard * (shard - 1) / (size * (size - 1));
}

static void same_bytes(const char *params, const double *label) {
    gb_model *alone;
    gb_data *whole = table(0, ROWS, label);
    OK(gb_create(params, &alone, &err));
    OK(gb_fit_data(alone, whole, NULL, &err));
    gb_buffer *expected = exported(alone, "gboost");
    for (int even = 0; even < 2; even++) {
        gb_model *m = on_all_ranks(params);
        gb_data *shard = table(shard_start(rank, even), shard_start(rank + 1, even), label);
        OK(gb_fit_data(m, shard, NULL, &err));
        CHECK(exports_as(m, "gboost", expected));
        gb_data_free(shard);
        gb_free(m);
    }
    gb_buffer_free(expected);
    gb_data_free(whole);
    gb_free(alone);
}

static gb_flow cancel_on_last_rank(const gb_progress *progress, void *user) {
    (void)user;
    return rank == size - 1 && progress->stage == 3 ? GB_CANCEL : GB_CONTINUE;
}

static void errors_reach_every_rank(void) {
    int last = rank == size - 1;
    double bad[2] = {1, NAN};
    gb_model *m = on_all_ranks("n_estimators=5");
    FAILS(gb_fit(m, x, 2, COLS, last ? bad : y, &err), GB_ERROR_DATA, "label");
    FAILS(gb_fit(m, last ? NULL : x, 100, COLS, y, &err), GB_ERROR_ARGUMENT, "x");
    OK(gb_set_progress(m, cancel_on_last_rank, NULL, &err));
    FAILS(gb_fit(m, x, 100, COLS, y, &err), GB_ERROR_CANCELLED, "cancelled");
    OK(gb_set_progress(m, NULL, NULL, &err));
    OK(gb_fit(m, x, 100, COLS, y, &err));
    if (size > 1) {
        FAILS(gb_fit(m, x, 100, last ? 3 : COLS, y, &err), GB_ERROR_DATA, "number of columns");
        OK(gb_set_params(m, last ? "max_depth=4" : "", &err));
        FAILS(gb_fit(m, x, 100, COLS, y, &err), GB_ERROR_PARAMETER, "max_depth is 4 on rank");
    }
    OK(gb_set_params(m, "tree_method=exact", &err));
    FAILS(gb_fit(m, x, 100, COLS, y, &err), GB_ERROR_PARAMETER, "tree_method=exact");
    CHECK(fact(m, "n_stages") == 5);
    FAILS(gb_set_mpi(m, MPI_COMM_NULL, &err), GB_ERROR_ARGUMENT, "comm");
    gb_free(m);
}

static void unusable_communicators_are_refused(void) {
    MPI_Comm half, between, next;
    gb_model *m = on_all_ranks("n_estimators=2");
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    if (size > 1) {
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &between);
        FAILS(gb_set_mpi(m, between, &err), GB_ERROR_ARGUMENT, "intercommunicator");
        MPI_Comm_free(&between);
    }
    for (int again = 0; again < 2; again++) OK(gb_set_mpi(m, half, &err));
    OK(gb_fit(m, x, 100, COLS, y, &err));
    /* The next communicator is likely to get the handle of the freed one. */
    MPI_Comm_free(&half);
    MPI_Comm_dup(MPI_COMM_WORLD, &next);
    FAILS(gb_fit(m, x, 100, COLS, y, &err), GB_ERROR_IO, "communicator was freed");
    OK(gb_set_mpi(m, next, &err));
    OK(gb_fit(m, x, 100, COLS, y, &err));
    MPI_Comm_free(&next);
    gb_free(m);
}

int main(int argc, char **argv) {
    static const char *towns[] = {"York", "Bath", "Leeds", "Derby"};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    make_table(x, y, ROWS, COLS);
    /* Towns and one class follow the row number, so shards lack some of them. */
    for (size_t i = 0; i < ROWS; i++) {
        town[i] = towns[i * 4 / ROWS];
        y[i] += (double)(i * 4 / ROWS % 2);
        classes[i] = i > ROWS - 50 ? 7 : y[i] > 2;
        if (i % 9 == 0) x[i * COLS] = NAN;
    }
    same_bytes("tree_method=hist n_estimators=6 max_depth=5 subsample=0.7", y);
    same_bytes("tree_method=hist n_estimators=6 loss=huber max_leaf_nodes=12 max_depth=none", y);
    same_bytes("tree_method=hist n_estimators=6 loss=log_loss n_iter_no_change=2", classes);
    errors_reach_every_rank();
    unusable_communicators_are_refused();
    gb_model *late = on_all_ranks("n_estimators=2");
    MPI_Finalize();
    FAILS(gb_fit(late, x, 100, COLS, y, &err), GB_ERROR_IO, "shut down");
    gb_free(late);
    if (rank == 0) printf("%d ranks: ok\n", size);
    return 0;
}
