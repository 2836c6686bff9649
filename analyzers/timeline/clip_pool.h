/* The storage for clips: inferences that are kept in full detail. clips.h fills it. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_CLIP_POOL_H
#define PERFGATE_ANALYZERS_TIMELINE_CLIP_POOL_H

#include "analyzers/timeline/summary.h"
#include "analyzers/traces/limits.h"

enum { MOST_MARKS = 16384, MOST_SAMPLED_CLIPS = 16, MOST_RECORD_CLIPS = 20 };
enum { CLIP_POOL_SIZE = MOST_SAMPLED_CLIPS + 2 * MOST_RECORD_CLIPS + 1 };

/* Smaller rises are the allocator's noise. */
#define LEAST_RISE_BYTES ((int64_t)MIB)

enum mark_kind { MARK_OPERATOR, MARK_RUNNING, MARK_WAITING, MARK_MEMORY };

struct mark {
    int64_t start_ns;
    int64_t value;    /* when it ended; for memory, the level in bytes */
    uint32_t subject; /* a position among the operators or the threads */
    uint16_t cpu;
    uint8_t kind;
};

struct clip {
    struct mark *marks; /* room for MOST_MARKS, of which only the used pages cost memory */
    size_t count;
    int64_t start_ns, end_ns;
    int64_t duration_ns, rise_bytes, peak_bytes;
    uint32_t track;
    size_t number;  /* as in struct inference */
    size_t ordinal; /* among those that ended whole */
    unsigned holders;
};

/*
 * Running maxima: each clip scores above all later ones. So wherever warm-up turns out to end, the
 * first clip after it has the highest score since.
 */
struct clip_records {
    struct clip *clips[MOST_RECORD_CLIPS];
    int64_t scores[MOST_RECORD_CLIPS];
    size_t count;
};

struct clips {
    struct mark *next, *end; /* the free room of the one being recorded; equal if there is none */
    struct clip pool[CLIP_POOL_SIZE];
    struct clip *recording; /* NULL between inferences */
    struct clip *ended;     /* until the next begins, since its memory may be reported late */
    struct clip *sampled[MOST_SAMPLED_CLIPS];
    size_t sampled_count;
    unsigned stride_bits; /* one inference in 2 to this power is sampled */
    struct clip_records slowest, hungriest;
    VECTOR(uint32_t) workers; /* every thread that has been one */
    uint64_t
        may_wait[MOST_TRACKS / 64]; /* a bit for each of those, clear only if it is not waiting */
};

static inline void clips_note_waiting(struct clips *clips, uint32_t worker_number)
{
    clips->may_wait[worker_number / 64] |= UINT64_C(1) << worker_number % 64;
}

static inline void clips_add(struct clips *clips, struct mark mark)
{
    if (clips->next == clips->end)
        return;
    /* Field by field, as in emit(). */
    struct mark *place = clips->next++;
    place->start_ns = mark.start_ns;
    place->value = mark.value;
    place->subject = mark.subject;
    place->cpu = mark.cpu;
    place->kind = mark.kind;
}

#endif
