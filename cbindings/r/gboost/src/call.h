/* One call from R into the library. R leaves a function by longjmp, so a call's handles live in a
   struct that is released on every way out. */
#ifndef GBOOST_R_CALL_H
#define GBOOST_R_CALL_H

#define R_NO_REMAP
#include <Rinternals.h>
#include <gboost.h>

typedef struct call {
    SEXP args;   /* a named list */
    SEXP jump;   /* where R was going when a callback held it back */
    int jumping; /* whether `jump` is waiting */
    gb_error err;
    gb_model *model, *best;
    gb_data *data, *valid;
    gb_buffer *buffer;
    gb_evaluation *evaluation;
    gb_results *results;
} call;

/* call.c */
SEXP run_routine(SEXP (*routine)(call *), SEXP args);
void check(call *c, gb_status status);
SEXP item(SEXP list, const char *name);
const char *text_arg(call *c, const char *name);
const char *file_path(SEXP list);
size_t size_arg(call *c, const char *name);
const double *doubles_or_null(SEXP values);
const char **utf8_strings(SEXP strings, R_xlen_t first, R_xlen_t count);
SEXP new_doubles(double count);
gb_buffer **empty_buffer(call *c);
SEXP buffer_bytes(call *c);
SEXP buffer_text(call *c);
SEXP buffer_list(call *c);

/* callbacks.c */
void set_callbacks(call *c);
gb_flow report_search(size_t done, size_t total, void *user);

/* data.c */
size_t borrow_data(call *c, const char *name, gb_data **out);

/* handle.c */
SEXP new_handle(call *c, gb_model **model);
const gb_model *shared_model(call *c);
gb_model *own_model(call *c);

/* The routines, which init.c lists. */
SEXP r_version(call *), r_fit(call *), r_predict(call *), r_predict_row(call *), r_texts(call *);
SEXP r_facts(call *), r_levels(call *), r_level_codes(call *), r_utf8(call *), r_halves(call *);
SEXP r_save(call *), r_load(call *), r_export(call *), r_import(call *);
SEXP r_evaluate(call *), r_score_staged(call *), r_split(call *), r_search(call *);
SEXP r_dependence_grid(call *), r_dependence(call *), r_permutation(call *);

#endif
