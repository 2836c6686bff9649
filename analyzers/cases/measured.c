#include "analyzers/cases/measured.h"

#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/damage.h"
#include "analyzers/cases/notes.h"
#include "analyzers/cases/review.h"
#include "analyzers/cases/summaries.h"
#include "analyzers/gate/baseline.h"
#include "analyzers/gate/reference.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/gate/waivers.h"
#include "analyzers/logs/delegation.h"
#include "base/file.h"
#include "records/case_files.h"

#include <stdlib.h>

#define LARGEST_LOG (64 * MIB)

static bool check_cases(const json_t *manifest, struct error *error)
{
    const json_t *cases = json_object_get(manifest, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        struct span name = span_of(json_text(json_array_get(cases, i), "folder"));
        if (!span_take(&name, "cases/") || name.length == 0 || *name.data == '.' ||
            span_contains(name, "/"))
            return fail_input(error, "case %zu has no folder under cases/; restore the file",
                              i + 1);
    }
    return json_array_size(cases) > 0 || json_has(manifest, "shard") ||
           fail_input(error, "it lists no cases; restore the file");
}

json_t *run_folder_read_manifest(const char *folder, struct error *error)
{
    char *path = path_join(folder, "run.json");
    json_t *manifest = NULL;
    if (file_exists(path))
        manifest = json_read_file(path, error);
    else
        fail_input(
            error,
            "'%s' has no run.json, so it is not a run folder; give the --out of a 'perfgate run'",
            folder);
    if (manifest && !(check_format_version(manifest, RUN_FORMAT_VERSION, "cases", "run", error) &&
                      check_cases(manifest, error))) {
        error_add_place(error, "%s", path);
        json_decref(manifest);
        manifest = NULL;
    }
    free(path);
    return manifest;
}

static json_t *read_json(const char *folder, const char *side, const char *suffix,
                         struct error *error)
{
    char *path = xprintf("%s/%s%s", folder, side, suffix);
    json_t *value = json_read_file(path, error);
    free(path);
    return value;
}

static json_t *read_delegation(const char *folder, const char *side, struct error *error)
{
    char *path = xprintf("%s/%s.traced.log", folder, side);
    struct buffer log = {0};
    if (file_exists(path))
        file_read(path, LARGEST_LOG, &log, error);
    json_t *stated = delegation_read((struct span){log.data, log.length});
    buffer_release(&log);
    free(path);
    return stated;
}

static bool read_trace(const char *folder, const char *side, const char *suffix,
                       const json_t *record, struct trace_summary *summary, struct error *error)
{
    char *path = xprintf("%s/%s%s.pftrace", folder, side, suffix);
    bool read =
        review_read(path, json_object_get(record, side), json_object_get(record, "slices"), summary,
                    error) &&
        (summary->inferences.count > 0 || fail_input(error, "'%s' holds no inference", path));
    free(path);
    return read;
}

static json_t *observe_samples(const char *name, const json_t *record, const json_t *samples)
{
    json_t *side = json_object();
    json_object_set_new(side, "workload", json_deep_copy(json_object_get(record, name)));
    metrics_from_launches(side, json_object_get(samples, name));
    metrics_from_sustained(side, json_object_get(json_object_get(samples, "sustained"), name));
    if (json_flag(json_member_object(side, "workload"), "latency_is_traced") &&
        json_at(side, "metrics.latency_ns"))
        json_set_flag(json_at(side, "metrics.latency_ns"), "traced", true);
    return side;
}

static bool read_main_trace(const char *folder, const char *name, const json_t *record,
                            json_t *workload, struct trace_summary *trace, struct error *lost)
{
    struct error failure = {0};
    if (json_has(workload, "untraced_because"))
        return case_files_wanted_trace(workload) &&
               fail_system(lost, "%s", json_text(workload, "untraced_because"));
    if (read_trace(folder, name, "", record, trace, &failure))
        return true;
    /* A phone's recorder has its own words for a whole trace that shows nothing of an app. */
    if (trace->contents.facts && json_has(workload, "evidence_gaps") && !trace->damage.cut_off)
        return false;
    json_set_format(workload, "untraced_because", TRACED_LAUNCH_FAILED "%s", failure.message);
    return fail_system(lost, "%s", failure.message);
}

static bool read_placement(const char *folder, const char *name, const json_t *record,
                           struct trace_summary *placement, struct error *lost)
{
    char *path = xprintf("%s/%s.placement.pftrace", folder, name);
    bool read =
        file_exists(path) && read_trace(folder, name, ".placement", record, placement, lost);
    json_t *damage = damage_describe(placement);
    if (json_flag(damage, "casts_doubt"))
        fail_system(lost, "'%s' is incomplete: %s", path, json_text(damage, "message"));
    json_decref(damage);
    free(path);
    return read;
}

static json_t *observe_side(const char *folder, const char *name, const json_t *record,
                            const json_t *samples)
{
    json_t *side = observe_samples(name, record, samples),
           *workload = json_object_get(side, "workload");
    struct error lost = {0};
    struct trace_summary trace = {0}, placement = {0};
    bool traced = read_main_trace(folder, name, record, workload, &trace, &lost);
    json_t *graph = graph_artifact_read(folder, name);
    json_t *delegation = traced ? read_delegation(folder, name, &lost) : json_object();
    bool profiled = profile_artifact_take(folder, name, graph, &trace, delegation, &lost);
    json_t *outputs = read_json(folder, name, ".outputs.json", &(struct error){0});
    const struct evidence evidence = {
        .outputs = json_object_get(outputs, "outputs"),
        .workload = workload,
        .environment = json_object_get(record, "environment"),
        .metrics = json_object_get(side, "metrics"),
        .graph = graph,
        .delegation = delegation,
        .trace = traced || profiled ? &trace : NULL,
        .placement =
            traced && read_placement(folder, name, record, &placement, &lost) ? &placement : NULL,
    };
    verdict_observe(side, &evidence);
    if (lost.kind)
        json_set_format(side, "lost_evidence",
                        "%s\nmend that and run again, or set trace: false to judge without a trace",
                        lost.message);
    if (traced)
        metrics_from_trace(side, &trace);
    trace_summary_release(&trace);
    trace_summary_release(&placement);
    json_decref(graph);
    json_decref(delegation);
    json_decref(outputs);
    return side;
}

static void judge_measured(json_t *result_case, const char *folder, const json_t *record,
                           const json_t *samples, struct case_to_judge input)
{
    input.new_side = observe_side(folder, "new", record, samples);
    input.old_side = json_has(record, "old") ? observe_side(folder, "old", record, samples) : NULL;
    input.pairs = json_object_get(samples, "pairs");
    if (json_flag(result_case, "unchanged") && !input.old_side) {
        json_set_flag(input.new_side, "unchanged", true);
        input.old_side = json_incref(input.new_side);
    }
    if (json_number(input.new_side, "inferences") > 0 &&
        (!input.old_side || json_number(input.old_side, "inferences") > 0))
        verdict_judge(result_case, &input);
    else
        verdict_error(result_case, "zero inferences: samples.json holds none; run the case again");
    notes_on_launches(result_case, json_object_get(samples, "new"));
    json_decref(input.new_side);
    json_decref(input.old_side);
}

static struct case_to_judge as_recorded(const json_t *record, const json_t *baseline)
{
    return (struct case_to_judge){.gates = json_object_get(record, "gates"),
                                  .false_alarms = MIN(json_number(record, "false_alarms"), 0.5),
                                  .baseline = baseline};
}

bool run_folder_wants_launches(const json_t *record, const json_t *samples, const json_t *baseline)
{
    struct case_to_judge input = as_recorded(record, baseline);
    input.new_side = observe_samples("new", record, samples);
    verdict_observe(input.new_side,
                    &(struct evidence){.metrics = json_object_get(input.new_side, "metrics")});
    json_t *trial = json_object();
    json_copy_member(trial, record, "id");
    json_copy_member(trial, record, "environment");
    verdict_judge(trial, &input);
    bool is_open = json_find(json_object_get(trial, "checks"), "status", "inconclusive") != NULL;
    json_decref(trial);
    json_decref(input.new_side);
    return is_open;
}

/* Only a case that the baseline lacks needs them. */
static json_t *read_config_ids(const char *folder, const json_t *entry, const json_t *baseline)
{
    if (!baseline || baseline_entry(baseline, json_text(entry, "id")))
        return NULL;
    json_t *manifest = run_folder_read_manifest(folder, &(struct error){0}),
           *ids = reference_config_ids(manifest);
    json_decref(manifest);
    return ids;
}

json_t *run_folder_judge_case(const char *folder, const json_t *entry, const json_t *baseline,
                              const json_t *gates)
{
    json_t *result_case = json_deep_copy(entry),
           *config_ids = read_config_ids(folder, entry, baseline);
    char *case_folder = path_join(folder, json_text(entry, "folder"));
    struct error error = {0};
    if (json_has(entry, "error"))
        fail_system(&error, "%s", json_text(entry, "error"));
    json_t *record = case_files_open(case_folder, &error);
    if (json_has(record, "id") && !json_text_is(entry, "id", json_text(record, "id")))
        fail_system(&error, "'%s' holds the case %s, and not this one; run again", case_folder,
                    json_text(record, "id"));
    struct case_to_judge input = as_recorded(record, baseline);
    input.gates = gates ? gates : input.gates;
    input.config_ids = config_ids;
    json_t *samples = read_json(case_folder, "samples", ".json", &error);
    json_copy_member(result_case, record, "duration_ns");
    json_copy_member(result_case, record, "environment");
    json_copy_member(result_case, samples, "conditions");
    json_copy_member(result_case, samples, "discarded");

    if (error.kind || json_has(record, "error"))
        verdict_error(result_case, error.kind ? error.message : json_text(record, "error"));
    else if (!graph_artifacts_check(case_folder, &error))
        verdict_error(result_case, error.message);
    else if (kept_case_is_static(record))
        graph_artifacts_judge(result_case, case_folder, record, &input);
    else
        judge_measured(result_case, case_folder, record, samples, input);
    /* By the day of the run, so that judging it again gives the same verdict. */
    if (!gates)
        waivers_apply(result_case, json_object_get(record, "waivers"),
                      (int64_t)MIN(MAX(json_number(record, "started_s"), 0), 1e12));
    json_decref(record);
    json_decref(samples);
    json_decref(config_ids);
    free(case_folder);
    return result_case;
}

json_t *run_folder_start_result(const json_t *manifest)
{
    static const char *const kept[] = {"run_id",
                                       "started",
                                       "config",
                                       "baseline",
                                       "baseline_in_config",
                                       "config_in_repository",
                                       "run_folder",
                                       "commit",
                                       "commit_parents",
                                       "uncommitted_changes",
                                       "filter",
                                       "fail_on_inconclusive"};
    json_t *result = result_new();
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_copy_member(result, manifest, kept[i]);
    if (json_has(manifest, "shard"))
        json_set_format(result, "shard", "%.0f/%.0f",
                        json_number_value(json_at(manifest, "shard.index")),
                        json_number_value(json_at(manifest, "shard.count")));
    return result;
}
