/* Each rank makes its own rows, and all of them end with the same model. */
#include <gboost_mpi.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 20000, COLS = 2 };
static double x[ROWS][COLS], y[ROWS];

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < ROWS; i++) {
        x[i][0] = rank + (double)i / ROWS;
        x[i][1] = i % 7;
        y[i] = sin(x[i][0]) + 0.1 * x[i][1];
    }

    gb_model *model = NULL;
    gb_error err;
    double row[COLS] = {0.5, 3}, value = 0;
    int failed = gb_create("tree_method=hist max_depth=5 n_jobs=1", &model, &err) ||
                 gb_set_mpi(model, MPI_COMM_WORLD, &err) ||
                 gb_fit(model, &x[0][0], ROWS, COLS, y, &err) ||
                 gb_predict(model, row, 1, COLS, &value, 1, &err) ||
                 (rank == 0 && gb_save(model, "model.gboost", &err));
    if (failed)
        fprintf(stderr, "rank %d: %s\n", rank, err.message);
    else
        printf("rank %d predicts %.4f where the truth is %.4f\n", rank, value, sin(0.5) + 0.3);
    gb_free(model);
    MPI_Finalize();
    return failed;
}
