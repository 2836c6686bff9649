/* What the judge tells the sampler of a case that is still being measured. */
#include "analyzers/cases/measured.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

enum { PAIRS = 14 };

/* Peak memory rose from 10 to 13 MB. Of the old side's, 2 MB are the runtime's own. */
static struct case_samples *samples_with_more_memory(void)
{
    json_t *all = unit_json("{'pairs': [], 'new': [], 'old': []}");
    for (size_t i = 0; i < PAIRS; i++) {
        json_array_append(json_object_get(all, "pairs"),
                          unit_json("{'new': {'turns_ns': [1e6], 'peak_memory_bytes': 13e6},"
                                    " 'old': {'turns_ns': [1e6], 'peak_memory_bytes': 10e6}}"));
        json_array_append(json_object_get(all, "new"),
                          unit_json("{'inferences_ns': [1e6], 'peak_memory_bytes': 13e6}"));
        json_array_append(json_object_get(all, "old"),
                          unit_json("{'inferences_ns': [1e6], 'peak_memory_bytes': 10e6}"));
    }
    return stored_record_of(&case_samples_record, all);
}

#define OLD_SIDE                                      \
    "{'id': 'a/host/default', 'false_alarms': 0.01, " \
    "'old': {'runtime': 'litert', 'library_sha256': 'a', 'runtime_bytes': 2e6}, "

static const struct {
    const char *record;
    bool has_failed;
} rises[] = {
    {OLD_SIDE "'new': {'runtime': 'litert', 'library_sha256': 'a', 'runtime_bytes': 2e6}}", true},
    {OLD_SIDE "'new': {'runtime': 'litert', 'library_sha256': 'b', 'runtime_bytes': 5e6}}", false},
    {OLD_SIDE "'new': {'runtime': 'litert', 'library_sha256': 'a', 'runtime_bytes': 2e6}, "
              "'waivers': [{'case': '^a', 'check': 'peak_memory', 'reason': 'a larger model', "
              "'expires': '2030-01-01'}]}",
     false},
};

TEST_EACH(a_metric_past_its_limit_fails_the_case_unless_it_is_excused, rises)
{
    const struct case_record *record = stored_record(&case_record_record, rises[row].record);
    ck_assert(measured_has_check(STATUS_FAIL, record, samples_with_more_memory(), NULL) ==
              rises[row].has_failed);
}
