/* TFLite's log, from benchmark_model or an app, on a terminal or in logcat: split into its runs. */
#include "analyzers/profiles/benchmark_lines.h"

#include "analyzers/inputs/unrecognised.h"
#include "analyzers/logs/delegation.h"
#include "analyzers/profiles/benchmark_operators.h"
#include "analyzers/profiles/tool_log.h"
#include "base/clock.h"
#include "base/number.h"

struct run_state {
    struct operator_tables tables;
    bool is_benchmark; /* so it owes a latency */
    bool has_result, has_block;
    bool owes_footprint, owes_profile;
    bool has_whole_profile;
    int64_t pid; /* 0 if unknown */
};

struct log {
    struct tool_log base;
    struct run_state state;
    struct delegation_reader delegation;
    bool names_runtime;
};

/* Anything may come before the first sign of TFLite, so any text is worth a look. */
static enum certainty recognise(struct span start)
{
    if (!looks_like_text(start))
        return CERTAINLY_NOT;
    return span_contains(start, "STARTING!") || span_contains(start, "timings in us") ? PROBABLY
                                                                                      : POSSIBLY;
}

/* Whatever ran, it was not the delegate that was wanted. */
static void state_absence(json_t *stated, const struct troubles *found)
{
    const char *family = delegate_family(span_of(found->absent_delegate));
    json_t *other = json_incref(json_object_get(stated, "delegate"));
    json_object_clear(stated);
    json_set_text(stated, "delegate", *family ? family : found->absent_delegate);
    if (other && !json_equal(other, json_object_get(stated, "delegate")))
        json_object_set(stated, "second_delegate", other);
    json_set_text(stated, "coverage", "none");
    json_set_whole(stated, "partitions", 0);
    json_set_text(stated, "refusal", found->absence);
    json_set_flag(stated, "not_created", true);
    json_decref(other);
}

/* Of a run that failed before its measured loop. */
static void drop_warm_up(struct side_result *stated)
{
    stated->inferences = 0;
    while (stated->metrics.count > 0)
        side_drop_summary(stated, stated->metrics.items[0].metric);
}

/* LiteRT says that it lacks an accelerator whether or not one was wanted, so this is no failure. */
static void note_delegates(struct recording *run)
{
    const json_t *stated = run->delegation;
    const char *created = json_text(stated, "created");
    bool has_only_xnnpack = json_text_is(stated, "delegate", "xnnpack") &&
                            !json_has(stated, "second_delegate") && !run->stated.workload.delegate;
    if (has_only_xnnpack && *created && !same_text(created, "xnnpack"))
        recording_note(run,
                       "the whole model runs on the CPU (XNNPACK): a delegate for %s was created, "
                       "but the log shows it taking no operator",
                       created);
    else if (has_only_xnnpack && json_flag(stated, "lacks_accelerator"))
        recording_note(run, "the whole model runs on the CPU (XNNPACK): no NPU or GPU delegate "
                            "ran, and the log says that an accelerator could not be loaded");
    if (json_number(stated, "flex_nodes") > 0 && json_has(stated, "delegate"))
        recording_note(run,
                       "%.0f of the model's operators are TensorFlow operators (SELECT_TF_OPS), "
                       "which the Flex delegate runs on the CPU",
                       json_number(stated, "flex_nodes"));
}

static bool has_makers_delegate(const json_t *stated)
{
    const char *family = delegate_family(span_of(json_text(stated, "delegate")));
    return (!*family || same_text(family, "external")) && json_has(stated, "coverage") &&
           !json_text_is(stated, "coverage", "none");
}

static bool finish_run(void *state)
{
    struct log *log = state;
    struct recording *run = log->base.run;
    struct operator_summary *operators = &run->trace.operators;
    const struct metric_summary *latency = side_summary(&run->stated, &latency_metric);
    operators->inference_ns = latency ? latency->mean.value : 0;
    if (has_makers_delegate(run->delegation))
        benchmark_find_partitions(operators);
    benchmark_number_nodes(operators);
    benchmark_subtract_bodies(operators);
    if (latency && operators->present)
        side_summary_for(&run->stated, &latency_metric)->traced = true;
    tool_log_take_failure(&log->base, log->state.is_benchmark && !log->state.has_result &&
                                          !log->state.has_block);
    const struct troubles found = log_trouble_so_far(log->base.trouble);
    if (found.absent_delegate_was_set || (*found.absence && !run->stated.workload.delegate))
        state_absence(run->delegation, &found);
    /* XNNPACK takes only what an external delegate leaves, and that one has no "Use" line. */
    if (same_text(run->stated.workload.delegate, "xnnpack") && has_makers_delegate(run->delegation))
        set_text(&run->stated.workload.delegate, NULL);
    note_delegates(run);
    if (log->state.is_benchmark && !log->state.has_result &&
        json_number(run->details, "loops") < 2 && run->failure)
        drop_warm_up(&run->stated);
    json_object_del(run->details, "loops");
    if (log->state.owes_footprint && !side_summary(&run->stated, &peak_memory_metric))
        recording_doubt(run, "the log ends before its memory footprint");
    if ((log->state.owes_profile && !operators->present) || log->state.tables.awaits_rows)
        recording_doubt(run, "the log ends before the last row of the operator profile");
    /* Any text is tried as a log, and a crash alone does not make it one. */
    bool is_a_run = latency || log->state.is_benchmark || log->state.has_result ||
                    operators->present || delegation_shows_placement(run->delegation) ||
                    delegation_shows_intent(run->delegation) ||
                    (run->failure && log->names_runtime);
    log->state = (struct run_state){0};
    return is_a_run;
}

/*
 * A profile counts the inferences that its launch timed. Its sum may leave out a delegate's part,
 * or count a nested event twice, but no more than that.
 */
static bool is_of_another_launch(const struct recording *run, struct span timings)
{
    const struct metric_summary *latency = side_summary(&run->stated, &latency_metric);
    double count, mean_us;
    if (!latency || !span_take_through(&timings, "count=") || !span_take_real(&timings, &count) ||
        !span_take_through(&timings, " avg=") || !span_take_real(&timings, &mean_us))
        return false;
    double ratio = mean_us * NS_PER_US / optional_or(latency->mean, latency->median);
    bool counts_others =
        run->stated.inferences > 0 && profile_count(count) != run->stated.inferences;
    return ratio > 2.5 || (counts_others && (ratio > 1.25 || ratio < 0.8));
}

static void move_profile_to_next_run(struct log *log)
{
    struct operator_summary operators = log->base.run->trace.operators;
    struct operator_tables tables = log->state.tables;
    log->base.run->trace.operators = (struct operator_summary){0};
    log->state.owes_profile = false;
    tool_log_next_run(&log->base);
    log->base.run->trace.operators = operators;
    log->state.tables = tables;
}

/* A launch has one profile of its inferences, and one of its start before that. */
static bool opens_another_profile(const struct log *log, struct span line)
{
    const struct operator_tables *tables = &log->state.tables;
    return log->state.has_whole_profile &&
           (table_mentions(line, "Profiling Info for") || span_contains(line, "Primary graph (") ||
            (span_contains(line, "= Run Order =") && benchmark_tables_time_inferences(tables)));
}

static bool read_profile_line(struct log *log, struct span line, struct error *error)
{
    if (!span_take_through(&line, "Timings (microseconds): "))
        return benchmark_read_table_line(&log->state.tables, line, log->base.run, error);
    log->state.tables.awaits_rows = false;
    if (benchmark_tables_time_inferences(&log->state.tables)) {
        if (is_of_another_launch(log->base.run, line))
            move_profile_to_next_run(log);
        log->state.has_whole_profile = log->base.run->trace.operators.present;
        if (!side_summary(&log->base.run->stated, &latency_metric))
            benchmark_read_statistics(line, log->base.run);
    }
    return number_check_all(line, error);
}

/* A serial console pads a line with one NUL. After a digit, it may have been another digit. */
static bool has_zeroed_bytes(struct span line)
{
    if (line.length > 0 && line.data[0] == '\0')
        span_skip(&line, 1);
    else if (line.length > 1 && !is_digit(line.data[line.length - 2]))
        line.length--;
    return line.length > 0 && memchr(line.data, 0, line.length);
}

static void check_wholeness(struct log *log, struct span line, bool is_ended)
{
    struct recording *run = log->base.run;
    log->state.owes_footprint |= span_contains(line, "the benchmark tool itself affects memory");
    log->state.owes_profile |= span_contains(line, "Enable op profiling: [1]") ||
                               table_mentions(line, "Profiling Info for");
    if (span_contains(line, "Dropping ProfileBuffer event") && !json_has(run->details, "notes"))
        recording_note(run, "the profiler dropped events, so some operators' times are missing; "
                            "raise benchmark_model's --max_profiling_buffer_entries");
    if (span_contains(line, LOG_GAP_MARK) || has_zeroed_bytes(line))
        recording_doubt(run, "a part of the log is missing, or overwritten with zeros");
    /* An editor may drop the last newline, but the whole is never far below its first part. */
    double start, whole;
    if (!is_ended && span_take_through(&line, "init=") && span_take_real(&line, &start) &&
        !(span_take(&line, " overall=") && span_take_real(&line, &whole) && whole > start / 2))
        recording_doubt(run, "the log ends in the middle of its memory footprint");
}

/* An app that loads a model again hands it to the same delegate again. */
static bool loads_again(struct log *log, struct span line)
{
    const json_t *stated = log->base.run->delegation;
    if (log->state.is_benchmark || !json_has(stated, "all_partitions"))
        return false;
    const struct pattern *match =
        wording_find(&log->base.wordings,
                     "(?|not supported by (\\w+) delegate|with delegate \\((.*?)\\) node, "
                     "yielding \\d+ partitions(?! for subgraph [1-9]))",
                     line);
    return match && json_text_is(stated, "delegate", delegate_family(pattern_group(match, 1)));
}

static void read_message(struct log *log, const struct log_line *logged, bool is_ended,
                         struct error *error)
{
    const struct pattern *severity = wording_find(
        &log->base.wordings, "^(?:(?:INFO|WARN|WARNING|ERROR|VERBOSE): )?(.*)", logged->message);
    struct span line = severity ? pattern_group(severity, 1) : logged->message;
    const struct benchmark_line known = benchmark_line_match(&log->base.wordings, line);
    enum line_place place = known.place;
    bool is_other_process =
        logged->pid != 0 && log->state.pid != 0 && logged->pid != log->state.pid;
    if (is_other_process && log->state.is_benchmark && place == LINE_UNKNOWN)
        return;
    if (place == LINE_OPENS_SETTINGS)
        place = log->base.run->stated.workload.model.name ? LINE_STARTS_RUN : LINE_BEFORE_RESULT;
    if (place == LINE_STARTS_RUN || loads_again(log, line) || is_other_process ||
        opens_another_profile(log, line) ||
        (log->state.has_result && (place == LINE_BEFORE_RESULT || place == LINE_RESULT)) ||
        (log->state.has_block && (place == LINE_BEFORE_RESULT || place == LINE_RESULT_IN_BLOCK)))
        tool_log_next_run(&log->base);

    if (logged->pid != 0)
        log->state.pid = logged->pid;
    log->state.is_benchmark |=
        place == LINE_STARTS_RUN || span_contains(line, "Running benchmark for");
    log->state.has_result |= place == LINE_RESULT;
    log->state.has_block |= place == LINE_RESULT_IN_BLOCK;
    log_trouble_read(log->base.trouble, logged,
                     place == LINE_RESULT || place == LINE_RESULT_IN_BLOCK);
    check_wholeness(log, line, is_ended);
    if (known.match)
        benchmark_line_apply(known, log->base.run, error);
    if (!delegation_read_line(&log->delegation, logged->message, log->base.run->delegation) &&
        !known.match)
        read_profile_line(log, line, error);
}

static void read_line(void *state, struct log_line logged, struct line line, struct error *error)
{
    struct log *log = state;
    log->names_runtime =
        log->names_runtime ||
        wording_find(&log->base.wordings, "(?i)tflite|litert|tensorflow|delegate|Node number",
                     line.text);
    if (logged.is_runtimes)
        read_message(log, &logged, line.ended, error);
    else
        log_trouble_read(log->base.trouble, &logged, false);
}

static bool read_log(struct input *input, recording_list *runs, struct error *error)
{
    struct log log = {
        .base = {.tool = TOOL_TFLITE, .read_line = read_line, .finish_run = finish_run},
        .delegation.wordings = &log.base.wordings};
    return tool_log_read(&log.base, input, runs, error);
}

const struct profile_format benchmark_log_format = {
    .name = "tflite_log",
    .recognise = recognise,
    .read = read_log,
};
