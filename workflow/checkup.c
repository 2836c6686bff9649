#include "workflow/checkup.h"

#include "analyzers/cases/measured.h"
#include "analyzers/cases/review.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/secrets.h"
#include "base/units.h"
#include "runner/runner.h"

#include <stdlib.h>

json_t *checkup_benchmark(void)
{
    static const char loop[] = "count=0; while let 'count++ < 100000'; do :; done";
    return json_pack("{s:s,s:[sss],s:{s:s}}", "name", "checkup", "command", "sh", "-c", loop,
                     "sampling", "max_time", "1ms");
}

static bool add_step(json_t *steps, const char *name, bool worked, const char *message)
{
    json_t *step = json_append_object(steps);
    json_set_text(step, "name", name);
    json_set_text(step, "status", worked ? "ok" : "failed");
    json_set_text(step, "message", message);
    return worked;
}

static bool try_pushing(struct device *device, const char *folder, json_t *steps)
{
    struct error error = {0};
    struct delivery delivery = {0};
    string_list paths = {0};
    json_t *facts = device->target->diagnostics->facts(device);
    /* The quote and the space in its name are part of the check. */
    strings_take(&delivery.paths, xprintf("%s/%s's facts.json", folder, device->target->noun));
    bool pushed = json_write_file(delivery.paths.items[0], facts, &error) &&
                  device->target->deliver(device, &delivery, &paths, &error);
    json_decref(facts);
    strings_release(&delivery.paths);
    strings_release(&paths);
    return add_step(steps, "push a file", pushed, error.message);
}

static void add_evidence_step(json_t *steps, const char *name, const struct case_result *judged,
                              const char *check_name)
{
    const struct check *check = case_check(judged, check_name);
    bool has_evidence = check && !finding_is_empty(&check->evidence);
    add_step(steps, name, has_evidence,
             has_evidence || !check || check->because.count == 0 ? "" : check->because.items[0]);
}

static void try_measuring(const struct plan *plan, const struct plan_case *planned,
                          const char *folder, json_t *steps)
{
    struct error error = {0};
    char *case_folder = path_join(folder, "case");
    runner_measure_case(plan, planned,
                        (struct case_place){.folder = case_folder,
                                            .label = planned->title,
                                            .readers.review_trace = review_trace},
                        &error);
    struct case_result judged =
        measured_judge(&(struct measured_run){.folder = folder},
                       &(struct case_entry){.id = planned->id, .folder = "case"});
    const char *untraced = or_empty(judged.side.workload.untraced_because);
    bool is_timed = judged.side.inferences > 0;
    if (add_step(steps, "time a program", is_timed, is_timed ? "" : or_empty(judged.entry.error)) &&
        add_step(steps, "record a trace", !*untraced, untraced)) {
        add_evidence_step(steps, "see scheduling", &judged, "thread_oversubscription");
        if (planned->device->target->diagnostics->records_memory(planned->device))
            add_evidence_step(steps, "see memory", &judged, "allocation_spike");
    }
    record_release(&case_result_record, &judged);
    free(case_folder);
}

json_t *checkup_run(const struct plan *plan, const struct plan_case *planned, const char *folder)
{
    json_t *steps = json_array();
    struct device *device = planned->device;
    struct error claiming = {0}, releasing = {0};
    if (!add_step(steps, "answer", !device->problem, device->problem ? device->problem : ""))
        return steps;

    struct buffer transcript = {0};
    const struct diagnostics *diagnostics = device->target->diagnostics;
    diagnostics->keep_transcript(device, &transcript);
    progress_status("%s: checking", device->label);
    bool claimed = folder_create(folder, &claiming) && device->target->claim(device, &claiming);
    if (add_step(steps, "lock and set up", claimed, claiming.message) &&
        try_pushing(device, folder, steps))
        try_measuring(plan, planned, folder, steps);
    bool released = device->target->release(device, &releasing);
    add_step(steps, "put back", released, releasing.message);
    diagnostics->keep_transcript(device, NULL);

    char *path = path_join(folder, diagnostics->transcript_name);
    secrets_redact(&transcript);
    file_write(path, (struct span){transcript.data, transcript.length}, &(struct error){0});
    buffer_release(&transcript);
    free(path);
    return steps;
}
