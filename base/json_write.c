/* Jansson's own layout, byte for byte, but faster: a large merge would wait for its writer. */
#include "base/json.h"

#include <stdlib.h>

static void add_line_break(struct buffer *out, size_t depth)
{
    size_t length = 1 + 2 * depth;
    char *room = buffer_reserve(out, length);
    memset(room, ' ', length);
    *room = '\n';
    buffer_set_length(out, out->length + length);
}

static void add_integer(struct buffer *out, json_int_t value)
{
    char digits[24], *first = digits + sizeof digits;
    unsigned long long rest = value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    buffer_add(out, first, (size_t)(digits + sizeof digits - first));
}

static void add_by_jansson(struct buffer *out, const json_t *value)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(12);
    size_t room = 32 + 6 * json_string_length(value),
           length = json_dumpb(value, buffer_reserve(out, room), room, flags);
    buffer_set_length(out, out->length + length);
    if (length == 0 && json_is_string(value)) {
        json_t *mended = json_printable(span_of(json_string_value(value)));
        add_by_jansson(out, mended);
        json_decref(mended);
    }
}

/* False, with nothing added, unless it is ASCII that needs no escape. */
static bool add_plain_text(struct buffer *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] < ' ' || text[i] > '~' || text[i] == '"' || text[i] == '\\')
            return false;
    }
    char *room = buffer_reserve(out, length + 2);
    room[0] = room[length + 1] = '"';
    memcpy(room + 1, text, length);
    buffer_set_length(out, out->length + length + 2);
    return true;
}

static void add_key(struct buffer *out, const char *key)
{
    if (!add_plain_text(out, key, strlen(key))) {
        json_t *text = json_string_nocheck(key);
        add_by_jansson(out, text);
        json_decref(text);
    }
    buffer_add(out, ": ", 2);
}

static void add_value(struct buffer *out, json_t *value, size_t depth)
{
    if (json_is_integer(value)) {
        add_integer(out, json_integer_value(value));
        return;
    }
    size_t count = json_is_array(value) ? json_array_size(value) : json_object_size(value);
    if (count == 0) {
        if (!json_is_string(value) ||
            !add_plain_text(out, json_string_value(value), json_string_length(value)))
            add_by_jansson(out, value);
        return;
    }
    void *member = json_object_iter(value);
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i > 0 ? "," : member ? "{" : "[");
        add_line_break(out, depth + 1);
        if (member)
            add_key(out, json_object_iter_key(member));
        add_value(out, member ? json_object_iter_value(member) : json_array_get(value, i),
                  depth + 1);
        member = member ? json_object_iter_next(value, member) : NULL;
    }
    add_line_break(out, depth);
    buffer_add_text(out, json_is_array(value) ? "]" : "}");
}

void json_add_document(struct buffer *out, const json_t *value)
{
    add_value(out, (json_t *)value, 0);
    buffer_add_char(out, '\n');
}
