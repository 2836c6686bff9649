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

/* The first format of token tests that shows anywhere in a text, or NULL. It uses up the input. */
const struct profile_format *profile_find_token_tests(struct input *input);

/* The same, but also for the other formats that may start late. */
const struct profile_format *profile_find_late(struct input *input);

/* The line holds only during the call. */
typedef void profile_line_reader(void *state, struct log_line line, bool is_ended,
                                 struct error *error);

/* Pass on each line, until an error, which then names it, or until `runs` holds too many. */
bool profile_read_lines(struct input *input, const recording_list *runs, profile_line_reader *read,
                        void *state, struct error *error);

enum { TOOL_TFLITE = 1, TOOL_ONNXRUNTIME = 2, TOOL_VELA = 4 };

/* The set of those that a line shows to have run. */
unsigned profile_tools_in(struct span line);

/* A file is read as one tool's. Say on each run from `first` on that these were not judged. */
void profile_note_tools(recording_list *runs, size_t first, unsigned tools);

/* Add to a run that holds nothing but its inferences' times, which no profiler slowed. */
void profile_add_time(struct recording *run, double time_ns);

/* table_open() on all the rest of an input. */
bool profile_open_table(struct table *table, struct input *input, const char *const *columns);

/* State a metric of a run. A value that is not above zero is left out, and gives NULL. */
struct metric_summary *profile_state(struct recording *run, const struct metric *metric,
                                     double value);

/* State the latency as a mean, which is all that most logs give. */
struct metric_summary *profile_state_mean_latency(struct recording *run, double mean_ns);

/* Put a median in the place of that mean, if it is above zero. */
void profile_state_median_latency(struct recording *run, double median_ns);

/* A number from a file as a count; 0 if it is none. */
size_t profile_count(double value);

#endif
