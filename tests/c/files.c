/* Saving and loading, damaged files, and saves that fail. */
#include "check.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROWS = 30, COLS = 2 };
static double x[ROWS * COLS], y[ROWS];

static void write_file(const char *path, const void *bytes, size_t len) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, len, file) == len && fclose(file) == 0);
}

static void file_holds(const char *path, const gb_buffer *expected) {
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(bytes, 1, sizeof bytes, file) == gb_buffer_len(expected));
    CHECK(!memcmp(bytes, gb_buffer_data(expected), gb_buffer_len(expected)));
    fclose(file);
}

static size_t files_here(void) {
    size_t count = 0;
    DIR *folder = opendir(".");
    while (readdir(folder)) count++;
    closedir(folder);
    return count - 2;
}

static void round_trip(const gb_model *m, const gb_buffer *bytes) {
    double before[ROWS], after[ROWS];
    gb_model *loaded;
    OK(gb_save(m, "模型.gboost", &err));
    file_holds("模型.gboost", bytes);
    OK(gb_load("模型.gboost", &loaded, &err));
    OK(gb_predict(m, x, ROWS, COLS, before, ROWS, &err));
    OK(gb_predict(loaded, x, ROWS, COLS, after, ROWS, &err));
    CHECK(!memcmp(before, after, sizeof before) && exports_as(loaded, "gboost", bytes));
    gb_free(loaded);
    CHECK(remove("模型.gboost") == 0);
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

/* A limit on file size stands in for a disk that fills up in mid-write. Its signal would end
 * the program. */
static void failed_save_keeps_the_old_file(const gb_model *old, const gb_buffer *bytes) {
    gb_model *larger = fitted("n_estimators=20", x, ROWS, COLS, y);
    struct rlimit limit, usual;
    OK(gb_save(old, "kept.gboost", &err));
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    limit = (struct rlimit){gb_buffer_len(bytes) / 2, usual.rlim_max};
    signal(SIGXFSZ, SIG_DFL);
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    gb_status status = gb_save(larger, "kept.gboost", &err);
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK(status == GB_ERROR_IO && strstr(err.message, "kept.gboost"));
    FAILS(gb_save(larger, "no/such/folder", &err), GB_ERROR_IO, "no/such/folder");
    FAILS(gb_save(larger, ".", &err), GB_ERROR_IO, "");
    FAILS(gb_save(larger, "", &err), GB_ERROR_IO, "");
    file_holds("kept.gboost", bytes);
    CHECK(files_here() == 1 && remove("kept.gboost") == 0);
    gb_free(larger);
}

/* These take the place of the C library's, to act as a file system that refuses them. */
static int chmod_error, sync_error, refusals;

static int refuse(int error) {
    refusals++;
    errno = error;
    return -1;
}

int fchmod(int fd, mode_t mode) {
    return chmod_error ? refuse(chmod_error) : (int)syscall(SYS_fchmod, fd, mode);
}

int fsync(int fd) { return sync_error ? refuse(sync_error) : (int)syscall(SYS_fsync, fd); }

static void a_plain_file_system_takes_a_save(const gb_model *m, const gb_buffer *bytes) {
    /* Its name is Latin-1. */
    const char *path = "mod\350le";
    write_file(path, "old", 3);
    chmod_error = EPERM;
    OK(gb_save(m, path, &err));
    file_holds(path, bytes);
    CHECK(refusals == 1);
    sync_error = EINVAL;
    OK(gb_save(m, path, &err));
    sync_error = EIO;
    FAILS(gb_save(m, path, &err), GB_ERROR_IO, "Input/output error");
    chmod_error = sync_error = 0;
    CHECK(files_here() == 1 && remove(path) == 0);
}

int main(void) {
    char folder[] = "files-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    make_table(x, y, ROWS, COLS);
    gb_model *m = fitted("n_estimators=2 max_depth=2", x, ROWS, COLS, y);
    gb_buffer *bytes = exported(m, "gboost");
    round_trip(m, bytes);
    damage_is_refused(bytes);
    failed_save_keeps_the_old_file(m, bytes);
    a_plain_file_system_takes_a_save(m, bytes);
    gb_buffer_free(bytes);
    gb_free(m);
    CHECK(chdir("..") == 0 && rmdir(folder) == 0);
    return 0;
}
