/* Several targets through the C calls that only they have. */
#include "check.h"

enum { ROWS = 60, COLS = 3, TARGETS = 2 };
static double x[ROWS * COLS], y[ROWS], labels[ROWS * TARGETS];

static int32_t squared(const double *wanted, const double *raw, size_t rows, size_t targets,
                       size_t outputs, double *gradient, double *hessian, double *loss, void *user) {
    CHECK(rows == ROWS && targets == TARGETS && outputs == TARGETS);
    CHECK(!memcmp(wanted, labels, sizeof labels));
    CHECK(hessian[rows * outputs - 1] == 1 && loss[rows - 1] == 0);
    for (size_t i = 0; i < rows * outputs; i++) gradient[i] = raw[i] - wanted[i];
    return user != NULL;
}

static int32_t never(const double *wanted, const double *raw, size_t rows, double *gradient,
                     double *hessian, double *loss, void *user) {
    (void)wanted, (void)raw, (void)rows, (void)gradient, (void)hessian, (void)loss, (void)user;
    CHECK(!"a loss of one output is asked about several");
    return 1;
}

int main(void) {
    double values[ROWS * TARGETS], built_in, of_arrays;
    gb_model *m;
    gb_evaluation *e;
    make_table(x, y, ROWS, COLS);
    for (size_t i = 0; i < ROWS; i++) labels[2 * i] = y[i], labels[2 * i + 1] = x[i * COLS + 2];
    gb_data *d = dense(x, ROWS, COLS, y);
    FAILS(gb_data_set(d, "label", labels, COUNT(labels), &err), GB_ERROR_DATA, "go in \"labels\"");
    FAILS(gb_data_set(d, "labels", labels, ROWS + 1, &err), GB_ERROR_DATA, "each row and target");
    OK(gb_data_set(d, "labels", labels, COUNT(labels), &err));

    OK(gb_create("n_estimators=5 init=zero min_samples_leaf=8", &m, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    OK(gb_score(m, d, "rmse", &built_in, &err));
    CHECK(fact(m, "n_targets") == TARGETS);

    OK(gb_set_params(m, "loss=custom", &err));
    OK(gb_set_loss(m, never, NULL, &err));
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_PARAMETER, "use gb_set_loss_multi");
    OK(gb_set_loss_multi(m, squared, m, &err));
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_CANCELLED, "");
    OK(gb_set_loss_multi(m, NULL, NULL, &err));
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_PARAMETER, "needs a loss callback");
    OK(gb_set_loss_multi(m, squared, NULL, &err));
    OK(gb_fit_data(m, d, NULL, &err));

    OK(gb_predict(m, x, ROWS, COLS, values, COUNT(values), &err));
    OK(gb_evaluate_targets(labels, values, ROWS, TARGETS, NULL, &e, &err));
    OK(gb_evaluation_get(e, "rmse", &of_arrays, 1, NULL, &err));
    NEAR(of_arrays, built_in, 1e-9);
    gb_evaluation_free(e);
    FAILS(gb_evaluate_targets(labels, values, ROWS, 0, NULL, &e, &err), GB_ERROR_ARGUMENT, "targets is 0");
    FAILS(gb_evaluate_targets(labels, NULL, ROWS, 2, NULL, &e, &err), GB_ERROR_ARGUMENT, "predicted");
    FAILS(gb_evaluate_targets(labels, values, ROWS, SIZE_MAX, NULL, &e, &err), GB_ERROR_ARGUMENT, "labels");
    OK(gb_evaluate_targets(labels, values, 0, TARGETS, NULL, &e, &err));
    FAILS(gb_evaluation_get(e, "mse", &of_arrays, 1, NULL, &err), GB_ERROR_DATA, "nothing to score");
    FAILS(gb_evaluation_get(e, "f1_macro", &of_arrays, 1, NULL, &err), GB_ERROR_DATA, "nothing to score");
    gb_evaluation_free(e);
    gb_data_free(d);
    gb_free(m);
    return 0;
}
