/* Downloads and single requests. Both honour the proxy variables, and always verify: http_trust.h.
 */
#ifndef PERFGATE_BASE_HTTP_H
#define PERFGATE_BASE_HTTP_H

#include "base/buffer.h"
#include "base/span.h"

#include <stdint.h>

/* Called now and then. The total is 0 while unknown. */
typedef void http_progress(void *context, int64_t done_bytes, int64_t total_bytes);

/*
 * Fetch an http or https URL into the open file, going on from whatever it already holds.
 * Failed look-ups, broken connections, stalls and the statuses 408, 429, 500, 502, 503 and 504 are
 * tried again, four times at most without progress, after the server's delay where it names one.
 * Logins come from the URL, or from the netrc file that PERFGATE_NETRC names.
 */
bool http_download(const char *url, int descriptor, http_progress *progress, void *context,
                   struct error *error);

/* Fails for plain HTTP, unless to loopback or with PERFGATE_ALLOW_HTTP=1. `secret` is "the token".
 */
bool http_check_private(const char *url, const char *secret, struct error *error);

/* The same, if the URL holds a user or a password. */
bool http_check_login(const char *url, struct error *error);

/* Sleep, and say so if it is for a second or more. Ends early on an interrupt. */
void http_wait_before_retry(int64_t delay_ns);

/* The URL without its user, password, query and fragment, which may hold tokens. Caller frees. */
char *http_public_url(const char *url);

/* "scheme://host:port", or NULL unless it is an http or https URL. Caller frees. */
char *http_origin(const char *url);

/* Append with all but letters, digits, "-._~" and the characters of `kept` percent-encoded. */
void http_add_encoded(struct buffer *out, const char *text, const char *kept);

struct http_request {
    const char *method, *url;
    const char *const *headers; /* "Name: value", ending with NULL */
    const char *body;           /* or NULL */
};

struct http_response {
    long status;            /* 0 if no whole answer came */
    char *problem, *advice; /* why not, and the next step */
    bool transient; /* a broken connection, a stall, or a status that http_download() lists */
    bool sent;      /* the server may have acted on the request */
    int64_t retry_after_s;
    char *redirect; /* an absolute URL, or NULL */
    struct buffer headers, body;
};

/*
 * One request, which is neither repeated nor redirected, so the headers go only to this URL.
 * The answer may take a minute and hold 32 MiB. Release the response, whatever it says.
 */
void http_send(const struct http_request *request, struct http_response *response);
void http_response_release(struct http_response *response);

/* Borrowed from the response. Its data is NULL if there is no such header. */
struct span http_header(const struct http_response *response, const char *name);

#endif
