#include "runner/config/overrides.h"

#include "base/secrets.h"
#include "base/text.h"
#include "records/metric.h"
#include "runner/config/options.h"

#include <stdlib.h>

struct override {
    struct document *document;
    const struct node *place;
    struct node *value;
    struct error *error;
};

static struct node *assign(const struct override *override, struct node *node,
                           const struct option *option, struct span path);

/* An alias may share the node, and must not change with it. */
static struct node *copy_of(const struct override *override, const struct node *node)
{
    struct node *copy = document_add(override->document, node->kind, node);
    copy->own_count = node->own_count;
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

static void add_key(const struct override *override, struct node *mapping, const char *text,
                    struct node *value)
{
    struct node *key = document_add(override->document, NODE_SCALAR, override->place);
    key->text = xstrdup(text);
    *vector_push(&mapping->children) = key;
    *vector_push(&mapping->children) = value;
}

static struct node *as_mapping(const struct override *override, struct node *node)
{
    return node && node->kind == NODE_MAPPING
               ? copy_of(override, node)
               : document_add(override->document, NODE_MAPPING, override->place);
}

/* A name may hold dots, as input.1 and session.intra_op.allow_spinning do. */
static size_t name_length(const struct option *named, const char *path)
{
    const char *last = strrchr(path, '.');
    if (named->type != OPTION_SECTION)
        return strlen(path);
    return last && named->fields && option_find(named->fields, last + 1) ? (size_t)(last - path)
                                                                         : strcspn(path, ".");
}

/* Takes a key, or one of the names of `named`, off the path. Adds it to the mapping if need be. */
static struct node **take_slot(const struct override *override, struct node *mapping,
                               struct span *path, const struct option *named)
{
    size_t length = named ? name_length(named, path->data) : strcspn(path->data, ".");
    char *key = xstrndup(path->data, length);
    span_skip(path, MIN(length + 1, path->length));
    struct node **slot = named ? node_exact_slot(mapping, key) : node_slot(mapping, key);
    if (!slot) {
        add_key(override, mapping, key, NULL);
        slot = &mapping->children.items[mapping->children.count - 1];
    }
    free(key);
    return slot;
}

static struct node *assign_in_section(const struct override *override, struct node *node,
                                      const struct option *section, struct span path)
{
    if (path.length == 0)
        return override->value;
    struct node *mapping = as_mapping(override, node);
    if (node && node->kind == NODE_SCALAR && !node->is_null && (section->flags & OPTION_SHORTHAND))
        add_key(override, mapping, section->fields->key, node);

    struct node **slot = take_slot(override, mapping, &path, NULL);
    const struct node *key = slot[-1];
    const struct option *fields = option_fields(section);
    const struct option *field = fields ? option_find(fields, key->text) : NULL;
    /* An unknown key is reported later, with those of the file. */
    *slot = assign(override, *slot, field ? field : &(struct option){0}, path);
    return *slot ? mapping : NULL;
}

static struct node *assign_in_list(const struct override *override, struct node *node,
                                   const struct option *option, struct span path)
{
    struct node *list = node->kind == NODE_LIST ? copy_of(override, node)
                                                : document_add(override->document, NODE_LIST, node);
    if (node->kind != NODE_LIST)
        *vector_push(&list->children) = node;
    bool found = false;
    for (size_t i = 0; i < list->children.count; i++) {
        struct node **item = &list->children.items[i];
        struct span rest = path;
        if (!take_selector(&rest, *item, i))
            continue;
        found = true;
        *item = assign_in_section(override, *item, option, rest);
        if (!*item)
            return NULL;
    }
    found = found || node_fail(override->place, override->error,
                               "'%.*s' matches no entry of the list; start it with a benchmark's "
                               "name or its position from 0, as in benchmarks.NAME.threads=4",
                               SPAN_ARGS(path));
    return found ? list : NULL;
}

static struct node *assign(const struct override *override, struct node *node,
                           const struct option *option, struct span path)
{
    if (path.length == 0)
        return override->value;
    if (node && (node->kind == NODE_LIST || (option->flags & OPTION_LIST)))
        return assign_in_list(override, node, option, path);
    if (!(option->flags & OPTION_NAMED))
        return assign_in_section(override, node, option, path);

    struct node *mapping = as_mapping(override, node);
    struct node **slot = take_slot(override, mapping, &path, option);
    *slot = assign_in_section(override, *slot, option, path);
    return *slot ? mapping : NULL;
}

static size_t distance_to_keys(const char *name, const struct option *fields)
{
    struct nearest_word nearest = {.typed = name};
    for (const struct option *field = fields; field->key; field++)
        nearest_word_offer(&nearest, field->key);
    return nearest.distance;
}

/* A misspelt key goes where its nearest is, so that the message suggests that one. */
static const char *section_of(const char *name)
{
    size_t to_root = distance_to_keys(name, config_root.fields),
           to_benchmark = distance_to_keys(name, benchmark_options);
    if (MIN(to_root, to_benchmark) > 0 && metric_named(name, NULL))
        return "gates.";
    if (distance_to_keys(name, sampling_options) < MIN(to_root, to_benchmark))
        return "sampling.";
    return to_benchmark < to_root ? "benchmarks.*." : "";
}

static char *full_path(struct span key)
{
    struct span rest = key, first = {0};
    span_take_field(&rest, '.', &first);
    char *name = span_copy(first), *path = xprintf("%s%.*s", section_of(name), SPAN_ARGS(key));
    free(name);
    return path;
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

    if (span_starts_with(key, "x-") || span_starts_with(key, ".")) {
        (void)node_fail(place, error,
                        "--set cannot change a YAML anchor; set the key where it is used, as in "
                        "benchmarks.NAME.threads=4");
        return NULL;
    }
    char *name = span_copy(key);
    secrets_add(name, value.data);
    free(name);

    size_t first_new = document->nodes.count;
    struct override override = {document, place,
                                document_parse(document, value, place->source, error), error};
    if (!override.value)
        return NULL;
    for (size_t i = first_new; i < document->nodes.count; i++)
        document->nodes.items[i]->line = 0;

    char *path = full_path(key);
    root = assign(&override, root, &config_root, span_of(path));
    free(path);
    return root;
}
