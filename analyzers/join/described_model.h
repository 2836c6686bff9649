/* A model with the files that describe it, read and joined as the commands need them. */
#ifndef PERFGATE_ANALYZERS_JOIN_DESCRIBED_MODEL_H
#define PERFGATE_ANALYZERS_JOIN_DESCRIBED_MODEL_H

#include "analyzers/profiles/ticks.h"

/* The graph, with its file's name as `source`. The ETRecord may be NULL. NULL on failure. */
json_t *described_model_read(const char *model_path, const char *etrecord_path,
                             struct error *error);

/*
 * Join the recordings to the graph, and write on it what the first with operators measured:
 *   the graph   measured_in ("ns" or "cycles")
 *   a node      cost, in that unit; runs_on, "cpu" or "delegate", where the file does not say
 * An ETRecord's region has its whole cost on its last node. Estimates stand in for no measurement.
 */
bool described_model_overlay(json_t *graph, recording_list *recordings, struct ticks ticks,
                             struct error *error);

#endif
