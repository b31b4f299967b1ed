/* Partial dependence and permutation importance. */
#include "call.h"

static const size_t *features_arg(call *c, size_t *count) {
    SEXP given = item(c->args, "features");
    *count = XLENGTH(given);
    size_t *features = (size_t *)R_alloc(*count, sizeof *features);
    for (size_t i = 0; i < *count; i++) features[i] = INTEGER_RO(given)[i];
    return features;
}

SEXP r_dependence_grid(call *c) {
    gb_model *m = own_model(c);
    size_t count, len, resolution = size_arg(c, "resolution");
    const size_t *features = features_arg(c, &count);
    borrow_data(c, "data", &c->data);
    check(c, gb_dependence_grid(m, c->data, features, count, resolution, NULL, 0, &len, &c->err));
    SEXP out = PROTECT(new_doubles((double)len));
    check(c, gb_dependence_grid(m, c->data, features, count, resolution, REAL(out), len, NULL,
                                &c->err));
    UNPROTECT(1);
    return out;
}

/* "points" is a matrix with a column for each point. */
SEXP r_dependence(call *c) {
    gb_model *m = own_model(c);
    gb_output kind = (gb_output)size_arg(c, "kind");
    size_t count, width;
    const size_t *features = features_arg(c, &count);
    SEXP points = item(c->args, "points");
    size_t n_points = XLENGTH(points) / count;
    borrow_data(c, "data", &c->data);
    check(c, gb_output_width(m, kind, 0, &width, &c->err));
    SEXP out = PROTECT(new_doubles((double)n_points * (double)width));
    check(c, gb_partial_dependence(m, c->data, features, count, REAL_RO(points), n_points, kind,
                                   REAL(out), XLENGTH(out), &c->err));
    UNPROTECT(1);
    return out;
}

SEXP r_permutation(call *c) {
    gb_model *m = own_model(c);
    size_t repeats = size_arg(c, "repeats");
    borrow_data(c, "data", &c->data);
    SEXP out = PROTECT(new_doubles((double)size_arg(c, "n_features") * (double)repeats));
    check(c, gb_permutation_importance(m, c->data, text_arg(c, "metric"), repeats,
                                       size_arg(c, "seed"), REAL(out), XLENGTH(out), &c->err));
    UNPROTECT(1);
    return out;
}
