/* A host that loads, uses and unloads the library 1,000 times gains no threads and little memory. */
#include "../c/check.h"
#include "status.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

/* Large enough for a fit to start threads. */
enum { ROWS = 20000, COLS = 8, WARM_UP = 20, CYCLES = 1000 };
static double x[ROWS * COLS], y[ROWS], out[ROWS];

#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

static void *use_once(void *path) {
    gb_model *m;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    OK(CALL(gb_create)("n_estimators=2 tree_method=hist n_jobs=2", &m, &err));
    OK(CALL(gb_fit)(m, x, ROWS, COLS, y, &err));
    OK(CALL(gb_predict)(m, x, ROWS, COLS, out, ROWS, &err));
    CALL(gb_free)(m);
    CHECK(dlclose(library) == 0);
    return NULL;
}

static void cycle(char *path, int times) {
    for (int i = 0; i < times; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, use_once, path) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
}

static long heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    make_table(x, y, ROWS, COLS);
    cycle(argv[1], WARM_UP);
    long before = heap_bytes();
    cycle(argv[1], CYCLES);
    long gained = heap_bytes() - before;
    /* The kernel counts a thread for a moment after it is joined. */
    for (int i = 0; i < 100 && process_status("Threads:") > 1; i++) usleep(10000);
    long threads = process_status("Threads:");
    printf("%d cycles: %ld more threads, %ld more bytes of heap\n", CYCLES, threads - 1, gained);
    CHECK(threads == 1 && gained <= 8192);
    return 0;
}
