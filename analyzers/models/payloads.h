/* What a delegate's payload in a .pte tells of its region. Damage counts as the whole file's. */
#ifndef PERFGATE_ANALYZERS_MODELS_PAYLOADS_H
#define PERFGATE_ANALYZERS_MODELS_PAYLOADS_H

#include "analyzers/models/graph.h"

void xnnpack_read_payload(struct graph *graph, struct span payload, json_t *region);
void vela_read_payload(struct graph *graph, struct span payload, json_t *region);
void vgf_read_payload(struct graph *graph, struct span payload, json_t *region);

/* Append the operators of a SPIR-V graph. False if the words are no SPIR-V module. */
bool spirv_read_graph(struct node_list *list, struct span words, uint32_t module);

#endif
