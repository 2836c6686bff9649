/* What `perfgate inspect` found, for a terminal. */
#ifndef PERFGATE_REPORTS_INSPECTION_INSPECTION_H
#define PERFGATE_REPORTS_INSPECTION_INSPECTION_H

#include "base/json.h"

/* Takes a model's summary, {old, new, changes} for two, or the inspection of a trace or log. */
void inspection_render(struct buffer *out, const json_t *inspection);

#endif
