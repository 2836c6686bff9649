/* Shows a reader's records, bytes and all, to someone who copies some of them. */
#ifndef PERFGATE_ANALYZERS_TRACES_TAP_H
#define PERFGATE_ANALYZERS_TRACES_TAP_H

#include "base/span.h"

struct chrome_record;
struct ftrace_line;
struct ftrace_text;
struct perfetto;
struct tapped_packet;

/* Only those that its format has records for need be set. */
struct tap {
    /* A packet, once its events have been emitted. */
    void (*packet)(struct tap *tap, struct perfetto *perfetto, const struct tapped_packet *packet);
    /* A packet that holds kernel events. Reading them is left to the tap. */
    void (*bundle)(struct tap *tap, struct perfetto *perfetto, struct span packet,
                   struct span bundle);

    /* A line with an event. Its payload is left to the tap, which gives false if it is malformed.
     */
    bool (*event_line)(struct tap *tap, struct ftrace_text *text, const struct ftrace_line *line);
    /* A line of systrace's table of processes. */
    void (*table_line)(struct tap *tap, struct span line);
    /* The end of a run of such lines. */
    void (*text_end)(struct tap *tap, struct ftrace_text *text);

    /* An object in Chrome's format, once its events have been emitted. */
    void (*object)(struct tap *tap, const struct chrome_record *record, struct span object);
};

#endif
