#include "base/interrupt.h"

#include "base/memory.h"

#include <signal.h>

static volatile sig_atomic_t requested;

static void note_request(int signal_number)
{
    (void)signal_number;
    requested = 1;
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
    signal(SIGPIPE, SIG_IGN);
}

bool interrupted(void)
{
    return requested != 0;
}
