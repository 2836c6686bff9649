/*
 * A conversation with one probe. Call launch_open(), launch_load(), launch_run() any number of
 * times, and launch_close(), which is safe after any failure. A failure's message ends with the
 * workload's own last words.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_H
#define PERFGATE_RUNNER_LAUNCH_H

#include "runner/launch_log.h"
#include "runner/probe/protocol.h"
#include "runner/targets/target.h"
#include "runner/workload.h"

/* Lets a recorder share the wait. */
struct launch_observer {
    void *context;
    /* Called whenever the wait ends. Returns how soon it wants the next call. */
    int64_t (*tick)(void *context);
    /* A `slice`, `memory` or `inference` reply. False if it is malformed. */
    bool (*reply)(void *context, const struct message *message);
};

struct launch {
    const struct workload *workload;
    const struct launch_observer *observer; /* NULL in a timed launch */
    struct child probe;
    struct buffer replies;
    struct launch_log log;
    json_t *facts;
    struct interval loading;
    interval_list inferences; /* of the last launch_run() */
    struct interval last_run; /* from its first start to its last end, by the probe's clock */
    int64_t peak_bytes;
    int64_t waited_ns; /* counts against the timeout; time spent idle does not */
};

/* At least `least` runs and `time_ns`, but at most `most` runs. */
struct run_order {
    int64_t least, time_ns, most;
};

bool launch_open(struct launch *launch, const struct target *target,
                 const struct workload *workload, const struct launch_observer *observer,
                 struct error *error);

/* `more_orders` are `set` lines beyond the workload's own. */
bool launch_load(struct launch *launch, const char *more_orders, struct error *error);

/* Gives at least one inference, or fails. */
bool launch_run(struct launch *launch, struct run_order order, struct error *error);

void launch_close(struct launch *launch);

#endif
