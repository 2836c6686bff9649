#include "runner/config/config.h"

#include "base/file.h"
#include "base/number.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/config/metrics.h"
#include "runner/config/overrides.h"
#include "runner/config/scalar.h"

#include <stdlib.h>

static json_t *convert_option(struct config *config, const struct option *option,
                              const struct node *node, bool may_sweep, struct error *error);

static json_t *placed(struct config *config, json_t *value, const struct node *node)
{
    if (value) {
        map_put(&config->places, (uintptr_t)value, (uint32_t)config->sources.count);
        *vector_push(&config->sources) = node;
    }
    return value;
}

static json_t *kept_if(bool ok, json_t *value)
{
    if (ok)
        return value;
    json_decref(value);
    return NULL;
}

/* Where a key belongs among the fields, as in "gates.outputs.min_cosine"; or NULL. Caller frees. */
static char *find_home(const struct config *config, const struct option *fields, const char *key)
{
    const struct option *own = option_find(fields, key);
    char *home = own ? xstrdup(own->key) : NULL;
    for (const struct option *field = fields; !home && field->key; field++) {
        const struct option whole = gate_table_complete(&config->gates, field);
        char *inner = whole.fields && !(field->flags & (OPTION_OTHER_SIDE | OPTION_OVERRIDE))
                          ? find_home(config, whole.fields, key)
                          : NULL;
        if (inner)
            home = xprintf("%s%s.%s", field->key,
                           field->flags & (OPTION_NAMED | OPTION_LIST) ? ".NAME" : "", inner);
        free(inner);
    }
    return home;
}

static bool fail_unknown_key(const struct config *config, const struct option *section,
                             const struct node *key, struct error *error)
{
    struct nearest_word nearest = {.typed = key->text};
    struct buffer known = {0};
    for (const struct option *field = section->fields; field->key; field++) {
        if (!option_allowed_in(field, section))
            continue;
        nearest_word_offer(&nearest, field->key);
        buffer_separate(&known, ", ");
        buffer_add_text(&known, field->key);
    }
    char *home = nearest.distance > 1 ? find_home(config, config_root.fields, key->text) : NULL;
    if (strchr(key->text, ':'))
        fail_input(error,
                   "unknown key '%s' in %s; YAML needs a space after each colon, as in {git: main}",
                   key->text, section->key);
    else if (home)
        fail_input(error, "'%s' is not a key of %s; move it to its place, such as %s", key->text,
                   section->key, home);
    else if (nearest.distance <= MIN(3, (strlen(key->text) + 1) / 2))
        fail_input(error, "unknown key '%s' in %s; did you mean '%s'?", key->text, section->key,
                   nearest.best);
    else
        fail_input(error, "unknown key '%s' in %s; %suse one of: %s", key->text, section->key,
                   section == &config_root
                       ? "keep YAML anchors under a key that starts with x-, or "
                   : section->flags & OPTION_OF_GATES
                       ? "declare a metric of your own under the benchmark's metrics key, or "
                       : "",
                   buffer_text(&known));
    buffer_release(&known);
    free(home);
    return node_blame(key, error);
}

/* Between braces, YAML takes {budget: 1,5 ms} for a budget of 1 and a key "5 ms" with no value. */
static bool check_no_split_number(const struct node *mapping, struct error *error)
{
    for (size_t i = 2; i < mapping->children.count; i += 2) {
        const struct node *value = mapping->children.items[i - 1],
                          *key = mapping->children.items[i];
        size_t length = value->text ? strlen(value->text) : 0;
        if (length > 0 && is_digit(value->text[length - 1]) && is_digit(*key->text) &&
            mapping->children.items[i + 1]->is_null && key->line == value->line &&
            key->column == value->column + length + 1) {
            char *joined = xprintf("%s,%s", value->text, key->text);
            number_check_all(span_of(joined), error);
            free(joined);
            return node_blame(value, error);
        }
    }
    return true;
}

static bool add_field(struct config *config, const struct option *section, json_t *object,
                      const struct node *mapping, size_t position, struct error *error)
{
    struct node *const *pair = &mapping->children.items[position];
    const char *key = pair[0]->text;
    if (section == &config_root && (strncmp(key, "x-", 2) == 0 || key[0] == '.'))
        return true;
    const struct option *field = option_find(section->fields, key);
    if (!field)
        return fail_unknown_key(config, section, pair[0], error);
    if (!option_allowed_in(field, section))
        return node_fail(pair[0], error,
                         "'%s' applies to both the old and the new version; move it out of against",
                         key);
    /* A merged key gives way to one that is spelled differently, too. */
    if (json_has(object, field->key))
        return position >= mapping->own_count ||
               node_fail(pair[0], error, "'%s' is set twice; keep one", field->key);

    const struct option whole = gate_table_complete(&config->gates, field);
    json_t *value =
        convert_option(config, &whole, pair[1], !(section->flags & OPTION_OTHER_SIDE), error);
    return value && json_object_set_new(object, field->key, value) == 0;
}

static bool is_off(const struct node *node)
{
    return node->kind == NODE_SCALAR &&
           (text_same_word(node->text, "off") || text_same_word(node->text, "false") ||
            text_same_word(node->text, "no"));
}

static bool fill_section(struct config *config, const struct option *section,
                         const struct node *node, json_t *object, struct error *error)
{
    if ((section->flags & OPTION_SHORTHAND) && !node->is_null &&
        (node->kind == NODE_SCALAR ||
         (node->kind == NODE_LIST && (section->fields->flags & OPTION_LIST)))) {
        json_t *value = convert_option(config, section->fields, node, false, error);
        return value && json_object_set_new(object, section->fields->key, value) == 0;
    }
    bool has_keys = node->kind == NODE_MAPPING || node->is_null;
    if (!has_keys && (section->flags & OPTION_OTHER_SIDE))
        return node_fail(
            node, error,
            "against takes keys and values; write it like {model: old.onnx} or {git: origin/main}");
    if (!has_keys && node->line == 0)
        return node_fail(node, error, "%s takes keys and values; write it like %s.%s=VALUE",
                         section->key, node->source, section->fields->key);
    if (!has_keys)
        return node_fail(node, error, "%s takes keys and values; write it like {%s: ...}",
                         section->key, section->fields->key);
    if ((section->flags & OPTION_OTHER_SIDE) && node->children.count == 0)
        return node_fail(node, error,
                         "against is empty, so the old and the new version would be the same; say "
                         "what differs, as in {git: origin/main} or {model: FILE}, or remove it");
    if (!check_no_split_number(node, error))
        return false;
    for (size_t i = 0; i < node->children.count; i += 2) {
        if (!add_field(config, section, object, node, i, error))
            return false;
    }
    for (const struct option *field = section->fields; field->key; field++) {
        if ((field->flags & OPTION_REQUIRED) && option_allowed_in(field, section) &&
            !json_has(object, field->key))
            return node_fail(node, error, "'%s' is missing in %s; add it. %s", field->key,
                             section->key, field->help);
    }
    return true;
}

/* CPUs may also be written as a YAML list. */
static bool written_text(const struct option *option, const struct node *node, struct buffer *text)
{
    if (node->kind == NODE_SCALAR)
        buffer_add_text(text, node->text);
    if (node->kind != NODE_LIST || option->type != OPTION_CPUS)
        return node->kind == NODE_SCALAR;
    for (size_t i = 0; i < node->children.count; i++) {
        if (node->children.items[i]->kind != NODE_SCALAR)
            return false;
        buffer_separate(text, ",");
        buffer_add_text(text, node->children.items[i]->text);
    }
    return true;
}

static json_t *convert_one(struct config *config, const struct option *option,
                           const struct node *node, struct error *error)
{
    if (option->type == OPTION_SECTION) {
        if ((option->flags & OPTION_CAN_BE_OFF) && is_off(node))
            return json_false();
        json_t *object = placed(config, json_object(), node);
        return kept_if(fill_section(config, option, node, object, error), object);
    }

    struct buffer text = {0};
    json_t *value = NULL;
    if (!written_text(option, node, &text))
        fail_input(error, "expected one value, not a %s; quote text that starts with a bracket",
                   node->kind == NODE_LIST ? "list" : "mapping");
    else if (node->is_null && (text.length == 0 || option->type != OPTION_TEXT))
        fail_input(error, "the value is missing; give one, or remove the key");
    else if ((option->flags & OPTION_SWEEP) &&
             (option->type == OPTION_INTEGER || option->type == OPTION_CHOICE) &&
             strchr(node->text, ','))
        fail_input(error, "'%s' is not one value; for several, write a list in brackets: [%s]",
                   node->text, node->text);
    else
        value = scalar_convert(option, buffer_text(&text), config->folder, error);
    buffer_release(&text);
    /* The place of a --set names its key already. */
    if (!value && (node->line > 0 || !span_ends_with(span_of(node->source), option->key)))
        error_add_place(error, "%s", option->key);
    if (!value)
        node_blame(node, error);
    return placed(config, value, node);
}

static bool fill_list(struct config *config, const struct option *option, const struct node *node,
                      json_t *array, struct error *error)
{
    if (node->kind != NODE_LIST)
        return json_array_append_new(array, convert_one(config, option, node, error)) == 0;
    if (node->children.count == 0 && (option->flags & (OPTION_SWEEP | OPTION_REQUIRED)))
        return node_fail(node, error, "%s is an empty list, so nothing would run; add a value",
                         option->key);
    for (size_t i = 0; i < node->children.count; i++) {
        if (json_array_append_new(array,
                                  convert_one(config, option, node->children.items[i], error)))
            return false;
    }
    return true;
}

static bool fill_named(struct config *config, const struct option *option, const struct node *node,
                       bool may_sweep, json_t *object, struct error *error)
{
    struct option each = *option;
    each.flags &= ~(unsigned)OPTION_NAMED;
    if (node->kind != NODE_MAPPING && !node->is_null)
        return node_fail(node, error, "each entry of %s needs a name; write it like {NAME: ...}",
                         option->key);
    if (!check_no_split_number(node, error))
        return false;
    for (size_t i = 0; i < node->children.count; i += 2) {
        struct node *const *pair = &node->children.items[i];
        /* So that an error names the entry, as in dims.height. */
        struct formatted path = format_text("%s.%s", option->key, pair[0]->text);
        each.key = option->type == OPTION_INTEGER ? path.text : option->key;
        if (json_object_set_new_nocheck(object, pair[0]->text,
                                        convert_option(config, &each, pair[1], may_sweep, error)))
            return false;
        if (option->type == OPTION_TEXT)
            secrets_add(pair[0]->text, json_text(object, pair[0]->text));
    }
    return true;
}

static json_t *convert_option(struct config *config, const struct option *option,
                              const struct node *node, bool may_sweep, struct error *error)
{
    if (option->flags & OPTION_NAMED) {
        json_t *object = placed(config, json_object(), node);
        return kept_if(fill_named(config, option, node, may_sweep, object, error), object);
    }
    bool sweeps = may_sweep && (option->flags & OPTION_SWEEP) && node->kind == NODE_LIST;
    if (sweeps || (option->flags & OPTION_LIST)) {
        json_t *array = placed(config, json_array(), node);
        return kept_if(fill_list(config, option, node, array, error), array);
    }
    return convert_one(config, option, node, error);
}

void config_start(struct config *config, const char *path, gate_lister *list_gates,
                  const char *source)
{
    char *parent = path_parent(path ? path : "");
    *config = (struct config){.folder = path_absolute(parent),
                              .source = xstrdup(source),
                              .has_no_file = !path,
                              .retired = json_array(),
                              .list_gates = list_gates};
    gate_table_init(&config->gates, list_gates);
    free(parent);
}

static struct node *parse_root(struct config *config, struct span text, const char *path,
                               gate_lister *list_gates, const char *source, struct error *error)
{
    config_start(config, path, list_gates, source);
    struct node *root = document_parse(&config->document, text, config->source, error);
    if (!root || root->kind == NODE_MAPPING)
        return root;
    (void)node_fail(root, error,
                    "this is not a config: it needs a 'benchmarks:' key; "
                    "write one with 'perfgate init MODEL'");
    return NULL;
}

static json_t *convert_side(struct config *config, const struct option *benchmarks,
                            const struct node *node)
{
    json_t *entry = json_object();
    struct error error = {0};
    for (size_t i = 0; i < node->children.count; i += 2) {
        const struct option *field = option_find(benchmark_options, node->children.items[i]->text);
        if (!field || !(field->flags & OPTION_BOTH_SIDES) || strcmp(field->key, "name") == 0 ||
            strcmp(field->key, "targets") == 0 || strcmp(field->key, "metrics") == 0) {
            struct error cause = {0};
            if (!add_field(config, benchmarks, entry, node, i, &cause))
                fail_input(&error, "%s", cause.message);
        }
    }
    if (error.kind)
        json_set_text(entry, "error", error.message);
    return entry;
}

static json_t *convert_waiver(struct config *config, const struct option *waivers,
                              const struct node *node)
{
    return convert_one(config, waivers, node, &(struct error){0});
}

static void convert_each(struct config *config, const struct node *root, const char *key,
                         json_t *(*convert)(struct config *, const struct option *,
                                            const struct node *))
{
    struct node **slot = node_slot(root, key);
    bool is_list = slot && (*slot)->kind == NODE_LIST;
    for (size_t i = 0; slot && i < (is_list ? (*slot)->children.count : 1); i++) {
        const struct node *item = is_list ? (*slot)->children.items[i] : *slot;
        if (item->kind == NODE_MAPPING)
            json_array_append_new(json_member_array(config->root, key),
                                  convert(config, option_find(config_root.fields, key), item));
    }
}

bool config_parse_sides(struct config *config, struct span text, const char *path,
                        gate_lister *list_gates, const char *source, struct error *error)
{
    const struct node *root = parse_root(config, text, path, list_gates, source, error);
    if (!root || !metrics_offer_gates(config, root, error))
        return false;
    config->root = json_object();
    convert_each(config, root, "waivers", convert_waiver);
    convert_each(config, root, "benchmarks", convert_side);
    return true;
}

bool config_finish(struct config *config, struct node *root, const char *const *overrides,
                   struct error *error)
{
    for (; root && overrides && *overrides; overrides++)
        root = override_apply(&config->document, root, *overrides, error);
    config->tree = root;
    if (root && metrics_offer_gates(config, root, error))
        config->root = convert_one(config, &config_root, root, error);
    return config->root && metrics_settle(config, error);
}

bool config_parse(struct config *config, struct span text, const char *path,
                  gate_lister *list_gates, const char *const *overrides, struct error *error)
{
    struct node *root = parse_root(config, text, path, list_gates, path, error);
    return config_finish(config, root, overrides, error);
}

bool config_load(struct config *config, const char *path, gate_lister *list_gates,
                 const char *const *overrides, struct error *error)
{
    *config = (struct config){0};
    struct buffer text = {0};
    bool loaded = file_read(path, CONFIG_LARGEST_FILE, &text, error) &&
                  config_parse(config, buffer_span(&text), path, list_gates, overrides, error);
    buffer_release(&text);
    return loaded;
}

void config_release(struct config *config)
{
    json_decref(config->root);
    json_decref(config->retired);
    gate_table_release(&config->gates);
    free(config->folder);
    free(config->source);
    document_release(&config->document);
    map_release(&config->places);
    free(config->sources.items);
    *config = (struct config){0};
}

bool config_has_suffix(const char *path)
{
    return span_ends_with(span_of(path), ".yaml") || span_ends_with(span_of(path), ".yml");
}

json_t *config_gates_of(const struct config *config, const json_t *benchmark)
{
    json_t *shared = json_object_get(config->root, "gates"),
           *gates = shared ? json_deep_copy(shared) : json_object();
    json_object_update_recursive(gates, json_object_get(benchmark, "gates"));
    return gates;
}

bool config_fails_on_inconclusive(const struct config *config)
{
    return !json_is_false(json_object_get(config->root, "fail_on_inconclusive"));
}

void config_retire(struct config *config, json_t *value)
{
    json_array_append(config->retired, value);
}

static const struct node *source_of(const struct config *config, const json_t *value)
{
    uint32_t position = map_get(&config->places, (uintptr_t)value);
    return position == MAP_MISSING ? NULL : config->sources.items[position];
}

bool config_blame(const struct config *config, const json_t *value, struct error *error)
{
    const struct node *node = source_of(config, value);
    return node ? node_blame(node, error) : error_add_place(error, "%s", config->source);
}

const char *config_written_text(const struct config *config, const json_t *value)
{
    const struct node *node = source_of(config, value);
    return node && node->text ? node->text : json_string_value(value);
}

static bool is_fixed(const struct node *node)
{
    bool fixed = node->line > 0 && !(node->text && strstr(node->text, "${"));
    for (size_t i = 0; fixed && i < node->children.count; i++)
        fixed = is_fixed(node->children.items[i]);
    return fixed;
}

bool config_is_fixed(const struct config *config, const json_t *value)
{
    const struct node *node = source_of(config, value);
    return !node || is_fixed(node);
}

json_t *config_repeat_overrides(const struct config *config, json_t *value, json_t *other)
{
    const struct node *node = source_of(config, value);
    if (node && node->line == 0 && node->column > 0)
        return json_incref(value);
    json_t *result = NULL, *member;
    const char *key;
    json_object_foreach (value, key, member) {
        json_t *repeated = config_repeat_overrides(config, member, json_object_get(other, key));
        if (repeated && !result)
            result = json_is_object(other) ? json_copy(other) : json_object();
        json_object_set_new_nocheck(result, key, repeated);
    }
    return result;
}
