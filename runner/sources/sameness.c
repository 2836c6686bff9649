#include "runner/sources/sameness.h"

#include "base/file.h"
#include "base/sha256.h"
#include "records/gate.h"
#include "runner/config/options.h"
#include "runner/runtimes/runtime.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>

static void replace_by_content(json_t *path, json_t *hashes)
{
    const char *text = json_string_value(path);
    struct sha256 digest;
    if (hashes && !json_has(hashes, text))
        json_object_set_new_nocheck(
            hashes, text,
            json_string_nocheck(sha256_of_file(text, &digest, &(struct error){0}) ? digest.hex
                                                                                  : text));
    json_string_set_nocheck(path, json_text(hashes, text));
}

static void replace_by_place(json_t *path)
{
    char *folder = path_parent(json_string_value(path)), *real = path_resolved(folder),
         *place = path_join(real ? real : folder, path_name(json_string_value(path)));
    json_string_set_nocheck(path, place);
    free(place);
    free(real);
    free(folder);
}

/*
 * Two equal programs may load different neighbours, and a command may load its model's. So those
 * go by their place, and only what perfgate itself hands to a runtime goes by its content.
 */
static json_t *essence_of(const json_t *side, json_t *hashes)
{
    json_t *essence = json_deep_copy(side), *model = json_object_get(essence, "model");
    for (const struct option *option = benchmark_options; option->key; option++) {
        json_t *paths = side_files(essence, option->key);
        for (size_t i = 0; i < json_array_size(paths); i++) {
            if (side_key_is_code(option->key) || json_has(side, "command"))
                replace_by_place(json_array_get(paths, i));
            else
                replace_by_content(json_array_get(paths, i), hashes);
        }
        json_decref(paths);
    }
    if (json_has(model, "url"))
        json_set_text(model, "path", hashes ? json_text(model, "sha256") : "");
    json_object_del(model, "url");
    json_object_del(model, "sha256");
    json_object_del(essence, "git");
    json_object_del(essence, "built");
    json_object_del(essence, "accepted_fingerprint");
    json_object_del(essence, "unmoved");
    json_object_del(essence, "command_as_written");
    return essence;
}

bool sameness_is_proven(const struct plan_case *planned, json_t *hashes)
{
    if (planned->side_count < SIDE_COUNT)
        return false;
    json_t *new = essence_of(planned->sides[SIDE_NEW], hashes),
           *old = essence_of(planned->sides[SIDE_OLD], hashes);
    bool is_same = json_equal(new, old);
    json_decref(new);
    json_decref(old);
    return is_same;
}

bool sameness_is_possible(const struct plan_case *planned)
{
    return sameness_is_proven(planned, NULL);
}

static bool has_noisy_budget(const struct plan_case *planned)
{
    metric_list metrics = gateable_metrics(planned->gates, &planned->metrics);
    bool has_budget = false;
    for (size_t i = 0; i < metrics.count; i++)
        has_budget |= metrics.items[i]->sampled != EXACT &&
                      gate_find(planned->gates, metrics.items[i]->name).budget.is_set;
    free(metrics.items);
    return has_budget;
}

void sameness_skip_unchanged(struct plan *plan)
{
    /* No second launch fits in this. */
    const int64_t one_launch_ns = 1000000;
    json_t *hashes = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        planned->is_unchanged = !runtime_of(planned->sides[SIDE_NEW])->runs_nothing &&
                                sameness_is_proven(planned, hashes);
        if (!planned->is_unchanged)
            continue;
        planned->side_count = 1;
        if (!has_noisy_budget(planned))
            planned->max_time_ns = one_launch_ns;
    }
    json_decref(hashes);
}
