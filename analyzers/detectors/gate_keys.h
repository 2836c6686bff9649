/* The detectors' part of a config, for the loader, which may not know of them. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_GATE_KEYS_H
#define PERFGATE_ANALYZERS_DETECTORS_GATE_KEYS_H

#include "formats/option.h"

/* A gate_lister: the gate of each of `detectors`. */
void detectors_list_gates(option_list *gates);

#endif
