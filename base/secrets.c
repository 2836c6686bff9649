#include "base/secrets.h"

#include "base/memory.h"
#include "base/span.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MASK "***"

/* A word or number shorter than UNMISTAKABLE turns up in honest text too. */
enum { SHORTEST = 3, SHORTEST_NUMBER = 4, UNMISTAKABLE = 8, SHORTEST_LINE = 16 };
enum { LONGEST_PATTERN = 32, LONGEST_NAME = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(char *) secrets; /* longest first, or hiding a part would leave the rest showing */
static bool has_read_environment;

/* `patterns` are globs, with spaces between them. */
static bool matches(const char *text, const char *patterns, int flags)
{
    bool found = false;
    for (struct span rest = span_of(patterns), word; !found && span_take_word(&rest, &word);) {
        char pattern[LONGEST_PATTERN];
        snprintf(pattern, sizeof pattern, "%.*s", SPAN_ARGS(word));
        found = fnmatch(pattern, text, flags) == 0;
    }
    return found;
}

static bool consists_of(const char *text, int (*is_kind)(int))
{
    while (*text && is_kind((unsigned char)*text))
        text++;
    return !*text;
}

/* `name` has an underscore at each end, so that _PAT_ is a whole word. */
static bool name_says_secret(const char *name, const char *value)
{
    static const char sure[] = "*TOKEN_ *SECRET_ *PASSWORD_ *PASSWD_ *PASSPHRASE_ *_PASS_ *_PAT_ "
                               "*?_PWD_ *_AUTH_ *API_KEY_ *APIKEY_ *ACCESS_KEY_ *PRIVATE_KEY_";
    static const char likely[] = "*TOKEN[!I]* *SECRET* *PASSWORD* *PASSWD* *PASSPHRASE* *_PAT_* "
                                 "*CREDENTIAL* *WEBHOOK_URL* *AUTHORIZATION* *API_KEY_*";
    static const char harmless[] = "*_[BE]OS_TOKEN_* *_PAD_TOKEN_* *_MAX_TOKEN_ *_STEP_KEY_ "
                                   "*_GROUP_KEY_ *_CACHE_KEY_ *_PROJECT_KEY_ *_PUBLIC_KEY_";
    bool is_long = strlen(value) >= UNMISTAKABLE;
    if (matches(name, harmless, FNM_CASEFOLD))
        return false;
    if (matches(name, sure, FNM_CASEFOLD))
        return true;
    /* MAX_TOKENS=128 and TOKEN_MODE=fast are settings. */
    if (matches(name, likely, FNM_CASEFOLD))
        return is_long || (!consists_of(value, isalpha) && value[strspn(value, "0123456789.,-")]);
    return is_long && matches(name, "*KEY_", FNM_CASEFOLD);
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool is_secret(const char *name, const char *value)
{
    static const char issued[] = "gh[pousr]_????????* github_pat_* glpat-* xox[abp]-*";
    static const char switches[] = "true false yes no on off none null auto [01]";
    char padded[LONGEST_NAME];
    snprintf(padded, sizeof padded, "_%s_", last_part(name));
    /* A path says where a secret is kept, and is not one. */
    return *value && (matches(value, issued, 0) || name_says_secret(padded, value)) &&
           !matches(value, switches, FNM_CASEFOLD) && !(*value == '/' && access(value, F_OK) == 0);
}

static void remember(struct span value)
{
    char *text = span_copy(value);
    bool is_wanted = value.length >= (consists_of(text, isdigit) ? SHORTEST_NUMBER : SHORTEST);
    size_t place = 0;
    for (; place < secrets.count && strlen(secrets.items[place]) >= value.length; place++)
        is_wanted = is_wanted && strcmp(secrets.items[place], text) != 0;
    if (!is_wanted) {
        free(text);
        return;
    }
    *vector_push(&secrets) = NULL;
    memmove(secrets.items + place + 1, secrets.items + place,
            (secrets.count - 1 - place) * sizeof *secrets.items);
    secrets.items[place] = text;
}

/* As shells, JSON, Python and URLs write it. */
static void remember_spellings(const char *value)
{
    static const struct {
        const char *special, *before, *after;
    } quotings[] = {{"", "", ""},         {"'", "'\\", "'"},
                    {"'", "'\"", "\"'"},  {"'", "'", ""},
                    {"\"\\", "\\", ""},   {"'\\", "\\", ""},
                    {"\"\\$`", "\\", ""}, {" !\"$&'()*,;<>?[\\]^`{|}", "\\", ""}};
    struct buffer spelt = {0};
    for (size_t i = 0; i < COUNT_OF(quotings); i++) {
        for (const char *at = value; *at; at++) {
            if (strchr(quotings[i].special, *at))
                buffer_printf(&spelt, "%s%c%s", quotings[i].before, *at, quotings[i].after);
            else
                buffer_add_char(&spelt, *at);
        }
        remember(span_of(buffer_text(&spelt)));
        buffer_release(&spelt);
    }
    for (const unsigned char *at = (const unsigned char *)value; *at; at++)
        buffer_printf(&spelt, isalnum(*at) || strchr("-._~", *at) ? "%c" : "%%%02X", *at);
    remember(span_of(buffer_text(&spelt)));
    buffer_release(&spelt);
}

static size_t length_before(struct span text, const char *stops)
{
    size_t length = 0;
    while (length < text.length && text.data[length] && !strchr(stops, text.data[length]))
        length++;
    return length;
}

struct private_parts {
    struct span user, query; /* with the password, and with the fragment; empty if absent */
};

/* Moves past the next URL. */
static bool take_url(struct span *text, struct private_parts *parts)
{
    if (!span_take_through(text, "://"))
        return false;
    struct span url = {text->data, length_before(*text, " \t\r\n\"<>")};
    span_skip(text, url.length);
    size_t authority = length_before(url, "/?#"), colon = length_before(url, ":[");
    /* What follows the colon is no port, so it is a password with a slash that nobody encoded. */
    bool is_open = colon < authority && url.data[colon] == ':' &&
                   (colon + 1 == authority ||
                    strspn(url.data + colon + 1, "0123456789") < authority - colon - 1);
    const char *at_sign = memrchr(url.data, '@', authority);
    at_sign = at_sign || !is_open ? at_sign : memchr(url.data, '@', url.length);
    parts->user = (struct span){url.data, at_sign ? (size_t)(at_sign - url.data) : 0};
    span_skip(&url, parts->user.length);
    span_skip(&url, MIN(length_before(url, "?#") + 1, url.length));
    while (url.length > 0 && strchr("'),.:;", url.data[url.length - 1]))
        url.length--;
    parts->query = url;
    return true;
}

/* A program may print these apart from their URL. */
static void remember_url_parts(const char *value)
{
    struct private_parts parts;
    for (struct span rest = span_of(value), pair; take_url(&rest, &parts);) {
        if (span_take_through(&parts.user, ":") || parts.user.length >= SHORTEST_LINE)
            remember(parts.user);
        while (span_take_field(&parts.query, '&', &pair)) {
            if (span_take_through(&pair, "=") && pair.length >= SHORTEST_LINE)
                remember(pair);
        }
    }
}

static void learn(const char *name, const char *untrimmed)
{
    /* One that was stored with a line break is used, and repeated, without it. */
    struct span rest = span_trim(span_of(untrimmed));
    char *value = span_copy(rest);
    remember_url_parts(value);
    if (is_secret(name, value)) {
        remember_spellings(value);
        for (struct span line; span_take_line(&rest, &line);) {
            if (line.length >= SHORTEST_LINE)
                remember(span_trim(line));
        }
    }
    free(value);
}

static void lock_secrets(void)
{
    pthread_mutex_lock(&lock);
    for (char **entry = environ; !has_read_environment && entry && *entry; entry++) {
        char name[LONGEST_NAME];
        size_t length = strcspn(*entry, "=");
        snprintf(name, sizeof name, "%.*s", (int)length, *entry);
        if ((*entry)[length])
            learn(name, *entry + length + 1);
    }
    has_read_environment = true;
}

void secrets_add(const char *name, const char *value)
{
    lock_secrets();
    learn(name, value);
    pthread_mutex_unlock(&lock);
}

/* Whether the character goes on with a word, a number or a path. */
static bool continues(const struct buffer *text, const char *at, ptrdiff_t step)
{
    const char *end = text->data + text->length;
    if (step < 0 ? at == text->data : at + 1 == end)
        return false;
    at += step;
    if (*at == '.' && at > text->data && at + 1 < end)
        at += step;
    return isalnum((unsigned char)*at) || *at == '_' || *at == '/';
}

/* Builds the masked text only once there is something to hide. */
struct masking {
    struct buffer *text, masked;
    size_t done;
};

static void mask(struct masking *masking, struct span part)
{
    if (part.length == 0)
        return;
    size_t start = (size_t)(part.data - masking->text->data);
    buffer_add(&masking->masked, masking->text->data + masking->done, start - masking->done);
    buffer_add_text(&masking->masked, MASK);
    masking->done = start + part.length;
}

static void finish(struct masking *masking)
{
    if (masking->done == 0)
        return;
    struct buffer *text = masking->text;
    buffer_add(&masking->masked, text->data + masking->done, text->length - masking->done);
    buffer_release(text);
    *text = masking->masked;
}

static void hide_secret(struct buffer *text, const char *secret)
{
    size_t length = strlen(secret);
    bool must_stand_alone =
        length < UNMISTAKABLE && (consists_of(secret, isalpha) || consists_of(secret, isdigit));
    struct masking masking = {.text = text};
    for (struct span rest = {text->data, text->length}; span_take_through(&rest, secret);) {
        const char *start = rest.data - length;
        if (!must_stand_alone || !(continues(text, start, -1) || continues(text, rest.data - 1, 1)))
            mask(&masking, (struct span){start, length});
    }
    finish(&masking);
}

static void hide_url_parts(struct buffer *text)
{
    struct masking masking = {.text = text};
    struct private_parts parts;
    for (struct span rest = {text->data, text->length}; take_url(&rest, &parts);) {
        mask(&masking, parts.user);
        mask(&masking, parts.query);
    }
    finish(&masking);
}

void secrets_redact(struct buffer *text)
{
    lock_secrets();
    for (size_t i = 0; i < secrets.count; i++)
        hide_secret(text, secrets.items[i]);
    pthread_mutex_unlock(&lock);
    hide_url_parts(text);
}

char *secrets_redacted(const char *text)
{
    struct buffer copy = {0};
    buffer_add_text(&copy, text);
    secrets_redact(&copy);
    return buffer_detach(&copy);
}

char *secrets_redacted_setting(const char *setting)
{
    struct span value = span_of(setting), written = {0};
    span_take_field(&value, '=', &written);
    written = span_trim(written);
    char *key = span_copy(written), *given = span_copy(span_trim(value)),
         *shown = secrets_redacted(given);
    const char *name = last_part(key);
    bool is_reference = span_starts_with(span_of(given), "${") && !strstr(given, ":-") &&
                        strchr(given, '}') == given + strlen(given) - 1;
    bool is_hidden = !is_reference && (is_secret(name, given) || strcmp(given, shown) != 0);
    char *stored = !is_hidden ? xstrdup(setting)
                   : matches(key, "env.* *.env.*", 0)
                       ? xprintf("%s=${%s}", key, name)
                       : xprintf("%s=%s", key, is_secret(name, given) ? MASK : shown);
    free(key);
    free(given);
    free(shown);
    return stored;
}
