/* Conversions that R alone cannot make. */
#include "call.h"

#include <string.h>

/* The strings of "x" as the library sees them, marked as UTF-8. */
SEXP r_utf8(call *c) {
    SEXP x = item(c->args, "x");
    const char **texts = utf8_strings(x, 0, XLENGTH(x));
    SEXP out = PROTECT(Rf_allocVector(STRSXP, XLENGTH(x)));
    for (R_xlen_t i = 0; i < XLENGTH(x); i++) {
        int is_na = STRING_ELT(x, i) == NA_STRING;
        SET_STRING_ELT(out, i, is_na ? NA_STRING : Rf_mkCharCE(texts[i], CE_UTF8));
    }
    UNPROTECT(1);
    return out;
}

/* The integer64 vector "x" as complex numbers, whose parts hold its high and low halves exactly.
   Without the package bit64 loaded, R would take its bits for doubles. */
SEXP r_halves(call *c) {
    SEXP x = item(c->args, "x");
    const double *bits = REAL_RO(x);
    SEXP out = Rf_allocVector(CPLXSXP, XLENGTH(x));
    for (R_xlen_t i = 0; i < XLENGTH(x); i++) {
        int64_t value;
        memcpy(&value, bits + i, sizeof value);
        int64_t low = value & INT64_C(0xffffffff);
        COMPLEX(out)[i].r = value == INT64_MIN ? NA_REAL : (double)(value - low);
        COMPLEX(out)[i].i = (double)low;
    }
    return out;
}
