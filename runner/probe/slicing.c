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
    bool has_timer;
    atomic_bool is_inside;
    struct sliced so_far;
} slicing;

static void pause_inference(int signal_number)
{
    (void)signal_number;
    if (!slicing.is_inside || gettid() != getpid())
        return;
    int saved_errno = errno;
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
    errno = saved_errno;
}

static void set_timer(int64_t period_ns)
{
    struct timespec period = {(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)};
    timer_settime(slicing.timer, 0, &(struct itimerspec){period, period}, NULL);
}

bool slicing_start(struct meter *meter, int64_t slice_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SLICE_SIGNAL};
    event._sigev_un._tid = getpid();
    if (!slicing.has_timer)
        slicing.has_timer =
            sigaction(SLICE_SIGNAL,
                      &(struct sigaction){.sa_handler = pause_inference, .sa_flags = SA_RESTART},
                      NULL) == 0 &&
            timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &slicing.timer) == 0;
    slicing.meter = meter;
    if (slicing.has_timer)
        set_timer(slice_ns);
    return slicing.has_timer;
}

void slicing_stop(void)
{
    if (slicing.has_timer)
        set_timer(0);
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
