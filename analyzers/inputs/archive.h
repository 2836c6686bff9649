/* The files in a zip archive, as sources. */
#ifndef PERFGATE_ANALYZERS_INPUTS_ARCHIVE_H
#define PERFGATE_ANALYZERS_INPUTS_ARCHIVE_H

#include "analyzers/inputs/input.h"

#include <zip.h>

/* Borrows the descriptor. NULL on failure. Close it with zip_discard(). */
zip_t *archive_open(int descriptor, struct error *error);

typedef void archive_progress(void *context, uint64_t done_bytes, uint64_t entry_bytes);

/* NULL on failure. Free the source before closing the archive. */
struct source *archive_open_entry(zip_t *zip, size_t index, archive_progress *progress,
                                  void *context, struct error *error);

#endif
