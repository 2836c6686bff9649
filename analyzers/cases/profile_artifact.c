/* The runtime's own profile, where a case's folder keeps one beside the trace. */
#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/damage.h"
#include "analyzers/cases/operator_times.h"
#include "analyzers/join/join.h"
#include "base/clock.h"
#include "base/file.h"
#include "records/run_folder.h"

#include <stdlib.h>

static uint32_t counterpart(const struct operator_time *traced,
                            const struct operator_summary *profiled)
{
    for (size_t i = 0; traced->node != NO_NODE && i < profiled->all.count; i++) {
        const struct operator_time *part = &profiled->all.items[i];
        if (part->role == traced->role && part->node == traced->node &&
            (profiled->naming == NODES_BY_INSTRUCTION || part->subgraph == traced->subgraph) &&
            (part->role != ROLE_KERNEL || strcmp(part->name, traced->name) == 0))
            return (uint32_t)i;
    }
    return UINT32_MAX;
}

/* The trace knows in which operator memory rose, by a number that is about to change. */
static void swap_operators(struct trace_summary *trace, struct operator_summary *profiled)
{
    struct operator_summary traced = trace->operators;
    for (size_t i = 0; i < trace->memory.by_inference.count; i++) {
        uint32_t *index = &trace->memory.by_inference.items[i].op_index;
        *index = *index < traced.all.count ? counterpart(&traced.all.items[*index], profiled)
                                           : UINT32_MAX;
    }
    trace->operators = *profiled;
    *profiled = traced;
}

static void check_whole(const char *path, const struct recording *profile, struct error *error)
{
    struct damage_report damage = damage_describe(&profile->trace);
    const char *fault = profile->failure     ? profile->failure
                        : profile->doubt     ? profile->doubt
                        : damage.casts_doubt ? damage.message
                                             : NULL;
    if (fault)
        fail_input(error, "the runtime's profile '%s' is incomplete: %s", path, fault);
    record_release(&damage_report_record, &damage);
}

static void add_launches(const char *folder, enum side side, enum side_file file,
                         struct operator_summary *operators, struct error *error)
{
    char *path = side_file_path(folder, side, file);
    operator_times_add_launches(path, operators, error);
    free(path);
}

struct breakdown profile_artifact_of_prompt(const char *folder, enum side side, struct error *error)
{
    struct breakdown breakdown = {0};
    recording_list runs = {0};
    char *path = side_file_path(folder, side, FILE_PROMPT_PROFILE);
    if (file_exists(path) && recordings_read(path, &(struct trace_options){0}, &runs, error) &&
        runs.count > 0) {
        add_launches(folder, side, FILE_PROMPT_OPERATORS, &runs.items[0].trace.operators, error);
        breakdown = breakdown_of(&runs.items[0].trace, NULL);
    }
    recordings_release(&runs);
    free(path);
    return breakdown;
}

bool profile_artifact_take(const char *folder, enum side side, const json_t *graph,
                           struct trace_summary *trace, json_t *delegation, struct error *error)
{
    static const enum side_file files[] = {FILE_ETDUMP, FILE_PROFILE, FILE_PROFILE_LOG};
    recording_list runs = {0};
    for (size_t i = 0; i < COUNT_OF(files) && runs.count == 0; i++) {
        char *path = side_file_path(folder, side, files[i]);
        if (file_exists(path) && recordings_read(path, &(struct trace_options){0}, &runs, error) &&
            runs.count > 0)
            check_whole(path, runs.items, error);
        free(path);
    }
    bool found = runs.count > 0 && runs.items[0].trace.operators.present;
    add_launches(folder, side, FILE_OPERATORS,
                 found ? &runs.items[0].trace.operators : &trace->operators, error);
    if (found) {
        /* It is this model's for certain, so what cannot be joined only goes without its node. */
        if (runs.items[0].trace.operators.naming != NODES_BY_INDEX)
            join_recording(runs.items, graph, (struct ticks){TICKS_OF_A_CLOCK, NS_PER_S},
                           &(struct error){0});
        swap_operators(trace, &runs.items[0].trace.operators);
        json_object_update(delegation, runs.items[0].delegation);
    }
    recordings_release(&runs);
    return found;
}
