/* What a trace comes to, whatever its format. This is all that detectors see of one. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_SUMMARY_H
#define PERFGATE_ANALYZERS_TIMELINE_SUMMARY_H

#include "analyzers/timeline/meaning.h"
#include "analyzers/traces/event.h"
#include "analyzers/traces/source.h"
#include "base/json.h"
#include "base/memory.h"
#include "records/operator_launches.h"

struct trace_options {
    const char *process; /* a pid or a name; NULL for the only one with inferences */
    struct slice_patterns patterns;
    size_t window_events; /* for reordering; 0 for the usual */
};

struct inference {
    int64_t start_ns, duration_ns;
    size_t number;  /* among all that began, from 0 */
    int64_t end_ns; /* in a trace; its duration leaves out any initialisation inside it */
};

/* Later ones count only in totals. */
enum { MOST_INFERENCES = 1 << 19 };

typedef VECTOR(struct inference) inference_list;

/* Means over the inferences after warm-up. */
struct operator_time {
    enum slice_role role; /* operator, partition or kernel */
    bool is_usually_zero; /* shorter than its profiler can count */
    char *name;
    int node, subgraph;
    double time_ns;                            /* without the operators inside it */
    double typical_ns;                         /* see usual_time.h; 0 if unknown */
    double typical_error;                      /* its standard error, as a share of it */
    float launches_ns[MOST_PROFILED_LAUNCHES]; /* the same in each launch, at the first's pace */
    double cycles;                             /* 0 unless a profile counts them */
    double calls;
    double nodes;         /* more than one where a profile gives only a type's total */
    double gap_before_ns; /* in which no operator or partition had a slice */

    const char *label;   /* the node's own name, or NULL; it shares the allocation of `name` */
    const char *backend; /* likewise, and only for ggml: "CPU", "Vulkan0", or "" if unknown */
    double inner_ns;     /* what a profile's events inside it account for */
    struct {
        double time_ns, inner_ns;
    } with_warmup;    /* over all inferences, as other tools give them; 0 for a trace */
    json_t *in_model; /* its node, borrowed from the graph that it was joined to, or NULL */
};

static inline double operator_usual_ns(const struct operator_time *part)
{
    return part->typical_ns > 0 || part->is_usually_zero ? part->typical_ns : part->time_ns;
}

/* How a profile's operators are found in the model. */
enum node_naming {
    NODES_BY_INDEX,
    NODES_BY_INSTRUCTION,
    NODES_BY_LABEL,
    NODES_BY_LAYER, /* ggml's, whose model holds no graph; see formats/ggml_nodes.h */
};

struct operator_summary {
    bool present;                     /* the trace would have shown any operator on the CPU */
    VECTOR(struct operator_time) all; /* in the order first seen */
    double inference_ns;
    size_t launches; /* in `launches_ns`; 0 if there was only one */
    bool is_fitted;  /* the times are no means; see cases/operator_times.h */
    double tail_ns;  /* the gap after the last one */
    bool gaps_are_delegated, saw_delegation;
    enum node_naming naming;
    double inference_cycles; /* above 0 if there are cycles but no clock, and so no times */
    bool hides_placement;    /* the profile does not say what ran its nodes */
    bool cpu_is_usual;       /* the runtime takes no delegate unless it is asked to */
};

struct competitor {
    char *name;
    uint32_t id;
    bool in_same_process;
    double running_ns; /* while the workload's threads waited */
};

/* Totals over the inferences after warm-up. */
struct thread_summary {
    bool present;
    double running_ns, waiting_ns, elapsed_ns;
    size_t busy_threads;
    size_t cpus_used; /* 0 without a timeline */
    /* For each number of threads, how long that many were running or runnable. */
    VECTOR(double) demand_ns;
    double sampled_demand_ns, sampled_elapsed_ns; /* the same from totals, as one sum */
    double others_ns;                             /* CPU time that others took meanwhile */
    VECTOR(struct competitor) competitors;        /* largest first */
    size_t fast_cpus;                             /* 0 if all are alike, or their speeds unknown */
    double on_slow_cpus_ns;
    double clock_khz; /* while they ran; 0 if the trace does not say */
};

enum { MEMORY_UNKNOWN = -1 }; /* every level of a stretch before the first memory event */

/* Memory during a stretch of time, starting from the level at which the one before it ended. */
struct memory_stretch {
    int64_t start_ns;
    int64_t low_bytes, high_bytes, last_bytes;
    int64_t rise_bytes; /* the most that any level stood above an earlier one within it */
    uint32_t op_index;  /* in `operators.all`, where it rose most; UINT32_MAX if unknown */
};

typedef VECTOR(struct memory_stretch) memory_stretch_list;

struct memory_summary {
    bool present;
    memory_stretch_list by_inference; /* indexed by an inference's number */
    memory_stretch_list by_time;      /* evenly spaced from the first inference on */
    double replans, replan_ns;        /* AllocateTensors after warm-up, in all */
};

/* Between two readings of a rail nothing is known, so shorter runs of inferences get no energy. */
enum { INTERVALS_IN_A_BURST = 4 };

/* What a device's power rails counted, whoever used it. */
struct energy_summary {
    size_t rails;     /* 0 if the trace gives no energy */
    const char *lack; /* why it gives none though it has rails, or NULL */
    double total_mj, duration_ns, interval_ns;
    bool has_losses;   /* so that the count of inferences is in doubt */
    size_t inferences; /* that the next two are of; may be 0 */
    double per_inference_mj;
    double busy_share; /* of the time that it covers; the rest is pauses between them */
};

struct trace_damage {
    int64_t lost[LOSS_KIND_COUNT];
    size_t unfinished_slices;
    size_t stray_ends, foreign_lines; /* which are counted, but cast no doubt */
    size_t dropped_inferences;        /* unfinished, or with a loss in them */
    size_t broken_inferences;         /* of those, unfinished though later ones began */
    bool cut_off;
    uint64_t cut_off_offset;
    unsigned passed_limits;     /* see traces/limits.h */
    bool scheduling_has_backup; /* totals make up for any lost switch */
};

struct trace_contents {
    json_t *facts;             /* what `perfgate inspect` shows */
    json_t *candidates;        /* processes with inferences: pid, name, inferences */
    char *busiest_processes;   /* a few, as "name (pid), ..."; NULL without scheduling */
    int64_t first_ns, last_ns; /* of its events */
};

struct trace_summary {
    struct trace_contents contents;
    size_t fitting_processes; /* that the options could mean */
    bool has_process;         /* one was chosen; else all below is empty */
    bool spans_whole_trace;   /* it marks no inferences, so the one listed is the whole trace */
    bool holds_only_times;    /* of inferences that the program timed itself, with no tracing */
    uint32_t pid;
    char *process_name;
    inference_list inferences; /* finished and whole, in order of their ends */
    size_t inference_count;    /* more than that list holds, past its limit */
    size_t warmup;             /* how many at its start */
    int64_t initialisation_ns;
    struct operator_summary operators;
    struct thread_summary threads;
    struct memory_summary memory;
    struct energy_summary energy;
    struct trace_damage damage;
    /*
     * A few inferences after warm-up in full, to be shown and not judged; or NULL.
     *   operators [] {name, kind, node}
     *   threads [] {name, id, is_worker, process, hidden_wait_share (of what looks like its sleep)}
     *   median_ns, whole_trace
     *   clips []: is [] (typical, slowest, slow, hungriest), inference (from 1), duration_ns,
     *     span_ns, complete_for_ns (if cut short), rise_bytes, peak_bytes, tick_ns
     *     operators, running, waiting    columns of spans, in ticks, each relative to the one
     *                                    before: row_step [], gap [], length [], cpu []
     *     memory                         at [], bytes []
     */
    json_t *clips;
    int passes;
};

void trace_summary_release(struct trace_summary *summary);

#endif
