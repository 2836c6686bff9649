/* One written value, checked and converted as its option says. */
#ifndef PERFGATE_RUNNER_CONFIG_SCALAR_H
#define PERFGATE_RUNNER_CONFIG_SCALAR_H

#include "base/json.h"
#include "runner/config/options.h"

/*
 * Expands ${NAME} and ${NAME:-default}; $${ is a literal ${. Times become nanoseconds, sizes
 * bytes, shares fractions, and paths absolute under `folder`. NULL on failure, with no place.
 */
json_t *scalar_convert(const struct option *option, const char *written, const char *folder,
                       struct error *error);

#endif
