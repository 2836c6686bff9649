/* What a file that someone else recorded holds: one run for a trace, any number for a log. */
#ifndef PERFGATE_ANALYZERS_RECORDINGS_RECORDING_H
#define PERFGATE_ANALYZERS_RECORDINGS_RECORDING_H

#include "analyzers/timeline/summary.h"
#include "records/side.h"

enum { MOST_RECORDINGS = 10000 };

struct recording {
    char *source; /* the file's name, or its name in an archive */
    const char *format;
    struct trace_summary trace; /* from a profile: only the operators, and perhaps the inferences */

    /* These are empty unless the file states them. */
    struct side_result stated; /* metrics, inferences, and the model, delegate and threads */
    json_t *delegation;        /* see logs/delegation.h */
    json_t *details;           /* what else it states: notes [], estimate {}, and the like */
    char *failure;             /* why this run gave no timings that count, or NULL */
    char *doubt;               /* why its metrics may not be all that it measured, or NULL */
    json_t *environment;       /* what another must share to be compared with it, or NULL */

    /* For a test of a language model's benchmark, which `stated` sums up over its runs. */
    char *test;          /* its settings, as in an id; NULL for any other recording */
    bool shares_process; /* its launches are only repetitions */
};

typedef VECTOR(struct recording) recording_list;

/*
 * Append what a trace, a log or an archive of them holds; "-" is standard input. A file that holds
 * nothing is a failure that says what it looks like.
 */
bool recordings_read(const char *path, const struct trace_options *options, recording_list *list,
                     struct error *error);

/* The same for the bytes of a file, but only for tests of language models. Any other gives none. */
bool recordings_read_tests(const char *path, struct span bytes, recording_list *list,
                           struct error *error);
void recordings_release(recording_list *list);

/* Append an empty recording. The address holds until the next is added. */
struct recording *recordings_add(recording_list *list);
void recording_release(struct recording *recording);

/* Add to what its reader has to say about it. */
void recording_note(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* Say that a part of it is missing or unreadable. The first reason stays. */
void recording_doubt(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* Whether the file itself gives a metric or a count, which its events then need not. */
bool recording_states_metrics(const struct recording *recording);

/* Whether it came from a trace, and not from a profile or log. */
bool recording_has_timeline(const struct recording *recording);

/* For a file that must be one trace. Release the summary even on failure. */
bool recording_read_trace(const char *path, const struct trace_options *options,
                          struct trace_summary *summary, struct error *error);

#endif
