/* Fitting, predicting, and models to and from files. */
#include "call.h"

SEXP r_version(call *c) {
    (void)c;
    return Rf_mkString(gb_version());
}

SEXP r_fit(call *c) {
    gb_model *m = own_model(c);
    borrow_data(c, "data", &c->data);
    borrow_data(c, "valid", &c->valid);
    check(c, gb_fit_data(m, c->data, c->valid, &c->err));
    return new_handle(c, &c->model);
}

/* In the library's order: by stage if "staged" gives their number, then by row. Where R does not
   know the number of rows, that is an attribute. */
SEXP r_predict(call *c) {
    gb_model *m = own_model(c);
    gb_output kind = (gb_output)size_arg(c, "kind");
    size_t stages = size_arg(c, "stages"), staged = size_arg(c, "staged"), width;
    size_t rows = borrow_data(c, "data", &c->data);
    check(c, gb_output_width(m, kind, stages, &width, &c->err));
    SEXP out = PROTECT(new_doubles((double)rows * (double)width * (staged ? (double)staged : 1)));
    check(c, staged ? gb_predict_staged(m, c->data, kind, REAL(out), XLENGTH(out), &c->err)
                    : gb_predict_data(m, c->data, kind, stages, REAL(out), XLENGTH(out), &c->err));
    if (Rf_isNull(item(item(c->args, "data"), "rows")))
        Rf_setAttrib(out, Rf_install("rows"), Rf_ScalarReal((double)rows));
    UNPROTECT(1);
    return out;
}

static int is_plain_row(SEXP x, SEXP features) {
    if (!Rf_isReal(x) || Rf_isObject(x) || !Rf_isMatrix(x) || Rf_nrows(x) != 1) return 0;
    SEXP names = Rf_GetColNames(Rf_getAttrib(x, R_DimNamesSymbol));
    return Rf_isNull(names) || XLENGTH(features) == 0 || R_compute_identical(names, features, 0);
}

/* The low-latency path. NULL unless "x" is one row of doubles in the order of "names". */
SEXP r_predict_row(call *c) {
    SEXP x = item(c->args, "x");
    if (!is_plain_row(x, item(c->args, "names"))) return R_NilValue;
    const gb_model *m = shared_model(c);
    gb_output kind = (gb_output)size_arg(c, "kind");
    size_t width;
    check(c, gb_output_width(m, kind, 0, &width, &c->err));
    SEXP out = PROTECT(new_doubles((double)width));
    check(c, gb_predict_row(m, REAL_RO(x), GB_F64, XLENGTH(x), NULL, kind, REAL(out), width,
                            &c->err));
    UNPROTECT(1);
    return out;
}

SEXP r_save(call *c) {
    check(c, gb_save(shared_model(c), file_path(c->args), &c->err));
    return R_NilValue;
}

SEXP r_load(call *c) {
    check(c, gb_load(file_path(c->args), &c->model, &c->err));
    return new_handle(c, &c->model);
}

/* With "data", the report on it. */
SEXP r_export(call *c) {
    const gb_model *m = own_model(c);
    const char *options = text_arg(c, "options");
    borrow_data(c, "data", &c->data);
    check(c, c->data ? gb_report(m, c->data, options, empty_buffer(c), &c->err)
                     : gb_export(m, text_arg(c, "format"), options, empty_buffer(c), &c->err));
    return buffer_bytes(c);
}

SEXP r_import(call *c) {
    SEXP bytes = item(c->args, "bytes");
    check(c, gb_import(text_arg(c, "format"), RAW(bytes), XLENGTH(bytes), &c->model, &c->err));
    return new_handle(c, &c->model);
}
