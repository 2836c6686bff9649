#include "records/operator_launches.h"

static const struct field operator_fields[] = {
    {FIELD(launched_operator, key), .presence = REQUIRED},
    {FIELD(launched_operator, times_ns)},
    {0},
};
static const struct record_type operator_record = {RECORD(launched_operator, operator_fields)};

static const struct field fields[] = {
    {FIELD(operator_launches, launches), .presence = REQUIRED},
    {NESTED(operator_launches, operators, FIELD_LIST, operator_record)},
    {0},
};
const struct record_type operator_launches_record = {RECORD(operator_launches, fields)};
