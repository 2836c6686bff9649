#include "analyzers/gate/reference.h"

#include "records/environment.h"

#include <stdlib.h>

enum { LISTED_IDS = 3 };

static bool share_benchmark(const char *id, const char *other)
{
    return strncmp(id, other, strcspn(id, "/") + 1) == 0;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool holds_benchmark(const string_list *ids, const char *id)
{
    for (size_t i = 0; ids && i < ids->count; i++) {
        if (share_benchmark(ids->items[i], id))
            return true;
    }
    return false;
}

/* For each of the baseline's cases, whether one of the ids names it. The caller frees it. */
static bool *mark_used(const struct baseline *baseline, const string_list *ids)
{
    bool *used = xcalloc(baseline->cases.count, sizeof *used);
    for (size_t i = 0; ids && i < ids->count && baseline->cases.count > 0; i++) {
        /* A baseline_case starts with its id. */
        const struct baseline_case *stored = bsearch(
            &ids->items[i], baseline->cases.items, baseline->cases.count, sizeof *stored, by_text);
        if (stored)
            used[stored - baseline->cases.items] = true;
    }
    return used;
}

/* Another benchmark's case, on a phone that is away today, cannot be this one renamed. */
static void list_former_ids(struct buffer *list, const char *id, const struct case_to_judge *input)
{
    bool *used = mark_used(input->baseline, input->config_ids);
    size_t count = 0;
    for (size_t i = 0; i < input->baseline->cases.count; i++) {
        const char *former = input->baseline->cases.items[i].id;
        if (used[i] ||
            (!share_benchmark(former, id) && holds_benchmark(input->config_ids, former)) ||
            ++count > LISTED_IDS)
            continue;
        buffer_separate(list, ", ");
        buffer_add_text(list, former);
    }
    if (count > LISTED_IDS)
        buffer_printf(list, " and %zu more", count - LISTED_IDS);
    free(used);
}

static struct reference without(enum reference_kind kind, char *why, const char *next)
{
    return (struct reference){.kind = kind, .why = why, .next = next};
}

static struct reference in_baseline(const struct case_result *judged,
                                    const struct case_to_judge *input)
{
    if (input->baseline->missing)
        return without(REFERENCE_MISSING,
                       xprintf("the baseline '%s' does not exist", input->baseline->missing),
                       "correct its path, or create it from this run with 'perfgate accept'");
    const char *id = judged->entry.id;
    const struct baseline_entry *stored =
        baseline_entry_for(input->baseline, id, judged->environment);
    if (stored)
        return (struct reference){
            .kind = REFERENCE_FOUND,
            .stored = stored,
            .is_run_again =
                input->old_side && same_text(stored->fingerprint, judged->entry.git.baseline),
            .differs = environment_difference(stored->environment, judged->environment)};
    struct buffer former = {0};
    list_former_ids(&former, id, input);
    struct reference reference =
        former.length == 0
            ? without(REFERENCE_NEW,
                      xstrdup("this case is new to the baseline; store it with 'perfgate accept'"),
                      NULL)
            : without(REFERENCE_MISSING,
                      xprintf("the baseline has no case %s, but has %s, which this run did not use",
                              id, former.data),
                      "if the case was renamed, rename it in the baseline file too; if it is new, "
                      "store it with 'perfgate accept'");
    buffer_release(&former);
    return reference;
}

struct reference reference_find(const struct case_result *judged, const struct case_to_judge *input)
{
    const struct git_sides *git = &judged->entry.git;
    if (input->old_side && !git->baseline)
        return (struct reference){.kind = REFERENCE_FOUND,
                                  .differs =
                                      input->old_differs ? xstrdup(input->old_differs) : NULL};
    if (git->not_comparable)
        return without(REFERENCE_MISSING, xstrdup(git->not_comparable), NULL);
    if (input->is_new || git->new_benchmark)
        return without(REFERENCE_NEW, xstrdup("this case is new: the old version does not have it"),
                       NULL);
    if (input->baseline)
        return in_baseline(judged, input);
    return without(REFERENCE_NONE,
                   xstrdup("there is no old version (against:) and no baseline to compare with"),
                   NULL);
}

void reference_release(struct reference *reference)
{
    free(reference->differs);
    free(reference->why);
}

void reference_name_unused(struct result *result, const struct baseline *baseline,
                           const string_list *config_ids)
{
    strings_release(&result->unused_baseline_cases);
    if (!baseline)
        return;
    string_list own = {0};
    for (size_t i = 0; !config_ids && i < result->cases.count; i++)
        strings_add(&own, result->cases.items[i].entry.id);
    bool *used = mark_used(baseline, config_ids ? config_ids : &own);
    for (size_t i = 0; i < baseline->cases.count; i++) {
        if (!used[i])
            add_line(&result->unused_baseline_cases, "%s", baseline->cases.items[i].id);
    }
    free(used);
    strings_release(&own);
}
