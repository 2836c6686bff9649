#include "runner/config/sides.h"

#include "base/clock.h"
#include "base/file.h"
#include "runner/config/options.h"
#include "runner/config/target_options.h"
#include "runner/probe/inputs.h"
#include "runner/runtimes/language.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>

#define DEFAULT_TIMEOUT_NS (60 * NS_PER_S)
#define LANGUAGE_TIMEOUT_NS (600 * NS_PER_S)

const char *side_delegate(const json_t *side)
{
    return json_has(side, "delegate") ? json_text(side, "delegate")
                                      : runtime_of(side)->default_delegate;
}

int side_threads(const json_t *side)
{
    return json_int_or(side, "threads", runtime_of(side)->default_threads);
}

int64_t side_timeout_ns(const json_t *side)
{
    return (int64_t)json_number_or(side, "timeout",
                                   runtime_of(side)->runs_language_models ? LANGUAGE_TIMEOUT_NS
                                                                          : DEFAULT_TIMEOUT_NS);
}

static bool check_delegate(const struct config *config, const json_t *side, struct error *error)
{
    const struct runtime *runtime = runtime_of(side);
    const char *delegate = json_text(side, "delegate");
    if (!*delegate || !runtime->delegates || runtime->runs_nothing ||
        runtime_has_delegate(runtime, delegate))
        return true;
    struct buffer advice = {0};
    for (struct span rest = span_of(runtime->delegates), name; span_take_word(&rest, &name);)
        buffer_printf(&advice, "%s%.*s", advice.length ? ", " : "", SPAN_ARGS(name));
    const char *joint = ", or use runtime: ";
    for (const struct runtime *const *other = runtimes; *other; other++) {
        if (!runtime_has_delegate(*other, delegate))
            continue;
        buffer_printf(&advice, "%s%s", joint, (*other)->name);
        joint = " or ";
    }
    fail_input(error, "%s has no delegate %s; choose from: %s", runtime->name, delegate,
               buffer_text(&advice));
    buffer_release(&advice);
    return config_blame(config, json_object_get(side, "delegate"), error);
}

static bool refuse_key(const struct option *option, const struct runtime *runtime,
                       struct error *error)
{
    const struct runtime *named = runtime_named(runtime->name);
    if (option_is_for(option, named) && runtime == named)
        return fail_input(error,
                          "'%s' only has an effect on a benchmark program of your own; set "
                          "program, or remove this key",
                          option->key);
    if (option_is_for(option, named))
        return fail_input(error,
                          "%s has no effect together with program, which brings its own runtime "
                          "and inputs; remove one of the two",
                          option->key);
    char *takers = option_runtimes(option);
    fail_input(error, "'%s' is for the runtime %s, not %s; remove it or change the runtime",
               option->key, takers, runtime->name);
    free(takers);
    return false;
}

static bool check_keys(const struct config *config, const json_t *section,
                       const struct option *options, const struct runtime *runtime,
                       struct error *error)
{
    for (const struct option *option = options; option->key; option++) {
        const json_t *value = json_object_get(section, option->key);
        if (value && (option->flags & OPTION_FOR_SOME) && !runtime_takes(runtime, option->key))
            return refuse_key(option, runtime, error) || config_blame(config, value, error);
    }
    return true;
}

static bool check_model(const struct config *config, const json_t *model, struct error *error)
{
    if (json_has(model, "path") == json_has(model, "url"))
        return config_fail(config, model, error, "a model needs either a path or a url; give one");
    if (json_has(model, "url") && !json_has(model, "sha256"))
        return config_fail(config, model, error,
                           "a model from a url needs its sha256; add it, "
                           "so that every run measures the same file");
    return true;
}

static bool check_input(const struct config *config, const json_t *input, struct error *error)
{
    const json_t *range = json_object_get(input, "range"), *shape = json_object_get(input, "shape");
    if (json_array_size(shape) > MOST_DIMENSIONS)
        return config_fail(config, shape, error, "a shape has %d dimensions at most; check it",
                           MOST_DIMENSIONS);
    if (range && (json_array_size(range) != 2 || json_number_value(json_array_get(range, 0)) >
                                                     json_number_value(json_array_get(range, 1))))
        return config_fail(config, range, error, "a range is two numbers; write it like [0, 255]");
    if (json_has(input, "file") + json_has(input, "range") + json_has(input, "values") +
                json_has(input, "size_of") >
            1 &&
        (json_has(input, "values") || json_has(input, "size_of")))
        return config_fail(
            config, input, error,
            "file, range, values and size_of each say what an input holds; keep one");
    return !json_has(input, "values") || json_array_size(json_object_get(input, "values")) > 0 ||
           config_fail(config, input, error, "values is an empty list; add a number");
}

static bool check_side(const struct config *config, const json_t *side, const json_t *place,
                       struct error *error)
{
    const struct runtime *runtime = runtime_of(side);
    if (!check_keys(config, side, benchmark_options, runtime, error) ||
        !check_keys(config, json_object_get(side, "model"),
                    option_find(benchmark_options, "model")->fields, runtime, error))
        return false;
    if (!json_has(side, runtime->required_key))
        return config_fail(config, place, error, "the runtime %s needs '%s'; add it", runtime->name,
                           runtime->required_key);
    if (json_has(side, "model") && !check_model(config, json_object_get(side, "model"), error))
        return false;

    if (json_has(side, "library") && json_has(side, "runtime_version"))
        return config_fail(config, json_object_get(side, "runtime_version"), error,
                           "both library and runtime_version choose the runtime; keep one");

    const char *name;
    json_t *input;
    json_object_foreach (json_object_get(side, "inputs"), name, input) {
        if (!check_input(config, input, error))
            return false;
    }
    return check_delegate(config, side, error) &&
           (!runtime->runs_language_models || language_check(config, side, error)) &&
           (!runtime->check || runtime->check(config, side, error));
}

static json_t *new_side(const json_t *chosen)
{
    json_t *side = json_object();
    for (const struct option *option = benchmark_options; option->key; option++) {
        if (!(option->flags & OPTION_BOTH_SIDES) && json_has(chosen, option->key))
            json_object_set(side, option->key, json_object_get(chosen, option->key));
    }
    json_set_text(side, "runtime", runtime_of(chosen)->name);
    return side;
}

static json_t *old_side(json_t *new, json_t *against)
{
    json_t *side = json_copy(new);
    const char *runtime = json_has(against, "runtime")
                              ? json_text(against, "runtime")
                              : runtime_for_library(runtime_of(new), against)->name;
    json_set_text(side, "runtime", runtime);
    for (const struct option *option = benchmark_options; option->key; option++) {
        if (!option_is_for(option, runtime_named(runtime)))
            json_object_del(side, option->key);
    }
    /* Two ways to say one thing: either replaces both. */
    if (json_has(against, "library") || json_has(against, "runtime_version")) {
        json_object_del(side, "library");
        json_object_del(side, "runtime_version");
    }
    /* These mean something else, or nothing, to another runtime. */
    static const char *const own[] = {"library", "runtime_version", "program", "flags"};
    for (size_t i = 0; i < COUNT_OF(own) && !json_text_is(new, "runtime", runtime); i++)
        json_object_del(side, own[i]);
    json_object_update(side, against);
    return side;
}

/* A variable may hold a secret, so this is the command that is stored. */
static void keep_written_command(const struct config *config, json_t *side)
{
    const json_t *command = json_object_get(side, "command");
    json_object_del(side, "command_as_written");
    for (size_t i = 0; i < json_array_size(command); i++)
        json_array_append_new(
            json_member_array(side, "command_as_written"),
            json_string_nocheck(config_written_text(config, json_array_get(command, i))));
}

bool side_gives_metrics(const json_t *side, const json_t *benchmark)
{
    return (!json_has(benchmark, "metrics") || runtime_takes(runtime_of(side), "metrics")) &&
           (!json_has(benchmark, "per_output") || runtime_takes(runtime_of(side), "per_output"));
}

bool sides_count_output_alike(const json_t *new, const json_t *old)
{
    const json_t *news = json_object_get(new, "per_output"),
                 *olds = json_object_get(old, "per_output");
    if (!news || !olds)
        return news == olds;
    return json_has(news, "unit") ? json_text_is(olds, "unit", json_text(news, "unit"))
                                  : !json_has(olds, "unit") &&
                                        json_number(news, "values") == json_number(olds, "values");
}

static bool check_metrics(const struct config *config, const struct plan_case *planned,
                          const json_t *side, struct error *error)
{
    const json_t *metrics = json_object_get(planned->benchmark, "metrics");
    if (metrics && !runtime_takes(runtime_of(side), "metrics"))
        return config_fail(config, metrics, error,
                           "metrics are read from what a workload prints, and the runtime %s "
                           "prints nothing; run your own program with command%s, or remove metrics",
                           runtime_of(side)->name,
                           runtime_takes(runtime_of(side), "per_output") ? ", use per_output" : "");
    return sides_count_output_alike(planned->sides[SIDE_NEW], side) ||
           config_fail(config, json_object_get(planned->benchmark, "against"), error,
                       "the old and the new version must count their output in the same unit; give "
                       "each a per_output with that unit, and a runtime that supports per_output");
}

bool sides_check_target(const struct config *config, const struct plan_case *planned,
                        struct error *error)
{
    const json_t *rate = json_object_get(planned->benchmark, "rate"),
                 *samples = json_object_get(planned->benchmark, "samples");
    for (size_t i = 0; i < planned->side_count; i++) {
        const json_t *side = planned->sides[i];
        if (runtime_of(side)->runs_nothing != runtime_of(planned->benchmark)->runs_nothing)
            return config_fail(config, planned->benchmark, error,
                               "this benchmark mixes runtime: static, which runs nothing, with a "
                               "runtime that runs; set one runtime for all its models");
        if (runtime_of(side)->runs_nothing && json_has(planned->benchmark, "sustain"))
            return config_fail(config, json_object_get(planned->benchmark, "sustain"), error,
                               "a benchmark with runtime: static runs nothing; remove sustain");
        if (rate && !runtime_takes(runtime_of(side), "rate"))
            return config_fail(config, rate, error,
                               "the runtime %s sets its own pace, so perfgate cannot start its "
                               "inferences at a rate; remove rate",
                               runtime_of(side)->name);
        if (samples && !runtime_takes(runtime_of(side), "samples"))
            return refuse_key(option_find(benchmark_options, "samples"), runtime_of(side), error) ||
                   config_blame(config, samples, error);
        if (!language_sides_match(planned->sides[SIDE_NEW], side))
            return config_fail(config, json_object_get(planned->benchmark, "against"), error,
                               "the old and the new version must both be language models, with the "
                               "same prompt_tokens and depth; to measure several lengths, use a "
                               "list outside against, such as depth: [0, 2048]");
        if (!check_metrics(config, planned, side, error))
            return false;
        if ((json_has(side, "apk") || json_has(side, "package")) &&
            !target_options_check_app(config, planned->benchmark, planned->target_name,
                                      planned->target, error))
            return false;
    }
    return target_options_check(config, planned->target, error);
}

/* A whole line for the shell would be taken for the name of one program. */
static bool check_command(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *command = json_object_get(side, "command");
    const char *program = json_text_at(command, 0);
    bool may_be_elsewhere = *program == '/' || json_has(side, "build") || json_has(side, "git") ||
                            json_has(side, "files");
    return json_array_size(command) != 1 || !strchr(program, ' ') || may_be_elsewhere ||
           folder_has_file(config->folder, program) ||
           config_fail(config, command, error,
                       "command runs with no shell, so it must be a list of words; write it like "
                       "[python3, bench.py], or [sh, -c, 'LINE'] for a shell's line");
}

bool sides_build(const struct config *config, const json_t *chosen, struct plan_case *planned,
                 struct error *error)
{
    json_t *against = json_object_get(chosen, "against");
    planned->sides[planned->side_count++] = new_side(chosen);
    keep_written_command(config, planned->sides[SIDE_NEW]);
    if (!check_side(config, planned->sides[SIDE_NEW], planned->benchmark, error) ||
        !check_command(config, planned->sides[SIDE_NEW], error))
        return false;
    if (!against)
        return true;
    planned->sides[planned->side_count++] = old_side(planned->sides[SIDE_NEW], against);
    keep_written_command(config, planned->sides[SIDE_OLD]);
    return check_side(config, planned->sides[SIDE_OLD], against, error);
}

json_t *sides_build_earlier(const struct config *earlier, const json_t *entry,
                            const struct config *config, json_t *given, struct error *error)
{
    json_t *own = new_side(entry), *changes = new_side(given);
    if (!json_has(given, "runtime"))
        json_object_del(changes, "runtime");
    json_t *side = old_side(own, changes);
    keep_written_command(json_has(given, "command") ? config : earlier, side);
    json_t *copy = check_side(earlier, side, NULL, error) ? json_deep_copy(side) : NULL;
    json_decref(side);
    json_decref(changes);
    json_decref(own);
    return copy;
}
