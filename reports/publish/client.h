/* JSON calls to one server, with patience for what is transient and none for anything else. */
#ifndef PERFGATE_REPORTS_PUBLISH_CLIENT_H
#define PERFGATE_REPORTS_PUBLISH_CLIENT_H

#include "base/json.h"

/* Borrows its strings. */
struct client {
    const char *base_url;       /* requests never leave its scheme, host and port */
    const char *const *headers; /* ending with NULL */
    const char *secret;         /* kept out of messages, even if the server repeats it */
    const char *access_advice;  /* the next step after 401, 403 or 404 */
    bool url_is_secret;         /* messages name only the host */
    double wait_left_ns;        /* for all calls together */
};

struct call {
    const char *method;
    const char *path; /* appended to the base URL */
    const char *body; /* JSON, or NULL */
    /* Doing it twice does harm, so it is not repeated once the server may have acted. */
    bool only_once;
    bool conflict_is_transient;
};

struct reply {
    long status;
    json_t *body;    /* NULL unless it is JSON */
    char *next_page; /* the query of the next page, or NULL */
    bool in_doubt;   /* a call that is made only once failed, and may yet have worked */
};

/* True for a status of 2xx. Release the reply either way. */
bool client_call(struct client *client, struct call call, struct reply *reply, struct error *error);
void reply_release(struct reply *reply);

/* The items of all pages of a list, of which there may be 100. NULL on failure. */
json_t *client_list(struct client *client, const char *path, struct error *error);

/* Sleep before the next try, for longer each time. False if the tries or the time are used up. */
bool client_back_off(struct client *client, int failures);

#endif
