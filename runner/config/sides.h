/* The one or two sides of a case, and the rules that tie a side's keys together. */
#ifndef PERFGATE_RUNNER_CONFIG_SIDES_H
#define PERFGATE_RUNNER_CONFIG_SIDES_H

#include "runner/config/plan.h"

/* Fill the case's sides from a benchmark whose sweeps have one value each. */
bool sides_build(const struct config *config, const json_t *chosen, struct plan_case *planned,
                 struct error *error);

/*
 * A side of its own from an entry of an `earlier` config, with one value for each sweep. `given`
 * holds keys of today's config that override it. NULL on failure.
 */
json_t *sides_build_earlier(const struct config *earlier, const json_t *entry,
                            const struct config *config, json_t *given, struct error *error);

/* The rules that tie a case to its target's type. */
bool sides_check_target(const struct config *config, const struct plan_case *planned,
                        struct error *error);

/* Whether its runtime can give what the benchmark's `metrics` and `per_output` ask for. */
bool side_gives_metrics(const json_t *side, const json_t *benchmark);

/* Whether neither has `per_output`, or both mean the same unit by it. */
bool sides_count_output_alike(const json_t *new, const json_t *old);

/* With the runtime's defaults filled in: "" and 0 where the runtime has no such notion. */
const char *side_delegate(const json_t *side);
int side_threads(const json_t *side);

int64_t side_timeout_ns(const json_t *side);

#endif
