#include "records/run_folder.h"

#include "base/file.h"
#include "records/document.h"

#include <stdlib.h>

char *side_file_path(const char *case_folder, enum side side, enum side_file file)
{
    static const char *const endings[] = {[FILE_LOG] = "log",
                                          [FILE_TRACED_LOG] = "traced.log",
                                          [FILE_TRACE] = "pftrace",
                                          [FILE_PLACEMENT_TRACE] = "placement.pftrace",
                                          [FILE_PLACEMENT_LOG] = "placement.log",
                                          [FILE_TIMED_TRACE] = "timed.pftrace",
                                          [FILE_ETDUMP] = "etdump",
                                          [FILE_PROFILE] = "profile.json",
                                          [FILE_PROFILE_LOG] = "profile.log",
                                          [FILE_TURN_PROFILE] = "turn.profile",
                                          [FILE_OPERATORS] = "operators.json",
                                          [FILE_PROMPT_PROFILE] = "prompt.profile",
                                          [FILE_PROMPT_OPERATORS] = "prompt.operators.json",
                                          [FILE_OUTPUTS] = "outputs.json",
                                          [FILE_GRAPH] = "graph.json"};
    return xprintf("%s/%s.%s", case_folder, side_name(side), endings[file]);
}

json_t *side_file_read(const char *case_folder, enum side side, enum side_file file)
{
    char *path = side_file_path(case_folder, side, file);
    json_t *document = json_read_file(path, &(struct error){0});
    free(path);
    return document;
}

bool side_file_write(const char *case_folder, enum side side, enum side_file file,
                     const json_t *document, struct error *error)
{
    char *path = side_file_path(case_folder, side, file);
    bool written = json_write_file(path, document, error);
    free(path);
    return written;
}

bool samples_read(const char *case_folder, struct case_samples *samples, struct error *error)
{
    char *path = path_join(case_folder, SAMPLES_FILE);
    bool read = record_read_file(&case_samples_record, path, samples, error);
    free(path);
    return read;
}

bool samples_write(const char *case_folder, const struct case_samples *samples, struct error *error)
{
    char *path = path_join(case_folder, SAMPLES_FILE);
    bool written = record_write_file(&case_samples_record, path, samples, error);
    free(path);
    return written;
}

bool case_folder_is_evidence(const char *name)
{
    return strcmp(name, SAMPLES_FILE) == 0 || span_starts_with(span_of(name), "new.") ||
           span_starts_with(span_of(name), "old.");
}
