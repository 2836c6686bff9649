#include "runner/probe/slicing.h"

#include "base/clock.h"
#include "runner/probe/idling.h"
#include "runner/probe/reply.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Ignored by default, and by libraries. */
#define SLICE_SIGNAL SIGURG

static struct {
    struct meter *meter;
    timer_t timer;
    int64_t length_ns;
    int64_t resumed_ns; /* in CPU time */
    bool has_timer;
    atomic_bool is_inside;
    struct sliced so_far;
} slicing;

static void set_timer(int64_t period_ns)
{
    struct timespec period = {(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)};
    timer_settime(slicing.timer, 0, &(struct itimerspec){period, period}, NULL);
}

static void pause_inference(int signal_number)
{
    (void)signal_number;
    if (!slicing.is_inside || gettid() != getpid())
        return;
    int saved_errno = errno;
    /* A slice that other work took from it still has to be run. */
    int64_t left_ns =
        slicing.length_ns - (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - slicing.resumed_ns);
    if (left_ns > slicing.length_ns / 4) {
        set_timer(left_ns);
        errno = saved_errno;
        return;
    }
    set_timer(0);
    delay_add(&slicing.so_far.delay, meter_lap(slicing.meter));
    int64_t start_ns = slicing.meter->start_ns;
    reply_paused();
    idling_wait_for_order();
    char byte;
    ssize_t count;
    while ((count = read(STDIN_FILENO, &byte, 1)) < 0 && errno == EINTR)
        continue;
    if (count != 1)
        _exit(1);
    meter_lap(slicing.meter);
    slicing.so_far.paused_ns += slicing.meter->start_ns - start_ns;
    slicing.resumed_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    set_timer(slicing.length_ns);
    errno = saved_errno;
}

bool slicing_start(struct meter *meter, struct slice slice)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SLICE_SIGNAL};
    event._sigev_un._tid = getpid();
    const struct sigaction action = {.sa_handler = pause_inference, .sa_flags = SA_RESTART};
    slicing.meter = meter;
    slicing.length_ns = slice.length_ns;
    slicing.has_timer = sigaction(SLICE_SIGNAL, &action, NULL) == 0 &&
                        timer_create(slice.by_cpu_time ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC,
                                     &event, &slicing.timer) == 0;
    if (slicing.has_timer)
        set_timer(slice.length_ns);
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
