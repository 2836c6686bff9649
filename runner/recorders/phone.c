/*
 * Records a launch on a phone with the system's recorder, and joins what the probe reports to it.
 */
#include "runner/recorders/android.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Perfetto may take this long to start all its sources, or to flush them. */
#define RECORDER_PATIENCE_NS (30 * NS_PER_S)

struct phone_recording {
    struct phone *phone;
    const struct system_recorder *system;
    struct recording_order order;
    char since[32]; /* the phone's time at the start, for logcat */
};

static bool run_script(struct phone_recording *recording, const char *what, struct buffer *script,
                       struct buffer *output, struct error *error)
{
    struct link *link = &recording->phone->remote.link;
    int64_t usual_ns = link->timeout_ns;
    /* A short deadline was asked for, so it is not stretched out of proportion. */
    link->timeout_ns += MIN(RECORDER_PATIENCE_NS, usual_ns);
    bool done = link_do(link, what, output, error, "%s", script->data);
    link->timeout_ns = usual_ns;
    buffer_release(script);
    return done;
}

static void free_recording(void *state)
{
    struct phone_recording *recording = state;
    struct buffer script = {0};
    undo_run(&script, RECORDER_UNDO);
    buffer_add_text(&script, "setprop debug.tflite.trace 0");
    /* If this fails, the link is broken, and getting it back undoes everything. */
    if (!recording->phone->remote.link.broken)
        run_script(recording, "tidy up", &script, NULL, &(struct error){0});
    buffer_release(&script);
    free(recording);
}

static bool choose_buffers(struct phone *phone, int effort, struct recorder_buffers *buffers,
                           struct error *error)
{
    struct buffer output = {0};
    bool answered =
        effort == 0 ||
        link_do(&phone->remote.link, "read the size of the phone's memory", &output, error,
                "set -- /sys/devices/system/cpu/cpu[0-9]*; read name size "
                "unit </proc/meminfo; echo $size $#");
    struct span answer = span_of(buffer_text(&output));
    int64_t memory_kb = 0, cpus = 0;
    if (span_take_integer(&answer, &memory_kb))
        span_take_integer(&answer, &cpus);
    *buffers = recorder_buffers(effort, memory_kb, cpus);
    buffer_release(&output);
    return answered;
}

static bool begin(struct phone_recording *recording, struct error *error)
{
    const struct recording_order *order = &recording->order;
    struct system_order fitted = {.markers_only = order->markers_only,
                                  .timeout_ns = order->workload->timeout_ns};
    if (!choose_buffers(recording->phone, order->effort, &fitted.buffers, error))
        return false;
    const char *process = order->workload->marking_process;
    char *marking = process ? marking_pattern(process, phone_api(recording->phone)) : NULL;
    fitted.marking = marking;
    struct buffer script = {0}, output = {0};
    buffer_printf(&script, "since=${EPOCHREALTIME%%???}; setprop debug.tflite.trace %d\n",
                  order->with_tflite);
    recording->system->add_start(recording->phone, &fitted, &script);
    /* Another session can make it seem to have begun. */
    buffer_printf(&script, "sleep %d; echo \"since=$since\"", order->effort);
    bool begun = run_script(recording, "start recording", &script, &output, error);
    struct span rest = span_of(buffer_text(&output)), since;
    if (span_take_through(&rest, "since=") && span_take_word(&rest, &since))
        snprintf(recording->since, sizeof recording->since, "%.*s", SPAN_ARGS(since));
    buffer_release(&output);
    free(marking);
    return begun;
}

static void *start(struct recording_order order, struct error *error)
{
    struct phone *phone = phone_of(order.workload->device);
    if (!*json_text(phone->remote.facts, "recorder")) {
        fail_system(error, "the phone has neither perfetto nor atrace, so it cannot record a "
                           "trace; give the benchmark trace: false");
        return NULL;
    }
    struct phone_recording *recording = xcalloc(1, sizeof *recording);
    recording->phone = phone;
    recording->order = order;
    recording->system = json_text_is(phone->remote.facts, "recorder", "perfetto")
                            ? &perfetto_recorder
                            : &atrace_recorder;
    if (begin(recording, error))
        return recording;
    free_recording(recording);
    return NULL;
}

/* An old atrace may use any clock, so the probe writes its own time into the trace. */
static int64_t shift_to_trace_ns(const char *path)
{
    struct span content, text;
    if (!file_map(path, &content, &(struct error){0}))
        return 0;
    double trace_s = 0;
    int64_t probe_ns = 0;
    text = content;
    if (span_take_through(&text, ": tracing_mark_write: " CLOCK_MARK)) {
        const char *end = text.data - strlen(": tracing_mark_write: " CLOCK_MARK),
                   *space = memrchr(content.data, ' ', (size_t)(end - content.data));
        struct span stamp = {space, space ? (size_t)(end - space) : 0};
        if (!span_take_real(&stamp, &trace_s) || !span_take_integer(&text, &probe_ns) ||
            trace_s < 0 || trace_s > 1e9 || probe_ns < 0)
            trace_s = (double)(probe_ns = 0);
    }
    file_unmap(&content);
    int64_t shift_ns = (int64_t)(trace_s * NS_PER_S) - probe_ns;
    /* Less is only the time that the write took. */
    return llabs(shift_ns) < NS_PER_MS ? 0 : shift_ns;
}

static bool join_probe(const struct phone_recording *recording, const struct launch *launch,
                       const char *path, struct error *error)
{
    const struct trace_dialect *dialect = recording->system->dialect;
    pid_t pid = (pid_t)strtol(json_text(launch->facts, "pid"), NULL, 10);
    struct buffer more = {0};
    if (dialect == &perfetto_dialect)
        trace_write_thread(&more, pid, pid, "perfgate-probe");
    probe_events_write(&launch->events, launch->loading, pid,
                       dialect == &text_dialect ? shift_to_trace_ns(path) : 0, dialect, &more);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool joined = (file >= 0 && file_write_all(file, buffer_span(&more))) ||
                  fail_system(error, "cannot add to '%s'; free some space", path);
    if (file >= 0)
        close(file);
    buffer_release(&more);
    return joined;
}

/* Reasons for the checks that may find no evidence. */
static void note_gaps(const struct phone_recording *recording, json_t *notes)
{
    int api = phone_api(recording->phone);
    json_t *gaps = json_member_object(notes, "evidence_gaps");
    json_set_text(notes, "recorder", recording->system->name);
    json_set_format(gaps, "thread_oversubscription",
                    "%s recorded no scheduling of the benchmark's threads on this phone",
                    recording->system->name);
    if (recording->system == &atrace_recorder)
        json_set_format(gaps, "allocation_spike",
                        "at API level %d a trace has no memory events; those need API level %d",
                        api, PERFETTO_API);
    else
        json_set_text(gaps, "allocation_spike",
                      "this phone's kernel gave no memory events (rss_stat)");
    if (recording->order.workload->marking_process)
        json_set_text(gaps, "delegate_fallback",
                      api < SHELL_MARKERS_API
                          ? "the trace has none of TFLite's slices; up to API level 30 only a "
                            "debuggable or profileable app writes them"
                          : "the trace has none of TFLite's slices; they need TFLite 2.4 or later, "
                            "with no profiler of the app's own");
}

static bool finish(void *state, struct launch *launch, const char *path, json_t *notes,
                   struct error *error)
{
    struct phone_recording *recording = state;
    struct buffer script = {0}, output = {0};
    recording->system->add_stop(recording->phone, &script);
    script_add(&script, "size=$(stat -c %s %w) || exit; echo \"size=$size\"\n", "%s",
               recording->system->output);
    if (!recording->order.workload->reads_logcat)
        script_add(&script, "logcat -d -v threadtime -T %w --pid=%w; true", recording->since,
                   json_text(launch->facts, "pid"));
    bool stopped = run_script(recording, "finish the trace", &script, &output, error);
    struct span rest = buffer_span(&output);
    int64_t size = 0;
    if (span_take_through(&rest, "size=") && span_take_integer(&rest, &size))
        buffer_add(&launch->logcat, rest.data, rest.length);
    buffer_release(&output);
    note_gaps(recording, notes);
    return stopped &&
           remote_pull(&recording->phone->remote, recording->system->output, size, path, error) &&
           (launch->events.count == 0 || join_probe(recording, launch, path, error));
}

const struct recorder phone_recorder = {
    .can_fall_short = true,
    .start = start,
    .finish = finish,
    .free = free_recording,
};
