#include "runner/probe/settings.h"

#include <stdlib.h>

static VECTOR(struct setting) settings;

void settings_add(const struct message *order)
{
    struct setting *setting = vector_push(&settings);
    setting->key = xstrdup(order->words[1]);
    for (size_t i = 0; i < COUNT_OF(setting->values); i++)
        setting->values[i] = xstrdup(order->words[i + 2]);
}

void settings_clear(void)
{
    while (settings.count > 0) {
        struct setting *setting = &settings.items[--settings.count];
        free(setting->key);
        for (size_t i = 0; i < COUNT_OF(setting->values); i++)
            free(setting->values[i]);
    }
}

const struct setting *settings_next(const char *key, size_t *position)
{
    while (*position < settings.count) {
        const struct setting *setting = &settings.items[(*position)++];
        if (strcmp(setting->key, key) == 0)
            return setting;
    }
    return NULL;
}

const char *setting_text(const char *key)
{
    const struct setting *setting = settings_next(key, &(size_t){0});
    return setting ? setting->values[0] : "";
}

int64_t setting_number(const char *key)
{
    return strtoll(setting_text(key), NULL, 10);
}

bool setting_is_on(const char *key)
{
    return *setting_text(key) != '\0';
}

bool setting_is(const char *key, const char *value)
{
    return strcmp(setting_text(key), value) == 0;
}

void setting_replace(const char *key, char *value)
{
    size_t after = 0;
    settings_next(key, &after);
    free(settings.items[after - 1].values[0]);
    settings.items[after - 1].values[0] = value;
}
