#include "base/json_path.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

enum { FIRST_STAND_IN = 0xef00, STAND_IN_LENGTH = 3 };

/* U+EF00 to U+EFFF in UTF-8. */
static bool is_stand_in(const char *at)
{
    const unsigned char *bytes = (const unsigned char *)at;
    return bytes[0] == 0xee && (bytes[1] & 0xfc) == 0xbc && (bytes[2] & 0xc0) == 0x80;
}

static char *text_from_path(const char *path)
{
    struct buffer text = {0};
    for (const char *at = path; *at;) {
        size_t length = is_stand_in(at) ? 0 : text_printable_length(span_of(at));
        if (length > 0)
            buffer_add(&text, at, length);
        else
            text_add_code_point(&text, FIRST_STAND_IN + (unsigned char)*at);
        at += MAX(length, 1);
    }
    return buffer_detach(&text);
}

void set_path(char **member, const char *path)
{
    char *text = path ? text_from_path(path) : NULL;
    free(*member);
    *member = text;
}

void json_set_path(json_t *object, const char *key, const char *path)
{
    char *text = text_from_path(path);
    json_object_set_new(object, key, json_string(text));
    free(text);
}

char *path_from_text(const char *text)
{
    char *path = xstrdup(text ? text : ""), *end = path;
    for (const char *at = path; *at;) {
        if (is_stand_in(at)) {
            *end++ = (char)((at[1] & 0x03) << 6 | (at[2] & 0x3f));
            at += STAND_IN_LENGTH;
        } else {
            *end++ = *at++;
        }
    }
    *end = '\0';
    return path;
}
