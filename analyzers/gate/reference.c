#include "analyzers/gate/reference.h"

#include "analyzers/gate/baseline.h"

#include <stdlib.h>

enum { LISTED_IDS = 3 };

static bool share_benchmark(const char *id, const char *other)
{
    return strncmp(id, other, strcspn(id, "/") + 1) == 0;
}

static bool holds_benchmark(const json_t *ids, const char *id)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        if (share_benchmark(json_text_at(ids, i), id))
            return true;
    }
    return false;
}

static json_t *unused_ids(const json_t *baseline, const json_t *config_ids)
{
    json_t *stored = json_copy(json_object_get(baseline, "cases")), *unused = json_array(), *entry;
    for (size_t i = 0; i < json_array_size(config_ids); i++)
        json_object_del(stored, json_text_at(config_ids, i));
    const char *id;
    json_object_foreach (stored, id, entry)
        json_array_append_new(unused, json_printable(span_of(id)));
    json_decref(stored);
    return unused;
}

/* Another benchmark's case, on a phone that is away today, cannot be this one renamed. */
static void list_former_ids(struct buffer *list, const char *id, const struct case_to_judge *input)
{
    json_t *unused = unused_ids(input->baseline, input->config_ids);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(unused); i++) {
        const char *former = json_text_at(unused, i);
        if ((!share_benchmark(former, id) && holds_benchmark(input->config_ids, former)) ||
            ++count > LISTED_IDS)
            continue;
        buffer_separate(list, ", ");
        buffer_add_text(list, former);
    }
    if (count > LISTED_IDS)
        buffer_printf(list, " and %zu more", count - LISTED_IDS);
    json_decref(unused);
}

static struct reference without(enum reference_kind kind, char *why, const char *next)
{
    return (struct reference){.kind = kind, .why = why, .next = next ? xstrdup(next) : NULL};
}

static struct reference in_baseline(const json_t *result_case, const struct case_to_judge *input)
{
    if (json_has(input->baseline, "missing"))
        return without(
            REFERENCE_MISSING,
            xprintf("the baseline '%s' does not exist", json_text(input->baseline, "missing")),
            "correct its path, or create it from this run with 'perfgate accept'");
    const char *id = json_text(result_case, "id");
    const json_t *environment = json_object_get(result_case, "environment"),
                 *stored = baseline_entry_for(input->baseline, id, environment);
    if (stored)
        return (struct reference){.kind = REFERENCE_FOUND,
                                  .stored = stored,
                                  .differs = baseline_difference(stored, environment)};
    struct buffer former = {0};
    list_former_ids(&former, id, input);
    struct reference reference =
        former.length == 0
            ? without(REFERENCE_NEW,
                      xstrdup("this case is new to the baseline; store it with 'perfgate accept'"),
                      NULL)
            : without(REFERENCE_MISSING,
                      xprintf("the baseline has no case %s, but has %s, which nothing used", id,
                              former.data),
                      "if the case was renamed, rename it in the baseline file too; if it is new, "
                      "store it with 'perfgate accept'");
    buffer_release(&former);
    return reference;
}

struct reference reference_find(const json_t *result_case, const struct case_to_judge *input)
{
    const json_t *git = json_object_get(result_case, "git");
    if (input->old_side)
        return (struct reference){.kind = REFERENCE_FOUND,
                                  .differs =
                                      input->old_differs ? xstrdup(input->old_differs) : NULL};
    if (json_has(git, "not_comparable"))
        return without(REFERENCE_MISSING, xstrdup(json_text(git, "not_comparable")), NULL);
    if (input->is_new || json_flag(git, "new_benchmark"))
        return without(REFERENCE_NEW, xstrdup("this case is new: the other side does not have it"),
                       NULL);
    if (input->baseline)
        return in_baseline(result_case, input);
    return without(REFERENCE_NONE, xstrdup("there is no other side (against) and no baseline"),
                   NULL);
}

void reference_release(struct reference *reference)
{
    free(reference->differs);
    free(reference->why);
    free(reference->next);
}

static json_t *ids_of(const json_t *cases)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(cases); i++)
        json_array_append(ids, json_object_get(json_array_get(cases, i), "id"));
    return ids;
}

json_t *reference_config_ids(const json_t *manifest)
{
    json_t *ids = ids_of(json_object_get(manifest, "cases"));
    json_array_extend(ids, json_object_get(manifest, "config_cases"));
    return ids;
}

void reference_name_unused(json_t *result, const json_t *baseline, const json_t *manifest)
{
    json_t *ids = reference_config_ids(manifest ? manifest : result),
           *unused = unused_ids(baseline, ids);
    if (json_array_size(unused) > 0)
        json_object_set(result, "unused_baseline_cases", unused);
    json_decref(unused);
    json_decref(ids);
}
