/* Lends the library R's own arrays, as R/data.R describes them. */
#include "call.h"

#include <string.h>

static gb_dtype difftime_unit(SEXP block) {
    static const char *const names[] = {"secs", "mins", "hours", "days", "weeks"};
    static const gb_dtype units[] = {GB_SECONDS, GB_MINUTES, GB_HOURS, GB_DAYS, GB_WEEKS};
    const char *name = CHAR(Rf_asChar(Rf_getAttrib(block, Rf_install("units"))));
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(name, names[i]) == 0) return units[i];
    /* The library refuses a duration with no unit. */
    return 0;
}

/* What a column's numbers mean. None is ever one of the model's codes. */
static gb_dtype meaning(SEXP block) {
    const gb_dtype time = GB_TIME | GB_AS_STORED, duration = GB_DURATION | GB_AS_STORED;
    if (!Rf_isObject(block)) return GB_BY_NAME;
    if (Rf_inherits(block, "Date")) return time | GB_DAYS;
    if (Rf_inherits(block, "POSIXct")) return time | GB_SECONDS;
    if (Rf_inherits(block, "difftime")) return duration | difftime_unit(block);
    /* The time of day of the package data.table. */
    if (Rf_inherits(block, "ITime")) return duration | GB_SECONDS;
    return GB_BY_NAME;
}

static void add_column(call *c, gb_data *d, const char *name, SEXP block, R_xlen_t first,
                       R_xlen_t rows) {
    const int missing = NA_INTEGER;
    const int64_t missing_int64 = INT64_MIN;
    const void *transient = vmaxget();
    gb_status status;
    if (Rf_isFactor(block)) {
        SEXP levels = Rf_getAttrib(block, R_LevelsSymbol);
        R_xlen_t count = Rf_xlength(levels);
        gb_dtype dtype = GB_I32 | (Rf_inherits(block, "ordered") ? GB_ORDERED : 0);
        status = gb_data_add_coded(d, name, INTEGER_RO(block) + first, dtype, sizeof(int), &missing,
                                   utf8_strings(levels, 0, count), count, 1, &c->err);
    } else if (Rf_isString(block)) {
        status = gb_data_add_strings(d, name, utf8_strings(block, first, rows), sizeof(char *),
                                     NULL, &c->err);
    } else if (Rf_inherits(block, "integer64")) {
        status = gb_data_add_numbers(d, name, REAL_RO(block) + first, GB_I64 | meaning(block),
                                     sizeof(int64_t), &missing_int64, &c->err);
    } else if (Rf_isReal(block)) {
        status = gb_data_add_numbers(d, name, REAL_RO(block) + first, GB_F64 | meaning(block),
                                     sizeof(double), NULL, &c->err);
    } else {
        const int *values = Rf_isLogical(block) ? LOGICAL_RO(block) : INTEGER_RO(block);
        status = gb_data_add_numbers(d, name, values + first, GB_I32 | meaning(block), sizeof(int),
                                     &missing, &c->err);
    }
    vmaxset(transient);
    check(c, status);
}

/* Each block is a vector or a matrix. */
static void borrow_table(call *c, SEXP blocks, SEXP names, R_xlen_t rows, gb_data **out) {
    const char **texts = utf8_strings(names, 0, Rf_xlength(names));
    R_xlen_t column = 0;
    check(c, gb_data_table(rows, out, &c->err));
    for (R_xlen_t i = 0; i < XLENGTH(blocks); i++) {
        SEXP block = VECTOR_ELT(blocks, i);
        R_xlen_t cols = Rf_isMatrix(block) ? Rf_ncols(block) : 1;
        for (R_xlen_t j = 0; j < cols; j++, column++) {
            const char *name = column < Rf_xlength(names) ? texts[column] : NULL;
            if (Rf_xlength(block) != rows * cols)
                Rf_errorcall(R_NilValue, "column '%s' has %.0f values, but there are %.0f rows",
                             name ? name : "", (double)(Rf_xlength(block) / cols), (double)rows);
            add_column(c, *out, name, block, j * rows, rows);
        }
    }
}

static void borrow_sparse(call *c, SEXP x, gb_data **out) {
    const int *dim = INTEGER_RO(R_do_slot(x, Rf_install("Dim")));
    int by_row = R_has_slot(x, Rf_install("j"));
    SEXP offsets = R_do_slot(x, Rf_install("p")), values = R_do_slot(x, Rf_install("x"));
    SEXP indices = R_do_slot(x, Rf_install(by_row ? "j" : "i"));
    if (XLENGTH(offsets) - 1 != dim[by_row ? 0 : 1] || XLENGTH(indices) != XLENGTH(values))
        Rf_errorcall(R_NilValue, "the sparse matrix is damaged: its slots differ in length");
    check(c, gb_data_sparse(by_row ? GB_CSR : GB_CSC, INTEGER_RO(offsets), INTEGER_RO(indices),
                            GB_I32, REAL_RO(values), GB_F64, dim[0], dim[1], XLENGTH(values), out,
                            &c->err));
}

static void set_names(call *c, gb_data *d, const char *field, SEXP names) {
    R_xlen_t count = Rf_xlength(names);
    if (count) check(c, gb_data_set_names(d, field, utf8_strings(names, 0, count), count, &c->err));
}

/* A file follows the call's model, if that is fitted. */
static size_t read_file(call *c, SEXP data, gb_data **out) {
    const char *options = *utf8_strings(item(data, "options"), 0, 1);
    size_t rows;
    check(c, gb_data_read(file_path(data), options, c->model, out, &c->err));
    check(c, gb_data_shape(*out, &rows, NULL, &c->err));
    return rows;
}

/* Borrows the argument `name`, unless it is NULL, and returns its number of rows. */
size_t borrow_data(call *c, const char *name, gb_data **out) {
    static const char *const fields[] = {"label", "labels", "event", "weight", "offset", "group"};
    SEXP data = item(c->args, name);
    if (Rf_isNull(data)) return 0;
    if (Rf_inherits(data, "gboost_file")) return read_file(c, data, out);
    SEXP x = item(data, "x"), names = item(data, "names");
    R_xlen_t rows = (R_xlen_t)Rf_asReal(item(data, "rows"));
    if (TYPEOF(x) == VECSXP) {
        borrow_table(c, x, names, rows, out);
    } else {
        if (Rf_isReal(x))
            check(c, gb_data_dense(REAL_RO(x), GB_F64, Rf_nrows(x), Rf_ncols(x), sizeof(double),
                                   Rf_nrows(x) * (ptrdiff_t)sizeof(double), out, &c->err));
        else
            borrow_sparse(c, x, out);
        set_names(c, *out, "feature_names", names);
    }
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        SEXP values = item(data, fields[i]);
        if (!Rf_isNull(values))
            check(c, gb_data_set(*out, fields[i], REAL_RO(values), XLENGTH(values), &c->err));
    }
    set_names(c, *out, "class_names", item(data, "class_names"));
    return rows;
}
