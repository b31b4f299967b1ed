/* Every kind of call works on a thread with a 64 kB stack, part of which the host is using. To see
 * how much is to spare, pass a smaller size in kB. */
#include "tour.h"

#include <pthread.h>
#include <sys/wait.h>

enum { HOST_FRAMES = 8 << 10 };
static size_t stack_bytes = 64 << 10;

/* Some systems, such as AArch64, give no thread so little. */
static size_t granted(void) {
    size_t least = (size_t)sysconf(_SC_THREAD_STACK_MIN);
    return least > stack_bytes ? least : stack_bytes;
}

static void *take_step(void *s) {
    volatile char in_use[HOST_FRAMES + granted() - stack_bytes];
    in_use[0] = 0;
    take(s);
    return in_use[0] ? s : NULL;
}

/* In a child, so that one run names every step that overflows. */
static int survives(const step *s) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        pthread_attr_t small;
        pthread_t thread;
        CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, granted()) == 0);
        CHECK(pthread_create(&thread, &small, take_step, (void *)s) == 0);
        _exit(pthread_join(thread, NULL));
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    if (status) fprintf(stderr, "step %td, \"%s\": wait status %d\n", s - TOUR, s->argument, status);
    return status == 0;
}

int main(int argc, char **argv) {
    size_t survived = 0;
    if (argc > 1) stack_bytes = (size_t)atoi(argv[1]) << 10;
    prepare_tour();
    for (size_t i = 0; i < COUNT(TOUR); i++) survived += survives(TOUR + i);
    CHECK(survived == COUNT(TOUR));
    return 0;
}
