#include "runner/probe/offspring.h"

#include "base/interrupt.h"
#include "base/procfs.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* About what a shell or two around the real program hold, most of it the C library's pages. */
#define SLIGHT_BYTES ((int64_t)(4 * MIB))

enum { MOST_NAMED = 3 };

static bool kill_all(void)
{
    pid_list pids = {0};
    procfs_list_descendants(getpid(), &pids);
    bool killed = false;
    for (size_t i = 0; i < pids.count; i++)
        killed |= kill(pids.items[i], SIGKILL) == 0;
    free(pids.items);
    return killed;
}

/* Each death hands its orphans to us, so this goes on until no child is left. */
void offspring_end(void)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped > 0)
            continue;
        if (!kill_all())
            return;
        wait(NULL);
    }
}

static volatile sig_atomic_t guarded;

static void pass_on(int signal_number)
{
    kill(guarded, signal_number);
}

static _Noreturn void guard(void)
{
    int status = 0;
    while (waitpid(guarded, &status, 0) < 0 && errno == EINTR)
        continue;
    signal(SIGTERM, SIG_IGN);
    offspring_end();
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _Exit(WEXITSTATUS(status));
}

bool offspring_guard(struct error *error)
{
    interrupt_catch_signals();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child < 0)
        return fail_system(error, "cannot start a process: %s", strerror(errno));
    if (child > 0) {
        guarded = child;
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = pass_on}, NULL);
        if (interrupted())
            pass_on(SIGTERM);
        guard();
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return true;
}

void offspring_name(struct buffer *names)
{
    pid_list pids = {0};
    procfs_list_descendants(getpid(), &pids);
    for (size_t i = 0; i < MIN(pids.count, MOST_NAMED); i++) {
        struct process_facts facts;
        if (procfs_read_facts(pids.items[i], &facts))
            buffer_printf(names, "%s'%s'", names->length ? ", " : "", facts.name);
    }
    free(pids.items);
}

/* Between vfork and exec, a process shows its parent's memory as its own. */
static bool borrows_memory(const struct process_facts *facts)
{
    struct process_facts parent;
    return facts->cpu_time_ns == 0 && procfs_read_facts(facts->parent, &parent) &&
           parent.mapped_bytes == facts->mapped_bytes;
}

/* A share of a file's pages shrinks with whatever else on the machine maps it, so it has a floor.
 */
static int64_t sum_of_shares(const pid_list *pids)
{
    int64_t bytes = 0, file_shares = 0, most_file_bytes = 0;
    for (size_t i = 0; i < pids->count; i++) {
        struct process_facts facts;
        struct process_memory memory;
        if (!procfs_read_facts(pids->items[i], &facts) || borrows_memory(&facts) ||
            !procfs_read_memory(pids->items[i], &memory))
            continue;
        most_file_bytes = MAX(most_file_bytes, memory.file_bytes);
        procfs_read_shares(pids->items[i], &memory);
        bytes += memory.anonymous_bytes + memory.shared_bytes;
        file_shares += memory.file_bytes;
    }
    return bytes + MAX(file_shares, most_file_bytes);
}

int64_t offspring_raise_peak(int64_t peak_bytes)
{
    pid_list pids = {0};
    procfs_list_descendants(getpid(), &pids);
    int64_t sum = 0, largest = 0;
    for (size_t i = 0; i < pids.count && pids.count > 1; i++) {
        struct process_facts facts = {0};
        procfs_read_facts(pids.items[i], &facts);
        sum += facts.resident_bytes;
        largest = MAX(largest, facts.resident_bytes);
    }
    /* Shares are dear to read. They are read twice, since one that ends hands its share on. */
    int64_t together = sum > peak_bytes && sum - largest > SLIGHT_BYTES ? sum_of_shares(&pids) : 0;
    if (together > peak_bytes) {
        int64_t again = sum_of_shares(&pids);
        together = MIN(together, again);
    }
    free(pids.items);
    return MAX(peak_bytes, together);
}
