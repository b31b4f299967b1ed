/* Training across the processes of an MPI communicator. The library does not link MPI: this header
 * is compiled into your program, with your MPI. */
#ifndef GBOOST_MPI_H
#define GBOOST_MPI_H

#include <limits.h>
#include <mpi.h>
#include <stdio.h>

#include "gboost.h"

/* The communicator travels as its integer handle, so there is nothing to keep alive or to free. */
static MPI_Comm gb_mpi_communicator(void *user) { return MPI_Comm_f2c((MPI_Fint)(intptr_t)user); }

static int32_t gb_mpi_sum(int64_t *values, size_t len, void *user) {
    /* Pieces keep the count within an int, and MPI's own buffers within the cache. */
    const size_t piece = 1 << 17;
    size_t done;
    for (done = 0; done < len; done += piece) {
        int count = (int)(len - done < piece ? len - done : piece);
        int status = MPI_Allreduce(MPI_IN_PLACE, values + done, count, MPI_INT64_T, MPI_SUM,
                                   gb_mpi_communicator(user));
        if (status != MPI_SUCCESS) return status;
    }
    return 0;
}

static int32_t gb_mpi_gather(const uint8_t *own, size_t len, uint8_t *all, void *user) {
    if (len > INT_MAX) return MPI_ERR_COUNT;
    return MPI_Allgather(own, (int)len, MPI_BYTE, all, (int)len, MPI_BYTE,
                         gb_mpi_communicator(user));
}

/* Makes each later fit of `m` one part of a fit across `comm`; see gb_set_collective. MPI is called
 * only from the thread that calls the fit, so MPI_THREAD_FUNNELED is enough. */
#ifdef __GNUC__
__attribute__((unused))
#endif
static gb_status gb_set_mpi(gb_model *m, MPI_Comm comm, gb_error *err) {
    int started = 0, ended = 0, rank, size;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended || comm == MPI_COMM_NULL || MPI_Comm_rank(comm, &rank) != MPI_SUCCESS ||
        MPI_Comm_size(comm, &size) != MPI_SUCCESS) {
        if (err) sprintf(err->message, "comm must be a live communicator, used after MPI_Init");
        return GB_ERROR_ARGUMENT;
    }
    return gb_set_collective(m, (size_t)rank, (size_t)size, gb_mpi_sum, gb_mpi_gather,
                             (void *)(intptr_t)MPI_Comm_c2f(comm), err);
}

#endif
