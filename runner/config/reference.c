#include "runner/config/reference.h"

#include "runner/config/gate_table.h"
#include "runner/config/options.h"

#include <math.h>
#include <stdlib.h>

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
    [OPTION_DURATION] = {"time",
                         {"string"},
                         "^" NUMBER "(ns|us|ms|s|sec|seconds?|m|min|minutes?|h|hours?)$"},
    [OPTION_SIZE] = {"size", {"string"}, "^" NUMBER "(bytes|([kKMG]i?)?B)$"},
    [OPTION_SHARE] = {"percentage", {"string"}, "^" NUMBER "%$"},
    [OPTION_DECIBELS] = {"decibels", {"number", "string"}, "^" NUMBER "(dB)?$"},
    [OPTION_AMOUNT] = {"number in the metric's unit, or with a unit",
                       {"number", "string"},
                       "^" NUMBER},
    [OPTION_CPUS] = {"list like 0-3,6", {"string", "integer", "array"}, NULL},
    [OPTION_SECTION] = {"keys", {"object", "null"}, NULL},
};

typedef void row_writer(struct buffer *out, const char *path, const char *type,
                        const struct option *option);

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
                   {OPTION_SWEEP, "; a list sweeps"},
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

static void add_rows(struct buffer *out, const struct gate_table *gates,
                     const struct option *fields, const char *prefix, row_writer *write_row)
{
    for (const struct option *field = fields; field->key; field++) {
        const struct option whole = gate_table_complete(gates, field), *option = &whole;
        bool is_list_of_sections = option->fields && (option->flags & OPTION_LIST);
        char *path =
            xprintf("%s%s%s", prefix, option->key, option->flags & OPTION_NAMED ? ".NAME" : "");
        char *type = describe_type(option);
        write_row(out, path, type, option);
        if (option->fields && !(option->flags & (OPTION_OTHER_SIDE | OPTION_OVERRIDE))) {
            char *inner = xprintf("%s%s.", path, is_list_of_sections ? "[]" : "");
            add_rows(out, gates, option->fields, inner, write_row);
            free(inner);
        }
        free(type);
        free(path);
    }
}

static void write_help_row(struct buffer *out, const char *path, const char *type,
                           const struct option *option)
{
    buffer_printf(out, "%s  (%s)\n    %s\n", path, type, option->help);
    if (option->fallback)
        buffer_printf(out, "    Default: %s\n", option->fallback);
}

static void write_markdown_row(struct buffer *out, const char *path, const char *type,
                               const struct option *option)
{
    buffer_printf(out, "| `%s` | %s | %s | %s |\n", path, type,
                  option->fallback ? option->fallback : "", option->help);
}

static void add_all_rows(struct buffer *out, gate_lister *list_gates, row_writer *write_row)
{
    struct gate_table gates;
    gate_table_init(&gates, list_gates);
    gate_table_declare(&gates, declared_gate.key);
    add_rows(out, &gates, config_root.fields, "", write_row);
    gate_table_release(&gates);
}

void reference_add_help(struct buffer *out, gate_lister *list_gates)
{
    add_all_rows(out, list_gates, write_help_row);
}

void reference_add_markdown(struct buffer *out, gate_lister *list_gates)
{
    buffer_add_text(out, "# Config reference\n\n"
                         "Written by `perfgate help config --markdown`. "
                         "[config.md](config.md) explains the syntax.\n\n"
                         "| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    add_all_rows(out, list_gates, write_markdown_row);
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
