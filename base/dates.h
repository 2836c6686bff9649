/* Moments as seconds since 1970, read and written in ISO 8601. */
#ifndef PERFGATE_BASE_DATES_H
#define PERFGATE_BASE_DATES_H

#include "base/error.h"
#include "base/span.h"
#include "base/units.h"

/*
 * Read "2025-03-09" or "9 Mar 2025", perhaps with "T" or a space and "14:05[:59[.123]]", and "Z" or
 * "+01:00", or else ten digits of seconds. With no zone it is UTC. "09/03/2025" is ambiguous, and
 * refused.
 */
bool date_parse(struct span text, int64_t *time_s, struct error *error);

struct formatted format_moment(int64_t time_s); /* "2025-03-09T14:05:59Z" */
struct formatted format_day(int64_t time_s);    /* "2025-03-09" */

#endif
