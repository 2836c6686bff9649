#include "runner/sources/model_folder.h"

#include "base/file.h"
#include "base/strings.h"

#include <stdlib.h>

#define TOKENIZER_CONFIG "tokenizer_config.json"

struct listing {
    const struct folder_source *source;
    json_t *names;
};

bool model_is_folder(const char *model)
{
    return strcmp(path_name(model), MODEL_FOLDER_CONFIG) == 0;
}

char *model_file_at(const char *path)
{
    return folder_has_file(path, MODEL_FOLDER_CONFIG) ? path_join(path, MODEL_FOLDER_CONFIG)
                                                      : xstrdup(path);
}

char *model_name(const char *model)
{
    if (!model_is_folder(model))
        return xstrdup(path_name(model));
    char *folder = path_parent(model);
    /* "." and ".." name nothing. */
    char *real = *path_name(folder) == '.' ? path_resolved(folder) : NULL;
    char *name = xstrdup(path_name(real ? real : folder));
    free(real);
    free(folder);
    return name;
}

/* The name of a file that lies in the folder of the file `neighbour`. */
static char *name_beside(const char *neighbour, struct span name)
{
    while (span_take(&name, "./"))
        continue;
    int length = span_starts_with(name, "/") ? 0 : (int)(path_name(neighbour) - neighbour);
    return xprintf("%.*s%.*s", length, neighbour, SPAN_ARGS(name));
}

/* Gives a path to it if it is there, and was not listed before. The caller frees that. */
static char *add(struct listing *listing, const char *name, bool is_needed)
{
    if (!*name || json_has(listing->names, name) || strcmp(name, MODEL_FOLDER_CONFIG) == 0)
        return NULL;
    bool is_inside = *name != '/' && !strstr(name, "../");
    char *path = is_inside ? listing->source->find(listing->source->context, name) : NULL;
    if (path || is_needed)
        json_object_set_new_nocheck(listing->names, name, json_real(0));
    return path;
}

static void add_beside(struct listing *listing, const char *neighbour, struct span name,
                       bool is_needed)
{
    char *whole = name_beside(neighbour, name);
    free(add(listing, whole, is_needed));
    free(whole);
}

/* A graph that was compiled for an NPU is a shell, whose EPContext nodes name the real files. */
static void add_compiled_parts(struct listing *listing, const char *graph, const char *path)
{
    /* An attribute's name, and the tag of its text. */
    static const char attribute[] = "\x0a\x10"
                                    "ep_cache_context\x22";
    struct span content = {0};
    file_map(path, &content, &(struct error){0});
    for (struct span rest = content; span_take_through(&rest, attribute) && rest.length > 2;) {
        size_t low = (unsigned char)rest.data[0], high = (unsigned char)rest.data[1];
        size_t length = low < 128 ? low : (low & 127) + high * 128;
        span_skip(&rest, low < 128 ? 1 : 2);
        struct span name = {rest.data, MIN(length, rest.length)};
        if (length > KIB || memchr(name.data, '\0', name.length))
            continue;
        add_beside(listing, graph, name, false);
        /* OpenVINO keeps the weights of NAME.xml in NAME.bin. */
        char *weights = xprintf("%.*sbin", (int)MAX(name.length, 3) - 3, name.data);
        if (span_ends_with(name, ".xml"))
            add_beside(listing, graph, span_of(weights), false);
        free(weights);
    }
    file_unmap(&content);
}

static void add_graph(struct listing *listing, const char *written)
{
    char *name = name_beside("", span_of(written)), *path = add(listing, name, true);
    json_t *weights = path ? listing->source->list_weights(path) : NULL, *size;
    const char *location;
    json_object_foreach (weights, location, size)
        add_beside(listing, name, span_of(location), true);
    if (path)
        add_compiled_parts(listing, name, path);
    json_decref(weights);
    free(path);
    free(name);
}

/* Providers and later versions have keys of their own, so any text that names a file counts. */
static void add_named(struct listing *listing, const char *key, json_t *value)
{
    const char *text = json_string_value(value), *inner;
    json_t *member;
    if (text && strcmp(key, "filename") == 0)
        add_graph(listing, text);
    else if (text && strcmp(key, "type") != 0)
        add_beside(listing, "", span_of(text), strcmp(key, "data_file") == 0);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_named(listing, key, json_array_get(value, i));
    json_object_foreach (value, inner, member)
        add_named(listing, inner, member);
}

static void add_tokenizer(struct listing *listing, const char *folder)
{
    static const char *const files[] = {TOKENIZER_CONFIG, "tokenizer_module.json", "tokenizer.json",
                                        "chat_template.jinja", "chat_template.json"};
    enum { FILES_WITH_SETTINGS = 2 };
    char *inside =
        xprintf("%s%s", folder, *folder && !span_ends_with(span_of(folder), "/") ? "/" : "");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *name = xprintf("%s%s", inside, files[i]), *plain = name_beside("", span_of(name));
        /* One that lies outside the folder is listed, so that it is refused and not overlooked. */
        char *path = add(listing, plain, i == 0 && *folder);
        json_t *settings =
            path && i < FILES_WITH_SETTINGS ? json_read_file(path, &(struct error){0}) : NULL;
        if (*json_text(settings, "tiktoken_file"))
            add_beside(listing, plain, span_of(json_text(settings, "tiktoken_file")), true);
        json_decref(settings);
        free(path);
        free(plain);
        free(name);
    }
    free(inside);
}

json_t *model_folder_list_from(const struct folder_source *source)
{
    struct listing listing = {source, json_object()};
    char *path = source->find(source->context, MODEL_FOLDER_CONFIG);
    json_t *config = path ? json_read_file(path, &(struct error){0}) : NULL;
    if (config) {
        add_named(&listing, "", config);
        add_tokenizer(&listing, json_text(json_object_get(config, "model"), "tokenizer_dir"));
    }
    json_decref(config);
    free(path);
    return listing.names;
}

static char *find_on_disk(void *folder, const char *name)
{
    return folder_has_file(folder, name) ? path_join(folder, name) : NULL;
}

json_t *model_folder_list(const char *model, weights_lister *list_weights)
{
    char *folder = path_parent(model);
    json_t *names =
        model_folder_list_from(&(struct folder_source){find_on_disk, folder, list_weights});
    free(folder);
    return names;
}

bool model_folder_has_tokenizer(const json_t *side)
{
    const json_t *files = json_at(side, "model.weights");
    bool has = false;
    for (size_t i = 0; i < json_array_size(files); i++)
        has |= strcmp(path_name(json_text_at(files, i)), TOKENIZER_CONFIG) == 0;
    return has;
}

bool model_folder_hash(const char *model, const json_t *weights, struct sha256 *digest,
                       struct error *error)
{
    char *folder = path_parent(model);
    string_list names = {0};
    strings_add(&names, MODEL_FOLDER_CONFIG);
    for (size_t i = 0; i < json_array_size(weights); i++)
        strings_add(&names, path_within(folder, json_text_at(weights, i)));
    strings_sort(&names);
    struct buffer lines = {0};
    for (size_t i = 0; i < names.count && !error->kind; i++) {
        char *path = path_join(folder, names.items[i]);
        if (sha256_of_file(path, digest, error))
            buffer_printf(&lines, "%s  %s\n", digest->hex, names.items[i]);
        free(path);
    }
    *digest = sha256_of(buffer_span(&lines));
    buffer_release(&lines);
    strings_release(&names);
    free(folder);
    return !error->kind;
}
