/* What one side of a case was asked to run. Any text may be NULL. */
#ifndef PERFGATE_RECORDS_WORKLOAD_H
#define PERFGATE_RECORDS_WORKLOAD_H

#include "records/metric.h"
#include "records/record.h"

/* Starts `untraced_because` when a trace was wanted. */
#define TRACED_LAUNCH_FAILED "the traced launch failed: "

struct model_file {
    struct as_stored stored;
    char *name, *sha256, *format;
    char *path;                 /* enough of it to tell two files of one name apart */
    char *commit;               /* of its checkout, if that commit holds the file as it is */
    struct optional size_bytes; /* with any weights that lie apart */
};

/* Said before measuring, so that evidence which fails to come is missed. */
struct promised_evidence {
    struct as_stored stored;
    bool from[SOURCE_COUNT];
};

/* All 0 for any other workload. */
struct language_settings {
    struct as_stored stored;
    size_t prompt_tokens, context;
    struct optional depth;
    struct optional kv_cache_bytes; /* as the runtime allocated it */
};

struct workload_description {
    struct as_stored stored;
    char *runtime, *runtime_version, *library_sha256;
    char *untested_runtime; /* a sentence, if its version is newer than those tested */
    char *runtime_lacks;    /* a sentence, if its library cannot give all the usual evidence */
    struct model_file model;
    char *delegate;
    bool delegate_is_default;
    size_t threads; /* 0 if it has no such setting */
    struct optional seed;
    struct language_settings language;
    json_t *tool_settings; /* {name: text}, as another tool's file states them */
    char *inputs_fingerprint, *signature, *method;
    json_t *shapes; /* {input: [sizes]}, as they ran */
    string_list dynamic_inputs;
    size_t samples, fitted_samples; /* how many it took, and of those how many were cut or padded */
    json_t *output_shapes;          /* {output: [sizes]}, as its first run left them */
    char *output_unit; /* what latency_per_output is the time of, such as "second of audio" */
    /* Declared metrics that are newer than this revision, and that it does not print. */
    string_list unprinted_metrics;
    char *command, *timing, *package, *activity, *instrumentation, *compilation;
    char *fingerprint;    /* of all that could make it another workload */
    bool latency_is_mean; /* one of the two sides' programs states no median */
    bool is_static;       /* nothing ran; only the model's file was judged */
    bool is_debuggable;   /* an app that is built so */
    struct promised_evidence gives;
    double runtime_bytes; /* see the metric runtime_memory; 0 if unknown */

    /* Of its traced launch. */
    char *recorder, *scheduling_from, *traced_process, *inference_slices, *untraced_because;
    json_t *evidence_gaps; /* {check: why the trace has nothing for it} */
    bool latency_is_traced;
    double fresh_mebibyte_ns; /* what first touching that much memory cost there; 0 if unknown */
};

extern const struct record_type workload_description_record;

/*
 * Its fingerprint as a number. 0 for none, and for a command's, which covers only what perfgate can
 * see of it.
 */
int64_t workload_number(const struct workload_description *workload);

/* False if the side went untraced because the user said so. */
bool workload_wanted_trace(const struct workload_description *workload);

#endif
