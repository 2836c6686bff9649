/* ONNX Runtime's log, and what onnxruntime_perf_test prints or adds to its result file. */
#include "analyzers/profiles/profile.h"

#include "analyzers/logs/providers.h"
#include "base/clock.h"
#include "base/log_trouble.h"
#include "base/number.h"
#include "base/pattern.h"

#include <stdlib.h>

/* The folder of the model, seconds, the peak of memory, the use of the CPU, and a count from 0. */
#define NEXT_CELL "(?:\\.0)?\"? *+[,;\\t] *+\"?"
/* A comma is part of a number only where it cannot be the separator. */
#define SECONDS "(\\d++(?:\\.\\d++|,\\d++(?=[;\\t\"]))?(?:[eE][-+]\\d++)?)"
#define BYTES "(\\d{6,15}|[1-9]\\d{0,2}(?:(?:[,. ]|\u00a0)\\d{3}){2,4}(?=[;\\t\"]))"
#define RESULT_ROW(count)                                                                         \
    "(?m)^(\"[^\"\\n]{0,200}+\"|[^,;\\t\\n]{0,200}+)" NEXT_CELL SECONDS NEXT_CELL BYTES NEXT_CELL \
    "\\d{1,5}" NEXT_CELL count "(?:\\.0)?[\",;\\t\\r ]*+$"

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
    recording_list *runs;
    struct launch launch;
    unsigned tools; /* whose lines it holds */
    struct providers *providers;
    struct log_trouble *trouble;
    struct pattern *row, *damaged_row, *threads, *failure;
};

static enum certainty recognise(struct span start)
{
    struct pattern *first_row = pattern_builtin(RESULT_ROW("0"));
    bool shows = pattern_find(first_row, start) || providers_show_in(start) ||
                 span_contains(start, figures[INIT].label) ||
                 span_contains(start, figures[MEAN].label) ||
                 span_contains(start, "Setting intra_op_num_threads to");
    pattern_free(first_row);
    return shows ? PROBABLY : CERTAINLY_NOT;
}

static struct recording *current_run(const struct log *log)
{
    return &log->runs->items[log->runs->count - 1];
}

/* Every version prints the mean, and only some flags the median, so the mean stands for a launch.
 */
static void state_figures(struct recording *run, const struct optional *stated)
{
    struct metric_summary *latency = profile_state_mean_latency(run, stated[MEAN].value);
    if (!latency) {
        recording_doubt(run, "the average inference time is not above zero, or is out of range");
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

static void finish_run(struct log *log)
{
    struct recording *run = current_run(log);
    const struct launch *launch = &log->launch;
    size_t counts = providers_finish(log->providers, run->delegation);
    if (counts > 1)
        recording_note(run,
                       "%s logged %zu different counts of nodes, as it does for each subgraph and "
                       "each optimisation pass; only the last count is judged, so if this log "
                       "covers several models, give each model its own log",
                       json_text(run->delegation, "delegate"), counts);
    bool has_times = launch->figures[MEAN].is_set || run->trace.inference_count > 0;
    if (launch->figures[MEAN].is_set)
        state_figures(run, launch->figures);

    const struct troubles found = log_trouble_so_far(log->trouble);
    if (!run->failure && *found.crash)
        run->failure = xprintf("the program crashed: %s", found.crash);
    else if (!run->failure && *found.failure)
        run->failure = xstrdup(found.failure);
    else if (!run->failure && launch->is_benchmark && !has_times)
        run->failure = xstrdup("the log ends before its timings");
    log_trouble_next_run(log->trouble);
    set_text(&run->stated.workload.runtime, "onnxruntime");
    if (!has_times && !run->failure && json_object_size(run->delegation) == 0)
        recording_release(&log->runs->items[--log->runs->count]);
    log->launch = (struct launch){0};
}

static void start_run_if(struct log *log, bool is_another)
{
    if (!is_another)
        return;
    finish_run(log);
    recordings_add(log->runs);
}

static bool has_results(const struct log *log)
{
    return log->launch.figures_passed > 0 || current_run(log)->trace.inference_count > 0;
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
                          (figure < LEAST && current_run(log)->trace.inference_count > 0));
    log->launch.figures_passed = figure + 1;
    log->launch.is_benchmark = true;
    if (is_number && span_is(text, figures[figure].unit))
        log->launch.figures[figure] = optional_of(round(value * figures[figure].scale));
    else
        recording_doubt(current_run(log), "the line '%s' is cut off, or holds no number in %s",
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

static void read_row(struct log *log, struct error *error)
{
    double position = number_in(log->row, 4, error);
    /* A spreadsheet's sums, and not a model of that name. */
    if (table_mentions(pattern_group(log->row, 1), "total") &&
        pattern_group(log->row, 1).length <= strlen("\"Total\"") &&
        position > (double)current_run(log)->trace.inference_count)
        return;
    start_run_if(log, position == 0 && has_results(log));
    struct recording *run = current_run(log);
    if (position != (double)run->trace.inference_count)
        recording_doubt(run, "some rows of the result file are missing");
    if (run->trace.inference_count == 0)
        vector_push(&run->trace.memory.by_inference)->high_bytes =
            (int64_t)number_in(log->row, 3, error);
    profile_add_time(run, number_in(log->row, 2, error) * NS_PER_S);
}

static void read_line(void *state, struct log_line line, bool is_ended, struct error *error)
{
    struct log *log = state;
    struct span text = span_trim(line.message);
    log->tools |= profile_tools_in(text);
    bool is_placement = providers_match(log->providers, text);
    enum figure figure = is_placement ? NONE : take_label(&text);
    if (is_placement) {
        start_run_if(log, providers_start_again(log->providers) || has_results(log) ||
                              (log->launch.pid != 0 && line.pid != log->launch.pid));
        log->launch.pid = line.pid;
        providers_apply(log->providers);
    } else if (figure != NONE) {
        read_figure(log, figure, text, is_ended, error);
    } else if (pattern_find(log->row, text)) {
        read_row(log, error);
    } else if (pattern_find(log->threads, text)) {
        start_run_if(log, has_results(log) || log->launch.is_benchmark);
        log->launch.is_benchmark = true;
        current_run(log)->stated.workload.threads =
            profile_count(number_in(log->threads, 1, error));
    } else if (pattern_find(log->failure, text)) {
        start_run_if(log, has_results(log));
        log->launch.is_benchmark = true;
        if (!current_run(log)->failure)
            current_run(log)->failure = xprintf("%.*s", SPAN_ARGS(pattern_group(log->failure, 0)));
    } else if (current_run(log)->trace.inference_count > 0 &&
               pattern_find(log->damaged_row, text)) {
        recording_doubt(current_run(log), "a row of the result file is cut off or damaged");
    }
    line.is_runtimes = !line.in_logcat || is_placement || span_contains(text, ":onnxruntime:");
    log_trouble_read(log->trouble, &line, false);
}

static bool read_log(struct input *input, recording_list *runs, struct error *error)
{
    struct log log = {
        .runs = runs,
        .providers = providers_new(),
        .trouble = log_trouble_new(),
        .row = pattern_builtin(RESULT_ROW("(\\d{1,9})")),
        .damaged_row = pattern_builtin("(?i)^(?!\"?total)[^,;\\t]*+(?!, [a-z])[,;\\t].*\\w"),
        .threads = pattern_builtin("Setting intra_op_num_threads to (\\d{1,4})\\b"),
        .failure = pattern_builtin("(?:^Run failed:|RunOneIteration caught exception|"
                                   "^Load model from .{1,400} failed:|"
                                   "^\\w+ is not supported in this build).{0,240}"),
    };
    size_t first = runs->count;
    recordings_add(runs);
    profile_read_lines(input, runs, read_line, &log, error);
    finish_run(&log);
    profile_note_tools(runs, first, log.tools & ~(unsigned)TOOL_ONNXRUNTIME);
    providers_free(log.providers);
    log_trouble_free(log.trouble);
    pattern_free(log.row);
    pattern_free(log.damaged_row);
    pattern_free(log.threads);
    pattern_free(log.failure);
    return !error->kind;
}

const struct profile_format onnxruntime_log_format = {
    .name = "onnxruntime_log", .recognise = recognise, .read = read_log, .may_start_late = true};
