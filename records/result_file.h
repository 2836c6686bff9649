/* result.json, and views.json beside it, which holds what only report.html draws. */
#ifndef PERFGATE_RECORDS_RESULT_FILE_H
#define PERFGATE_RECORDS_RESULT_FILE_H

#include "records/result.h"

#include <stdio.h>

enum { VIEWS_FORMAT_VERSION = 1 };

/* Where a result waits until the next one is written. */
#define EARLIER_RESULT_FILE "result.earlier.json"

/*
 * Fill {0} from a run folder or a file, perhaps from a job that is not trusted. It then has a case,
 * and all its text is printable. Release it even on failure.
 */
bool result_read(const char *folder_or_file, struct result *result, struct error *error);

/*
 * The same for a merge, which would spend half its time spelling each number again. result_print()
 * copies these cases' text from the folder and adds their `shard`, so empty the `saved` of a case
 * that changes in any other way. The folder's name must outlive the cases.
 */
bool result_read_shard(const char *folder, struct result *result, struct error *error);

/* Give its sides their `views` from the folder's views.json, if that is of the same run. */
bool result_read_views(const char *folder, struct result *result, struct error *error);

/* Each holds the text of few cases at a time. Ask ferror() afterwards. */
void result_print(FILE *out, const struct result *result);
void result_print_views(FILE *out, const struct result *result);

enum file_match { FILE_IS_OTHER, FILE_MATCHES, FILE_IS_NEWER };

/* Whether the file, whose content is given, is one of the two, even if it is cut short. */
enum file_match result_match(const char *path, struct span content);
enum file_match result_match_views(const char *path, struct span content);

#endif
