#include "runner/config/idle_keys.h"

#include "runner/config/options.h"
#include "runner/config/placeholders.h"
#include "runner/config/sides.h"
#include "runner/runtimes/runtime.h"

/* Why the side does nothing at all with the key, and the next step. Or NULL. */
static const char *why_unused(const json_t *side, const char *key)
{
    bool is_instrumented = json_has(side, "instrumentation");
    if (strcmp(key, "env") == 0 && (json_has(side, "apk") || json_has(side, "package")))
        return "environment variables do not reach an Android app; remove env, or use extras or "
               "flags";
    if (strcmp(key, "provider_options") == 0 && strcmp(side_delegate(side), "none") == 0)
        return "provider_options has no effect with no execution provider; set delegate, or remove "
               "provider_options";
    if (span_starts_with(span_of(key), "delegate_") && !json_text_is(side, "delegate", "external"))
        return "delegate_library and delegate_options are only for an external delegate; set "
               "delegate: external, or remove the key";
    if (strcmp(key, "until") == 0 && is_instrumented)
        return "until has no effect on an instrumentation, which runs to its own end; remove until";
    if (strcmp(key, "duration") == 0 && (is_instrumented || json_has(side, "until")))
        return "duration has no effect together with until or instrumentation; remove duration, "
               "and use timeout to limit the time";
    if (strcmp(key, "compilation") == 0 && !json_has(side, "apk") && !json_has(side, "test_apk"))
        return "an app that is already installed is not compiled again; give apk, or remove "
               "compilation";
    return NULL;
}

/* The same for a key that only describes the side, so that it is useless to vary it alone. */
static const char *why_no_difference(const json_t *side, const char *key)
{
    const struct runtime *runtime = runtime_of(side);
    bool is_users_program = strcmp(runtime->required_key, "model") != 0;
    if (strcmp(key, "threads") == 0 && is_users_program && !placeholders_pass_on(side, key))
        return "threads never reaches the workload; put {threads} in its command, env or extras";
    if (strcmp(key, "model") == 0 && is_users_program && !placeholders_pass_on(side, key))
        return "the model never reaches the workload; put {model} in its command, env or extras";
    if (strcmp(key, "delegate") == 0 && !*runtime->default_delegate)
        return "the delegate is compiled into this model; name a model for each delegate";
    if (strcmp(key, "timeout") == 0)
        return "a timeout changes nothing that is measured; name what differs, such as model";
    return why_unused(side, key);
}

static void note_used(json_t *side, struct map *used)
{
    const char *key;
    json_t *value;
    json_object_foreach (side, key, value) {
        if (!why_unused(side, key))
            map_put(used, (uintptr_t)value, 0);
    }
}

static bool check_used(const struct config *config, json_t *side, const struct map *used,
                       struct error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach (side, key, value) {
        if (map_get(used, (uintptr_t)value) == MAP_MISSING)
            return config_fail(config, value, error, "%s", why_unused(side, key));
    }
    return true;
}

static bool check_flags(const struct config *config, const json_t *side, struct error *error)
{
    static const struct {
        const char *flag, *key;
    } rivals[] = {{"--graph=", "model"},         {"--model_path=", "model"},
                  {"--num_threads=", "threads"}, {"--cpu_threads=", "threads"},
                  {"--method_name=", "method"},  {"--external_delegate_path=", "delegate_library"}};
    const json_t *flags = json_object_get(side, "flags");
    for (size_t i = 0; i < json_array_size(flags); i++) {
        for (size_t r = 0; r < COUNT_OF(rivals); r++) {
            if (json_has(side, rivals[r].key) &&
                span_starts_with(span_of(json_text_at(flags, i)), rivals[r].flag))
                return config_fail(config, json_array_get(flags, i), error,
                                   "this flag would override the key %s; remove the flag",
                                   rivals[r].key);
        }
    }
    return true;
}

static bool check_parts(const struct config *config, const json_t *side, struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(side, "inputs"), name, value) {
        if (json_has(value, "file") && json_has(value, "range"))
            return config_fail(config, json_object_get(value, "range"), error,
                               "range is for random values, and this input comes from a file; "
                               "remove range or file");
    }
    json_object_foreach (json_object_get(side, "env"), name, value) {
        if (!*name || strchr(name, '='))
            return config_fail(config, value, error,
                               "a variable's name cannot be empty or hold '='; write NAME: VALUE");
    }
    if (json_at(side, "timing.section") && json_at(side, "timing.unit"))
        return config_fail(
            config, json_at(side, "timing.unit"), error,
            "unit has no effect with section, whose times come from the trace; remove unit");
    return check_flags(config, side, error) && placeholders_check(config, side, error);
}

/* With no timing to judge, a command may well be there only for its models' sizes. */
static const char *why_case_ignores(const struct plan_case *planned, enum side side,
                                    const char *key)
{
    return strcmp(key, "model") == 0 && json_is_false(json_object_get(planned->gates, "latency")) &&
                   planned->metrics.count == 0
               ? NULL
               : why_no_difference(planned->sides[side], key);
}

static bool check_sweeps(const struct config *config, const struct plan_case *planned,
                         struct error *error)
{
    for (const struct option *option = benchmark_options; option->key; option++) {
        const json_t *sweep = json_object_get(planned->benchmark, option->key);
        const char *why = (option->flags & OPTION_SWEEP) && json_array_size(sweep) > 1
                              ? why_case_ignores(planned, SIDE_NEW, option->key)
                              : NULL;
        if (why)
            return config_fail(config, sweep, error,
                               "every value in this list would measure the same thing, since %s",
                               why);
    }
    return true;
}

/*
 * A variable, --set or a sweep may make the sides meet now and then. Naming one model or program
 * for both is how people try out a machine's noise.
 */
static bool only_repeats(const struct config *config, const struct plan_case *planned,
                         const char *key)
{
    const json_t *new = planned->sides[SIDE_NEW], *old = planned->sides[SIDE_OLD],
                 *written = json_object_get(planned->benchmark, key),
                 *value = json_object_get(old, key);
    const struct option *option = option_find(benchmark_options, key);
    if (option->type == OPTION_PATH || strcmp(key, runtime_of(old)->required_key) == 0 ||
        strcmp(key, "model") == 0 || strcmp(key, "git") == 0 ||
        ((option->flags & OPTION_SWEEP) && json_is_array(written)) ||
        !config_is_fixed(config, written) || !config_is_fixed(config, value))
        return false;
    if (strcmp(key, "threads") == 0)
        return side_threads(new) == side_threads(old);
    if (strcmp(key, "delegate") == 0)
        return strcmp(side_delegate(new), side_delegate(old)) == 0;
    if (strcmp(key, "seed") == 0)
        return json_number(new, key) == json_number(old, key);
    if (!json_has(new, key))
        return (json_is_object(value) || json_is_array(value)) &&
               json_object_size(value) + json_array_size(value) == 0;
    return json_equal(json_object_get(new, key), value);
}

static bool check_against(const struct config *config, const struct plan_case *planned,
                          struct error *error)
{
    json_t *against = json_object_get(planned->benchmark, "against"), *value;
    const char *key, *reason = NULL;
    if (!against)
        return true;
    json_object_foreach (against, key, value) {
        const char *why = why_case_ignores(planned, SIDE_OLD, key);
        if (!why && !only_repeats(config, planned, key))
            return true;
        reason = reason ? reason : why;
    }
    return config_fail(config, against, error,
                       "the old and the new version would be the same, since %s",
                       reason ? reason
                              : "against only repeats this benchmark's settings; name what "
                                "differs, such as model or git, or remove against");
}

static bool check_static(const struct config *config, const struct plan_case *planned,
                         struct error *error)
{
    const json_t *targets = json_object_get(planned->benchmark, "targets");
    return !targets || !runtime_of(planned->benchmark)->runs_nothing ||
           config_fail(config, targets, error,
                       "a benchmark with runtime: static runs nothing; remove targets");
}

bool idle_keys_check(const struct plan *plan, struct error *error)
{
    const struct config *config = plan->config;
    struct map used = {0};
    for (size_t i = 0; i < plan->cases.count; i++) {
        for (enum side side = 0; side < plan->cases.items[i].side_count; side++)
            note_used(plan->cases.items[i].sides[side], &used);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        for (enum side side = 0; ok && side < planned->side_count; side++)
            ok = check_used(config, planned->sides[side], &used, error) &&
                 check_parts(config, planned->sides[side], error);
        ok = ok && check_sweeps(config, planned, error) && check_against(config, planned, error) &&
             check_static(config, planned, error);
    }
    map_release(&used);
    return ok;
}
