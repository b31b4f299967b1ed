#include "bridge.h"

#include "_cgo_export.h"

static int32_t on_cancel(void *user) { return gboostCancel((uintptr_t)user); }

static gb_flow on_progress(const gb_progress *progress, void *user) {
    return gboostProgress((uintptr_t)user, (gb_progress *)progress);
}

static int32_t on_loss(const double *labels, const double *raw, size_t rows, size_t targets,
                       size_t outputs, double *gradient, double *hessian, double *loss,
                       void *user) {
    return gboostLoss((uintptr_t)user, (double *)labels, (double *)raw, rows, targets, outputs,
                      gradient, hessian, loss);
}

static int32_t on_metric(const gb_metric_query *query, double *score, void *user) {
    return gboostMetric((uintptr_t)user, (gb_metric_query *)query, score);
}

static gb_flow on_search(size_t done, size_t total, void *user) {
    return gboostSearch((uintptr_t)user, done, total);
}

/* These four fail only for a NULL model. */
void bridge_set_cancel(gb_model *m, uintptr_t handle) {
    gb_set_cancel(m, handle ? on_cancel : NULL, (void *)handle, NULL);
}

void bridge_set_progress(gb_model *m, uintptr_t handle) {
    gb_set_progress(m, handle ? on_progress : NULL, (void *)handle, NULL);
}

void bridge_set_loss(gb_model *m, uintptr_t handle) {
    gb_set_loss_multi(m, handle ? on_loss : NULL, (void *)handle, NULL);
}

void bridge_set_metric(gb_model *m, uintptr_t handle) {
    gb_set_metric(m, handle ? on_metric : NULL, (void *)handle, NULL);
}

gb_status bridge_search(const gb_model *m, const gb_data *d, const char *grid, const char *options,
                        const int32_t *folds, size_t folds_len, uintptr_t handle, gb_model **best,
                        gb_results **out, gb_error *err) {
    return gb_search(m, d, grid, options, folds, folds_len, handle ? on_search : NULL,
                     (void *)handle, best, out, err);
}

static int32_t on_open(ArrowArrayStream *stream, void *user) {
    return gboostOpen((uintptr_t)user, stream);
}

gb_status bridge_stream(uintptr_t handle, const char *options, const gb_model *m, gb_data **out,
                        gb_error *err) {
    return gb_data_stream(on_open, (void *)handle, options, m, out, err);
}
