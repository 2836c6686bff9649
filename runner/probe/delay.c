#include "runner/probe/delay.h"

#include <math.h>

/* A thread that wants a CPU for less of the time does not crowd the others. */
static const double BUSY_SHARE = 0.1;
/* The counters and the clock are not read at quite the same moment. */
static const double OVERLAP_TOLERANCE = 1.03;

struct delay delay_of(const struct cpu_use *use)
{
    double elapsed = (double)use->elapsed_ns, cpus = fmax(use->cpus, 1);
    double ran = 0, waited = 0, longest_run = 0, busiest = 0, longest_wait = 0, busy = 0;
    for (size_t i = 0; i < use->thread_count; i++) {
        double running = (double)use->threads[i].running_ns,
               waiting = (double)use->threads[i].waiting_ns;
        ran += running;
        /* A helper that hardly runs can wait long, and holds nobody up. */
        if (running * (double)use->thread_count <= BUSY_SHARE * (double)use->running_ns)
            continue;
        waited += waiting;
        longest_run = fmax(longest_run, running);
        longest_wait = fmax(longest_wait, waiting);
        busiest = fmax(busiest, running + waiting);
        busy += running + waiting >= BUSY_SHARE * elapsed;
    }
    double unlisted = fmax((double)use->running_ns - ran, 0);
    /* With every CPU to itself, it could not have been quicker than this. */
    double most = fmax(elapsed - fmax(longest_run, (ran + unlisted) / cpus), 0);
    struct delay delay = {.on_cpu_ns = (int64_t)fmin(busiest, elapsed)};

    /* Threads that ran one after another waited one after another. Side by side, waits overlap. */
    bool is_sequential = ran + waited + unlisted <= OVERLAP_TOLERANCE * elapsed;
    delay.is_crowded = !is_sequential && busy + floor(unlisted / elapsed + 0.5) > cpus;
    double sure = delay.is_crowded ? 0 : fmin(is_sequential ? waited : longest_wait, most);
    /* A thread may spin while another is held up, so time on a CPU is no proof of work. */
    if (!is_sequential && !delay.is_crowded && busy > 1)
        most = elapsed - (elapsed - sure) / busy;
    double possible = fmin(waited + (ran > 0 ? unlisted * waited / ran : 0), most);
    delay.delay_ns = (int64_t)sure;
    delay.doubt_ns = (int64_t)fmax(possible - sure, 0);
    return delay;
}
