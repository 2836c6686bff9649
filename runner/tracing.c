#include "runner/tracing.h"

#include "base/clock.h"
#include "base/progress.h"
#include "runner/recorders/host.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>

/* Long enough for the scheduler's pattern to show, and for a rare spike to come round. */
#define TRACED_NS (400 * NS_PER_MS)
#define LONGEST_FOR_WANTED_NS (3 * NS_PER_S)

enum { WANTED_INFERENCES = 40, MOST_INFERENCES = 1000, MOST_SLICES = 100000 };

static bool run_loaded(struct launch *launch, struct host_recorder *recorder, struct error *error)
{
    /* The second inference shows what the rest will cost, in time and in slices. */
    if (!launch_run(launch, (struct run_order){2, 0, 2}, error))
        return false;
    int64_t each_ns = MAX(launch->inferences.items[launch->inferences.count - 1].duration_ns, 1);
    int64_t allowance_ns = MIN(LONGEST_FOR_WANTED_NS, launch->workload->timeout_ns / 4);
    int64_t slices_each = (int64_t)host_recorder_slice_count(recorder) / 2 + 1;
    int64_t most = MAX(1, MIN(MOST_INFERENCES, MOST_SLICES / slices_each));
    int64_t least = MAX(1, MIN(WANTED_INFERENCES, allowance_ns / each_ns));
    return launch_run(launch, (struct run_order){least, MIN(TRACED_NS, allowance_ns), most}, error);
}

static bool run_whole_launch(struct launch *launch, struct host_recorder *recorder,
                             struct error *error)
{
    if (!launch_run(launch, (struct run_order){1, 0, 1}, error))
        return false;
    host_recorder_add_reported(recorder, &launch->inferences, launch->last_run);
    return true;
}

typedef bool launch_driver(struct launch *, struct host_recorder *, struct error *);

static bool record(struct case_run *run, enum side side, const char *suffix, const char *orders,
                   launch_driver *drive, struct error *error)
{
    struct host_recorder *recorder =
        host_recorder_new(run->workloads[side].runtime->shows_operators);
    const struct launch_observer observer = host_recorder_observer(recorder);
    struct launch launch;
    bool recorded = case_run_open(run, side, &observer, &launch, error);
    if (recorded)
        host_recorder_attach(recorder, launch.probe.pid);
    recorded = recorded && case_run_load(run, &launch, orders, error);
    if (recorded)
        host_recorder_add_loading(recorder, launch.loading);

    char *path = xprintf("%s/%s%s.pftrace", run->folder, side_name(side), suffix);
    recorded =
        recorded && drive(&launch, recorder, error) && host_recorder_write(recorder, path, error);
    json_t *described = run->workloads[side].description;
    json_set_text(described, "scheduling_from", host_recorder_source(recorder));
    case_run_save_log(run, side, *suffix ? suffix : ".traced", &launch);
    launch_close(&launch);
    host_recorder_free(recorder);
    free(path);
    return recorded;
}

static bool run_twice(struct launch *launch, struct host_recorder *recorder, struct error *error)
{
    (void)recorder;
    return launch_run(launch, (struct run_order){2, 0, 2}, error);
}

bool tracing_run(struct case_run *run, enum side side, struct error *error)
{
    const struct workload *workload = &run->workloads[side];
    progress_status("%s: tracing", run->label);
    if (!record(run, side, "", "set trace 1\n",
                workload->runtime->stays_loaded ? run_loaded : run_whole_launch, error))
        return false;
    /* With the second delegate off, each node that the first one left shows by its own number. */
    return !workload->hides_stranded_nodes ||
           record(run, side, ".placement", "set trace 1\nset builtin_kernels 1\n", run_twice,
                  error);
}
