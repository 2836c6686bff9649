/*
 * One JSON document: {blobs [], cases {anchor: {view: its index in blobs, left_out: true}}}. It
 * holds only base64 and our own names, so nothing in it can end its script element.
 */
#include "base/packing.h"
#include "reports/html/page.h"
#include "reports/leading.h"

#include <stdlib.h>

struct store {
    json_t *blobs, *indexes; /* the second finds a blob by its text */
    size_t room;
};

static bool is_base64(const char *text)
{
    return *text &&
           !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=")];
}

/* All of a case's views go in, or none that would take more room. */
static void store_views(struct store *store, json_t *entry, const json_t *views, bool must)
{
    const char *name;
    json_t *view;
    size_t needed = 0;
    json_object_foreach ((json_t *)views, name, view) {
        const char *text = json_text(views, name);
        needed += json_has(store->indexes, text) ? 0 : strlen(text) + strlen(name) + sizeof "\"\",";
    }
    if (needed > store->room && !must) {
        json_set_flag(entry, "left_out", true);
        return;
    }
    store->room -= MIN(needed, store->room);
    json_object_foreach ((json_t *)views, name, view) {
        const char *text = json_text(views, name);
        if (!is_base64(text))
            continue;
        if (!json_has(store->indexes, text)) {
            json_set_whole(store->indexes, text, (double)json_array_size(store->blobs));
            json_array_append(store->blobs, view);
        }
        json_object_set(entry, name, json_object_get(store->indexes, text));
    }
}

static json_t *list_to_json(const struct record_type *type, const void *items, size_t count)
{
    json_t *array = count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, record_to_json(type, (const char *)items + i * type->size));
    return array;
}

static json_t *or_null(const struct record_type *type, const void *record)
{
    return record ? record_to_json(type, record) : NULL;
}

static json_t *plotted_of_metric(const struct case_result *judged, const struct metric *metric)
{
    const struct check *check = metric_check(judged, metric);
    return json_pack("{s:s,s:s,s:s,s:b,s:o*,s:o*,s:o*}", "title", metric->title, "unit",
                     metric_unit(metric), "better", direction_names[metric->better], "declared",
                     metric->is_declared, "compared",
                     or_null(&comparison_record, check ? check->evidence.comparison : NULL), "new",
                     or_null(&metric_summary_record, side_summary(&judged->side, metric)), "old",
                     or_null(&metric_summary_record, side_summary(judged->against, metric)));
}

/* The one that leads the case comes first. */
static json_t *plotted_of_metrics(const struct page_case *shown)
{
    json_t *array = json_array();
    metric_list leading = leading_metrics(shown->judged);
    for (size_t i = 0; i < leading.count; i++)
        json_array_insert_new(array, leading.items[i] == shown->lead ? 0 : i,
                              plotted_of_metric(shown->judged, leading.items[i]));
    free(leading.items);
    return array;
}

static json_t *plotted_of_side(const struct side_result *side)
{
    if (!side)
        return NULL;
    json_t *memory = json_array();
    for (size_t i = 0; i < side->plots.memory_bytes.count; i++)
        json_array_append_new(memory, json_real(side->plots.memory_bytes.items[i]));
    return json_pack(
        "{s:o,s:f,s:o*}", "memory_bytes", memory, "memory_span_ns", side->plots.memory_span_ns,
        "sustained",
        list_to_json(&sustained_point_record, side->sustained.items, side->sustained.count));
}

/* The difference in time that the operators' changes are parts of, or NULL. */
static json_t *explained_change(const struct case_result *judged)
{
    const struct metric *metric =
        side_is_language_model(&judged->side) ? &decode_metric : &latency_metric;
    struct optional change_ns =
        leading_change_ns(judged, check_comparison(metric_check(judged, metric)));
    return change_ns.is_set ? json_real(change_ns.value) : NULL;
}

static void pack_new(json_t *views, const char *name, json_t *value)
{
    packing_set(views, name, value);
    json_decref(value);
}

static json_t *small_views(const struct page_case *shown)
{
    const struct case_result *judged = shown->judged;
    const struct check *allocation = case_check(judged, "allocation_spike");
    bool blames_memory =
        allocation && (allocation->status == STATUS_FAIL || allocation->status == STATUS_WARN);
    json_t *views = json_object();
    pack_new(views, "plotted",
             json_pack("{s:o,s:o,s:o*,s:o*,s:o*,s:b}", "metrics", plotted_of_metrics(shown), "new",
                       plotted_of_side(&judged->side), "old", plotted_of_side(judged->against),
                       "conditions",
                       list_to_json(&conditions_record, judged->conditions.items,
                                    judged->conditions.count),
                       "change_ns", explained_change(judged), "blames_memory", blames_memory));
    return views;
}

static json_t *large_views(const struct page_case *shown)
{
    const struct case_result *judged = shown->judged;
    const json_t *new = judged->side.views, *old = judged->against ? judged->against->views : NULL;
    json_t *views =
        json_pack("{s:O*,s:O*,s:O*,s:O*}", "graph", json_object_get(new, "graph"), "costs",
                  json_object_get(new, "costs"), "timeline", json_object_get(new, "timeline"),
                  "old_timeline", json_object_get(old, "timeline"));
    pack_new(views, "changes",
             list_to_json(&operator_change_record, judged->operator_changes.items,
                          judged->operator_changes.count));
    const struct finding *fallback = finding_of(judged, "delegate_fallback");
    if (fallback->fallback)
        pack_new(views, "fallback", finding_to_json(fallback));
    return views;
}

void html_add_data(struct buffer *out, const struct report_page *page, size_t room)
{
    json_t *(*const kinds[])(const struct page_case *) = {small_views, large_views};
    json_t *document = json_object(), *cases = json_member_object(document, "cases");
    struct store store = {json_member_array(document, "blobs"), json_object(), room};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < MIN(page->cases.count, MOST_CASES_IN_FULL); i++) {
            json_t *views = kinds[kind](&page->cases.items[i]);
            store_views(&store, json_member_object(cases, page->cases.items[i].anchor), views,
                        i == 0);
            json_decref(views);
        }
    }
    char *text = json_dumps(document, JSON_COMPACT);
    buffer_printf(out, "<script type=\"application/json\" id=\"data\">%s</script>", text);
    free(text);
    json_decref(store.indexes);
    json_decref(document);
}
