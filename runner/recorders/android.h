/* Android's two system recorders, as scripts for a phone's shell. */
#ifndef PERFGATE_RUNNER_RECORDERS_ANDROID_H
#define PERFGATE_RUNNER_RECORDERS_ANDROID_H

#include "runner/recorders/recorder.h"
#include "runner/recorders/trace_writer.h"
#include "runner/targets/adb/phone.h"

#define RECORDER_UNDO "1-recorder"

/* From this level any process may write markers, and the list of those that do takes patterns. */
enum { SHELL_MARKERS_API = 31 };

struct recorder_buffers {
    unsigned kernel_kb; /* for each CPU */
    unsigned events_kb, names_kb;
};

/* A recording_order, fitted to one phone. */
struct system_order {
    bool markers_only;
    const char *marking; /* from marking_pattern(), or NULL */
    struct recorder_buffers buffers;
    int64_t timeout_ns; /* of the launch */
};

struct system_recorder {
    const char *name;
    const char *output; /* on the phone */
    const struct trace_dialect *dialect;
    /* Append a script that leaves an undo step, and ends once events are being recorded. */
    void (*add_start)(const struct phone *phone, const struct system_order *order,
                      struct buffer *script);
    /* Append one that ends once the output is whole, or else exits with the reason. */
    void (*add_stop)(const struct phone *phone, struct buffer *script);
};

extern const struct system_recorder perfetto_recorder, atrace_recorder;

/* They grow with the effort, as far as the phone's memory allows; with 0 for that, not at all. */
struct recorder_buffers recorder_buffers(int effort, int64_t memory_kb, int64_t cpus);

/* An entry for atrace's list of apps that matches this process. The caller frees it. */
char *marking_pattern(const char *process, int api);

#endif
