#include "runner/probe/slicing.h"

#include "base/clock.h"
#include "runner/probe/gang.h"
#include "runner/probe/idling.h"
#include "runner/probe/reply.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Ignored by default, and by libraries. */
#define SLICE_SIGNAL SIGURG

static struct {
    struct meter *meter;
    timer_t timer;
    int64_t length_ns;
    int64_t resumed_ns;          /* in CPU time */
    int64_t sliced_ns, stray_ns; /* in slices, and the CPU time that was used between them */
    bool has_timer;
    atomic_bool is_inside;
    struct sliced so_far;
} slicing;

static void set_timer(int64_t period_ns)
{
    struct timespec period = {(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)};
    timer_settime(slicing.timer, 0, &(struct itimerspec){period, period}, NULL);
}

/* Threads outside the gang that work on in the pauses, which only stopping the process ends. */
static bool has_strays(void)
{
    enum { SLIGHT_PARTS = 10 };
    return slicing.stray_ns > slicing.sliced_ns / SLIGHT_PARTS + slicing.length_ns;
}

static void wait_for_turn(void)
{
    reply_paused();
    bool stops_process = has_strays();
    if (stops_process)
        idling_wait_for_order();
    char byte;
    ssize_t count;
    while ((count = read(STDIN_FILENO, &byte, 1)) < 0 && errno == EINTR)
        continue;
    if (count != 1)
        _exit(1);
    if (stops_process)
        return;
    const struct meter *meter = slicing.meter;
    int64_t own_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - meter->threads->at_start.running_ns;
    slicing.stray_ns += clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - meter->process_ns - own_ns;
    slicing.sliced_ns += slicing.length_ns;
}

static void pause_inference(void)
{
    /* A slice that other work took from it still has to be run. */
    int64_t left_ns =
        slicing.length_ns - (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - slicing.resumed_ns);
    if (left_ns > slicing.length_ns / 4) {
        set_timer(left_ns);
        return;
    }
    set_timer(0);
    gang_halt();
    delay_add(&slicing.so_far.delay, meter_lap(slicing.meter));
    int64_t start_ns = slicing.meter->start_ns;
    wait_for_turn();
    gang_gather();
    meter_lap(slicing.meter);
    gang_release();
    slicing.so_far.paused_ns += slicing.meter->start_ns - start_ns;
    slicing.resumed_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    set_timer(slicing.length_ns);
}

static void take_signal(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    if (syscall(SYS_gettid) != getpid())
        gang_follow();
    else if (slicing.is_inside)
        pause_inference();
    errno = saved_errno;
}

bool slicing_start(struct meter *meter, struct slice slice)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SLICE_SIGNAL};
    event._sigev_un._tid = getpid();
    const struct sigaction action = {.sa_handler = take_signal, .sa_flags = SA_RESTART};
    slicing.meter = meter;
    slicing.length_ns = slice.length_ns;
    slicing.has_timer = sigaction(SLICE_SIGNAL, &action, NULL) == 0 &&
                        timer_create(slice.by_cpu_time ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC,
                                     &event, &slicing.timer) == 0;
    gang_form(meter, SLICE_SIGNAL);
    /* A gang starts its first slice together too. */
    if (slicing.has_timer)
        set_timer(gang_has_members() ? slice.length_ns / 16 : slice.length_ns);
    return slicing.has_timer;
}

void slicing_stop(void)
{
    if (slicing.has_timer)
        timer_delete(slicing.timer);
    slicing.has_timer = false;
}

void slicing_enter(void)
{
    slicing.so_far = (struct sliced){0};
    slicing.is_inside = true;
}

struct sliced slicing_leave(void)
{
    slicing.is_inside = false;
    return slicing.so_far;
}
