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

/* Whether the samples so far, with no trace, give some check of a case that status. */
bool measured_has_check(enum status status, const struct case_record *record,
                        const struct case_samples *samples, const struct baseline *baseline);

#endif
