/* Cuts a trace of any size down to an excerpt in the same format. */
#ifndef PERFGATE_ANALYZERS_TRIM_TRIM_H
#define PERFGATE_ANALYZERS_TRIM_TRIM_H

#include "analyzers/trim/selection.h"
#include "analyzers/trim/spool.h"

/*
 * Finds the one trace in what is stored, or the one called `entry` in an archive. Fails with what
 * the file looks like, if it is no trace.
 */
bool trim_find_trace(struct stored *stored, const char *entry, struct trace_source *source,
                     struct error *error);

/* `trace` is the source's summary. A failure to write is left in the sink. */
bool trim_write(struct trace_source source, const struct trace_options *options,
                const struct trace_summary *trace, const stretch_list *stretches,
                struct byte_sink *sink, struct error *error);

/* Whether these first bytes of a file, with gzip undone, are those of an excerpt. */
bool trim_is_excerpt(struct span start);

/* The bytes that a viewer must take in, with all compression undone. Stops soon after `most`. */
bool trim_measure(struct trace_source source, uint64_t most, uint64_t *bytes, struct error *error);

#endif
