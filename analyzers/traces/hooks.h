/*
 * Callbacks through which a reader shows each record with its raw bytes, so that trim can copy it.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_HOOKS_H
#define PERFGATE_ANALYZERS_TRACES_HOOKS_H

#include "base/span.h"

struct chrome_record;
struct ftrace_line;
struct ftrace_text;
struct perfetto;
struct parsed_packet;

/* Only the hooks for the format's own kinds of record need be set. */
struct reader_hooks {
    /* A packet, once its events have been emitted. */
    void (*packet)(struct reader_hooks *hooks, struct perfetto *perfetto,
                   const struct parsed_packet *packet);
    /* A packet that holds kernel events. The hook must parse them. */
    void (*bundle)(struct reader_hooks *hooks, struct perfetto *perfetto, struct span packet,
                   struct span bundle);

    /*
     * A line with an event. The hook must parse its payload, and gives false if that is malformed.
     */
    bool (*event_line)(struct reader_hooks *hooks, struct ftrace_text *text,
                       const struct ftrace_line *line);
    /* A line of systrace's table of processes. */
    void (*table_line)(struct reader_hooks *hooks, struct span line);
    /* The end of a run of such lines. */
    void (*text_end)(struct reader_hooks *hooks, struct ftrace_text *text);

    /* An object in Chrome's format, once its events have been emitted. */
    void (*object)(struct reader_hooks *hooks, const struct chrome_record *record,
                   struct span object);
};

#endif
