/* Under mpirun: ranks.c FILE ROWS COLS PARAMS. FILE holds ROWS doubles (labels) and then the
 * row-major floats. Each rank reads and fits only its own shard; rank 0 prints JSON. */
#include <gboost_mpi.h>
#include <stdlib.h>
#include <sys/resource.h>

static double bytes, calls;

static int32_t counted_sum(int64_t *values, size_t len, void *user) {
    bytes += (double)(len * sizeof *values), calls++;
    return gb_mpi_sum(values, len, user);
}

static int32_t counted_gather(const uint8_t *own, size_t len, uint8_t *all, void *user) {
    bytes += (double)len, calls++;
    return gb_mpi_gather(own, len, all, user);
}

/* The traffic up to the end of the first stage is set-up, and is left out. */
static gb_flow after_stage(const gb_progress *progress, void *stages) {
    if (progress->stage == 1) bytes = calls = 0;
    *(double *)stages = (double)progress->stage - 1;
    return GB_CONTINUE;
}

static double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

int main(int argc, char **argv) {
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    size_t all = strtoul(argv[2], NULL, 10), cols = strtoul(argv[3], NULL, 10);
    size_t first = all * rank / size, rows = all * (rank + 1) / size - first;
    double *y = malloc(rows * sizeof *y), stages = 0;
    float *x = malloc(rows * cols * sizeof *x);
    FILE *file = fopen(argv[1], "rb");
    if (!file || fseek(file, (long)(first * sizeof *y), SEEK_SET) ||
        fread(y, sizeof *y, rows, file) != rows ||
        fseek(file, (long)(all * sizeof *y + first * cols * sizeof *x), SEEK_SET) ||
        fread(x, sizeof *x, rows * cols, file) != rows * cols)
        MPI_Abort(MPI_COMM_WORLD, 1);

    gb_model *m;
    gb_data *d;
    gb_error err;
    void *comm = (void *)(intptr_t)MPI_Comm_c2f(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    double before = peak_megabytes(), started = MPI_Wtime();
    if (gb_create(argv[4], &m, &err) ||
        (size > 1 && (gb_set_collective(m, rank, size, counted_sum, counted_gather, comm, &err) ||
                      gb_set_progress(m, after_stage, &stages, &err))) ||
        gb_data_dense(x, GB_F32, rows, cols, (ptrdiff_t)(cols * sizeof *x), sizeof *x, &d, &err) ||
        gb_data_set(d, "label", y, rows, &err) || gb_fit_data(m, d, NULL, &err)) {
        fprintf(stderr, "%s\n", err.message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0)
        printf("{\"seconds\": %g, \"megabytes\": %g, \"bytes\": %g, \"calls\": %g}\n",
               MPI_Wtime() - started, peak_megabytes() - before, stages ? bytes / stages : 0,
               stages ? calls / stages : 0);
    MPI_Finalize();
    return 0;
}
