#include "runner/launch/stated_time.h"

/* An untimed launch. If it fails, so will that side's first timed one. */
static bool other_side_states_median(struct case_run *run, enum side side)
{
    enum side other = side == SIDE_NEW ? SIDE_OLD : SIDE_NEW;
    const struct workload *own = &run->workloads[side], *others = &run->workloads[other];
    if (own->runtime != others->runtime ||
        json_equal(json_object_get(own->side, "program"),
                   json_object_get(others->side, "program")) ||
        json_equal(json_object_get(own->side, "apk"), json_object_get(others->side, "apk")))
        return true;
    struct launch launch;
    struct error failure = {0};
    bool states = launch_open(&launch, others, LAUNCH_TIMED, NULL, &failure) &&
                  launch_load(&launch, &failure) &&
                  launch_run(&launch, (struct run_order){1, 0, 1}, &failure) &&
                  launch.states_median;
    launch_close(&launch);
    return states;
}

void stated_time_make_comparable(struct case_run *run, enum side side, struct launch *launch)
{
    if (launch->stated_mean_ns == 0 || run->planned->side_count == 1)
        return;
    if (!json_has(launch->workload->description, "latency_is_mean")) {
        bool by_mean = !launch->states_median || !other_side_states_median(run, side);
        for (enum side each = 0; each < SIDE_COUNT; each++)
            json_set_flag(run->workloads[each].description, "latency_is_mean", by_mean);
    }
    if (json_flag(launch->workload->description, "latency_is_mean"))
        launch->inferences.items[0].duration_ns = launch->stated_mean_ns;
}
