/* What `trim` and `open` share: finding the trace that the arguments mean, and cutting it. */
#ifndef PERFGATE_CLI_EXCERPT_H
#define PERFGATE_CLI_EXCERPT_H

#include "analyzers/trim/trim.h"
#include "cli/reading.h"
#include "records/case_record.h"

/* clang-format off */
#define EXCERPT_FLAGS \
    {"slowest", "N", "Keep the N slowest inferences after warm-up. Default: 5"}, \
    {"finding", "CHECK", "Keep the part of the trace that shows what this check found, such as latency."}, \
    {"from", "TIME", "Keep from this time on, counted from the trace's start, such as 2.5s."}, \
    {"to", "TIME", "Keep up to this time, counted from the trace's start."}, \
    {"case", "ID", "Which case, if the run folder has several."}, \
    {"side", "new|old", "The trace of the new version or of the old one. Default: new"}, \
    {"entry", "NAME", "Which trace, if the zip archive has several."}, \
    {"config", "FILE", "Take the three patterns below from the slices key of this config."}, \
    READING_FLAGS
/* clang-format on */

struct given_trace {
    char *path; /* "-" for standard input */
    struct trace_source source;
    struct trace_options options;
    struct case_record record; /* of a run, from which the options may borrow */
    struct selection_request request;
    bool has_request; /* the flags chose what to keep */
    struct trace_summary summary;
};

/* Reads only the trace's start. Release it even on failure. */
bool given_trace_init(struct given_trace *trace, const struct arguments *arguments,
                      struct error *error);
void given_trace_release(struct given_trace *trace);

/* Put the trace's name before a failure. Returns false. */
bool given_trace_blame(const struct given_trace *trace, struct error *error);

bool given_trace_summarise(struct given_trace *trace, struct error *error);

/*
 * Write the excerpt of a summarised trace. NULL on failure; else {format, kept, inference_count,
 * kept_count, stretches [] {start_ns, end_ns}, inferences [] {number, start_ns, duration_ns}}.
 */
json_t *given_trace_cut(struct given_trace *trace, struct byte_sink *sink, struct error *error);

/* Append a line that says what such an excerpt holds. */
void excerpt_describe(struct buffer *out, const json_t *excerpt);

#endif
