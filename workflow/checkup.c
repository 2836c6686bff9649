#include "workflow/checkup.h"

#include "analyzers/cases/measured.h"
#include "analyzers/cases/review.h"
#include "analyzers/overview/calibration.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "records/finding_fallback.h"
#include "runner/recorders/recorder.h"
#include "runner/runner.h"
#include "runner/runtimes/android_app.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/provide.h"
#include "runner/sampling/pairs.h"
#include "workflow/checkup_model.h"

#include <stdlib.h>

#define OK "ok"
#define WARNING "warning"
#define FAILED "failed"

json_t *checkup_benchmarks(const struct target *target, const struct checkup_options *options,
                           const char *model, struct error *error)
{
    json_t *app =
        options && options->apk ? android_app_to_install("app", options->apk, error) : NULL;
    if (error->kind)
        return NULL;
    static const char loop[] = "count=0; while [ $((count += 1)) -lt 100000 ]; do :; done";
    json_t *once = json_pack("{s:s}", "max_time", "1ms"),
           *all = json_pack("[{s:s,s:[sss],s:o}]", "name", "program", "command", "sh", "-c", loop,
                            "sampling", once);
    if (!options)
        return all;
    struct formatted time = format_text("%.0fns", options->calibration_ns);
    json_t *path = json_printable(span_of(model));
    json_array_append_new(all, json_pack("{s:s,s:[sss]}", "name", "marks", "command", "sh", "-c",
                                         or_empty(target->diagnostics->marking_script)));
    json_array_append_new(
        all, json_pack("{s:s,s:O,s:O}", "name", "model", "model", path, "sampling", once));
    json_array_append_new(all, json_pack("{s:s,s:O,s:{s:o},s:b,s:{s:s,s:s}}", "name", "noise",
                                         "model", path, "against", "model", path, "trace", false,
                                         "sampling", "min_time", time.text, "max_time", time.text));
    if (app)
        json_array_append_new(all, app);
    return all;
}

static struct device *device_of(const struct checkup *checkup)
{
    return checkup->cases->device;
}

static void add_step(const struct checkup *checkup, const char *name, const char *status,
                     const char *message)
{
    json_t *step = json_append_object(checkup->steps);
    json_set_text(step, "name", name);
    json_set_text(step, "status", status);
    json_set_text(step, "message", message);
    progress_status("%s: %s: %s", device_of(checkup)->label, name, status);
}

/* `problem` is NULL or "" if it worked. */
static bool add_outcome(const struct checkup *checkup, const char *name, const char *problem)
{
    bool worked = !*or_empty(problem);
    add_step(checkup, name, worked ? OK : FAILED, or_empty(problem));
    return worked;
}

static bool can_go_on(const struct checkup *checkup)
{
    return !interrupted() && !device_of(checkup)->problem;
}

/* What a run would mend and hide is a finding here. It is mended for the steps that follow. */
static bool add_outcome_and_mend(const struct checkup *checkup, const char *name,
                                 struct error *error)
{
    bool worked = add_outcome(checkup, name, error->message);
    if (!worked && !interrupted())
        device_of(checkup)->target->recover(device_of(checkup), error);
    return worked;
}

static bool try_pushing(const struct checkup *checkup)
{
    struct device *device = device_of(checkup);
    struct error error = {0};
    struct delivery delivery = {0};
    string_list paths = {0};
    json_t *facts = device->target->diagnostics->facts(device);
    /* The quote and the space in its name are part of the check. */
    strings_take(&delivery.paths,
                 xprintf("%s/%s's facts.json", checkup->folder, device->target->noun));
    if (json_write_file(delivery.paths.items[0], facts, &error))
        device->target->deliver(device, &delivery, &paths, &error);
    json_decref(facts);
    strings_release(&delivery.paths);
    strings_release(&paths);
    return add_outcome(checkup, "push a file", error.message);
}

static void try_own_steps(const struct checkup *checkup)
{
    struct device *device = device_of(checkup);
    for (const struct own_step *step = device->target->diagnostics->own_steps;
         step->name && can_go_on(checkup); step++) {
        struct buffer seen = {0};
        struct error remedy = {0};
        bool is_good = step->take(device, &seen, &remedy);
        add_step(checkup, step->name, is_good ? OK : WARNING,
                 is_good ? buffer_text(&seen) : remedy.message);
        buffer_release(&seen);
    }
}

/* As a run would, into the folder of its benchmark's name. Release it as a case_result_record. */
static struct case_result measure(const struct checkup *checkup, size_t which)
{
    const struct plan_case *planned = &checkup->cases[which];
    char *name = (char *)json_text(planned->benchmark, "name"),
         *folder = path_join(checkup->folder, name);
    runner_measure_case(checkup->plan, planned,
                        (struct case_place){.folder = folder,
                                            .label = planned->title,
                                            .readers.review_trace = review_trace},
                        &(struct error){0});
    free(folder);
    return measured_judge(&(struct measured_run){.folder = checkup->folder},
                          &(struct case_entry){.id = planned->id, .folder = name});
}

static const char *problem_in_timing(const struct case_result *judged)
{
    if (judged->side.inferences == 0)
        return judged->entry.error ? judged->entry.error : "the run gave no timing";
    return judged->discarded.dropped == 0
               ? NULL
               : "the connection dropped or hung meanwhile; try another cable or port, and if that "
                 "does not help, attach the bundle to a bug report";
}

static const char *why_no_evidence(const struct check *check)
{
    if (check && !finding_is_empty(&check->evidence))
        return NULL;
    return check && check->because.count > 0
               ? check->because.items[0]
               : "the trace has no such events; attach the bundle to a bug report";
}

/* True if it can record. */
static bool try_a_program(const struct checkup *checkup)
{
    const struct device *device = device_of(checkup);
    struct case_result judged = measure(checkup, CHECKUP_PROGRAM);
    add_outcome(checkup, "time a program", problem_in_timing(&judged));
    bool records = judged.side.inferences > 0 &&
                   add_outcome(checkup, "record a trace", judged.side.workload.untraced_because);
    if (records)
        add_outcome(checkup, "see scheduling",
                    why_no_evidence(case_check(&judged, "thread_oversubscription")));
    if (records && device->target->diagnostics->records_memory(device))
        add_outcome(checkup, "see memory",
                    why_no_evidence(case_check(&judged, "allocation_spike")));
    record_release(&case_result_record, &judged);
    return records;
}

static void review_recording(const char *path, const struct launch *launch, bool wants_mark,
                             struct error *error)
{
    struct trace_review review = review_trace(
        path,
        &(struct workload_description){.traced_process = (char *)json_text(launch->facts, "pid"),
                                       .inference_slices = (char *)"^" CHECKUP_MARK "$"});
    if (review.shortfall)
        fail_system(error, "%s", review.shortfall);
    if (wants_mark && review.inferences_ns.count == 0)
        fail_system(error,
                    "the trace lacks the test's own trace section, so it would lack an app's "
                    "sections too; stop any other recording, or time apps by timing.pattern");
    trace_review_release(&review);
}

/* With none of a run's second tries. */
static bool record_once(const struct checkup *checkup, const struct workload *workload,
                        bool markers_only, struct error *error)
{
    const struct recorder *recorder = workload->device->target->recorder;
    void *state = recorder->start(
        (struct recording_order){.workload = workload, .markers_only = markers_only}, error);
    if (!state)
        return false;
    struct launch launch;
    char *path = path_join(checkup->folder, markers_only ? "marks.trace" : "last.trace");
    if (launch_open(&launch, workload, LAUNCH_TRACED, NULL, error) &&
        launch_run(&launch, (struct run_order){1, 0, 1}, error) &&
        recorder->finish(state, &launch, path, workload->description, error))
        review_recording(path, &launch, markers_only, error);
    launch_close(&launch);
    recorder->free(state);
    free(path);
    return !error->kind;
}

static void try_markers(const struct checkup *checkup)
{
    struct workload workload;
    struct error error = {0};
    if (workload_prepare(&workload, &checkup->cases[CHECKUP_MARKS], SIDE_NEW, &error)) {
        workload.marking_process = CHECKUP_MARK;
        record_once(checkup, &workload, true, &error);
    }
    workload_release(&workload);
    add_outcome_and_mend(checkup, "see markers", &error);
}

static void try_recording_again(const struct checkup *checkup)
{
    struct workload workload;
    struct error error = {0};
    long long count = checkup->options->recordings;
    workload_prepare(&workload, &checkup->cases[CHECKUP_PROGRAM], SIDE_NEW, &error);
    for (long long i = 1; i <= count && !error.kind; i++) {
        progress_status("%s: recording %lld of %lld", workload.device->label, i, count);
        if (!record_once(checkup, &workload, false, &error))
            error_add_place(&error, "number %lld of %lld", i, count);
    }
    workload_release(&workload);
    if (error.kind)
        add_outcome_and_mend(checkup, "record again", &error);
    else
        add_step(checkup, "record again", OK, format_text("%lld in a row", count).text);
}

/* It runs a program, and so needs no runtime. */
static bool try_the_probe(const struct checkup *checkup)
{
    struct workload workload;
    struct launch launch = {0};
    struct error error = {0};
    if (workload_prepare(&workload, &checkup->cases[CHECKUP_PROGRAM], SIDE_NEW, &error)) {
        workload.run_without_probe = NULL;
        /* The first of a setting holds, and the usual folder is one of the host's. */
        struct buffer usual = workload.orders;
        workload.orders = (struct buffer){0};
        workload_set(&workload, "folder", "/");
        buffer_add_text(&workload.orders, buffer_text(&usual));
        buffer_release(&usual);
        if (launch_open(&launch, &workload, LAUNCH_TIMED, NULL, &error))
            launch_load(&launch, &error);
    }
    launch_close(&launch);
    workload_release(&workload);
    return add_outcome_and_mend(checkup, "start the probe", &error);
}

static const char *why_no_operators(const struct case_result *judged)
{
    const struct check *check = case_check(judged, "delegate_fallback");
    const struct fallback_finding *found = check ? check->evidence.fallback : NULL;
    if (judged->side.workload.untraced_because)
        return judged->side.workload.untraced_because;
    if (!found)
        return why_no_evidence(NULL);
    return found->operators.count == 1 && same_text(found->operators.items->name, CHECKUP_FALLBACK)
               ? NULL
               : "the trace should show " CHECKUP_FALLBACK
                 " as the only operator that falls back to the CPU, and does not; attach the "
                 "bundle to a bug report";
}

static bool try_a_model(const struct checkup *checkup, bool records)
{
    struct case_result judged = measure(checkup, CHECKUP_MODEL);
    const struct workload_description *workload = &judged.side.workload;
    const struct metric_summary *latency = side_summary(&judged.side, &latency_metric);
    const char *problem = problem_in_timing(&judged);
    struct formatted seen =
        format_text("%s with %s %s", format_duration(latency ? latency->median : 0).text,
                    or_empty(workload->runtime), or_empty(workload->runtime_version));
    add_step(checkup, "run a model", problem ? FAILED : OK, problem ? problem : seen.text);
    bool runs = judged.side.inferences > 0;
    if (runs && records)
        add_outcome(checkup, "see operators", why_no_operators(&judged));
    record_release(&case_result_record, &judged);
    return runs;
}

static const char *describe_noise(const struct calibration *calibration, bool raised_alarm,
                                  struct buffer *out)
{
    enum { LEAST_PAIRS = 3, USUAL_GATE = 1 };
    if (calibration->error) {
        buffer_add_text(out, calibration->error);
        return FAILED;
    }
    if (calibration->pairs < LEAST_PAIRS || calibration->metrics.count == 0) {
        buffer_printf(out,
                      "there was time for only %zu pair%s of measurements; give a longer --time",
                      calibration->pairs, plural(calibration->pairs));
        return WARNING;
    }
    const struct trial_gate *gate = &calibration->metrics.items->gates.items[USUAL_GATE];
    buffer_printf(out, "noise of %s in %zu pairs of measurements, ",
                  format_share(calibration->metrics.items->noise).text, calibration->pairs);
    if (!raised_alarm && gate->pass_ns > 0 && gate->pass_ns <= DEFAULT_MAX_TIME_NS) {
        buffer_printf(out, "so with a limit of %s an unchanged model passes in about %s",
                      format_share(gate->limit).text, format_duration(gate->pass_ns).text);
        return OK;
    }
    buffer_printf(out,
                  "%s a limit of %s; stop other work, and give the target cpus: big or, on a "
                  "phone, fixed_performance: true, or raise sampling.max_time",
                  raised_alarm ? "and a false alarm at" : "too much for",
                  format_share(gate->limit).text);
    return WARNING;
}

static void try_calibrating(const struct checkup *checkup)
{
    struct case_result judged = measure(checkup, CHECKUP_NOISE);
    char *folder = path_join(checkup->folder, or_empty(judged.entry.folder));
    struct case_samples samples = {0};
    /* A case whose samples cannot be read is an error already. */
    samples_read(folder, &samples, &(struct error){0});
    struct calibration calibration = calibration_of(&judged, &samples.pairs);
    const struct check *latency = case_check(&judged, latency_metric.name);
    struct buffer seen = {0};
    const char *status =
        describe_noise(&calibration, latency && latency->status == STATUS_FAIL, &seen);
    add_step(checkup, "calibrate", status, buffer_text(&seen));
    buffer_release(&seen);
    record_release(&calibration_record, &calibration);
    record_release(&case_samples_record, &samples);
    record_release(&case_result_record, &judged);
    free(folder);
}

static void try_installing(const struct checkup *checkup)
{
    struct workload workload;
    struct error error = {0};
    if (workload_prepare(&workload, &checkup->cases[CHECKUP_APP], SIDE_NEW, &error))
        workload.make_ready(&workload, &error);
    workload_release(&workload);
    add_outcome_and_mend(checkup, "install the app", &error);
}

static void try_measuring(const struct checkup *checkup)
{
    bool records = try_a_program(checkup);
    const struct target *target = device_of(checkup)->target;
    if (records && target->diagnostics->marking_script && can_go_on(checkup))
        try_markers(checkup);
    if (records && target->recorder->can_fall_short && can_go_on(checkup))
        try_recording_again(checkup);
    if (!can_go_on(checkup))
        return;
    bool has_probe = try_the_probe(checkup);
    if (add_outcome(checkup, "get the runtime", checkup->no_runtime.message) && has_probe &&
        try_a_model(checkup, records) && can_go_on(checkup))
        try_calibrating(checkup);
}

void checkup_get_runtime(struct checkup *checkup)
{
    const struct device *device = device_of(checkup);
    const json_t *side = checkup->cases[CHECKUP_MODEL].sides[SIDE_NEW];
    if (!device->problem &&
        runtimes_provide_on_device(side, device,
                                   runtimes_ban_on_fetching(checkup->options->is_offline),
                                   &checkup->no_runtime) &&
        !device->target->hardware &&
        !android_store_can_provide(runtime_of(side), device->target->platform(device)))
        android_store_explain(runtime_of(side), "", device->target->platform(device),
                              &checkup->no_runtime);
}

void checkup_run(const struct checkup *checkup)
{
    struct device *device = device_of(checkup);
    if (!add_outcome(checkup, "answer", device->problem))
        return;

    struct buffer transcript = {0};
    struct error claiming = {0}, releasing = {0};
    const struct diagnostics *diagnostics = device->target->diagnostics;
    diagnostics->keep_transcript(device, &transcript);
    if (folder_create(checkup->folder, &claiming))
        device->target->claim(device, &claiming);
    if (add_outcome(checkup, "lock and set up", claiming.message) && try_pushing(checkup)) {
        try_measuring(checkup);
        /* Last, since they may change the device in ways that a model's run would not. */
        try_own_steps(checkup);
        if (checkup->options->apk && can_go_on(checkup))
            try_installing(checkup);
    }
    /* Steps that were never reached must not read as a clean bill. */
    if (!can_go_on(checkup))
        add_outcome(checkup, "finish", interrupted() ? "interrupted" : device->problem);
    bool released = device->target->release(device, &releasing);
    add_outcome(checkup, "put back", released ? NULL : releasing.message);
    diagnostics->keep_transcript(device, NULL);

    char *path = path_join(checkup->folder, diagnostics->transcript_name);
    secrets_redact(&transcript);
    file_write(path, buffer_span(&transcript), &(struct error){0});
    buffer_release(&transcript);
    free(path);
}
