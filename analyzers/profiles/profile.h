/* A format that gives totals and averages, where a trace gives events: logs and operator tables. */
#ifndef PERFGATE_ANALYZERS_PROFILES_PROFILE_H
#define PERFGATE_ANALYZERS_PROFILES_PROFILE_H

#include "analyzers/inputs/input.h"
#include "analyzers/profiles/registry.h"
#include "analyzers/recordings/recording.h"

struct profile_format {
    const char *name;
    enum certainty (*recognise)(struct span start);
    /* Append a recording for each run. Appending none says that the file is something else. */
    bool (*read)(struct input *input, recording_list *runs, struct error *error);
};

#define DECLARE_PROFILE_FORMAT(format) extern const struct profile_format format;
PROFILE_FORMATS(DECLARE_PROFILE_FORMAT)

/* The likeliest format, or NULL. */
const struct profile_format *profile_format_of(struct span start, enum certainty *certainty);

/* Fails if the heading of a CSV file has semicolons, as it does where a comma marks decimals. */
bool profile_check_heading(struct span heading, struct error *error);

/* State a figure of a run, such as "init_ns". One that is not above zero is left out: NULL. */
json_t *profile_state(struct recording *run, const char *metric, double value);

/* State the latency as a mean, which is all that most logs give. */
json_t *profile_state_mean_latency(struct recording *run, double mean_ns);

#endif
