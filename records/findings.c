#include "records/findings.h"

static const struct field competitor_fields[] = {
    {FIELD(cpu_competitor, name), .presence = ALWAYS},
    {FIELD(cpu_competitor, pid)},
    {FIELD(cpu_competitor, tid)},
    {FIELD(cpu_competitor, running_ns), .presence = ALWAYS},
    {0},
};
const struct record_type cpu_competitor_record = {RECORD(cpu_competitor, competitor_fields)};

static const struct field thread_fields[] = {
    {FIELD(thread_finding, busy_threads), .presence = ALWAYS},
    {FIELD(thread_finding, threads_asked)},
    {FIELD(thread_finding, usable_cpus), .presence = ALWAYS},
    {FIELD(thread_finding, wait_share), .presence = ALWAYS},
    {FIELD(thread_finding, own_wait_share), .presence = ALWAYS},
    {FIELD(thread_finding, running_ns), .presence = ALWAYS},
    {FIELD(thread_finding, waiting_ns), .presence = ALWAYS},
    {FIELD(thread_finding, fast_cpus)},
    {FIELD(thread_finding, slow_core_ns)},
    {FIELD(thread_finding, slow_core_share)},
    {FIELD(thread_finding, clock_khz)},
    {NESTED(thread_finding, competitors, FIELD_LIST, cpu_competitor_record), .presence = ALWAYS},
    {0},
};
const struct record_type thread_finding_record = {RECORD(thread_finding, thread_fields)};

static const char *const rise_kind_names[] = {"none", "spike", "step", "leak", NULL};

static const struct field allocation_fields[] = {
    {CHOICE(allocation_finding, kind, rise_kind_names)},
    {FIELD(allocation_finding, whole_launch)},
    {FIELD(allocation_finding, from_bytes)},
    {FIELD(allocation_finding, usual_rise_bytes)},
    {FIELD(allocation_finding, growth_per_inference_bytes)},
    {FIELD(allocation_finding, warmup_inferences)},
    {FIELD(allocation_finding, inference)},
    {FIELD(allocation_finding, inference_ns)},
    {FIELD(allocation_finding, after_ns)},
    {FIELD_AS(allocation_finding, operator_name, "operator")},
    {FIELD_AS(allocation_finding, operator_label, "label")},
    {FIELD(allocation_finding, node)},
    {FIELD(allocation_finding, allocate_tensors_calls)},
    {FIELD(allocation_finding, allocate_tensors_ns)},
    {0},
};

/* A file has no key for `has_memory_events`: it has this one, though it may be 0. */
static const struct field spike_bytes = {FIELD(allocation_finding, spike_bytes),
                                         .presence = ALWAYS};

static bool take_spike(void *record, json_t *object, struct error *error)
{
    ((struct allocation_finding *)record)->has_memory_events = json_has(object, spike_bytes.key);
    return field_take(&spike_bytes, object, record, error);
}

static void add_spike(const void *record, json_t *object)
{
    if (((const struct allocation_finding *)record)->has_memory_events)
        field_add(&spike_bytes, record, object);
}

const struct record_type allocation_finding_record = {
    RECORD(allocation_finding, allocation_fields), .take_more = take_spike, .add_more = add_spike};

static const struct field partitions_fields[] = {
    {FIELD(partitions_finding, partitions), .presence = ALWAYS},
    {FIELD(partitions_finding, prompt_partitions)},
    {FIELD(partitions_finding, between_regions)},
    {0},
};
const struct record_type partitions_finding_record = {
    RECORD(partitions_finding, partitions_fields)};

static const struct field outputs_fields[] = {
    {FIELD(outputs_finding, outputs)},
    {FIELD(outputs_finding, inferences)},
    {FIELD(outputs_finding, non_finite)},
    {FIELD(outputs_finding, masked_values)},
    {FIELD(outputs_finding, against_cpu)},
    {FIELD(outputs_finding, same_model)},
    {FIELD(outputs_finding, cosine)},
    {FIELD(outputs_finding, snr_db)},
    {FIELD(outputs_finding, top1_agreement)},
    {FIELD(outputs_finding, kl_divergence)},
    {FIELD(outputs_finding, worst_output)},
    {FIELD(outputs_finding, worst_sample)},
    {FIELD(outputs_finding, worst_cosine)},
    {FIELD(outputs_finding, own_cosine)},
    {FIELD(outputs_finding, cpu_cosine)},
    {NESTED(outputs_finding, first_node, FIELD_POINTER, divergence_record)},
    {FIELD(outputs_finding, difference)},
    {FIELD(outputs_finding, tolerance)},
    {FIELD(outputs_finding, random_operators)},
    {FIELD(outputs_finding, ranking_operators)},
    {0},
};
const struct record_type outputs_finding_record = {RECORD(outputs_finding, outputs_fields)};
