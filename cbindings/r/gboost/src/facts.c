/* Reading a model back. */
#include "call.h"

/* The list of strings "name", of a model that need not be fitted. */
SEXP r_texts(call *c) {
    gb_model *m = own_model(c);
    check(c, gb_get_text(m, text_arg(c, "name"), empty_buffer(c), &c->err));
    return buffer_list(c);
}

static SEXP numbers_of(call *c, const gb_model *m, const char *name) {
    size_t len;
    check(c, gb_get(m, name, NULL, 0, &len, &c->err));
    SEXP out = PROTECT(new_doubles((double)len));
    check(c, gb_get(m, name, REAL(out), len, NULL, &c->err));
    UNPROTECT(1);
    return out;
}

/* A list: the facts named in "numbers", and then those named in "texts". */
SEXP r_facts(call *c) {
    const gb_model *m = shared_model(c);
    SEXP numbers = item(c->args, "numbers"), texts = item(c->args, "texts");
    SEXP facts = PROTECT(Rf_allocVector(VECSXP, XLENGTH(numbers) + XLENGTH(texts)));
    R_xlen_t next = 0;
    for (R_xlen_t i = 0; i < XLENGTH(numbers); i++)
        SET_VECTOR_ELT(facts, next++, numbers_of(c, m, CHAR(STRING_ELT(numbers, i))));
    for (R_xlen_t i = 0; i < XLENGTH(texts); i++) {
        check(c, gb_get_text(m, CHAR(STRING_ELT(texts, i)), empty_buffer(c), &c->err));
        SET_VECTOR_ELT(facts, next++, buffer_list(c));
    }
    UNPROTECT(1);
    return facts;
}

SEXP r_levels(call *c) {
    const gb_model *m = shared_model(c);
    check(c, gb_get_levels(m, size_arg(c, "feature"), empty_buffer(c), &c->err));
    return buffer_list(c);
}

SEXP r_level_codes(call *c) {
    const gb_model *m = shared_model(c);
    size_t feature = size_arg(c, "feature");
    R_xlen_t count = XLENGTH(item(c->args, "levels"));
    const char **levels = utf8_strings(item(c->args, "levels"), 0, count);
    SEXP codes = PROTECT(new_doubles((double)count));
    for (R_xlen_t i = 0; i < count; i++)
        check(c, gb_level_code(m, feature, levels[i], REAL(codes) + i, &c->err));
    UNPROTECT(1);
    return codes;
}
