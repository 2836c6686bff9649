/* The evidence of thread_oversubscription, allocation_spike, partitions and outputs. */
#ifndef PERFGATE_RECORDS_FINDINGS_H
#define PERFGATE_RECORDS_FINDINGS_H

#include "records/divergence.h"

/* Starts the one reason that names them. Reports that leave the job's own log omit it. */
#define OTHER_PROCESSES_REASON "the CPUs also went to "

/* What ran while the workload's threads waited. */
struct cpu_competitor {
    struct as_stored stored;
    char *name;
    struct optional pid, tid; /* the second, for a thread of the workload's own process */
    double running_ns;
};

/* Times are totals over the inferences after warm-up. */
struct thread_finding {
    struct as_stored stored;
    double busy_threads, usable_cpus;
    double threads_asked;  /* 0 if the setting does not say how many should work */
    double wait_share;     /* of the time in which they wanted a CPU */
    double own_wait_share; /* the part of that which would remain on an empty machine */
    double running_ns, waiting_ns;
    double fast_cpus; /* 0 if all are alike, or their speeds unknown */
    struct optional slow_core_ns, slow_core_share;
    double clock_khz;                          /* 0 if unknown */
    VECTOR(struct cpu_competitor) competitors; /* largest first */
};

enum rise_kind {
    RISE_NONE,
    RISE_SPIKE, /* the memory came back */
    RISE_STEP,  /* it stayed */
    RISE_LEAK,  /* it went on growing */
};

struct allocation_finding {
    struct as_stored stored;
    bool has_memory_events; /* without them, only the calls of AllocateTensors are known */
    bool whole_launch;      /* there are no inferences to count, so start-up stands for warm-up */
    enum rise_kind kind;
    double spike_bytes; /* the largest rise after warm-up */
    struct optional from_bytes, usual_rise_bytes, growth_per_inference_bytes;
    struct optional warmup_inferences;

    /* Where it rose. */
    size_t inference; /* from 1; 0 if unknown */
    struct optional inference_ns, after_ns;
    char *operator_name, *operator_label; /* or NULL */
    struct optional node;

    double allocate_tensors_calls; /* after warm-up */
    struct optional allocate_tensors_ns;
};

struct partitions_finding {
    struct as_stored stored;
    double partitions;
    struct optional prompt_partitions; /* only for ggml's splits, where the first is a token's */
    json_t *between_regions;           /* {type: count} of the operators between them, or NULL */
};

/* Each measure is that of the output where it is worst, over all inferences. */
struct outputs_finding {
    struct as_stored stored;
    size_t outputs, inferences;
    double non_finite;    /* values that are NaN or infinite */
    double masked_values; /* at padded positions, and so in no measure */

    bool against_cpu; /* the measures are against the same model on the CPU, and no other side */
    bool same_model;
    struct optional cosine;
    struct optional snr_db; /* unset if the values are the same */
    struct optional top1_agreement, kl_divergence;
    char *worst_output, *worst_sample; /* or NULL */
    struct optional worst_cosine;      /* of that output, for that sample */
    struct optional own_cosine;        /* between two launches, if the model differs from itself */
    struct optional cpu_cosine;        /* of a case on an accelerator, whatever the above are of */
    struct divergence *first_node;     /* or NULL */

    struct optional difference; /* as a share of an output's largest value; unset if infinite */
    struct optional tolerance;
    char *random_operators;  /* in the model, as "2 RandomNormalLike, 1 Bernoulli"; or NULL */
    char *ranking_operators; /* likewise, of those that put results in order */
};

extern const struct record_type cpu_competitor_record, thread_finding_record,
    allocation_finding_record, partitions_finding_record, outputs_finding_record;

#endif
