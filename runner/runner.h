/* Measures one case into its folder. A workload's or a device's failure is recorded there, not
 * returned. */
#ifndef PERFGATE_RUNNER_RUNNER_H
#define PERFGATE_RUNNER_RUNNER_H

#include "runner/case_run.h"

struct case_place {
    const char *folder;
    const char *label; /* starts each line of progress */
    struct case_readers readers;
};

/* Find what is wrong with a plan's files, and then with its runtimes, before anything runs. */
bool runner_check_files(const struct plan *plan, struct error *error);
bool runner_check_runtimes(const struct plan *plan, struct error *error);

/* What is known of a case before it runs: all but its `folder` and `repeat`. */
struct case_entry runner_describe_case(const struct plan_case *planned);

/* Release the device that is claimed, if it is another, and claim `wanted`. Either may be NULL. */
void runner_use_device(struct device **claimed, struct device *wanted);

/* Fails only if the folder cannot be written. An interrupted case writes no case.json. */
bool runner_measure_case(const struct plan *plan, const struct plan_case *planned,
                         struct case_place place, struct error *error);

#endif
