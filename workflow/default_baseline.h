/*
 * perfgate.baseline.json, where `accept` stores the runs of every config that names no baseline.
 * Each case lists the `configs` that it was accepted from, so that a config finds its own cases
 * again and is never held to another's. A case that lists none belongs to perfgate.yaml.
 */
#ifndef PERFGATE_WORKFLOW_DEFAULT_BASELINE_H
#define PERFGATE_WORKFLOW_DEFAULT_BASELINE_H

#include "records/baseline.h"

#define DEFAULT_BASELINE "perfgate.baseline.json"

/*
 * Add the config to those of a case in the file at `path`. `was_stored` says that the file had the
 * case before this run was accepted.
 */
void default_baseline_claim(const char *path, const char *config, bool was_stored,
                            string_list *configs);

/* Drop the cases that are not the config's. Gives whether any is left, or none was dropped. */
bool default_baseline_narrow(const char *path, const char *config, struct baseline *baseline);

/*
 * The one beside the config, or else in the working folder, if it holds a case of that config or
 * is too damaged to tell; else NULL. The caller frees it.
 */
char *default_baseline_find(const char *config);

#endif
