#include "base/strings.h"

#include <stdlib.h>

void strings_take(string_list *list, char *text)
{
    *vector_push(list) = text;
}

void strings_add(string_list *list, const char *text)
{
    strings_take(list, xstrdup(text));
}

void strings_release(string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (string_list){0};
}
