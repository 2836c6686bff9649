#include "runner/config/overrides.h"

#include "base/buffer.h"
#include "runner/config/options.h"

#include <stdlib.h>

struct override {
    struct document *document;
    const struct node *place;
    struct node *value;
    struct error *error;
};

static struct node *assign(const struct override *override, const struct node *node,
                           struct span path);

/* An alias may share the node, and must not change with it. */
static struct node *copy_of(const struct override *override, const struct node *node)
{
    struct node *copy = document_add(override->document, node->kind, node);
    for (size_t i = 0; i < node->children.count; i++)
        *vector_push(&copy->children) = node->children.items[i];
    return copy;
}

/* Takes the item's name or position off the path. A name may hold dots. */
static bool take_selector(struct span *path, const struct node *item, size_t position)
{
    struct node **name = node_slot(item, "name");
    struct span by_name = *path, by_position = *path;
    int64_t number;
    if (span_take(path, "*."))
        return true;
    if (name && (*name)->text && span_take(&by_name, (*name)->text) && span_take(&by_name, "."))
        *path = by_name;
    else if (span_take_integer(&by_position, &number) && number == (int64_t)position &&
             span_take(&by_position, "."))
        *path = by_position;
    else
        return false;
    return true;
}

static struct node *assign_in_list(const struct override *override, const struct node *list,
                                   struct span path)
{
    struct node *copy = copy_of(override, list);
    bool found = false;
    for (size_t i = 0; i < copy->children.count; i++) {
        struct node **item = &copy->children.items[i];
        struct span rest = path;
        if (!take_selector(&rest, *item, i))
            continue;
        found = true;
        *item = assign(override, *item, rest);
        if (!*item)
            return NULL;
    }
    found = found || node_fail(override->place, override->error,
                               "'%.*s' picks nothing from the list; start it with a benchmark's "
                               "name or its position from 0",
                               SPAN_ARGS(path));
    return found ? copy : NULL;
}

static struct node *assign(const struct override *override, const struct node *node,
                           struct span path)
{
    struct span step;
    if (path.length > 0 && node && node->kind == NODE_LIST)
        return assign_in_list(override, node, path);
    if (!span_take_field(&path, '.', &step))
        return override->value;

    struct node *mapping = node && node->kind == NODE_MAPPING
                               ? copy_of(override, node)
                               : document_add(override->document, NODE_MAPPING, override->place);
    struct node *key = document_add(override->document, NODE_SCALAR, override->place);
    key->text = xstrndup(step.data, step.length);
    struct node **slot = node_slot(mapping, key->text);
    if (!slot) {
        *vector_push(&mapping->children) = key;
        slot = vector_push(&mapping->children);
    }
    *slot = assign(override, *slot, path);
    return *slot ? mapping : NULL;
}

static char *full_path(struct span key)
{
    struct span rest = key, first = {0};
    span_take_field(&rest, '.', &first);
    char *name = xstrndup(first.data, first.length);
    bool for_benchmarks =
        !option_find(config_root.fields, name) && option_find(benchmark_options, name);
    free(name);
    return xprintf("%s%.*s", for_benchmarks ? "benchmarks.*." : "", SPAN_ARGS(key));
}

static size_t count_steps(struct span key)
{
    size_t count = 0;
    for (struct span step; span_take_field(&key, '.', &step);)
        count++;
    return count;
}

struct node *override_apply(struct document *document, struct node *root, const char *assignment,
                            struct error *error)
{
    struct span value = span_of(assignment), key = {0};
    span_take_field(&value, '=', &key);
    key = span_trim(key);
    struct node *place = document_add(document, NODE_SCALAR, &(struct node){0});
    place->source = place->text = xprintf("--set %.*s", SPAN_ARGS(key));
    if (!strchr(assignment, '=') || key.length == 0 || count_steps(key) > DOCUMENT_MOST_DEPTH) {
        (void)node_fail(place, error,
                        "expected key=value, such as gates.latency.max_regression=5%%");
        return NULL;
    }

    size_t first_new = document->nodes.count;
    struct override override = {document, place,
                                document_parse(document, value, place->source, error), error};
    if (!override.value)
        return NULL;
    for (size_t i = first_new; i < document->nodes.count; i++)
        document->nodes.items[i]->line = 0;

    char *path = full_path(key);
    root = assign(&override, root, span_of(path));
    free(path);
    return root;
}
