#include "base/child.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define GRACE_AFTER_SIGTERM_NS NS_PER_S
#define KEPT_OUTPUT (64 * KIB)

enum { READ_END, WRITE_END };
enum { INPUT, OUTPUT, ERRORS, START_FAILURE, CHANNEL_COUNT };

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static bool open_terminal(int ends[2])
{
    char name[64];
    struct termios modes;
    ends[READ_END] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[READ_END] >= 0 && unlockpt(ends[READ_END]) == 0 &&
        ptsname_r(ends[READ_END], name, sizeof name) == 0)
        ends[WRITE_END] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[WRITE_END] < 0 || tcgetattr(ends[WRITE_END], &modes) != 0) {
        close_once(&ends[READ_END]);
        close_once(&ends[WRITE_END]);
        return false;
    }
    cfmakeraw(&modes);
    tcsetattr(ends[WRITE_END], TCSANOW, &modes);
    return true;
}

void child_reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void become_child(const char *const *arguments, int channels[][2])
{
    setpgid(0, 0);
    /* Until exec, the parent's handler would take a signal that is meant to end the child. */
    child_reset_signals();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(channels[INPUT][READ_END], STDIN_FILENO);
    dup2(channels[OUTPUT][WRITE_END], STDOUT_FILENO);
    dup2(channels[ERRORS][WRITE_END], STDERR_FILENO);
    execvp(arguments[0], (char *const *)arguments);
    int cause = errno;
    _exit(write(channels[START_FAILURE][WRITE_END], &cause, sizeof cause) > 0 ? 127 : 126);
}

/* The failure channel closes on exec, so silence on it means that the program started. */
static int await_exec(int channels[][2])
{
    close_once(&channels[START_FAILURE][WRITE_END]);
    int cause = 0;
    while (read(channels[START_FAILURE][READ_END], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    return cause;
}

static int detach(int *descriptor)
{
    int detached = *descriptor;
    *descriptor = -1;
    return detached;
}

bool child_start(struct child *child, const char *const *arguments, enum child_errors errors,
                 struct error *error)
{
    int channels[CHANNEL_COUNT][2] = {{-1, -1}, {-1, -1}, {-1, -1}, {-1, -1}};
    bool opened = true;
    for (int i = 0; i < CHANNEL_COUNT && opened; i++) {
        bool wants_terminal = i == ERRORS && errors == CHILD_ERRORS_TERMINAL;
        opened =
            (wants_terminal && open_terminal(channels[i])) || pipe2(channels[i], O_CLOEXEC) == 0;
    }

    pid_t pid = opened ? fork() : -1;
    if (pid == 0)
        become_child(arguments, channels);
    int cause = pid < 0 ? errno : await_exec(channels);

    *child = (struct child){0};
    if (pid > 0) {
        *child = (struct child){pid, detach(&channels[INPUT][WRITE_END]),
                                detach(&channels[OUTPUT][READ_END]),
                                detach(&channels[ERRORS][READ_END])};
        fcntl(child->output, F_SETFL, O_NONBLOCK);
        fcntl(child->errors, F_SETFL, O_NONBLOCK);
    }
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        close_once(&channels[i][READ_END]);
        close_once(&channels[i][WRITE_END]);
    }
    if (pid > 0 && cause == 0)
        return true;
    child_stop(child, 0);
    return fail_system(error, "cannot start '%s': %s", arguments[0], strerror(cause));
}

/* Leaves the child unreaped, so that its group's id cannot pass to another process yet. */
static bool ends_within(pid_t pid, int64_t patience_ns)
{
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    for (int64_t pause_ns = 100 * NS_PER_US;; pause_ns = MIN(pause_ns * 2, 5 * NS_PER_MS)) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0)
            return true;
        if (clock_now_ns() >= deadline_ns)
            return false;
        clock_sleep_ns(pause_ns);
    }
}

int child_stop(struct child *child, int64_t patience_ns)
{
    if (child->pid <= 0)
        return 0;
    close_once(&child->input);
    if (!ends_within(child->pid, patience_ns)) {
        kill(-child->pid, SIGTERM);
        ends_within(child->pid, GRACE_AFTER_SIGTERM_NS);
    }
    kill(-child->pid, SIGKILL);

    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close_once(&child->output);
    close_once(&child->errors);
    *child = (struct child){0};
    return status;
}

bool child_read_some(int descriptor, struct buffer *out)
{
    const size_t wanted = 64 * KIB;
    ssize_t count = read(descriptor, buffer_reserve(out, wanted), wanted);
    buffer_set_length(out, out->length + (size_t)MAX(count, 0));
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

bool child_read_both(struct child *child, struct buffer *output, struct buffer *errors)
{
    enum { MOMENT_MS = 50 };
    struct pollfd streams[] = {{.fd = child->output, .events = POLLIN},
                               {.fd = child->errors, .events = POLLIN}};
    poll(streams, COUNT_OF(streams), MOMENT_MS);
    if (child->output >= 0 && !child_read_some(child->output, output))
        close_once(&child->output);
    if (child->errors >= 0 && !child_read_some(child->errors, errors))
        close_once(&child->errors);
    return child->output >= 0 || child->errors >= 0;
}

void child_give_input(struct child *child, struct span input)
{
    file_write_all(child->input, input);
    close_once(&child->input);
}

bool child_run(const char *const *arguments, int64_t timeout_ns, struct buffer *output,
               int *wait_status, struct error *error)
{
    struct child child;
    if (!child_start(&child, arguments, CHILD_ERRORS_PIPE, error))
        return false;
    close_once(&child.input);

    int64_t deadline_ns = clock_now_ns() + timeout_ns;
    bool finished = false;
    while (!finished && !interrupted() && clock_now_ns() < deadline_ns) {
        finished = !child_read_both(&child, output, output);
        buffer_drop_front(output, output->length - MIN(output->length, KEPT_OUTPUT));
    }
    *wait_status = child_stop(&child, finished ? 5 * NS_PER_S : 0);
    return finished || fail_system(error, "'%s' %s", arguments[0],
                                   interrupted() ? "was interrupted" : "did not finish in time");
}

void child_describe_end(struct buffer *out, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        buffer_printf(out, "was killed by signal %d (%s)", WTERMSIG(wait_status),
                      strsignal(WTERMSIG(wait_status)));
    else
        buffer_printf(out, "exited with status %d", WEXITSTATUS(wait_status));
}
