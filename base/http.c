#include "base/http.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/http_trouble.h"
#include "base/http_trust.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_RETRIES = 4, MOST_ATTEMPTS = 50, STALL_SECONDS = 30, LONGEST_DELAY_SECONDS = 60 };
enum { STATUS_RANGE_NOT_SATISFIABLE = 416 };
enum { LONGEST_ANSWER_SECONDS = 60 };
#define LARGEST_ANSWER (32 * MIB)
#define FIRST_DELAY_NS (250 * NS_PER_MS)
#define PLAIN_VARIABLE "PERFGATE_ALLOW_HTTP"
#define LOGINS_VARIABLE "PERFGATE_NETRC"

struct transfer {
    int descriptor;
    int64_t resumed_bytes;
    int write_failure;
    http_progress *progress;
    void *context;
};

/* libcurl fixes the signature. NOLINTNEXTLINE(readability-non-const-parameter) */
static size_t store(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    if (file_write_all(transfer->descriptor, (struct span){bytes, size * count}))
        return size * count;
    transfer->write_failure = errno;
    return 0;
}

static int report(void *context, curl_off_t total, curl_off_t done, curl_off_t to_send,
                  curl_off_t sent)
{
    (void)to_send, (void)sent;
    const struct transfer *transfer = context;
    transfer->progress(transfer->context, transfer->resumed_bytes + done,
                       total ? transfer->resumed_bytes + total : 0);
    return interrupted();
}

/* Left to curl_easy_init(), this is not safe in threads. With CURLOPT_NOSIGNAL, SIGPIPE is ours. */
static void start_library(void)
{
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* NULL if the URL lacks it, or is malformed. The caller frees it. */
static char *part_of(const char *url, CURLUPart part)
{
    CURLU *parts = curl_url();
    char *found = NULL;
    if (!parts)
        out_of_memory();
    CURLUcode code = curl_url_set(parts, CURLUPART_URL, url, 0);
    code = code == CURLUE_OK ? curl_url_get(parts, part, &found, CURLU_DEFAULT_PORT) : code;
    if (code == CURLUE_OUT_OF_MEMORY)
        out_of_memory();
    char *copy = found ? xstrdup(found) : NULL;
    curl_free(found);
    curl_url_cleanup(parts);
    return copy;
}

static bool is_plain(const char *url)
{
    return strncasecmp(url, "https://", strlen("https://")) != 0;
}

static bool is_loopback(const char *url)
{
    char *host = part_of(url, CURLUPART_HOST);
    struct in_addr address;
    bool found = host && (strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                          (inet_pton(AF_INET, host, &address) == 1 &&
                           ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET));
    free(host);
    return found;
}

static bool allows_plain(void)
{
    return strcmp(env_or(PLAIN_VARIABLE, ""), "1") == 0;
}

static bool may_carry_secrets(const char *url)
{
    return !is_plain(url) || is_loopback(url) || allows_plain();
}

bool http_check_private(const char *url, const char *secret, struct error *error)
{
    if (may_carry_secrets(url))
        return true;
    char *origin = http_origin(url);
    fail_input(error,
               "%s would go to %s unencrypted; use https, or set " PLAIN_VARIABLE
               "=1 if you trust the network",
               secret, origin ? origin : "its server");
    free(origin);
    return false;
}

bool http_check_login(const char *url, struct error *error)
{
    char *user = part_of(url, CURLUPART_USER), *password = part_of(url, CURLUPART_PASSWORD);
    bool is_safe = !(user || password) || http_check_private(url, "the login in the URL", error);
    free(user);
    free(password);
    return is_safe;
}

static void set_authorities(CURL *curl)
{
    struct http_trust trust = http_trust_find();
    /* If one of these were not copied, libcurl would trust its own default. */
    if (curl_easy_setopt(curl, CURLOPT_CAINFO, trust.file) == CURLE_OUT_OF_MEMORY ||
        curl_easy_setopt(curl, CURLOPT_CAPATH, trust.folders) == CURLE_OUT_OF_MEMORY ||
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, trust.file) == CURLE_OUT_OF_MEMORY ||
        curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, trust.folders) == CURLE_OUT_OF_MEMORY)
        out_of_memory();
    free(trust.file);
}

static CURL *open_handle(const char *url)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);
    CURL *curl = curl_easy_init();
    if (!curl)
        out_of_memory();
    curl_easy_setopt(curl, CURLOPT_URL, url);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    /* A proxy would read what was meant to stay on this machine. */
    if (is_plain(url) && is_loopback(url)) {
        char *host = part_of(url, CURLUPART_HOST);
        curl_easy_setopt(curl, CURLOPT_NOPROXY, *host == '[' ? "::1" : host);
        free(host);
    }
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    /* libcurl sends none of its own, and some servers refuse a request that has none. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "perfgate/" PERFGATE_VERSION);
    set_authorities(curl);
    return curl;
}

/* Only when asked, since a config can name any host, and the file may hold a login for all. */
static void offer_logins(CURL *curl, const char *url)
{
    const char *path = env_or(LOGINS_VARIABLE, NULL);
    if (!path || !may_carry_secrets(url))
        return;
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_NETRC_FILE, path);
    if (allows_plain())
        return;
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "https");
#else
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, (long)CURLPROTO_HTTPS);
#endif
}

static CURL *open_download(const char *url, struct transfer *transfer)
{
    CURL *curl = open_handle(url);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    offer_logins(curl, url);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, store);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, report);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    return curl;
}

void http_wait_before_retry(int64_t delay_ns)
{
    if (delay_ns >= NS_PER_S)
        progress_note("waiting %s before trying again", format_duration((double)delay_ns).text);
    interruptible_sleep_ns(delay_ns);
}

static bool is_transient(CURLcode code, long status)
{
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    return code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT ||
           code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR ||
           code == CURLE_SEND_ERROR || code == CURLE_HTTP2_STREAM ||
           code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY ||
           code == CURLE_SSL_CONNECT_ERROR;
}

static bool may_pass(CURL *curl, CURLcode code, long status)
{
    long refusal = http_trouble_of_tunnel(curl);
    return code != CURLE_OK && refusal ? is_transient(CURLE_HTTP_RETURNED_ERROR, refusal)
                                       : is_transient(code, status);
}

static void wait_before_retry(CURL *curl, int retries)
{
    curl_off_t asked_seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked_seconds);
    int64_t asked_ns = MIN(MAX(asked_seconds, 0), LONGEST_DELAY_SECONDS) * NS_PER_S;
    http_wait_before_retry(MAX(asked_ns, FIRST_DELAY_NS << retries));
}

static CURLcode perform_with_retries(CURL *curl, struct transfer *transfer, long *status)
{
    CURLcode code = CURLE_OK;
    for (int attempt = 0, retries = 0; attempt < MOST_ATTEMPTS; attempt++) {
        transfer->resumed_bytes = lseek(transfer->descriptor, 0, SEEK_END);
        curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)transfer->resumed_bytes);
        code = curl_easy_perform(curl);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);

        bool cannot_resume = code == CURLE_RANGE_ERROR || *status == STATUS_RANGE_NOT_SATISFIABLE;
        if (cannot_resume && transfer->resumed_bytes > 0 && ftruncate(transfer->descriptor, 0) == 0)
            continue;
        if (lseek(transfer->descriptor, 0, SEEK_END) > transfer->resumed_bytes)
            retries = 0;
        if (!may_pass(curl, code, *status) || retries == MOST_RETRIES || interrupted())
            break;
        wait_before_retry(curl, retries++);
    }
    return code;
}

static void explain_download(CURL *curl, CURLcode code, long status, struct error *error)
{
    if (code == CURLE_HTTP_RETURNED_ERROR && !http_trouble_of_tunnel(curl)) {
        fail_system(error, "the server answered %ld; check the URL%s", status,
                    status == 401 || status == 403
                        ? ", and the login in the URL or in the file named by " LOGINS_VARIABLE
                        : "");
        return;
    }
    char *problem, *advice;
    http_trouble_explain(curl, code, &problem, &advice);
    fail_system(error, "%s; %s", problem, advice);
    free(problem);
    free(advice);
}

bool http_download(const char *url, int descriptor, http_progress *progress, void *context,
                   struct error *error)
{
    if (!http_check_login(url, error))
        return false;
    struct transfer transfer = {.descriptor = descriptor, .progress = progress, .context = context};
    CURL *curl = open_download(url, &transfer);
    long status = 0;
    CURLcode code = perform_with_retries(curl, &transfer, &status);
    if (transfer.write_failure)
        fail_system(error, "%s; make room in the cache folder", strerror(transfer.write_failure));
    else if (code != CURLE_OK)
        explain_download(curl, code, status, error);
    curl_easy_cleanup(curl);
    if (code == CURLE_OK)
        return true;

    char *shown = http_public_url(url);
    error_add_place(error, "cannot download %s", shown);
    free(shown);
    return false;
}

char *http_public_url(const char *url)
{
    static const CURLUPart private_parts[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
                                              CURLUPART_FRAGMENT};
    CURLU *parts = curl_url();
    char *rebuilt = NULL;
    if (parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK) {
        for (size_t i = 0; i < COUNT_OF(private_parts); i++)
            curl_url_set(parts, private_parts[i], NULL, 0);
        curl_url_get(parts, CURLUPART_URL, &rebuilt, 0);
    }
    char *shown = xstrdup(rebuilt ? rebuilt : "(a malformed URL)");
    curl_free(rebuilt);
    curl_url_cleanup(parts);
    return shown;
}

char *http_origin(const char *url)
{
    char *scheme = part_of(url, CURLUPART_SCHEME), *host = part_of(url, CURLUPART_HOST),
         *port = part_of(url, CURLUPART_PORT), *origin = NULL;
    if (scheme && host && port && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0))
        origin = xprintf("%s://%s:%s", scheme, host, port);
    for (char *at = origin; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    free(scheme);
    free(host);
    free(port);
    return origin;
}

void http_add_encoded(struct buffer *out, const char *text, const char *kept)
{
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._~", *text) || strchr(kept, *text))
            buffer_add_char(out, *text);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

/* libcurl fixes the signature. NOLINTNEXTLINE(readability-non-const-parameter) */
static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *collected = context;
    if (collected->length + size * count > LARGEST_ANSWER)
        return 0;
    buffer_add(collected, bytes, size * count);
    return size * count;
}

/* The headers of a proxy's answer, and of a 1xx, come before those of the real one. */
static size_t collect_header(char *bytes, size_t size, size_t count, void *context)
{
    if (span_starts_with((struct span){bytes, size * count}, "HTTP/"))
        buffer_set_length(context, 0);
    return collect(bytes, size, count, context);
}

static int show_waiting(void *origin, curl_off_t total, curl_off_t done, curl_off_t to_send,
                        curl_off_t sent)
{
    (void)total, (void)done, (void)to_send, (void)sent;
    progress_status("waiting for %s", origin ? (const char *)origin : "the server");
    return 0;
}

static void read_outcome(CURL *curl, CURLcode code, struct http_response *response)
{
    long request_bytes = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &request_bytes);
    response->sent = request_bytes > 0 && !http_trouble_of_tunnel(curl);
    if (code != CURLE_OK) {
        http_trouble_explain(curl, code, &response->problem, &response->advice);
        response->transient = may_pass(curl, code, 0);
        return;
    }
    curl_off_t retry_after_s = 0;
    const char *redirect = NULL;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    response->transient = is_transient(CURLE_HTTP_RETURNED_ERROR, response->status);
    response->retry_after_s = MAX(retry_after_s, 0);
    response->redirect = redirect ? xstrdup(redirect) : NULL;
}

void http_send(const struct http_request *request, struct http_response *response)
{
    *response = (struct http_response){0};
    /* Without this, a long body waits a second for a go-ahead that few servers send. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; *header && headers; header++)
        headers = curl_slist_append(headers, *header);
    if (!headers)
        out_of_memory();
    CURL *curl = open_handle(request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)LONGEST_ANSWER_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response->body);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &response->headers);
    char *origin = http_origin(request->url);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, show_waiting);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, origin);
    read_outcome(curl, curl_easy_perform(curl), response);
    curl_easy_cleanup(curl);
    free(origin);
    curl_slist_free_all(headers);
}

void http_response_release(struct http_response *response)
{
    free(response->problem);
    free(response->advice);
    free(response->redirect);
    buffer_release(&response->headers);
    buffer_release(&response->body);
    *response = (struct http_response){0};
}

struct span http_header(const struct http_response *response, const char *name)
{
    struct span rest = {response->headers.data, response->headers.length};
    for (struct span line, key; span_take_line(&rest, &line);) {
        if (span_take_field(&line, ':', &key) && key.length == strlen(name) &&
            strncasecmp(key.data, name, key.length) == 0)
            return span_trim(line);
    }
    return (struct span){0};
}
