#include "runner/config/target_options.h"

#include "base/text.h"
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
     .help = "local is this machine, adb is Android phones, and ssh is Linux boards. The keys after cpus are only for adb or ssh."},
    {.key = "shard", .type = OPTION_INTEGER, .least = 1, .most = MOST_SHARDS, .fallback = "any",
     .help = "With --shard, the number of the job whose machine these devices are attached to. For a local target, the job that must run it."},
    {.key = "cpus", .type = OPTION_CPUS, .fallback = "all",
     .help = "Pin the workload to these CPUs. On a phone or board, little, big and fastest also work."},
    {0},
};
/* clang-format on */

static option_list all_options;

static bool has_choice(const struct option *option, const char *word)
{
    bool has = false;
    for (size_t i = 0; option->choices[i]; i++)
        has |= text_same_word(option->choices[i], word);
    return has;
}

/* A key that targets share is read with the choices of all, and then checked for each. */
static void join_choices(struct option *shared, const struct option *own)
{
    string_list all = {0}; /* kept, as the table is */
    option_list_choices(shared, &all);
    for (const char *const *choice = own->choices; *choice; choice++)
        strings_add_once(&all, *choice);
    *vector_push(&all) = NULL;
    shared->choices = (const char *const *)all.items;
}

static void add_new_keys(const struct option *options)
{
    for (const struct option *option = options; option->key; option++) {
        const struct option *shared = option_find(all_options.items, option->key);
        if (shared && shared->choices)
            join_choices(&all_options.items[shared - all_options.items], option);
        if (shared)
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
    const struct option *own = option_find(target->options, key);
    for (size_t i = 0; own && own->choices && i < json_array_size(value); i++) {
        if (!has_choice(own, json_text_at(value, i)))
            return false;
    }
    return own || option_find(common_options, key);
}

static bool fail_on_choice(const struct config *config, const json_t *value,
                           const struct target *target, const struct option *own,
                           struct error *error)
{
    struct buffer choices = {0};
    option_describe_choices(&choices, own);
    fail_input(error, "on a %s, %s takes only these: %s; leave out the rest", target->noun,
               own->key, buffer_text(&choices));
    buffer_release(&choices);
    return config_blame(config, value, error);
}

bool target_options_check(const struct config *config, const json_t *entry, struct error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)entry, key, value) {
        if (takes(target_of(entry), key, value))
            continue;
        const struct option *own = option_find(target_of(entry)->options, key);
        if (own)
            return fail_on_choice(config, value, target_of(entry), own, error);
        for (const struct target *const *other = target_types; *other; other++) {
            if (takes(*other, key, value))
                return config_fail(
                    config, value, error,
                    "this %s is only for %ss; remove it, or give the target type: %s",
                    strcmp(key, "cpus") ? "key" : "name for CPUs", (*other)->noun, (*other)->type);
        }
    }
    return !target_of(entry)->check || target_of(entry)->check(config, entry, error);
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
