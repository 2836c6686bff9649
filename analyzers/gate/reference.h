/* What a case is compared with: the other side, its entry in the baseline, or nothing, and why. */
#ifndef PERFGATE_ANALYZERS_GATE_REFERENCE_H
#define PERFGATE_ANALYZERS_GATE_REFERENCE_H

#include "analyzers/gate/case_to_judge.h"
#include "records/result.h"

enum reference_kind {
    REFERENCE_NONE,    /* no comparison was asked for */
    REFERENCE_NEW,     /* one was, but the case is new, so none is owed */
    REFERENCE_MISSING, /* one is owed, and cannot be made */
    REFERENCE_FOUND,
};

struct reference {
    enum reference_kind kind;
    const struct baseline_entry *stored; /* where there is no other side but its own commit */
    bool is_run_again;                   /* that commit is the other side */
    char *differs;                       /* how the old environment differs, or NULL */
    char *why;                           /* unless it was found */
    const char *next;                    /* or NULL */
};

struct reference reference_find(const struct case_result *judged,
                                const struct case_to_judge *input);
void reference_release(struct reference *reference);

/*
 * List the baseline's cases that the config lacks. With no `config_ids`, the result's own cases
 * stand for the config. The baseline may be NULL.
 */
void reference_name_unused(struct result *result, const struct baseline *baseline,
                           const string_list *config_ids);

/* device_change.c: note how the timings were judged, and whether the device has changed. It never
 * gates. */
void device_change_note(struct case_result *judged, const struct reference *reference);

#endif
