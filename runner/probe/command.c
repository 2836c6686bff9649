/*
 * Any program as a workload: one inference is one run of it. It starts from this small process
 * because a child's peak memory includes that of whoever forked it.
 */
#include "base/child.h"
#include "base/interrupt.h"
#include "base/procfs.h"
#include "runner/probe/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct command {
    VECTOR(char *) arguments;

    int64_t peak_bytes;
};

static void *load(const setting_list *settings, struct error *error)
{
    const char *folder = settings_text(settings, "folder");
    if (chdir(folder) != 0) {
        fail_system(error, "cannot enter '%s': %s", folder, strerror(errno));
        return NULL;
    }
    struct command *command = xcalloc(1, sizeof *command);
    const struct setting *argument;
    for (size_t at = 0; (argument = settings_next(settings, "argument", &at));)
        *vector_push(&command->arguments) = argument->values[0];
    *vector_push(&command->arguments) = NULL;

    /* Whatever the command leaves behind becomes our child, so that we can end it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    interrupt_catch_signals();
    return command;
}

static bool kill_children(void)
{
    pid_list pids = {0};
    procfs_list_processes(&pids);
    bool killed = false;
    for (size_t i = 0; i < pids.count; i++) {
        struct process_facts facts;
        if (procfs_read_facts(pids.items[i], &facts) && facts.parent == getpid())
            killed |= kill(pids.items[i], SIGKILL) == 0;
    }
    free(pids.items);
    return killed;
}

/* Each death hands its orphans to us, so this goes on until no child is left. */
static void end_leftovers(void *state)
{
    (void)state;
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped > 0)
            continue;
        if (!kill_children())
            return;
        wait(NULL);
    }
}

static bool fail_with_status(const char *program, int status, struct error *error)
{
    struct buffer end = {0};
    child_describe_end(&end, status);
    fail_system(error, "'%s' %s", program, buffer_text(&end));
    buffer_release(&end);
    return false;
}

/* Its input must not be our orders, nor may it inherit our deafness to SIGPIPE. Gives an errno. */
static int spawn(char *const *arguments, pid_t *pid)
{
    int failure[2], cause = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    /* Android has posix_spawn only from API level 28. */
    if ((*pid = fork()) == 0) {
        signal(SIGPIPE, SIG_DFL);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        execvp(arguments[0], arguments);
        cause = errno;
        _exit(write(failure[1], &cause, sizeof cause) < 0);
    }
    cause = *pid < 0 ? errno : 0;
    close(failure[1]);
    while (*pid > 0 && read(failure[0], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(failure[0]);
    return cause;
}

static bool infer(void *state, struct error *error)
{
    struct command *command = state;
    const char *program = command->arguments.items[0];
    pid_t pid = 0;
    int cause = spawn(command->arguments.items, &pid);
    if (cause != 0)
        return fail_system(error, "cannot start '%s': %s; correct the benchmark's command", program,
                           strerror(cause));

    int status = 0;
    struct rusage usage = {0};
    while (!interrupted() && wait4(pid, &status, 0, &usage) < 0 && errno == EINTR)
        continue;
    command->peak_bytes = (int64_t)usage.ru_maxrss * (int64_t)KIB;
    if (status == 0 && !interrupted())
        return true;
    end_leftovers(command);
    return interrupted() ? fail_system(error, "'%s' was stopped", program)
                         : fail_with_status(program, status, error);
}

static int64_t peak_bytes(const void *state)
{
    const struct command *command = state;
    return command->peak_bytes;
}

const struct backend command_backend = {
    .name = "command",
    .load = load,
    .infer = infer,
    .tidy = end_leftovers,
    .peak_bytes = peak_bytes,
};
