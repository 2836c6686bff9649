/*
 * With its profiler on, and only then, LiteRT inlines the composites that no delegate took, so a
 * trace would show a faster graph than was timed. It has no switch for that. So an accelerator of
 * ours comes after the others, takes nothing, and gives those nodes a type that LiteRT leaves
 * alone.
 */
#ifndef PERFGATE_RUNNER_PROBE_LITERT_COMPOSITES_H
#define PERFGATE_RUNNER_PROBE_LITERT_COMPOSITES_H

#include "runner/probe/litert_session.h"

/* Before a traced launch compiles its model. It does nothing for a model with no composite. */
bool litert_keep_composites(const struct litert_session *session, struct error *error);

/* Once it is compiled: fail if that took no effect. */
bool litert_check_composites(struct error *error);

/* The name of an operator that the profiler calls `tag`. */
const char *litert_operator_name(const char *tag);

#endif
