#include "workflow/model_config.h"

#include "analyzers/detectors/gate_keys.h"
#include "base/file.h"
#include "base/text.h"
#include "workflow/given_model.h"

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

/* `old` may be NULL. With `has_runtime`, --set names one for both sides. */
static struct node *build_tree(struct config *config, const struct given_model *new,
                               const struct given_model *old, bool has_runtime)
{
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
    if (!old)
        return root;
    struct node *against = add_key(config, benchmark, "against", NODE_MAPPING);
    against->source = "--against";
    if (old->runtime != new->runtime && !has_runtime)
        add_text(config, against, "runtime", old->runtime->name);
    add_model(config, against, old);
    return root;
}

static bool sets_runtime(const char *const *overrides)
{
    bool sets = false;
    for (; *overrides; overrides++) {
        struct span value = span_of(*overrides), key = {0};
        sets |= span_take_field(&value, '=', &key) && span_is(span_trim(key), "runtime");
    }
    return sets;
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
    char *number = xprintf("%zu", position);
    const json_t *request = json_object_get(given, json_text(input, "name"));
    request = request ? request : json_object_get(given, number);
    free(number);
    return !input_needs_size(input) || json_has(request, "shape") || json_has(request, "file");
}

/* The --set for each input of the graph that `given`, a side's inputs, leaves open. */
static void add_missing_sizes(struct buffer *flags, const json_t *graph, const json_t *given,
                              const char *key)
{
    const json_t *input;
    size_t i;
    json_array_foreach (json_object_get(graph, "inputs"), i, input) {
        if (is_sized(given, input, i))
            continue;
        const char *name = json_text(input, "name");
        struct buffer setting = {0};
        if (*name && !strchr(name, '='))
            buffer_printf(&setting, "%s.%s.shape=", key, name);
        else
            buffer_printf(&setting, "%s.%zu.shape=", key, i);
        input_add_shape(&setting, input);
        buffer_add_text(flags, " --set ");
        text_add_printable_shell_word(flags, setting.data);
        buffer_release(&setting);
    }
}

static bool takes_wide_integers(const json_t *graph)
{
    const json_t *inputs = json_object_get(graph, "inputs");
    return json_find(inputs, "type", "int64") || json_find(inputs, "type", "int32");
}

static void fail_on_sizes(const struct given_model *model, const char *flags, struct error *error)
{
    enum { LONGEST_ADVICE = 1200 };
    const char *cause = "the size of a dynamic dimension decides how much work is timed";
    if (strlen(flags) > LONGEST_ADVICE)
        fail_input(error,
                   "%s: %s, and it has many; write a config with 'perfgate init MODEL', and "
                   "replace each " OPEN_SIZE " in it",
                   model->path, cause);
    else
        fail_input(error, "%s: %s; add this, with each " OPEN_SIZE " as in real use:\n %s%s",
                   model->path, cause, flags,
                   takes_wide_integers(model->graph)
                       ? "\nIts integer inputs get only 0 and 1. If one is a length, or its values "
                         "change the work, add\n  --set 'inputs.NAME.range=[LOW, HIGH]' or "
                         "--set inputs.NAME.file=FILE.npy"
                       : "");
}

/* The probe would refuse it too, but only for one input, and after the runtime has been fetched. */
static bool check_sizes(const struct given_model *model, const json_t *benchmark,
                        const json_t *side, struct error *error)
{
    const json_t *own = json_object_get(side, "inputs");
    /* The graph's inputs are those of its first entry point. */
    if (!runtime_takes(runtime_of(json_has(side, "runtime") ? side : benchmark), "inputs") ||
        json_has(benchmark, "signature") || json_has(side, "signature"))
        return true;
    const char *key = side == benchmark ? "inputs" : "against.inputs";
    struct buffer flags = {0};
    add_missing_sizes(&flags, model->graph, own ? own : json_object_get(benchmark, "inputs"), key);
    if (flags.length > 0) {
        /* Inputs under against replace all of the benchmark's. */
        buffer_set_length(&flags, 0);
        add_missing_sizes(&flags, model->graph, own, key);
        fail_on_sizes(model, buffer_text(&flags), error);
    }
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
    bool has_runtime = sets_runtime(overrides);
    bool loaded = given_model_read(&new, model, error) &&
                  (!against || (read_old(&old, against, error) &&
                                (has_runtime || check_alike(&new, &old, error))));
    if (loaded) {
        config_start(config, NULL, detectors_list_gates, new.file);
        loaded = config_finish(config, build_tree(config, &new, against ? &old : NULL, has_runtime),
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
