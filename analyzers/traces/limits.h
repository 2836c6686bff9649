/*
 * What bounds the memory that a trace or a profile can take. Reading goes on past a limit, without
 * what lay beyond it; the summary says which were passed, and no check can then pass.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_LIMITS_H
#define PERFGATE_ANALYZERS_TRACES_LIMITS_H

#include "base/buffer.h"

enum {
    MOST_PACKET_BYTES = 64 << 20,
    MOST_JSON_EVENT_BYTES = 16 << 20,
    MOST_TRACKS = 1 << 17, /* threads among them */
    MOST_SEQUENCES = 1 << 14,
    MOST_CPUS = 1024,
    MOST_NAMES = 1 << 18,
    MOST_NAME_BYTES = 24 << 20,
    MOST_INTERNED = 1 << 19,
    MOST_CALL_STACKS = 1 << 19,
    DEEPEST_SLICE = 512,
    MOST_STACKED_SLICES = 1 << 21, /* the room in all tracks' stacks */
    MOST_OPEN_INFERENCES = 64,
    MOST_OPERATORS = 1 << 16,
    MOST_SAMPLES = 1 << 23,
    MOST_PROFILE_EVENTS = 4000000,
};

/* Bits of a set. */
enum trace_limit {
    LIMIT_PACKET = 1 << 0,
    LIMIT_JSON_EVENT = 1 << 1,
    LIMIT_TRACKS = 1 << 2,
    LIMIT_SEQUENCES = 1 << 3,
    LIMIT_CPUS = 1 << 4,
    LIMIT_NAMES = 1 << 5,
    LIMIT_NAME_BYTES = 1 << 6,
    LIMIT_INTERNED = 1 << 7,
    LIMIT_CALL_STACKS = 1 << 8,
    LIMIT_DEPTH = 1 << 9,
    LIMIT_STACKED_SLICES = 1 << 10,
    LIMIT_OPEN_INFERENCES = 1 << 11,
    LIMIT_OPERATORS = 1 << 12,
    LIMIT_SAMPLES = 1 << 13,
    LIMIT_PROFILE_EVENTS = 1 << 14,
};

/* Append a clause that names each limit in the set, with "; " before all but a message's first. */
void trace_limits_describe(unsigned passed, struct buffer *message);

#endif
