/* A runtime's own few MiB are told apart from the model's. */
#include "tests/support/judging.h"
#include "tests/support/unit.h"

enum { PAIRS = 30 };
static const double RUNTIME_MIB = 9, MODEL_MIB = 3;

static struct observed_side *side_with(double runtime_mib, double model_mib, const char *library)
{
    double peak = (runtime_mib + model_mib) * MIB;
    return observed_side(
        unit_printf("{'workload': {'library_sha256': '%s'}, 'metrics': {'runtime_memory_bytes': "
                    "{'median': %.0f}, 'peak_memory_bytes': {'median': %.0f, 'launches': [%.0f, "
                    "%.0f, %.0f, %.0f, %.0f]}}}",
                    library, runtime_mib * MIB, peak, peak, peak, peak, peak, peak),
        (struct evidence){0});
}

static const struct {
    double runtime_mib, model_mib; /* more */
    const char *gate, *status, *words;
} rises[] = {
    {0.9, 0, NULL, "warn", "own code and data take 922 KiB more"},
    {0.9, 0.3, NULL, "warn", "the model takes 307 KiB more"},
    {0, 0.9, NULL, "fail", "+7.5%"},
    {0.9, 0.9, NULL, "fail", "the model takes 922 KiB more"},
    {12, 0, NULL, "fail", "own code and data take 12.0 MiB more"},
    {0.9, 0, "{'budget': 12582912}", "fail", "over the budget"},
};

static const pair_list *pairs_with(double more_mib)
{
    struct case_samples *samples = stored_record(&case_samples_record, "{}");
    for (size_t i = 0; i < PAIRS; i++) {
        struct pair *pair = vector_push(&samples->pairs);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            values_set(&pair->sides[side].values, &peak_memory_metric,
                       (RUNTIME_MIB + MODEL_MIB + (side == SIDE_NEW ? more_mib : 0)) * MIB);
    }
    return &samples->pairs;
}

TEST_EACH(against_another_side, rises)
{
    struct case_to_judge sides = {.new_side = side_with(RUNTIME_MIB + rises[row].runtime_mib,
                                                        MODEL_MIB + rises[row].model_mib, "new"),
                                  .old_side = side_with(RUNTIME_MIB, MODEL_MIB, "old"),
                                  .pairs =
                                      pairs_with(rises[row].runtime_mib + rises[row].model_mib)};
    const struct check *check = judged_check("peak_memory", rises[row].gate, sides);
    ck_assert_str_eq(check_status(check), rises[row].status);
    assert_contains(check_words(check), rises[row].words);
}

TEST(with_one_library_all_growth_is_the_models)
{
    struct case_to_judge sides = {.new_side = side_with(RUNTIME_MIB + 0.9, MODEL_MIB, "old"),
                                  .old_side = side_with(RUNTIME_MIB, MODEL_MIB, "old"),
                                  .pairs = pairs_with(0.9)};
    ck_assert_str_eq(check_status(judged_check("peak_memory", NULL, sides)), "fail");
}

static const struct {
    double runtime_mib, model_mib;
    const char *status;
} against_stored[] = {{3, 0, "warn"}, {0, 3, "fail"}};

TEST_EACH(against_a_baseline, against_stored)
{
    struct baseline *baseline = stored_record(baseline_document.record, "{'cases': {}}");
    struct baseline_entry *entry = baseline_start_entry(baseline, JUDGED_ID);
    entry->environment = json_pack("{s:s}", "processor", "x");
    for (size_t i = 0; i < 10; i++) {
        struct stored_run *run = vector_push(&entry->runs);
        values_set(&run->values, &peak_memory_metric, (RUNTIME_MIB + MODEL_MIB) * MIB);
        values_set(&run->values, &runtime_memory_metric, RUNTIME_MIB * MIB);
    }
    struct case_to_judge sides = {.new_side =
                                      side_with(RUNTIME_MIB + against_stored[row].runtime_mib,
                                                MODEL_MIB + against_stored[row].model_mib, "new"),
                                  .baseline = baseline};
    ck_assert_str_eq(check_status(judged_check("peak_memory", NULL, sides)),
                     against_stored[row].status);
}
