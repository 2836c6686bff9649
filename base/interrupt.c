#include "base/interrupt.h"

#include "base/clock.h"
#include "base/memory.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int requested;

static void note_request(int signal_number)
{
    (void)signal_number;
    requested = 1;
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

void interrupt_survive_failed_writes(void)
{
    /* A handler ends at exec, where SIG_IGN would be inherited. */
    const struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

void interrupt_catch_signals(void)
{
    /* No SA_RESTART: a blocked call must return so that its caller can notice. */
    const struct sigaction action = {.sa_handler = note_request};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup the run is meant to outlive the terminal. */
    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    interrupt_survive_failed_writes();
}

bool interrupted(void)
{
    return requested != 0;
}

void interruptible_sleep_ns(int64_t duration_ns)
{
    for (int64_t end_ns = clock_now_ns() + duration_ns; !interrupted() && duration_ns > 0;
         duration_ns = end_ns - clock_now_ns())
        clock_sleep_ns(MIN(duration_ns, 50 * NS_PER_MS));
}
