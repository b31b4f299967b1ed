/* gb_data_read: a file to fit, one to score, and those that cannot be read. */
#include "check.h"

static const char *saved(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

static void fits_and_scores(void) {
    gb_data *train, *test;
    gb_model *m;
    double out[2];
    size_t rows, cols;
    OK(gb_create("loss=log_loss", &m, &err));
    saved("read_train.csv", "id;post;sold\r\n1;01234;no\r\n2;1234;yes\r\n");
    OK(gb_data_read("read_train.csv", "label=sold ignore=id", m, &train, &err));
    OK(gb_fit_data(m, train, NULL, &err));
    OK(gb_data_read(saved("read_test.csv", "note,post\na,1234\nb,01234"), NULL, m, &test, &err));
    OK(gb_data_shape(test, &rows, &cols, &err));
    CHECK(rows == 2 && cols == 1);
    OK(gb_predict_data(m, test, GB_OUTPUT_VALUE, 0, out, 2, &err));
    CHECK(out[0] == 1 && out[1] == 0);
    gb_data_free(test);
    gb_data_free(train);
    gb_free(m);
}

static void refuses(void) {
    gb_data *d;
    FAILS(gb_data_read(NULL, "", NULL, &d, &err), GB_ERROR_ARGUMENT, "path");
    FAILS(gb_data_read("absent.csv", "", NULL, &d, &err), GB_ERROR_IO, "absent.csv");
    FAILS(gb_data_read(".", "", NULL, &d, &err), GB_ERROR_IO, "directory");
    saved("read_bad.csv", "x,y\n1,2\n3\n");
    FAILS(gb_data_read("read_bad.csv", "sepp=tab", NULL, &d, &err), GB_ERROR_PARAMETER, "'sep'");
    FAILS(gb_data_read("read_bad.csv", "label=y", NULL, &d, &err), GB_ERROR_DATA, "line 3");
    CHECK(d == NULL);
}

int main(void) {
    fits_and_scores();
    refuses();
    return 0;
}
