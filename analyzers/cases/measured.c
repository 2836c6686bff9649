#include "analyzers/cases/measured.h"

#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/damage.h"
#include "analyzers/cases/notes.h"
#include "analyzers/cases/observation.h"
#include "analyzers/cases/operator_times.h"
#include "analyzers/cases/review.h"
#include "analyzers/cases/summaries.h"
#include "analyzers/gate/waivers.h"
#include "analyzers/logs/delegation.h"
#include "base/file.h"
#include "records/run_folder.h"

#include <stdlib.h>

#define LARGEST_LOG (64 * MIB)

struct case_folder {
    const char *path;
    const struct case_record *record;
    const struct case_samples *samples;
};

static json_t *read_delegation(const struct case_folder *folder, enum side side,
                               struct error *error)
{
    char *path = side_file_path(folder->path, side, FILE_TRACED_LOG);
    struct buffer log = {0};
    if (file_exists(path))
        file_read(path, LARGEST_LOG, &log, error);
    json_t *stated = delegation_read((struct span){log.data, log.length});
    buffer_release(&log);
    free(path);
    return stated;
}

static bool read_trace(const struct case_folder *folder, enum side side, const char *path,
                       struct trace_summary *summary, struct error *error)
{
    return review_read(path, folder->record->workloads[side], folder->record->slices, summary,
                       error) &&
           (summary->inferences.count > 0 || fail_input(error, "'%s' holds no inference", path));
}

static bool read_main_trace(const struct case_folder *folder, enum side side,
                            struct workload_description *workload, struct trace_summary *trace,
                            struct error *lost)
{
    if (workload->untraced_because)
        return workload_wanted_trace(workload) &&
               fail_system(lost, "%s", workload->untraced_because);
    struct error failure = {0};
    char *path = side_file_path(folder->path, side, FILE_TRACE);
    bool read = read_trace(folder, side, path, trace, &failure);
    free(path);
    /* A phone's recorder has its own words for a whole trace that shows nothing of an app. */
    if (read || (trace->contents.facts && workload->evidence_gaps && !trace->damage.cut_off))
        return read;
    set_format(&workload->untraced_because, TRACED_LAUNCH_FAILED "%s", failure.message);
    return fail_system(lost, "%s", failure.message);
}

static bool read_placement(const struct case_folder *folder, enum side side,
                           struct trace_summary *placement, struct error *lost)
{
    char *path = side_file_path(folder->path, side, FILE_PLACEMENT_TRACE);
    bool read = file_exists(path) && read_trace(folder, side, path, placement, lost);
    struct damage_report damage = damage_describe(placement);
    if (damage.casts_doubt)
        fail_system(lost, "'%s' is incomplete: %s", path, damage.message);
    record_release(&damage_report_record, &damage);
    free(path);
    return read;
}

static struct observed_side sampled_side(const struct case_folder *folder, enum side side)
{
    struct observed_side observed = {0};
    struct side_result *result = &observed.result;
    record_copy(&workload_description_record, folder->record->workloads[side], &result->workload);
    summarise_launches(result, &folder->samples->launches[side], &folder->record->declared);
    summarise_sustained(result, &folder->samples->sustained.sides[side]);
    if (result->workload.runtime_bytes > 0)
        side_summary_for(result, &runtime_memory_metric)->median = result->workload.runtime_bytes;
    if (result->workload.latency_is_traced && side_summary(result, &latency_metric))
        side_summary_for(result, &latency_metric)->traced = true;
    return observed;
}

static struct observed_side read_side(const struct case_folder *folder, enum side side)
{
    struct observed_side observed = sampled_side(folder, side);
    struct error lost = {0};
    struct trace_summary trace = {0}, placement = {0};
    bool traced = read_main_trace(folder, side, &observed.result.workload, &trace, &lost);
    json_t *graph = side_file_read(folder->path, side, FILE_GRAPH),
           *delegation = traced ? read_delegation(folder, side, &lost) : json_object();
    bool profiled = profile_artifact_take(folder->path, side, graph, &trace, delegation, &lost);
    bool placed = traced && read_placement(folder, side, &placement, &lost);
    operator_times_fit(&trace.operators, &observed.result);
    observe_side(&observed,
                 (struct evidence){.answers = side == SIDE_NEW ? &folder->samples->answers : NULL,
                                   .environment = folder->record->environment,
                                   .graph = graph,
                                   .delegation = delegation,
                                   .trace = traced || profiled ? &trace : NULL,
                                   .placement = placed ? &placement : NULL});
    observed.prompt_breakdown = profile_artifact_of_prompt(folder->path, side, &lost);
    if (lost.kind)
        set_format(&observed.lost_evidence,
                   "%s\nfix that and run again, or set trace: false in the benchmark to skip the "
                   "checks that need a trace",
                   lost.message);
    if (traced)
        summarise_tracing(&observed.result, &trace);
    trace_summary_release(&trace);
    trace_summary_release(&placement);
    json_decref(graph);
    json_decref(delegation);
    return observed;
}

static void judge_samples(struct case_result *judged, const struct case_folder *folder,
                          struct case_to_judge input)
{
    struct observed_side new = read_side(folder, SIDE_NEW), old = {0};
    input.new_side = &new;
    input.pairs = folder->samples->pairs.count > 0 ? &folder->samples->pairs : NULL;
    if (folder->record->workloads[SIDE_OLD]) {
        old = read_side(folder, SIDE_OLD);
        input.old_side = &old;
    } else if (judged->entry.unchanged) {
        new.is_unchanged = true;
        input.old_side = &new;
    }
    if (new.result.inferences > 0 && (!input.old_side || input.old_side->result.inferences > 0))
        verdict_judge(judged, &input);
    else
        case_set_error(judged, "zero inferences were recorded in samples.json; run the case again");
    notes_on_launches(judged, &folder->samples->launches[SIDE_NEW]);
    observed_side_release(&new);
    observed_side_release(&old);
}

static struct case_to_judge as_recorded(const struct case_record *record,
                                        const struct baseline *baseline)
{
    return (struct case_to_judge){.gates = record->gates,
                                  .declared = &record->declared,
                                  .false_alarms = MIN(record->false_alarms, 0.5),
                                  .baseline = baseline};
}

/* By the day of the run, so that judging it again gives the same verdict. */
static void apply_waivers(struct case_result *judged, const struct case_record *record)
{
    waivers_apply(judged, &record->waivers, (int64_t)MIN(MAX(record->started_s, 0), 1e12));
}

bool measured_has_check(enum status status, const struct case_record *record,
                        const struct case_samples *samples, const struct baseline *baseline)
{
    const struct case_folder folder = {.record = record, .samples = samples};
    struct observed_side new = sampled_side(&folder, SIDE_NEW), old = {0};
    struct case_to_judge input = as_recorded(record, baseline);
    input.new_side = &new;
    if (samples->pairs.count > 0) {
        old = sampled_side(&folder, SIDE_OLD);
        input.old_side = &old;
        input.pairs = &samples->pairs;
    }
    struct case_result trial = {.environment = json_incref(record->environment)};
    set_text(&trial.entry.id, record->entry.id);
    verdict_judge(&trial, &input);
    apply_waivers(&trial, record);
    bool has_one = case_check_with_status(&trial, status) != NULL;
    record_release(&case_result_record, &trial);
    observed_side_release(&new);
    observed_side_release(&old);
    return has_one;
}

static void judge_folder(struct case_result *judged, const struct case_folder *folder,
                         const struct measured_run *run)
{
    struct case_to_judge input = as_recorded(folder->record, run->baseline);
    input.gates = run->gates ? run->gates : input.gates;
    input.config_ids = run->config_ids;
    struct error error = {0};
    if (folder->record->entry.error)
        case_set_error(judged, folder->record->entry.error);
    else if (!graph_artifacts_check(folder->path, &error))
        case_set_error(judged, error.message);
    else if (same_text(folder->record->workloads[SIDE_NEW]->runtime, "static"))
        graph_artifacts_judge(judged, folder->path, folder->record, &input);
    else
        judge_samples(judged, folder, input);
    if (!run->gates)
        apply_waivers(judged, folder->record);
}

static bool open_folder(const char *path, const struct case_entry *entry,
                        struct case_record *record, struct case_samples *samples,
                        struct error *error)
{
    if (entry->error)
        return fail_system(error, "%s", entry->error);
    return case_record_open(path, record, error) &&
           (!*record->entry.id || same_text(entry->id, record->entry.id) ||
            fail_system(error, "'%s' holds the case %s, and not this one; run again", path,
                        record->entry.id)) &&
           samples_read(path, samples, error) &&
           stored_outputs_compare(path, record, &samples->answers, error);
}

struct case_result measured_judge(const struct measured_run *run, const struct case_entry *entry)
{
    struct case_result judged = {0};
    record_copy(&case_entry_record, entry, &judged.entry);
    char *path = path_join(run->folder, or_empty(entry->folder));
    struct case_record record = {0};
    struct case_samples samples = {0};
    struct error error = {0};
    if (open_folder(path, entry, &record, &samples, &error)) {
        /* Only measuring shows whether a baseline's commit can be run again. */
        if (entry->git.baseline || entry->git.baseline_not_run) {
            record_release(&git_sides_record, &judged.entry.git);
            record_copy(&git_sides_record, &record.entry.git, &judged.entry.git);
        }
        judged.duration_ns = record.duration_ns;
        judged.environment = json_incref(record.environment);
        judged.conditions = samples.conditions;
        samples.conditions = (conditions_list){0};
        record_copy(&discarded_record, &samples.discarded, &judged.discarded);
        judge_folder(&judged, &(struct case_folder){path, &record, &samples}, run);
    } else {
        case_set_error(&judged, error.message);
    }
    case_record_release(&record);
    record_release(&case_samples_record, &samples);
    free(path);
    return judged;
}
