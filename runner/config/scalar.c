#include "runner/config/scalar.h"

#include "base/cpus.h"
#include "base/dates.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/sha256.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/sources/model_folder.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define LONGEST_VALUE (64 * KIB)

static bool add_variable(struct buffer *out, struct span reference, struct error *error)
{
    struct span fallback = reference;
    bool has_fallback = span_take_through(&fallback, ":-");
    char *name =
        xstrndup(reference.data, reference.length - (has_fallback ? fallback.length + 2 : 0));
    const char *value = getenv(name);
    if (value && (*value || !has_fallback))
        buffer_add_text(out, value);
    else if (has_fallback)
        buffer_add(out, fallback.data, fallback.length);
    else
        fail_input(error,
                   "the environment variable %s is not set; set it, give a default with "
                   "${%s:-default}, or write $${%s} to keep the text",
                   name, name, name);
    free(name);
    return value || has_fallback;
}

static bool expand(struct buffer *out, const char *written, struct error *error)
{
    struct span rest = span_of(written), reference;
    while (rest.length > 0 && out->length <= LONGEST_VALUE) {
        if (span_take(&rest, "$${")) {
            buffer_add_text(out, "${");
        } else if (span_take(&rest, "${")) {
            if (!span_contains(rest, "}") || !span_take_field(&rest, '}', &reference))
                return fail_input(error, "'${' is never closed; add the '}'");
            if (!add_variable(out, reference, error))
                return false;
        } else {
            buffer_add_char(out, *rest.data);
            span_skip(&rest, 1);
        }
    }
    return out->length <= LONGEST_VALUE ||
           fail_input(error, "a value is longer than %zu KiB; shorten it", LONGEST_VALUE / KIB);
}

static json_t *convert_choice(const struct option *option, const char *text, struct error *error)
{
    string_list choices = {0};
    struct nearest_word nearest = {.typed = text};
    struct buffer known = {0};
    json_t *value = NULL;
    option_list_choices(option, &choices);
    for (size_t i = 0; i < choices.count && !value; i++) {
        value = text_same_word(choices.items[i], text) ? json_string(choices.items[i]) : NULL;
        nearest_word_offer(&nearest, choices.items[i]);
    }
    if (!value && (option->flags & OPTION_OF_GATES) && nearest.distance <= 3) {
        fail_input(error, "'%s' is not known; did you mean '%s'?", text, nearest.best);
    } else if (!value) {
        option_describe_choices(&known, option);
        fail_input(error, "'%s' is not known; use %s", text, buffer_text(&known));
    }
    strings_release(&choices);
    buffer_release(&known);
    return value;
}

static json_t *convert_boolean(const char *text, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_same_word(words[i], text))
            return json_boolean(i % 2);
    }
    fail_input(error, "'%s' is neither true nor false; write one of those", text);
    return NULL;
}

static json_t *convert_number(const struct option *option, const char *text, struct error *error)
{
    struct span rest = span_of(text);
    bool whole = option->type == OPTION_INTEGER;
    double value;
    bool is_number = number_take(&rest, &value, error);
    bool has_unit = option->type == OPTION_DECIBELS && span_is(span_trim(rest), "dB");
    if (is_number && (rest.length == 0 || has_unit) && value >= option->least &&
        value <= option->most && (!whole || value == floor(value)))
        return whole ? json_integer((json_int_t)value) : json_real(value);
    if (whole && strcmp(text, OPEN_SIZE) == 0)
        fail_input(
            error, OPEN_SIZE
            " is a placeholder from 'perfgate init'; replace it with the size that this dimension "
            "has in real use, such as 224 for an image's height or 128 for a count of tokens");
    else
        fail_input(error, "'%s' is not valid; write a %snumber from %.16g to %.16g", text,
                   whole ? "whole " : "", option->least, option->most);
    return NULL;
}

static json_t *convert_quantity(const struct option *option, enum quantity quantity,
                                const char *text, struct error *error)
{
    double value;
    if (!quantity_parse(quantity, text, &value, error))
        return NULL;
    if (quantity == QUANTITY_SHARE && option->most > 0 &&
        (value < option->least || value > option->most)) {
        fail_input(error, "'%s' is out of range; give from %g%% to %g%%", text, 100 * option->least,
                   100 * option->most);
        return NULL;
    }
    if (value >= option->least)
        return json_real(value);
    fail_input(error, "'%s' is too short; give at least %s", text,
               format_duration(option->least).text);
    return NULL;
}

static json_t *convert_path(const struct option *option, char *text, const char *folder,
                            struct error *error)
{
    if (!*text) {
        fail_input(error, "the path is empty; name a file");
        return NULL;
    }
    const char *home = getenv("HOME");
    char *path = home && strncmp(text, "~/", 2) == 0 ? path_join(home, text + 2)
                                                     : path_join(folder, text),
         *file = strcmp(option->key, "path") == 0 ? model_file_at(path) : xstrdup(path);
    json_t *value = json_string_nocheck(file);
    free(file);
    free(path);
    return value;
}

static json_t *convert_date(const char *text, struct error *error)
{
    int64_t time_s;
    return date_parse(span_of(text), &time_s, error) ? json_string(format_day(time_s).text) : NULL;
}

static json_t *convert_sha256(char *text, struct error *error)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (strlen(text) == SHA256_DIGITS && strspn(text, "0123456789abcdef") == SHA256_DIGITS)
        return json_string(text);
    fail_input(error, "'%s' is not 64 hexadecimal digits; take them from sha256sum", text);
    return NULL;
}

static json_t *convert_url(const char *text, struct error *error)
{
    if (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0)
        return json_string_nocheck(text);
    fail_input(error, "the URL must start with http:// or https://; use path for a local file");
    return NULL;
}

static json_t *convert_pattern(const char *text, struct error *error)
{
    struct pattern *pattern = pattern_compile(text, error);
    json_t *value = pattern ? json_string_nocheck(text) : NULL;
    pattern_free(pattern);
    return value;
}

static json_t *convert_cpus(const char *text, struct error *error)
{
    static const char *const clusters[] = {"little", "big", "fastest"};
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        if (text_same_word(text, clusters[i]))
            return json_string(clusters[i]);
    }
    cpu_set_t cpus;
    return cpus_parse(text, &cpus, error) ? json_string(text) : NULL;
}

static json_t *convert(const struct option *option, const char *exact, char *trimmed,
                       const char *folder, struct error *error)
{
    switch (option->type) {
    case OPTION_PATH:
        return convert_path(option, trimmed, folder, error);
    case OPTION_URL:
        return convert_url(trimmed, error);
    case OPTION_SHA256:
        return convert_sha256(trimmed, error);
    case OPTION_DATE:
        return convert_date(trimmed, error);
    case OPTION_PATTERN:
        return convert_pattern(exact, error);
    case OPTION_CHOICE:
        return convert_choice(option, trimmed, error);
    case OPTION_BOOLEAN:
        return convert_boolean(trimmed, error);
    case OPTION_INTEGER:
    case OPTION_NUMBER:
    case OPTION_DECIBELS:
        return convert_number(option, trimmed, error);
    case OPTION_DURATION:
        return convert_quantity(option, QUANTITY_DURATION, trimmed, error);
    case OPTION_SIZE:
        return convert_quantity(option, QUANTITY_SIZE, trimmed, error);
    case OPTION_SHARE:
        return convert_quantity(option, QUANTITY_SHARE, trimmed, error);
    case OPTION_CPUS:
        return convert_cpus(trimmed, error);
    default:
        return json_string_nocheck(exact);
    }
}

json_t *scalar_convert(const struct option *option, const char *written, const char *folder,
                       struct error *error)
{
    struct buffer text = {0};
    json_t *value = NULL;
    if (expand(&text, written, error)) {
        char *trimmed = span_copy(span_trim(buffer_span(&text)));
        value = convert(option, buffer_text(&text), trimmed, folder, error);
        free(trimmed);
    }
    buffer_release(&text);
    return value;
}
