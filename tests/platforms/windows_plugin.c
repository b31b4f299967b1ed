/* A host that loads, uses and unloads the DLL again and again loses no thread-local keys. */
#include "../c/check.h"

#include <windows.h>

/* Large enough for a fit to start threads. */
enum { ROWS = 20000, COLS = 8, CYCLES = 20 };
static double x[ROWS * COLS], y[ROWS];

#define CALL(name) ((__typeof__(name) *)(void (*)(void))GetProcAddress(library, #name))

/* Gives the lowest key that is free afterwards. */
static DWORD use_once(void) {
    gb_model *m;
    HMODULE library = LoadLibraryA("gboost.dll");
    CHECK(library);
    OK(CALL(gb_create)("n_estimators=2 tree_method=hist n_jobs=2", &m, &err));
    OK(CALL(gb_fit)(m, x, ROWS, COLS, y, &err));
    CALL(gb_free)(m);
    DWORD key = TlsAlloc();
    CHECK(FreeLibrary(library) && TlsFree(key));
    return key;
}

int main(void) {
    CHECK(!GetModuleHandleA("gboost.dll"));
    make_table(x, y, ROWS, COLS);
    DWORD first = use_once();
    /* Threads that race to make a key may each take one, and give the spare ones back. */
    for (int i = 0; i < CYCLES; i++) CHECK(use_once() < first + CYCLES / 2);
    return 0;
}
