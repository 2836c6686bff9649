/* The command line's `--set key=value`, applied to the YAML tree before it is checked. */
#ifndef PERFGATE_RUNNER_CONFIG_OVERRIDES_H
#define PERFGATE_RUNNER_CONFIG_OVERRIDES_H

#include "runner/config/document.h"

/*
 * The key is a dotted path, in which a benchmark goes by its name or its position from 0. A key
 * that only benchmarks have, such as `threads`, is set on all of them. `sampling.` may be left
 * out, and so may `gates.` before a built-in metric. The value is YAML.
 * Returns the new root, or NULL on failure.
 */
struct node *override_apply(struct document *document, struct node *root, const char *assignment,
                            struct error *error);

#endif
