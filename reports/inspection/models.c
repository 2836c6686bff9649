#include "base/memory.h"
#include "base/text.h"
#include "reports/inspection/parts.h"

enum { LISTED_STRETCHES = 60 };

static void add_tensors(struct buffer *out, const char *label, const json_t *tensors)
{
    const json_t *tensor, *size;
    size_t i, j;
    json_array_foreach (tensors, i, tensor) {
        if (i == LISTED_ROWS) {
            inspection_add_row(out, label, i, "and %zu more", json_array_size(tensors) - i);
            return;
        }
        struct buffer shape = {0};
        json_array_foreach (json_object_get(tensor, "shape"), j, size)
            buffer_printf(&shape, "%s%.0f", j ? "," : "", json_number_value(size));
        const char *name = json_text(tensor, "name");
        inspection_add_row(out, label, i, "%s[%s]%s%s", json_text(tensor, "type"),
                           buffer_text(&shape), *name ? "  " : "", name);
        buffer_release(&shape);
    }
}

static void add_operators(struct buffer *out, const json_t *model)
{
    json_t *types = json_array(), *value;
    const char *name;
    json_object_foreach (json_object_get(model, "operators"), name, value)
        json_array_append_new(types, json_pack("{s:s, s:O}", "name", name, "count", value));
    json_sort_descending(types, "count");
    size_t i;
    json_array_foreach (types, i, value) {
        name = json_text(value, "name");
        bool is_custom = json_has(json_object_get(model, "custom_operators"), name);
        inspection_add_row(out, "operators", i, "%4.0f %s%s", json_number(value, "count"), name,
                           is_custom ? " (custom)" : "");
    }
    json_decref(types);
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
    inspection_add_counts(line, json_object_get(region, "operators"), "type");
}

static void add_layout(struct buffer *out, const json_t *model)
{
    const json_t *regions = json_object_get(model, "delegates"),
                 *layout = json_object_get(model, "layout"),
                 *names = json_object_get(model, "subgraph_names"), *stretch;
    size_t i;
    json_array_foreach (layout, i, stretch) {
        if (i == LISTED_STRETCHES) {
            inspection_add_row(out, "layout", i, "and %zu more, listed by --json",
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
        inspection_add_counts(&line, json_object_get(stretch, "operators"), "type");
        inspection_add_row(out, "layout", i, "%s", line.data);
        buffer_release(&line);
    }
}

static void add_delegation(struct buffer *out, const json_t *model)
{
    size_t regions = json_array_size(json_object_get(model, "delegates"));
    if (json_has(model, "cortex_m_kernels"))
        inspection_add_row(out, "Cortex-M", 0, "%.0f of the operators use Cortex-M kernels",
                           json_number(model, "cortex_m_kernels"));
    if (regions > 0) {
        inspection_add_row(out, "delegates", 0, "%zu region%s", regions, plural(regions));
        add_layout(out, model);
    } else if (json_flag(model, "placed") && !json_has(model, "cortex_m_kernels")) {
        inspection_add_row(out, "delegates", 0, "none: nothing was delegated at export");
    }
}

void inspection_add_model(struct buffer *out, const json_t *model)
{
    size_t count = (size_t)json_number(model, "operator_count");
    inspection_add_row(
        out, "holds", 0, "%zu operator%s in %s%s%s", count, plural(count),
        size_at(model, "size_bytes").text, json_flag(model, "quantized") ? ", quantized" : "",
        json_flag(model, "has_external_weights") ? ", with weights in another file" : "");
    if (json_number(model, "constant_count") > 0)
        inspection_add_row(out, "holds", 1, "%.0f not counting those that only hold constants",
                           (double)count - json_number(model, "constant_count"));
    add_tensors(out, "inputs", json_object_get(model, "inputs"));
    add_tensors(out, "outputs", json_object_get(model, "outputs"));
    add_operators(out, model);
    add_delegation(out, model);
    if (json_has(model, "planned_memory_bytes"))
        inspection_add_row(out, "planned", 0, "%s of memory",
                           size_at(model, "planned_memory_bytes").text);
    if (json_has(model, "scratch_bytes"))
        inspection_add_row(out, "planned", 1, "%s more as the NPU's scratch",
                           size_at(model, "scratch_bytes").text);
    if (json_has(model, "estimated_cycles"))
        inspection_add_estimate(out, json_number(model, "estimated_cycles"),
                                json_number(model, "estimated_ns"), NULL);
    inspection_add_lines(out, "note", json_object_get(model, "warnings"));
}

static struct formatted side_of(const json_t *change, const char *side,
                                struct formatted (*format)(double))
{
    const json_t *value = json_object_get(change, side);
    return json_is_number(value)
               ? format(json_number_value(value))
               : format_text("%s", json_is_string(value) ? json_string_value(value) : "none");
}

static void add_changed_totals(struct buffer *out, const char *label, json_t *totals,
                               struct formatted (*format)(double))
{
    const char *name;
    json_t *change;
    size_t i = 0;
    json_object_foreach (totals, name, change)
        inspection_add_row(out, label, i++, "%7s -> %-7s %s", side_of(change, "old", format).text,
                           side_of(change, "new", format).text, name);
}

void inspection_add_changes(struct buffer *out, const json_t *comparison)
{
    static const struct {
        const char *key, *label;
        struct formatted (*format)(double);
    } properties[] = {{"format", "format", format_whole},
                      {"version", "version", format_whole},
                      {"size_bytes", "size", format_size},
                      {"architecture", "architecture", format_whole},
                      {"parameters", "parameters", inspection_format_parameters},
                      {"layers", "layers", format_whole},
                      {"context", "context", format_whole},
                      {"vocabulary", "vocabulary", format_whole},
                      {"quantisation", "weights", format_whole},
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
        buffer_add_text(
            out,
            "  the two models have the same structure; the weights' values were not compared\n");
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        const json_t *change = json_object_get(changes, properties[i].key);
        double old_value = json_number(change, "old"), new_value = json_number(change, "new");
        bool has_ratio = old_value > 0 && new_value > 0;
        if (change)
            inspection_add_row(out, properties[i].label, 0, "%s -> %s%s%s",
                               side_of(change, "old", properties[i].format).text,
                               side_of(change, "new", properties[i].format).text,
                               has_ratio ? "  " : "",
                               has_ratio ? format_change(new_value / old_value - 1).text : "");
    }
    if (json_object_size(changes) > 0 && json_has(new, "operator_count") &&
        !json_has(changes, "operator_count") && !json_has(changes, "operators"))
        inspection_add_row(out, "operators", 0, "%.0f, with the same number of each type",
                           json_number(new, "operator_count"));
    inspection_add_tensor_changes(out, changes);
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
