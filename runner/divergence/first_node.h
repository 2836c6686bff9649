/* Follows the difference between two sides through their tensors, to where it arises. */
#ifndef PERFGATE_RUNNER_DIVERGENCE_FIRST_NODE_H
#define PERFGATE_RUNNER_DIVERGENCE_FIRST_NODE_H

#include "formats/inner/tensors.h"
#include "records/divergence.h"

/*
 * Fill an empty record with the node, or with why none is named. `seen` is the difference in the
 * outputs that it must account for: infinite for NaN. False if the tensors do not show that.
 */
bool first_node_find(const inner_tensors *new, const inner_tensors *old, double seen,
                     struct divergence *found);

#endif
