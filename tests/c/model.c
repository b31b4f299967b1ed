/* The calls on a model, used rightly. */
#include "check.h"

enum { ROWS = 60, COLS = 3, STAGES = 4, CLASSES = 3 };
static double x[ROWS * COLS], y[ROWS], labels[ROWS];

/* Whether a buffer, which this frees, holds exactly the bytes of a literal. */
#define HOLDS(buffer, literal) holds(buffer, literal, sizeof literal - 1)
static int holds(gb_buffer *b, const char *bytes, size_t len) {
    int same = gb_buffer_len(b) == len && !memcmp(gb_buffer_data(b), bytes, len + 1);
    gb_buffer_free(b);
    return same;
}

static gb_buffer *parameter(const gb_model *m, const char *name) {
    gb_buffer *b;
    OK(gb_get_params(m, name, &b, &err));
    return b;
}

static gb_buffer *text(const gb_model *m, const char *name) {
    gb_buffer *b;
    OK(gb_get_text(m, name, &b, &err));
    return b;
}

static size_t length(const gb_model *m, const char *name) {
    size_t len;
    OK(gb_get(m, name, NULL, 0, &len, &err));
    return len;
}

static void a_worked_example(void) {
    const double steps[] = {1, 2, 3, 4, 5}, heights[] = {0, 0, 2, 2, 4};
    const double expected[] = {-1. / 3, -1. / 3, 7. / 3, 7. / 3, 4};
    double out[6] = {[5] = -7};
    gb_model *m =
        fitted("n_estimators=2 max_depth=1 learning_rate=1 init=zero", steps, 5, 1, heights);
    OK(gb_predict(m, steps, 5, 1, out, COUNT(out), &err));
    for (size_t i = 0; i < 5; i++) NEAR(out[i], expected[i], 1e-9);
    CHECK(out[5] == -7);
    CHECK(fact(m, "n_features") == 1 && fact(m, "n_stages") == 2 && fact(m, "n_outputs") == 1);
    CHECK(fact(m, "n_trees_per_stage") == 1);
    CHECK(fact(m, "start") == 0 && fact(m, "needs_offset") == 0 && fact(m, "is_categorical") == 0);
    CHECK(length(m, "classes") == 0 && length(m, "oob_scores") == 0);
    CHECK(HOLDS(text(m, "loss"), "squared_error\0") && HOLDS(text(m, "feature_names"), ""));
    gb_free(m);
}

static void every_path_gives_the_same_bits(void) {
    const size_t widths[] = {1, CLASSES, CLASSES, STAGES * CLASSES, CLASSES * (COLS + 1)};
    static double all[ROWS * STAGES * CLASSES], other[COUNT(all)];
    gb_model *m = fitted("loss=log_loss n_estimators=4", x, ROWS, COLS, labels);
    gb_data *d = dense(x, ROWS, COLS, NULL);
    for (gb_output kind = GB_OUTPUT_VALUE; kind <= GB_OUTPUT_SHAP; kind++) {
        size_t width;
        OK(gb_output_width(m, kind, 0, &width, &err));
        CHECK(width == widths[kind]);
        size_t block = ROWS * width;
        OK(gb_predict_data(m, d, kind, 0, all, block, &err));
        for (size_t i = 0; i < ROWS; i++)
            OK(gb_predict_row(m, x + i * COLS, GB_F64, COLS, NULL, kind, other + i * width, width,
                              &err));
        for (size_t i = 0; i < block; i++) NEAR(all[i], other[i], kind == GB_OUTPUT_SHAP ? 1e-12 : 0);
        if (kind <= GB_OUTPUT_PROBABILITY) {
            OK((kind ? gb_predict_proba : gb_predict)(m, x, ROWS, COLS, other, block, &err));
            CHECK(!memcmp(all, other, block * sizeof *all));
        }
        if (kind > GB_OUTPUT_RAW) continue;
        OK(gb_predict_staged(m, d, kind, all, STAGES * block, &err));
        for (size_t stage = 0; stage < STAGES; stage++) {
            OK(gb_predict_data(m, d, kind, stage + 1, other, block, &err));
            CHECK(!memcmp(all + stage * block, other, block * sizeof *all));
        }
    }
    OK(gb_get(m, "classes", all, CLASSES, NULL, &err));
    CHECK(all[0] == -3 && all[1] == 7 && all[2] == 17);
    gb_data_free(d);
    gb_free(m);
}

/* The row starts at an odd address. */
#define ROW_OF(type, dtype, value)                                                            \
    do {                                                                                      \
        const type row[] = {value};                                                           \
        _Alignas(8) char bytes[1 + sizeof row];                                               \
        double out;                                                                           \
        memcpy(bytes + 1, row, sizeof row);                                                   \
        OK(gb_predict_row(m, bytes + 1, dtype, 1, NULL, GB_OUTPUT_VALUE, &out, 1, &err));     \
        NEAR(out, (value > 0) + (value > 100), 1e-9);                                         \
    } while (0)

static void a_row_of_each_type(void) {
    const double steps[] = {-5, 5, 200}, heights[] = {0, 1, 2};
    gb_model *m = fitted("n_estimators=1 learning_rate=1", steps, 3, 1, heights);
    ROW_OF(double, GB_F64, 5);
    ROW_OF(float, GB_F32, 5);
    ROW_OF(int8_t, GB_I8, -5);
    ROW_OF(int16_t, GB_I16, -5);
    ROW_OF(int32_t, GB_I32, -5);
    ROW_OF(int64_t, GB_I64, -5);
    ROW_OF(uint8_t, GB_U8, UINT8_MAX);
    ROW_OF(uint16_t, GB_U16, UINT16_MAX);
    ROW_OF(uint32_t, GB_U32, UINT32_MAX);
    ROW_OF(uint64_t, GB_U64, UINT64_MAX);
    gb_free(m);
}

static void offsets_must_not_be_forgotten(void) {
    double offsets[ROWS] = {0}, rate, doubled, zero = 0, log_two = log(2);
    gb_model *m;
    gb_data *d = dense(x, ROWS, COLS, y);
    offsets[0] = 1;
    OK(gb_data_set(d, "offset", offsets, ROWS, &err));
    OK(gb_create("loss=poisson n_estimators=2", &m, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    CHECK(fact(m, "needs_offset") == 1);
    FAILS(gb_predict(m, x, 1, COLS, &rate, 1, &err), GB_ERROR_DATA, "offset");
    FAILS(gb_predict(m, x, ROWS, COLS, offsets, ROWS, &err), GB_ERROR_DATA, "offset");
    OK(gb_predict_row(m, x, GB_F64, COLS, &zero, GB_OUTPUT_VALUE, &rate, 1, &err));
    OK(gb_predict_row(m, x, GB_F64, COLS, &log_two, GB_OUTPUT_VALUE, &doubled, 1, &err));
    NEAR(doubled, 2 * rate, 1e-12);
    gb_data_free(d);
    gb_free(m);
}

static void saved_parameters_are_those_of_the_fit(void) {
    gb_model *m = fitted("max_depth=2 n_estimators=3 n_jobs=1 warm_start=true", x, ROWS, COLS, y);
    gb_model *loaded, *again;
    gb_buffer *before = exported(m, "gboost");
    OK(gb_set_params(m, "max_depth=5 loss=huber", &err));
    CHECK(HOLDS(parameter(m, "max_depth"), "5") && HOLDS(parameter(m, "n_estimators"), "3"));
    CHECK(exports_as(m, "gboost", before));

    OK(gb_import("gboost", gb_buffer_data(before), gb_buffer_len(before), &loaded, &err));
    CHECK(HOLDS(parameter(loaded, "max_depth"), "2") && HOLDS(parameter(loaded, "n_jobs"), "-1"));
    CHECK(HOLDS(parameter(loaded, "warm_start"), "false"));

    /* Either string makes the same fit again. */
    gb_buffer *strings[] = {text(m, "fitted_params"), parameter(loaded, NULL)};
    for (size_t i = 0; i < COUNT(strings); i++) {
        double expected[ROWS], got[ROWS];
        again = fitted((const char *)gb_buffer_data(strings[i]), x, ROWS, COLS, y);
        OK(gb_predict(m, x, ROWS, COLS, expected, ROWS, &err));
        OK(gb_predict(again, x, ROWS, COLS, got, ROWS, &err));
        CHECK(!memcmp(expected, got, sizeof got));
        gb_buffer_free(strings[i]);
        gb_free(again);
    }
    gb_buffer_free(before);
    gb_free(loaded);
    gb_free(m);
}

static void a_clone_goes_its_own_way(void) {
    gb_model *m = fitted("n_estimators=3 warm_start=true", x, ROWS, COLS, y), *clone;
    OK(gb_clone(m, &clone, &err));
    FAILS(gb_fit(clone, x, ROWS, COLS, y, &err), GB_ERROR_PARAMETER, "n_estimators");
    OK(gb_set_params(clone, "n_estimators=5", &err));
    OK(gb_fit(clone, x, ROWS, COLS, y, &err));
    CHECK(fact(m, "n_stages") == 3 && HOLDS(parameter(m, "n_estimators"), "3"));
    gb_free(m);
    CHECK(fact(clone, "n_stages") == 5);
    OK(gb_set_params(clone, "n_estimators=2 warm_start=false", &err));
    OK(gb_fit(clone, x, ROWS, COLS, y, &err));
    CHECK(fact(clone, "n_stages") == 2);
    gb_free(clone);
}

static void names_and_levels_survive_a_save(void) {
    const char *const towns[] = {"Oslo", "北京", "Lima", "Oslo", "北京", "Lima"};
    const char *const classes[] = {"no", "yes"};
    const int64_t ids[] = {-3, -3, -3, INT64_MAX, INT64_MAX, INT64_MAX};
    const double bought[] = {0, 1, 0, 0, 1, 0};
    double row[] = {0, -3}, label;
    gb_data *d;
    gb_model *original, *m;
    gb_buffer *b;
    OK(gb_data_table(6, &d, &err));
    OK(gb_data_add_strings(d, "town", towns, sizeof *towns, NULL, &err));
    OK(gb_data_add_numbers(d, "id", ids, GB_I64, sizeof *ids, NULL, &err));
    OK(gb_data_set(d, "label", bought, 6, &err));
    OK(gb_data_set_names(d, "class_names", classes, 2, &err));
    OK(gb_create("loss=log_loss n_estimators=20 categorical_features=[1]", &original, &err));
    OK(gb_fit_data(original, d, NULL, &err));
    gb_data_free(d);
    b = exported(original, "gboost");
    gb_free(original);
    OK(gb_import("gboost", gb_buffer_data(b), gb_buffer_len(b), &m, &err));
    gb_buffer_free(b);

    CHECK(HOLDS(text(m, "feature_names"), "town\0id\0") && HOLDS(text(m, "class_names"), "no\0yes\0"));
    CHECK(HOLDS(text(m, "feature_kinds"), "names\0ids\0"));
    OK(gb_get_levels(m, 0, &b, &err));
    CHECK(HOLDS(b, "Lima\0Oslo\0北京\0"));
    OK(gb_get_levels(m, 1, &b, &err));
    CHECK(HOLDS(b, "-3\0" "9223372036854775807\0"));
    for (size_t i = 0; i < 3; i++) {
        OK(gb_level_code(m, 0, towns[i], &row[0], &err));
        OK(gb_predict(m, row, 1, 2, &label, 1, &err));
        CHECK(label == bought[i]);
    }
    OK(gb_level_code(m, 0, "Atlantis", &row[0], &err));
    CHECK(isnan(row[0]));
    row[0] = 0;
    OK(gb_level_code(m, 0, NULL, &row[0], &err));
    CHECK(isnan(row[0]));
    gb_free(m);
}

static void a_loss_and_its_parameters_are_told_before_a_fit(void) {
    gb_model *m;
    double slope;
    OK(gb_create("loss=exponential preset=auto max_depth=none class_weight={no: 2}", &m, &err));
    CHECK(HOLDS(text(m, "task"), "classification\0") && HOLDS(text(m, "link"), "logit\0"));
    OK(gb_get(m, "link_slope", &slope, 1, NULL, &err));
    CHECK(slope == 2);
    CHECK(HOLDS(text(m, "param_values"), "loss\0text\0exponential\0max_depth\0none\0None\0"
                "class_weight\0dict\0{\"no\": 2.0}\0preset\0text\0auto\0"));
    CHECK(HOLDS(text(m, "param_values:n_estimators"), "n_estimators\0int\0" "100\0"));
    OK(gb_set_params(m, "loss=gamma", &err));
    CHECK(HOLDS(text(m, "task"), "regression\0") && HOLDS(text(m, "link"), "log\0"));
    CHECK(length(m, "link_slope") == 0);
    gb_free(m);
}

int main(void) {
    int major, minor, patch;
    CHECK(sscanf(gb_version(), "%d.%d.%d", &major, &minor, &patch) == 3);
    make_table(x, y, ROWS, COLS);
    for (size_t i = 0; i < ROWS; i++) labels[i] = 10 * floor(y[i]) - 3;
    a_worked_example();
    a_loss_and_its_parameters_are_told_before_a_fit();
    every_path_gives_the_same_bits();
    a_row_of_each_type();
    offsets_must_not_be_forgotten();
    saved_parameters_are_those_of_the_fit();
    a_clone_goes_its_own_way();
    names_and_levels_survive_a_save();
    return 0;
}
