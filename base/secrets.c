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

static bool is_secret_name(const char *name)
{
    static const char *const marks[] = {"TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strcasestr(name, marks[i]))
            return true;
    }
    size_t length = strlen(name);
    return length >= 3 && strcasecmp(name + length - 3, "KEY") == 0;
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
        if (is_secret_name(name_text) && value.length >= SHORTEST_SECRET &&
            !(*value.data == '/' && access(value.data, F_OK) == 0))
            *vector_push(&secrets) = xstrdup(value.data);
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
