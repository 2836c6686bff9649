#include "reports/publish/publish.h"

#include "base/environment.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>

/* What needs no network comes first, and the status, which gates the merge, before the comment. */
const struct publish_part *const publish_parts[] = {&summary_part, &annotations_part, &status_part,
                                                    &comment_part, &webhook_part,     NULL};

static char *read_token(const struct forge *forge, struct error *error)
{
    const char *const names[] = {"PERFGATE_TOKEN", forge->token_variable};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct span token = span_trim(span_of(env_or(names[i], "")));
        for (size_t at = 0; at < token.length; at++) {
            if (!isgraph((unsigned char)token.data[at])) {
                fail_input(error,
                           "%s holds a space, a line break or a character outside ASCII; "
                           "set it to the token alone",
                           names[i]);
                return NULL;
            }
        }
        if (token.length > 0)
            return span_copy(token);
    }
    fail_input(error, "there is no token; set PERFGATE_TOKEN or %s to one with %s",
               forge->token_variable, forge->token_needs);
    return NULL;
}

bool publish_check(const struct publish_part *part, const struct publication *publication,
                   struct error *error)
{
    return (!part->calls_forge || place_check(publication->place, error)) &&
           claim_check(publication, part, error);
}

const char *publish_to(const struct publish_part *part, struct publication *publication,
                       struct error *error)
{
    if (!publish_check(part, publication, error))
        return NULL;
    if (!part->calls_forge)
        return part->send(publication, NULL, error);
    const struct forge *forge = place_forge(publication->place);
    char *token = read_token(forge, error);
    if (!token)
        return NULL;
    char *authorization = xprintf("%s%s", forge->authorization, token),
         *advice = xprintf("check the repository, and that the token is valid and has %s",
                           forge->token_needs);
    struct client client = {
        .base_url = json_text(publication->place, "api_url"),
        .headers = (const char *const[]){authorization, forge->accept,
                                         "Content-Type: application/json", NULL},
        .secret = token,
        .access_advice = advice,
        .wait_left_ns = publication->wait_left_ns,
    };
    const char *outcome = part->send(publication, &client, error);
    publication->wait_left_ns = client.wait_left_ns;
    free(advice);
    free(authorization);
    free(token);
    return outcome;
}
