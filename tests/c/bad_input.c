/* Bad input to the calls on a model: the right status, a message, and nothing changed. */
#include "check.h"

enum { ROWS = 40, COLS = 3, ROOM = 1000 };
static double x[ROWS * COLS], y[ROWS], out[ROOM];
static gb_model *m, *unfitted;
static gb_data *d;

/* A failed constructor also sets its output to NULL. */
#define NOT_MADE(handle, call, status, words)              \
    do {                                                   \
        handle = (void *)out;                              \
        FAILS(call, status, words);                        \
        CHECK(handle == NULL);                             \
    } while (0)
#define NULL_IS_NAMED(call, name) FAILS(call, GB_ERROR_ARGUMENT, name " is NULL")

/* Every call that needs a fitted model. */
static void each_refuses(const gb_model *model, gb_status status, const char *words) {
    gb_buffer *b;
    size_t len;
    FAILS(gb_predict(model, x, ROWS, COLS, out, ROOM, &err), status, words);
    FAILS(gb_predict(model, x, 1, COLS, out, ROOM, &err), status, words);
    FAILS(gb_predict(model, x, 0, COLS, out, ROOM, &err), status, words);
    FAILS(gb_predict_proba(model, x, ROWS, COLS, out, ROOM, &err), status, words);
    FAILS(gb_predict_data(model, d, GB_OUTPUT_RAW, 0, out, ROOM, &err), status, words);
    FAILS(gb_predict_staged(model, d, GB_OUTPUT_RAW, out, ROOM, &err), status, words);
    FAILS(gb_predict_row(model, x, GB_F64, COLS, NULL, GB_OUTPUT_RAW, out, ROOM, &err), status,
          words);
    FAILS(gb_output_width(model, GB_OUTPUT_RAW, 0, &len, &err), status, words);
    FAILS(gb_save(model, "never.gboost", &err), status, words);
    FAILS(gb_get(model, "n_stages", out, ROOM, &len, &err), status, words);
    FAILS(gb_level_code(model, 0, "a", out, &err), status, words);
    NOT_MADE(b, gb_get_text(model, "loss", &b, &err), status, words);
    NOT_MADE(b, gb_get_levels(model, 0, &b, &err), status, words);
    NOT_MADE(b, gb_export(model, "gboost", NULL, &b, &err), status, words);
}

static void null_pointers(void) {
    gb_model *made;
    gb_buffer *b;
    size_t len;
    each_refuses(NULL, GB_ERROR_ARGUMENT, "m is NULL");
    NULL_IS_NAMED(gb_set_params(NULL, "", &err), "m");
    NULL_IS_NAMED(gb_set_progress(NULL, NULL, NULL, &err), "m");
    NULL_IS_NAMED(gb_set_cancel(NULL, NULL, NULL, &err), "m");
    NULL_IS_NAMED(gb_set_loss(NULL, NULL, NULL, &err), "m");
    NULL_IS_NAMED(gb_clone(NULL, &made, &err), "m");
    NULL_IS_NAMED(gb_get_params(NULL, NULL, &b, &err), "m");
    NULL_IS_NAMED(gb_fit(NULL, x, ROWS, COLS, y, &err), "m");
    NULL_IS_NAMED(gb_fit(m, NULL, ROWS, COLS, y, &err), "x");
    NULL_IS_NAMED(gb_fit(m, x, ROWS, COLS, NULL, &err), "y");
    NULL_IS_NAMED(gb_fit_data(NULL, d, NULL, &err), "m");
    NULL_IS_NAMED(gb_fit_data(m, NULL, d, &err), "train");
    for (size_t rows = 1; rows <= 2; rows++) {
        NULL_IS_NAMED(gb_predict(m, NULL, rows, COLS, out, ROOM, &err), "x");
        NULL_IS_NAMED(gb_predict(m, x, rows, COLS, NULL, ROOM, &err), "out");
        NULL_IS_NAMED(gb_predict_proba(m, NULL, rows, COLS, out, ROOM, &err), "x");
        NULL_IS_NAMED(gb_predict_proba(m, x, rows, COLS, NULL, ROOM, &err), "out");
    }
    NULL_IS_NAMED(gb_predict_data(m, NULL, GB_OUTPUT_RAW, 0, out, ROOM, &err), "d");
    NULL_IS_NAMED(gb_predict_data(m, d, GB_OUTPUT_RAW, 0, NULL, ROOM, &err), "out");
    NULL_IS_NAMED(gb_predict_staged(m, NULL, GB_OUTPUT_RAW, out, ROOM, &err), "d");
    NULL_IS_NAMED(gb_predict_staged(m, d, GB_OUTPUT_RAW, NULL, ROOM, &err), "out");
    NULL_IS_NAMED(gb_predict_row(m, NULL, GB_F64, COLS, NULL, GB_OUTPUT_RAW, out, 1, &err), "x");
    NULL_IS_NAMED(gb_predict_row(m, x, GB_F64, COLS, NULL, GB_OUTPUT_RAW, NULL, 1, &err), "out");
    /* An empty array may be NULL, and is then as short as any other. */
    FAILS(gb_predict(m, x, 1, COLS, NULL, 0, &err), GB_ERROR_BUFFER, "out_len is 0");
    FAILS(gb_predict_data(m, d, GB_OUTPUT_RAW, 0, NULL, 0, &err), GB_ERROR_BUFFER, "out_len is 0");
    FAILS(gb_split(d, NULL, NULL, 0, &err), GB_ERROR_BUFFER, "folds_len is 0");
    NULL_IS_NAMED(gb_output_width(m, GB_OUTPUT_RAW, 0, NULL, &err), "width");
    NULL_IS_NAMED(gb_get(m, NULL, out, ROOM, &len, &err), "name");
    NULL_IS_NAMED(gb_get(m, "classes", NULL, 0, NULL, &err), "len");
    NULL_IS_NAMED(gb_get_text(m, NULL, &b, &err), "name");
    NULL_IS_NAMED(gb_level_code(m, 0, "a", NULL, &err), "code");
    NULL_IS_NAMED(gb_save(m, NULL, &err), "path");
    NULL_IS_NAMED(gb_load(NULL, &made, &err), "path");
    NULL_IS_NAMED(gb_export(m, NULL, NULL, &b, &err), "format");
    NULL_IS_NAMED(gb_import(NULL, x, 8, &made, &err), "format");
    NULL_IS_NAMED(gb_import("gboost", NULL, 8, &made, &err), "bytes");

    NULL_IS_NAMED(gb_create("", NULL, &err), "out");
    NULL_IS_NAMED(gb_clone(m, NULL, &err), "out");
    NULL_IS_NAMED(gb_load("never.gboost", NULL, &err), "out");
    NULL_IS_NAMED(gb_import("gboost", x, 8, NULL, &err), "out");
    NULL_IS_NAMED(gb_export(m, "gboost", NULL, NULL, &err), "out");
    NULL_IS_NAMED(gb_get_params(m, NULL, NULL, &err), "out");
    NULL_IS_NAMED(gb_get_text(m, "loss", NULL, &err), "out");
    NULL_IS_NAMED(gb_get_levels(m, 0, NULL, &err), "out");

    CHECK(gb_fit(m, NULL, ROWS, COLS, y, NULL) == GB_ERROR_ARGUMENT);
    CHECK(gb_buffer_data(NULL) == NULL && gb_buffer_len(NULL) == 0);
    gb_free(NULL);
    gb_data_free(NULL);
    gb_buffer_free(NULL);
}

static void impossible_sizes(void) {
    const size_t shapes[][2] = {{SIZE_MAX, COLS}, {SIZE_MAX / 4, COLS}, {1, SIZE_MAX},
                                {SIZE_MAX / 2 + 1, 2}, {0, SIZE_MAX}};
    gb_model *made;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        size_t rows = shapes[i][0], cols = shapes[i][1];
        FAILS(gb_fit(m, x, rows, cols, y, &err), GB_ERROR_ARGUMENT, "overflows");
        FAILS(gb_predict(m, x, rows, cols, out, ROOM, &err), GB_ERROR_ARGUMENT, "overflows");
        FAILS(gb_predict_proba(m, x, rows, cols, out, ROOM, &err), GB_ERROR_ARGUMENT, "overflows");
    }
    FAILS(gb_predict_row(m, x, GB_F32, SIZE_MAX, NULL, GB_OUTPUT_RAW, out, 1, &err),
          GB_ERROR_ARGUMENT, "overflows");
    NOT_MADE(made, gb_import("gboost", x, SIZE_MAX, &made, &err), GB_ERROR_ARGUMENT, "overflows");
    NOT_MADE(made, gb_import("gboost", NULL, 0, &made, &err), GB_ERROR_FORMAT, "");
    FAILS(gb_fit(m, x, 0, COLS, y, &err), GB_ERROR_DATA, "row");
    FAILS(gb_fit(m, x, ROWS, 0, y, &err), GB_ERROR_ARGUMENT, "cols");
    OK(gb_predict(m, NULL, 0, COLS, NULL, 0, &err));
    OK(gb_predict_proba(m, x, 0, COLS, out, 0, &err));
}

static void wrong_columns(void) {
    for (size_t cols = COLS - 1; cols <= COLS + 1; cols += 2) {
        gb_data *other = dense(x, 2, cols, y);
        for (size_t rows = 0; rows <= 2; rows++) {
            FAILS(gb_predict(m, x, rows, cols, out, ROOM, &err), GB_ERROR_DATA, "3");
            FAILS(gb_predict_proba(m, x, rows, cols, out, ROOM, &err), GB_ERROR_DATA, "3");
        }
        for (gb_output kind = GB_OUTPUT_VALUE; kind <= GB_OUTPUT_SHAP; kind++) {
            FAILS(gb_predict_data(m, other, kind, 0, out, ROOM, &err), GB_ERROR_DATA, "3");
            FAILS(gb_predict_row(m, x, GB_F64, cols, NULL, kind, out, ROOM, &err), GB_ERROR_DATA,
                  "3");
        }
        FAILS(gb_predict_staged(m, other, GB_OUTPUT_RAW, out, ROOM, &err), GB_ERROR_DATA, "3");
        FAILS(gb_fit_data(m, d, other, &err), GB_ERROR_DATA, "3");
        gb_data_free(other);
    }
}

static void bad_labels_and_weights(void) {
    const double not_finite[] = {NAN, INFINITY, -INFINITY};
    double values[ROWS] = {0};
    gb_data *bare = dense(x, ROWS, COLS, NULL);
    FAILS(gb_fit(m, x, ROWS, COLS, values, &err), GB_ERROR_DATA, "class");
    FAILS(gb_fit_data(m, bare, NULL, &err), GB_ERROR_DATA, "label");
    FAILS(gb_fit_data(m, d, bare, &err), GB_ERROR_DATA, "label");
    OK(gb_data_set(bare, "label", y, ROWS, &err));
    OK(gb_data_set(bare, "weight", values, ROWS, &err));
    FAILS(gb_fit_data(m, bare, NULL, &err), GB_ERROR_DATA, "weight");
    values[17] = -1;
    FAILS(gb_data_set(bare, "weight", values, ROWS, &err), GB_ERROR_DATA, "17");
    for (size_t i = 0; i < COUNT(not_finite); i++) {
        values[17] = not_finite[i];
        FAILS(gb_fit(m, x, ROWS, COLS, values, &err), GB_ERROR_DATA, "17");
    }
    gb_data_free(bare);
}

static void bad_parameters(void) {
    const char *const cases[][2] = {
        {"max_depth=5 learning_rate=-1", "learning_rate"}, {"n_estimator=5", "n_estimators"},
        {"loss=hubris", "hubris"}, {"subsample=0.5 subsample=0.6", "subsample"},
        {"max_depth=2 stray", "stray"}};
    gb_model *made;
    gb_buffer *b;
    for (size_t i = 0; i < COUNT(cases); i++) {
        NOT_MADE(made, gb_create(cases[i][0], &made, &err), GB_ERROR_PARAMETER, cases[i][1]);
        FAILS(gb_set_params(m, cases[i][0], &err), GB_ERROR_PARAMETER, cases[i][1]);
    }
    FAILS(gb_set_params(m, "loss=\xff", &err), GB_ERROR_ARGUMENT, "UTF-8");
    NOT_MADE(b, gb_get_params(m, "max_dept", &b, &err), GB_ERROR_PARAMETER, "max_depth");
}

static void unknown_names_and_constants(void) {
    gb_model *made, *regressor = fitted("n_estimators=2", x, ROWS, COLS, y);
    gb_buffer *b;
    size_t len;
    FAILS(gb_get(m, "colour", out, ROOM, &len, &err), GB_ERROR_ARGUMENT, "colour");
    NOT_MADE(b, gb_get_text(m, "colour", &b, &err), GB_ERROR_ARGUMENT, "feature_names");
    NOT_MADE(b, gb_get_levels(m, COLS, &b, &err), GB_ERROR_ARGUMENT, "3 features");
    FAILS(gb_level_code(m, 0, "a", out, &err), GB_ERROR_ARGUMENT, "not categorical");
    NOT_MADE(b, gb_export(m, "pickle", NULL, &b, &err), GB_ERROR_ARGUMENT, "pickle");
    NOT_MADE(made, gb_import("pickle", x, 8, &made, &err), GB_ERROR_ARGUMENT, "pickle");
    for (int32_t bad = -1; bad <= 99; bad += 100) {
        FAILS(gb_output_width(m, bad, 0, &len, &err), GB_ERROR_ARGUMENT, "kind");
        FAILS(gb_predict_data(m, d, bad, 0, out, ROOM, &err), GB_ERROR_ARGUMENT, "kind");
        FAILS(gb_predict_staged(m, d, bad, out, ROOM, &err), GB_ERROR_ARGUMENT, "kind");
        FAILS(gb_predict_row(m, x, GB_F64, COLS, NULL, bad, out, 1, &err), GB_ERROR_ARGUMENT, "kind");
        FAILS(gb_predict_row(m, x, bad, COLS, NULL, 0, out, 1, &err), GB_ERROR_ARGUMENT, "dtype");
    }
    FAILS(gb_predict_staged(m, d, GB_OUTPUT_SHAP, out, 1, &err), GB_ERROR_ARGUMENT, "raw");
    FAILS(gb_output_width(m, GB_OUTPUT_LEAF, 4, &len, &err), GB_ERROR_ARGUMENT, "stages");
    FAILS(gb_predict_data(m, d, GB_OUTPUT_RAW, SIZE_MAX, out, ROOM, &err), GB_ERROR_ARGUMENT,
          "stages");
    FAILS(gb_predict_proba(regressor, x, ROWS, COLS, out, ROOM, &err), GB_ERROR_ARGUMENT,
          "regress");
    gb_free(regressor);
}

#define TOO_SHORT(call) FAILS(call, GB_ERROR_BUFFER, "out_len")

static void short_buffers(void) {
    size_t len = 99;
    for (size_t i = 0; i < ROOM; i++) out[i] = -7;
    TOO_SHORT(gb_predict(m, x, ROWS, COLS, out, ROWS - 1, &err));
    TOO_SHORT(gb_predict(m, x, 1, COLS, out, 0, &err));
    TOO_SHORT(gb_predict_proba(m, x, ROWS, COLS, out, 2 * ROWS - 1, &err));
    TOO_SHORT(gb_predict_proba(m, x, 1, COLS, out, 1, &err));
    TOO_SHORT(gb_predict_data(m, d, GB_OUTPUT_LEAF, 0, out, 3 * ROWS - 1, &err));
    TOO_SHORT(gb_predict_data(m, d, GB_OUTPUT_SHAP, 0, out, (COLS + 1) * ROWS - 1, &err));
    TOO_SHORT(gb_predict_staged(m, d, GB_OUTPUT_PROBABILITY, out, 3 * 2 * ROWS - 1, &err));
    TOO_SHORT(gb_predict_row(m, x, GB_F64, COLS, NULL, GB_OUTPUT_LEAF, out, 2, &err));
    TOO_SHORT(gb_get(m, "train_score", out, 2, &len, &err));
    for (size_t i = 0; i < ROOM; i++) CHECK(out[i] == -7);
    CHECK(len == 99);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    for (size_t i = 0; i < ROWS; i++) y[i] = y[i] > 1.5;
    m = fitted("loss=log_loss n_estimators=3", x, ROWS, COLS, y);
    d = dense(x, ROWS, COLS, y);
    OK(gb_create(NULL, &unfitted, &err));
    gb_buffer *before = exported(m, "gboost");

    each_refuses(unfitted, GB_ERROR_NOT_FITTED, "not fitted");
    null_pointers();
    impossible_sizes();
    wrong_columns();
    bad_labels_and_weights();
    bad_parameters();
    unknown_names_and_constants();
    short_buffers();

    /* The trees are as they were, and a refit shows that the parameters are too. */
    CHECK(exports_as(m, "gboost", before));
    OK(gb_fit_data(m, d, NULL, &err));
    CHECK(exports_as(m, "gboost", before));

    gb_buffer_free(before);
    gb_data_free(d);
    gb_free(unfitted);
    gb_free(m);
    return 0;
}
