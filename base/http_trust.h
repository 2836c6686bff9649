/*
 * The certificate authorities that the user trusts. A libcurl that is shipped with perfgate knows
 * only the paths of the machine that built it, so its defaults must never be used.
 */
#ifndef PERFGATE_BASE_HTTP_TRUST_H
#define PERFGATE_BASE_HTTP_TRUST_H

#define HTTP_TRUST_VARIABLE "CURL_CA_BUNDLE" /* the one that overrules the others */

/* As in OpenSSL, both count. Neither is ever NULL, which to libcurl would mean its default. */
struct http_trust {
    char *file;           /* HTTP_TRUST_NO_FILE if there are no authorities at all */
    const char *folders;  /* with colons between them */
    const char *variable; /* the one that names the file, or NULL */
};

#define HTTP_TRUST_NO_FILE "/dev/null"

/* From the environment, and else from where distributions keep them. The caller frees the file. */
struct http_trust http_trust_find(void);

#endif
