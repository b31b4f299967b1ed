/* Training across the processes of an MPI communicator. The library does not link MPI: this header
 * is compiled into your program, with your MPI. */
#ifndef GBOOST_MPI_H
#define GBOOST_MPI_H

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "gboost.h"

/* A model may outlive its communicator, and MPI aborts on a handle that was freed. So the callbacks
 * get a copy of the handle that MPI clears when it frees the communicator, and that is itself never
 * freed. NULL stands for MPI_COMM_WORLD, which needs none. */
static int gb_mpi_clear(MPI_Comm comm, int key, void *copy, void *state) {
    (void)comm, (void)key, (void)state;
    *(MPI_Comm *)copy = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

/* The one copy of a communicator's handle, or NULL if there is no memory for it. */
static void *gb_mpi_watch(MPI_Comm comm) {
    static int shared_key = MPI_KEYVAL_INVALID;
    int key = shared_key, found = 0;
    void *copy = NULL;
    if (key == MPI_KEYVAL_INVALID) {
        if (MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, gb_mpi_clear, &key, NULL) != MPI_SUCCESS)
            return NULL;
        shared_key = key;
    }
    if (MPI_Comm_get_attr(comm, key, &copy, &found) == MPI_SUCCESS && found) return copy;
    if (!(copy = malloc(sizeof comm))) return NULL;
    *(MPI_Comm *)copy = comm;
    if (MPI_Comm_set_attr(comm, key, copy) == MPI_SUCCESS) return copy;
    free(copy);
    return NULL;
}

static int gb_mpi_is_running(void) {
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

static MPI_Comm gb_mpi_communicator(void *user) {
    if (!gb_mpi_is_running()) return MPI_COMM_NULL;
    return user ? *(MPI_Comm *)user : MPI_COMM_WORLD;
}

static int32_t gb_mpi_sum(int64_t *values, size_t len, void *user) {
    /* Pieces keep the count within an int, and MPI's own buffers within the cache. */
    const size_t piece = 1 << 17;
    size_t done;
    MPI_Comm comm = gb_mpi_communicator(user);
    if (comm == MPI_COMM_NULL) return GB_COLLECTIVE_CLOSED;
    for (done = 0; done < len; done += piece) {
        int count = (int)(len - done < piece ? len - done : piece);
        int status = MPI_Allreduce(MPI_IN_PLACE, values + done, count, MPI_INT64_T, MPI_SUM, comm);
        if (status != MPI_SUCCESS) return status;
    }
    return 0;
}

static int32_t gb_mpi_gather(const uint8_t *own, size_t len, uint8_t *all, void *user) {
    MPI_Comm comm = gb_mpi_communicator(user);
    if (comm == MPI_COMM_NULL) return GB_COLLECTIVE_CLOSED;
    if (len > INT_MAX) return MPI_ERR_COUNT;
    return MPI_Allgather(own, (int)len, MPI_BYTE, all, (int)len, MPI_BYTE, comm);
}

static gb_status gb_mpi_fail(gb_status status, const char *message, gb_error *err) {
    if (err) sprintf(err->message, "%s", message);
    return status;
}

/* Makes each later fit of `m` one part of a fit across `comm`; see gb_set_collective. `comm` is an
 * intracommunicator, and must stay alive until the last fit: after MPI_Comm_free or MPI_Finalize, a
 * fit gives GB_ERROR_IO. MPI is called only from the thread that calls the fit, so
 * MPI_THREAD_FUNNELED is enough. */
#ifdef __GNUC__
__attribute__((unused))
#endif
static gb_status gb_set_mpi(gb_model *m, MPI_Comm comm, gb_error *err) {
    int is_inter = 0, rank, size;
    void *user = NULL;
    if (!gb_mpi_is_running() || comm == MPI_COMM_NULL ||
        MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS ||
        MPI_Comm_rank(comm, &rank) != MPI_SUCCESS || MPI_Comm_size(comm, &size) != MPI_SUCCESS)
        return gb_mpi_fail(GB_ERROR_ARGUMENT,
                           "comm must be a live communicator, used after MPI_Init", err);
    if (is_inter)
        return gb_mpi_fail(GB_ERROR_ARGUMENT,
                           "comm is an intercommunicator: join it with MPI_Intercomm_merge", err);
    if (comm != MPI_COMM_WORLD && !(user = gb_mpi_watch(comm)))
        return gb_mpi_fail(GB_ERROR_MEMORY, "out of memory for an attribute of comm", err);
    return gb_set_collective(m, (size_t)rank, (size_t)size, gb_mpi_sum, gb_mpi_gather, user, err);
}

#endif
