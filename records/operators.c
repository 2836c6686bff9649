#include "records/operators.h"

const char *const operator_kind_names[] = {"operator", "kernel", "partition", NULL};

void operator_add_title(struct buffer *out, const char *name, const char *label,
                        struct optional node)
{
    buffer_add_text(out, or_empty(name));
    if (label && !same_text(label, name))
        buffer_printf(out, " %s", label);
    if (node.is_set && node.value >= 0)
        buffer_printf(out, " (node %.0f)", node.value);
}

static bool take_nullable(const struct field *field, json_t *object, void *number,
                          struct error *error)
{
    if (json_is_null(json_object_get(object, field->key)))
        json_object_del(object, field->key);
    return field_take(&(struct field){.key = field->key, .kind = FIELD_OPTIONAL}, object, number,
                      error);
}

static void add_nullable(const struct field *field, const void *number, json_t *object)
{
    json_object_set_new(object, field->key, json_null());
    field_add(&(struct field){.key = field->key, .kind = FIELD_OPTIONAL}, number, object);
}

const struct field_codec nullable_codec = {.take = take_nullable, .add = add_nullable};

static const struct field source_fields[] = {
    {FIELD(operator_source, module)},
    {FIELD(operator_source, module_class)},
    {FIELD(operator_source, source)},
    {FIELD(operator_source, source_text)},
    {0},
};
const struct record_type operator_source_record = {RECORD(operator_source, source_fields)};

static const struct field slow_fields[] = {
    {FIELD(slow_operator, name), .presence = ALWAYS},
    {CHOICE(slow_operator, kind, operator_kind_names), .presence = ALWAYS},
    {FIELD(slow_operator, node)},
    {FIELD(slow_operator, label)},
    {FIELD(slow_operator, time_ns)},
    {FIELD(slow_operator, time_share)},
    {FIELD(slow_operator, cycles)},
    {NESTED(slow_operator, origin, FIELD_INLINE, operator_source_record)},
    {0},
};
const struct record_type slow_operator_record = {RECORD(slow_operator, slow_fields)};

static const char *const state_names[] = {"same", "added", "removed", "left_delegate", NULL};

static const struct field change_fields[] = {
    {FIELD(operator_change, name), .presence = ALWAYS},
    {CHOICE(operator_change, kind, operator_kind_names), .presence = ALWAYS},
    {FIELD(operator_change, label)},
    {FIELD(operator_change, node)},
    {FIELD(operator_change, old_node)},
    {FIELD(operator_change, new_ns), .presence = ALWAYS},
    {FIELD(operator_change, old_ns), .presence = ALWAYS},
    {CHOICE(operator_change, state, state_names), .presence = ALWAYS},
    {FIELD(operator_change, reshaped)},
    {FIELD(operator_change, change_ns), .presence = ALWAYS},
    {FIELD(operator_change, noise_ns)},
    {0},
};
const struct record_type operator_change_record = {RECORD(operator_change, change_fields)};

static const char *const cause_names[] = {
    "unexplained",     "delegate_fallback", "delegate_changed",
    "operators_added", "operators_removed", "operator_slower",
    "cpu_wait",        "fewer_threads",     "slow_cores",
    "allocation",      "operator_faster",   "layers",
    "quantisation",    "instruction_sets",  NULL};

static const struct field cause_fields[] = {
    {CHOICE(cause, kind, cause_names), .presence = ALWAYS},
    {FIELD(cause, change_ns), .presence = ALWAYS},
    {FIELD(cause, message), .presence = ALWAYS},
    {FIELD(cause, name)},
    {FIELD(cause, label)},
    {CODED(cause, node, "node", nullable_codec)},
    {0},
};

/* Only a fallback's node is stored as its operator's is. */
static void drop_null_node(const void *record, json_t *object)
{
    const struct cause *cause = record;
    if (cause->kind != CAUSE_DELEGATE_FALLBACK && !cause->node.is_set)
        json_object_del(object, "node");
}

const struct record_type cause_record = {RECORD(cause, cause_fields), .add_more = drop_null_node};
