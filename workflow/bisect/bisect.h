/* Takes a config and two versions to a bisection, and its reports. See docs/reference/bisect.md. */
#ifndef PERFGATE_WORKFLOW_BISECT_BISECT_H
#define PERFGATE_WORKFLOW_BISECT_BISECT_H

#include "records/bisection.h"
#include "workflow/bisect/request.h"

/* The caller sets the bisection's `command`, and releases it even on failure. */
bool bisect_run(const struct bisect_request *request, struct bisection *bisection,
                struct error *error);

#endif
