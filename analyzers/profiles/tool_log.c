#include "analyzers/profiles/tool_log.h"

#include "analyzers/logs/providers.h"

static void note_tool(struct tool_log *log, struct span line)
{
    static const char *const of_vela[] = {"NPU operators = ", "Network summary for ",
                                          ". Placing on CPU", NULL};
    /* Vela speaks of TensorFlow Lite too. */
    const char *of_tflite = log->tool == TOOL_VELA ? "TensorFlow Lite delegate" : "TensorFlow Lite";
    if (has_any_mark(line, of_vela))
        log->shows[TOOL_VELA] = true;
    else if (span_contains(line, of_tflite) || span_contains(line, "timings in us"))
        log->shows[TOOL_TFLITE] = true;
    else if (span_contains(line, "inference time cost") || providers_show_in(line))
        log->shows[TOOL_ONNXRUNTIME] = true;
}

static void read_line(void *state, struct log_line logged, struct line line, struct error *error)
{
    struct tool_log *log = state;
    note_tool(log, line.text);
    log->read_line(log, logged, line, error);
}

static void end_run(struct tool_log *log)
{
    if (!log->finish_run(log))
        recording_release(&log->runs->items[--log->runs->count]);
    log_trouble_next_run(log->trouble);
}

void tool_log_next_run(struct tool_log *log)
{
    end_run(log);
    log->run = recordings_add(log->runs);
}

void tool_log_take_failure(struct tool_log *log, bool lacks_timings)
{
    const struct troubles found = log_trouble_so_far(log->trouble);
    if (log->run->failure)
        return;
    if (*found.crash)
        log->run->failure = xprintf("the program crashed: %s", found.crash);
    else if (*found.failure || lacks_timings)
        log->run->failure =
            xstrdup(*found.failure ? found.failure : "the log ends before its timings");
}

bool tool_log_read(struct tool_log *log, struct input *input, recording_list *runs,
                   struct error *error)
{
    static const char *const names[TOOL_COUNT] = {"TFLite", "ONNX Runtime", "Vela"};
    size_t first = runs->count;
    log->runs = runs;
    log->run = recordings_add(runs);
    log->trouble = log_trouble_new();
    profile_read_lines(input, runs, read_line, log, error);
    end_run(log);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        for (size_t i = first; i < runs->count && log->shows[tool] && tool != log->tool; i++)
            recording_note(&runs->items[i],
                           "%s's messages in this log were not judged, since a file is read as one "
                           "tool's output; save them in a separate file, and analyze that too",
                           names[tool]);
    }
    log_trouble_free(log->trouble);
    wordings_release(&log->wordings);
    return !error->kind;
}
