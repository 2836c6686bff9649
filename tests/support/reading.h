/* Reads bytes in memory as the commands read a file, for tests and fuzzers alike. */
#ifndef PERFGATE_TESTS_SUPPORT_READING_H
#define PERFGATE_TESTS_SUPPORT_READING_H

#include "analyzers/profiles/profile.h"
#include "analyzers/traces/reader.h"

/* With both NULL, the format is found from the content. */
struct forced_format {
    const struct trace_format *trace;
    const struct profile_format *profile;
};

bool read_bytes(struct span bytes, struct forced_format format, const struct trace_options *options,
                recording_list *recordings, struct error *error);

/* Read, inspect, judge and render them, through a window so small that the sorter must spill. */
bool exercise_bytes(struct span bytes, struct forced_format format, struct error *error);

#endif
