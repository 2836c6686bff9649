#include "reports/inspection/inspection.h"

#include "reports/inspection/parts.h"

void inspection_render(struct buffer *out, const json_t *inspection)
{
    if (json_has(inspection, "changes"))
        inspection_add_changes(out, inspection);
    else
        buffer_printf(out, "%s: %s%s%s\n", json_text(inspection, "source"),
                      json_text(inspection, "format"), json_has(inspection, "version") ? " " : "",
                      json_text(inspection, "version"));
    if (json_has(inspection, "operator_count"))
        inspection_add_model(out, inspection);
    if (json_has(inspection, "tensors"))
        inspection_add_tensors(out, inspection);
    if (json_has(inspection, "sched_switches"))
        inspection_add_trace(out, inspection);
    const json_t *item;
    size_t i;
    json_array_foreach (json_object_get(inspection, "runs"), i, item)
        inspection_add_run(out, item, i + 1);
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
