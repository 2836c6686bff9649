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

static void add_typed_options(struct buffer *json)
{
    static const char *const switches[] = {"enable_mem_pattern", "enable_cpu_mem_arena"};
    static const char *const levels[] = {"DISABLE_ALL", "ENABLE_BASIC", "ENABLE_EXTENDED",
                                         "ENABLE_LAYOUT", "ENABLE_ALL"};
    const char *threads = setting_text("inter_op_num_threads"),
               *level = setting_text("graph_optimization_level");
    buffer_printf(json, "\"intra_op_num_threads\":%s", setting_text("threads"));
    if (*threads)
        buffer_printf(json, ",\"inter_op_num_threads\":%s", threads);
    if (*level)
        buffer_printf(json, ",\"graph_optimization_level\":\"ORT_%s\"",
                      levels[MIN(strtoul(level, NULL, 10), COUNT_OF(levels) - 1)]);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const char *value = setting_text(switches[i]);
        if (*value)
            buffer_printf(json, ",\"%s\":%s", switches[i], *value == '0' ? "false" : "true");
    }
}

static struct oga_result *set_options(void *config)
{
    struct buffer json = {0};
    buffer_add_text(&json, "{\"model\":{\"decoder\":{\"session_options\":{");
    add_typed_options(&json);
    const struct setting *option;
    for (size_t at = 0; (option = settings_next("session_option", &at));) {
        buffer_add_char(&json, ',');
        add_string(&json, option->values[0]);
        buffer_add_char(&json, ':');
        add_string(&json, option->values[1]);
    }
    buffer_add_text(&json, "}}}}");
    struct oga_result *result = oga.ConfigOverlay(config, json.data);
    buffer_release(&json);
    return result;
}

/* The options that the model's config has for the provider stay, unless the side sets them. */
static struct oga_result *set_provider(void *config)
{
    const char *provider = setting_text("provider");
    struct oga_result *result = oga.ConfigClearProviders(config);
    result = result || !*provider ? result : oga.ConfigAppendProvider(config, provider);
    const struct setting *option;
    for (size_t at = 0; !result && *provider && (option = settings_next("provider_option", &at));)
        result =
            oga.ConfigSetProviderOption(config, provider, option->values[0], option->values[1]);
    return result;
}

/* The system would otherwise end this process, or another, with no word of why. */
static bool check_room(struct error *error)
{
    double needed = (double)setting_number("model_bytes"), left = available_memory_bytes();
    return setting_is_on("provider") || needed <= left ||
           fail_system(error,
                       "the model's files take %.0f MiB, and only %.0f MiB of memory is left; "
                       "free some, or use a smaller model",
                       needed / MIB, left / MIB);
}

bool genai_model_load(void **model, struct error *error)
{
    static void *config;
    return check_room(error) &&
           genai_check(oga.CreateConfig(setting_text("model"), &config), "read the model's config",
                       error) &&
           genai_check(set_options(config), "take the options", error) &&
           genai_check(set_provider(config), "take the provider", error) &&
           genai_check(oga.CreateModelFromConfig(config, model), "load the model", error);
}
