/* Every kind of call, in steps, for tests of the conditions that a host makes them under. Each step
 * folds all of its results into `digest`. After `prepare_tour` there is no arithmetic here, so the
 * steps run in any floating-point mode. */
#ifndef TOUR_H
#define TOUR_H

#include "arrow.h"
#include "check.h"

#include <dirent.h>
#include <unistd.h>

enum { ROWS = 500, TALL = 6000, COLS = 4, CHAIN = 1500, NESTED = 100000 };
static double x[TALL * COLS], y[TALL], two[TALL], three[TALL], weight[TALL], group[TALL];
static double steps[CHAIN], alternating[CHAIN], out[1 << 17];
static int32_t offsets[ROWS + 1], indices[ROWS * 2], codes[ROWS];
static const char *towns[ROWS];
static const char *const TOWNS[] = {"York", "Bath", "Leeds", "1.5", NULL};
static char nested[NESTED + 1];
static uint64_t digest;
/* Called first in every callback. */
static void (*on_callback)(void);

static void prepare_tour(void) {
    make_table(x, y, TALL, COLS);
    for (size_t i = 0; i < TALL; i++) {
        double *row = x + i * COLS;
        two[i] = y[i] > 1.5, three[i] = floor(y[i]), weight[i] = row[3], group[i] = (double)(i / 10);
        /* Subnormal numbers that decide the label, a category, and gaps. */
        row[1] *= 1e-310;
        row[2] = floor(row[2] * 40);
        if (i % 7 == 0) row[3] = NAN;
    }
    for (int32_t i = 0; i < ROWS; i++) {
        offsets[i + 1] = 2 * i + 2, indices[2 * i] = i % 3, indices[2 * i + 1] = 3 + i % 40;
        codes[i] = i % 4, towns[i] = TOWNS[i % 5];
    }
    for (size_t i = 0; i < CHAIN; i++) steps[i] = (double)i, alternating[i] = (double)(i % 2);
}

static void note(const void *bytes, size_t len) {
    for (size_t i = 0; i < len; i++) digest = (digest ^ ((const uint8_t *)bytes)[i]) * 1099511628211u;
}

static void note_numbers(size_t len) { note(out, len * sizeof *out); }

static void note_and_free(gb_buffer *b) {
    note(gb_buffer_data(b), gb_buffer_len(b));
    gb_buffer_free(b);
}

static void note_exports(const gb_model *m) {
    const char *const formats[] = {"gboost", "json", "dot", "c", "html"};
    for (size_t i = 0; i < COUNT(formats); i++) note_and_free(exported(m, formats[i]));
}

static void note_output(const gb_model *m, const gb_data *d, size_t rows, gb_output kind) {
    size_t width;
    OK(gb_output_width(m, kind, 0, &width, &err));
    OK(gb_predict_data(m, d, kind, 0, out, COUNT(out), &err));
    note_numbers(rows * width);
}

static gb_flow on_stage(const gb_progress *progress, void *user) {
    if (on_callback) on_callback();
    note(progress, offsetof(gb_progress, n_scores));
    return user ? GB_STOP : GB_CONTINUE;
}

static int32_t on_poll(void *user) {
    if (on_callback) on_callback();
    return user != NULL;
}

static gb_flow on_fold(size_t done, size_t total, void *user) {
    return on_poll(user) || done > total ? GB_CANCEL : GB_CONTINUE;
}

/* The loss is label * raw, whose gradient is the label. */
static int32_t on_loss(const double *labels, const double *raw, size_t rows, double *gradient,
                       double *hessian, double *loss, void *user) {
    (void)hessian, (void)loss;
    note(raw, rows * sizeof *raw);
    memcpy(gradient, labels, rows * sizeof *labels);
    return on_poll(user);
}

static int32_t on_sum(int64_t *values, size_t len, void *user) {
    (void)values, (void)len;
    return on_poll(user);
}

static int32_t on_gather(const uint8_t *own, size_t len, uint8_t *all, void *user) {
    memcpy(all, own, len);
    return on_poll(user);
}

static gb_model *created(const char *params) {
    gb_model *m;
    OK(gb_create("n_estimators=3 learning_rate=0.3 n_jobs=1", &m, &err));
    OK(gb_set_params(m, params, &err));
    return m;
}

/* Fits, scores in every way, and frees both. */
static void fit_and_score(gb_model *m, gb_data *d, size_t rows) {
    OK(gb_fit_data(m, d, NULL, &err));
    note_and_free(exported(m, "gboost"));
    note_output(m, d, rows, GB_OUTPUT_VALUE);
    note_output(m, d, rows, GB_OUTPUT_RAW);
    if (rows <= ROWS) {
        gb_buffer *page;
        OK(gb_report(m, d, NULL, &page, &err));
        note_and_free(page);
        note_output(m, d, rows, GB_OUTPUT_LEAF);
        OK(gb_predict_staged(m, d, GB_OUTPUT_VALUE, out, COUNT(out), &err));
        note_numbers(rows);
    }
    gb_data_free(d);
    gb_free(m);
}

static void regression(const char *params) { fit_and_score(created(params), dense(x, ROWS, COLS, y), ROWS); }
static void binary(const char *params) { fit_and_score(created(params), dense(x, ROWS, COLS, two), ROWS); }
static void multiclass(const char *params) { fit_and_score(created(params), dense(x, ROWS, COLS, three), ROWS); }
static void tall(const char *params) { fit_and_score(created(params), dense(x, TALL, COLS, y), TALL); }

static void weighted_groups(const char *params) {
    gb_data *d = dense(x, ROWS, COLS, three);
    OK(gb_data_set(d, "weight", weight, ROWS, &err));
    OK(gb_data_set(d, "group", group, ROWS, &err));
    fit_and_score(created(params), d, ROWS);
}

static void survival(const char *params) {
    gb_model *m = created(params);
    gb_data *d = dense(x, ROWS, COLS, y);
    OK(gb_data_set(d, "label", steps + 1, ROWS, &err));
    OK(gb_data_set(d, "event", two, ROWS, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    note_exports(m);
    note_output(m, d, ROWS, GB_OUTPUT_SURVIVAL);
    OK(gb_set_params(m, "survival_times=[0, 1e9]", &err));
    OK(gb_predict_row(m, x, GB_F64, COLS, NULL, GB_OUTPUT_SURVIVAL, out, 2, &err));
    OK(gb_score(m, d, NULL, out + 2, &err));
    note_numbers(3);
    gb_data_free(d);
    gb_free(m);
}

static void sparse(const char *params) {
    gb_data *d;
    OK(gb_data_sparse(GB_CSR, offsets, indices, GB_I32, x, GB_F64, ROWS, 50, 2 * ROWS, &d, &err));
    OK(gb_data_set(d, "label", y, ROWS, &err));
    fit_and_score(created(params), d, ROWS);
}

static void table(const char *params) {
    gb_model *m = created(params), *copy;
    gb_buffer *b;
    gb_data *d;
    OK(gb_data_table(ROWS, &d, &err));
    OK(gb_data_add_strings(d, "town", towns, sizeof *towns, NULL, &err));
    OK(gb_data_add_coded(d, "county", codes, GB_I32, sizeof *codes, NULL, TOWNS, 4, 0, &err));
    OK(gb_data_add_numbers(d, "size", x, GB_F64, COLS * sizeof *x, NULL, &err));
    OK(gb_data_add_numbers(d, "day", codes, GB_I32 | GB_TIME | GB_DAYS, sizeof *codes, NULL, &err));
    OK(gb_data_add_fixed_text(d, "mark", "one", 3, 0, NULL, &err));
    OK(gb_data_set_groups(d, offsets, GB_I32, ROWS, &err));
    OK(gb_data_set(d, "label", y, ROWS, &err));
    OK(gb_fit_data(m, d, d, &err));
    OK(gb_level_code(m, 0, "1.5", out, &err));
    note_numbers(1);
    OK(gb_get_levels(m, 0, &b, &err));
    note_and_free(b);
    note_exports(m);
    OK(gb_clone(m, &copy, &err));
    OK(gb_set_params(copy, "warm_start=true n_estimators=5", &err));
    fit_and_score(copy, d, ROWS);
    gb_free(m);
}

/* Wide enough to take the larger room on the stack. */
static void records(const char *params) {
    enum { WIDE = 40 };
    gb_field fields[WIDE];
    gb_record *r;
    gb_model *m = fitted(params, x, ROWS, WIDE, y);
    memset(fields, 0, sizeof fields);
    for (size_t i = 0; i < WIDE; i++) fields[i].offset = i * sizeof *x;
    OK(gb_record_create(m, fields, WIDE, WIDE * sizeof *x, &r, &err));
    gb_free(m);
    OK(gb_predict_records(r, x, 9, NULL, GB_OUTPUT_VALUE, out, 9, &err));
    OK(gb_predict_records(r, x, 1, NULL, GB_OUTPUT_SHAP, out + 9, WIDE + 1, &err));
    note_numbers(9 + WIDE + 1);
    gb_record_free(r);
}

static int on_batch(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    return on_poll(NULL) || arrow_get_next(stream, batch);
}

static void arrow(const char *params) {
    const void *doubles[] = {NULL, y}, *integers[] = {NULL, indices};
    struct ArrowSchema fields[] = {arrow_field("size", "g"), arrow_field("time", "ttm")};
    struct ArrowArray columns[] = {arrow_array(ROWS, 2, doubles), arrow_array(ROWS, 2, integers)};
    struct arrow_source source = arrow_table(fields, 2, columns, 1);
    gb_data *d;
    arrow_open(&source)->get_next = on_batch;
    OK(gb_data_arrow(&source.stream, &d, &err));
    OK(gb_data_set(d, "label", weight, ROWS, &err));
    fit_and_score(created(params), d, ROWS);
}

/* A report needs the rows in memory, so a stream is only scored. */
static void fit_stream(gb_model *m, gb_data *d) {
    OK(gb_fit_data(m, d, d, &err));
    note_and_free(exported(m, "gboost"));
    note_output(m, d, ROWS, GB_OUTPUT_VALUE);
    note_output(m, d, ROWS, GB_OUTPUT_SHAP);
    gb_data_free(d);
    gb_free(m);
}

static int32_t on_reopen(struct ArrowArrayStream *stream, void *source) {
    *stream = *arrow_open(source);
    return on_poll(NULL);
}

static void stream(const char *params) {
    const void *sizes[] = {NULL, y}, *labels[] = {NULL, weight};
    struct ArrowSchema fields[] = {arrow_field("size", "g"), arrow_field("y", "g")};
    struct ArrowArray columns[] = {arrow_array(ROWS, 2, sizes), arrow_array(ROWS, 2, labels)};
    struct arrow_source source = arrow_table(fields, 2, columns, 1);
    gb_data *d;
    OK(gb_data_stream(on_reopen, &source, "label=y", NULL, &d, &err));
    fit_stream(created(params), d);
}

/* A file with every kind of column, held and then streamed. */
static void file(const char *params) {
    char path[] = "tour-XXXXXX";
    FILE *out = fdopen(mkstemp(path), "wb");
    CHECK(out && fputs("A title\ny;size;town;day\n", out) >= 0);
    for (int i = 0; i < ROWS; i++)
        fprintf(out, "%d;%d,1;\"%s\";%d.1.2024 0:00:00.1\n", i % 7, i, TOWNS[i % 3], 1 + i % 31);
    CHECK(fclose(out) == 0);
    for (int streamed = 0; streamed < 2; streamed++) {
        gb_data *d;
        OK(gb_data_read(path, streamed ? "label=y stream=true" : "label=y", NULL, &d, &err));
        fit_stream(created(params), d);
    }
    CHECK(remove(path) == 0);
}

/* With callbacks, the caller's thread does its share of a threaded fit. */
static void callbacks(const char *params) {
    gb_model *m = created(params);
    OK(gb_set_progress(m, on_stage, NULL, &err));
    OK(gb_set_cancel(m, on_poll, NULL, &err));
    OK(gb_set_loss(m, on_loss, NULL, &err));
    fit_and_score(m, dense(x, TALL, COLS, y), TALL);
}

static int32_t on_losses(const double *labels, const double *raw, size_t rows, size_t targets,
                         size_t outputs, double *gradient, double *hessian, double *loss, void *user) {
    CHECK(targets == outputs);
    return on_loss(labels, raw, rows * outputs, gradient, hessian, loss, user);
}

static void targets(const char *params) {
    gb_model *m = created(params);
    gb_data *d = dense(x, ROWS, COLS, NULL);
    gb_evaluation *e;
    OK(gb_evaluate_targets(two, weight, ROWS, 3, NULL, &e, &err));
    OK(gb_evaluation_get(e, "f1_samples", out, 1, NULL, &err));
    note_numbers(1);
    gb_evaluation_free(e);
    OK(gb_data_set(d, "labels", two, 3 * ROWS, &err));
    OK(gb_set_loss_multi(m, on_losses, NULL, &err));
    fit_and_score(m, d, ROWS);
}

static void collective(const char *params) {
    gb_model *m = created(params);
    OK(gb_set_collective(m, 0, 1, on_sum, on_gather, NULL, &err));
    fit_and_score(m, dense(x, ROWS, COLS, y), ROWS);
}

static void single_rows(const char *params) {
    gb_model *m = fitted(params, x, ROWS, COLS, three);
    for (const double *row = x; row < x + 20 * COLS; row += COLS) {
        OK(gb_predict(m, row, 1, COLS, out, 1, &err));
        OK(gb_predict_proba(m, row, 1, COLS, out + 1, 3, &err));
        OK(gb_predict_row(m, row, GB_F64, COLS, NULL, GB_OUTPUT_SHAP, out + 4, 15, &err));
        OK(gb_predict_row(m, codes, GB_I32, COLS, NULL, GB_OUTPUT_RAW, out + 19, 3, &err));
        note_numbers(22);
    }
    gb_free(m);
}

static void explanations(const char *params) {
    const size_t features[] = {0, 1};
    double grid[2 * 9];
    gb_model *m = fitted(params, x, ROWS, COLS, y);
    gb_data *d = dense(x, ROWS, COLS, y);
    note_output(m, d, ROWS, GB_OUTPUT_SHAP);
    OK(gb_predict_row(m, x, GB_F64, COLS, NULL, GB_OUTPUT_SHAP_INTERACTION, out, COUNT(out), &err));
    note_numbers((COLS + 1) * (COLS + 1));
    OK(gb_dependence_grid(m, d, features, 2, 3, grid, COUNT(grid), NULL, &err));
    OK(gb_partial_dependence(m, d, features, 2, grid, 9, GB_OUTPUT_RAW, out, 9, &err));
    OK(gb_partial_dependence(m, NULL, features, 2, grid, 9, GB_OUTPUT_RAW, out + 9, 9, &err));
    OK(gb_permutation_importance(m, d, NULL, 1, 0, out + 18, COLS, &err));
    OK(gb_get(m, "feature_importances", out + 18 + COLS, COLS, NULL, &err));
    note_numbers(18 + 2 * COLS);
    gb_data_free(d);
    gb_free(m);
}

static void metrics(const char *params) {
    gb_model *m = fitted(params, x, ROWS, COLS, two);
    gb_data *d = dense(x, ROWS, COLS, two);
    gb_evaluation *e;
    gb_buffer *b;
    OK(gb_score(m, d, "log_loss", out, &err));
    OK(gb_score_staged(m, d, "roc_auc", out + 1, 3, &err));
    OK(gb_evaluate(m, d, 0, &e, &err));
    OK(gb_evaluation_report(e, &b, &err));
    note_and_free(b);
    gb_evaluation_free(e);
    OK(gb_evaluate_arrays(y, three, ROWS, 1, weight, NULL, NULL, 0, &e, &err));
    OK(gb_evaluation_get(e, "r2", out + 4, 1, NULL, &err));
    note_numbers(5);
    gb_evaluation_free(e);
    gb_data_free(d);
    gb_free(m);
}

static void search(const char *params) {
    static int32_t folds[ROWS];
    gb_model *m = created(params), *best;
    gb_data *d = dense(x, ROWS, COLS, y), *train, *test;
    gb_results *r;
    gb_buffer *b;
    OK(gb_split(d, "test_size=0.3", folds, ROWS, &err));
    OK(gb_data_fold(d, folds, ROWS, 0, &train, &test, &err));
    note(folds, sizeof folds);
    OK(gb_search(m, train, "learning_rate=loguniform(0.01, 0.7)", "cv=2 n_iter=2", NULL, 0, on_fold,
                 NULL, &best, &r, &err));
    OK(gb_results_text(r, "table", 0, &b, &err));
    note_and_free(b);
    OK(gb_get_params(best, NULL, &b, &err));
    note_and_free(b);
    gb_results_free(r);
    OK(gb_cross_validate(best, test, "cv=2", NULL, 0, &r, &err));
    OK(gb_results_get(r, "test_scores", out, 2, NULL, &err));
    note_numbers(2);
    gb_results_free(r);
    gb_data_free(train), gb_data_free(test), gb_data_free(d);
    gb_free(best), gb_free(m);
}

/* Each split parts one row from the rest, so any recursion over the tree goes deep. */
static void deep_tree(const char *params) {
    const size_t feature = 0;
    char path[] = "tour-XXXXXX";
    gb_model *m = fitted(params, steps, CHAIN, 1, alternating), *loaded;
    gb_data *d = dense(steps, 20, 1, NULL);
    CHECK(close(mkstemp(path)) == 0);
    OK(gb_save(m, path, &err));
    OK(gb_load(path, &loaded, &err));
    CHECK(remove(path) == 0);
    note_exports(loaded);
    note_output(loaded, d, 20, GB_OUTPUT_VALUE);
    note_output(loaded, d, 20, GB_OUTPUT_SHAP);
    OK(gb_partial_dependence(loaded, NULL, &feature, 1, steps, 2, GB_OUTPUT_RAW, out, 2, &err));
    note_numbers(2);
    gb_data_free(d);
    gb_free(loaded), gb_free(m);
}

/* Imports the files under tests/ that match "FORMAT FOLDER ENDING". Some of them are refused. */
static void imports(const char *what) {
    static char format[16], name[32], ending[16], path[4096], bytes[1 << 22];
    uint64_t in_any_order = 0;
    size_t imported = 0;
    CHECK(sscanf(what, "%15s %31s %15s", format, name, ending) == 3);
    snprintf(path, sizeof path, "%s/%s", TESTS_DIR, name);
    DIR *folder = opendir(path);
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        const char *dot = strrchr(entry->d_name, '.');
        gb_model *m;
        if (!dot || strcmp(dot, ending)) continue;
        snprintf(path, sizeof path, "%s/%s/%s", TESTS_DIR, name, entry->d_name);
        FILE *file = fopen(path, "rb");
        CHECK(file);
        gb_status status = gb_import(format, bytes, fread(bytes, 1, sizeof bytes, file), &m, &err);
        fclose(file);
        digest = (uint64_t)status;
        if (status == GB_OK) imported++, note_and_free(exported(m, "gboost"));
        in_any_order += digest;
        gb_free(m);
    }
    digest = in_any_order;
    CHECK(imported > 0 && closedir(folder) == 0);
}

/* Text that begins with `start` and then opens lists without end. */
static void endless_nesting(const char *start) {
    gb_model *m;
    memset(nested, '[', NESTED);
    memcpy(nested, start, strlen(start));
    CHECK(gb_create(nested, &m, &err) == GB_ERROR_PARAMETER);
    CHECK(gb_import("xgboost", nested, NESTED, &m, &err) == GB_ERROR_FORMAT);
    note(err.message, strlen(err.message));
}

typedef struct {
    void (*run)(const char *);
    const char *argument;
} step;

static const step TOUR[] = {
    {regression, "tree_method=exact"},
    {regression, "tree_method=hist max_features=0.7 subsample=0.7 categorical_features=[2]"},
    {regression, "loss=huber n_iter_no_change=2 scoring=mae"},
    {regression, "loss=quantile alpha=0.3 tree_method=hist max_leaf_nodes=20 max_depth=none"},
    {regression, "loss=absolute_error monotonic_cst=[1,1,0,0] interaction_cst=pairwise ccp_alpha=1e-4"},
    {regression, "loss=poisson criterion=newton l1_regularization=0.1 split_noise=0.5 random_cuts=2"},
    {regression, "loss=gamma tree_method=hist max_bins=16 tail_bins=0.3"},
    {regression, "loss=tweedie max_depth=12"},
    {regression, "preset=auto"},
    {regression, "preset=auto derived_features=2 ordered=true n_estimators=5"},
    {regression, "loss=quantile alpha=[0.1,0.5,0.9] n_iter_no_change=2 scoring=mae"},
    {regression, "loss=expectile alpha=[0.1,0.9] multi_strategy=separate"},
    {regression, "loss=normal"},
    {targets, "loss=cross_entropy n_iter_no_change=2 scoring=roc_auc"},
    {targets, "loss=huber tree_method=hist"},
    {targets, "loss=custom"},
    {binary, "loss=log_loss class_weight=balanced"},
    {binary, "loss=exponential tree_method=hist"},
    {multiclass, "loss=log_loss tree_method=hist n_iter_no_change=1"},
    {multiclass, "loss=log_loss multi_strategy=shared derived_features=2"},
    {multiclass, "loss=log_loss preset=auto n_jobs=2"},
    {weighted_groups, "loss=lambdarank"},
    {weighted_groups, "loss=huber tree_method=hist"},
    {survival, "loss=cox"},
    {survival, "loss=aft tree_method=hist n_iter_no_change=1"},
    {tall, "tree_method=hist max_depth=6 n_estimators=8"},
    {tall, "tree_method=exact max_depth=9 n_jobs=2"},
    {sparse, "tree_method=hist"},
    {sparse, "tree_method=exact"},
    {table, "tree_method=hist"},
    {arrow, "tree_method=exact"},
    {stream, "tree_method=hist"},
    {file, "tree_method=hist"},
    {callbacks, "tree_method=hist loss=custom n_jobs=2"},
    {callbacks, "tree_method=hist loss=huber"},
    {collective, "loss=quantile"},
    {single_rows, "loss=log_loss n_estimators=3"},
    {records, "n_estimators=3 max_depth=9 n_jobs=1"},
    {explanations, "n_estimators=3 max_depth=5 n_jobs=1"},
    {metrics, "loss=log_loss n_estimators=3"},
    {search, "n_jobs=1"},
    {search, "n_jobs=1 derived_features=1"},
    {search, "n_jobs=2 tree_method=hist"},
    {deep_tree, "n_estimators=1 max_depth=none tree_method=exact n_jobs=1"},
    {imports, "gboost models/v1 .gboost"},
    {imports, "gboost models/v2 .gboost"},
    {imports, "lightgbm imports .txt"},
    {imports, "xgboost imports .json"},
    {imports, "xgboost imports .ubj"},
    {imports, "lightgbm imports/releases .txt"},
    {imports, "xgboost imports/releases .json"},
    {imports, "xgboost imports/releases .deprecated"},
    {endless_nesting, "interaction_cst="},
    {endless_nesting, "{\"learner\":{\"other\":"},
    {endless_nesting, "{i\005other"},
};

/* Runs a step, and gives the digest of its results. */
static uint64_t take(const step *s) {
    digest = 0;
    s->run(s->argument);
    return digest;
}

#endif
