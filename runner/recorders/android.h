/* Android's two system recorders, as scripts for a phone's shell. */
#ifndef PERFGATE_RUNNER_RECORDERS_ANDROID_H
#define PERFGATE_RUNNER_RECORDERS_ANDROID_H

#include "runner/recorders/recorder.h"
#include "runner/recorders/trace_writer.h"
#include "runner/targets/adb/phone.h"

#define RECORDER_UNDO "1-recorder"

struct system_recorder {
    const char *name;
    const char *output; /* on the phone */
    const struct trace_dialect *dialect;
    /* Append a script that leaves an undo step, and ends once events are being recorded. */
    void (*add_start)(const struct phone *phone, struct recording_order order,
                      struct buffer *script);
    /* Ends once the output is whole. */
    const char *stop_script;
};

extern const struct system_recorder perfetto_recorder, atrace_recorder;

/* The kernel's buffer for each CPU. */
static inline unsigned kernel_buffer_kb(int effort)
{
    return 4096U << (2 * effort);
}

#endif
