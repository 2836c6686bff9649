/* Why a transfer got no answer. For http.c alone. */
#ifndef PERFGATE_BASE_HTTP_TROUBLE_H
#define PERFGATE_BASE_HTTP_TROUBLE_H

#include <curl/curl.h>

/* The status with which a proxy refused to open a tunnel, or 0. */
long http_trouble_of_tunnel(CURL *curl);

/*
 * The cause and the next step, which the caller frees. libcurl's own detailed messages are never
 * used, since they can quote a proxy's password.
 */
void http_trouble_explain(CURL *curl, CURLcode code, char **problem, char **advice);

#endif
