#include "runner/probe/genai_model.h"

#include "runner/probe/runtime_memory.h"

#include <stdlib.h>

static void add_string(struct buffer *json, const char *text)
{
    buffer_add_char(json, '"');
    for (; *text; text++)
        buffer_printf(json, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    buffer_add_char(json, '"');
}

static void add_typed_options(struct buffer *json, const setting_list *settings)
{
    static const char *const switches[] = {"enable_mem_pattern", "enable_cpu_mem_arena"};
    static const char *const levels[] = {"DISABLE_ALL", "ENABLE_BASIC", "ENABLE_EXTENDED",
                                         "ENABLE_LAYOUT", "ENABLE_ALL"};
    const char *threads = settings_text(settings, "inter_op_num_threads"),
               *level = settings_text(settings, "graph_optimization_level");
    buffer_printf(json, "\"intra_op_num_threads\":%s", settings_text(settings, "threads"));
    if (*threads)
        buffer_printf(json, ",\"inter_op_num_threads\":%s", threads);
    if (*level)
        buffer_printf(json, ",\"graph_optimization_level\":\"ORT_%s\"",
                      levels[MIN(strtoul(level, NULL, 10), COUNT_OF(levels) - 1)]);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const char *value = settings_text(settings, switches[i]);
        if (*value)
            buffer_printf(json, ",\"%s\":%s", switches[i], *value == '0' ? "false" : "true");
    }
}

static struct oga_result *set_options(const struct genai_api *api, const setting_list *settings,
                                      void *config)
{
    struct buffer json = {0};
    buffer_add_text(&json, "{\"model\":{\"decoder\":{\"session_options\":{");
    add_typed_options(&json, settings);
    const struct setting *option;
    for (size_t at = 0; (option = settings_next(settings, "session_option", &at));) {
        buffer_add_char(&json, ',');
        add_string(&json, option->values[0]);
        buffer_add_char(&json, ':');
        add_string(&json, option->values[1]);
    }
    buffer_add_text(&json, "}}}}");
    struct oga_result *result = api->ConfigOverlay(config, json.data);
    buffer_release(&json);
    return result;
}

/* The options that the model's config has for the provider stay, unless the side sets them. */
static struct oga_result *set_provider(const struct genai_api *api, const setting_list *settings,
                                       void *config)
{
    const char *provider = settings_text(settings, "provider");
    struct oga_result *result = api->ConfigClearProviders(config);
    result = result || !*provider ? result : api->ConfigAppendProvider(config, provider);
    const struct setting *option;
    for (size_t at = 0;
         !result && *provider && (option = settings_next(settings, "provider_option", &at));)
        result =
            api->ConfigSetProviderOption(config, provider, option->values[0], option->values[1]);
    return result;
}

/* The system would otherwise end this process, or another, with no word of why. */
static bool check_room(const setting_list *settings, struct error *error)
{
    double needed = strtod(settings_text(settings, "model_bytes"), NULL),
           left = available_memory_bytes();
    return *settings_text(settings, "provider") || needed <= left ||
           fail_system(error,
                       "the model's files take %.0f MiB, and only %.0f MiB of memory is left; "
                       "free some, or use a smaller model",
                       needed / MIB, left / MIB);
}

bool genai_model_load(const struct genai_api *api, const setting_list *settings, void **model,
                      struct error *error)
{
    static void *config;
    return check_room(settings, error) &&
           genai_check(api, api->CreateConfig(settings_text(settings, "model"), &config),
                       "read the model's config", error) &&
           genai_check(api, set_options(api, settings, config), "take the options", error) &&
           genai_check(api, set_provider(api, settings, config), "take the provider", error) &&
           genai_check(api, api->CreateModelFromConfig(config, model), "load the model", error);
}
