/* Whole files and folders. Failing to read is the input's fault; failing to write, the system's. */
#ifndef PERFGATE_BASE_FILE_H
#define PERFGATE_BASE_FILE_H

#include "base/buffer.h"
#include "base/span.h"

#include <dirent.h>
#include <sys/stat.h>

/* Replace the buffer's content with the file's. A file longer than `limit` is refused. */
bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error);

/* The old or the new content is always whole. new_file.h does the same for a stream. */
bool file_write(const char *path, struct span content, struct error *error);

/* The same in the place of a file that is gone by now, whose mode it takes. `old` may be NULL. */
bool file_write_after(const char *path, const struct stat *old, struct span content,
                      struct error *error);

/* Remove the regular file that the path leads to. Links and streams stay, to be written again. */
bool file_remove(const char *path, struct error *error);

/* Write everything to a descriptor. False leaves the cause in errno. */
bool file_write_all(int descriptor, struct span content);

/* Map a regular file read-only. Release it with file_unmap(). */
bool file_map(const char *path, struct span *content, struct error *error);
void file_unmap(struct span *content);

/* A descriptor for a new file under TMPDIR that has no name, or -1 with errno set. */
int file_open_temporary(void);

bool file_exists(const char *path);
bool folder_exists(const char *path);
bool folder_has_file(const char *folder, const char *name);
bool path_is_vacant(const char *path); /* surely nothing is there, but perhaps a dangling link */

/* A FIFO, a device, or the file behind our standard output or error: not to be replaced. */
bool path_is_stream(const char *path);
int path_standard_stream(const char *path); /* which of those two descriptors it is, or -1 */

/* Create a folder and any missing parents. */
bool folder_create(const char *path, struct error *error);

/* A new folder under TMPDIR, or NULL. The caller removes it and frees the path. */
char *folder_create_temporary(struct error *error);

/* For readdir() and closedir(). NULL if it cannot be listed. */
DIR *folder_open(const char *path);

/* Remove a folder and all in it, following no links. Best effort. */
void folder_remove(const char *path);

/* `name` itself if absolute, else under `folder`. The caller frees the result, here and below. */
char *path_join(const char *folder, const char *name);
char *path_parent(const char *path);
char *path_absolute(const char *path);
char *path_resolved(const char *path); /* with no links; NULL if it cannot be reached */
char *path_followed(const char *path); /* where a link leads, even if nothing is there yet */

/* The relative way to `path` from the folder of the file `start`, which holds in any checkout. */
char *path_between(const char *start, const char *path);

/* The last part of a path. Borrowed from the path, here and below. */
const char *path_name(const char *path);

/* Relative to `folder` if it starts with that, and else as it is. */
const char *path_within(const char *folder, const char *path);
const char *path_from_here(const char *path); /* the same for the working folder */

#endif
