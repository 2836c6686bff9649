/* Cuts one CPU's bundle of kernel events. Far from any stretch, only its last switch is read. */
#ifndef PERFGATE_ANALYZERS_TRIM_PERFETTO_BUNDLES_H
#define PERFGATE_ANALYZERS_TRIM_PERFETTO_BUNDLES_H

#include "analyzers/trim/perfetto/state.h"

void packets_take_bundle(struct reader_hooks *hooks, struct perfetto *perfetto, struct span packet,
                         struct span bytes);

#endif
