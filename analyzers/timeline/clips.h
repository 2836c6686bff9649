/*
 * Keeps all that happened in a few inferences, for the report's timeline. Which one is typical and
 * which the slowest is known only at the end, so a bounded number of candidates is held until then.
 * Private to this folder.
 */
#ifndef PERFGATE_ANALYZERS_TIMELINE_CLIPS_H
#define PERFGATE_ANALYZERS_TIMELINE_CLIPS_H

#include "analyzers/timeline/summary.h"

struct timeline;
struct open_inference;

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

/* Each clip outdoes all later ones, so the first after any warm-up is the greatest after it. */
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
};

static inline void clips_add(struct clips *clips, struct mark mark)
{
    if (clips->next != clips->end)
        *clips->next++ = mark;
}

/* Of inferences that overlap, only the first is recorded. */
void clips_begin(struct timeline *timeline, const struct open_inference *inference);
/* `duration_ns` is negative for one that was abandoned. */
void clips_end(struct timeline *timeline, const struct open_inference *inference, int64_t now_ns,
               int64_t duration_ns);
/* Offer the last that ended to the candidates. */
void clips_settle(struct timeline *timeline);
void clips_release(struct clips *clips);

/* summarise_clips.c: the JSON that summary.h describes, or NULL if there is nothing to show. */
json_t *summarise_clips(const struct timeline *timeline, const struct trace_summary *summary);

#endif
