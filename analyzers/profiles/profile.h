/* A format that gives totals and averages, where a trace gives events: logs and operator tables. */
#ifndef PERFGATE_ANALYZERS_PROFILES_PROFILE_H
#define PERFGATE_ANALYZERS_PROFILES_PROFILE_H

#include "analyzers/inputs/input.h"
#include "analyzers/profiles/registry.h"
#include "analyzers/recordings/recording.h"
#include "base/log_line.h"
#include "base/table.h"

struct profile_format {
    const char *name;
    enum certainty (*recognise)(struct span start);
    /* Append a recording for each run. Appending none says that the file is something else. */
    bool (*read)(struct input *input, recording_list *runs, struct error *error);
    bool holds_token_tests; /* see token_runs.h */
    bool may_start_late;    /* any amount of another program's log may come before it */
    bool is_table;          /* so prose after its fence would be taken for rows */
};

#define DECLARE_PROFILE_FORMAT(format) extern const struct profile_format format;
PROFILE_FORMATS(DECLARE_PROFILE_FORMAT)

/* The likeliest format, or NULL. */
const struct profile_format *profile_format_of(struct span start, enum certainty *certainty);

/* The first format that may start late and shows anywhere in a text, or NULL. Uses up the input. */
const struct profile_format *profile_find_late(struct input *input, bool only_token_tests);

/*
 * Undo what a web page, a chat or an input method does to spaces and punctuation, in place. Gives
 * the text, which may have shrunk. A no-break space between thousands stays.
 */
struct span profile_make_plain(char *text, size_t length);

/* `line` is the whole of it, prefix and all. Both hold only during the call. */
typedef void profile_line_reader(void *state, struct log_line logged, struct line line,
                                 struct error *error);

/* Pass on each line, until an error, which then names it, or until `runs` holds too many. */
bool profile_read_lines(struct input *input, const recording_list *runs, profile_line_reader *read,
                        void *state, struct error *error);

/* Fails past MOST_RECORDINGS. */
bool profile_check_run_count(size_t count, struct error *error);

/* Past MOST_INFERENCES, it is only counted. */
void profile_add_inference(struct trace_summary *trace, int64_t start_ns, int64_t duration_ns);

/* Add to a run that holds nothing but its inferences' times, which no profiler slowed. */
void profile_add_time(struct recording *run, double time_ns);

/* table_open() on all the rest of an input. */
bool profile_open_table(struct table *table, struct input *input, const char *const *columns);

/* State a metric of a run. A value that is not above zero is left out, and gives NULL. */
struct metric_summary *profile_state(struct recording *run, const struct metric *metric,
                                     double value);

#define NO_USABLE_MEAN "the average inference time is not above zero, or is out of range"

/* State the latency as a mean, which is all that most logs give. */
struct metric_summary *profile_state_mean_latency(struct recording *run, double mean_ns);

/* Put a median in the place of that mean, if it is above zero. */
void profile_state_median_latency(struct recording *run, double median_ns);

/* A number from a file as a count; 0 if it is none. */
size_t profile_count(double value);

#endif
