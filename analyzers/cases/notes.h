/* Says where a case's own samples should be read with care. */
#ifndef PERFGATE_ANALYZERS_CASES_NOTES_H
#define PERFGATE_ANALYZERS_CASES_NOTES_H

#include "analyzers/timeline/summary.h"
#include "records/case.h"

/* Add to the case's notes, from the launches of the side under test. */
void notes_on_launches(struct case_result *judged, const launch_samples *launches);

/* The same for a judged case whose two sides are alike, or differ in their shapes. */
void notes_on_sides(struct case_result *judged);

/* The same for a case that was read from files, with the inferences of one of its launches. */
void notes_on_recording(struct case_result *judged, const inference_list *inferences);

/* Say what a trace's power rails counted, and what the energy of an inference includes. */
void notes_on_energy(struct case_result *judged, const struct energy_summary *energy);

#endif
