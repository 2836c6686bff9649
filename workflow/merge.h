/* Makes one run folder of the folders of a plan's shards. docs/reference/ci.md has the rules. */
#ifndef PERFGATE_WORKFLOW_MERGE_H
#define PERFGATE_WORKFLOW_MERGE_H

#include "records/manifest.h"
#include "workflow/out_folder.h"

struct merged_run {
    struct manifest manifest;
    struct result result; /* its cases are the manifest's, in order */
    const char **folders; /* of the shards, by their index; NULL for a missing one */
};

/* Read and join the shards, and start the folder. Release {0} or the run even on failure. */
bool merge_start(const char *const *folders, size_t count, struct out_folder *out,
                 struct merged_run *merged, struct error *error);

/* Write the reports and copy the cases' files. True if the former worked, whatever the error. */
bool merge_write(const struct merged_run *merged, struct out_folder *out, struct error *error);

void merged_run_release(struct merged_run *merged);

#endif
