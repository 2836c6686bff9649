/* Puts a compiler's estimates onto the model that it compiled. */
#ifndef PERFGATE_ANALYZERS_JOIN_ESTIMATES_H
#define PERFGATE_ANALYZERS_JOIN_ESTIMATES_H

#include "analyzers/recordings/recording.h"

bool estimates_among(const recording_list *recordings);

/*
 * Take the recordings that are Vela's reports: a summary, a table of layers or both, for each
 * Ethos-U region of a .pte, or for a whole .tflite or TOSA file. A graph with no `format` takes
 * any. The graph gains estimated_cycles, estimated_ns and slowest_layers [] {name, label, cycles},
 * and each region its estimated_cycles. Fails for a report of another model, or a region with none.
 */
bool estimates_attach(json_t *graph, const recording_list *recordings, struct error *error);

#endif
