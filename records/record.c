#include "records/record.h"

#include "base/text.h"
#include "records/members.h"

#include <stdlib.h>

static char *printable_copy(const char *text)
{
    if (is_plain_ascii(span_of(text)))
        return xstrdup(text);
    struct buffer printable = {0};
    text_add_printable(&printable, span_of(text));
    /* A buffer has room to spare, and a large result holds a million texts. */
    char *copy = xstrdup(buffer_text(&printable));
    buffer_release(&printable);
    return copy;
}

void set_text(char **member, const char *text)
{
    char *copy = text ? printable_copy(text) : NULL;
    free(*member);
    *member = copy;
}

static char *printable_format(const char *format, va_list arguments)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    char *copy = printable_copy(buffer_text(&text));
    buffer_release(&text);
    return copy;
}

void set_format(char **member, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = printable_format(format, arguments);
    va_end(arguments);
    free(*member);
    *member = text;
}

void add_line(string_list *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_take(lines, printable_format(format, arguments));
    va_end(arguments);
}

bool same_text(const char *left, const char *right)
{
    return strcmp(or_empty(left), or_empty(right)) == 0;
}

void records_release(const struct record_type *type, void *list)
{
    struct any_list all = any_list_at(list);
    for (size_t i = 0; i < all.count; i++)
        record_release(type, all.items + i * type->size);
    free(all.items);
    memset(list, 0, sizeof all);
}

static void release_field(const struct field *field, void *member)
{
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_SERIES:
        free(pointer_at(member));
        break;
    case FIELD_LINES:
        strings_release(member);
        break;
    case FIELD_JSON:
        json_decref(*(json_t **)member);
        break;
    case FIELD_RECORD:
    case FIELD_INLINE:
        record_release(field->type, member);
        break;
    case FIELD_POINTER:
        record_free(field->type, pointer_at(member));
        break;
    case FIELD_LIST:
        records_release(field->type, member);
        break;
    case FIELD_CODED:
        if (field->codec->release)
            field->codec->release(field, member);
        break;
    default:
        break;
    }
}

void record_release(const struct record_type *type, void *record)
{
    for (const struct field *field = type->fields; field->key; field++)
        release_field(field, (char *)record + field->offset);
    if (type->release_more)
        type->release_more(record);
    json_decref(((struct as_stored *)record)->unknown_keys);
    memset(record, 0, type->size);
}

void record_free(const struct record_type *type, void *record)
{
    if (record)
        record_release(type, record);
    free(record);
}

void record_copy(const struct record_type *type, const void *original, void *copy)
{
    json_t *object = record_to_json(type, original);
    record_release(type, copy);
    /* Not taken, since the two would then share their JSON members. */
    record_from_json(type, object, copy, &(struct error){0});
    json_decref(object);
}

void *record_duplicate(const struct record_type *type, const void *original)
{
    void *copy = original ? xcalloc(1, type->size) : NULL;
    if (copy)
        record_copy(type, original, copy);
    return copy;
}
