/* A file, a pipe or a zip archive of them, as streams that can be read more than once. */
#ifndef PERFGATE_ANALYZERS_INPUTS_STORED_H
#define PERFGATE_ANALYZERS_INPUTS_STORED_H

#include "analyzers/inputs/input.h"

struct stored;

/* "-" is standard input. A pipe is copied to a temporary file as it is read. NULL on failure. */
struct stored *stored_open(const char *path, struct error *error);
void stored_close(struct stored *stored);

/* The next two are for archives. Anything else has only the entry 0. */
bool stored_is_archive(const struct stored *stored);
size_t stored_entry_count(const struct stored *stored);
const char *stored_entry_name(const struct stored *stored, size_t entry);

/*
 * Start at an entry's beginning, with its compression taken off, and show progress if reading is
 * slow. One input may be open at a time. Release it even on failure.
 */
bool stored_start(struct stored *stored, size_t entry, struct input *input, struct error *error);

/* The same for what may be known to be a table; see wrapper.h. */
bool stored_start_as(struct stored *stored, size_t entry, bool is_table, struct input *input,
                     struct error *error);

/* Whether another program could open it by its path: it is neither a pipe nor an archive. */
bool stored_is_one_file(const struct stored *stored);

/*
 * A new descriptor for the file, if the input that was just started is that file as it is; or -1.
 */
int stored_share_if_plain(const struct stored *stored, const struct input *input);

#endif
