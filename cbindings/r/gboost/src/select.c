/* Metrics, folds, cross-validation and searches. */
#include "call.h"

static void evaluate_arrays(call *c, SEXP arrays) {
    SEXP labels = item(arrays, "label"), classes = item(arrays, "classes");
    if (Rf_isNull(labels)) {
        check(c, gb_evaluate_targets(REAL_RO(item(arrays, "labels")),
                                     REAL_RO(item(arrays, "predicted")),
                                     (size_t)Rf_asReal(item(arrays, "rows")),
                                     Rf_asInteger(item(arrays, "width")),
                                     doubles_or_null(item(arrays, "weight")), &c->evaluation,
                                     &c->err));
        return;
    }
    check(c, gb_evaluate_arrays(REAL_RO(labels), REAL_RO(item(arrays, "predicted")),
                                XLENGTH(labels), Rf_asInteger(item(arrays, "width")),
                                doubles_or_null(item(arrays, "weight")),
                                doubles_or_null(item(arrays, "group")), doubles_or_null(classes),
                                Rf_xlength(classes), &c->evaluation, &c->err));
}

/* A list with the numbers of each of "names" or of the "usual" metrics, or else the report. */
SEXP r_evaluate(call *c) {
    SEXP arrays = item(c->args, "arrays"), names = item(c->args, "names");
    if (Rf_isNull(arrays)) {
        gb_model *m = own_model(c);
        borrow_data(c, "data", &c->data);
        check(c, gb_evaluate(m, c->data, size_arg(c, "stages"), &c->evaluation, &c->err));
    } else {
        evaluate_arrays(c, arrays);
    }
    if (size_arg(c, "usual")) {
        check(c, gb_evaluation_metrics(c->evaluation, empty_buffer(c), &c->err));
        names = buffer_list(c);
    } else if (Rf_isNull(names)) {
        check(c, gb_evaluation_report(c->evaluation, empty_buffer(c), &c->err));
        return buffer_text(c);
    }
    PROTECT(names);
    SEXP answers = PROTECT(Rf_allocVector(VECSXP, XLENGTH(names)));
    Rf_setAttrib(answers, R_NamesSymbol, names);
    for (R_xlen_t i = 0; i < XLENGTH(names); i++) {
        const char *name = Rf_translateCharUTF8(STRING_ELT(names, i));
        size_t len;
        double first;
        /* Most answers are one number, and then need no second computation. */
        gb_status status = gb_evaluation_get(c->evaluation, name, &first, 1, &len, &c->err);
        if (status == GB_OK && len == 1) {
            SET_VECTOR_ELT(answers, i, Rf_ScalarReal(first));
            continue;
        }
        check(c, gb_evaluation_get(c->evaluation, name, NULL, 0, &len, &c->err));
        SEXP out = SET_VECTOR_ELT(answers, i, new_doubles((double)len));
        check(c, gb_evaluation_get(c->evaluation, name, REAL(out), len, NULL, &c->err));
    }
    UNPROTECT(2);
    return answers;
}

SEXP r_score_staged(call *c) {
    gb_model *m = own_model(c);
    borrow_data(c, "data", &c->data);
    SEXP out = PROTECT(new_doubles((double)size_arg(c, "staged")));
    check(c, gb_score_staged(m, c->data, text_arg(c, "metric"), REAL(out), XLENGTH(out), &c->err));
    UNPROTECT(1);
    return out;
}

SEXP r_split(call *c) {
    size_t rows = borrow_data(c, "data", &c->data);
    SEXP folds = PROTECT(Rf_allocVector(INTSXP, (R_xlen_t)rows));
    check(c, gb_split(c->data, text_arg(c, "options"), INTEGER(folds), rows, &c->err));
    UNPROTECT(1);
    return folds;
}

static SEXP result_numbers(call *c, const char *name) {
    size_t len;
    check(c, gb_results_get(c->results, name, NULL, 0, &len, &c->err));
    SEXP out = PROTECT(new_doubles((double)len));
    check(c, gb_results_get(c->results, name, REAL(out), len, NULL, &c->err));
    UNPROTECT(1);
    return out;
}

static SEXP result_texts(call *c, const char *name, R_xlen_t candidates) {
    SEXP texts = PROTECT(Rf_allocVector(STRSXP, candidates));
    for (R_xlen_t i = 0; i < candidates; i++) {
        check(c, gb_results_text(c->results, name, i, empty_buffer(c), &c->err));
        SET_STRING_ELT(texts, i, STRING_ELT(buffer_text(c), 0));
    }
    UNPROTECT(1);
    return texts;
}

static SEXP result_params(call *c, R_xlen_t candidates) {
    SEXP params = PROTECT(Rf_allocVector(VECSXP, candidates));
    for (R_xlen_t i = 0; i < candidates; i++) {
        check(c, gb_results_text(c->results, "param_values", i, empty_buffer(c), &c->err));
        SET_VECTOR_ELT(params, i, buffer_list(c));
    }
    UNPROTECT(1);
    return params;
}

static SEXP read_results(call *c, size_t rows) {
    SEXP names = item(c->args, "numbers");
    const char *parts[] = {"numbers", "params", "error", "metric", "best", "rows", ""};
    R_xlen_t candidates = (R_xlen_t)REAL(result_numbers(c, "n_candidates"))[0];
    SEXP results = PROTECT(Rf_mkNamed(VECSXP, parts));
    SEXP numbers = SET_VECTOR_ELT(results, 0, Rf_allocVector(VECSXP, XLENGTH(names)));
    for (R_xlen_t i = 0; i < XLENGTH(names); i++)
        SET_VECTOR_ELT(numbers, i, result_numbers(c, CHAR(STRING_ELT(names, i))));
    Rf_setAttrib(numbers, R_NamesSymbol, names);
    SET_VECTOR_ELT(results, 1, result_params(c, candidates));
    SET_VECTOR_ELT(results, 2, result_texts(c, "error", candidates));
    SET_VECTOR_ELT(results, 3, result_texts(c, "metric", 1));
    if (c->best) SET_VECTOR_ELT(results, 4, new_handle(c, &c->best));
    SET_VECTOR_ELT(results, 5, Rf_ScalarReal((double)rows));
    UNPROTECT(1);
    return results;
}

/* With no "grid", a cross-validation. */
SEXP r_search(call *c) {
    gb_model *m = own_model(c);
    const char *grid = text_arg(c, "grid"), *options = text_arg(c, "options");
    SEXP given = item(c->args, "folds");
    const int32_t *folds = Rf_isNull(given) ? NULL : INTEGER_RO(given);
    size_t len = Rf_xlength(given);
    gb_search_fn progress = Rf_isNull(item(c->args, "on_score")) ? NULL : report_search;
    gb_model **best = size_arg(c, "refit") ? &c->best : NULL;
    size_t rows = borrow_data(c, "data", &c->data);
    if (grid)
        check(c, gb_search(m, c->data, grid, options, folds, len, progress, c, best, &c->results,
                           &c->err));
    else
        check(c, gb_cross_validate(m, c->data, options, folds, len, &c->results, &c->err));
    return read_results(c, rows);
}
