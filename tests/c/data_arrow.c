/* Arrow streams, built by hand: each type must fit the model that the plain calls fit. */
#include "arrow.h"
#include "check.h"

enum { ROWS = 6 };
static const double labels[ROWS] = {1, 2, 4, 8, 16, 32};
/* Most columns below have 7 values from bit 0, of which the fourth is null, and skip the first. */
static const uint8_t validity[] = {0x77};

static gb_model *fit_and_free(gb_data *d) {
    gb_model *m;
    OK(gb_data_set(d, "label", labels, ROWS, &err));
    OK(gb_create("n_estimators=3 max_depth=5", &m, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    gb_data_free(d);
    return m;
}

static gb_data *read_stream(struct arrow_source *source) {
    gb_data *d;
    OK(gb_data_arrow(arrow_open(source), &d, &err));
    CHECK(!source->stream.release);
    return d;
}

static gb_data *numbers(const double *values, gb_dtype meaning) {
    gb_data *d;
    OK(gb_data_table(ROWS, &d, &err));
    OK(gb_data_add_numbers(d, "x", values, GB_F64 | meaning, 8, NULL, &err));
    return d;
}

static gb_data *strings(const char *const *values) {
    gb_data *d;
    OK(gb_data_table(ROWS, &d, &err));
    OK(gb_data_add_strings(d, "x", values, sizeof *values, NULL, &err));
    return d;
}

static void same_fit(struct arrow_source *source, gb_data *plain) {
    gb_model *expected = fit_and_free(plain), *found = fit_and_free(read_stream(source));
    gb_buffer *json = exported(expected, "json");
    check(exports_as(found, "json", json), __FILE__, __LINE__, source->fields[0]->format);
    CHECK(source->unreleased == 0);
    gb_buffer_free(json);
    gb_free(found);
    gb_free(expected);
}

/* The six rows after the first, as batches of 4, 0 and 2. */
static void in_chunks(struct ArrowSchema field, struct ArrowArray array, gb_data *plain) {
    struct ArrowArray chunks[] = {array, array, array};
    chunks[0].offset = 1, chunks[0].length = 4;
    chunks[1].length = 0, chunks[1].buffers = NULL;
    chunks[2].offset = 5, chunks[2].length = 2;
    struct arrow_source source = arrow_table(&field, 1, chunks, 3);
    same_fit(&source, plain);
}

static void fixed(const char *format, const void *values, const double *plain, gb_dtype meaning) {
    const void *buffers[] = {validity, values};
    in_chunks(arrow_field("x", format), arrow_array(7, 2, buffers), numbers(plain, meaning));
}

#define VALUES(type, scale) \
    (const type[]){99, 3 * (scale), 1 * (scale), 99, 7 * (scale), 0, 5 * (scale)}

static void numbers_and_times(void) {
    const double plain[] = {3, 1, NAN, 7, 0, 5}, negated[] = {-3, -1, NAN, -7, 0, -5};
    fixed("c", VALUES(int8_t, -1), negated, 0);
    fixed("C", VALUES(uint8_t, 1), plain, 0);
    fixed("s", VALUES(int16_t, -1), negated, 0);
    fixed("S", VALUES(uint16_t, 1), plain, 0);
    fixed("i", VALUES(int32_t, -1), negated, 0);
    fixed("I", VALUES(uint32_t, 1), plain, 0);
    fixed("l", VALUES(int64_t, -1), negated, 0);
    fixed("L", VALUES(uint64_t, 1), plain, 0);
    fixed("f", VALUES(float, 1), plain, 0);
    fixed("g", VALUES(double, 1), plain, 0);
    fixed("e", (const uint16_t[]){0, 0x4200, 0xbc00, 0, 0x7e00, 1, 0x7bff},
          (const double[]){3, -1, NAN, NAN, 0x1p-24, 65504}, 0);
    fixed("b", (const uint8_t[]){0x5a}, (const double[]){1, 0, NAN, 1, 0, 1}, 0);
    fixed("d:9,2,32", VALUES(int32_t, -10), (const double[]){-0.3, -0.1, NAN, -0.7, 0, -0.5}, 0);
    fixed("d:18,-1,64", VALUES(int64_t, 1), (const double[]){30, 10, NAN, 70, 0, 50}, 0);
    __extension__ typedef __int128 wide;
    fixed("d:38,18", VALUES(wide, -1000000000000000000), negated, 0);

    const int64_t day = 86400;
    fixed("tdD", VALUES(int32_t, -1), negated, GB_TIME | GB_DAYS);
    fixed("tdm", VALUES(int64_t, day * 1000), plain, GB_TIME | GB_DAYS);
    fixed("tss:", VALUES(int64_t, 60), plain, GB_TIME | GB_MINUTES);
    fixed("tsm:UTC", VALUES(int64_t, 3600000), plain, GB_TIME | GB_HOURS);
    fixed("tsu:Europe/Oslo", VALUES(int64_t, 1000), plain, GB_TIME | GB_MILLISECONDS);
    fixed("tsn:+05:30", VALUES(int64_t, day * 7000000000), plain, GB_TIME | GB_WEEKS);
    fixed("tts", VALUES(int32_t, 1), plain, GB_DURATION | GB_SECONDS);
    fixed("ttm", VALUES(int32_t, 1), plain, GB_DURATION | GB_MILLISECONDS);
    fixed("ttn", VALUES(int64_t, 1000), plain, GB_DURATION | GB_MICROSECONDS);
    fixed("tDu", VALUES(int64_t, -1000), negated, GB_DURATION | GB_MILLISECONDS);

    const double nothing[] = {NAN, NAN, NAN, NAN, NAN, NAN};
    in_chunks(arrow_field("x", "n"), arrow_array(7, 0, NULL), numbers(nothing, 0));
}

static const char text[] = "??Oslo Bern??longer than twelveOslo";
static const int32_t offsets[] = {0, 2, 7, 11, 13, 31, 31, 35};
static const char *const towns[] = {"Oslo", "Bern", NULL, "longer than twelve", NULL, "Oslo"};

struct view {
    int32_t length;
    union {
        char text[12];
        struct {
            char prefix[4];
            int32_t buffer, offset;
        } far;
    };
};

static struct view views[] = {
    {-1, {""}}, {5, {"Oslo "}}, {4, {"Bern"}}, {-1, {""}}, {18, {.far = {{'l', 'o', 'n', 'g'}, 1, 13}}},
    {0, {""}},  {4, {"Oslo"}}};
static const int64_t view_sizes[] = {0, 35};
static const void *view_buffers[] = {validity, views, NULL, text, view_sizes};

static void texts(void) {
    const int64_t large[] = {0, 2, 7, 11, 13, 31, 31, 35};
    const void *narrow[] = {validity, offsets, text}, *wide[] = {validity, large, text};
    in_chunks(arrow_field("x", "u"), arrow_array(7, 3, narrow), strings(towns));
    in_chunks(arrow_field("x", "U"), arrow_array(7, 3, wide), strings(towns));
    in_chunks(arrow_field("x", "vu"), arrow_array(7, 5, view_buffers), strings(towns));
}

static void dictionaries(void) {
    struct ArrowSchema entries = arrow_field(NULL, "u"), field = arrow_field("x", "c");
    field.dictionary = &entries;
    /* The index under a null may be anything, and the entry at index 3 is itself null. */
    const int8_t indices[] = {99, 6, 2, 99, 4, 3, 1};
    const void *entry_buffers[] = {validity, offsets, text}, *buffers[] = {validity, indices};
    struct ArrowArray dictionary = arrow_array(7, 3, entry_buffers), array = arrow_array(7, 2, buffers);
    array.dictionary = &dictionary;
    in_chunks(field, array, strings(towns));

    /* Each batch has a dictionary of its own: m l, and then s m. */
    const void *sizes[] = {NULL, (const int32_t[]){0, 1, 2, 3}, "sml"};
    const void *some[] = {(const uint8_t[]){3}, (const int8_t[]){1, 0, -1}};
    struct ArrowArray own[] = {arrow_array(2, 3, sizes), arrow_array(2, 3, sizes)};
    struct ArrowArray chunks[] = {arrow_array(3, 2, some), arrow_array(3, 2, some)};
    own[0].offset = 1;
    chunks[0].dictionary = &own[0], chunks[1].dictionary = &own[1];
    struct arrow_source source = arrow_table(&field, 1, chunks, 2);
    same_fit(&source, strings((const char *[]){"l", "m", NULL, "m", "s", NULL}));

    gb_data *d;
    const double codes[] = {2, 1, NAN, 1, 0, NAN};
    field.flags = 1;
    OK(gb_data_table(ROWS, &d, &err));
    OK(gb_data_add_coded(d, "x", codes, GB_F64 | GB_ORDERED, 8, NULL,
                         (const char *[]){"s", "m", "l"}, 3, 0, &err));
    same_fit(&source, d);

    /* With m l and s l, nothing says whether s or m comes first. That matters only to a fit. */
    gb_model *m = fit_and_free(read_stream(&source));
    double out[ROWS];
    own[1].buffers = (const void *[]){NULL, (const int32_t[]){0, 1, 2}, "sl"};
    d = read_stream(&source);
    OK(gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, out, ROWS, &err));
    CHECK(out[3] == out[0] && out[4] != out[0]);
    OK(gb_data_set(d, "label", labels, ROWS, &err));
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "'x': its chunks do not settle one order");
    gb_data_free(d);
    gb_free(m);
}

static void rows_of_the_batch_itself(void) {
    struct ArrowSchema field = arrow_field("x", "i");
    const void *buffers[] = {(const uint8_t[]){0x7f}, (const int32_t[]){9, 9, 1, 2, 3, 4, 5, 6}};
    struct ArrowArray column = arrow_array(7, 2, buffers);
    column.offset = 1;
    struct arrow_source source = arrow_table(&field, 1, &column, 1);
    source.skipped = 1, source.validity = validity;
    same_fit(&source, numbers((const double[]){1, 2, NAN, 4, 5, NAN}, 0));
}

static void spare_columns_and_lifetimes(void) {
    const void *buffers[] = {NULL, labels};
    struct ArrowSchema fields[] = {arrow_field("tags", "+l"), arrow_field("", "g"), arrow_field("x", "g")};
    struct ArrowArray x = arrow_array(ROWS, 2, buffers), columns[] = {x, x, x};
    struct arrow_source source = arrow_table(fields, 3, columns, 1);
    gb_data *d = read_stream(&source), *train, *test;
    gb_model *m = fit_and_free(numbers(labels, 0));
    size_t rows, cols;
    double out[2], expected;
    OK(gb_data_shape(d, &rows, &cols, &err));
    CHECK(rows == ROWS && cols == 3);
    OK(gb_data_set(d, "label", labels, ROWS, &err));
    FAILS(gb_fit_data(m, d, NULL, &err), GB_ERROR_DATA, "column 'tags': its Arrow type '+l' is a list");
    OK(gb_data_fold(d, (const int32_t[]){1, 0, 1, 1, 1, 0}, ROWS, 0, &train, &test, &err));
    gb_data_free(d);
    gb_data_free(train);
    CHECK(source.unreleased == 1);
    OK(gb_predict_data(m, test, GB_OUTPUT_VALUE, 0, out, 2, &err));
    OK(gb_predict(m, &labels[5], 1, 1, &expected, 1, &err));
    CHECK(out[1] == expected && out[0] < expected);
    gb_data_free(test);
    CHECK(source.unreleased == 0);
    gb_free(m);
}

static void refused(struct arrow_source *source, gb_status status, const char *words) {
    gb_data *d;
    FAILS(gb_data_arrow(arrow_open(source), &d, &err), status, words);
    CHECK(!d && source->unreleased == 0);
}

static void bad_streams(void) {
    struct ArrowSchema field = arrow_field("x", "vu");
    struct ArrowArray column = arrow_array(2, 5, view_buffers);
    struct arrow_source source = arrow_table(&field, 1, &column, 1);
    gb_data *d;
    column.offset = 3;
    FAILS(gb_data_arrow(arrow_open(&source), NULL, &err), GB_ERROR_ARGUMENT, "out is NULL");
    FAILS(gb_data_arrow(&source.stream, &d, &err), GB_ERROR_ARGUMENT, "already been released");
    FAILS(gb_data_arrow(NULL, &d, &err), GB_ERROR_ARGUMENT, "stream is NULL");
    source.failure = "the disk is gone";
    refused(&source, GB_ERROR_DATA, "the disk is gone");
    source.failure = NULL, views[4].far.offset = 18;
    refused(&source, GB_ERROR_ARGUMENT, "column 'x': the Arrow data is malformed: a string view");
    field.format = "g", column.n_buffers = 1;
    refused(&source, GB_ERROR_ARGUMENT, "too few buffers");
    column.length = (int64_t)1 << 40;
    refused(&source, GB_ERROR_ARGUMENT, "the limit is");
    source.schema.format = "g";
    refused(&source, GB_ERROR_DATA, "expected a table's record batches");
}

int main(void) {
    numbers_and_times();
    texts();
    dictionaries();
    rows_of_the_batch_itself();
    spare_columns_and_lifetimes();
    bad_streams();
    return 0;
}
