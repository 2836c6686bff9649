/*
 * Any program as a workload: one inference is one run of it. It starts from this small process
 * because a child's peak memory includes that of whoever forked it.
 */
#include "base/cgroup.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "runner/probe/backend.h"
#include "runner/probe/family_times.h"
#include "runner/probe/offspring.h"
#include "runner/probe/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a helper that ends because the command did, such as a tee. It counts in the run's time. */
#define GRACE_NS (250 * NS_PER_MS)
#define SHORTEST_PERIOD_NS (2 * NS_PER_MS)
#define LONGEST_PERIOD_NS (20 * NS_PER_MS)

/* Looking at memory takes at most one part in so many of a CPU, and less in a long run. */
enum { PARTS_FOR_ONE_LOOK = 40, OUTPUT_COUNT = 2 };

struct command {
    VECTOR(char *) arguments;
    bool is_traced; /* so the recorder looks at its memory */
    struct relay relays[OUTPUT_COUNT];
    size_t relay_count;
    sigset_t usual_mask;
    int64_t peak_bytes;
    bool measures_delay;
    double quota; /* in CPUs */
    struct family_times family;
    struct delay delay; /* of the last run */
};

static void wake(int signal_number)
{
    (void)signal_number;
}

static void *load(struct error *error)
{
    static struct command command;
    const char *folder = setting_text("folder");
    if (chdir(folder) != 0) {
        fail_system(error, "cannot enter '%s': %s", folder, strerror(errno));
        return NULL;
    }
    if (!offspring_guard(error))
        return NULL;
    const struct setting *argument;
    for (size_t at = 0; (argument = settings_next("argument", &at));)
        *vector_push(&command.arguments) = argument->values[0];
    *vector_push(&command.arguments) = NULL;
    command.is_traced = setting_is_on("trace");

    command.measures_delay = setting_is_on("measures_delay");
    command.quota = cgroup_cpus("");

    /* On a terminal, programs write each line whole. */
    bool needs_relays = setting_is_on("prints_times") && !isatty(STDERR_FILENO);
    for (; needs_relays && command.relay_count < OUTPUT_COUNT; command.relay_count++) {
        if (!relay_open(&command.relays[command.relay_count], error))
            return NULL;
    }

    /* Where the order is lost, a complaint goes before the times that may have made it good. */
    command.relays[0].ahead = &command.relays[1];

    /* A child's end is let through only during the wait, so that none is missed. */
    sigset_t child_ends;
    sigemptyset(&child_ends);
    sigaddset(&child_ends, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ends, &command.usual_mask);
    sigdelset(&command.usual_mask, SIGCHLD);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake}, NULL);
    return &command;
}

static bool fail_with_status(const char *program, int status, struct error *error)
{
    struct buffer end = {0};
    child_describe_end(&end, status);
    fail_system(error, "'%s' %s", program, buffer_text(&end));
    buffer_release(&end);
    return false;
}

/* Its input must not be our orders. Gives an errno. */
static int spawn(const struct command *command, pid_t *pid)
{
    char *const *arguments = command->arguments.items;
    int failure[2], cause = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    /* Android has posix_spawn only from API level 28. */
    if ((*pid = fork()) == 0) {
        child_reset_signals();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        for (size_t i = 0; i < command->relay_count; i++)
            dup2(command->relays[i].command_end, STDOUT_FILENO + (int)i);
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

struct run {
    pid_t pid;
    int status;
    int64_t start_ns, next_look_ns;
    int64_t end_ns;    /* of the command itself; 0 while it runs */
    bool was_outlived; /* by a helper */
    /* This process's count of its own waiting when it last went to sleep, and its alarm. */
    int64_t own_wait_ns, alarm_ns;
};

static int64_t own_wait_ns(const struct command *command)
{
    struct thread_times times = {0};
    if (command->measures_delay)
        procfs_read_times(getpid(), getpid(), &times);
    return times.waiting_ns;
}

/* A process's times can be read only until it is collected. */
static pid_t collect_one(struct command *command, int *status, struct rusage *usage)
{
    siginfo_t ended = {0};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
        return -1;
    if (ended.si_pid == 0)
        return 0;
    if (command->measures_delay)
        family_times_read(&command->family, ended.si_pid);
    pid_t pid = wait4(ended.si_pid, status, 0, usage);
    command->family.running_ns += rusage_cpu_ns(usage);
    command->family.sleeps += usage->ru_nvcsw;
    return pid;
}

/* False once no process is left. */
static bool collect_ended(struct command *command, struct run *run)
{
    int status;
    struct rusage usage = {0};
    pid_t ended;
    while ((ended = collect_one(command, &status, &usage)) > 0) {
        /* The kernel keeps this for each process, so no spike of one is missed between looks. */
        command->peak_bytes = MAX(command->peak_bytes, (int64_t)usage.ru_maxrss * (int64_t)KIB);
        run->was_outlived |= run->end_ns != 0;
        if (ended == run->pid) {
            run->status = status;
            run->end_ns = clock_now_ns();
        }
    }
    return ended == 0;
}

static void look_at_memory(struct command *command, struct run *run)
{
    int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!command->is_traced)
        command->peak_bytes = offspring_raise_peak(command->peak_bytes);
    if (command->measures_delay)
        family_times_read_all(&command->family);
    int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns, now_ns = clock_now_ns();
    int64_t period_ns = MIN((now_ns - run->start_ns) / PARTS_FOR_ONE_LOOK, LONGEST_PERIOD_NS);
    run->next_look_ns =
        now_ns + MAX(MAX(period_ns, SHORTEST_PERIOD_NS), cost_ns * PARTS_FOR_ONE_LOOK);
}

static void wait_a_moment(struct command *command, struct run *run)
{
    if (clock_now_ns() >= run->next_look_ns)
        look_at_memory(command, run);
    struct pollfd outputs[OUTPUT_COUNT] = {{0}};
    for (size_t i = 0; i < command->relay_count; i++)
        outputs[i] = (struct pollfd){.fd = command->relays[i].from, .events = POLLIN};
    int64_t left_ns = run->next_look_ns - clock_now_ns();
    int64_t wait_ns = command->is_traced ? GRACE_NS / 2 : MIN(MAX(left_ns, 0), LONGEST_PERIOD_NS);
    run->own_wait_ns = own_wait_ns(command);
    run->alarm_ns = clock_now_ns() + wait_ns;
    ppoll(outputs, command->relay_count, &(struct timespec){.tv_nsec = (long)wait_ns},
          &command->usual_mask);
    for (size_t i = command->relay_count; i-- > 0;) {
        if (outputs[i].revents)
            relay_pass(&command->relays[i]);
    }
}

static void fail_on_leftovers(const char *program, struct error *error)
{
    struct buffer names = {0};
    offspring_name(&names);
    fail_system(error,
                "'%s' ended and left work running in the background (%s), which was killed; "
                "make the command wait for every process that it starts, and start any server "
                "before perfgate",
                program, buffer_text(&names));
    buffer_release(&names);
}

static void measure_delay(struct command *command, const struct run *run, int64_t wait_at_start_ns)
{
    const int64_t margin_ns = 200 * NS_PER_US;
    int64_t wait_ns = own_wait_ns(command), now_ns = clock_now_ns(),
            last_ns = wait_ns - run->own_wait_ns;
    /* If it woke before its alarm, the command's end woke it. */
    bool was_woken = now_ns - last_ns < run->alarm_ns - margin_ns;
    command->delay = family_times_delay(
        &command->family, now_ns - run->start_ns,
        (struct own_waiting){wait_ns - wait_at_start_ns, was_woken ? last_ns : 0}, command->quota);
    /* The two ran side by side, so either may have waited while the other only slept. */
    if (run->was_outlived) {
        command->delay.doubt_ns += command->delay.delay_ns;
        command->delay.delay_ns = 0;
    }
}

static bool infer(void *state, struct error *error)
{
    struct command *command = state;
    const char *program = command->arguments.items[0];
    struct run run = {.start_ns = clock_now_ns()};
    run.next_look_ns = run.start_ns + SHORTEST_PERIOD_NS;
    command->peak_bytes = 0;
    family_times_clear(&command->family);
    int64_t wait_at_start_ns = own_wait_ns(command);
    int cause = spawn(command, &run.pid);
    if (cause != 0)
        return fail_system(error, "cannot start '%s': %s; correct the benchmark's command", program,
                           strerror(cause));

    bool any_left;
    while ((any_left = collect_ended(command, &run)) && !interrupted() && run.status == 0 &&
           (run.end_ns == 0 || clock_now_ns() - run.end_ns < GRACE_NS))
        wait_a_moment(command, &run);
    if (interrupted())
        fail_system(error, "'%s' was stopped", program);
    else if (run.status != 0)
        fail_with_status(program, run.status, error);
    else if (any_left)
        fail_on_leftovers(program, error);
    offspring_end();
    for (size_t i = command->relay_count; i-- > 0;)
        relay_finish(&command->relays[i]);
    measure_delay(command, &run, wait_at_start_ns);
    return !error->kind;
}

static struct delay delay(const void *state)
{
    return ((const struct command *)state)->delay;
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
    .delay = delay,
    .peak_bytes = peak_bytes,
};
