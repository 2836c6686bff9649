/* One POST of JSON to any address. The forge's token is never part of it. */
#include "base/http.h"
#include "base/memory.h"
#include "base/sha256.h"
#include "reports/publish/publish.h"
#include "reports/wording.h"

#include <openssl/hmac.h>
#include <stdlib.h>

enum { MOST_CASES = 100, LONGEST_TEXT = 1000 };

static const char *lacks(const struct publication *publication)
{
    return publication->webhook_url ? NULL : "an address in PERFGATE_WEBHOOK_URL or --webhook";
}

static void add_run(json_t *payload, const struct result *result)
{
    json_set_text(payload, "verdict", verdict_names[result->verdict]);
    json_t *counts = json_member_object(payload, "counts");
    for (size_t i = VERDICT_COUNT; i-- > 0;)
        json_set_whole(counts, verdict_names[i], (double)result->counts.of[i]);
    json_object_update_new(payload, json_pack("{s:s*,s:s*,s:s*,s:s*}", "run_id", result->run.run_id,
                                              "started", result->run.started, "shard",
                                              result->shard, "filter", result->run.filter));
}

static char *make_payload(const struct publication *publication)
{
    static const char *const of_place[] = {"repository", "commit", "request", "link"};
    json_t *payload = json_pack("{s:i,s:s}", "format_version", 1, "name", publication->name);
    struct buffer text = {0};
    buffer_printf(&text, "%s ", publication->name);
    claim_add_headline(&text, publication);
    json_set_text(payload, "text", text.data);
    buffer_release(&text);
    json_set_flag(payload, "passed", claim_state(publication) == STATE_PASSED);
    add_run(payload, publication->result);
    for (size_t i = 0; i < COUNT_OF(of_place); i++)
        json_copy_member(payload, publication->place, of_place[i]);

    case_order cases = wording_worst_first(publication->result);
    json_t *rows = json_member_array(payload, "cases");
    for (size_t i = 0; i < MIN(cases.count, MOST_CASES); i++) {
        const struct case_result *judged = cases.items[i];
        if (wording_tone(judged) == TONE_PASS)
            break;
        json_t *row = json_append_object(rows);
        json_set_format(row, "id", "%.*s", LONGEST_TEXT, or_empty(judged->entry.id));
        json_set_text(row, "verdict", verdict_names[judged->verdict]);
        json_set_format(row, "message", "%.*s", LONGEST_TEXT, wording_case_message(judged));
    }
    char *body = json_dumps(payload, JSON_COMPACT);
    free(cases.items);
    json_decref(payload);
    return body;
}

/* NULL without a secret. */
static char *signature_header(const char *body)
{
    const char *secret = getenv("PERFGATE_WEBHOOK_SECRET");
    if (!secret || !*secret)
        return NULL;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)body, strlen(body),
              digest, &length))
        out_of_memory();
    struct buffer header = {0};
    buffer_add_text(&header, "X-Perfgate-Signature: sha256=");
    for (unsigned i = 0; i < length; i++)
        buffer_printf(&header, "%02x", digest[i]);
    return buffer_detach(&header);
}

static const char *send(struct publication *publication, struct client *forge, struct error *error)
{
    (void)forge;
    char *origin = http_origin(publication->webhook_url);
    if (!origin || !http_check_login(publication->webhook_url, error)) {
        fail_input(error, "the webhook's address is not an http or https URL; correct --webhook or "
                          "PERFGATE_WEBHOOK_URL");
        free(origin);
        return NULL;
    }
    char *body = make_payload(publication), *signature = signature_header(body),
         *delivery = xprintf("X-Perfgate-Delivery: %s", sha256_of(span_of(body)).hex);
    struct client client = {
        .base_url = publication->webhook_url,
        .headers =
            (const char *const[]){"Content-Type: application/json", delivery, signature, NULL},
        .access_advice = "check the webhook's address and secret",
        /* Chat services put the secret in the path. */
        .url_is_secret = true,
        .wait_left_ns = publication->wait_left_ns,
    };
    struct reply reply;
    bool sent = client_call(&client, (struct call){.method = "POST", .path = "", .body = body},
                            &reply, error);
    publication->wait_left_ns = client.wait_left_ns;
    reply_release(&reply);
    free(delivery);
    free(signature);
    free(body);
    free(origin);
    return sent ? "sent" : NULL;
}

const struct publish_part webhook_part = {
    .name = "webhook", .speaks_for_commit = true, .lacks = lacks, .send = send};
