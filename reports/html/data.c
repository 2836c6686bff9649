/*
 * One JSON document: {blobs [], cases {anchor: {view: its index in blobs, left_out: true}}}. It
 * holds only base64 and our own names, so nothing in it can end its script element.
 */
#include "base/packing.h"
#include "reports/html/page.h"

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

static json_t *plotted_of_side(const json_t *side)
{
    return json_pack("{s:O*,s:O*,s:O*}", "plots", json_object_get(side, "plots"), "latency",
                     json_at(side, "metrics.latency_ns"), "sustained",
                     json_object_get(side, "sustained"));
}

static json_t *small_views(const json_t *result_case)
{
    json_t *views = json_object(), *plotted = json_object();
    json_object_set_new(plotted, "new", plotted_of_side(result_case));
    if (json_has(result_case, "against"))
        json_object_set_new(plotted, "old",
                            plotted_of_side(json_object_get(result_case, "against")));
    json_copy_member(plotted, result_case, "conditions");
    json_object_set(plotted, "latency", evidence_of(result_case, "latency"));
    const json_t *allocation = check_named(result_case, "allocation_spike");
    json_set_flag(plotted, "blames_memory",
                  json_text_is(allocation, "status", "fail") ||
                      json_text_is(allocation, "status", "warn"));
    packing_set(views, "plotted", plotted);
    json_decref(plotted);
    return views;
}

static json_t *large_views(const json_t *result_case)
{
    const json_t *own = json_object_get(result_case, "views");
    json_t *views =
        json_pack("{s:O*,s:O*,s:O*,s:O*}", "graph", json_object_get(own, "graph"), "costs",
                  json_object_get(own, "costs"), "timeline", json_object_get(own, "timeline"),
                  "old_timeline", json_at(result_case, "against.views.timeline"));
    packing_set(views, "changes", json_object_get(result_case, "operator_changes"));
    packing_set(views, "fallback", evidence_of(result_case, "delegate_fallback"));
    return views;
}

void html_add_data(struct buffer *out, const struct report_page *page, size_t room)
{
    json_t *(*const kinds[])(const json_t *) = {small_views, large_views};
    json_t *document = json_object(), *cases = json_member_object(document, "cases");
    struct store store = {json_member_array(document, "blobs"), json_object(), room};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < MIN(page->cases.count, MOST_CASES_IN_FULL); i++) {
            json_t *views = kinds[kind](page->cases.items[i].json);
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
