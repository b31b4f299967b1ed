/* Every kind of call gives the same bits in any floating-point mode, and leaves that mode alone. */
#include "tour.h"

#include <fenv.h>

/* The registers, with the exception flags, and the bits that -Ofast sets in them. */
#if defined __x86_64__
#define FLUSH_TO_ZERO 0x8040u
static uint64_t mode(void) { return __builtin_ia32_stmxcsr(); }
static void flush_to_zero(void) { __builtin_ia32_ldmxcsr((unsigned)mode() | FLUSH_TO_ZERO); }
#elif defined __aarch64__
#define FLUSH_TO_ZERO (1u << 24)
static uint64_t mode(void) { return __builtin_aarch64_get_fpcr() | (uint64_t)__builtin_aarch64_get_fpsr() << 32; }
static void flush_to_zero(void) { __builtin_aarch64_set_fpcr((unsigned)mode() | FLUSH_TO_ZERO); }
#endif

#ifdef _WIN32
/* Windows has neither call. A trap's mask lies seven bits above its flag, which is the constant. */
#define feenableexcept(flags) __builtin_ia32_ldmxcsr((unsigned)mode() & ~((unsigned)(flags) << 7))
#define alarm(seconds)
#endif

static void usual(void) {}
static void round_up(void) { CHECK(fesetround(FE_UPWARD) == 0); }
/* Most AArch64 CPUs cannot trap, and ignore this. */
static void trap(void) { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW); }

static void all_at_once(void) {
    flush_to_zero();
    CHECK(fesetround(FE_TOWARDZERO) == 0);
    feenableexcept(FE_ALL_EXCEPT);
}

static uint64_t host_mode, expected[COUNT(TOUR)];
static size_t callbacks_seen;

static void check_mode(void) {
    CHECK(mode() == host_mode);
    callbacks_seen++;
}

static void call_again_and_change_mode(void) {
    gb_model *m;
    CHECK(mode() == host_mode);
    CHECK(gb_create("learning_rate=0.1", &m, NULL) == GB_OK && mode() == host_mode);
    gb_free(m);
    flush_to_zero();
    round_up();
    host_mode = mode();
}

static uint64_t take_in(void (*enter)(void), const step *s) {
    CHECK(fesetenv(FE_DFL_ENV) == 0);
    enter();
    host_mode = mode();
    uint64_t result = take(s);
    CHECK(mode() == host_mode);
    return result;
}

static void tour_in(void (*enter)(void), const char *name) {
    for (size_t i = 0; i < COUNT(TOUR); i++)
        check(take_in(enter, TOUR + i) == expected[i], name, (int)i, TOUR[i].argument);
}

int main(void) {
    /* A wrong rounding mode can make a search for a quantile endless. */
    alarm(1200);
    prepare_tour();
    on_callback = check_mode;
    for (size_t i = 0; i < COUNT(TOUR); i++) expected[i] = take_in(usual, TOUR + i);
    CHECK(callbacks_seen > 0);
    tour_in(flush_to_zero, "flush to zero");
    tour_in(round_up, "rounding upward");
    tour_in(trap, "traps");
    tour_in(all_at_once, "all at once");
    on_callback = call_again_and_change_mode;
    tour_in(usual, "a callback that changes the mode");
    return 0;
}
