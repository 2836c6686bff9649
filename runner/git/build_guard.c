#include "runner/git/build_guard.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/git.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "runner/probe/offspring.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the guard hands back, in memory that it shares with perfgate. */
struct report {
    bool is_built;
    struct error failure;
    size_t length;
    char output[256 * KIB];
};

/* perfgate's other locks must end with it. */
static void close_all_but(int kept)
{
    DIR *listing = folder_open("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != kept && descriptor != dirfd(listing))
            close(descriptor);
    }
    if (listing)
        closedir(listing);
}

static bool start(const struct guarded_build *build, struct child *child, struct error *failure)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)build->env, name, value)
        setenv(name, json_string_value(value), true);
    for (const char *const *variable = git_repository_variables; *variable; variable++)
        unsetenv(*variable);
    setenv("PWD", build->folder, true);
    size_t count = json_array_size(build->command), at = 0;
    const char **words = xcalloc(count + 3, sizeof *words);
    if (count == 1) {
        words[at++] = "sh";
        words[at++] = "-ec";
    }
    for (size_t i = 0; i < count; i++)
        words[at++] = json_text_at(build->command, i);
    if (chdir(build->folder) != 0)
        fail_system(failure, "cannot enter '%s': %s", build->folder, strerror(errno));
    else if (child_start(child, words, CHILD_ERRORS_PIPE, failure))
        child_give_input(child, span_of(""));
    free(words);
    return !failure->kind;
}

static bool has_ended(const struct child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Not until its streams end, which a daemon that it started would keep open. */
static void follow(const struct guarded_build *build, struct child *child, struct report *report)
{
    struct buffer output = {0}, end = {0};
    int64_t deadline_ns = clock_now_ns() + build->timeout_ns;
    bool is_over = false;
    while (!is_over && !interrupted() && clock_now_ns() < deadline_ns) {
        is_over = has_ended(child);
        child_read_both(child, &output, &output);
        if (output.length > sizeof report->output)
            buffer_drop_front(&output, output.length - sizeof report->output);
    }
    int status = child_stop(child, 0);
    child_describe_end(&end, status);
    report->is_built = is_over && status == 0;
    if (!is_over && !interrupted())
        fail_system(&report->failure, "it did not finish in %s, which build.timeout can raise",
                    format_duration((double)build->timeout_ns).text);
    else if (!report->is_built)
        fail_system(&report->failure, "it %s", end.data);
    report->length = output.length;
    memcpy(report->output, buffer_text(&output), output.length);
    buffer_release(&output);
    buffer_release(&end);
}

/* A process of its own, in a session of its own, so that it survives whatever kills perfgate. */
static _Noreturn void guard(const struct guarded_build *build, pid_t parent, struct report *report)
{
    struct child child = {0};
    setsid();
    prctl(PR_SET_NAME, "build-guard");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    close_all_but(build->lock->descriptor);
    if (getppid() == parent && start(build, &child, &report->failure))
        follow(build, &child, report);
    offspring_end();
    _exit(0);
}

bool build_guard_run(const struct guarded_build *build, struct buffer *output,
                     struct error *failure)
{
    struct report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        out_of_memory();
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        guard(build, parent, report);
    if (pid < 0)
        fail_system(failure, "cannot start a process: %s", strerror(errno));
    while (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0) {
        if (interrupted())
            kill(pid, SIGTERM);
        progress_tick();
        clock_sleep_ns(5 * NS_PER_MS);
    }
    buffer_add(output, report->output, report->length);
    bool is_built = report->is_built ||
                    fail_system(failure, "%s",
                                report->failure.kind ? report->failure.message : "it was killed");
    munmap(report, sizeof *report);
    return is_built;
}
