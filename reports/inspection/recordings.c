#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "records/metric.h"
#include "reports/inspection/parts.h"

static const char *name_of(const json_t *inspection, const char *names, const json_t *row,
                           const char *id)
{
    return json_text(json_object_get(inspection, names), format_whole(json_number(row, id)).text);
}

/* A wrapper's time is shown once, with the part of it that the events inside do not explain. */
static void add_split(struct buffer *out, const json_t *operators)
{
    double calls = 0, delegated = 0, on_cpu = 0, unattributed_ns = 0;
    const json_t *row;
    size_t i;
    json_array_foreach (operators, i, row) {
        bool is_partition = json_text_is(row, "kind", "partition");
        calls += is_partition ? json_number(row, "calls") : 0;
        delegated += is_partition ? json_number(row, "time_share") : 0;
        on_cpu += json_text_is(row, "kind", "operator") ? json_number(row, "time_share") : 0;
        unattributed_ns += json_number(row, "unattributed_ns");
    }
    if (delegated > 0)
        inspection_add_row(out, "split", 0, "%s in %g delegate call%s, %s in operators on the CPU",
                           format_share(delegated).text, calls, plural_of(calls),
                           format_share(on_cpu).text);
    if (unattributed_ns > 0)
        inspection_add_row(out, "unattributed", 0,
                           "%s of the delegate calls is not covered by the delegate's own events",
                           format_duration(unattributed_ns).text);
    if (delegated + on_cpu > 0 && delegated + on_cpu < 0.95)
        inspection_add_row(out, "unattributed", unattributed_ns > 0,
                           "%s of an inference is spent outside all operators",
                           format_share(1 - delegated - on_cpu).text);
}

static void add_token_metrics(struct buffer *out, const json_t *metrics)
{
    static const struct metric *const shown[] = {&prefill_metric, &decode_metric,
                                                 &first_token_metric};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        const json_t *summary = json_object_get(metrics, shown[i]->key);
        if (summary)
            inspection_add_row(out, shown[i]->short_title, 0, "%s",
                               metric_format(shown[i], json_number(summary, "median")).text);
    }
}

static void add_metrics(struct buffer *out, const json_t *run)
{
    const json_t *latency = json_at(run, "metrics.latency_ns"),
                 *cycles = json_at(run, "metrics.latency_cycles"),
                 *first = json_at(run, "metrics.first_inference_ns"),
                 *start = json_at(run, "metrics.init_ns");
    if (json_number(latency, "unsettled_drift") < 0)
        inspection_add_row(out, "latency", 0, "no steady figure: it never settles, and falls to %s",
                           duration_at(latency, "min").text);
    else if (latency)
        inspection_add_row(out, "latency", 0, "%s (the %s)", duration_at(latency, "median").text,
                           json_flag(latency, "is_mean") ? "mean" : "median after warm-up");
    if (cycles)
        inspection_add_row(out, "latency", 0, "%.0f cycles (the median after warm-up)",
                           json_number(cycles, "median"));
    add_token_metrics(out, json_object_get(run, "metrics"));
    if (start)
        inspection_add_row(out, "start-up", 0, "%s", duration_at(start, "median").text);
    if (latency && json_number(first, "median") > 1.5 * json_number(latency, "median"))
        inspection_add_row(out, "first", 0, "%s for the first inference",
                           duration_at(first, "median").text);
    add_split(out, json_object_get(run, "operators"));
    inspection_add_slowest(out, json_object_get(run, "slowest_operators"),
                           json_has(run, "operators"));
}

static void add_memory(struct buffer *out, const json_t *trace, const char *key, const char *label)
{
    const json_t *row;
    size_t i;
    json_array_foreach (json_object_get(trace, key), i, row)
        inspection_add_row(out, label, i, "%8s  pid %.0f %s",
                           format_size(json_number(row, "bytes")).text, json_number(row, "pid"),
                           name_of(trace, "process_names", row, "pid"));
}

static void add_energy(struct buffer *out, const json_t *energy)
{
    enum { LISTED_RAILS = 5 };
    if (json_has(energy, "lack"))
        inspection_add_row(out, "energy", 0, "none: %s", json_text(energy, "lack"));
    const json_t *rails = json_object_get(energy, "rails");
    if (!rails)
        return;
    double total_mj = json_number(energy, "energy_mj");
    inspection_add_row(out, "energy", 0, "%s in %s (%.0f mW) on %zu power rail%s",
                       metric_format(&energy_metric, total_mj).text,
                       duration_at(energy, "duration_ns").text,
                       total_mj * NS_PER_S / json_number(energy, "duration_ns"),
                       json_array_size(rails), plural(json_array_size(rails)));
    for (size_t i = 0; i < MIN(json_array_size(rails), LISTED_RAILS); i++) {
        const json_t *rail = json_array_get(rails, i);
        inspection_add_row(out, "energy", 1, "%8s  %s %s",
                           metric_format(&energy_metric, json_number(rail, "energy_mj")).text,
                           json_text(rail, "subsystem"), json_text(rail, "name"));
    }
    if (json_has(energy, "per_inference_mj"))
        inspection_add_row(
            out, "energy", 1, "%s for an inference, with the pause after it",
            metric_format(&energy_metric, json_number(energy, "per_inference_mj")).text);
}

void inspection_add_trace(struct buffer *out, const json_t *trace)
{
    const json_t *row;
    size_t i;
    inspection_add_row(out, "holds", 0, "%s, %.0f context switches, %.0f slices on threads",
                       duration_at(trace, "duration_ns").text, json_number(trace, "sched_switches"),
                       json_number(json_object_get(trace, "thread_slices"), "count"));
    json_array_foreach (json_object_get(trace, "longest_slice_names"), i, row)
        inspection_add_row(out, "long slices", i, "%8s  %6.0f x %s",
                           duration_at(row, "total_ns").text, json_number(row, "count"),
                           json_text(row, "name"));
    json_array_foreach (json_object_get(trace, "busiest_threads"), i, row) {
        double waiting_ns = json_number(row, "runnable_ns") +
                            json_number(json_object_get(trace, "extra_runnable_ns"),
                                        format_whole(json_number(row, "tid")).text);
        inspection_add_row(out, "busy threads", i, "%8s running, %8s waiting  tid %.0f %s",
                           duration_at(row, "running_ns").text, format_duration(waiting_ns).text,
                           json_number(row, "tid"), name_of(trace, "thread_names", row, "tid"));
    }
    add_memory(out, trace, "peak_anon_rss", "peak memory");
    add_memory(out, trace, "peak_heap", "peak heap");
    add_energy(out, json_object_get(trace, "energy"));
    json_array_foreach (json_object_get(trace, "processes"), i, row)
        inspection_add_row(out, "inferences", i, "%.0f in pid %.0f %s",
                           json_number(row, "inferences"), json_number(row, "pid"),
                           json_text(row, "name"));
    if (json_array_size(json_object_get(trace, "processes")) == 0)
        inspection_add_row(out, "inferences", 0,
                           "none found; name your own section with --inference PATTERN");
    add_metrics(out, trace);
    const json_t *damage = json_object_get(trace, "damage");
    if (json_has(damage, "message"))
        inspection_add_row(out, "incomplete", 0, "%s", json_text(damage, "message"));
    if (json_has(damage, "remedy"))
        inspection_add_row(out, "next", 0, "%s", json_text(damage, "remedy"));
}

void inspection_add_run(struct buffer *out, const json_t *run, size_t number)
{
    const json_t *workload = json_object_get(run, "workload"),
                 *delegation = json_object_get(run, "delegation");
    const char *model = json_text(json_object_get(workload, "model"), "name");
    size_t threads = (size_t)json_number(workload, "threads");
    buffer_printf(out, "run %zu%s%s", number, *model ? ": " : "", model);
    if (threads > 0)
        buffer_printf(out, ", %zu thread%s", threads, plural(threads));
    buffer_add_char(out, '\n');
    if (json_has(delegation, "coverage"))
        inspection_add_row(out, "delegate", 0, "%s runs %s of the model",
                           json_text(delegation, "delegate"),
                           json_text_is(delegation, "coverage", "complete") ? "all"
                           : json_text_is(delegation, "coverage", "none")   ? "none"
                                                                            : "part");
    if (json_has(run, "failure"))
        inspection_add_row(out, "failed", 0, "%s", json_text(run, "failure"));
    add_metrics(out, run);
    const json_t *estimate = json_object_get(run, "estimate"),
                 *damage = json_object_get(run, "damage");
    if (estimate)
        inspection_add_estimate(out, json_number(estimate, "cycles"),
                                json_number(estimate, "time_ns"),
                                json_object_get(estimate, "layers"));
    if (json_has(run, "estimated_cycles"))
        inspection_add_estimate(out, json_number(run, "estimated_cycles"), 0, NULL);
    if (json_has(damage, "message"))
        inspection_add_row(out, "incomplete", 0, "%s", json_text(damage, "message"));
    else if (json_has(run, "doubt"))
        inspection_add_row(out, "incomplete", 0, "%s", json_text(run, "doubt"));
    inspection_add_lines(out, "note", json_object_get(run, "notes"));
}
