/* Saving and loading, damaged files, and paths that lead nowhere. */
#include "files.h"

static void round_trip(const gb_model *m, const gb_buffer *bytes) {
    double before[ROWS], after[ROWS];
    gb_model *loaded;
    OK(gb_save(m, "model.gboost", &err));
    file_holds("model.gboost", bytes);
    OK(gb_load("model.gboost", &loaded, &err));
    OK(gb_predict(m, x, ROWS, COLS, before, ROWS, &err));
    OK(gb_predict(loaded, x, ROWS, COLS, after, ROWS, &err));
    CHECK(!memcmp(before, after, sizeof before) && exports_as(loaded, "gboost", bytes));
    gb_free(loaded);
    CHECK(remove("model.gboost") == 0);
}

static void damage_is_refused(const gb_buffer *whole) {
    size_t len = gb_buffer_len(whole);
    uint8_t *bytes = memcpy(malloc(len + 1), gb_buffer_data(whole), len + 1);
    gb_model *m;
    for (size_t cut = 0; cut <= len + 1; cut++) {
        if (cut == len) continue;
        write_file("damaged", bytes, cut);
        FAILS(gb_load("damaged", &m, &err), GB_ERROR_FORMAT, "damaged");
    }
    for (size_t bit = 0; bit < 8 * len; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        FAILS(gb_import("gboost", bytes, len, &m, &err), GB_ERROR_FORMAT, "");
        CHECK(m == NULL && err.message[0]);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    OK(gb_import("gboost", bytes, len, &m, &err));
    gb_free(m);
    free(bytes);
    CHECK(remove("damaged") == 0);
    FAILS(gb_load("absent", &m, &err), GB_ERROR_IO, "absent");
    FAILS(gb_load(".", &m, &err), GB_ERROR_IO, "directory");
}

static void tests(const gb_model *m, const gb_buffer *bytes) {
    round_trip(m, bytes);
    damage_is_refused(bytes);
    FAILS(gb_save(m, "no/such/folder", &err), GB_ERROR_IO, "no/such/folder");
    FAILS(gb_save(m, ".", &err), GB_ERROR_IO, "");
    FAILS(gb_save(m, "", &err), GB_ERROR_IO, "");
}

int main(void) { return in_a_new_folder(tests); }
