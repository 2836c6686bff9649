#include "analyzers/cases/compared.h"

#include "analyzers/cases/static_case.h"
#include "analyzers/gate/baseline.h"
#include "analyzers/gate/verdict.h"

#include <stdlib.h>
#include <string.h>

/* A check's evidence began as its side's finding, so the side can be put together again. */
static json_t *side_of(const json_t *saved)
{
    static const char *const kept[] = {"inferences", "launches",     "metrics",          "workload",
                                       "plots",      "trace_damage", "slowest_operators"};
    json_t *side = json_object(), *check;
    size_t i;
    for (i = 0; i < COUNT_OF(kept); i++)
        json_copy_member(side, saved, kept[i]);
    verdict_observe(side, &(struct evidence){.workload = json_object_get(side, "workload"),
                                             .metrics = json_object_get(side, "metrics")});
    json_object_update(json_member_object(side, "facts"), json_object_get(saved, "facts"));
    json_t *findings = json_member_object(side, "findings");
    json_array_foreach (json_object_get(saved, "checks"), i, check) {
        json_t *evidence = json_object_get(check, "evidence");
        if (json_object_size(evidence) > 0 && !json_has(findings, json_text(check, "name")) &&
            !json_text_is(check, "name", "outputs"))
            json_object_set(findings, json_text(check, "name"), evidence);
    }
    return side;
}

/* Comparing is asking for a verdict on the case's main figure. */
static json_t *gates_for(const json_t *saved, const json_t *given)
{
    if (json_flag(saved, "static"))
        return static_case_gates(given);
    json_t *gates = given ? json_deep_copy(given) : json_object();
    bool is_timed = json_at(saved, "metrics.latency_ns") != NULL;
    const char *main_gate = is_timed                                      ? "latency"
                            : json_at(saved, "metrics.peak_memory_bytes") ? "peak_memory"
                                                                          : NULL;
    if (main_gate && !json_has(gates, main_gate))
        json_member_object(gates, main_gate);
    if (!is_timed)
        json_object_set_new(gates, "latency", json_false());

    /* Another tool's file has one figure, and no trace. */
    for (const struct detector *const *detector = detectors;
         *detector && main_gate && !json_has(saved, "checks"); detector++) {
        if (strcmp((*detector)->name, main_gate) != 0)
            json_object_set_new(gates, (*detector)->name, json_false());
    }
    /* A gate that the run had off is still off. */
    for (const struct detector *const *detector = detectors; *detector && json_has(saved, "checks");
         detector++) {
        if (!json_has(gates, (*detector)->name) &&
            !json_find(json_object_get(saved, "checks"), "name", (*detector)->name))
            json_object_set_new(gates, (*detector)->name, json_false());
    }
    json_object_del(gates, "outputs");
    return gates;
}

static json_t *start_case(json_t *cases, const json_t *saved)
{
    static const char *const kept[] = {"id",     "title",       "benchmark", "target", "device",
                                       "serial", "environment", "note",      "static"};
    json_t *result_case = json_append_object(cases);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_copy_member(result_case, saved, kept[i]);
    return result_case;
}

static void judge(json_t *result_case, const json_t *old, const json_t *new,
                  const struct comparing *how, size_t count)
{
    if (json_has(old, "error")) {
        char *message = xprintf("in the old file: %s", json_text(old, "error"));
        verdict_error(result_case, message);
        free(message);
        return;
    }
    char *differs = old ? baseline_difference(old, json_object_get(new, "environment")) : NULL;
    json_t *gates = gates_for(new, how->gates);
    struct case_to_judge sides = {.gates = gates,
                                  .new_side = side_of(new),
                                  .old_side = old ? side_of(old) : NULL,
                                  .is_new = !old,
                                  .old_differs = differs,
                                  .false_alarms = how->false_alarms / (double)count};
    json_set_real(sides.new_side, "drift",
                  how->drift >= 0 ? how->drift : json_number_or(new, "drift", -1));
    verdict_judge(result_case, &sides);
    json_decref(sides.new_side);
    json_decref(sides.old_side);
    json_decref(gates);
    free(differs);
}

/* Such an id comes from a file's name or a command line, which may well differ between two. */
static bool is_named_by_chance(const json_t *saved)
{
    return !json_has(saved, "folder");
}

void compared_judge(json_t *cases, const json_t *old_cases, const json_t *new_cases,
                    const struct comparing *how)
{
    json_t *unmatched = json_object(), *saved;
    size_t i, count = json_array_size(new_cases);
    bool are_single = count == 1 && json_array_size(old_cases) == 1 &&
                      (is_named_by_chance(json_array_get(new_cases, 0)) ||
                       is_named_by_chance(json_array_get(old_cases, 0)));
    json_array_foreach (are_single ? NULL : old_cases, i, saved)
        json_object_set(unmatched, json_text(saved, "id"), saved);

    json_array_foreach (new_cases, i, saved) {
        json_t *result_case = start_case(cases, saved);
        if (json_has(saved, "error"))
            verdict_error(result_case, json_text(saved, "error"));
        else
            judge(result_case,
                  are_single ? json_array_get(old_cases, 0)
                             : json_object_get(unmatched, json_text(saved, "id")),
                  saved, how, count);
        json_object_del(unmatched, json_text(saved, "id"));
    }
    const char *id;
    json_object_foreach (unmatched, id, saved)
        verdict_error(start_case(cases, saved),
                      "only the old file has this case; measure it again, or pass --filter");
    json_decref(unmatched);
}
