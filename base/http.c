#include "base/http.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RETRIES = 4, MOST_ATTEMPTS = 50, STALL_SECONDS = 30, LONGEST_DELAY_SECONDS = 60 };
enum { STATUS_RANGE_NOT_SATISFIABLE = 416 };
#define FIRST_DELAY_NS (250 * NS_PER_MS)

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

static CURL *open_handle(const char *url, struct transfer *transfer)
{
    CURL *curl = curl_easy_init();
    if (!curl)
        out_of_memory();
    curl_easy_setopt(curl, CURLOPT_URL, url);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, store);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, report);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    return curl;
}

static bool is_transient(CURLcode code, long status)
{
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    return code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT ||
           code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR ||
           code == CURLE_SEND_ERROR || code == CURLE_HTTP2_STREAM;
}

static void wait_before_retry(CURL *curl, int retries)
{
    curl_off_t asked_seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked_seconds);
    int64_t asked_ns = MIN(asked_seconds, LONGEST_DELAY_SECONDS) * NS_PER_S;
    clock_sleep_ns(MAX(asked_ns, FIRST_DELAY_NS << retries));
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
        if (!is_transient(code, *status) || retries == MOST_RETRIES || interrupted())
            break;
        wait_before_retry(curl, retries++);
    }
    return code;
}

bool http_download(const char *url, int descriptor, http_progress *progress, void *context,
                   struct error *error)
{
    struct transfer transfer = {.descriptor = descriptor, .progress = progress, .context = context};
    CURL *curl = open_handle(url, &transfer);
    long status = 0;
    CURLcode code = perform_with_retries(curl, &transfer, &status);
    curl_easy_cleanup(curl);
    if (code == CURLE_OK)
        return true;

    if (transfer.write_failure)
        fail_system(error, "%s; make room in the cache folder", strerror(transfer.write_failure));
    else if (code == CURLE_HTTP_RETURNED_ERROR)
        fail_system(error, "the server answered %ld; check the URL and its credentials", status);
    else
        fail_system(error, "%s; check the URL, the network and any proxy",
                    curl_easy_strerror(code));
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
