/* The commands that would find what caused a change in a history. */
#ifndef PERFGATE_ANALYZERS_TRENDS_BISECTION_H
#define PERFGATE_ANALYZERS_TRENDS_BISECTION_H

#include "records/dated_series.h"
#include "records/trends.h"

/* Append none, one, or if both the model and the runtime changed, two. Each is a shell's line. */
void bisection_add_commands(string_list *commands, const struct dated_series *dated,
                            const struct trend_change *change);

#endif
