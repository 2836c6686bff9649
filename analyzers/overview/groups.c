/* Sums up a run's failures and errors by what they share: a device, a model or a cause. */
#include "analyzers/overview/buckets.h"
#include "analyzers/overview/parts.h"

#include <stdlib.h>

/* Of its devices or benchmarks: with a looser rule, two unrelated failures would accuse a phone. */
static const double NEARLY_ALL = 0.75;

struct grouping {
    struct result *result;
    bool *is_grouped; /* for each case */
};

static bool needs_group(const struct grouping *all, const struct case_result *judged)
{
    return (judged->verdict == VERDICT_FAIL || judged->verdict == VERDICT_ERROR) &&
           !all->is_grouped[judged - all->result->cases.items];
}

/* Words with no numbers in them, so that cases can share them. The caller frees them. */
static char *cause_of(const struct case_result *judged)
{
    static const char *const phrases[] = {[CAUSE_DELEGATE_FALLBACK] = "fell back to the CPU",
                                          [CAUSE_OPERATORS_ADDED] = "was added",
                                          [CAUSE_OPERATOR_SLOWER] = "got slower",
                                          [CAUSE_DELEGATE_CHANGED] = "the delegate changed",
                                          [CAUSE_CPU_WAIT] = "threads wait for a CPU",
                                          [CAUSE_FEWER_THREADS] = "fewer threads do the work",
                                          [CAUSE_SLOW_CORES] = "cores or clocks are slower",
                                          [CAUSE_ALLOCATION] = "memory grew",
                                          [CAUSE_LAYERS] = "the number of layers changed",
                                          [CAUSE_QUANTISATION] = "the quantisation changed",
                                          [CAUSE_INSTRUCTION_SETS] =
                                              "the runtime's build lost an instruction set"};
    const struct check *check = case_check_with_status(judged, STATUS_FAIL);
    if (!check)
        return xstrdup("could not be measured");
    const cause_list *causes = &check_comparison(check)->causes;
    const struct cause *cause =
        causes->count > 0 && causes->items[0].change_ns >= 0 ? &causes->items[0] : NULL;
    const char *phrase = cause && cause->kind < COUNT_OF(phrases) ? phrases[cause->kind] : NULL;
    return !phrase       ? xprintf("the %s check fails", or_empty(check->name))
           : cause->name ? xprintf("%s %s", cause->name, phrase)
                         : xstrdup(phrase);
}

static void add_by_cause(struct buckets *causes, const struct case_result *judged)
{
    char *cause = cause_of(judged);
    buckets_add(causes, cause, judged);
    free(cause);
}

/* Of the bucket's cases that need one. Its message ends with the cause that most of them share. */
static void add_group(const struct grouping *all, enum group_kind kind, const struct bucket *bucket,
                      const char *heading)
{
    struct group *group = vector_push(&all->result->groups);
    struct buckets causes = {0};
    for (size_t i = 0; i < bucket->cases.count; i++) {
        const struct case_result *judged = bucket->cases.items[i];
        if (!needs_group(all, judged))
            continue;
        all->is_grouped[judged - all->result->cases.items] = true;
        strings_add(&group->cases, or_empty(judged->entry.id));
        add_by_cause(&causes, judged);
    }
    group->kind = kind;
    group->count = group->cases.count;
    struct bucket common = {0};
    for (size_t i = 0; i < causes.all.count; i++) {
        if (causes.all.items[i].cases.count > common.cases.count)
            common = causes.all.items[i];
    }
    if (common.cases.count < group->count)
        set_format(&group->message, "%s: %s in %zu of %zu cases", heading, or_empty(common.name),
                   common.cases.count, group->count);
    else
        set_format(&group->message, "%s: %s", heading, or_empty(common.name));
    buckets_release(&causes);
    /* The largest comes first, and equals stay in the order in which they were found. */
    const struct group added = *group;
    for (; group > all->result->groups.items && group[-1].count < added.count; group--)
        *group = group[-1];
    *group = added;
}

static const char *benchmark_of(const struct case_result *judged)
{
    return or_empty(judged->entry.benchmark);
}

/* A device may be the suspect, with its benchmarks as witnesses, or the other way round. */
static const struct suspicion {
    enum group_kind kind;
    const char *(*suspect_of)(const struct case_result *judged);
    const char *(*witness_of)(const struct case_result *judged);
    const char *heading;
} suspicions[] = {
    {GROUP_DEVICE, case_place_name, benchmark_of,
     "suspect the device %s, where %zu of %zu benchmarks did not pass"},
    {GROUP_BENCHMARK, benchmark_of, case_place_name,
     "suspect the model %s, which did not pass on %zu of %zu devices"},
};

/* Maps each of a suspect's witnesses to whether all went well between the two. */
static json_t *hear_witnesses(const struct grouping *all, const struct suspicion *suspicion,
                              const struct bucket *suspect)
{
    json_t *went_well = json_object();
    for (size_t i = 0; i < suspect->cases.count; i++) {
        const struct case_result *judged = suspect->cases.items[i];
        const char *witness = suspicion->witness_of(judged);
        if (!all->is_grouped[judged - all->result->cases.items] &&
            !json_is_false(json_object_get(went_well, witness)))
            json_set_flag(went_well, witness, !needs_group(all, judged));
    }
    return went_well;
}

/* The set of witnesses that do well with some suspect, and so are not at fault themselves. */
static json_t *sound_witnesses(const struct grouping *all, const struct suspicion *suspicion,
                               const struct buckets *suspects)
{
    json_t *sound = json_object(), *is_well;
    const char *witness;
    for (size_t i = 0; i < suspects->all.count; i++) {
        json_t *went_well = hear_witnesses(all, suspicion, &suspects->all.items[i]);
        json_object_foreach (went_well, witness, is_well) {
            if (json_is_true(is_well))
                json_set_flag(sound, witness, true);
        }
        json_decref(went_well);
    }
    return sound;
}

static void group_by_suspect(const struct grouping *all, const struct suspicion *suspicion)
{
    const case_list *cases = &all->result->cases;
    struct buckets suspects = {0};
    for (size_t i = 0; i < cases->count; i++)
        buckets_add(&suspects, suspicion->suspect_of(&cases->items[i]), &cases->items[i]);
    json_t *sound = sound_witnesses(all, suspicion, &suspects), *is_well;
    for (size_t i = 0; i < suspects.all.count; i++) {
        const struct bucket *suspect = &suspects.all.items[i];
        json_t *went_well = hear_witnesses(all, suspicion, suspect);
        size_t heard = json_object_size(went_well), troubled = 0;
        bool stands_out = suspicion->kind == GROUP_BENCHMARK && suspects.all.count == 1;
        const char *witness;
        json_object_foreach (went_well, witness, is_well) {
            troubled += json_is_false(is_well);
            stands_out |= json_is_false(is_well) && json_has(sound, witness);
        }
        if (stands_out && troubled > 1 && (double)troubled >= NEARLY_ALL * (double)heard) {
            char *heading = xprintf(suspicion->heading, suspect->name, troubled, heard);
            add_group(all, suspicion->kind, suspect, heading);
            free(heading);
        }
        json_decref(went_well);
    }
    json_decref(sound);
    buckets_release(&suspects);
}

static void group_by_cause(const struct grouping *all)
{
    const case_list *cases = &all->result->cases;
    struct buckets causes = {0};
    for (size_t i = 0; i < cases->count; i++) {
        if (needs_group(all, &cases->items[i]))
            add_by_cause(&causes, &cases->items[i]);
    }
    for (size_t i = 0; i < causes.all.count; i++) {
        const struct bucket *cause = &causes.all.items[i];
        char *heading = xprintf("%zu cases", cause->cases.count);
        if (cause->cases.count > 1)
            add_group(all, GROUP_CAUSE, cause, heading);
        free(heading);
    }
    buckets_release(&causes);
}

void groups_add(struct result *result)
{
    const struct grouping all = {result, xcalloc(result->cases.count, sizeof(bool))};
    for (size_t i = 0; i < COUNT_OF(suspicions); i++)
        group_by_suspect(&all, &suspicions[i]);
    group_by_cause(&all);

    free(all.is_grouped);
}
