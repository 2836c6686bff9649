/* The files in a zip archive, as sources. */
#ifndef PERFGATE_ANALYZERS_INPUTS_ARCHIVE_H
#define PERFGATE_ANALYZERS_INPUTS_ARCHIVE_H

#include "analyzers/inputs/input.h"

enum { MOST_ZIP_ENTRIES = 10000 };

struct archive;

typedef void archive_progress(void *context, uint64_t done_bytes, uint64_t entry_bytes);

/* Borrows the descriptor. NULL on failure. */
struct archive *archive_open(int descriptor, archive_progress *progress, void *context,
                             struct error *error);
void archive_close(struct archive *archive); /* takes NULL */

size_t archive_entry_count(const struct archive *archive);
const char *archive_entry_name(const struct archive *archive, size_t entry);

/* NULL on failure. Free the source before closing the archive. */
struct source *archive_open_entry(struct archive *archive, size_t index, struct error *error);

#endif
