/* Downloads through libcurl, which honours the usual proxy variables. */
#ifndef PERFGATE_BASE_HTTP_H
#define PERFGATE_BASE_HTTP_H

#include "base/error.h"

#include <stdint.h>

/* Called now and then. The total is 0 while unknown. */
typedef void http_progress(void *context, int64_t done_bytes, int64_t total_bytes);

/*
 * Fetch an http or https URL into the open file, going on from whatever it already holds.
 * Broken connections, stalls and the statuses 408, 429, 500, 502, 503 and 504 are tried again,
 * four times at most without progress, after the server's delay where it names one.
 */
bool http_download(const char *url, int descriptor, http_progress *progress, void *context,
                   struct error *error);

/* The URL without its user, password, query and fragment, which may hold tokens. Caller frees. */
char *http_public_url(const char *url);

#endif
