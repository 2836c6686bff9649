#include "records/samples.h"

const char *side_name(enum side side)
{
    return side == SIDE_NEW ? "new" : "old";
}

static const struct field launch_fields[] = {
    {FIELD(launch_sample, inference_count)},
    {FIELD(launch_sample, elapsed_ns)},
    {FIELD(launch_sample, delay_ns)},
    {FIELD(launch_sample, times_include_delay)},
    {CODED(launch_sample, values, "inferences_ns", values_codec)},
    {0},
};
const struct record_type launch_sample_record = {RECORD(launch_sample, launch_fields)};

static const struct field pair_side_fields[] = {
    {FIELD(pair_side, turn_inferences)},
    {FIELD(pair_side, doubt_share)},
    {CODED(pair_side, values, "turns_ns", values_codec)},
    {0},
};
static const struct record_type pair_side_record = {RECORD(pair_side, pair_side_fields)};

static const struct field pair_fields[] = {
    EACH_SIDE(pair, sides, FIELD_RECORD, pair_side_record),
    {FIELD(pair, duration_ns)},
    {FIELD(pair, spared_ns)},
    {0},
};
const struct record_type pair_record = {RECORD(pair, pair_fields)};

static const struct field conditions_fields[] = {
    {FIELD(conditions, at_ns), .presence = ALWAYS},
    {FIELD(conditions, celsius)},
    {FIELD(conditions, battery_celsius)},
    {FIELD(conditions, battery_percent)},
    {FIELD(conditions, thermal_status)},
    {FIELD(conditions, throttled)},
    {FIELD(conditions, throttled_by)},
    {FIELD(conditions, screen)},
    {FIELD(conditions, battery_saver)},
    {FIELD(conditions, khz)},
    {FIELD(conditions, cap_khz)},
    {FIELD(conditions, governors)},
    {0},
};
const struct record_type conditions_record = {RECORD(conditions, conditions_fields)};

static const struct field point_fields[] = {
    {NESTED(sustained_point, conditions, FIELD_INLINE, conditions_record)},
    {FIELD(sustained_point, latency_ns), .presence = ALWAYS},
    {0},
};
const struct record_type sustained_point_record = {RECORD(sustained_point, point_fields)};

static const struct field sustained_fields[] = {
    EACH_SIDE(sustained_samples, sides, FIELD_LIST, sustained_point_record),
    {0},
};
static const struct record_type sustained_record = {RECORD(sustained_samples, sustained_fields)};

static const struct field discarded_fields[] = {
    {FIELD(discarded, throttled)},
    {FIELD(discarded, dropped)},
    {FIELD(discarded, dark)},
    {FIELD(discarded, throttled_by)},
    {0},
};
const struct record_type discarded_record = {RECORD(discarded, discarded_fields)};

static const struct field samples_fields[] = {
    EACH_SIDE(case_samples, launches, FIELD_LIST, launch_sample_record),
    {NESTED(case_samples, pairs, FIELD_LIST, pair_record)},
    {NESTED(case_samples, sustained, FIELD_RECORD, sustained_record)},
    {NESTED(case_samples, conditions, FIELD_LIST, conditions_record)},
    {NESTED(case_samples, discarded, FIELD_RECORD, discarded_record)},
    {NESTED(case_samples, answers, FIELD_RECORD, answers_record)},
    {0},
};
const struct record_type case_samples_record = {RECORD(case_samples, samples_fields)};
