/*
 * A detector makes one check, in two steps: it observes each side alone, and then judges the new
 * side by the gate and by the old one. It sees summaries, never a file's format.
 */
#ifndef PERFGATE_ANALYZERS_DETECTORS_DETECTOR_H
#define PERFGATE_ANALYZERS_DETECTORS_DETECTOR_H

#include "analyzers/detectors/breakdown.h"
#include "analyzers/stats/change.h"
#include "analyzers/timeline/summary.h"
#include "formats/option.h"
#include "records/baseline.h"
#include "records/case.h"
#include "records/gate.h"

/* All that is known of one side. Any pointer but the first may be NULL. */
struct evidence {
    const struct side_result *side; /* its workload, and the metrics of its timed launches */
    const json_t *environment;      /* where it ran */
    const json_t *graph;            /* see models/model.h */
    const json_t *delegation;       /* see logs/delegation.h */
    const struct answers *answers;  /* only of a new side */
    const struct trace_summary *trace;
    const struct trace_summary *placement; /* a trace with the second delegate off */
};

struct named_finding {
    const char *check; /* a detector's own `name` */
    struct finding finding;
};

/* A side with what the detectors saw in it. {0} is an empty one. */
struct observed_side {
    struct side_result result;
    VECTOR(struct named_finding) findings;
    struct breakdown breakdown;
    struct breakdown prompt_breakdown; /* of a language model, whose other is of a token */
    json_t *graph;                     /* or NULL */
    const struct answers *answers;     /* borrowed, or NULL */
    char *lost_evidence;               /* why it cannot pass, or NULL */
    bool is_unchanged;                 /* it stands for both sides, which are the same */
    struct optional drift;             /* between two runs of one build, if that is known */
};

/* What that check's detector found, or an empty finding. The side may be NULL. */
const struct finding *observed_finding(const struct observed_side *side, const char *check);
void observed_side_release(struct observed_side *side);

#define OLD_VERSION "the old version"

struct judgement {
    const struct detector *detector;
    struct gate gate;
    const struct observed_side *new_side;
    const struct observed_side *old_side; /* the other side, or NULL */
    const pair_list *pairs;               /* their turns; NULL if the other side ran apart */
    const struct baseline_entry *stored;  /* where there is no other side; or NULL */
    const char *stored_differs;           /* why the old timings are not comparable, or NULL */
    const json_t *old_facts;              /* of either; may be NULL */
    const char *old_name;                 /* OLD_VERSION or "the baseline" */
    double false_alarms;                  /* this check's share of the run's */

    struct finding evidence; /* starts as a copy of the new side's finding */
    struct change decided;   /* of a sampled metric's cost: the interval that set the status */
    enum status status;
    struct buffer message, next;
    string_list because;
    operator_change_list *operator_changes; /* the case's, for the check that can scale them */
};

struct detector {
    const char *name;             /* its key under `gates` */
    const char *title;            /* heads it on the page */
    const char *short_title;      /* for the terminal's column of 12 */
    const char *help;             /* a sentence for the config's reference */
    const struct option *options; /* the keys of its gate; NULL for a metric's */
    const char *needs;            /* completes "could not be checked: it needs ..." */
    const struct metric *metric;  /* the one that it gates, or NULL */
    enum gating gating;
    bool guards_language_models; /* for which it is GATED_BY_DEFAULT */
    /* If it is gated by default: what a workload must promise, and what a baseline would hold. */
    enum evidence_source source;
    const char *stored_fact;
    bool reads_trace;                /* so that damage to the trace casts doubt on it */
    bool trusts_partial_trace;       /* a fault that it sees is real even if events were lost */
    bool is_silent_without_evidence; /* unless it is owed */
    bool judges_a_file;              /* also where nothing runs, and there is only the model */
    /*
     * Fill the empty finding, or leave it so without evidence. Noiseless results also go into
     * `facts`, which a baseline keeps: numbers or objects of them, but for the few words that
     * records/baseline.c lists. Optional for a metric, whose value is evidence enough.
     */
    void (*observe)(const struct evidence *evidence, struct finding *finding, json_t *facts);
    /* Called only with evidence. Starts from STATUS_PASS. */
    void (*judge)(struct judgement *judgement);
};

/* Those that gate no metric, in the order of the reports. Ends with NULL. */
extern const struct detector *const detectors[];

extern const struct detector outputs_detector, fallback_detector, partitions_detector,
    threads_detector, allocation_detector;

typedef VECTOR(struct detector) detector_list;

/* One for each check that a case can have, metrics' too. Either may be NULL. Free the items. */
detector_list detectors_for(const json_t *gates, const metric_list *declared);

/* Add to the message, add one reason, or replace the next step. */
void judgement_say(struct judgement *judgement, const char *format, ...) PRINTF_LIKE(2);
void judgement_because(struct judgement *judgement, const char *format, ...) PRINTF_LIKE(2);
void judgement_next(struct judgement *judgement, const char *format, ...) PRINTF_LIKE(2);

/* A pass becomes a warning, and any other status stays. */
void judgement_warn(struct judgement *judgement);

/* Fail it for being worse than the old side, and not merely past a budget. */
void judgement_regress(struct judgement *judgement);

#endif
