/* Hands one file to a browser on this machine, over HTTP on 127.0.0.1. */
#ifndef PERFGATE_BASE_LOOPBACK_H
#define PERFGATE_BASE_LOOPBACK_H

#include "base/error.h"

#include <stdint.h>

/* A listening descriptor, or -1 with errno set. A port of 0 becomes one that is free. */
int loopback_listen(uint16_t *port);

/* Whether something accepts connections there. */
bool loopback_is_listening(uint16_t port);

struct offer {
    const char *path;             /* in the URL */
    int file;                     /* seekable */
    const char *origin;           /* of the only other site that may read it */
    const char *page_path, *page; /* HTML to serve beside it; both may be NULL */
};

/*
 * Serve until the file has been sent whole, or until interrupted() says to stop. Any other path is
 * not found, and a request for a host other than this machine is refused.
 */
bool loopback_serve(int listener, const struct offer *offer, struct error *error);

#endif
