#include "runner/config/reference.h"

#include "records/record.h"
#include "runner/config/gate_table.h"
#include "runner/config/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER "[0-9.]+([eE][-+]?[0-9]+)? *"

static const struct {
    const char *name;
    const char *json_types[3];
    const char *pattern;
} types[] = {
    [OPTION_TEXT] = {"text", {"string", "number", "boolean"}, NULL},
    [OPTION_PATH] = {"path", {"string"}, NULL},
    [OPTION_URL] = {"URL", {"string"}, "^https?://"},
    [OPTION_DATE] = {"a date, such as 2027-03-31", {"string"}, NULL},
    [OPTION_SHA256] = {"64 hex digits", {"string"}, "^[0-9a-fA-F]{64}$"},
    [OPTION_PATTERN] = {"regular expression", {"string"}, NULL},
    [OPTION_CHOICE] = {"choice", {"string"}, NULL},
    [OPTION_BOOLEAN] = {"true or false", {"boolean"}, NULL},
    [OPTION_INTEGER] = {"whole number", {"integer"}, NULL},
    [OPTION_NUMBER] = {"number", {"number"}, NULL},
    [OPTION_DURATION] = {"time, such as 20ms",
                         {"string"},
                         "^" NUMBER "(ns|us|ms|s|sec|seconds?|m|min|minutes?|h|hours?)$"},
    [OPTION_SIZE] = {"size, such as 64MiB", {"string"}, "^" NUMBER "(bytes|([kKMG]i?)?B)$"},
    [OPTION_SHARE] = {"percentage", {"string"}, "^" NUMBER "%$"},
    [OPTION_DECIBELS] = {"decibels", {"number", "string"}, "^" NUMBER "(dB)?$"},
    [OPTION_AMOUNT] = {"number in the metric's unit, or with a unit",
                       {"number", "string"},
                       "^" NUMBER},
    [OPTION_CPUS] = {"CPU numbers, such as 0-3,6", {"string", "integer", "array"}, NULL},
    [OPTION_SECTION] = {"keys", {"object", "null"}, NULL},
};

struct listing {
    struct buffer *out;
    struct gate_table gates;
    const char *word; /* that a key's path must hold */
    bool is_markdown;
};

static char *describe_type(const struct option *option)
{
    struct buffer text = {0};
    if (option->type == OPTION_CHOICE && (option->flags & OPTION_OF_GATES))
        buffer_add_text(&text, "a key under gates");
    else if (option->type == OPTION_CHOICE)
        option_describe_choices(&text, option);
    else
        buffer_add_text(&text, types[option->type].name);
    static const struct {
        unsigned flag;
        const char *remark;
    } remarks[] = {{OPTION_CAN_BE_OFF, ", or off"},
                   {OPTION_LIST, ", as a list"},
                   {OPTION_SWEEP, "; a list makes a case of each value"},
                   {OPTION_REQUIRED, "; required"}};
    for (size_t i = 0; i < COUNT_OF(remarks); i++) {
        if (option->flags & remarks[i].flag)
            buffer_add_text(&text, remarks[i].remark);
    }
    if (option->flags & OPTION_FOR_SOME) {
        char *takers = option_runtimes(option);
        buffer_printf(&text, "; %s only", takers);
        free(takers);
    }
    return buffer_detach(&text);
}

static void add_row(const struct listing *listing, const char *path, const struct option *option)
{
    char *type = describe_type(option);
    if (listing->is_markdown)
        buffer_printf(listing->out, "| `%s` | %s | %s | %s |\n", path, type,
                      or_empty(option->fallback), option->help);
    else
        buffer_printf(listing->out, "%s  (%s)\n    %s\n", path, type, option->help);
    if (option->fallback && !listing->is_markdown)
        buffer_printf(listing->out, "    Default: %s\n", option->fallback);
    free(type);
}

static void add_rows(const struct listing *listing, const struct option *fields, const char *prefix)
{
    for (const struct option *field = fields; field->key; field++) {
        const struct option option = gate_table_complete(&listing->gates, field);
        char *path =
                 xprintf("%s%s%s", prefix, option.key, option.flags & OPTION_NAMED ? ".NAME" : ""),
             *inner = xprintf("%s%s.", path, option.flags & OPTION_LIST ? "[]" : "");
        if (strstr(path, listing->word))
            add_row(listing, path, &option);
        if (option.fields && !(option.flags & (OPTION_OTHER_SIDE | OPTION_OVERRIDE)))
            add_rows(listing, option.fields, inner);
        free(inner);
        free(path);
    }
}

static void add_all_rows(struct listing listing, gate_lister *list_gates)
{
    gate_table_init(&listing.gates, list_gates);
    gate_table_declare(&listing.gates, declared_gate.key);
    add_rows(&listing, config_root.fields, "");
    gate_table_release(&listing.gates);
}

void reference_add_help(struct buffer *out, gate_lister *list_gates, const char *word)
{
    add_all_rows((struct listing){.out = out, .word = word}, list_gates);
}

void reference_add_markdown(struct buffer *out, gate_lister *list_gates)
{
    buffer_add_text(out,
                    "# Config reference\n\n"
                    "Written by `perfgate help config --markdown`. [The config "
                    "file](reference/config.md) explains the syntax.\n\n"
                    "A *case* is one benchmark on one device, with one value of each setting. "
                    "Where a list makes a case of each value, `threads: [1, 4]` measures both. A "
                    "*launch* is one fresh process that loads the model and runs it many times.\n\n"
                    "| Key | Value | Default | Meaning |\n"
                    "|---|---|---|---|\n");
    add_all_rows((struct listing){.out = out, .word = "", .is_markdown = true}, list_gates);
}

static json_t *either(json_t *first, json_t *second)
{
    return json_pack("{s:[o,o]}", "anyOf", first, second);
}

static json_t *option_schema(const struct gate_table *gates, const struct option *option,
                             bool may_sweep);

static void add_fields_schema(json_t *schema, const struct gate_table *gates,
                              const struct option *section)
{
    for (const struct option *field = section->fields; field->key; field++) {
        if (!option_allowed_in(field, section))
            continue;
        const struct option whole = gate_table_complete(gates, field);
        json_object_set_new(json_member_object(schema, "properties"), field->key,
                            option_schema(gates, &whole, !(section->flags & OPTION_OTHER_SIDE)));
        if (field->flags & OPTION_REQUIRED)
            json_array_append_new(json_member_array(schema, "required"), json_string(field->key));
    }
    /* A schema cannot know which metrics a config declares. */
    json_object_set_new(schema, "additionalProperties",
                        section->flags & OPTION_OF_GATES
                            ? option_schema(gates, &declared_gate, false)
                            : json_false());
}

static json_t *value_schema(const struct gate_table *gates, const struct option *option)
{
    json_t *schema = json_object();
    const char *const *json_types = types[option->type].json_types;
    for (size_t i = 0; i < 3 && json_types[i]; i++)
        json_array_append_new(json_member_array(schema, "type"), json_string(json_types[i]));
    if (types[option->type].pattern)
        json_set_text(schema, "pattern", types[option->type].pattern);
    string_list choices = {0};
    option_list_choices(option, &choices);
    for (size_t i = 0; i < choices.count; i++)
        json_array_append_new(
            json_member_array(schema, option->flags & OPTION_OF_GATES ? "examples" : "enum"),
            json_string(choices.items[i]));
    strings_release(&choices);
    if (option->type == OPTION_INTEGER || option->type == OPTION_NUMBER) {
        (option->least == floor(option->least) ? json_set_whole : json_set_real)(schema, "minimum",
                                                                                 option->least);
        json_set_whole(schema, "maximum", option->most);
    }
    if (!option->fields)
        return either(schema, json_pack("{s:s}", "$ref", "#/$defs/variable"));

    add_fields_schema(schema, gates, option);
    if ((option->flags & OPTION_SHORTHAND) && (option->fields->flags & OPTION_LIST))
        return either(schema, json_pack("{s:[s,s]}", "type", "string", "array"));
    if (option->flags & OPTION_SHORTHAND)
        return either(schema, json_pack("{s:s}", "type", "string"));
    if (option->flags & OPTION_CAN_BE_OFF)
        return either(schema, json_pack("{s:[s,b]}", "enum", "off", false));
    return schema;
}

static json_t *option_schema(const struct gate_table *gates, const struct option *option,
                             bool may_sweep)
{
    json_t *schema;
    if (option->flags & OPTION_OVERRIDE)
        schema = json_pack("{s:s+}", "$ref", "#/properties/", option->key);
    else if (option->fields && (option->flags & OPTION_LIST))
        schema = json_pack("{s:s,s:o}", "type", "array", "items", value_schema(gates, option));
    else if ((option->flags & OPTION_LIST) || (may_sweep && (option->flags & OPTION_SWEEP)))
        schema =
            either(value_schema(gates, option),
                   json_pack("{s:s,s:o}", "type", "array", "items", value_schema(gates, option)));
    else
        schema = value_schema(gates, option);
    if (option->flags & OPTION_NAMED)
        schema = json_pack("{s:s,s:o}", "type", "object", "additionalProperties", schema);
    json_set_text(schema, "description", option->help);
    return schema;
}

json_t *reference_schema(gate_lister *list_gates)
{
    json_t *schema = json_pack("{s:s,s:s,s:s,s:{s:{}},s:{s:{s:s,s:s}}}", "$schema",
                               "https://json-schema.org/draft/2020-12/schema", "title",
                               config_root.help, "type", "object", "patternProperties", "^(x-|\\.)",
                               "$defs", "variable", "type", "string", "pattern", "\\$\\{");
    struct gate_table gates;
    gate_table_init(&gates, list_gates);
    add_fields_schema(schema, &gates, &config_root);
    gate_table_release(&gates);
    return schema;
}
