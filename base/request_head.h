/* The head of an HTTP/1 request, as far as a server of fixed files needs it. */
#ifndef PERFGATE_BASE_REQUEST_HEAD_H
#define PERFGATE_BASE_REQUEST_HEAD_H

#include "base/span.h"

enum { LONGEST_REQUEST_HEAD = 16 * 1024 };

/* Borrows from the bytes. A header that is absent has no data. */
struct request_head {
    struct span method, path; /* the path is without its query */
    struct span host, origin;
};

enum request_state { REQUEST_PARTIAL, REQUEST_WHOLE, REQUEST_MALFORMED };

/* One that has not ended within LONGEST_REQUEST_HEAD is malformed. */
enum request_state request_head_parse(struct request_head *head, struct span bytes);

#endif
