/* ONNX Runtime's log, and what onnxruntime_perf_test prints or adds to its result file. */
#include "analyzers/profiles/tool_log.h"

#include "analyzers/logs/providers.h"
#include "base/clock.h"
#include "base/number.h"

/* The folder of the model, seconds, the peak of memory, the use of the CPU, and a count from 0. */
#define NEXT_CELL "(?:\\.0)?\"? *+[,;\\t] *+\"?"
/* A comma is part of a number only where it cannot be the separator. */
#define SECONDS "(\\d++(?:\\.\\d++|,\\d++(?=[;\\t\"]))?(?:[eE][-+]\\d++)?)"
#define BYTES "(\\d{6,15}|[1-9]\\d{0,2}(?:(?:[,. ]|\u00a0)\\d{3}){2,4}(?=[;\\t\"]))"
static const char row_wording[] =
    "(?m)^(\"[^\"\\n]{0,200}+\"|[^,;\\t\\n]{0,200}+)" NEXT_CELL SECONDS NEXT_CELL BYTES NEXT_CELL
    "\\d{1,5}" NEXT_CELL "(\\d{1,9})(?:\\.0)?[\",;\\t\\r ]*+$";
static const char damaged_row_wording[] = "(?i)^(?!\"?total)[^,;\\t]*+(?!, [a-z])[,;\\t].*\\w";
static const char threads_wording[] = "Setting intra_op_num_threads to (\\d{1,4})\\b";
static const char failure_wording[] = "(?:^Run failed:|RunOneIteration caught exception|"
                                      "^Load model from .{1,400} failed:|"
                                      "^\\w+ is not supported in this build).{0,240}";

/* It cuts the first inference down to whole milliseconds, which under this is over 5% of it. */
#define SHORTEST_FIRST_NS (20.0 * NS_PER_MS)

/* In the order in which they are printed. */
enum figure { INIT, FIRST, TOTAL, COUNT, MEAN, WALL, PEAK, LEAST, MOST, P50, P90, P95, P99, NONE };

static const struct {
    const char *label, *unit;
    double scale;
} figures[NONE] = {
    [INIT] = {"Session creation time cost", "s", NS_PER_S},
    [FIRST] = {"First inference time cost", "ms", NS_PER_MS},
    [TOTAL] = {"Total inference time cost", "s", NS_PER_S},
    [COUNT] = {"Total inference requests", "", 1},
    [MEAN] = {"Average inference time cost", "ms", NS_PER_MS},
    [WALL] = {"Total inference run time", "s", NS_PER_S},
    [PEAK] = {"Peak working set size", "bytes", 1},
    [LEAST] = {"Min Latency", "s", NS_PER_S},
    [MOST] = {"Max Latency", "s", NS_PER_S},
    [P50] = {"P50 Latency", "s", NS_PER_S},
    [P90] = {"P90 Latency", "s", NS_PER_S},
    [P95] = {"P95 Latency", "s", NS_PER_S},
    [P99] = {"P99 Latency", "s", NS_PER_S},
};

struct launch {
    struct optional figures[NONE];
    size_t figures_passed;
    bool is_benchmark; /* so it owes a latency */
    int64_t pid;       /* 0 if unknown */
};

struct log {
    struct tool_log base;
    struct launch launch;
    struct session session;
};

/* Rows count from 0. Where the first are spoilt or missing, two that count on will do. */
static bool has_rows(struct span start)
{
    struct pattern *row = pattern_builtin(row_wording);
    bool found = false;
    double last = -1;
    for (size_t offset = 0; !found && pattern_find_next(row, start, &offset);) {
        double position = group_number(row, 4);
        found = position == 0 || position == last + 1;
        last = position;
    }
    pattern_free(row);
    return found;
}

static enum certainty recognise(struct span start)
{
    const char *const marks[] = {figures[INIT].label, figures[MEAN].label,
                                 "Setting intra_op_num_threads to", NULL};
    return has_any_mark(start, marks) || providers_show_in(start) || has_rows(start)
               ? PROBABLY
               : CERTAINLY_NOT;
}

/* Every version prints the mean, and only some flags the median, so the mean stands for a launch.
 */
static void state_figures(struct recording *run, const struct optional *stated)
{
    struct metric_summary *latency = profile_state_mean_latency(run, stated[MEAN].value);
    if (!latency) {
        recording_doubt(run, NO_USABLE_MEAN);
        return;
    }
    latency->min = stated[LEAST];
    latency->max = stated[MOST];
    latency->p50 = stated[P50];
    latency->p90 = stated[P90];
    latency->p95 = stated[P95];
    latency->p99 = stated[P99];
    run->stated.inferences = profile_count(stated[COUNT].value);
    profile_state(run, &init_metric, stated[INIT].value);
    profile_state(run, &peak_memory_metric, stated[PEAK].value);
    if (stated[FIRST].value >= SHORTEST_FIRST_NS)
        profile_state(run, &first_inference_metric, stated[FIRST].value);
    if (stated[TOTAL].is_set && stated[COUNT].is_set &&
        fabs(stated[MEAN].value * stated[COUNT].value - stated[TOTAL].value) >
            stated[TOTAL].value / 20)
        recording_doubt(run, "the average inference time does not match the total time divided by "
                             "the number of requests");
    if (stated[WALL].is_set && stated[TOTAL].value > 1.2 * stated[WALL].value) {
        run->environment = json_pack("{s:s}", "pacing", "concurrent requests (-c)");
        recording_note(run, "onnxruntime_perf_test ran several requests at the same time (-c), so "
                            "they slowed each other");
    }
}

static bool finish_run(void *state)
{
    struct log *log = state;
    struct recording *run = log->base.run;
    const struct launch *launch = &log->launch;
    size_t counts = providers_finish(&log->session, run->delegation);
    if (counts > 1)
        recording_note(run,
                       "%s logged %zu different counts of nodes, as it does for each subgraph and "
                       "each optimisation pass; only the last count is judged, so if this log "
                       "covers several models, give each model its own log",
                       json_text(run->delegation, "delegate"), counts);
    bool has_times = launch->figures[MEAN].is_set || run->trace.inference_count > 0;
    if (launch->figures[MEAN].is_set)
        state_figures(run, launch->figures);

    tool_log_take_failure(&log->base, launch->is_benchmark && !has_times);
    set_text(&run->stated.workload.runtime, "onnxruntime");
    log->launch = (struct launch){0};
    return has_times || run->failure || json_object_size(run->delegation) > 0;
}

static void start_run_if(struct log *log, bool is_another)
{
    if (is_another)
        tool_log_next_run(&log->base);
}

static bool has_results(const struct log *log)
{
    return log->launch.figures_passed > 0 || log->base.run->trace.inference_count > 0;
}

/* Versions differ in the space after the colon, and in a "total" before it. */
static enum figure take_label(struct span *line)
{
    for (enum figure figure = 0; figure < NONE; figure++) {
        struct span rest = *line;
        if (span_take_through(&rest, figures[figure].label) &&
            (span_take(&rest, ":") || span_take(&rest, " total:"))) {
            *line = span_trim(rest);
            return figure;
        }
    }
    return NONE;
}

static void read_figure(struct log *log, enum figure figure, struct span text, bool is_ended,
                        struct error *error)
{
    double value;
    bool is_number = number_take(&text, &value, error) && value >= 0 && value < 0x1p52;
    text = span_trim(text);
    /* The peak is printed once more, with no unit. */
    if (figure == PEAK && text.length == 0 && (is_ended || log->launch.figures[PEAK].is_set))
        return;
    start_run_if(log, figure < log->launch.figures_passed ||
                          (figure < LEAST && log->base.run->trace.inference_count > 0));
    log->launch.figures_passed = figure + 1;
    log->launch.is_benchmark = true;
    if (is_number && span_is(text, figures[figure].unit))
        log->launch.figures[figure] = optional_of(round(value * figures[figure].scale));
    else
        recording_doubt(log->base.run, "the line '%s' is cut off, or holds no number in %s",
                        figures[figure].label, *figures[figure].unit ? figures[figure].unit : "it");
}

static double number_in(const struct pattern *match, size_t group, struct error *error)
{
    struct span digits = pattern_group(match, group);
    struct buffer cell = {0};
    for (struct span word; span_take_word(&digits, &word);)
        buffer_add(&cell, word.data, word.length);
    double value = 0;
    table_number(&(struct table){.separator = ','}, buffer_text(&cell), &value, error);
    buffer_release(&cell);
    return value;
}

static void read_row(struct log *log, const struct pattern *row, struct error *error)
{
    double position = number_in(row, 4, error);
    /* A spreadsheet's sums, and not a model of that name. */
    if (table_mentions(pattern_group(row, 1), "total") &&
        pattern_group(row, 1).length <= strlen("\"Total\"") &&
        position > (double)log->base.run->trace.inference_count)
        return;
    start_run_if(log, position == 0 && has_results(log));
    struct recording *run = log->base.run;
    if (position != (double)run->trace.inference_count)
        recording_doubt(run,
                        "the result file's row for inference %zu (counted from 0, in the last "
                        "column) is missing or damaged",
                        run->trace.inference_count);
    if (run->trace.inference_count == 0)
        vector_push(&run->trace.memory.by_inference)->high_bytes =
            (int64_t)number_in(row, 3, error);
    profile_add_time(run, number_in(row, 2, error) * NS_PER_S);
}

static void read_line(void *state, struct log_line logged, struct line line, struct error *error)
{
    struct log *log = state;
    struct wordings *wordings = &log->base.wordings;
    struct span text = span_trim(logged.message);
    const struct provider_line placement = providers_match(&log->session, wordings, text);
    enum figure figure = placement.match ? NONE : take_label(&text);
    const struct pattern *match;
    if (placement.match) {
        start_run_if(log, placement.starts_again || has_results(log) ||
                              (log->launch.pid != 0 && logged.pid != log->launch.pid));
        log->launch.pid = logged.pid;
        providers_apply(&log->session, placement, log->base.run->delegation);
    } else if (figure != NONE) {
        read_figure(log, figure, text, line.ended, error);
    } else if ((match = wording_find(wordings, row_wording, text))) {
        read_row(log, match, error);
    } else if ((match = wording_find(wordings, threads_wording, text))) {
        start_run_if(log, has_results(log) || log->launch.is_benchmark);
        log->launch.is_benchmark = true;
        log->base.run->stated.workload.threads = profile_count(group_number(match, 1));
    } else if ((match = wording_find(wordings, failure_wording, text))) {
        start_run_if(log, has_results(log));
        log->launch.is_benchmark = true;
        if (!log->base.run->failure)
            log->base.run->failure = span_copy(pattern_group(match, 0));
    } else if (log->base.run->trace.inference_count > 0 &&
               wording_find(wordings, damaged_row_wording, text)) {
        recording_doubt(log->base.run, "a row of the result file is cut off or damaged");
    }
    logged.is_runtimes =
        !logged.in_logcat || placement.match || span_contains(text, ":onnxruntime:");
    log_trouble_read(log->base.trouble, &logged, false);
}

static bool read_log(struct input *input, recording_list *runs, struct error *error)
{
    struct log log = {
        .base = {.tool = TOOL_ONNXRUNTIME, .read_line = read_line, .finish_run = finish_run}};
    return tool_log_read(&log.base, input, runs, error);
}

const struct profile_format onnxruntime_log_format = {
    .name = "onnxruntime_log", .recognise = recognise, .read = read_log, .may_start_late = true};
