#include "base/json.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#define LARGEST_FILE (256 * MIB)

void json_use_checked_memory(void)
{
    json_set_alloc_funcs(xmalloc, free);
}

static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(value);
    return text ? text : "";
}

const char *json_text(const json_t *object, const char *key)
{
    return text_of(json_object_get(object, key));
}

const char *json_text_at(const json_t *array, size_t index)
{
    return text_of(json_array_get(array, index));
}

bool json_lists(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (strcmp(json_text_at(array, i), text) == 0)
            return true;
    }
    return false;
}

double json_number(const json_t *object, const char *key)
{
    return json_number_or(object, key, 0);
}

double json_number_or(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

int json_int_or(const json_t *object, const char *key, int fallback)
{
    double value = json_number_or(object, key, fallback);
    return value >= INT_MIN && value <= INT_MAX ? (int)value : fallback;
}

bool json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool json_has(const json_t *object, const char *key)
{
    return json_object_get(object, key) != NULL;
}

bool json_text_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(json_text(object, key), text) == 0;
}

json_t *json_at(const json_t *object, const char *path)
{
    json_t *value = NULL;
    struct span rest = span_of(path);
    for (struct span key; span_take_field(&rest, '.', &key); object = value)
        value = json_object_getn(object, key.data, key.length);
    return value;
}

json_t *json_find(const json_t *array, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_text_is(json_array_get(array, i), key, text))
            return json_array_get(array, i);
    }
    return NULL;
}

bool is_plain_ascii(struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    }
    return true;
}

json_t *json_printable(struct span text)
{
    if (text.length > 0 && is_plain_ascii(text))
        return json_stringn_nocheck(text.data, text.length);
    struct buffer printable = {0};
    text_add_printable(&printable, text);
    json_t *string = json_string(buffer_text(&printable));
    buffer_release(&printable);
    return string;
}

void json_make_printable(json_t *value)
{
    if (!value || json_is_number(value))
        return;
    struct span text = {json_string_value(value), json_string_length(value)};
    if (!is_plain_ascii(text)) {
        json_t *printable = json_printable(text);
        json_string_set(value, json_string_value(printable));
        json_decref(printable);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        json_make_printable(json_array_get(value, i));
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        json_make_printable(json_object_iter_value(member));
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_printable(span_of(text)));
}

void json_set_format(json_t *object, const char *key, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    json_set_text(object, key, buffer_text(&text));
    buffer_release(&text);
}

void json_set_whole(json_t *object, const char *key, double value)
{
    if (fabs(value) < 0x1p63)
        json_object_set_new(object, key, json_integer(llround(value)));
}

void json_set_real(json_t *object, const char *key, double value)
{
    if (isfinite(value))
        json_object_set_new(object, key, json_real(value));
}

void json_set_flag(json_t *object, const char *key, bool value)
{
    json_object_set_new(object, key, json_boolean(value));
}

void json_copy_member(json_t *object, const json_t *source, const char *key)
{
    if (json_has(source, key))
        json_object_set_new(object, key, json_deep_copy(json_object_get(source, key)));
}

json_t *json_member_object(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_member_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *json_append_object(json_t *array)
{
    json_array_append_new(array, json_object());
    return json_array_get(array, json_array_size(array) - 1);
}

struct ranked {
    json_t *value;
    double rank;
    size_t position;
};

static int by_rank(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->rank != b->rank ? ORDER_OF(b->rank, a->rank) : ORDER_OF(a->position, b->position);
}

void json_sort_descending(json_t *array, const char *key)
{
    size_t count = json_array_size(array);
    struct ranked *items = xcalloc(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        json_t *value = json_incref(json_array_get(array, i));
        items[i] = (struct ranked){value, json_number(value, key), i};
    }
    sort_items(items, count, sizeof *items, by_rank);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i].value);
    free(items);
}

static int add_piece(const char *piece, size_t length, void *out)
{
    buffer_add(out, piece, length);
    return 0;
}

/* A config's paths and words may hold any bytes, which Jansson refuses to write. */
static json_t *mended_copy(json_t *value)
{
    if (json_is_string(value))
        return json_printable(span_of(json_string_value(value)));
    json_t *copy = json_is_object(value) ? json_object() : json_copy(value), *member;
    const char *key;
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(copy, i, mended_copy(json_array_get(value, i)));
    json_object_foreach (value, key, member) {
        json_t *name = json_printable(span_of(key));
        json_object_set_new(copy, json_string_value(name), mended_copy(member));
        json_decref(name);
    }
    return copy;
}

void json_add_document(struct buffer *out, const json_t *value)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_INDENT(2) | JSON_REAL_PRECISION(12),
                 start = out->length;
    if (json_dump_callback(value, add_piece, out, flags) != 0 && value) {
        json_t *mended = mended_copy((json_t *)value);
        buffer_set_length(out, start);
        json_dump_callback(mended, add_piece, out, flags);
        json_decref(mended);
    }
    buffer_add_char(out, '\n');
}

bool json_read_text(const char *path, struct buffer *text, struct error *error)
{
    if (!file_read(path, LARGEST_FILE, text, error))
        return false;
    text_normalise_encoding(text);
    return true;
}

json_t *json_parse_object(const char *path, const struct buffer *text, size_t flags,
                          struct error *error)
{
    json_error_t problem;
    json_t *value = json_loadb(buffer_text(text), text->length, flags, &problem);
    if (json_is_object(value))
        return value;
    if (value)
        fail_input(error, "%s: expected a JSON object; check that it is the right file", path);
    else if (json_error_code(&problem) == json_error_stack_overflow)
        fail_input(
            error,
            "%s: the JSON nests deeper than the limit of %d; check that it is the right file", path,
            JSON_PARSER_MAX_DEPTH);
    else if (json_error_code(&problem) == json_error_invalid_utf8)
        fail_input(error, "%s:%d:%d: this is not UTF-8; save the file as UTF-8", path, problem.line,
                   problem.column);
    else
        fail_input(error, "%s:%d:%d: not valid JSON: %s; repair or restore the file", path,
                   problem.line, problem.column, problem.text);
    json_decref(value);
    return NULL;
}

json_t *json_read_file(const char *path, struct error *error)
{
    struct buffer text = {0};
    json_t *value = json_read_text(path, &text, error)
                        ? json_parse_object(path, &text, JSON_REJECT_DUPLICATES, error)
                        : NULL;
    buffer_release(&text);
    return value;
}

bool json_write_file(const char *path, const json_t *value, struct error *error)
{
    struct buffer text = {0};
    json_add_document(&text, value);
    bool written = file_write(path, buffer_span(&text), error);
    buffer_release(&text);
    return written;
}
