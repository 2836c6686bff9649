/*
 * The folder that a command writes its reports in. It belongs to one command, takes one perfgate
 * at a time, and never shows an earlier result as this one's. See docs/reference/files.md.
 */
#ifndef PERFGATE_WORKFLOW_OUT_FOLDER_H
#define PERFGATE_WORKFLOW_OUT_FOLDER_H

#include "base/lock.h"
#include "records/result.h"

#include <sys/stat.h>

enum { OUT_FOLDER_REPORTS = 5 };

/* Set the first members, and leave the rest zero. */
struct out_folder {
    const char *command;     /* such as "run" */
    string_list inputs;      /* paths that the command reads, and so may not replace; owned */
    const char *path;        /* NULL to write nothing */
    bool holds_a_run;        /* the command writes run.json and cases/ too */
    bool judges_its_run;     /* the command judges the run that is in this very folder */
    bool renders_its_result; /* the command only renders the result in this very folder */

    struct lock lock;
    struct stat removed[OUT_FOLDER_REPORTS]; /* to hand on their modes */
};

/*
 * Call it before anything else can fail. If the folder exists: lock it, refuse it unless all that
 * would be replaced is this command's own, and put the earlier reports out of the way.
 */
bool out_folder_claim(struct out_folder *out, struct error *error);

/* The same, after creating the folder. Either may be called again. */
bool out_folder_create(struct out_folder *out, struct error *error);

/* Keep the earlier result as result.fuller.json, which outlives the next one; and remove that. */
bool out_folder_keep_fuller(const struct out_folder *out, struct error *error);
bool out_folder_drop_fuller(const struct out_folder *out, struct error *error);

/* Set `run_folder`, by which `accept` tells a copied folder. Does nothing until it exists. */
void out_folder_name(const struct out_folder *out, struct run_origin *run);

/* Write every report. One that fails stops no other. */
bool out_folder_write(struct out_folder *out, const struct result *result, struct error *error);

void out_folder_release(struct out_folder *out);

#endif
