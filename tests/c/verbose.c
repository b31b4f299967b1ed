/* What `verbose` writes to a file, to a terminal and to a stderr that does not work. */
#include "check.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ROWS = 20, COLS = 2 };
static double x[ROWS * COLS], y[ROWS];
static char text[1 << 16];

/* Fits with stderr sent to `fd`, or closed if that is -1. */
static void fit_to(int fd, const char *params) {
    gb_model *m;
    OK(gb_create(params, &m, &err));
    int usual = dup(STDERR_FILENO);
    CHECK(fd < 0 ? close(STDERR_FILENO) == 0 : dup2(fd, STDERR_FILENO) >= 0);
    gb_status status = gb_fit(m, x, ROWS, COLS, y, &err);
    CHECK(dup2(usual, STDERR_FILENO) >= 0 && close(usual) == 0 && status == GB_OK);
    gb_free(m);
}

/* Reads to the end into `text`, and counts its lines. */
static size_t read_lines(int fd) {
    size_t len = 0, lines = 0;
    for (ssize_t got; (got = read(fd, text + len, sizeof text - 1 - len)) > 0;) len += (size_t)got;
    text[len] = 0;
    close(fd);
    for (size_t i = 0; i < len; i++) lines += text[i] == '\n';
    return lines;
}

static size_t lines_in_a_pipe(const char *params) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    fit_to(ends[1], params);
    close(ends[1]);
    return read_lines(ends[0]);
}

static void a_terminal_gets_a_bar(void) {
    struct winsize size = {.ws_row = 24, .ws_col = 100};
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY);
    CHECK(terminal >= 0 && ioctl(terminal, TIOCSWINSZ, &size) == 0);
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    fit_to(terminal, "verbose=1 n_estimators=3");
    close(terminal);
    read_lines(screen);
    CHECK(strstr(text, " left ") && strstr(text, "stage 3/3") && !strstr(text, "stage 2/3"));
}

static void a_broken_pipe_raises_no_signal(void) {
    int ends[2], signal_number;
    sigset_t only, now;
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    signal(SIGPIPE, SIG_DFL);
    fit_to(ends[1], "verbose=2 n_estimators=3");
    CHECK(signal(SIGPIPE, SIG_DFL) == SIG_DFL);

    /* The host's own mask, and a signal that it has yet to take, are left as they were. */
    CHECK(sigemptyset(&only) == 0 && sigaddset(&only, SIGPIPE) == 0);
    CHECK(sigprocmask(SIG_BLOCK, &only, &now) == 0 && !sigismember(&now, SIGPIPE));
    fit_to(ends[1], "verbose=2 n_estimators=3");
    CHECK(sigpending(&now) == 0 && !sigismember(&now, SIGPIPE) && raise(SIGPIPE) == 0);
    fit_to(ends[1], "verbose=2 n_estimators=3");
    CHECK(sigpending(&now) == 0 && sigismember(&now, SIGPIPE) && sigwait(&only, &signal_number) == 0);
    close(ends[1]);
}

int main(void) {
    make_table(x, y, ROWS, COLS);
    CHECK(lines_in_a_pipe("n_estimators=25") == 0 && !text[0]);
    CHECK(lines_in_a_pipe("verbose=2 n_estimators=25") == 25);
    /* Stages 1 to 10, 20, and the last. */
    CHECK(lines_in_a_pipe("verbose=1 n_estimators=25") == 12);
    CHECK(strstr(text, "stage 25/25  train ") && !strpbrk(text, "\r\033"));
    a_terminal_gets_a_bar();
    a_broken_pipe_raises_no_signal();
    fit_to(-1, "verbose=1 n_estimators=3");
    fit_to(open("/dev/full", O_WRONLY), "verbose=1 n_estimators=3");
    return 0;
}
