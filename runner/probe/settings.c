#include "runner/probe/settings.h"

#include <stdlib.h>

void settings_add(setting_list *settings, const struct message *order)
{
    struct setting *setting = vector_push(settings);
    setting->key = xstrdup(order->words[1]);
    for (size_t i = 0; i < COUNT_OF(setting->values); i++)
        setting->values[i] = xstrdup(order->words[i + 2]);
}

void settings_release(setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        struct setting *setting = &settings->items[i];
        free(setting->key);
        for (size_t j = 0; j < COUNT_OF(setting->values); j++)
            free(setting->values[j]);
    }
    free(settings->items);
    *settings = (setting_list){0};
}

const struct setting *settings_next(const setting_list *settings, const char *key, size_t *position)
{
    while (*position < settings->count) {
        const struct setting *setting = &settings->items[(*position)++];
        if (strcmp(setting->key, key) == 0)
            return setting;
    }
    return NULL;
}

const char *settings_text(const setting_list *settings, const char *key)
{
    size_t position = 0;
    const struct setting *setting = settings_next(settings, key, &position);
    return setting ? setting->values[0] : "";
}
