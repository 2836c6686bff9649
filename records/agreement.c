#include "records/agreement.h"

static const struct field sums_fields[] = {
    {FIELD(value_sums, products)},
    {FIELD(value_sums, squares)},
    {FIELD(value_sums, old_squares)},
    {FIELD(value_sums, squared_errors)},
    {0},
};
static const struct record_type sums_record = {RECORD(value_sums, sums_fields)};

static const struct field output_fields[] = {
    {FIELD(output_agreement, name), .presence = ALWAYS},
    {FIELD(output_agreement, old_position)},
    {FIELD(output_agreement, is_discrete)},
    {FIELD(output_agreement, step)},
    {FIELD(output_agreement, values)},
    {FIELD(output_agreement, old_values)},
    {FIELD(output_agreement, padding)},
    {FIELD(output_agreement, misfits)},
    {FIELD(output_agreement, non_finite)},
    {FIELD(output_agreement, old_non_finite)},
    {FIELD(output_agreement, spoilt)},
    {NESTED(output_agreement, sums, FIELD_INLINE, sums_record)},
    {FIELD(output_agreement, changed)},
    {FIELD(output_agreement, largest_error)},
    {FIELD(output_agreement, largest_old)},
    {FIELD(output_agreement, rows)},
    {FIELD(output_agreement, same_tops)},
    {FIELD(output_agreement, kl_sum)},
    {FIELD(output_agreement, worst_index)},
    {FIELD(output_agreement, worst_sample)},
    {NESTED(output_agreement, worst, FIELD_RECORD, sums_record)},
    {0},
};
static const struct record_type output_record = {RECORD(output_agreement, output_fields)};

static const struct field agreement_fields[] = {
    {FIELD(agreement, inferences), .presence = REQUIRED},
    {NESTED(agreement, outputs, FIELD_LIST, output_record), .presence = REQUIRED},
    {FIELD(agreement, same_model)},
    {FIELD(agreement, other_inputs)},
    {FIELD(agreement, of_logits)},
    {FIELD(agreement, refusal)},
    {FIELD(agreement, is_refusal_new)},
    {NESTED(agreement, first_node, FIELD_POINTER, divergence_record)},
    {NESTED(agreement, own, FIELD_POINTER, agreement_record)},
    {0},
};
const struct record_type agreement_record = {RECORD(agreement, agreement_fields)};

static const struct field answers_fields[] = {
    {NESTED(answers, other_side, FIELD_POINTER, agreement_record)},
    {NESTED(answers, cpu, FIELD_POINTER, agreement_record)},
    {NESTED(answers, alone, FIELD_POINTER, agreement_record)},
    {FIELD(answers, cpu_failure)},
    {0},
};
const struct record_type answers_record = {RECORD(answers, answers_fields)};
