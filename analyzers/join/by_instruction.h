/* Joins what goes by ExecuTorch's instructions: an ETDump, a .pte and an ETRecord. */
#ifndef PERFGATE_ANALYZERS_JOIN_BY_INSTRUCTION_H
#define PERFGATE_ANALYZERS_JOIN_BY_INSTRUCTION_H

#include "base/json.h"

/* Give the CPU operators of a .pte the modules and source lines in its ETRecord. */
bool join_sources(json_t *graph, const json_t *record, struct error *error);

#endif
