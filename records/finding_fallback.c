#include "records/finding_fallback.h"

#include "records/members.h"

const char *const fallback_cause_names[] = {"refused", "stranded", NULL};

static const struct field operator_fields[] = {
    {FIELD(fallback_operator, name), .presence = ALWAYS},
    {FIELD(fallback_operator, label)},
    {FIELD(fallback_operator, subgraph)},
    {FIELD(fallback_operator, count)},
    {FIELD(fallback_operator, time_share)},
    {FIELD(fallback_operator, inner_ns)},
    {FIELD(fallback_operator, cycles)},
    {CHOICE(fallback_operator, cause, fallback_cause_names), .presence = ALWAYS},
    {FIELD(fallback_operator, reason)},
    {FIELD(fallback_operator, ran_on)},
    {FIELD(fallback_operator, splits_region)},
    {FIELD(fallback_operator, output)},
    {FIELD(fallback_operator, inputs)},
    {FIELD(fallback_operator, outputs)},
    {FIELD(fallback_operator, elements)},
    {NESTED(fallback_operator, origin, FIELD_INLINE, operator_source_record)},
    {CODED(fallback_operator, node, "node", nullable_codec)},
    {CODED(fallback_operator, time_ns, "time_ns", nullable_codec)},
    {0},
};

/* "" is not unknown here: it is a refusal with no reason, or a node with no inputs. */
static void add_empty_texts(const void *record, json_t *object)
{
    for (const struct field *field = operator_fields; field->key; field++) {
        if (field->kind == FIELD_TEXT && field_is_zero(field, record) &&
            pointer_at((const char *)record + field->offset))
            json_set_text(object, field->key, "");
    }
}

const struct record_type fallback_operator_record = {RECORD(fallback_operator, operator_fields),
                                                     .add_more = add_empty_texts};

static const char *const refusal_kind_names[] = {"unstated", "operator", "tensors", "other", NULL};

static const struct field refusal_fields[] = {
    {FIELD(refusal, name), .presence = ALWAYS},
    {FIELD(refusal, reason), .presence = ALWAYS},
    {CHOICE(refusal, kind, refusal_kind_names), .presence = ALWAYS},
    {0},
};
const struct record_type refusal_record = {RECORD(refusal, refusal_fields)};

static const struct field conversions_fields[] = {
    {FIELD(conversions, count)},
    {FIELD(conversions, elements)},
    {FIELD(conversions, share)},
    {FIELD(conversions, delegate_share)},
    {0},
};
const struct record_type conversions_record = {RECORD(conversions, conversions_fields)};

static const struct field finding_fields[] = {
    {FIELD(fallback_finding, delegate)},
    {FIELD(fallback_finding, requested_delegate)},
    {FIELD(fallback_finding, observed_delegate)},
    {FIELD(fallback_finding, delegate_ran)},
    {FIELD(fallback_finding, partitions)},
    {FIELD(fallback_finding, delegate_kernels)},
    {NESTED(fallback_finding, operators, FIELD_LIST, fallback_operator_record), .presence = ALWAYS},
    {FIELD(fallback_finding, operators_incomplete)},
    {FIELD(fallback_finding, operator_count)},
    {FIELD(fallback_finding, time_ns)},
    {FIELD(fallback_finding, cycles)},
    {FIELD(fallback_finding, time_share)},
    {FIELD(fallback_finding, between_regions)},
    {NESTED(fallback_finding, conversions, FIELD_POINTER, conversions_record)},
    {FIELD(fallback_finding, cpu_is_usual)},
    {FIELD(fallback_finding, compiled)},
    {FIELD(fallback_finding, is_float)},
    {FIELD(fallback_finding, from_graph)},
    {FIELD(fallback_finding, estimated_cycles)},
    {NESTED(fallback_finding, refusals, FIELD_LIST, refusal_record)},
    {FIELD(fallback_finding, refusal)},
    {FIELD(fallback_finding, coverage)},
    {FIELD(fallback_finding, gpu_api)},
    {FIELD(fallback_finding, naming_step)},
    {FIELD(fallback_finding, delegated_nodes)},
    {FIELD(fallback_finding, total_nodes)},
    {0},
};

/* A file has no key for `is_plain_cpu`: it has this list, though it may be empty. */
static const struct field cpu_operators = {
    NESTED(fallback_finding, cpu_operators, FIELD_LIST, fallback_operator_record),
    .presence = ALWAYS};

static bool take_cpu_operators(void *record, json_t *object, struct error *error)
{
    ((struct fallback_finding *)record)->is_plain_cpu = json_has(object, cpu_operators.key);
    return field_take(&cpu_operators, object, record, error);
}

static void add_cpu_operators(const void *record, json_t *object)
{
    if (((const struct fallback_finding *)record)->is_plain_cpu)
        field_add(&cpu_operators, record, object);
}

static void release_cpu_operators(void *record)
{
    records_release(&fallback_operator_record, &((struct fallback_finding *)record)->cpu_operators);
}

const struct record_type fallback_finding_record = {
    RECORD(fallback_finding, finding_fields), .take_more = take_cpu_operators,
    .add_more = add_cpu_operators, .release_more = release_cpu_operators};

const struct fallback_operator *fallback_operator_named(const struct fallback_finding *finding,
                                                        const char *name)
{
    for (size_t i = 0; i < finding->operators.count; i++) {
        if (same_text(finding->operators.items[i].name, name))
            return &finding->operators.items[i];
    }
    return NULL;
}

const struct refusal *fallback_refusal_of(const struct fallback_finding *finding, const char *name)
{
    for (size_t i = 0; i < finding->refusals.count; i++) {
        if (same_text(finding->refusals.items[i].name, name))
            return &finding->refusals.items[i];
    }
    return NULL;
}

double fallback_operator_nodes(const struct fallback_operator *entry)
{
    return entry->count > 0 ? entry->count : 1;
}
