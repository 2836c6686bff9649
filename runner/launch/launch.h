/*
 * A conversation with one probe, or the runs of a workload that needs none. Call launch_open(),
 * launch_load(), launch_run() any number of times, and launch_close(), which is safe after any
 * failure. A failure's message ends with the workload's own last words.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_LAUNCH_H
#define PERFGATE_RUNNER_LAUNCH_LAUNCH_H

#include "runner/launch/probe_line.h"
#include "runner/launch/run_order.h"
#include "runner/launch/workload.h"
#include "runner/probe/protocol.h"
#include "runner/recorders/probe_events.h"
#include "runner/targets/target.h"

/* Lets another part share the wait, or take replies of its own. */
struct launch_observer {
    void *context;
    /* Optional. Called whenever the wait ends. Returns how soon it wants the next call. */
    int64_t (*tick)(void *context);
    /* Optional. Shown each reply. False if it is malformed, or not one of its own. */
    bool (*reply)(void *context, const struct message *message);
};

enum launch_purpose {
    LAUNCH_TIMED,
    LAUNCH_OUTPUTS, /* each run ends with the model's outputs */
    LAUNCH_TRACED,
    LAUNCH_PLACEMENT, /* traced, with the second delegate off */
    LAUNCH_PROFILED,  /* with the workload's own profiler on */
};

struct launch {
    const struct workload *workload;
    enum launch_purpose purpose;
    const struct launch_observer *observer; /* or NULL */
    struct probe_line probe;
    struct buffer replies;
    struct launch_log log;
    struct buffer logcat; /* beside what it printed */
    json_t *facts;
    probe_event_list events; /* that a traced probe reports */
    struct interval loading;
    interval_list inferences; /* of the last launch_run() */
    value_table values; /* of its other metrics, in the same run: some of each that it prints */
    enum phase phase;
    series first_token_ns;    /* that tokenising and sampling add to each, if they are prompts */
    series output_sizes;      /* of those inferences, where an output is counted */
    struct interval last_run; /* from its first start to its last end, by the probe's clock */
    struct run_usage usage;   /* of the same run. A delay is no part of an inference's duration. */
    bool is_paused;           /* in the middle of launch_run_in_slices() */
    bool workload_failed;     /* by its own doing, and not by the link's, a timeout's or a kill's */
    int64_t peak_bytes;
    struct optional available_bytes; /* of the device's memory, once it is loaded */
    /* Where one typical time stands for all that the workload ran; else 0. */
    int64_t stated_count, stated_first_ns, stated_mean_ns;
    bool states_median; /* which is then that time; else it is the mean */
    int orders_ahead;   /* that are sent, and whose replies are still to be read */
    int64_t waited_ns;  /* counts against the timeout; time spent idle does not */
};

/* Close it even on failure. The observer may be NULL. */
bool launch_open(struct launch *launch, const struct workload *workload,
                 enum launch_purpose purpose, const struct launch_observer *observer,
                 struct error *error);

/*
 * Let an open probe load, and then run that order, while the caller does something
 * else. launch_load(), and launch_run() with the same order, then only collect the replies.
 */
void launch_start_ahead(struct launch *launch, struct run_order order);
/* Likewise for one more launch_run(), which saves a round trip over a link. */
void launch_run_ahead(struct launch *launch, struct run_order order);

bool launch_load(struct launch *launch, struct error *error);

/* Gives at least one inference, or fails; but none for a workload that is timed by its marks. */
bool launch_run(struct launch *launch, struct run_order order, struct error *error);

/*
 * Only for a model that stays loaded. While `is_paused`, call
 * launch_resume(); after the last slice the launch is as after launch_run().
 */
bool launch_run_in_slices(struct launch *launch, struct slice_order order, struct error *error);
bool launch_resume(struct launch *launch, struct error *error);

/* Send an order that has no reply, and free it. If the probe is gone, the next order tells how. */
void launch_tell(struct launch *launch, char *line);

/* Only for a language model, once it is loaded. */
void launch_set_phase(struct launch *launch, enum phase phase);

/* End the probe and forget the observer, but keep what was gathered. */
void launch_stop(struct launch *launch);
void launch_close(struct launch *launch);

/* Fail with a message, and then the workload's last words. These return false. */
bool launch_fail(struct launch *launch, struct error *error, const char *format, ...)
    PRINTF_LIKE(3);
bool launch_fail_on_timeout(struct launch *launch, struct error *error);

#endif
