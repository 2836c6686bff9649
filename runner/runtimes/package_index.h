/* Downloads a wheel where there is neither pip nor uv, from the places that pip's settings name. */
#ifndef PERFGATE_RUNNER_RUNTIMES_PACKAGE_INDEX_H
#define PERFGATE_RUNNER_RUNTIMES_PACKAGE_INDEX_H

#include "runner/runtimes/wheel_request.h"

/*
 * The highest version that fits the request and this host, checked against the SHA-256 in its link.
 * Gives its path, which the caller frees, or NULL. An index's page may hold 32 MiB.
 */
char *package_index_download(const struct wheel_request *request, struct error *error);

#endif
