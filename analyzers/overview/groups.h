/* Sums up a run's troubles by what they share: a model, a device or a cause. */
#ifndef PERFGATE_ANALYZERS_OVERVIEW_GROUPS_H
#define PERFGATE_ANALYZERS_OVERVIEW_GROUPS_H

#include "base/json.h"

/* [] {kind ("benchmark", "device", "cause"), message, cases [ids]}, largest first. None overlap. */
json_t *groups_of(const json_t *cases);

#endif
