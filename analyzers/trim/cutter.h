/*
 * One pass that cuts a trace. The format's own reader parses it; a tap sees each record, asks the
 * cutter whether it stays, and copies it to a reel. The record's events go on to the edges.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_CUTTER_H
#define PERFGATE_ANALYZERS_TRIM_CUTTER_H

#include "analyzers/traces/reader.h"
#include "analyzers/traces/sorter.h"
#include "analyzers/trim/reel.h"

/* How an excerpt is told from an original: in words, or by half of a Perfetto trace's UUID. */
#define EXCERPT_MARK "An excerpt, made by perfgate trim."
#define EXCERPT_UUID_HALF 0x7065726667617465

enum { RECORD_EVENTS = 64, SORTED_AT_ONCE = 4096 };

/* A time that is all inside one stretch, all in the lead-in to one, or all far from any. */
struct zone {
    enum { ZONE_FAR, ZONE_LEAD_IN, ZONE_INSIDE } kind;
    size_t stretch;
    int64_t from_ns, to_ns;
};

struct cutter {
    struct event_sink sink; /* the events of the record being read */
    struct reading *reading;
    const stretch_list *stretches;
    const struct slice_patterns *patterns;
    struct edges *edges;
    struct sorter *sorter;
    /* Chrome's format has the kernel's text beside its events; the others use only the first. */
    struct reel reel, second_reel;
    struct zone zone; /* the last that was asked for */
    struct event record[RECORD_EVENTS], batch[SORTED_AT_ONCE];
    size_t batch_count;
};

struct cutter *cutter_new(struct reading *reading, const struct brief *brief, enum sorter_mode mode,
                          size_t window_events);
void cutter_free(struct cutter *cutter); /* takes NULL */

/* Once the reader is done. Afterwards, ask the sorter whether it gave up. */
bool cutter_finish(struct cutter *cutter, struct error *error);

void cutter_find_zone(struct cutter *cutter, int64_t time_ns);

/* Holds until the next call on the cutter. */
static inline const struct zone *cutter_zone(struct cutter *cutter, int64_t time_ns)
{
    if (time_ns < cutter->zone.from_ns || time_ns > cutter->zone.to_ns)
        cutter_find_zone(cutter, time_ns);
    return &cutter->zone;
}

/* The record's slice or counter, if an edge may have to restate it; else NULL. */
struct event *cutter_event_to_restate(struct cutter *cutter);

/* Pass on the events so far, which decide about no record. */
void cutter_pass_on(struct cutter *cutter);

/* Pass on the events of a record that was just read. If it stays, touch the reel for it. */
bool cutter_keeps(struct cutter *cutter, struct reel *reel, int64_t time_ns);

#endif
