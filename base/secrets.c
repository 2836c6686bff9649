#include "base/secrets.h"

#include "base/memory.h"
#include "base/span.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { SHORTEST_SECRET = 8 };

static VECTOR(char *) secrets;
static pthread_once_t secrets_found = PTHREAD_ONCE_INIT;

/* A TOKENIZER is part of a model, and its name may well be part of a case's id. */
static bool names_token(const char *name)
{
    for (; (name = strcasestr(name, "TOKEN")); name++) {
        if (strncasecmp(name, "TOKENIZ", 7) != 0 && strncasecmp(name, "TOKENIS", 7) != 0)
            return true;
    }
    return false;
}

static bool is_secret_name(const char *name)
{
    static const char *const marks[] = {"SECRET", "PASSWORD", "PASSWD", "CREDENTIAL",
                                        "WEBHOOK_URL"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasestr(name, marks[i]))
            return true;
    }
    size_t length = strlen(name);
    return names_token(name) || (length >= 3 && strcasecmp(name + length - 3, "KEY") == 0);
}

static int longest_first(const void *left, const void *right)
{
    return ORDER_OF(strlen(*(char *const *)right), strlen(*(char *const *)left));
}

static void find_secrets(void)
{
    for (char **entry = environ; *entry; entry++) {
        struct span value = span_of(*entry), name;
        if (!span_take_field(&value, '=', &name))
            continue;
        char *name_text = xstrndup(name.data, name.length);
        /* A path says where a secret is kept, and is not one. */
        bool is_secret = is_secret_name(name_text) &&
                         !(span_starts_with(value, "/") && access(value.data, F_OK) == 0);
        /* One that was stored with a line break is used, and repeated, without it. */
        value = span_trim(value);
        if (is_secret && value.length >= SHORTEST_SECRET)
            *vector_push(&secrets) = xstrndup(value.data, value.length);
        free(name_text);
    }
    /* Hiding a part first would leave the rest of a longer secret showing. */
    vector_sort(&secrets, longest_first);
}

static void replace_all(struct buffer *text, const char *secret)
{
    struct span rest = {text->data, text->length};
    struct buffer redacted = {0};
    for (const char *from = rest.data; span_take_through(&rest, secret); from = rest.data) {
        buffer_add(&redacted, from, (size_t)(rest.data - from) - strlen(secret));
        buffer_add_text(&redacted, "***");
    }
    if (redacted.length == 0)
        return;
    buffer_add(&redacted, rest.data, rest.length);
    buffer_release(text);
    *text = redacted;
}

void secrets_redact(struct buffer *text)
{
    pthread_once(&secrets_found, find_secrets);
    for (size_t i = 0; i < secrets.count; i++)
        replace_all(text, secrets.items[i]);
}
