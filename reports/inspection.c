#include "reports/inspection.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

enum { LISTED_ROWS = 10, LISTED_STRETCHES = 60, LISTED_TYPES = 8 };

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

static struct figure size_at(const json_t *object, const char *key)
{
    return format_size(json_number(object, key));
}

static const char *name_of(const json_t *inspection, const char *names, const json_t *row,
                           const char *id)
{
    return json_text(json_object_get(inspection, names), format_whole(json_number(row, id)).text);
}

static void add_operator(struct buffer *out, const json_t *row, size_t index, bool are_instructions)
{
    struct buffer line = {0};
    if (json_has(row, "time_ns"))
        buffer_printf(&line, "%8s  ", duration_at(row, "time_ns").text);
    if (json_has(row, "cycles"))
        buffer_printf(&line, "%9.0f cycles  ", json_number(row, "cycles"));
    buffer_add_text(&line, json_text(row, "name"));
    if (json_has(row, "label"))
        buffer_printf(&line, " (%s)", json_text(row, "label"));
    else if (json_has(row, "node"))
        buffer_printf(&line, " (%s %.0f)",
                      !json_text_is(row, "kind", "kernel") ? "node"
                      : are_instructions                   ? "in node"
                                                           : "step",
                      json_number(row, "node"));
    if (json_has(row, "module"))
        buffer_printf(&line, "  in %s", json_text(row, "module"));
    if (json_has(row, "source"))
        buffer_printf(&line, "  at %s", json_text(row, "source"));
    add_row(out, "slowest", index, "%s", line.data);
    buffer_release(&line);
}

static void add_slowest(struct buffer *out, const json_t *rows, bool are_instructions)
{
    const json_t *row;
    size_t i;
    json_array_foreach (rows, i, row) {
        if (i < LISTED_ROWS)
            add_operator(out, row, i, are_instructions);
    }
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
        add_row(out, "split", 0, "%s in %g delegate call%s, %s in operators on the CPU",
                format_share(delegated).text, calls, calls == 1 ? "" : "s",
                format_share(on_cpu).text);
    if (unattributed_ns > 0)
        add_row(out, "unattributed", 0, "%s of the calls lies in none of the delegate's own events",
                format_duration(unattributed_ns).text);
}

static void add_figures(struct buffer *out, const json_t *run)
{
    const json_t *latency = json_at(run, "metrics.latency_ns"),
                 *cycles = json_at(run, "metrics.latency_cycles"),
                 *start = json_at(run, "metrics.init_ns");
    if (latency)
        add_row(out, "latency", 0, "%s (the %s)", duration_at(latency, "median").text,
                json_flag(latency, "is_mean") ? "mean" : "median after warm-up");
    if (cycles)
        add_row(out, "latency", 0, "%.0f cycles (the median after warm-up)",
                json_number(cycles, "median"));
    if (start)
        add_row(out, "start-up", 0, "%s", duration_at(start, "median").text);
    add_split(out, json_object_get(run, "operators"));
    add_slowest(out, json_object_get(run, "slowest_operators"), json_has(run, "operators"));
}

static void add_lines(struct buffer *out, const char *label, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        add_row(out, label, i, "%s", json_text_at(lines, i));
}

static void add_estimate(struct buffer *out, double cycles, double time_ns, const json_t *layers)
{
    add_row(out, "estimate", 0, "%.0f cycles on the NPU%s%s", cycles, time_ns > 0 ? ", or " : "",
            time_ns > 0 ? format_duration(time_ns).text : "");
    add_slowest(out, layers, false);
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
    const json_t *estimate = json_object_get(run, "estimate"),
                 *damage = json_object_get(run, "damage");
    if (estimate)
        add_estimate(out, json_number(estimate, "cycles"), json_number(estimate, "time_ns"),
                     json_object_get(estimate, "layers"));
    if (json_has(damage, "message"))
        add_row(out, "incomplete", 0, "%s", json_text(damage, "message"));
    add_lines(out, "note", json_object_get(run, "notes"));
}

static void add_tensors(struct buffer *out, const char *label, const json_t *tensors)
{
    const json_t *tensor, *size;
    size_t i, j;
    json_array_foreach (tensors, i, tensor) {
        if (i == LISTED_ROWS) {
            add_row(out, label, i, "and %zu more", json_array_size(tensors) - i);
            return;
        }
        struct buffer shape = {0};
        json_array_foreach (json_object_get(tensor, "shape"), j, size)
            buffer_printf(&shape, "%s%.0f", j ? "," : "", json_number_value(size));
        const char *name = json_text(tensor, "name");
        add_row(out, label, i, "%s[%s]%s%s", json_text(tensor, "type"), buffer_text(&shape),
                *name ? "  " : "", name);
        buffer_release(&shape);
    }
}

static void add_counts(struct buffer *line, json_t *counts)
{
    const char *name;
    json_t *count;
    size_t listed = 0;
    json_object_foreach (counts, name, count) {
        if (listed++ < LISTED_TYPES)
            buffer_printf(line, "%s%.0f %s", listed > 1 ? ", " : "", json_number_value(count),
                          name);
    }
    if (listed > LISTED_TYPES)
        buffer_printf(line, " and %zu other type%s", listed - LISTED_TYPES,
                      plural(listed - LISTED_TYPES));
}

static void describe_region(struct buffer *line, const json_t *region, double number)
{
    buffer_printf(line, "region %.0f: %s", number + 1, json_text(region, "backend"));
    if (json_has(region, "target"))
        buffer_printf(line, " for %s", json_text(region, "target"));
    if (json_has(region, "scratch_bytes"))
        buffer_printf(line, ", %s of scratch", size_at(region, "scratch_bytes").text);
    if (json_has(region, "estimated_cycles"))
        buffer_printf(line, ", %.0f cycles", json_number(region, "estimated_cycles"));
    if (json_has(region, "operators"))
        buffer_add_text(line, ", with ");
    add_counts(line, json_object_get(region, "operators"));
}

static void add_layout(struct buffer *out, const json_t *model)
{
    const json_t *regions = json_object_get(model, "delegates"),
                 *layout = json_object_get(model, "layout"),
                 *names = json_object_get(model, "subgraph_names"), *stretch;
    size_t i;
    json_array_foreach (layout, i, stretch) {
        if (i == LISTED_STRETCHES) {
            add_row(out, "layout", i, "and %zu more, listed by --json",
                    json_array_size(layout) - i);
            return;
        }
        struct buffer line = {0};
        if (json_array_size(names) > 1)
            buffer_printf(&line,
                          "%s: ", json_text_at(names, (size_t)json_number(stretch, "subgraph")));
        double number = json_number(stretch, "region");
        if (json_has(stretch, "region"))
            describe_region(&line, json_array_get(regions, (size_t)number), number);
        else
            buffer_add_text(&line, "  CPU: ");
        add_counts(&line, json_object_get(stretch, "operators"));
        add_row(out, "layout", i, "%s", line.data);
        buffer_release(&line);
    }
}

static void add_delegation(struct buffer *out, const json_t *model)
{
    size_t regions = json_array_size(json_object_get(model, "delegates"));
    if (json_has(model, "cortex_m_kernels"))
        add_row(out, "Cortex-M", 0, "%.0f of the operators are its kernels",
                json_number(model, "cortex_m_kernels"));
    if (regions > 0) {
        add_row(out, "delegates", 0, "%zu region%s", regions, plural(regions));
        add_layout(out, model);
    } else if (json_flag(model, "placed") && !json_has(model, "cortex_m_kernels")) {
        add_row(out, "delegates", 0, "none: nothing was delegated at export");
    }
}

static void add_model(struct buffer *out, const json_t *model)
{
    size_t count = (size_t)json_number(model, "operator_count"), i = 0;
    add_row(out, "holds", 0, "%zu operator%s in %s%s%s", count, plural(count),
            size_at(model, "size_bytes").text, json_flag(model, "quantized") ? ", quantized" : "",
            json_flag(model, "has_external_weights") ? ", with weights in another file" : "");
    if (json_number(model, "constant_count") > 0)
        add_row(out, "holds", 1, "%.0f without the constants",
                (double)count - json_number(model, "constant_count"));
    add_tensors(out, "inputs", json_object_get(model, "inputs"));
    add_tensors(out, "outputs", json_object_get(model, "outputs"));
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(model, "operators"), name, value)
        add_row(out, "operators", i++, "%4.0f %s%s", json_number_value(value), name,
                json_has(json_object_get(model, "custom_operators"), name) ? " (custom)" : "");
    add_delegation(out, model);
    if (json_has(model, "planned_memory_bytes"))
        add_row(out, "planned", 0, "%s of memory", size_at(model, "planned_memory_bytes").text);
    if (json_has(model, "scratch_bytes"))
        add_row(out, "planned", 1, "%s more as the NPU's scratch",
                size_at(model, "scratch_bytes").text);
    if (json_has(model, "estimated_cycles"))
        add_estimate(out, json_number(model, "estimated_cycles"),
                     json_number(model, "estimated_ns"), NULL);
    add_lines(out, "note", json_object_get(model, "warnings"));
}

static struct figure side_of(const json_t *change, const char *side,
                             struct figure (*format)(double))
{
    struct figure figure = {"none"};
    if (json_is_string(json_object_get(change, side)))
        snprintf(figure.text, sizeof figure.text, "%s", json_text(change, side));
    return json_is_number(json_object_get(change, side)) ? format(json_number(change, side))
                                                         : figure;
}

static void add_changed_totals(struct buffer *out, const char *label, json_t *totals,
                               struct figure (*format)(double))
{
    const char *name;
    json_t *change;
    size_t i = 0;
    json_object_foreach (totals, name, change)
        add_row(out, label, i++, "%7s -> %-7s %s", side_of(change, "old", format).text,
                side_of(change, "new", format).text, name);
}

static void add_changes(struct buffer *out, const json_t *comparison)
{
    static const struct {
        const char *key, *label;
        struct figure (*format)(double);
    } figures[] = {{"format", "format", format_whole},
                   {"version", "version", format_whole},
                   {"size_bytes", "size", format_size},
                   {"planned_memory_bytes", "planned", format_size},
                   {"scratch_bytes", "scratch", format_size},
                   {"estimated_cycles", "cycles", format_whole},
                   {"operator_count", "operators", format_whole},
                   {"regions", "regions", format_whole}};
    const json_t *changes = json_object_get(comparison, "changes"),
                 *new = json_object_get(comparison, "new");
    buffer_printf(out, "%s -> %s\n", json_text(json_object_get(comparison, "old"), "source"),
                  json_text(new, "source"));
    if (json_object_size(changes) == 0)
        buffer_add_text(out, "  nothing that was read differs; weights are not compared\n");
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const json_t *change = json_object_get(changes, figures[i].key);
        double old_value = json_number(change, "old"), new_value = json_number(change, "new");
        bool has_ratio = old_value > 0 && new_value > 0;
        if (change)
            add_row(out, figures[i].label, 0, "%s -> %s%s%s",
                    side_of(change, "old", figures[i].format).text,
                    side_of(change, "new", figures[i].format).text, has_ratio ? "  " : "",
                    has_ratio ? format_change(new_value / old_value - 1).text : "");
    }
    add_tensors(out, "old inputs", json_at(changes, "inputs.old"));
    add_tensors(out, "new inputs", json_at(changes, "inputs.new"));
    add_tensors(out, "old outputs", json_at(changes, "outputs.old"));
    add_tensors(out, "new outputs", json_at(changes, "outputs.new"));
    add_changed_totals(out, "backends", json_object_get(changes, "backends"), format_whole);
    add_changed_totals(out, "by type", json_object_get(changes, "operators"), format_whole);
    add_changed_totals(out, "in regions", json_object_get(changes, "delegated_operators"),
                       format_whole);
    bool in_cycles = json_text_is(new, "measured_in", "cycles");
    add_changed_totals(out, in_cycles ? "cycles" : "time", json_object_get(changes, "costs"),
                       in_cycles ? format_whole : format_duration);
    if (json_has(changes, "regions") && json_array_size(json_object_get(new, "delegates")) > 1)
        add_layout(out, new);
}

void inspection_render(struct buffer *out, const json_t *inspection)
{
    if (json_has(inspection, "changes"))
        add_changes(out, inspection);
    else
        buffer_printf(out, "%s: %s%s%s\n", json_text(inspection, "source"),
                      json_text(inspection, "format"), json_has(inspection, "version") ? " " : "",
                      json_text(inspection, "version"));
    if (json_has(inspection, "operator_count"))
        add_model(out, inspection);
    if (json_has(inspection, "sched_switches"))
        add_trace(out, inspection);
    const json_t *item;
    size_t i;
    json_array_foreach (json_object_get(inspection, "runs"), i, item)
        add_run(out, item, i + 1);
    if (json_has(inspection, "profile")) {
        buffer_add_char(out, '\n');
        inspection_render(out, json_object_get(inspection, "profile"));
    }
    json_array_foreach (json_object_get(inspection, "others"), i, item) {
        buffer_add_char(out, '\n');
        inspection_render(out, item);
    }
    if (json_has(inspection, "explorer"))
        buffer_printf(out, "\nview it with: %s\n", json_text(inspection, "explorer"));
}
