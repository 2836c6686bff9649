/* Says where a case's own samples should be read with care. */
#ifndef PERFGATE_ANALYZERS_CASES_NOTES_H
#define PERFGATE_ANALYZERS_CASES_NOTES_H

#include "records/case.h"

/* Add to the case's notes, from the launches of the side under test. */
void notes_on_launches(struct case_result *judged, const launch_samples *launches);

/* The same for a judged case whose two sides are alike, or differ in their shapes. */
void notes_on_sides(struct case_result *judged);

#endif
