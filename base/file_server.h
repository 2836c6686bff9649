/* Hands one file to a browser on this machine, over HTTP on 127.0.0.1. */
#ifndef PERFGATE_BASE_FILE_SERVER_H
#define PERFGATE_BASE_FILE_SERVER_H

#include "base/error.h"

#include <stdint.h>

/* A listening descriptor, or -1 with errno set. A port of 0 becomes one that is free. */
int file_server_listen(uint16_t *port);

/* Whether something accepts connections there. */
bool local_port_is_listening(uint16_t port);

struct served_file {
    const char *path;             /* in the URL */
    int file;                     /* seekable */
    const char *origin;           /* of the only other site that may read it */
    const char *page_path, *page; /* HTML to serve beside it; both may be NULL */
};

/*
 * Serve until the file has been sent whole, or until interrupted() says to stop. Any other path is
 * not found, and a request for a host other than this machine is refused. The listener stays the
 * caller's.
 */
bool file_server_run(int listener, const struct served_file *served, struct error *error);

#endif
