#include "base/http_trouble.h"

#include "base/environment.h"
#include "base/http.h"
#include "base/http_trust.h"
#include "base/memory.h"

#include <errno.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <unistd.h>

long http_trouble_of_tunnel(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &status);
    return status / 100 == 2 ? 0 : status;
}

/* The one that libcurl reads for this origin, unless no_proxy exempts it. NULL if none is set. */
static const char *proxy_variable(const char *origin)
{
    static const char *const secure[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
                                         NULL};
    static const char *const plain[] = {"http_proxy", "all_proxy", "ALL_PROXY", NULL};
    const char *const *name = span_starts_with(span_of(origin), "https:") ? secure : plain;
    while (*name && !env_or(*name, NULL))
        name++;
    return *name;
}

static void explain_bad_store(char **problem, char **advice)
{
    struct http_trust trust = http_trust_find();
    const char *cause =
        access(trust.file, R_OK) == 0 ? "it is not a list of PEM certificates" : strerror(errno);
    if (trust.variable) {
        *problem =
            xprintf("cannot use '%s', which %s names: %s", trust.file, trust.variable, cause);
        *advice =
            xprintf("correct %s, or unset it to trust the system's certificates", trust.variable);
    } else {
        *problem = strcmp(trust.file, HTTP_TRUST_NO_FILE) == 0
                       ? xstrdup("this system has no certificate authorities")
                       : xprintf("cannot use the authorities in '%s': %s", trust.file, cause);
        *advice = xstrdup("install the package ca-certificates, or set " HTTP_TRUST_VARIABLE
                          " to a PEM file of certificates");
    }
    free(trust.file);
}

static void explain_stranger(const char *holder, char **problem, char **advice)
{
    struct http_trust trust = http_trust_find();
    *problem = xprintf("the certificate of %s is not signed by an authority in %s or %s", holder,
                       trust.file, trust.folders);
    *advice = xprintf("if you trust its signer, such as your company, set %s to a PEM file that "
                      "holds the signer's certificate",
                      trust.variable ? trust.variable : HTTP_TRUST_VARIABLE);
    free(trust.file);
}

static void explain_certificate(const char *holder, long finding, char **problem, char **advice)
{
    switch (finding) {
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
        explain_stranger(holder, problem, advice);
        break;
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        *problem =
            xprintf("the certificate of %s %s", holder,
                    finding == X509_V_ERR_CERT_HAS_EXPIRED ? "has expired" : "is not valid yet");
        *advice = xstrdup("check this machine's clock, or have the certificate renewed");
        break;
    /* libcurl compares the names itself, and then leaves no finding of OpenSSL's. */
    case X509_V_OK:
    case X509_V_ERR_UNSPECIFIED:
        *problem = xprintf("the certificate of %s is for another name", holder);
        *advice = xstrdup("write the host in the address as its certificate names it");
        break;
    default:
        *problem = xprintf("the certificate of %s is refused: %s", holder,
                           X509_verify_cert_error_string(finding));
        *advice = xstrdup("have its owner replace the certificate");
    }
}

static void explain_refused_peer(CURL *curl, const char *origin, const char *proxy, char **problem,
                                 char **advice)
{
    long of_proxy = X509_V_OK, of_server = X509_V_OK;
    curl_easy_getinfo(curl, CURLINFO_PROXY_SSL_VERIFYRESULT, &of_proxy);
    curl_easy_getinfo(curl, CURLINFO_SSL_VERIFYRESULT, &of_server);
    char *holder = proxy && of_proxy ? xprintf("the proxy in %s", proxy) : xstrdup(origin);
    explain_certificate(holder, of_proxy ? of_proxy : of_server, problem, advice);
    free(holder);
}

void http_trouble_explain(CURL *curl, CURLcode code, char **problem, char **advice)
{
    /* After a redirect, this is not the host that the user wrote. */
    const char *url = NULL;
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
    char *known = url ? http_origin(url) : NULL;
    const char *origin = known ? known : "the server", *proxy = proxy_variable(origin);
    long refusal = http_trouble_of_tunnel(curl);

    if (code == CURLE_SSL_CACERT_BADFILE) {
        explain_bad_store(problem, advice);
    } else if (code == CURLE_PEER_FAILED_VERIFICATION) {
        explain_refused_peer(curl, origin, proxy, problem, advice);
    } else if (proxy && refusal) {
        *problem = xprintf("the proxy in %s answered %ld for %s", proxy, refusal, origin);
        /* tinyproxy answers a wrong password with 401. */
        *advice =
            refusal == 407 || refusal == 401
                ? xprintf("give the proxy's login in %s, as USER:PASSWORD@ before the host", proxy)
                : xstrdup("have the proxy allow that host, or add the host to no_proxy");
    } else {
        *problem = xstrdup(code == CURLE_WRITE_ERROR ? "the answer is larger than 32 MiB"
                                                     : curl_easy_strerror(code));
        *advice = proxy ? xprintf("check the address, the network, %s and no_proxy", proxy)
                        : xstrdup("check the address and the network; behind a proxy, set "
                                  "https_proxy or http_proxy");
    }
    free(known);
}
