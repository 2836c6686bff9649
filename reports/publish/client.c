#include "reports/publish/client.h"

#include "base/clock.h"
#include "base/http.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_RETRIES = 4, MOST_REDIRECTS = 5, MOST_PAGES = 100, LONGEST_QUOTE = 200 };
#define FIRST_DELAY_NS (250.0 * NS_PER_MS)
/* What GitHub asks for when it names no time. */
#define UNSTATED_LIMIT_NS (60.0 * NS_PER_S)

static bool spend_wait(struct client *client, double delay_ns)
{
    if (delay_ns > client->wait_left_ns)
        return false;
    client->wait_left_ns -= delay_ns;
    http_wait_before_retry((int64_t)delay_ns);
    return true;
}

bool client_back_off(struct client *client, int failures)
{
    return failures < MOST_RETRIES && spend_wait(client, ldexp(FIRST_DELAY_NS, failures));
}

static bool same_origin(const char *left_url, const char *right_url)
{
    char *left = http_origin(left_url), *right = http_origin(right_url);
    bool same = left && right && strcmp(left, right) == 0;
    free(left);
    free(right);
    return same;
}

/* GitHub puts "X-" before the names, and GitLab does not. */
static bool limit_header(const struct http_response *response, const char *name, int64_t *value)
{
    struct span prefixed = http_header(response, name), plain = http_header(response, name + 2);
    return span_take_integer(&prefixed, value) || span_take_integer(&plain, value);
}

static bool quota_is_spent(const struct http_response *response)
{
    int64_t remaining = 0;
    return limit_header(response, "X-RateLimit-Remaining", &remaining) && remaining == 0;
}

static bool is_rate_limit(const struct http_response *response)
{
    return response->status == 429 ||
           (response->status == 403 && (response->retry_after_s > 0 || quota_is_spent(response) ||
                                        strcasestr(buffer_text(&response->body), "rate limit")));
}

static double delay_before_retry_ns(const struct http_response *response, int failures)
{
    double own_ns = ldexp(FIRST_DELAY_NS, failures);
    if (http_header(response, "Retry-After").data)
        return fmax((double)response->retry_after_s * NS_PER_S, own_ns);
    if (!is_rate_limit(response))
        return own_ns;
    int64_t reset_s = 0;
    if (quota_is_spent(response) && limit_header(response, "X-RateLimit-Reset", &reset_s))
        return fmax((double)reset_s * NS_PER_S - (double)clock_read_ns(CLOCK_REALTIME), own_ns);
    return ldexp(UNSTATED_LIMIT_NS, failures);
}

/* Only the query is taken: behind a proxy, a forge's links name a host that is not ours to call. */
static char *next_page_query(const struct http_response *response)
{
    struct span rest = http_header(response, "Link");
    for (struct span link, url; span_take_field(&rest, '<', &link);) {
        if (span_take_field(&link, '>', &url) && span_contains(link, "rel=\"next\"") &&
            span_take_through(&url, "?"))
            return span_copy(url);
    }
    return NULL;
}

static void add_quote(struct buffer *out, const struct client *client, const json_t *body)
{
    const char *said = json_text(body, json_has(body, "message") ? "message" : "error");
    if (*said)
        buffer_add_text(out, " (");
    size_t start = out->length, hidden = client->secret ? strlen(client->secret) : 0;
    while (*said && out->length - start < LONGEST_QUOTE) {
        bool is_secret = hidden > 0 && strncmp(said, client->secret, hidden) == 0;
        if (is_secret)
            buffer_add_text(out, "***");
        else
            buffer_add_char(out, is_space(*said) ? ' ' : *said);
        said += is_secret ? hidden : 1;
    }
    if (out->length > start)
        buffer_add_char(out, ')');
}

static void add_advice(struct buffer *out, const struct client *client,
                       const struct http_response *response, int failures)
{
    long status = response->status;
    if (response->redirect && same_origin(response->redirect, client->base_url)) {
        buffer_printf(out, "it redirects more than %d times; check the address", MOST_REDIRECTS);
    } else if (response->redirect) {
        char *origin = http_origin(response->redirect);
        buffer_printf(out,
                      "it redirects to %s, where nothing is sent; if the server has moved, give "
                      "its new address",
                      origin ? origin : "another kind of address");
        free(origin);
    } else if (is_rate_limit(response)) {
        buffer_printf(out,
                      "its rate limit asks for a wait of %s; publish later, or raise --max-wait",
                      format_duration(delay_before_retry_ns(response, failures)).text);
    } else if (status == 401 || status == 403 || status == 404) {
        buffer_add_text(out, client->access_advice);
    } else if (status == 0) {
        buffer_printf(out, "%s, and publish again", response->advice);
    } else {
        buffer_add_text(out, response->transient ? "publish again when the server is back"
                                                 : "check the values that --dry-run shows");
    }
}

static bool explain(const struct client *client, const struct http_request *request,
                    const struct http_response *response, const json_t *body, int failures,
                    struct error *error)
{
    char *shown = client->url_is_secret ? http_origin(request->url) : http_public_url(request->url);
    struct buffer text = {0};
    buffer_printf(&text, "%s %s: ", request->method, shown);
    if (response->status)
        buffer_printf(&text, "the server answered %ld", response->status);
    else
        buffer_add_text(&text, response->problem);
    if (!client->url_is_secret)
        add_quote(&text, client, body);
    buffer_add_text(&text, "; ");
    add_advice(&text, client, response, failures);
    fail_system(error, "%s", text.data);
    buffer_release(&text);
    free(shown);
    return false;
}

static void send_following(const struct client *client, struct http_request request,
                           struct http_response *response)
{
    http_send(&request, response);
    for (int hops = 0; hops < MOST_REDIRECTS && response->redirect &&
                       same_origin(response->redirect, client->base_url);
         hops++) {
        struct http_response moved = *response;
        request.url = moved.redirect;
        /* 303 says that the work is done, and only points at its outcome. */
        if (moved.status == 303) {
            request.method = "GET";
            request.body = NULL;
        }
        http_send(&request, response);
        http_response_release(&moved);
    }
}

bool client_call(struct client *client, struct call call, struct reply *reply, struct error *error)
{
    char *url = xprintf("%s%s", client->base_url, call.path);
    struct http_request request = {
        .method = call.method, .url = url, .headers = client->headers, .body = call.body};
    struct http_response response;
    *reply = (struct reply){0};
    int failures = 0;
    for (;; failures++) {
        send_following(client, request, &response);
        bool limited = is_rate_limit(&response),
             transient = limited || response.transient ||
                         (call.conflict_is_transient && response.status == 409);
        reply->in_doubt = call.only_once && transient && !limited && response.sent;
        if (!transient || reply->in_doubt || failures == MOST_RETRIES ||
            !spend_wait(client, delay_before_retry_ns(&response, failures)))
            break;
        http_response_release(&response);
    }
    reply->status = response.status;
    reply->body =
        json_loadb(buffer_text(&response.body), response.body.length, JSON_ALLOW_NUL, NULL);
    reply->next_page = next_page_query(&response);
    bool succeeded = response.status / 100 == 2 ||
                     explain(client, &request, &response, reply->body, failures, error);
    http_response_release(&response);
    free(url);
    return succeeded;
}

void reply_release(struct reply *reply)
{
    json_decref(reply->body);
    free(reply->next_page);
    *reply = (struct reply){0};
}

json_t *client_list(struct client *client, const char *path, struct error *error)
{
    json_t *items = json_array();
    char *page = xstrdup(path);
    int stem = (int)strcspn(path, "?");
    bool listed = true;
    for (int pages = 1; page; pages++) {
        struct reply reply;
        listed = client_call(client, (struct call){.method = "GET", .path = page}, &reply, error);
        if (listed && json_array_extend(items, reply.body) != 0)
            listed = fail_system(error,
                                 "the answer to %.*s is not a JSON list; check that the address is "
                                 "that of the API, and not of a web page",
                                 stem, path);
        if (listed && reply.next_page && pages == MOST_PAGES)
            listed = fail_system(error, "%.*s has more than %d pages; publish with --only status",
                                 stem, path, MOST_PAGES);
        free(page);
        page = listed && reply.next_page ? xprintf("%.*s?%s", stem, path, reply.next_page) : NULL;
        reply_release(&reply);
    }
    if (listed)
        return items;
    json_decref(items);
    return NULL;
}
