/* Usage: run PARAMS TABLE... Fits or scores each table, as test_kinds.py says. */
#include <gboost.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 300, MOST_COLUMNS = 16, MOST_LEVELS = 16, MISSING = 127 };

typedef union cell {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    const char *text;
} cell;

static const struct {
    const char *name;
    gb_dtype dtype;
} words[] = {
    {"int8", GB_I8},         {"int16", GB_I16},       {"int32", GB_I32},
    {"int64", GB_I64},       {"uint8", GB_U8},        {"uint16", GB_U16},
    {"uint32", GB_U32},      {"uint64", GB_U64},      {"float32", GB_F32},
    {"float64", GB_F64},     {"bool", GB_U8},         {"coded", GB_I16},
    {"ns", GB_NANOSECONDS},  {"us", GB_MICROSECONDS}, {"ms", GB_MILLISECONDS},
    {"s", GB_SECONDS},       {"m", GB_MINUTES},       {"h", GB_HOURS},
    {"D", GB_DAYS},          {"W", GB_WEEKS},         {"ordered", GB_I8 | GB_ORDERED},
    {"time", GB_I64 | GB_TIME},                       {"duration", GB_I64 | GB_DURATION},
};

static gb_dtype meaning(const char *word) {
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcmp(words[i].name, word) == 0) return words[i].dtype;
    return 0;
}

static cell number(gb_dtype dtype, long long whole, double real) {
    switch (dtype & 0xff) {
    case GB_I8: case GB_U8: return (cell){.i8 = (int8_t)whole};
    case GB_I16: case GB_U16: return (cell){.i16 = (int16_t)whole};
    case GB_I32: case GB_U32: return (cell){.i32 = (int32_t)whole};
    case GB_F32: return (cell){.f32 = (float)real};
    case GB_F64: return (cell){.f64 = real};
    default: return (cell){.i64 = whole};
    }
}

static const char *next(void) {
    return strtok(NULL, "\t\n");
}

/* Adds the column that a line describes, which borrows `cells`, to a table that it may create. */
static gb_status add_line(char *line, cell *cells, gb_data **d, int *is_labelled, gb_error *err) {
    const char *name = strtok(line, "\t"), *type = next(), *unit = next(), *levels[MOST_LEVELS];
    size_t count = strtoul(next(), NULL, 10), rows = strtoul(next(), NULL, 10);
    int is_text = strcmp(type, "text") == 0;
    gb_dtype dtype = meaning(type) | meaning(unit);
    cell missing = number(dtype, MISSING, MISSING);
    /* A count of some unit can be any small number. */
    if (dtype & (GB_TIME | GB_DURATION)) missing.i64 = INT64_MIN;
    for (size_t i = 0; i < count; i++) levels[i] = next();
    for (size_t row = 0; row < rows; row++) {
        const char *text = next();
        long long whole = strtoll(text, NULL, 10);
        for (size_t i = 0; i < count; i++)
            if (strcmp(levels[i], text) == 0) whole = (long long)i + 1;
        if (is_text) cells[row].text = text;
        else cells[row] = strcmp(text, "NA") ? number(dtype, whole, strtod(text, NULL)) : missing;
    }
    gb_status status = *d ? GB_OK : gb_data_table(rows, d, err);
    if (status) return status;
    *is_labelled = strcmp(name, "y") == 0;
    if (*is_labelled) return gb_data_set(*d, "label", &cells->f64, rows, err);
    if (is_text) return gb_data_add_strings(*d, name, &cells->text, sizeof *cells, "NA", err);
    if (!count) return gb_data_add_numbers(*d, name, cells, dtype, sizeof *cells, &missing, err);
    return gb_data_add_coded(*d, name, cells, dtype, sizeof *cells, &missing, levels, count, 1, err);
}

static gb_status run(gb_model *m, FILE *file, const char *name, gb_error *err) {
    static char line[64 * MOST_ROWS];
    static cell cells[MOST_COLUMNS][MOST_ROWS];
    static double out[MOST_ROWS];
    gb_data *d = NULL;
    gb_status status = GB_OK;
    int is_labelled = 0;
    size_t rows = 0;
    for (size_t i = 0; !status && i < MOST_COLUMNS && fgets(line, sizeof line, file); i++)
        status = add_line(line, cells[i], &d, &is_labelled, err);
    if (!status) status = gb_data_shape(d, &rows, NULL, err);
    if (!status)
        status = is_labelled ? gb_fit_data(m, d, NULL, err)
                             : gb_predict_data(m, d, GB_OUTPUT_VALUE, 0, out, MOST_ROWS, err);
    gb_data_free(d);
    snprintf(line, sizeof line, "%s.gboost", name);
    if (!status && is_labelled) status = gb_save(m, line, err);
    if (status) return status;
    for (size_t i = 0; !is_labelled && i < rows * sizeof *out; i++)
        printf("%02x", ((const unsigned char *)out)[i]);
    puts(is_labelled ? "fitted" : "");
    return GB_OK;
}

int main(int argc, char **argv) {
    gb_model *m;
    gb_error err;
    if (argc < 2 || gb_create(argv[1], &m, &err)) return 1;
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file) return 1;
        gb_status status = run(m, file, argv[i], &err);
        if (status) printf("%s: %s\n", status == GB_ERROR_DATA ? "error" : "failure", err.message);
        fclose(file);
    }
    gb_free(m);
    return 0;
}
