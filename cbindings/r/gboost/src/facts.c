/* Reading a model back. */
#include "call.h"

#include <R_ext/Utils.h>
#include <string.h>

/* The value of the parameter "name", or all of them. */
SEXP r_params(call *c) {
    gb_model *m = own_model(c);
    check(c, gb_get_params(m, text_arg(c, "name"), empty_buffer(c), &c->err));
    return buffer_text(c);
}

static SEXP numbers_of(call *c, const gb_model *m, const char *name) {
    size_t len;
    check(c, gb_get(m, name, NULL, 0, &len, &c->err));
    SEXP out = PROTECT(new_doubles((double)len));
    check(c, gb_get(m, name, REAL(out), len, NULL, &c->err));
    UNPROTECT(1);
    return out;
}

static int stands_for_itself(const gb_model *m, size_t feature, const char *level) {
    double code;
    char *end;
    /* Only an id too large for a double has no code. */
    if (gb_level_code(m, feature, level, &code, NULL) != GB_OK) return 1;
    return code == R_strtod(level, &end) && *end == '\0';
}

/* Whether a number in this column would be read as a code, and not as the level it spells. */
static int reads_text(call *c, const gb_model *m, size_t feature) {
    check(c, gb_get_levels(m, feature, empty_buffer(c), &c->err));
    const char *first = (const char *)gb_buffer_data(c->buffer), *last = first;
    const char *end = first + gb_buffer_len(c->buffer);
    if (first == end) return 0;
    for (const char *level = first; level < end; level += strlen(level) + 1) last = level;
    return !stands_for_itself(m, feature, first) || !stands_for_itself(m, feature, last);
}

/* A list: the facts named in "numbers", those named in "texts", and which features read text. */
SEXP r_facts(call *c) {
    const gb_model *m = shared_model(c);
    SEXP numbers = item(c->args, "numbers"), texts = item(c->args, "texts");
    SEXP facts = PROTECT(Rf_allocVector(VECSXP, XLENGTH(numbers) + XLENGTH(texts) + 1));
    R_xlen_t next = 0;
    for (R_xlen_t i = 0; i < XLENGTH(numbers); i++)
        SET_VECTOR_ELT(facts, next++, numbers_of(c, m, CHAR(STRING_ELT(numbers, i))));
    for (R_xlen_t i = 0; i < XLENGTH(texts); i++) {
        check(c, gb_get_text(m, CHAR(STRING_ELT(texts, i)), empty_buffer(c), &c->err));
        SET_VECTOR_ELT(facts, next++, buffer_list(c));
    }
    SEXP categorical = PROTECT(numbers_of(c, m, "is_categorical"));
    SEXP is_text = SET_VECTOR_ELT(facts, next, Rf_allocVector(LGLSXP, XLENGTH(categorical)));
    for (R_xlen_t i = 0; i < XLENGTH(categorical); i++)
        LOGICAL(is_text)[i] = REAL(categorical)[i] != 0 && reads_text(c, m, i);
    UNPROTECT(2);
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
