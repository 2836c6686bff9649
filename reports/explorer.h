/* Files for Google's Model Explorer: node data to lay over a model, and the model's graph. */
#ifndef PERFGATE_REPORTS_EXPLORER_H
#define PERFGATE_REPORTS_EXPLORER_H

#include "base/json.h"

/*
 * From a graph with its nodes and any overlay, write those of time.json, change.json and
 * fallback.json that have something to show, and graph.json unless Model Explorer opens the model
 * unaided. Those of an earlier export are removed. Appends the command that opens them.
 */
bool explorer_write(const char *folder, const json_t *graph, const char *model_path,
                    struct buffer *command, struct error *error);

/* The files that explorer_write() may write or remove; NULL after the last. */
const char *explorer_file_name(size_t index);

#endif
