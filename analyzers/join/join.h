/* Finds a recording's operators in a model's graph, and refuses a pair that does not belong. */
#ifndef PERFGATE_ANALYZERS_JOIN_JOIN_H
#define PERFGATE_ANALYZERS_JOIN_JOIN_H

#include "analyzers/profiles/ticks.h"

/*
 * Set each operator's `in_model`, give it the model's name and number for it, and apply the ticks.
 * The graph may be NULL, and must otherwise outlive the recording's use. Call it once for a
 * recording.
 */
bool join_recording(struct recording *recording, const json_t *graph, struct ticks ticks,
                    struct error *error);

#endif
