/* What differs between the forges' APIs. A new forge is one entry in forges.c. */
#ifndef PERFGATE_REPORTS_PUBLISH_FORGE_H
#define PERFGATE_REPORTS_PUBLISH_FORGE_H

#include <stdbool.h>
#include <stddef.h>

enum commit_state { STATE_PASSED, STATE_FAILED, STATE_BROKEN, STATE_COUNT };

/* Paths follow the API's URL, and may hold {repository}, {request}, {comment} and {commit}. */
struct forge {
    const char *name;
    const char *public_host, *public_api; /* its makers' own service */
    const char *api_path;                 /* on any other host */
    const char *request_mark;             /* in the address of a merge request's web page */
    const char *token_variable, *token_needs;
    const char *authorization; /* the header, up to the token */
    const char *accept;

    bool repository_is_one_segment;                /* its slashes are encoded */
    const char *request_path, *request_commit_key; /* the key is a path, as for json_at() */
    const char *comments_path, *list_query;
    const char *edit_method, *comment_path;
    const char *author_key;

    const char *status_path, *status_name_key;
    const char *states[STATE_COUNT];
    size_t longest_description, longest_link;
};

extern const struct forge github_forge, gitlab_forge, gitea_forge;

/* Ends with NULL. */
extern const struct forge *const forges[];

#endif
