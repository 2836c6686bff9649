/* Judges a case that perfgate measured, from its folder alone. */
#ifndef PERFGATE_ANALYZERS_CASES_MEASURED_H
#define PERFGATE_ANALYZERS_CASES_MEASURED_H

#include "records/baseline.h"
#include "records/case_record.h"

/* All but the folder may be NULL. */
struct measured_run {
    const char *folder;
    const struct baseline *baseline;
    const string_list *config_ids; /* every case of its config, also those of other shards */
    const json_t *gates;           /* in place of those that it ran with, and of its waivers */
};

/* Whatever is wrong becomes the case's error. Release it as a case_result_record. */
struct case_result measured_judge(const struct measured_run *run, const struct case_entry *entry);

/* Whether a case that is being measured alone has a check that its samples leave undecided. */
bool measured_wants_launches(const struct case_record *record, const struct case_samples *samples,
                             const struct baseline *baseline);

#endif
