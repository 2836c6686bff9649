#include "tests/support/unit.h"

#include "base/file.h"

#include <stdlib.h>

static VECTOR(char *) texts;
static VECTOR(json_t *) values;
static VECTOR(struct buffer *) buffers;

char *unit_keep(char *text)
{
    return *vector_push(&texts) = text;
}

json_t *unit_keep_json(json_t *value)
{
    return *vector_push(&values) = value;
}

struct buffer *unit_buffer(void)
{
    return *vector_push(&buffers) = xcalloc(1, sizeof(struct buffer));
}

void unit_release_kept(void)
{
    while (texts.count > 0)
        free(texts.items[--texts.count]);
    while (values.count > 0)
        json_decref(values.items[--values.count]);
    for (; buffers.count > 0; buffers.count--) {
        buffer_release(buffers.items[buffers.count - 1]);
        free(buffers.items[buffers.count - 1]);
    }
}

char *unit_printf(const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return unit_keep(buffer_detach(&text));
}

char *unit_repeat(const char *text, size_t times)
{
    struct buffer repeated = {0};
    for (size_t i = 0; i < times; i++)
        buffer_add_text(&repeated, text);
    return unit_keep(buffer_detach(&repeated));
}

json_t *unit_json(const char *text)
{
    char *quoted = unit_printf("%s", text);
    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    json_error_t problem;
    json_t *value = json_loads(quoted, JSON_DECODE_ANY, &problem);
    ck_assert_msg(value, "the test's own JSON is wrong: %s in %.1000s", problem.text, text);
    return unit_keep_json(value);
}

struct span unit_exact_copy(const void *bytes, size_t length)
{
    char *copy = unit_keep(xmalloc(length));
    memcpy(copy, bytes, length);
    return (struct span){copy, length};
}

char *unit_read(const char *path)
{
    struct buffer text = {0};
    struct error error = {0};
    ck_assert_msg(file_read(path, 64 * MIB, &text, &error), "%s", error.message);
    return unit_keep(buffer_detach(&text));
}

void unit_write(const char *path, const char *text)
{
    struct error error = {0};
    ck_assert_msg(folder_create(unit_keep(path_parent(path)), &error) &&
                      file_write(path, span_of(text), &error),
                  "%s", error.message);
}
