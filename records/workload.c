#include "records/workload.h"

#include <stdlib.h>

static const struct field model_fields[] = {
    {FIELD(model_file, name)},
    {FIELD(model_file, sha256)},
    {FIELD(model_file, format)},
    {FIELD(model_file, path)},
    {FIELD(model_file, commit)},
    {FIELD(model_file, size_bytes)},
    {0},
};
static const struct record_type model_record = {RECORD(model_file, model_fields)};

static const struct field promise_fields[] = {
    {FIELD_AS(promised_evidence, from[FROM_TIMINGS], "timings")},
    {FIELD_AS(promised_evidence, from[FROM_MEMORY], "memory")},
    {FIELD_AS(promised_evidence, from[FROM_OPERATORS], "operators")},
    {FIELD_AS(promised_evidence, from[FROM_TOKENS], "tokens")},
    {FIELD_AS(promised_evidence, from[FROM_OUTPUTS], "outputs")},
    {0},
};
static const struct record_type promise_record = {RECORD(promised_evidence, promise_fields)};

static const struct field language_fields[] = {
    {FIELD(language_settings, prompt_tokens)},
    {FIELD(language_settings, depth)},
    {FIELD(language_settings, context)},
    {FIELD(language_settings, kv_cache_bytes)},
    {0},
};
static const struct record_type language_record = {RECORD(language_settings, language_fields)};

static const struct field fields[] = {
    {FIELD(workload_description, runtime)},
    {FIELD(workload_description, runtime_version)},
    {FIELD(workload_description, untested_runtime)},
    {FIELD(workload_description, runtime_lacks)},
    {FIELD(workload_description, library_sha256)},
    {NESTED(workload_description, model, FIELD_RECORD, model_record)},
    {FIELD(workload_description, delegate)},
    {FIELD(workload_description, delegate_is_default)},
    {FIELD(workload_description, threads)},
    {FIELD(workload_description, seed)},
    {NESTED(workload_description, language, FIELD_RECORD, language_record)},
    {FIELD(workload_description, tool_settings)},
    {FIELD(workload_description, inputs_fingerprint)},
    {FIELD(workload_description, signature)},
    {FIELD(workload_description, method)},
    {FIELD(workload_description, shapes)},
    {FIELD(workload_description, dynamic_inputs)},
    {FIELD(workload_description, samples)},
    {FIELD(workload_description, fitted_samples)},
    {FIELD(workload_description, output_shapes)},
    {FIELD(workload_description, output_unit)},
    {FIELD(workload_description, unprinted_metrics)},
    {FIELD(workload_description, command)},
    {FIELD(workload_description, timing)},
    {FIELD(workload_description, package)},
    {FIELD(workload_description, activity)},
    {FIELD(workload_description, instrumentation)},
    {FIELD(workload_description, compilation)},
    {FIELD(workload_description, is_debuggable)},
    {FIELD(workload_description, fingerprint)},
    {FIELD(workload_description, latency_is_mean)},
    {FIELD_AS(workload_description, is_static, "static")},
    {NESTED(workload_description, gives, FIELD_RECORD, promise_record)},
    {FIELD(workload_description, runtime_bytes)},
    {FIELD(workload_description, recorder)},
    {FIELD(workload_description, scheduling_from)},
    {FIELD(workload_description, traced_process)},
    {FIELD(workload_description, inference_slices)},
    {FIELD(workload_description, untraced_because)},
    {FIELD(workload_description, evidence_gaps)},
    {FIELD(workload_description, latency_is_traced)},
    {FIELD(workload_description, fresh_mebibyte_ns)},
    {0},
};
const struct record_type workload_description_record = {RECORD(workload_description, fields)};

int64_t workload_number(const struct workload_description *workload)
{
    return workload->library_sha256
               ? (int64_t)(strtoull(or_empty(workload->fingerprint), NULL, 16) >> 1)
               : 0;
}

bool workload_wanted_trace(const struct workload_description *workload)
{
    return !workload->untraced_because ||
           span_starts_with(span_of(workload->untraced_because), TRACED_LAUNCH_FAILED);
}
