#include "analyzers/models/model.h"

#include "base/file.h"
#include "base/memory.h"

static const struct model_format *const formats[] = {&tflite_format};

static const struct model_format *format_of(struct span content)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->recognise(content))
            return formats[i];
    }
    return NULL;
}

bool model_recognise(struct span content)
{
    return format_of(content) != NULL;
}

json_t *model_read(struct span content, struct error *error)
{
    const struct model_format *format = format_of(content);
    if (!format) {
        if (span_starts_with(content, "version https://git-lfs"))
            fail_input(error, "this is a Git LFS pointer, not a model; run 'git lfs pull'");
        fail_input(error, "this is not a model that perfgate reads; give a .tflite file");
        return NULL;
    }
    json_t *graph = json_object();
    json_set_text(graph, "format", format->name);
    if (format->read(content, graph, error))
        return graph;
    json_decref(graph);
    return NULL;
}

json_t *model_read_file(const char *path, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return NULL;
    json_t *graph = model_read(content, error);
    if (graph)
        json_set_whole(graph, "size_bytes", (double)content.length);
    else
        error_add_place(error, "%s", path);
    file_unmap(&content);
    return graph;
}

const json_t *model_node(const json_t *graph, int subgraph, int node)
{
    if (subgraph < 0 || node < 0)
        return NULL;
    return json_array_get(json_array_get(json_object_get(graph, "subgraphs"), (size_t)subgraph),
                          (size_t)node);
}
