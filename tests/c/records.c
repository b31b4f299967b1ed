/* Scoring straight from structs: layouts, gaps, lifetimes, threads and bad descriptions. */
#include "check.h"

#include <pthread.h>

typedef struct {
    const char *city;
    size_t city_len;
    char heating[4];
    int32_t area;
    float plot;
    uint8_t has_plot;
    int8_t roof;
    int64_t built;
} house;

#define AT(member) offsetof(house, member)

enum { ROWS = 120, FIELDS = 6 };
static const char *const CITIES[] = {"Oslo", "Bern", NULL, "Graz"};
static const char *const ROOFS[] = {"tile", "slate", "flat"};
static const int32_t UNKNOWN = -999;
static const int8_t NO_ROOF = -1;
static const gb_field LAYOUT[FIELDS] = {
    {.name = "built", .dtype = GB_I64 | GB_TIME | GB_DAYS, .offset = AT(built)},
    {.name = "city", .dtype = GB_STRING_VIEW, .offset = AT(city), .length_offset = AT(city_len)},
    {.name = "heating", .dtype = GB_FIXED_TEXT, .offset = AT(heating), .width = 4, .missing = "?"},
    {.name = "area", .dtype = GB_I32, .offset = AT(area), .missing = &UNKNOWN},
    {.name = "plot", .dtype = GB_F32 | GB_OPTIONAL, .offset = AT(plot), .flag_offset = AT(has_plot)},
    {.name = "roof", .dtype = GB_I8, .offset = AT(roof), .missing = &NO_ROOF, .levels = ROOFS,
     .levels_len = 3},
};
static house houses[ROWS];
static double price[ROWS], plots[ROWS], expected[ROWS];

static gb_data *table(void) {
    const char *const heatings[] = {"gas ", "wood", "?\0xx"};
    const house *h = houses;
    gb_data *d;
    for (int i = 0; i < ROWS; i++) {
        const char *city = CITIES[i % 4];
        houses[i] = (house){city, city ? strlen(city) : 9, "", i % 7 ? i : UNKNOWN, (float)(i % 11),
                            i % 5 > 0, (int8_t)(i / 3 % 4 - 1), 9000 + i * 37 % 100};
        memcpy(houses[i].heating, heatings[i % 3], 4);
        plots[i] = i % 5 ? i % 11 : NAN;
        price[i] = 1 + i % 4 + i % 3 + !(i % 7) + !(i % 5) + houses[i].roof + (i * 37 % 100 > 50) + 1;
    }
    OK(gb_data_table(ROWS, &d, &err));
    OK(gb_data_add_strings(d, "city", &h->city, sizeof *h, NULL, &err));
    OK(gb_data_add_fixed_text(d, "heating", h->heating, 4, sizeof *h, "?", &err));
    OK(gb_data_add_numbers(d, "area", &h->area, GB_I32, sizeof *h, &UNKNOWN, &err));
    OK(gb_data_add_numbers(d, "plot", plots, GB_F64, sizeof *plots, NULL, &err));
    OK(gb_data_add_coded(d, "roof", &h->roof, GB_I8, sizeof *h, &NO_ROOF, ROOFS, 3, 0, &err));
    OK(gb_data_add_numbers(d, "built", &h->built, LAYOUT[0].dtype, sizeof *h, NULL, &err));
    OK(gb_data_set(d, "label", price, ROWS, &err));
    return d;
}

static gb_model *fit(const char *params, const gb_data *d) {
    gb_model *m;
    OK(gb_create("n_estimators=12 max_depth=5 learning_rate=0.3", &m, &err));
    OK(gb_set_params(m, params, &err));
    OK(gb_fit_data(m, d, NULL, &err));
    return m;
}

static gb_record *described(const gb_model *m) {
    gb_record *r;
    OK(gb_record_create(m, LAYOUT, FIELDS, sizeof(house), &r, &err));
    return r;
}

static void agrees(const char *params, const gb_data *d, const double *offset, gb_output kind) {
    static double direct[ROWS * 49], tabled[ROWS * 49];
    size_t width;
    gb_model *m = fit(params, d);
    gb_record *r = described(m);
    OK(gb_output_width(m, kind, 0, &width, &err));
    OK(gb_predict_data(m, d, kind, 0, tabled, COUNT(tabled), &err));
    OK(gb_predict_records(r, houses, ROWS, offset, kind, direct, ROWS * width, &err));
    for (size_t i = 0; i < ROWS * width; i++) NEAR(direct[i], tabled[i], kind == GB_OUTPUT_SHAP ? 1e-12 : 0);
    FAILS(gb_predict_records(r, houses, ROWS, offset, kind, direct, ROWS * width - 1, &err),
          GB_ERROR_BUFFER, "out is too short");
    if (offset) FAILS(gb_predict_records(r, houses, 1, NULL, kind, direct, 1, &err), GB_ERROR_DATA, "offset");
    gb_record_free(r);
    gb_free(m);
}

static void *score_each(void *r) {
    for (size_t i = 0; i < ROWS; i++) {
        double out;
        OK(gb_predict_records(r, houses + i, 1, NULL, GB_OUTPUT_VALUE, &out, 1, &err));
        CHECK(out == expected[i]);
    }
    return NULL;
}

static void outlives_its_model(const gb_data *d) {
    pthread_t threads[3];
    gb_model *m = fit("", d);
    gb_record *r = described(m);
    OK(gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, expected, ROWS, &err));
    for (size_t i = 0; i < COUNT(threads); i++) CHECK(!pthread_create(threads + i, NULL, score_each, r));
    OK(gb_fit(m, price, ROWS, 1, price, &err));
    gb_free(m);
    for (size_t i = 0; i < COUNT(threads); i++) CHECK(!pthread_join(threads[i], NULL));
    score_each(r);
    gb_record_free(r);
}

static void refused(const gb_model *m, size_t at, gb_field field, gb_status status, const char *words) {
    gb_field fields[FIELDS];
    gb_record *r;
    memcpy(fields, LAYOUT, sizeof fields);
    fields[at] = field;
    FAILS(gb_record_create(m, fields, FIELDS, sizeof(house), &r, &err), status, words);
    CHECK(!r);
}

static void bad_descriptions(const gb_model *m) {
    const gb_status argument = GB_ERROR_ARGUMENT;
    gb_model *blank;
    gb_record *r;
    refused(m, 1, (gb_field){.name = "citty"}, GB_ERROR_DATA, "'city', which the data lacks; did you mean 'citty'");
    refused(m, 1, (gb_field){.name = "area"}, GB_ERROR_DATA, "both named 'area'");
    refused(m, 1, (gb_field){.name = NULL}, GB_ERROR_DATA, "name every column or none");
    refused(m, 1, (gb_field){.name = "city", .dtype = 99}, argument, "column 'city': dtype is 99");
    refused(m, 1, (gb_field){.name = "city", .offset = sizeof(house) - 7}, argument, "do not lie inside");
    refused(m, 1, (gb_field){.name = "city", .offset = SIZE_MAX}, argument, "do not lie inside");
    refused(m, 1, (gb_field){.name = "city", .dtype = GB_STRING_VIEW}, argument, "length_offset overlaps");
    refused(m, 1, (gb_field){.name = "city", .dtype = GB_STRING_VIEW, .length_offset = 99}, argument, "length_offset is 99");
    refused(m, 1, (gb_field){.name = "city", .dtype = GB_FIXED_TEXT}, argument, "width is 0");
    refused(m, 1, (gb_field){.name = "city", .dtype = GB_OPTIONAL, .flag_offset = 99}, argument, "flag_offset is 99");
    refused(m, 1, (gb_field){.name = "city", .dtype = GB_STRING, .levels = ROOFS}, argument, "text takes no levels");
    refused(m, 1, (gb_field){.name = "city", .levels_len = 2}, argument, "levels is NULL");
    FAILS(gb_record_create(m, NULL, 1, 8, &r, &err), argument, "fields is NULL");
    FAILS(gb_record_create(m, NULL, 0, 8, &r, &err), GB_ERROR_DATA, "has 0 columns");
    OK(gb_create("", &blank, &err));
    FAILS(gb_record_create(blank, LAYOUT, FIELDS, sizeof(house), &r, &err), GB_ERROR_NOT_FITTED, "");
    gb_free(blank);
    gb_record_free(NULL);
}

static void bad_values(const gb_model *m) {
    house h[2] = {houses[1], houses[1]};
    char packed[1 + sizeof *h];
    double out[2];
    gb_record *r = described(m);
    OK(gb_predict_records(r, NULL, 0, NULL, GB_OUTPUT_VALUE, NULL, 0, &err));
    FAILS(gb_predict_records(r, NULL, 1, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_ARGUMENT, "records is NULL");
    FAILS(gb_predict_records(r, h, SIZE_MAX, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_ARGUMENT, "overflow");
    FAILS(gb_predict_records(NULL, h, 1, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_ARGUMENT, "r is NULL");
    /* A view ends at its length, and a struct needs no alignment. */
    h[1].city = "Berne";
    memcpy(packed + 1, h + 1, sizeof *h);
    OK(gb_predict_records(r, packed + 1, 1, NULL, GB_OUTPUT_VALUE, out, 1, &err));
    CHECK(out[0] == expected[1]);
    h[1].city = "B\xe9rn";
    FAILS(gb_predict_records(r, h, 2, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_DATA, "column 'city': row 1 is not UTF-8");
    h[1].city = "B\0rn";
    FAILS(gb_predict_records(r, h, 2, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_DATA, "row 1 has a NUL");
    h[1].city_len = SIZE_MAX;
    FAILS(gb_predict_records(r, h, 2, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_DATA, "overflows");
    h[0].roof = 3;
    FAILS(gb_predict_records(r, h, 2, NULL, GB_OUTPUT_VALUE, out, 2, &err), GB_ERROR_DATA, "column 'roof': row 0 has code 3");
    gb_record_free(r);
}

int main(void) {
    gb_data *d = table();
    gb_model *m = fit("", d);
    outlives_its_model(d);
    bad_descriptions(m);
    bad_values(m);
    agrees("derived_features=2", d, NULL, GB_OUTPUT_VALUE);
    agrees("", d, NULL, GB_OUTPUT_SHAP);
    agrees("loss=log_loss n_estimators=2", d, NULL, GB_OUTPUT_PROBABILITY);
    agrees("loss=quantile alpha=[0.1,0.9]", d, NULL, GB_OUTPUT_LEAF);
    OK(gb_data_set(d, "offset", expected, ROWS, &err));
    agrees("", d, expected, GB_OUTPUT_RAW);
    gb_free(m);
    gb_data_free(d);
    return 0;
}
