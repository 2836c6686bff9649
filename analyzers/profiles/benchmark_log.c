/* TFLite's log, from benchmark_model or an app, on a terminal or in logcat: split into its runs. */
#include "analyzers/profiles/benchmark_lines.h"

#include "analyzers/inputs/decimal_comma.h"
#include "analyzers/inputs/stranger.h"
#include "analyzers/logs/delegation.h"
#include "analyzers/profiles/benchmark_operators.h"
#include "base/text.h"

#include <stdlib.h>

#define LOGCAT_TIME "(?:\\d{4}-)?\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d+ +"

/* The tag and the message, in logcat's threadtime, time and brief layouts, and Android Studio's. */
static const char logcat_line[] =
    "^(?|" LOGCAT_TIME "(?:\\S+ +)?\\d+ +\\d+ [VDIWEF] (.*?) *: ?(.*)"
    "|(?:" LOGCAT_TIME ")?(?:\\d+-\\d+/\\S+ )?[VDIWEF]/(.*?) *(?:\\( *\\d+\\))?: ?(.*)"
    "|" LOGCAT_TIME "\\d+-\\d+ +(\\S+) +\\S+ +[VDIWEF]  (.*))";

struct run_state {
    struct operator_tables tables;
    bool is_benchmark; /* so it owes a latency */
    bool has_result;
    int loops; /* of which the first is the warm-up */
};

struct log {
    recording_list *runs;
    struct run_state state;
    struct buffer uncoloured;
    struct pattern *stamp, *logcat, *runtime_tag, *severity, *new_model;
    struct benchmark_lines *lines;
    struct delegation_reader *delegation;
};

/* Anything may come before the first sign of TFLite, so any text is worth a look. */
static enum certainty recognise(struct span start)
{
    if (!looks_like_text(start))
        return CERTAINLY_NOT;
    return span_contains(start, "STARTING!") || span_contains(start, "timings in us") ? PROBABLY
                                                                                      : POSSIBLY;
}

static struct recording *current_run(const struct log *log)
{
    return &log->runs->items[log->runs->count - 1];
}

static void finish_run(struct log *log)
{
    struct recording *run = current_run(log);
    struct operator_summary *operators = &run->trace.operators;
    bool only_warmed_up = log->state.is_benchmark && !log->state.has_result &&
                          log->state.loops < 2 && !operators->present;
    if (only_warmed_up)
        json_object_clear(run->figures);
    json_t *latency = json_at(run->figures, "metrics.latency_ns");
    operators->inference_ns = json_number(latency, "mean");
    benchmark_number_nodes(operators);
    if (latency && operators->present)
        json_set_flag(latency, "traced", true);
    /* An app carries on after a delegate fails, and its log says so. */
    if (latency || !log->state.is_benchmark) {
        free(run->failure);
        run->failure = NULL;
    } else if (!run->failure) {
        run->failure = xstrdup("the log ends before its timings");
    }
    if (!latency && !run->failure && !operators->present && !json_has(run->delegation, "coverage"))
        recording_release(&log->runs->items[--log->runs->count]);
    log->state = (struct run_state){0};
}

static void start_next_run(struct log *log)
{
    finish_run(log);
    recordings_add(log->runs);
}

/* This and the next two give false for a line with a decimal comma. */
static bool read_profile_line(struct log *log, struct span line)
{
    struct recording *run = current_run(log);
    if (!span_take_through(&line, "Timings (microseconds): "))
        return benchmark_read_table_line(&log->state.tables, line, run);
    if (benchmark_tables_time_inferences(&log->state.tables) &&
        !json_at(run->figures, "metrics.latency_ns"))
        benchmark_read_statistics(line, run);
    return !has_comma_between_digits(line);
}

static bool read_message(struct log *log, struct span message)
{
    struct span line =
        pattern_find(log->severity, message) ? pattern_group(log->severity, 1) : message;
    enum line_place place = benchmark_lines_match(log->lines, line);
    bool loads_again = !log->state.is_benchmark && pattern_find(log->new_model, line) &&
                       json_has(current_run(log)->delegation, "all_partitions") &&
                       json_text_is(current_run(log)->delegation, "delegate",
                                    delegate_family(pattern_group(log->new_model, 1)));
    if (place == LINE_STARTS_RUN || loads_again ||
        (log->state.has_result && (place == LINE_BEFORE_RESULT || place == LINE_RESULT)))
        start_next_run(log);

    log->state.is_benchmark |=
        place == LINE_STARTS_RUN || span_contains(line, "Running benchmark for");
    log->state.has_result |= place == LINE_RESULT;
    log->state.loops += span_contains(line, "count=") && place == LINE_BEFORE_RESULT;
    benchmark_lines_apply(log->lines, current_run(log));
    if (!delegation_read_line(log->delegation, message, current_run(log)->delegation) &&
        place == LINE_UNKNOWN)
        return read_profile_line(log, line);
    return !benchmark_lines_have_decimal_comma(log->lines);
}

/* Takes off what a terminal, a CI service and logcat have added. */
static bool read_line(struct log *log, struct span line)
{
    if (span_contains(line, "\x1b")) {
        buffer_set_length(&log->uncoloured, 0);
        text_add_printable(&log->uncoloured, line);
        line = (struct span){buffer_text(&log->uncoloured), log->uncoloured.length};
    }
    if (pattern_find(log->stamp, line))
        span_skip(&line, pattern_group(log->stamp, 0).length);
    if (!pattern_find(log->logcat, line))
        return read_message(log, line);
    return !pattern_find(log->runtime_tag, pattern_group(log->logcat, 1)) ||
           read_message(log, pattern_group(log->logcat, 2));
}

static bool read_log(struct input *input, recording_list *runs, struct error *error)
{
    struct log log = {
        .runs = runs,
        .stamp = pattern_builtin("^\\d{4}-\\S+Z "),
        .logcat = pattern_builtin(logcat_line),
        .runtime_tag = pattern_builtin("(?i)tflite|litert|tensorflow|^native$"),
        .severity = pattern_builtin("^(?:(?:INFO|WARN|WARNING|ERROR|VERBOSE): )?(.*)"),
        .new_model =
            pattern_builtin("(?|not supported by (\\w+) delegate|with delegate \\((.*?)\\) node, "
                            "yielding \\d+ partitions(?! for subgraph [1-9]))"),
        .lines = benchmark_lines_new(),
        .delegation = delegation_reader_new(),
    };
    recordings_add(runs);
    struct line line;
    for (size_t number = 1;
         !error->kind && runs->count <= MOST_RECORDINGS && input_take_line(input, &line);
         number++) {
        if (!read_line(&log, line.text))
            fail_on_decimal_comma("line", number, error);
    }
    finish_run(&log);
    if (runs->count > MOST_RECORDINGS)
        fail_input(error, "it holds more than %d runs; split it", MOST_RECORDINGS);
    buffer_release(&log.uncoloured);
    pattern_free(log.stamp);
    pattern_free(log.logcat);
    pattern_free(log.runtime_tag);
    pattern_free(log.severity);
    pattern_free(log.new_model);
    benchmark_lines_free(log.lines);
    delegation_reader_free(log.delegation);
    return !error->kind;
}

const struct profile_format benchmark_log_format = {
    .name = "tflite_log",
    .recognise = recognise,
    .read = read_log,
};
