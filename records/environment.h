/* Where a case ran: a flat object of whatever its target says can change its timings. */
#ifndef PERFGATE_RECORDS_ENVIRONMENT_H
#define PERFGATE_RECORDS_ENVIRONMENT_H

#include "base/json.h"

/*
 * How the two differ, or NULL if by no more than a kernel's patch level. Either may be NULL. The
 * caller frees it.
 */
char *environment_difference(const json_t *old, const json_t *new);

#endif
