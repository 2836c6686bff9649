#include "runner/config/target_options.h"

#include "runner/config/options.h"
#include "runner/config/plan.h"

#include <ctype.h>
#include <pthread.h>

static void list_types(string_list *types)
{
    for (const struct target *const *target = target_types; *target; target++)
        strings_add(types, (*target)->type);
}

/* clang-format off */
static const struct option common_options[] = {
    {.key = "type", .type = OPTION_CHOICE, .list_choices = list_types, .fallback = "local",
     .help = "Where launches run. The keys after cpus are for adb."},
    {.key = "shard", .type = OPTION_INTEGER, .least = 1, .most = MOST_SHARDS, .fallback = "any",
     .help = "The shard that these phones are plugged into, or that must run this local target."},
    {.key = "cpus", .type = OPTION_CPUS, .fallback = "all",
     .help = "Pin the workload to these CPUs; on a phone also little, big or fastest."},
    {0},
};
/* clang-format on */

static option_list all_options;

static void add_new_keys(const struct option *options)
{
    for (const struct option *option = options; option->key; option++) {
        if (option_find(all_options.items, option->key))
            continue;
        all_options.items[all_options.count - 1] = *option;
        *vector_push(&all_options) = (struct option){0};
    }
}

static void gather_options(void)
{
    *vector_push(&all_options) = (struct option){0};
    add_new_keys(common_options);
    for (const struct target *const *target = target_types; *target; target++)
        add_new_keys((*target)->options);
}

const struct option *target_options(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, gather_options);
    return all_options.items;
}

static bool takes(const struct target *target, const char *key, const json_t *value)
{
    if (strcmp(key, "cpus") == 0)
        return target->names_cpus || !isalpha((unsigned char)*json_string_value(value));
    return option_find(common_options, key) || option_find(target->options, key);
}

bool target_options_check(const struct config *config, const json_t *entry, struct error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)entry, key, value) {
        if (takes(target_of(entry), key, value))
            continue;
        for (const struct target *const *other = target_types; *other; other++) {
            if (takes(*other, key, value))
                return config_fail(
                    config, value, error, "this %s is for %ss; give the target type: %s",
                    strcmp(key, "cpus") ? "key" : "name for CPUs", (*other)->noun, (*other)->type);
        }
    }
    return true;
}

bool target_options_check_app(const struct config *config, const json_t *benchmark,
                              const char *target_name, const json_t *entry, struct error *error)
{
    const struct target *target = target_of(entry);
    for (const struct target *const *other = target_types; !target->runs_apps && *other; other++) {
        if ((*other)->runs_apps)
            return config_fail(
                config, benchmark, error,
                "an app needs a %s, and the target '%s' is %s; give it a target of type %s",
                (*other)->noun, target_name, target->type, (*other)->type);
    }
    return true;
}
