/* The life of a call, its arguments, and its answers as R values. */
#include "call.h"

#include <langinfo.h>
#include <string.h>

struct invocation {
    SEXP (*routine)(call *);
    call *c;
};

static SEXP invoke(void *pointer) {
    struct invocation *invocation = pointer;
    return invocation->routine(invocation->c);
}

static void release(void *pointer) {
    call *c = pointer;
    gb_results_free(c->results);
    gb_evaluation_free(c->evaluation);
    gb_buffer_free(c->buffer);
    gb_data_free(c->valid);
    gb_data_free(c->data);
    gb_free(c->best);
    gb_free(c->model);
}

SEXP run_routine(SEXP (*routine)(call *), SEXP args) {
    call c = {.args = args, .jump = PROTECT(R_MakeUnwindCont())};
    struct invocation invocation = {routine, &c};
    SEXP answer = R_ExecWithCleanup(invoke, &invocation, release, &c);
    UNPROTECT(1);
    return answer;
}

/* Resumes a jump that a callback held back, or raises a failure as an R condition. */
void check(call *c, gb_status status) {
    if (c->jumping) R_ContinueUnwind(c->jump);
    if (status == GB_OK) return;
    SEXP code = PROTECT(Rf_ScalarInteger(status));
    SEXP message = PROTECT(Rf_ScalarString(Rf_mkCharCE(c->err.message, CE_UTF8)));
    SEXP raise = PROTECT(Rf_lang3(Rf_install("raise_status"), code, message));
    Rf_eval(raise, R_FindNamespace(PROTECT(Rf_mkString("gboost"))));
    UNPROTECT(4);
}

/* NULL if the list has no such name. */
SEXP item(SEXP list, const char *name) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(names); i++)
        if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
    return R_NilValue;
}

/* In the C locale R knows no encoding for the bytes of a file, and would translate each to text
   such as "<c3>". They go as they are, and the library refuses any that are not UTF-8. */
static int is_locale_ascii(void) {
    const char *name = nl_langinfo(CODESET);
    return strstr(name, "ASCII") != NULL || strcmp(name, "ANSI_X3.4-1968") == 0;
}

static const char *utf8(SEXP text, int is_ascii) {
    cetype_t encoding = Rf_getCharCE(text);
    int is_unknown = encoding == CE_BYTES || (is_ascii && encoding == CE_NATIVE);
    return is_unknown ? CHAR(text) : Rf_translateCharUTF8(text);
}

const char *text_arg(call *c, const char *name) {
    SEXP text = item(c->args, name);
    if (Rf_isNull(text)) return NULL;
    if (!Rf_isString(text) || XLENGTH(text) != 1 || STRING_ELT(text, 0) == NA_STRING)
        Rf_errorcall(R_NilValue, "`%s` must be one string", name);
    return utf8(STRING_ELT(text, 0), is_locale_ascii());
}

/* The item "file". Paths go to the file system as R has them, not as UTF-8. */
const char *file_path(SEXP list) {
    return Rf_translateChar(STRING_ELT(item(list, "file"), 0));
}

/* 0 if the argument is absent. */
size_t size_arg(call *c, const char *name) {
    SEXP size = item(c->args, name);
    return Rf_isNull(size) ? 0 : (size_t)Rf_asReal(size);
}

const double *doubles_or_null(SEXP values) {
    return Rf_isNull(values) ? NULL : REAL_RO(values);
}

/* NA becomes blank, which the library reads as missing. R frees the array when the call ends. */
const char **utf8_strings(SEXP strings, R_xlen_t first, R_xlen_t count) {
    const char **texts = (const char **)R_alloc(count, sizeof *texts);
    int is_ascii = is_locale_ascii();
    for (R_xlen_t i = 0; i < count; i++) {
        SEXP text = STRING_ELT(strings, first + i);
        texts[i] = text == NA_STRING ? "" : utf8(text, is_ascii);
    }
    return texts;
}

/* The count is a double so that a product of sizes cannot wrap round. */
SEXP new_doubles(double count) {
    if (count > (double)R_XLEN_T_MAX)
        Rf_errorcall(R_NilValue, "the answer would have %g numbers, too many for R", count);
    return Rf_allocVector(REALSXP, (R_xlen_t)count);
}

gb_buffer **empty_buffer(call *c) {
    gb_buffer_free(c->buffer);
    c->buffer = NULL;
    return &c->buffer;
}

SEXP buffer_bytes(call *c) {
    SEXP bytes = Rf_allocVector(RAWSXP, (R_xlen_t)gb_buffer_len(c->buffer));
    if (XLENGTH(bytes)) memcpy(RAW(bytes), gb_buffer_data(c->buffer), XLENGTH(bytes));
    return bytes;
}

SEXP buffer_text(call *c) {
    return Rf_ScalarString(Rf_mkCharCE((const char *)gb_buffer_data(c->buffer), CE_UTF8));
}

SEXP buffer_list(call *c) {
    const char *text = (const char *)gb_buffer_data(c->buffer);
    R_xlen_t count = 0;
    for (size_t i = 0, len = gb_buffer_len(c->buffer); i < len; i++) count += text[i] == '\0';
    SEXP list = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t i = 0; i < count; i++, text += strlen(text) + 1)
        SET_STRING_ELT(list, i, Rf_mkCharCE(text, CE_UTF8));
    UNPROTECT(1);
    return list;
}
