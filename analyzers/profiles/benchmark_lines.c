#include "analyzers/profiles/benchmark_lines.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"

#include <stdlib.h>

/* With any separators, so that number_check_all() sees the whole of it. */
#define NUMBER "([0-9](?:[0-9.]|(?:[,'_]|\u2019|\u00a0|\u2009|\u202f)[0-9])*(?:e[-+]?[0-9]+)?)"

typedef void line_handler(const struct pattern *match, struct recording *run);

static line_handler on_graph, on_threads, on_delegate, on_file_size, on_statistics, on_average,
    on_first, on_result_in_ms, on_first_in_ms, on_init_in_ms, on_footprint, on_unreadable_result,
    on_delay, on_frequency;

static const struct {
    const char *source;
    enum line_place place;
    line_handler *handle;
} rules[] = {
    {"STARTING!\\s*$", LINE_STARTS_RUN, NULL},
    {"(?|\\bGraph: \\[(.+)\\]|Loaded model (.+))", LINE_BEFORE_RESULT, on_graph},
    {"Log parameter values verbosely: |(?:Min n|N)um runs: \\[", LINE_OPENS_SETTINGS, NULL},
    {"Inter-run delay \\(seconds\\): \\[" NUMBER, LINE_BEFORE_RESULT, on_delay},
    {"Number of prorated runs per second: \\[" NUMBER, LINE_BEFORE_RESULT, on_frequency},
    {"Num threads: \\[(\\d+)\\]", LINE_BEFORE_RESULT, on_threads},
    {"(?i)\\bUse (gpu|nnapi|hexagon|[xy]nnpack|coreml) ?: \\[1\\]", LINE_BEFORE_RESULT,
     on_delegate},
    {"input model file size \\(MB\\): " NUMBER, LINE_BEFORE_RESULT, on_file_size},
    {"(?|Initialized session in |Model initialization: +)" NUMBER " ?ms", LINE_ANYWHERE,
     on_init_in_ms},
    {"Running benchmark for ", LINE_BEFORE_RESULT, NULL},
    {"(?<!: )\\b(count=\\d+ (?:first|curr)=.*)", LINE_BEFORE_RESULT, on_statistics},
    {"Inference timings in us: Init: " NUMBER ", First inference: " NUMBER
     ".*Inference \\(avg\\): " NUMBER,
     LINE_RESULT, on_first},
    {"Average inference timings in us:(?=.*Init: " NUMBER ")(?| " NUMBER
     "|.*(?:Inference|no stats): " NUMBER ")",
     LINE_RESULT, on_average},
    {"Warmup \\(first\\): +" NUMBER " ms", LINE_ANYWHERE, on_first_in_ms},
    {"Inference \\(avg\\): +" NUMBER " ms \\((\\d+) runs\\)", LINE_RESULT_IN_BLOCK,
     on_result_in_ms},
    {"(?|emory footprint .*overall=|via periodic monitoring: |(?:Overall footprint|Peak memory): "
     "+)" NUMBER,
     LINE_ANYWHERE, on_footprint},
    {"(?:Inference timings in us|Average inference timings in us|Inference \\(avg\\)): ",
     LINE_RESULT, on_unreadable_result},
};

struct benchmark_line benchmark_line_match(struct wordings *wordings, struct span text)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct pattern *match = wording_find(wordings, rules[i].source, text);
        if (match)
            return (struct benchmark_line){rules[i].place, i, match};
    }
    return (struct benchmark_line){.place = LINE_UNKNOWN};
}

bool benchmark_line_apply(struct benchmark_line line, struct recording *run, struct error *error)
{
    line_handler *handle = rules[line.rule].handle;
    if (handle)
        handle(line.match, run);
    for (size_t group = 1; handle != on_graph && group <= pattern_group_count(line.match); group++)
        number_check_all(pattern_group(line.match, group), error);
    return !error->kind;
}

static void on_graph(const struct pattern *match, struct recording *run)
{
    char *copy = span_copy(span_trim(pattern_group(match, 1)));
    set_text(&run->stated.workload.model.name, path_name(copy));
    free(copy);
}

static void on_threads(const struct pattern *match, struct recording *run)
{
    run->stated.workload.threads = profile_count(group_number(match, 1));
}

/* A processor that idles between inferences slows down, so a pace changes their times. */
static void set_pace(const struct pattern *match, struct recording *run, const char *key)
{
    if (!(group_number(match, 1) > 0))
        return;
    if (!run->environment)
        run->environment = json_object();
    json_set_format(run->environment, "pacing", "%s=%g", key, group_number(match, 1));
}

static void on_delay(const struct pattern *match, struct recording *run)
{
    set_pace(match, run, "--run_delay");
}

static void on_frequency(const struct pattern *match, struct recording *run)
{
    set_pace(match, run, "--run_frequency");
}

/* XNNPACK takes only what another delegate leaves. */
static void on_delegate(const struct pattern *match, struct recording *run)
{
    char **delegate = &run->stated.workload.delegate;
    if (!*delegate || same_text(*delegate, "xnnpack"))
        set_text(delegate, delegate_family(pattern_group(match, 1)));
}

static void on_file_size(const struct pattern *match, struct recording *run)
{
    run->stated.workload.model.size_bytes = optional_of(round(group_number(match, 1) * 1e6));
}

static void on_init_in_ms(const struct pattern *match, struct recording *run)
{
    profile_state(run, &init_metric, group_number(match, 1) * NS_PER_MS);
}

static double statistic_ns(struct span text, const char *key)
{
    double value = 0;
    return span_take_through(&text, key) && span_take_real(&text, &value) ? value * NS_PER_US : 0;
}

static struct optional stated_statistic_ns(struct span text, const char *key)
{
    double value = statistic_ns(text, key);
    return optional_of(value > 0 ? round(value) : NAN);
}

void benchmark_read_statistics(struct span text, struct recording *run)
{
    double mean_ns = statistic_ns(text, " avg="), median_ns = statistic_ns(text, " median=");
    bool is_one_run = !span_contains(text, " avg=");
    if (!(statistic_ns(text, is_one_run ? " curr=" : " avg=") > 0) ||
        (span_contains(text, " median=") && !(median_ns > 0)))
        recording_doubt(run, "a line of statistics ('count=... avg=...') is cut off, or gives a "
                             "time that is not above zero");
    side_drop_summary(&run->stated, &latency_metric);
    struct metric_summary *latency =
        profile_state_mean_latency(run, mean_ns > 0 ? mean_ns : statistic_ns(text, " curr="));
    if (!latency)
        return;
    run->stated.inferences = profile_count(statistic_ns(text, "count=") / NS_PER_US);
    latency->min = stated_statistic_ns(text, " min=");
    latency->max = stated_statistic_ns(text, " max=");
    latency->p95 = stated_statistic_ns(text, " p95=");
    profile_state_median_latency(run, median_ns);
}

/* The line is printed for the warm-up and then for the measured runs, whose values replace it. */
static void on_statistics(const struct pattern *match, struct recording *run)
{
    struct span text = pattern_group(match, 1);
    if (!side_summary(&run->stated, &first_inference_metric))
        profile_state(run, &first_inference_metric,
                      statistic_ns(text, span_contains(text, " first=") ? " first=" : " curr="));
    json_set_whole(run->details, "loops", json_number(run->details, "loops") + 1);
    benchmark_read_statistics(text, run);
}

static void state_average(struct recording *run, double mean_ns)
{
    const struct metric_summary *latency = side_summary(&run->stated, &latency_metric);
    /* The statistics stated the same mean, but for the rounding to a hundredth of a millisecond. */
    double stated_ns = latency ? optional_or(latency->mean, mean_ns) : mean_ns;
    if (!(mean_ns > 0 && mean_ns < 0x1p62))
        recording_doubt(run, NO_USABLE_MEAN);
    else if (mean_ns < stated_ns / 2 - 10 * NS_PER_US && json_number(run->details, "loops") > 1)
        recording_doubt(run, "the 'Inference timings' line seems cut off, since its average is far "
                             "below that of the statistics above it");
    if (!latency || latency->is_mean)
        profile_state_mean_latency(run, mean_ns);
}

static void on_first(const struct pattern *match, struct recording *run)
{
    profile_state(run, &init_metric, group_number(match, 1) * NS_PER_US);
    profile_state(run, &first_inference_metric, group_number(match, 2) * NS_PER_US);
    state_average(run, group_number(match, 3) * NS_PER_US);
}

static void on_average(const struct pattern *match, struct recording *run)
{
    profile_state(run, &init_metric, group_number(match, 1) * NS_PER_US);
    state_average(run, group_number(match, 2) * NS_PER_US);
}

static void on_first_in_ms(const struct pattern *match, struct recording *run)
{
    profile_state(run, &first_inference_metric, group_number(match, 1) * NS_PER_MS);
}

static void on_result_in_ms(const struct pattern *match, struct recording *run)
{
    run->stated.inferences = profile_count(group_number(match, 2));
    state_average(run, group_number(match, 1) * NS_PER_MS);
}

/* The tool's "MB" are MiB. A peak from monitoring comes later, and replaces the delta. */
static void on_footprint(const struct pattern *match, struct recording *run)
{
    profile_state(run, &peak_memory_metric, group_number(match, 1) * (double)MIB);
}

static void on_unreadable_result(const struct pattern *match, struct recording *run)
{
    (void)match;
    recording_doubt(run,
                    "the 'Inference timings' line is cut off, or has a time that is not a number");
}
