/* A fitted model as an R value: an external pointer that carries the model's bytes. Serialising
   keeps the bytes and clears the pointer, which the next use restores. */
#include "call.h"

static void finalize(SEXP handle) {
    gb_free(R_ExternalPtrAddr(handle));
    R_ClearExternalPtr(handle);
}

static void adopt(SEXP handle, gb_model **model) {
    R_RegisterCFinalizer(handle, finalize);
    R_SetExternalPtrAddr(handle, *model);
    *model = NULL;
}

/* Takes the model away from the call. It keeps a clone, which has no callbacks. */
SEXP new_handle(call *c, gb_model **model) {
    gb_model *clone;
    check(c, gb_clone(*model, &clone, &c->err));
    gb_free(*model);
    *model = clone;
    check(c, gb_export(*model, "gboost", NULL, empty_buffer(c), &c->err));
    SEXP bytes = PROTECT(buffer_bytes(c));
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, Rf_install("gboost"), bytes));
    adopt(handle, model);
    UNPROTECT(2);
    return handle;
}

/* The model of the argument "handle". Copies of an R value share it, so it never changes. */
const gb_model *shared_model(call *c) {
    SEXP handle = item(c->args, "handle");
    if (TYPEOF(handle) != EXTPTRSXP || R_ExternalPtrTag(handle) != Rf_install("gboost"))
        Rf_errorcall(R_NilValue, "the object has lost its model: keep models with saveRDS()");
    if (!R_ExternalPtrAddr(handle)) {
        SEXP bytes = R_ExternalPtrProtected(handle);
        check(c, gb_import("gboost", RAW(bytes), XLENGTH(bytes), &c->model, &c->err));
        adopt(handle, &c->model);
    }
    return R_ExternalPtrAddr(handle);
}

/* A model for this call alone: new if "is_new", else a clone of "handle",
   with each string of "params" and the callbacks. */
gb_model *own_model(call *c) {
    SEXP params = item(c->args, "params");
    const char **texts = utf8_strings(params, 0, Rf_xlength(params));
    check(c, size_arg(c, "is_new") ? gb_create(NULL, &c->model, &c->err)
                                   : gb_clone(shared_model(c), &c->model, &c->err));
    for (R_xlen_t i = 0; i < Rf_xlength(params); i++)
        check(c, gb_set_params(c->model, texts[i], &c->err));
    set_callbacks(c);
    return c->model;
}
