#include "runner/probe/gang.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A member that does not beat within this time is not on a CPU. */
#define BEAT_NS (3 * NS_PER_US)
/* About what it takes to wake an idle CPU. A thread that spun on would use up its own turn. */
#define PATIENCE_NS (150 * NS_PER_US)
#define LONGEST_GATHERING_NS (30 * NS_PER_MS)
enum { CACHE_LINE = 64 };
enum phase { WORKING, HALTED, GATHERING };

struct member {
    alignas(CACHE_LINE) atomic_bool beats;
    atomic_bool follows; /* one that blocks the signal never does */
    atomic_int tid;
};

static struct {
    struct member members[MOST_METERED_THREADS];
    atomic_size_t count;
    atomic_int phase;
    int signal_number;
    bool fits_cpus;
} gang;

void gang_form(const struct meter *meter, int signal_number)
{
    size_t count = 0;
    for (size_t i = 1; i < meter->count; i++) {
        if (meter_is_working(meter, i))
            gang.members[count++].tid = meter->threads[i].tid;
    }
    gang.count = count;
    gang.signal_number = signal_number;
    gang.fits_cpus = (double)count < meter->cpus;
}

bool gang_has_members(void)
{
    return gang.count > 0;
}

void gang_halt(void)
{
    gang.phase = HALTED;
    for (size_t i = 0; i < gang.count; i++)
        syscall(SYS_tgkill, getpid(), (pid_t)gang.members[i].tid, gang.signal_number);
}

/* Yielding keeps all threads runnable, so the scheduler can bring them back at one tick. */
static void yield_now_and_then(int64_t *since_ns)
{
    if (clock_now_ns() - *since_ns < PATIENCE_NS)
        return;
    sched_yield();
    *since_ns = clock_now_ns();
}

static bool all_beat(void)
{
    int64_t start_ns = clock_now_ns(), waited_ns;
    for (size_t i = 0; i < gang.count; i++)
        gang.members[i].beats = false;
    while ((waited_ns = clock_now_ns() - start_ns) < BEAT_NS)
        continue;
    /* Past that, this thread was held up itself, and the beats may be old. */
    bool all = waited_ns < PATIENCE_NS;
    for (size_t i = 0; i < gang.count; i++)
        all &= gang.members[i].beats || !gang.members[i].follows;
    return all;
}

void gang_gather(void)
{
    gang.phase = GATHERING;
    if (gang.count == 0)
        return;
    syscall(SYS_futex, &gang.phase, FUTEX_WAKE_PRIVATE, INT_MAX);
    int64_t start_ns = clock_now_ns(), since_ns = start_ns;
    while (gang.fits_cpus && !all_beat() && since_ns - start_ns < LONGEST_GATHERING_NS)
        yield_now_and_then(&since_ns);
}

void gang_release(void)
{
    gang.phase = WORKING;
}

void gang_follow(void)
{
    struct member *self = gang.members, *end = self + gang.count;
    for (pid_t tid = (pid_t)syscall(SYS_gettid); self < end && self->tid != tid;)
        self++;
    if (self == end)
        return;
    self->follows = true;
    int64_t since_ns = 0;
    for (int phase; (phase = gang.phase) != WORKING;) {
        if (phase == HALTED) {
            syscall(SYS_futex, &gang.phase, FUTEX_WAIT_PRIVATE, HALTED, NULL);
            since_ns = clock_now_ns();
        } else {
            self->beats = true;
            yield_now_and_then(&since_ns);
        }
    }
}
