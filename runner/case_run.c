#include "runner/case_run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/secrets.h"

#include <stdlib.h>

bool case_run_open(struct case_run *run, enum side side, enum launch_purpose purpose,
                   const struct launch_observer *observer, struct launch *launch,
                   struct error *error)
{
    return launch_open(launch, &run->workloads[side], purpose, observer, error);
}

bool case_run_load(struct case_run *run, struct launch *launch, struct error *error)
{
    bool loaded = launch_load(launch, error);

    json_t *environment = json_member_object(run->record, "environment");
    json_copy_member(environment, launch->facts, "cpus");
    if (json_has(launch->facts, "usable_cpus"))
        json_set_real(environment, "usable_cpus",
                      strtod(json_text(launch->facts, "usable_cpus"), NULL));
    return loaded;
}

void case_run_save_log(const struct case_run *run, enum side side, const char *suffix,
                       const struct launch *launch)
{
    struct buffer text = {0};
    struct error error = {0};
    launch_log_text(&launch->log, &text);
    buffer_add(&text, launch->logcat.data, MIN(launch->logcat.length, MIB / 2));
    secrets_redact(&text);
    char *path = xprintf("%s/%s%s.log", run->folder, side_name(side), suffix);
    if (!file_write(path, (struct span){text.data, text.length}, &error))
        json_set_text(run->record, "error", error.message);
    free(path);
    buffer_release(&text);
}

bool case_run_blame(enum side side, struct error *error)
{
    return side == SIDE_OLD && !interrupted() && error_add_place(error, OLD_SIDE_PLACE);
}

const json_t *case_run_sampling(const struct case_run *run, const char *key)
{
    const json_t *own = json_object_get(json_object_get(run->planned->benchmark, "sampling"), key);
    return own ? own : json_object_get(run->shared_sampling, key);
}

bool case_run_next_fits(const struct case_run *run, int64_t start_ns, size_t rounds,
                        int64_t allowance_ns)
{
    int64_t spent_ns = clock_now_ns() - start_ns - run->set_aside_ns;
    return spent_ns + spent_ns / (int64_t)rounds <= allowance_ns;
}

int64_t case_run_share_of_time(const struct case_run *run, int64_t usual_ns, int64_t shares)
{
    return run->planned->max_time_ns ? MIN(usual_ns, run->planned->max_time_ns / shares) : usual_ns;
}
