/*
 * Where a result belongs, as an object of strings, any of which may be absent:
 *   forge, api_url, repository, commit
 *   request   the number of the merge request
 *   link      the page of the job
 *   head      "owner:branch", where GitHub names no request since it comes from a fork
 *   pipeline  GitLab's, for the commit
 *   fork      the project that runs that pipeline, where it is not the request's
 *   source_commit  the request's head, where GitLab's `commit` is a trial merge of it
 *   conclusion     of the GitHub workflow that measured, where another one publishes
 * Nothing is taken from the result, which a fork's job may have written.
 */
#ifndef PERFGATE_REPORTS_PUBLISH_PLACE_H
#define PERFGATE_REPORTS_PUBLISH_PLACE_H

#include "base/json.h"
#include "reports/publish/forge.h"

/* From the variables of GitHub or Gitea Actions, GitLab CI, Jenkins, CircleCI or Buildkite. */
json_t *place_from_ci(void);

/* Add what `found` knows to what the user gave, unless that names another forge or repository. */
void place_complete(json_t *place, const json_t *found);

/* NULL if the place names none, or an unknown one. */
const struct forge *place_forge(const json_t *place);

/* Whether the forge can be called with these values. */
bool place_check(const json_t *place, struct error *error);

/* Fill in one of the forge's paths. The caller frees the result. */
char *place_path(const json_t *place, const char *pattern, json_int_t comment);

#endif
