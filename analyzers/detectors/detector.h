/*
 * A detector makes one check, in two steps: it observes each side alone, and then judges the new
 * side by the gate and by the old one. It sees summaries, never a file's format.
 */
#ifndef PERFGATE_ANALYZERS_DETECTORS_DETECTOR_H
#define PERFGATE_ANALYZERS_DETECTORS_DETECTOR_H

#include "analyzers/timeline/summary.h"
#include "formats/option.h"

/* All that is known of one side. Any pointer may be NULL. */
struct evidence {
    const json_t *workload;    /* what was asked for */
    const json_t *environment; /* where it ran */
    const json_t *metrics;     /* from the timed launches */
    const json_t *graph;       /* see models/model.h */
    const json_t *delegation;  /* see logs/delegation.h */
    const json_t *outputs;     /* see runner/launch/outputs.h */
    const struct trace_summary *trace;
    const struct trace_summary *placement; /* a trace with the second delegate off */
};

enum status {
    STATUS_PASS,
    STATUS_WARN,
    STATUS_FAIL,
    STATUS_INCONCLUSIVE,
    STATUS_NOT_COMPARABLE,
    STATUS_NOT_CHECKED
};

/* A side is {workload, metrics, findings {detector: finding}, facts}. */
struct judgement {
    const json_t *gate; /* its settings, or NULL if the config does not set it */
    const json_t *new_side;
    const json_t *old_side;     /* the other side, or NULL */
    const json_t *pairs;        /* their turns; NULL if the other side ran apart */
    const json_t *stored;       /* the baseline's entry, where there is no other side */
    const char *stored_differs; /* why its timings are not comparable, or NULL */
    const json_t *old_facts;    /* of either */
    const char *old_name;       /* "the other side" or "the baseline" */

    double false_alarms; /* this check's share of the run's */

    json_t *evidence; /* starts as a copy of the new side's finding */
    enum status status;
    struct buffer message, next;
    json_t *because; /* lines */
};

struct detector {
    const char *name;             /* its key under `gates` */
    const char *title;            /* heads it on the page */
    const char *short_title;      /* for the terminal's column of 12 */
    const char *help;             /* a sentence for the config's reference */
    const struct option *options; /* the keys of its gate */
    const char *needs;            /* completes "not checked: it needs ..." */
    bool reads_trace;             /* so that damage to the trace casts doubt on it */
    bool trusts_partial_trace;    /* a fault that it sees is real even if events were lost */
    bool only_if_set;             /* left out unless the config sets its gate */
    bool quiet_if_absent;         /* left out, where it has no evidence and no gate */
    bool judges_a_file;           /* also where nothing runs, and there is only the model */
    /*
     * Return a finding, or NULL without evidence. Noiseless results also go into `facts`, which a
     * baseline keeps: numbers or objects of them, but for the few words that baseline.c lists.
     */
    json_t *(*observe)(const struct evidence *evidence, json_t *facts);
    /* Called only with a finding. Starts from STATUS_PASS. */
    void (*judge)(struct judgement *judgement);
};

/* In the order of the reports. Ends with NULL. */
extern const struct detector *const detectors[];

/* Only those that other code asks for by name. */
extern const struct detector latency_detector, tail_latency_detector, first_inference_detector,
    init_detector, peak_memory_detector, threads_detector, allocation_detector;

/* Hand each one's name, help and options to the config, which knows no detector. */
void detectors_offer_gates(void (*add)(const char *, const char *, const struct option *));

const char *status_name(enum status status);

void judgement_because(struct judgement *judgement, const char *format, ...) PRINTF_LIKE(2);

#endif
