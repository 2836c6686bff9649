/* What the readers of TFLite's, ONNX Runtime's and Vela's logs share: a log is split into runs. */
#ifndef PERFGATE_ANALYZERS_PROFILES_TOOL_LOG_H
#define PERFGATE_ANALYZERS_PROFILES_TOOL_LOG_H

#include "analyzers/logs/wordings.h"
#include "analyzers/profiles/profile.h"
#include "base/log_trouble.h"

enum tool { TOOL_TFLITE, TOOL_ONNXRUNTIME, TOOL_VELA, TOOL_COUNT };

/* A reader's state starts with this. The reader sets the first three, and is given that state. */
struct tool_log {
    enum tool tool;
    profile_line_reader *read_line;
    bool (*finish_run)(void *state); /* false if its lines were no run after all */
    recording_list *runs;
    struct recording *run; /* the one being read */
    struct log_trouble *trouble;
    struct wordings wordings;
    bool shows[TOOL_COUNT];
};

/* Append its runs. Each gets a note of any other tool whose lines the log holds. */
bool tool_log_read(struct tool_log *log, struct input *input, recording_list *runs,
                   struct error *error);

void tool_log_next_run(struct tool_log *log);

/* Give the run the log's own words for a crash or a failure, unless it has failed already. */
void tool_log_take_failure(struct tool_log *log, bool lacks_timings);

#endif
