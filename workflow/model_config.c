#include "workflow/model_config.h"

#include "analyzers/detectors/gate_keys.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "workflow/suggestions.h"

#include <fnmatch.h>
#include <stdlib.h>

/* Each new node takes its parent's place, which messages name. */
static struct node *add_child(struct config *config, struct node *parent, enum node_kind kind)
{
    struct node *child = document_add(&config->document, kind, parent);
    *vector_push(&parent->children) = child;
    parent->own_count = parent->children.count;
    return child;
}

static struct node *add_key(struct config *config, struct node *mapping, const char *key,
                            enum node_kind kind)
{
    add_child(config, mapping, NODE_SCALAR)->text = xstrdup(key);
    return add_child(config, mapping, kind);
}

/* "${" would start a variable. */
static void add_text(struct config *config, struct node *mapping, const char *key, const char *text)
{
    struct buffer written = {0};
    for (; *text; text++)
        buffer_printf(&written, "%s%c", strncmp(text, "${", 2) == 0 ? "$" : "", *text);
    add_key(config, mapping, key, NODE_SCALAR)->text = buffer_detach(&written);
}

/* A config drops the spaces around a path, and takes "~/" for the home folder. */
static void add_model(struct config *config, struct node *side, const struct given_model *model)
{
    const char *path = path_from_here(model->path);
    char *written = xprintf("%s%s", is_space(*path) || *path == '~' ? "./" : "", path);
    add_text(config, side, "model", written);
    free(written);
}

static void add_count(struct config *config, struct node *mapping, const char *key, int count)
{
    add_key(config, mapping, key, NODE_SCALAR)->text = xprintf("%d", count);
}

/* Nulls are left out, and so is a mapping that holds nothing else. */
static void add_value(struct config *config, struct node *mapping, const char *key, json_t *value)
{
    const char *name;
    json_t *member;
    struct node *added = json_is_array(value) ? add_key(config, mapping, key, NODE_LIST) : NULL;
    if (json_is_string(value))
        add_text(config, mapping, key, json_string_value(value));
    else if (json_is_number(value))
        add_count(config, mapping, key, (int)json_number_value(value));
    for (size_t i = 0; added && i < json_array_size(value); i++)
        add_child(config, added, NODE_SCALAR)->text =
            xprintf("%.15g", json_number_value(json_array_get(value, i)));
    json_object_foreach (value, name, member) {
        if (json_is_null(member))
            continue;
        added = added ? added : add_key(config, mapping, key, NODE_MAPPING);
        add_value(config, added, name, member);
    }
}

/* How many of the overrides have a key that the pattern matches. */
static size_t count_sets(const char *const *overrides, const char *pattern)
{
    size_t count = 0;
    for (; *overrides; overrides++) {
        struct span value = span_of(*overrides), key = {0};
        span_take_field(&value, '=', &key);
        char *trimmed = span_copy(span_trim(key));
        count += fnmatch(pattern, trimmed, 0) == 0;
        free(trimmed);
    }
    return count;
}

static bool sets_input(const char *const *overrides, const char *name, size_t position)
{
    char *by_name = xprintf("*inputs.%s*", name);
    bool sets = count_sets(overrides, by_name) +
                    count_sets(overrides, format_text("*inputs.%zu*", position).text) >
                0;
    free(by_name);
    return sets;
}

/* What the user says of an input or of a size replaces what would be suggested for it. */
static void give_way(json_t *suggestions, const json_t *graph, const char *const *overrides)
{
    const json_t *input;
    size_t i;
    json_array_foreach (json_object_get(graph, "inputs"), i, input) {
        if (!sets_input(overrides, json_text(input, "name"), i))
            continue;
        json_object_del(json_object_get(suggestions, "inputs"), json_text(input, "name"));
        if (input_needs_size(input) &&
            count_sets(overrides, "*inputs*") > count_sets(overrides, "*inputs.*.range"))
            json_object_del(suggestions, "dims");
    }
    if (count_sets(overrides, "*samples") + count_sets(overrides, "*inputs") +
            count_sets(overrides, "*dims.axis_[1-9]") >
        0)
        json_object_del(suggestions, "dims");
}

/* `against` is NULL if `old` is. A voice that speaks longer is no slower. */
static void add_suggestions(struct config *config, struct node *benchmark, struct node *against,
                            const struct given_model *new, const struct given_model *old,
                            const char *const *overrides)
{
    static const char *const keys[] = {"dims", "inputs", "per_output"};
    json_t *suggestions = suggestions_for(new), *olds = old ? suggestions_for(old) : NULL;
    if (old)
        suggestions_narrow(suggestions, olds);
    give_way(suggestions, new->graph, overrides);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_value(config, benchmark, keys[i], json_object_get(suggestions, keys[i]));
    json_t *per_output = json_object_get(suggestions, "per_output");
    if (per_output && count_sets(overrides, "*latency") + count_sets(overrides, "*latency.*") == 0)
        add_text(config, add_key(config, benchmark, "gates", NODE_MAPPING), "latency", "off");
    if (old && per_output && !json_equal(per_output, json_object_get(olds, "per_output")))
        add_value(config, against, "per_output", json_object_get(olds, "per_output"));
    json_decref(suggestions);
    json_decref(olds);
}

/* `old` may be NULL. */
static struct node *build_tree(struct config *config, const struct given_model *new,
                               const struct given_model *old, const char *const *overrides)
{
    bool has_runtime = count_sets(overrides, "runtime") > 0;
    struct node *root =
        document_add(&config->document, NODE_MAPPING, &(struct node){.source = config->source});
    struct node *benchmark =
        add_child(config, add_key(config, root, "benchmarks", NODE_LIST), NODE_MAPPING);
    add_text(config, benchmark, "name", new->name);
    add_text(config, benchmark, "runtime", new->runtime->name);
    add_model(config, benchmark, new);
    if (new->runtime->runs_language_models && !has_runtime) {
        add_count(config, benchmark, "threads", new->threads);
        add_count(config, benchmark, "prompt_tokens", new->prompt_tokens);
    }
    struct node *against = old ? add_key(config, benchmark, "against", NODE_MAPPING) : NULL;
    if (old) {
        against->source = "--against";
        if (old->runtime != new->runtime && !has_runtime)
            add_text(config, against, "runtime", old->runtime->name);
        add_model(config, against, old);
    }
    if (!has_runtime)
        add_suggestions(config, benchmark, against, new, old, overrides);
    return root;
}

static bool check_alike(const struct given_model *new, const struct given_model *old,
                        struct error *error)
{
    if (new->runtime->runs_nothing != old->runtime->runs_nothing)
        return fail_input(error,
                          "%s cannot run on this machine, so the two cannot be timed; add --set "
                          "runtime=static to compare only their files",
                          (new->runtime->runs_nothing ? new : old)->path);
    return new->runtime->runs_language_models == old->runtime->runs_language_models ||
           fail_input(error,
                      "of %s and %s, only one is timed as a language model, by its tokens; give "
                      "two that are each a GGUF file or a GenAI folder, or two that are not",
                      new->path, old->path);
}

static bool is_sized(const json_t *given, const json_t *input, size_t position)
{
    const json_t *request = json_object_get(given, json_text(input, "name"));
    request = request ? request : json_object_get(given, format_text("%zu", position).text);
    return !input_needs_size(input) || json_has(request, "shape") || json_has(request, "file");
}

/* The --set for each dynamic dimension that a side's `inputs` and `dims` leave open. */
static void add_missing_sizes(struct buffer *flags, const json_t *graph, const json_t *given,
                              const json_t *dims, const char *key)
{
    json_t *asked = json_object(), *input;
    size_t i;
    json_array_foreach (json_object_get(graph, "inputs"), i, input) {
        const json_t *shape = json_object_get(input, "shape");
        for (size_t axis = 1; axis < json_array_size(shape) && !is_sized(given, input, i); axis++) {
            const char *name = input_dimension_name(input, axis);
            char *by_place = xprintf("axis_%zu", axis),
                 *setting = xprintf("%s.%s=" OPEN_SIZE, key,
                                    *name && !strchr(name, '=') ? name : by_place);
            if (json_number_value(json_array_get(shape, axis)) < 0 && !json_has(dims, name) &&
                !json_has(dims, by_place) && !json_has(asked, setting)) {
                json_set_flag(asked, setting, true);
                buffer_add_text(flags, " --set ");
                text_add_printable_shell_word(flags, setting);
            }
            free(setting);
            free(by_place);
        }
    }
    json_decref(asked);
}

static void fail_on_sizes(const struct given_model *model, const char *flags, struct error *error)
{
    enum { LONGEST_ADVICE = 1200 };
    const char *cause =
        "an input has a dynamic dimension, whose size decides how much work is timed";
    if (strlen(flags) > LONGEST_ADVICE)
        fail_input(error,
                   "%s: %s, and there are many such inputs; write a config with 'perfgate init "
                   "MODEL', and replace each " OPEN_SIZE " in it",
                   model->path, cause);
    else
        fail_input(error,
                   "%s: %s; add this to the command, and replace each " OPEN_SIZE
                   " with the size in real use:\n"
                   " %s%s",
                   model->path, cause, flags,
                   "\n"
                   "Or give the model real inputs, one .npz file for each sample, with --set "
                   "samples=FOLDER");
}

/* The probe would refuse it too, but only for one input, and after the runtime has been fetched. */
static bool check_sizes(const struct given_model *model, const json_t *benchmark,
                        const json_t *side, struct error *error)
{
    /* The graph's inputs are those of its first entry point. */
    if (!runtime_takes(runtime_of(json_has(side, "runtime") ? side : benchmark), "inputs") ||
        json_has(benchmark, "signature") || json_has(side, "signature") ||
        json_has(benchmark, "samples"))
        return true;
    struct buffer flags = {0};
    add_missing_sizes(&flags, model->graph,
                      json_object_get(json_has(side, "inputs") ? side : benchmark, "inputs"),
                      json_object_get(json_has(side, "dims") ? side : benchmark, "dims"),
                      side == benchmark ? "dims" : "against.dims");
    if (flags.length > 0)
        fail_on_sizes(model, buffer_text(&flags), error);
    buffer_release(&flags);
    return !error->kind;
}

/* Else the new model would meet itself, and pass. */
static bool check_old_is_kept(const json_t *benchmark, struct error *error)
{
    return json_at(benchmark, "against.model") ||
           fail_input(error, "--set against=... would replace --against; set each key by itself, "
                             "as --set against.KEY=VALUE");
}

static bool read_old(struct given_model *old, const char *path, struct error *error)
{
    if (path_is_vacant(path) && !strchr(path_name(path), '.'))
        fail_input(error,
                   "there is no model '%s'; check the path, or for a git revision write --set "
                   "against.git=REVISION",
                   path);
    return given_model_read(old, path, error) || error_add_place(error, "--against");
}

bool model_config_load(struct config *config, const char *model, const char *against,
                       const char *const *overrides, struct error *error)
{
    *config = (struct config){0};
    struct given_model new = {0}, old = {0};
    bool has_runtime = count_sets(overrides, "runtime") > 0;
    bool loaded = given_model_read(&new, model, error) &&
                  (!against || (read_old(&old, against, error) &&
                                (has_runtime || check_alike(&new, &old, error))));
    if (loaded) {
        config_start(config, NULL, detectors_list_gates, new.file);
        loaded = config_finish(config, build_tree(config, &new, against ? &old : NULL, overrides),
                               overrides, error);
    }
    const json_t *benchmark = json_array_get(json_object_get(config->root, "benchmarks"), 0);
    loaded =
        loaded && (!against || check_old_is_kept(benchmark, error)) &&
        check_sizes(&new, benchmark, benchmark, error) &&
        (!against || check_sizes(&old, benchmark, json_object_get(benchmark, "against"), error));
    given_model_release(&new);
    given_model_release(&old);
    return loaded;
}
