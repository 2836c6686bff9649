/* llama.cpp's models: settings and named tensors, in one file or several, and no operators. */
#include "analyzers/models/gguf.h"

#include "analyzers/models/gguf_parts.h"
#include "analyzers/models/model.h"
#include "base/file.h"

#include <stdlib.h>

enum { MOST_PARTS = 1000 };
#define EXTENSION ".gguf"
#define PART_ENDING "-%05d-of-%05d" EXTENSION

static bool recognise(struct span content)
{
    return span_starts_with(content, GGUF_MARK);
}

/* Counted from 1. A file that is whole is part 1 of 1. */
struct part {
    int number, count;
};

static struct part part_of(const json_t *metadata)
{
    int count = json_int_or(metadata, "split.count", 1),
        index = json_int_or(metadata, "split.no", 0);
    return count > 1 ? (struct part){MIN(index, MOST_PARTS) + 1, count} : (struct part){1, 1};
}

/* llama.cpp finds the others by the first one's name. NULL if that is not named as a first. */
static char *path_of_part(const char *first, struct part part)
{
    char *ending = xprintf(PART_ENDING, 1, part.count);
    char *path = first && span_ends_with(span_of(first), ending)
                     ? xprintf("%.*s" PART_ENDING, (int)(strlen(first) - strlen(ending)), first,
                               part.number, part.count)
                     : NULL;
    free(ending);
    return path;
}

static void read_part(struct graph *graph, const char *path, struct part wanted)
{
    struct span first = graph->mapping;
    if (!file_exists(path)) {
        fail_input(&graph->error,
                   "the model's part '%s' is missing; put all %d parts in one folder",
                   path_name(path), wanted.count);
    } else if (file_map(path, &graph->mapping, &graph->error)) {
        json_t *metadata = gguf_file_read(graph, graph->mapping);
        struct part found = part_of(metadata);
        if (found.number != wanted.number || found.count != wanted.count)
            fail_input(&graph->error,
                       "the file says that it is part %d of %d, which does not match its name; "
                       "download it again",
                       found.number, found.count);
        if (graph->error.kind)
            error_add_place(&graph->error, "the model's part '%s'", path_name(path));
        graph_count(graph->root, "size_bytes", (double)graph->mapping.length);
        json_decref(metadata);
        file_unmap(&graph->mapping);
    }
    graph->mapping = first;
}

static void read_further_parts(struct graph *graph, const json_t *metadata)
{
    struct part own = part_of(metadata);
    if (own.count > MOST_PARTS)
        fail_input(&graph->error,
                   "the model has more than the limit of %d parts; join them with llama-gguf-split",
                   MOST_PARTS);
    else if (own.number != 1)
        fail_input(&graph->error,
                   "this is part %d of %d; give the first, whose name ends in " PART_ENDING,
                   own.number, own.count, 1, own.count);
    for (struct part next = {2, own.count}; next.number <= own.count && graph_is_sound(graph);
         next.number++) {
        char *path = path_of_part(graph->path, next);
        if (path)
            read_part(graph, path, next);
        else
            fail_input(&graph->error,
                       "this is the first of %d parts, but its name does not end in " PART_ENDING
                       "; keep all parts in one folder under their own names, and give the first "
                       "part's path",
                       own.count, 1, own.count);
        free(path);
    }
    if (own.count == 1)
        return;
    double found = (double)json_object_size(json_object_get(graph->root, "tensors")),
           stated = json_number_or(metadata, "split.tensors.count", found);
    if (found != stated)
        fail_input(
            &graph->error,
            "the model's parts hold %.0f tensors, and should hold %.0f; download all of them again",
            found, stated);
    json_set_whole(graph->root, "parts", own.count);
}

static json_t *settings_of(json_t *metadata, const char *architecture)
{
    json_t *settings = json_object(), *value;
    const char *key;
    json_object_foreach (metadata, key, value) {
        struct span rest = span_of(key);
        if (span_take(&rest, architecture) && span_take(&rest, "."))
            json_object_set(settings, rest.data, value);
    }
    return settings;
}

static void set_count(json_t *root, const char *key, const json_t *count)
{
    if (json_integer_value(count) > 0)
        json_object_set(root, key, (json_t *)count);
}

static void describe(json_t *root, json_t *metadata)
{
    const char *architecture = json_text(metadata, "general.architecture"), *name;
    json_t *settings = settings_of(metadata, architecture), *tensor;
    graph_set_name(root, "architecture", span_of(architecture));
    double parameters = 0;
    json_object_foreach (json_object_get(root, "tensors"), name, tensor)
        parameters += json_number(tensor, "elements");
    json_set_whole(root, "parameters", parameters);
    set_count(root, "layers", json_object_get(settings, "block_count"));
    set_count(root, "context", json_object_get(settings, "context_length"));
    const json_t *tokens = json_object_get(metadata, "tokenizer.ggml.tokens");
    set_count(root, "vocabulary",
              tokens ? json_object_get(tokens, "items") : json_object_get(settings, "vocab_size"));
    set_count(root, "experts", json_object_get(settings, "expert_count"));
    set_count(root, "experts_used", json_object_get(settings, "expert_used_count"));
    const char *recipe = gguf_recipe_name((uint64_t)json_int_or(metadata, "general.file_type", -1));
    if (recipe)
        json_set_text(root, "quantisation", recipe);
    if (json_has(root, "layers"))
        gguf_cache_describe(root, settings);
    json_object_set(root, "metadata", metadata);
    json_decref(settings);
}

static void read_model(struct graph *graph)
{
    json_object_del(graph->root, "operator_count");
    json_t *metadata = gguf_file_read(graph, graph->file.bytes);
    read_further_parts(graph, metadata);
    if (graph_is_sound(graph))
        describe(graph->root, metadata);
    json_decref(metadata);
}

const struct model_format gguf_format = {.name = "gguf",
                                         .extension = EXTENSION,
                                         .noun = "GGUF file",
                                         .recognise = recognise,
                                         .read = read_model};

/* Empty unless the file is there and starts as GGUF does. */
static struct span map_if_gguf(const char *path)
{
    struct span content = {0};
    if (model_is_at(path) && file_map(path, &content, &(struct error){0}) && !recognise(content))
        file_unmap(&content);
    return content;
}

json_t *gguf_list_parts(const char *path)
{
    struct graph graph = {.root = json_object(), .mapping = map_if_gguf(path)};
    json_t *names = json_object(), *metadata = gguf_file_read(&graph, graph.mapping);
    int count = part_of(metadata).count;
    for (int number = 2; number <= count && count <= MOST_PARTS; number++) {
        char *name = path_of_part(path_name(path), (struct part){number, count});
        if (name)
            json_object_set_new_nocheck(names, name, json_integer(0));
        free(name);
    }
    json_decref(metadata);
    json_decref(graph.root);
    file_unmap(&graph.mapping);
    return names;
}

bool gguf_check(const char *path, struct error *error)
{
    struct span content = map_if_gguf(path);
    bool is_gguf = content.length > 0 || span_ends_with(span_of(path), EXTENSION);
    file_unmap(&content);
    json_t *graph = is_gguf ? model_read_file(path, error) : NULL;
    bool is_sound = !is_gguf || graph;
    json_decref(graph);
    return is_sound;
}
