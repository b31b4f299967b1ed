/* Scores rows.txt with model.gboost, from an array of structs, and prints the doubles' bytes. */
#include <gboost.h>
#include <stdio.h>

enum { MOST_ROWS = 1000, CLASSES = 3 };

static struct home {
    char town[32], roof[32];
    double area, rooms;
} homes[MOST_ROWS];
static double probabilities[MOST_ROWS * CLASSES];

int main(void) {
    FILE *file = fopen("rows.txt", "r");
    struct home *h = homes;
    if (!file) return 1;
    while (h < homes + MOST_ROWS &&
           fscanf(file, "%31s %31s %lf %lf", h->town, h->roof, &h->area, &h->rooms) == 4)
        h++;
    fclose(file);

    size_t rows = (size_t)(h - homes);
    gb_model *m = NULL;
    gb_data *d = NULL;
    gb_error err;
    int failed = gb_load("model.gboost", &m, &err) || gb_data_table(rows, &d, &err)
        || gb_data_add_numbers(d, "rooms", &homes->rooms, GB_F64, sizeof *h, NULL, &err)
        || gb_data_add_numbers(d, "area", &homes->area, GB_F64, sizeof *h, NULL, &err)
        || gb_data_add_fixed_text(d, "roof", homes->roof, sizeof h->roof, sizeof *h, "NA", &err)
        || gb_data_add_fixed_text(d, "town", homes->town, sizeof h->town, sizeof *h, "NA", &err)
        || gb_predict_data(m, d, GB_OUTPUT_PROBABILITY, 0, probabilities, rows * CLASSES, &err);
    if (failed) fprintf(stderr, "%s\n", err.message);
    else fwrite(probabilities, sizeof(double), rows * CLASSES, stdout);
    gb_data_free(d);
    gb_free(m);
    return failed;
}
