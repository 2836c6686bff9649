#include "records/environment.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

static char *shown(const json_t *value)
{
    if (json_is_number(value))
        return xprintf("%g", json_number_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    /* "Linux 6.1.0-18-amd64 x86_64" is "Linux 6.1 x86_64", whatever its patches. */
    int series_end = 0, release_end = 0;
    sscanf(text, "Linux %*[0-9].%*[0-9]%n%*[^ ]%n", &series_end, &release_end);
    return xprintf("'%.*s%s'", series_end, text, text + MAX(series_end, release_end));
}

static char *first_difference(const json_t *keys, const json_t *old, const json_t *new)
{
    const char *key;
    json_t *ignored;
    char *difference = NULL;
    json_object_foreach ((json_t *)keys, key, ignored) {
        char *old_text = shown(json_object_get(old, key)),
             *new_text = shown(json_object_get(new, key));
        if (!difference && strcmp(old_text, new_text) != 0)
            difference = xprintf("%s was %s, and is %s", key, old_text, new_text);
        free(old_text);
        free(new_text);
    }
    return difference;
}

char *environment_difference(const json_t *old, const json_t *new)
{
    char *difference = first_difference(new, old, new);
    return difference ? difference : first_difference(old, old, new);
}
