#include "analyzers/trim/perfetto/thread_clocks.h"

#include "base/wire_out.h"

enum { DEFAULTS_OF_EVENTS = 11 };
enum { RISE_OF_TIME_US = 2, RISE_OF_INSTRUCTIONS = 8, EXTRA_VALUE = 12, EXTRA_TRACK = 31 };

/* An event and the defaults list them in the same field. */
static size_t read_tracks(struct span message, uint64_t tracks[MOST_THREAD_CLOCKS])
{
    size_t count = 0;
    struct wire wire = wire_over(message);
    for (struct wire_field field;
         count < MOST_THREAD_CLOCKS && wire_next_numbered(&wire, EXTRA_TRACK, &field);)
        tracks[count++] = field.value;
    return count;
}

void thread_clocks_set_defaults(struct thread_clocks *clocks, struct span defaults)
{
    memset(clocks->default_tracks, 0, sizeof clocks->default_tracks);
    read_tracks(wire_find(defaults, DEFAULTS_OF_EVENTS).bytes, clocks->default_tracks);
}

/* NULL for a track whose values are absolute. */
static int64_t *skipped_on(struct thread_clocks *clocks, const struct definitions *definitions,
                           uint64_t track)
{
    uint32_t position = map_get(&definitions->track_positions, track);
    if (position == MAP_MISSING || !definitions->tracks.items[position].incremental)
        return NULL;
    for (size_t i = 0; i < MOST_THREAD_CLOCKS; i++) {
        if (clocks->skipped[i].track == track || clocks->skipped[i].track == 0) {
            clocks->skipped[i].track = track;
            return &clocks->skipped[i].sum;
        }
    }
    return NULL;
}

void thread_clocks_carry(struct thread_clocks *clocks, const struct definitions *definitions,
                         struct span event, struct buffer *out)
{
    uint64_t own_tracks[MOST_THREAD_CLOCKS] = {0};
    const uint64_t *tracks = read_tracks(event, own_tracks) ? own_tracks : clocks->default_tracks;
    size_t extras = 0;
    struct wire wire = wire_over(event);
    for (struct wire_field field; wire_next(&wire, &field);) {
        int64_t *skipped = field.number == RISE_OF_TIME_US        ? &clocks->skipped_time_us
                           : field.number == RISE_OF_INSTRUCTIONS ? &clocks->skipped_instructions
                           : field.number == EXTRA_VALUE && extras < MOST_THREAD_CLOCKS
                               ? skipped_on(clocks, definitions, tracks[extras++])
                               : NULL;
        if (!skipped || field.type == WIRE_BYTES) {
            if (out)
                wire_add_field(out, &field);
            continue;
        }
        accumulate(skipped, (int64_t)field.value);
        if (out) {
            wire_add_number(out, field.number, *skipped);
            *skipped = 0;
        }
    }
}
