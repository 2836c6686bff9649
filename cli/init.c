#include "analyzers/detectors/placement_family.h"
#include "base/file.h"
#include "base/git.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/own_output.h"
#include "cli/where.h"
#include "runner/config/config_text.h"
#include "runner/config/idle_keys.h"
#include "runner/runtimes/store.h"
#include "runner/sources/model_folder.h"
#include "workflow/model_config.h"
#include "workflow/suggestions.h"

#include <stdlib.h>

#define HEADING \
    "# 'perfgate help config' describes every key. Paths start from this file's folder.\n"

/* Double quotes can hold any text. "${" would start a variable. */
static void add_quoted(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_printf(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            buffer_printf(out, "\\x%02x", *text);
        else
            buffer_printf(out, "%s%c", strncmp(text, "${", 2) == 0 ? "$" : "", *text);
    }
    buffer_add_char(out, '"');
}

/* Whether `dims` cannot size all that is dynamic in it, or it has a batch that nothing names. */
static bool needs_shape(const json_t *input)
{
    const json_t *shape = json_object_get(input, "shape");
    bool needs = false;
    for (size_t i = 0; i < json_array_size(shape); i++)
        needs |=
            json_number_value(json_array_get(shape, i)) < 0 && !*input_dimension_name(input, i);
    return needs;
}

static void add_dims(struct buffer *out, json_t *dims)
{
    const char *name;
    json_t *size;
    if (dims)
        buffer_add_text(out, "    dims:  # sizes of dynamic dimensions; a list, such as [16, 128], "
                             "measures each size\n");
    json_object_foreach (dims, name, size) {
        buffer_add_text(out, "      ");
        add_quoted(out, name);
        if (json_is_null(size))
            buffer_add_text(out, ": " OPEN_SIZE "  # replace it with the size in real use\n");
        else
            buffer_printf(
                out, ": %.0f  # a guess; set the size in real use, since latency depends on it\n",
                json_number_value(size));
    }
}

/* As the members of a mapping in braces. */
static void add_members(struct buffer *out, json_t *members, const char *separator)
{
    const char *key;
    json_t *value;
    json_object_foreach (members, key, value) {
        buffer_printf(out, "%s%s: ", separator, key);
        if (json_is_string(value))
            add_quoted(out, json_string_value(value));
        else if (json_is_number(value))
            buffer_printf(out, "%.15g", json_number_value(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            buffer_printf(out, "%s%.15g%s", i ? ", " : "[",
                          json_number_value(json_array_get(value, i)),
                          i + 1 == json_array_size(value) ? "]" : "");
        separator = ", ";
    }
}

static void add_input(struct buffer *out, const json_t *input, const char *name,
                      const json_t *suggestions)
{
    json_t *request = json_object_get(json_object_get(suggestions, "inputs"), name);
    bool has_shape = needs_shape(input) || !request;
    buffer_add_text(out, needs_shape(input) || request ? "      " : "      # ");
    add_quoted(out, name);
    buffer_add_text(out, has_shape ? ": {shape: " : ": {");
    if (has_shape)
        input_add_shape(out, input);
    add_members(out, request, has_shape ? ", " : "");
    buffer_printf(out, "}  # %s%s%s\n", json_text(input, "type"),
                  request || needs_shape(input) ? "; " : "",
                  needs_shape(input) && input_needs_size(input) ? "replace " OPEN_SIZE
                                                                  " with the size in real use"
                  : request            ? json_text(json_object_get(suggestions, "why"), name)
                  : needs_shape(input) ? "the batch is dynamic"
                                       : "");
}

static void add_inputs(struct buffer *out, const json_t *inputs, const json_t *suggestions,
                       bool by_position)
{
    bool any_is_set = json_has(suggestions, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        any_is_set |= needs_shape(json_array_get(inputs, i));
    buffer_add_text(out, "    # samples: data/*.npz  # real inputs: one file for each sample, its "
                         "arrays named like the inputs\n");
    add_dims(out, json_object_get(suggestions, "dims"));
    buffer_printf(
        out, "    %sinputs:  # without samples, inputs are random, and the same in every run\n",
        any_is_set ? "" : "# ");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        char *name = by_position ? xprintf("%zu", i) : xstrdup(json_text(input, "name"));
        if (!by_position || json_array_size(json_object_get(input, "shape")) > 0)
            add_input(out, input, name, suggestions);
        free(name);
    }
}

static void add_method(struct buffer *out, const json_t *methods)
{
    if (json_lists(methods, "forward"))
        return;
    buffer_add_text(out, "    method: ");
    add_quoted(out, json_text_at(methods, 0));
    buffer_add_text(out, "  # 'perfgate inspect' lists the model's other methods\n");
}

/* The branch that changes are merged into, if the config's repository holds the model. Or NULL. */
static char *main_branch(const char *folder, const char *model)
{
    char *tracked =
             git_ask(folder, GIT_WORDS("--literal-pathspecs", "ls-files", "--", model), NULL),
         *remote = git_ask(folder, GIT_WORDS("symbolic-ref", "--short", "refs/remotes/origin/HEAD"),
                           NULL),
         *current = git_ask(folder, GIT_WORDS("symbolic-ref", "--short", "HEAD"), NULL),
         *found = NULL;
    const char *const branches[] = {remote,   "origin/main", "origin/master", "main",
                                    "master", current,       "HEAD"};
    for (size_t i = 0; tracked && *tracked && !found && i < COUNT_OF(branches); i++) {
        char *commit = branches[i] ? git_commit_of(folder, branches[i], &(struct error){0}) : NULL;
        found = commit ? xstrdup(branches[i]) : NULL;
        free(commit);
    }
    free(tracked);
    free(remote);
    free(current);
    return found;
}

static void add_against(struct buffer *out, const char *config, const char *model,
                        const char *suffix, const char *effect)
{
    char *folder = path_parent(config), *branch = main_branch(folder, model);
    if (branch && !strpbrk(branch, "\"}"))
        buffer_printf(
            out,
            "    # Compare with this benchmark as it is on the base branch, and %s.\n"
            "    against: {git: \"${PERFGATE_BASE:-%s}\"}  # the CI templates set PERFGATE_BASE\n",
            effect, branch);
    else
        buffer_printf(out,
                      "    # against: {model: old%s}  # compare with an older model, and %s\n"
                      "    # Without against, a run is compared with the baseline that 'perfgate "
                      "accept' saves.\n",
                      suffix, effect);
    free(branch);
    free(folder);
}

static void add_run_settings(struct buffer *out, const struct given_model *model)
{
    const struct runtime *runtime = model->runtime;
    const json_t *graph = model->graph;
    json_t *suggestions = suggestions_for(model),
           *per_output = json_object_get(suggestions, "per_output");
    bool is_executorch = runtime == &executorch_runtime;
    if (is_executorch)
        add_method(out, json_object_get(graph, "subgraph_names"));
    else
        buffer_printf(
            out, "    delegate: %s  # or %s\n", runtime->default_delegate,
            runtime == &litert_runtime
                ? "gpu, or none"
                : "an execution provider of your own ONNX Runtime build, such as openvino");
    buffer_add_text(out, "    threads: 1  # a list, such as [1, 2, 4], measures each count\n");
    add_inputs(out, json_object_get(graph, "inputs"), suggestions, is_executorch);
    if (per_output) {
        buffer_add_text(out, "    per_output: {");
        add_members(out, per_output, "");
        buffer_add_text(
            out, "}  # checks the time per unit of audio\n"
                 "    gates: {latency: off}  # a voice that speaks for longer is not slower\n");
    }
    json_decref(suggestions);
    buffer_add_text(
        out,
        "\n"
        "# Limits. Even with none set, a run fails if latency rises by over 3%, or peak memory by "
        "over 5%.\n"
        "gates:\n"
        "  thread_oversubscription: {max_wait_share: 20%}  # fail if threads wait this much for a "
        "CPU\n"
        "  allocation_spike: {max_spike: 16MiB}  # fail if memory jumps this much after warm-up\n"
        "  # latency: {max_regression: 3%, budget: 20ms}  # a budget is an absolute limit\n"
        "  # outputs: {min_cosine: 0.99}  # fail if the answers drift from the old model's, as "
        "after quantising\n");
}

static void add_language_settings(struct buffer *out, const struct given_model *model)
{
    if (model->runtime->package->comes_as_build)
        buffer_add_text(out, "    # library: build/bin/libllama.so  # your own llama.cpp; against: "
                             "{library: ...} compares two builds\n");
    buffer_printf(out,
                  "    # For any of these three, a list measures each value.\n"
                  "    prompt_tokens: %d  # the length of the prompt\n"
                  "    depth: 0  # tokens of earlier conversation, already in the KV cache\n"
                  "    threads: %d\n\n"
                  "# gates:  # prefill and decode have these limits by default\n"
                  "#   prefill: {max_regression: 3%%}  # tokens a second while reading the prompt\n"
                  "#   decode: {max_regression: 3%%}  # tokens a second while writing the answer\n"
                  "#   first_token: {budget: 2s}  # a budget is an absolute limit\n"
                  "#   outputs: {min_top1: 90%%}  # fail if the next token too often differs from "
                  "the old model's\n",
                  model->prompt_tokens, model->threads);
}

static void add_static_settings(struct buffer *out, const json_t *graph)
{
    buffer_add_text(out, "\ngates:\n"
                         "  model_size: {max_regression: 5%}\n");
    if (json_has(graph, "planned_memory_bytes"))
        buffer_add_text(out, "  planned_memory: {max_regression: 5%}\n");
    if (*placement_delegate_in(graph))
        buffer_add_text(out, "  partitions: {max_increase: 0}  # fail if the delegate gets the "
                             "graph in more pieces\n");
}

static void compose(struct buffer *out, const char *config, const struct given_model *model)
{
    const json_t *graph = model->graph;
    const struct runtime *runtime = model->runtime;
    const char *dot = model_is_folder(model->file) ? NULL : strrchr(path_name(model->file), '.');
    char *path = path_between(config, model->path);
    buffer_add_text(out, HEADING "benchmarks:\n  - name: ");
    add_quoted(out, model->name);
    buffer_printf(out, "\n    runtime: %s\n    model: ", runtime->name);
    add_quoted(out, path);
    bool lacks_weights =
        json_flag(graph, "has_external_weights") && json_text_is(graph, "format", "pte");
    buffer_add_text(
        out,
        lacks_weights
            ? "  # its weights are in separate .ptd files, so write {path: ..., weights: [FILE]}\n"
            : "\n");
    add_against(out, config, path, dot && is_plain_ascii(span_of(dot)) ? dot : "",
                runtime->runs_nothing ? "fail if more operators fall back to the CPU"
                                      : "fail if over 3% slower");
    if (runtime->runs_nothing)
        add_static_settings(out, graph);
    else if (runtime->runs_language_models)
        add_language_settings(out, model);
    else
        add_run_settings(out, model);
    free(path);
}

/* The very config that 'perfgate run' makes of the same words, checked as it is there. */
static void compose_plain(struct buffer *out, const char *path, const struct arguments *arguments,
                          struct error *error)
{
    const char **overrides = arguments_each(arguments, "set");
    struct config config;
    struct plan plan = {0};
    if (model_config_load(&config, arguments->words.items[0], arguments_flag(arguments, "against"),
                          overrides, error) &&
        plan_build(&plan, &config, error) && idle_keys_check(&plan, error)) {
        char *way_back = path_between(path, "./");
        buffer_add_text(out, HEADING);
        config_add_text(out, &config, way_back, error);
        free(way_back);
    }
    plan_release(&plan);
    config_release(&config);
    free(overrides);
}

static bool is_plain(const struct arguments *arguments)
{
    return arguments_flag(arguments, "plain") || arguments_flag(arguments, "against") ||
           arguments_flag(arguments, "set");
}

/* A run fetches any other runtime by itself. */
static bool lacks_build(const struct runtime *runtime)
{
    if (!runtime->package || !runtime->package->comes_as_build)
        return false;
    string_list versions = {0};
    store_list(runtime, "", &versions);
    bool lacks = versions.count == 0;
    strings_release(&versions);
    return lacks;
}

static void say_what_next(const char *config, const struct given_model *model, const char *written,
                          bool is_starter)
{
    const struct runtime *runtime = model->runtime;
    struct buffer text = {0};
    buffer_printf(&text, "wrote %s; next: ", config);
    if (is_starter && strstr(written, " with the size in real use"))
        buffer_add_text(&text, "replace each " OPEN_SIZE
                               " in it with that dynamic dimension's size in real use, then ");
    if (is_starter && lacks_build(runtime))
        buffer_printf(&text,
                      "get %s as a release archive, a build of your own or conda-forge's package, "
                      "then\nperfgate runtimes add %s PATH && ",
                      runtime->name, runtime->name);
    buffer_add_text(&text, "perfgate run ");
    text_add_shell_word(&text, config);
    buffer_add_char(&text, '\n');
    print_buffer(&text);
}

static enum exit_status init(const struct arguments *arguments, struct error *error)
{
    const char *config = arguments_flag_or(arguments, "out", DEFAULT_CONFIG);
    struct given_model model;
    given_model_read(&model, arguments->words.items[0], error);
    char *folder = path_parent(config);
    if (arguments_flag(arguments, "force"))
        own_output_check(arguments, config, OUTPUT_FORCED, error);
    else if (file_exists(config) && !path_is_stream(config))
        fail_input(error, "'%s' already exists; choose another --out, or replace it with --force",
                   config);
    struct where where = {0};
    if (!error->kind && where_choose(&where, arguments, error) && folder_create(folder, error)) {
        struct buffer text = {0};
        if (is_plain(arguments)) {
            compose_plain(&text, config, &where.arguments, error);
        } else {
            compose(&text, config, &model);
            where_add_targets(&where, &text);
        }
        if (!error->kind && file_write(config, buffer_span(&text), error))
            say_what_next(config, &model, text.data, !is_plain(arguments));
        buffer_release(&text);
    }
    free(folder);
    where_release(&where);
    given_model_release(&model);
    return EXIT_PASSED;
}

const struct command init_command = {
    .name = "init",
    .usage = "MODEL [OPTIONS]",
    .summary = "Write a starter config for a model, to commit and run in CI.",
    .details = "It reads the model, chooses its runtime, and writes a commented config. If git "
               "tracks the model, the config compares it with the main branch's.",
    .example = "net.tflite",
    .needs = "a model's file or folder",
    .flags =
        (const struct flag[]){
            {"plain", NULL,
             "Write only the settings that 'perfgate run MODEL' uses, with no suggestions."},
            {"against", "MODEL", "The old model to compare with. Implies --plain."},
            {"set", "KEY=VALUE",
             "Set a config key, such as threads=4. Implies --plain. May be repeated."},
            WHERE_FLAG,
            {"out", "FILE", "Where to write the config. Default: " DEFAULT_CONFIG},
            {"force", NULL, "Replace the file if it exists."},
            {0},
        },
    .most_words = 1,
    .run = init,
};
