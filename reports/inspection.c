#include "reports/inspection.h"

#include "base/text.h"
#include "base/units.h"

static void add_row(struct buffer *out, const char *label, size_t index, const char *format, ...)
    PRINTF_LIKE(4);

/* Only the first of several rows carries the label. */
static void add_row(struct buffer *out, const char *label, size_t index, const char *format, ...)
{
    buffer_printf(out, "  %-12s ", index == 0 ? label : "");
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(out, format, arguments);
    va_end(arguments);
    buffer_add_char(out, '\n');
}

static struct figure duration_at(const json_t *object, const char *key)
{
    return format_duration(json_number(object, key));
}

static const char *name_of(const json_t *inspection, const char *names, const json_t *row,
                           const char *id)
{
    return json_text(json_object_get(inspection, names), format_whole(json_number(row, id)).text);
}

static void add_figures(struct buffer *out, const json_t *run)
{
    const json_t *latency = json_at(run, "metrics.latency_ns"),
                 *start = json_at(run, "metrics.init_ns"), *row;
    size_t i;
    if (latency)
        add_row(out, "latency", 0, "%s (the %s)", duration_at(latency, "median").text,
                json_flag(latency, "is_mean") ? "mean" : "median after warm-up");
    if (start)
        add_row(out, "start-up", 0, "%s", duration_at(start, "median").text);
    json_array_foreach (json_object_get(run, "slowest_operators"), i, row) {
        char cycles[sizeof(struct figure) + sizeof " cycles  "] = "";
        if (json_has(row, "cycles"))
            snprintf(cycles, sizeof cycles, "%9s cycles  ",
                     format_whole(json_number(row, "cycles")).text);
        char node[sizeof(struct figure) + sizeof " (node )"] = "";
        if (json_has(row, "node"))
            snprintf(node, sizeof node, " (%s %s)",
                     json_text_is(row, "kind", "kernel") ? "step" : "node",
                     format_whole(json_number(row, "node")).text);
        add_row(out, "slowest", i, "%8s  %s%s%s", duration_at(row, "time_ns").text, cycles,
                json_text(row, "name"), node);
    }
}

static void add_memory(struct buffer *out, const json_t *trace, const char *key, const char *label)
{
    const json_t *row;
    size_t i;
    json_array_foreach (json_object_get(trace, key), i, row)
        add_row(out, label, i, "%8s  pid %.0f %s", format_size(json_number(row, "bytes")).text,
                json_number(row, "pid"), name_of(trace, "process_names", row, "pid"));
}

static void add_trace(struct buffer *out, const json_t *trace)
{
    const json_t *row;
    size_t i;
    add_row(out, "holds", 0, "%s, %.0f context switches, %.0f slices on threads",
            duration_at(trace, "duration_ns").text, json_number(trace, "sched_switches"),
            json_number(json_object_get(trace, "thread_slices"), "count"));
    json_array_foreach (json_object_get(trace, "longest_slice_names"), i, row)
        add_row(out, "longest", i, "%8s  %6.0f x %s", duration_at(row, "total_ns").text,
                json_number(row, "count"), json_text(row, "name"));
    json_array_foreach (json_object_get(trace, "busiest_threads"), i, row) {
        double waiting_ns = json_number(row, "runnable_ns") +
                            json_number(json_object_get(trace, "extra_runnable_ns"),
                                        format_whole(json_number(row, "tid")).text);
        add_row(out, "busiest", i, "%8s running, %8s waiting  tid %.0f %s",
                duration_at(row, "running_ns").text, format_duration(waiting_ns).text,
                json_number(row, "tid"), name_of(trace, "thread_names", row, "tid"));
    }
    add_memory(out, trace, "peak_anon_rss", "peak memory");
    add_memory(out, trace, "peak_heap", "peak heap");
    json_array_foreach (json_object_get(trace, "processes"), i, row)
        add_row(out, "inferences", i, "%.0f in pid %.0f %s", json_number(row, "inferences"),
                json_number(row, "pid"), json_text(row, "name"));
    if (json_array_size(json_object_get(trace, "processes")) == 0)
        add_row(out, "inferences", 0, "none found; name your own section with --inference PATTERN");
    add_figures(out, trace);
    const json_t *damage = json_object_get(trace, "damage");
    if (json_has(damage, "message"))
        add_row(out, "incomplete", 0, "%s", json_text(damage, "message"));
    if (json_has(damage, "remedy"))
        add_row(out, "next", 0, "%s", json_text(damage, "remedy"));
}

static void add_run(struct buffer *out, const json_t *run, size_t number)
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
        add_row(out, "delegate", 0, "%s runs %s of the model", json_text(delegation, "delegate"),
                json_text_is(delegation, "coverage", "complete") ? "all"
                : json_text_is(delegation, "coverage", "none")   ? "none"
                                                                 : "part");
    if (json_has(run, "failure"))
        add_row(out, "failed", 0, "%s", json_text(run, "failure"));
    add_figures(out, run);
}

static void add_tensors(struct buffer *out, const json_t *model, const char *key)
{
    const json_t *tensor, *size;
    size_t i, j;
    json_array_foreach (json_object_get(model, key), i, tensor) {
        struct buffer shape = {0};
        json_array_foreach (json_object_get(tensor, "shape"), j, size)
            buffer_printf(&shape, "%s%.0f", j ? "," : "", json_number_value(size));
        add_row(out, key, i, "%s[%s]  %s", json_text(tensor, "type"), buffer_text(&shape),
                json_text(tensor, "name"));
        buffer_release(&shape);
    }
}

static void add_model(struct buffer *out, const json_t *model)
{
    add_row(out, "holds", 0, "%.0f operators in %s", json_number(model, "operator_count"),
            format_size(json_number(model, "size_bytes")).text);
    add_tensors(out, model, "inputs");
    add_tensors(out, model, "outputs");
    const char *name;
    json_t *value;
    size_t i = 0;
    json_object_foreach (json_object_get(model, "operators"), name, value)
        add_row(out, "operators", i++, "%4.0f %s", json_number_value(value), name);
    json_array_foreach (json_object_get(model, "delegates"), i, value)
        add_row(out, "delegates", i, "%s", json_text(value, "backend"));
}

void inspection_render(struct buffer *out, const json_t *inspection)
{
    buffer_printf(out, "%s: %s\n", json_text(inspection, "source"),
                  json_text(inspection, "format"));
    if (json_has(inspection, "operator_count"))
        add_model(out, inspection);
    if (json_has(inspection, "sched_switches"))
        add_trace(out, inspection);
    const json_t *item;
    size_t i;
    json_array_foreach (json_object_get(inspection, "runs"), i, item)
        add_run(out, item, i + 1);
    json_array_foreach (json_object_get(inspection, "others"), i, item) {
        buffer_add_char(out, '\n');
        inspection_render(out, item);
    }
}
