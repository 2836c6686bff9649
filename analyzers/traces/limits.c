#include "analyzers/traces/limits.h"

#include "base/memory.h"

static const struct {
    enum trace_limit limit;
    size_t most;
    const char *what;
} limits[] = {
    {LIMIT_PACKET, MOST_PACKET_BYTES / MIB, "MiB in one packet"},
    {LIMIT_JSON_EVENT, MOST_JSON_EVENT_BYTES / MIB, "MiB in one event"},
    {LIMIT_TRACKS, MOST_TRACKS, "threads and tracks"},
    {LIMIT_SEQUENCES, MOST_SEQUENCES, "sequences of packets"},
    {LIMIT_CPUS, MOST_CPUS, "CPUs"},
    {LIMIT_NAMES, MOST_NAMES, "distinct names"},
    {LIMIT_NAME_BYTES, MOST_NAME_BYTES / MIB, "MiB of distinct names"},
    {LIMIT_INTERNED, MOST_INTERNED, "interned names"},
    {LIMIT_CALL_STACKS, MOST_CALL_STACKS, "call stacks in heap dumps"},
    {LIMIT_DEPTH, DEEPEST_SLICE, "levels of nested slices"},
    {LIMIT_STACKED_SLICES, MOST_STACKED_SLICES, "levels of nested slices over all tracks"},
    {LIMIT_OPEN_INFERENCES, MOST_OPEN_INFERENCES, "inferences at once"},
    {LIMIT_OPERATORS, MOST_OPERATORS, "distinct operators"},
    {LIMIT_SAMPLES, MOST_SAMPLES, "calls of operators"},
    {LIMIT_PROFILE_EVENTS, MOST_PROFILE_EVENTS, "events in a profile"},
};

void trace_limits_describe(unsigned passed, struct buffer *message)
{
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (!(passed & limits[i].limit))
            continue;
        buffer_separate(message, "; ");
        buffer_printf(message, "the trace exceeds perfgate's limit of %zu %s", limits[i].most,
                      limits[i].what);
    }
}
