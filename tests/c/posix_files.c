/* Names of any bytes, FIFOs, and file systems that fail. */
#include "files.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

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

static void a_name_may_be_in_any_script(const gb_model *m, const gb_buffer *bytes) {
    gb_model *loaded;
    OK(gb_save(m, "模型.gboost", &err));
    file_holds("模型.gboost", bytes);
    OK(gb_load("模型.gboost", &loaded, &err));
    gb_free(loaded);
    CHECK(remove("模型.gboost") == 0);
}

/* One that nobody writes to is empty. */
static void a_fifo_is_not_waited_for(void) {
    gb_data *d;
    CHECK(mkfifo("fifo", 0600) == 0);
    FAILS(gb_data_read("fifo", "", NULL, &d, &err), GB_ERROR_DATA, "no header");
    CHECK(d == NULL && unlink("fifo") == 0);
}

static void tests(const gb_model *m, const gb_buffer *bytes) {
    failed_save_keeps_the_old_file(m, bytes);
    a_plain_file_system_takes_a_save(m, bytes);
    a_name_may_be_in_any_script(m, bytes);
    a_fifo_is_not_waited_for();
}

int main(void) { return in_a_new_folder(tests); }
