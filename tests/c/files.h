/* What the tests of files share. Each works in an empty folder of its own. */
#ifndef FILES_H
#define FILES_H

#include "check.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

enum { ROWS = 30, COLS = 2 };
static double x[ROWS * COLS], y[ROWS];

static inline void write_file(const char *path, const void *bytes, size_t len) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, len, file) == len && fclose(file) == 0);
}

static inline void file_holds(const char *path, const gb_buffer *expected) {
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(bytes, 1, sizeof bytes, file) == gb_buffer_len(expected));
    CHECK(!memcmp(bytes, gb_buffer_data(expected), gb_buffer_len(expected)));
    fclose(file);
}

static inline size_t files_here(void) {
    size_t count = 0;
    DIR *folder = opendir(".");
    while (readdir(folder)) count++;
    closedir(folder);
    return count - 2;
}

/* Runs the tests on a small model and its bytes. They must leave no file behind. */
static inline int in_a_new_folder(void (*tests)(const gb_model *, const gb_buffer *)) {
    char folder[32];
    snprintf(folder, sizeof folder, "files-%d", (int)getpid());
    CHECK(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
    make_table(x, y, ROWS, COLS);
    gb_model *m = fitted("n_estimators=2 max_depth=2", x, ROWS, COLS, y);
    gb_buffer *bytes = exported(m, "gboost");
    tests(m, bytes);
    gb_buffer_free(bytes);
    gb_free(m);
    CHECK(chdir("..") == 0 && rmdir(folder) == 0);
    return 0;
}

#endif
