/*
 * One pass that cuts a trace. The format's own reader parses it. A hook sees each record (a packet,
 * a line or a JSON object), asks the cutter whether to keep it, and if so copies it to a spool.
 * Kept or not, the record's events go to edges.h, which tracks the state at each cut.
 */
#ifndef PERFGATE_ANALYZERS_TRIM_CUTTER_H
#define PERFGATE_ANALYZERS_TRIM_CUTTER_H

#include "analyzers/traces/reader.h"
#include "analyzers/traces/sorter.h"
#include "analyzers/trim/spool.h"
#include "formats/perfetto_values.h"

/* How an excerpt is told from an original: in words, or by EXCERPT_UUID_HALF. */
#define EXCERPT_MARK "An excerpt, made by perfgate trim."

enum { RECORD_EVENTS = 64, SORTED_AT_ONCE = 4096 };

/* A range of time that lies wholly inside a stretch, in the lead-in to one, or far from any. */
struct region {
    enum { REGION_FAR, REGION_LEAD_IN, REGION_INSIDE } kind;
    size_t stretch;
    int64_t from_ns, to_ns;
};

struct cutter {
    struct event_sink sink; /* the events of the record being read */
    struct reading *reading;
    const struct trim_options *options;
    struct edges *edges;
    struct sorter *sorter;
    /* Chrome's format has the kernel's text beside its events; the others use only the first. */
    struct spool spool, second_spool;
    struct region region; /* the last that was looked up, as a cache */
    struct event record[RECORD_EVENTS], batch[SORTED_AT_ONCE];
    size_t batch_count;
};

struct cutter *cutter_new(struct reading *reading, const struct trim_options *trim_options,
                          enum sorter_mode mode, size_t window_events);
void cutter_free(struct cutter *cutter);

/* Once the reader is done. Afterwards, ask the sorter whether it gave up. */
bool cutter_finish(struct cutter *cutter, struct error *error);

void cutter_find_region(struct cutter *cutter, int64_t time_ns);

/* Holds until the next call on the cutter. */
static inline const struct region *cutter_region(struct cutter *cutter, int64_t time_ns)
{
    if (time_ns < cutter->region.from_ns || time_ns > cutter->region.to_ns)
        cutter_find_region(cutter, time_ns);
    return &cutter->region;
}

/* The record's slice or counter, if it may have to be repeated at an edge; else NULL. */
struct event *cutter_event_to_restate(struct cutter *cutter);

/* Send the events read so far to the edges, without deciding whether to keep a record. */
void cutter_pass_on(struct cutter *cutter);

/*
 * Whether to keep the record that was just read. Sends its events to the edges either way. If it is
 * kept, the spool is told its stretch, and the caller must add its bytes.
 */
bool cutter_keeps(struct cutter *cutter, struct spool *spool, int64_t time_ns);

/* Call for a record that is a step of a binder call (see binder.h). True if it must be dropped. */
bool cutter_drops_binder_step(struct cutter *cutter, struct event step);

#endif
