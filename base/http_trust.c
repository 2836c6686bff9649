#include "base/http_trust.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/memory.h"

#include <glob.h>
#include <stdlib.h>

/* Python's two may also name a folder. */
static const char *const variables[] = {HTTP_TRUST_VARIABLE, "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE",
                                        "PIP_CERT"};

static const char *const system_files[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Red Hat, Fedora */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* their older name for it */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",                                 /* Alpine */
};
#define SYSTEM_FOLDER "/etc/ssl/certs"

/* libcurl insists on a file, so where there are only folders, it gets one of their own. */
static char *any_file_in(const char *folders)
{
    char *file = NULL;
    for (struct span rest = span_of(folders), folder;
         !file && span_take_field(&rest, ':', &folder);) {
        char *pattern = xprintf("%.*s/????????.0", SPAN_ARGS(folder));
        glob_t found = {0};
        if (glob(pattern, GLOB_NOESCAPE, NULL, &found) == GLOB_NOSPACE)
            out_of_memory();
        for (size_t i = 0; !file && i < found.gl_pathc; i++)
            file = file_exists(found.gl_pathv[i]) ? xstrdup(found.gl_pathv[i]) : NULL;
        globfree(&found);
        free(pattern);
    }
    return file ? file : xstrdup(HTTP_TRUST_NO_FILE);
}

struct http_trust http_trust_find(void)
{
    struct http_trust trust = {0};
    for (size_t i = 0; !trust.file && i < COUNT_OF(variables); i++) {
        const char *path = env_or(variables[i], NULL);
        if (!path)
            continue;
        if (!folder_exists(path)) {
            trust.file = xstrdup(path);
            trust.variable = variables[i];
        } else if (!trust.folders) {
            trust.folders = path;
        }
    }
    if (!trust.folders)
        trust.folders = env_or("SSL_CERT_DIR", SYSTEM_FOLDER);
    for (size_t i = 0; !trust.file && i < COUNT_OF(system_files); i++)
        trust.file = file_exists(system_files[i]) ? xstrdup(system_files[i]) : NULL;
    if (!trust.file)
        trust.file = any_file_in(trust.folders);
    return trust;
}
