#include "base/strings.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

void strings_take(string_list *list, char *text)
{
    *vector_push(list) = text;
}

void strings_add(string_list *list, const char *text)
{
    strings_take(list, xstrdup(text));
}

void strings_add_once(string_list *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

bool strings_contain(const string_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

static int by_bytes(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void strings_sort(string_list *list)
{
    vector_sort(list, by_bytes);
}

char *strings_join(const string_list *list, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&joined, "%s%s", i > 0 ? separator : "", list->items[i]);
    return buffer_detach(&joined);
}

void strings_release(string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (string_list){0};
}
