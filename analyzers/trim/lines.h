/* Cuts the kernel's text, whichever container it is in. */
#ifndef PERFGATE_ANALYZERS_TRIM_LINES_H
#define PERFGATE_ANALYZERS_TRIM_LINES_H

#include "analyzers/traces/text/ftrace.h"
#include "analyzers/trim/cutter.h"

/* Appends a line and its end, as the container wants them. */
typedef void line_encoder(struct buffer *out, struct span line);

/*
 * Far from any stretch only a CPU's last switch matters, so each is held unparsed until the next
 * replaces it.
 */
struct put_off_switch {
    struct buffer payload; /* empty if there is none */
    int64_t time_ns;
};

struct lines {
    struct reader_hooks hooks;
    struct cutter *cutter;
    struct spool *spool;
    line_encoder *encode;
    struct buffer tables; /* systrace's, of processes and threads; encoded */
    struct buffer scratch;
    struct put_off_switch put_off[MOST_CPUS];
    size_t cpu_count, lines_put_off;
    bool has_events;
};

void lines_init(struct lines *lines, struct cutter *cutter, struct spool *spool,
                line_encoder *encode);
void lines_release(struct lines *lines);

void lines_write_events(struct lines *lines, struct byte_sink *sink);

#endif
