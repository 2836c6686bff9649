/* Which wheel to download and where to, and the bar that shows it coming. */
#ifndef PERFGATE_RUNNER_RUNTIMES_WHEEL_REQUEST_H
#define PERFGATE_RUNNER_RUNTIMES_WHEEL_REQUEST_H

#include "runner/runtimes/runtime.h"

/* One other than this host. */
struct wheel_platform {
    const char *abi;    /* in the store */
    const char *tag;    /* in the wheel's name, and for pip */
    const char *triple; /* for uv */
};

struct wheel_request {
    const char *runtime;
    char *project;      /* its name in the package index */
    char *requirement;  /* that and its versions, as pip takes them */
    const char *python; /* whose wheel an installer is asked for; only its library is used */
    const char *folder; /* borrowed; empty, and the download's to fill */
    const struct wheel_platform *platform; /* NULL for this host */
};

/* For that version, or with "" for the newest of those tested that this host can have. */
struct wheel_request wheel_request_for(const struct runtime *runtime, const char *version,
                                       const char *folder);
void wheel_request_release(struct wheel_request *request);

/* Each is 0 while unknown. */
void wheel_request_show(const struct wheel_request *request, double done_bytes, double total_bytes);

#endif
