/* What a result keeps of two sides' matched operators. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_OPERATOR_CHANGES_H
#define PERFGATE_ANALYZERS_DETECTORS_OPERATOR_CHANGES_H

#include "analyzers/detectors/breakdown.h"

/* Append the largest changes in either direction, from the most slowed to the most sped up. */
void operator_changes_keep(const match_list *matches, operator_change_list *kept);

#endif
