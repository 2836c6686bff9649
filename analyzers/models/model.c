#include "analyzers/models/model.h"

#include "analyzers/models/gguf.h"
#include "analyzers/models/graph.h"
#include "analyzers/models/onnx_weights.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

/* ONNX has no mark of its own, so it comes last. */
static const struct model_format *const formats[] = {
    &tflite_format, &pte_format,      &bundled_pte_format, &ptd_format, &tosa_format,
    &vgf_format,    &etrecord_format, &gguf_format,        &onnx_format};

static const struct model_format *format_of(struct span content)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *identifier = formats[i]->identifier;
        if (identifier
                ? flat_has_identifier(content, identifier) &&
                      (identifier[2] || (is_digit(content.data[6]) && is_digit(content.data[7])))
                : formats[i]->recognise(content))
            return formats[i];
    }
    return NULL;
}

bool model_recognise(struct span content)
{
    return format_of(content) != NULL;
}

static bool has_model_extension(const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++) {
        if (strcasecmp(extension, formats[i]->extension) == 0)
            return true;
    }
    return extension && strcasecmp(extension, ".ort") == 0;
}

bool model_is_at(const char *path)
{
    struct span content;
    struct stat status;
    /* Opening a named pipe only to close it again would end its writer. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    /* One that cannot be read goes by its name, so that its reader says why. */
    bool recognised = file_map(path, &content, &(struct error){0}) && model_recognise(content);
    file_unmap(&content);
    return recognised || has_model_extension(path);
}

static void fail_as_no_model(struct span content, struct error *error)
{
    enum { LONGEST_MARK = 8 };
    if (span_starts_with(content, "version https://git-lfs"))
        fail_input(error, "this is a Git LFS pointer, not a model; run 'git lfs pull'");
    else if (content.length < LONGEST_MARK)
        fail_input(error, "this is not a model: it is %s; copy or export it again",
                   content.length ? "cut off after a few bytes" : "empty");
    else if (flat_has_identifier(content, "ORTM"))
        fail_input(error, "this is ONNX Runtime's own .ort format; give the .onnx file that it was "
                          "converted from");
    else
        fail_input(error, "this is not a model that perfgate reads; give a .tflite, .pte, .onnx, "
                          ".gguf, .tosa or .vgf file, or an ETRecord");
}

/* The path is NULL unless the content is mapped from it. */
static json_t *read_content(struct span content, const char *path, struct error *error)
{
    const struct model_format *format = format_of(content);
    if (!format) {
        fail_as_no_model(content, error);
        return NULL;
    }
    struct graph graph;
    graph_init(&graph, format->name, content);
    graph.path = path;
    if (path)
        graph.mapping = content;
    format->read(&graph);
    if (graph.file.damaged && graph.file.reads_left == 0)
        fail_input(&graph.error,
                   "the %s has more internal references than the limit for its size allows, so it "
                   "is probably damaged; export it again",
                   format->noun);
    else if (graph.file.damaged)
        fail_input(&graph.error, "the %s is cut off or damaged; copy or export it again",
                   format->noun);
    if (graph.error.kind) {
        fail_input(error, "%s", graph.error.message);
        json_decref(graph.root);
        return NULL;
    }
    graph_finish(&graph);
    return graph.root;
}

json_t *model_read(struct span content, struct error *error)
{
    return read_content(content, NULL, error);
}

/* A file that is absent, or a Git LFS pointer, counts as what the model expects of it. */
static void add_external_weights(json_t *graph, const char *path)
{
    json_t *files = onnx_list_weights(path), *expected;
    char *folder = path_parent(path);
    const char *name;
    json_object_foreach (files, name, expected) {
        char *file = path_join(folder, name);
        struct stat status;
        double size = stat(file, &status) == 0 ? (double)status.st_size : 0;
        graph_count(graph, "size_bytes", MAX(size, json_number_value(expected)));
        json_set_flag(graph, "has_external_weights", true);
        free(file);
    }
    free(folder);
    json_decref(files);
}

json_t *model_read_file(const char *path, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return NULL;
    json_t *graph = read_content(content, path, error);
    if (graph)
        graph_count(graph, "size_bytes", (double)content.length);
    else
        error_add_place(error, "%s", path);
    file_unmap(&content);
    if (json_text_is(graph, "format", "onnx"))
        add_external_weights(graph, path);
    return graph;
}

json_t *model_list_weights(const char *path)
{
    json_t *files = onnx_list_weights(path);
    json_object_update_new(files, gguf_list_parts(path));
    return files;
}

json_t *model_nodes(const json_t *graph, size_t subgraph)
{
    return json_array_get(json_object_get(graph, "subgraphs"), subgraph);
}

json_t *model_node(const json_t *graph, int subgraph, int node)
{
    if (subgraph < 0 || node < 0)
        return NULL;
    return json_array_get(model_nodes(graph, (size_t)subgraph), (size_t)node);
}

json_t *model_region_of(const json_t *graph, const json_t *node)
{
    const json_t *index = json_object_get(node, "region");
    return index ? json_array_get(json_object_get(graph, "delegates"),
                                  (size_t)json_integer_value(index))
                 : NULL;
}

void model_copy_source(json_t *destination, const json_t *node)
{
    static const char *const keys[] = {"module", "module_class", "source", "source_text"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_copy_member(destination, node, keys[i]);
}

static const char *without_namespace(const char *name)
{
    const char *mark = strstr(name, "::");
    return mark ? mark + strlen("::") : name;
}

bool model_same_operator(const char *left, const char *right)
{
    return text_same_word(left, right) || text_same_word(without_namespace(left), right) ||
           text_same_word(left, without_namespace(right));
}

bool model_is_conversion(const char *name)
{
    name = without_namespace(name);
    if (strncasecmp(name, "de", 2) == 0)
        name += 2;
    return strncasecmp(name, "quantize", strlen("quantize")) == 0 &&
           !span_starts_with(span_of(name + strlen("quantize")), "d");
}

bool model_is_cortex_m_kernel(const json_t *graph, const char *name)
{
    return span_starts_with(span_of(name), "cortex_m::") &&
           json_array_size(json_object_get(graph, "delegates")) == 0;
}
