/* The one entry from R, which runs a routine by name. */
#include "call.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <string.h>

#define ROUTINE(name) {#name, r_##name}

static const struct {
    const char *name;
    SEXP (*run)(call *);
} routines[] = {
    ROUTINE(predict_row),     ROUTINE(fit),          ROUTINE(texts),       ROUTINE(facts),
    ROUTINE(levels),          ROUTINE(level_codes),  ROUTINE(save),        ROUTINE(load),
    ROUTINE(export),          ROUTINE(import),       ROUTINE(evaluate),    ROUTINE(split),
    ROUTINE(search),          ROUTINE(score_staged), ROUTINE(dependence),  ROUTINE(version),
    ROUTINE(dependence_grid), ROUTINE(permutation),  ROUTINE(predict),     ROUTINE(utf8),
    ROUTINE(halves),
};

static SEXP run(SEXP name, SEXP args) {
    const char *wanted = CHAR(STRING_ELT(name, 0));
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        if (strcmp(routines[i].name, wanted) == 0) return run_routine(routines[i].run, args);
    Rf_error("no routine is named '%s'", wanted);
}

attribute_visible void R_init_gboost(DllInfo *dll) {
    /* The cast through void (*)(void) is how C says that the types differ on purpose. */
    static const R_CallMethodDef entries[] = {{"c_run", (DL_FUNC)(void (*)(void))run, 2},
                                              {NULL, NULL, 0}};
    R_registerRoutines(dll, NULL, entries, NULL, NULL);
    R_useDynamicSymbols(dll, FALSE);
    R_forceSymbols(dll, TRUE);
}
