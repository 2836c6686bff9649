#include "records/operators.h"

const char *const operator_kind_names[] = {"operator", "kernel", "partition", NULL};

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
    {FIELD(operator_change, node)},
    {FIELD(operator_change, old_node)},
    {FIELD(operator_change, new_ns), .presence = ALWAYS},
    {FIELD(operator_change, old_ns), .presence = ALWAYS},
    {CHOICE(operator_change, state, state_names), .presence = ALWAYS},
    {FIELD(operator_change, reshaped)},
    {FIELD(operator_change, change_ns), .presence = ALWAYS},
    {0},
};
const struct record_type operator_change_record = {RECORD(operator_change, change_fields)};

static const char *const cause_names[] = {"unexplained",
                                          "delegate_fallback",
                                          "delegate_changed",
                                          "operators_added",
                                          "operators_removed",
                                          "operator_slower",
                                          "cpu_wait",
                                          "fewer_threads",
                                          "slow_cores",
                                          "allocation",
                                          NULL};

static const struct field cause_fields[] = {
    {CHOICE(cause, kind, cause_names), .presence = ALWAYS},
    {FIELD(cause, change_ns), .presence = ALWAYS},
    {FIELD(cause, message), .presence = ALWAYS},
    {FIELD(cause, name)},
    {FIELD(cause, node)},
    {0},
};
const struct record_type cause_record = {RECORD(cause, cause_fields)};
