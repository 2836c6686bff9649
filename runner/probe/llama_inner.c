#include "runner/probe/llama_inner.h"

#include "base/map.h"
#include "runner/probe/inner.h"
#include "runner/probe/llama_profile.h"

#include <stdlib.h>

static const struct ggml_tensor *first_node;
/* The node that last wrote a tensor, by that tensor's address and by its name. */
static struct map by_address, by_name;

/* "Vulkan0#l_out-3 (view)#0" is another backend's copy of l_out-3. */
static uint64_t name_key(const char *name)
{
    const char *copy = strchr(name, '#'), *start = copy ? copy + 1 : name;
    return hash_bytes((struct span){start, strcspn(start, " #")});
}

static uint32_t writer_of(const struct ggml_tensor *tensor)
{
    const struct ggml_tensor *whole = tensor->viewed ? tensor->viewed : tensor;
    return strchr(whole->name, '#') ? map_get(&by_name, name_key(whole->name))
                                    : map_get(&by_address, (uintptr_t)whole);
}

/* What is written into the cache stands for all of that, and is not worth reading. */
static void sketch(const struct ggml_tensor *node, struct inner_tensor *tensor)
{
    enum { F32 = 0 };
    size_t count = 1;
    bool is_readable = node->type == F32 && !span_starts_with(span_of(node->name), "cache_");
    for (size_t i = 0; i < COUNT_OF(node->sizes); count *= (size_t)node->sizes[i++])
        is_readable &= node->sizes[i] == 1 || node->strides[i] == count * sizeof(float);
    if (!is_readable || count == 0)
        return;
    float *values = xcalloc(count, sizeof *values);
    llama.ggml_backend_tensor_get(node, values, 0, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        inner_sketch(tensor, values[i]);
    free(values);
}

static void add_node(const struct ggml_tensor *node, const char *type)
{
    inner_tensors *tensors = inner_seen();
    tensor_indexes reads = {0};
    for (size_t i = 0; i < COUNT_OF(node->sources); i++) {
        uint32_t index = node->sources[i] ? writer_of(node->sources[i]) : MAP_MISSING;
        if (index != MAP_MISSING)
            *vector_push(&reads) = index;
    }
    map_put(&by_address, (uintptr_t)(node->viewed ? node->viewed : node), (uint32_t)tensors->count);
    map_put(&by_name, name_key(node->name), (uint32_t)tensors->count);
    char label[GGML_NAME_SIZE];
    llama_label_node(node, type, label);
    bool is_output = strcmp(node->name, "result_output") == 0;
    char *name = is_output ? xstrdup("logits") : xprintf("%s %s", type, label);
    struct inner_tensor *tensor =
        inner_add(tensors, span_of(name), span_of(label), span_of(type), reads);
    tensor->is_output = is_output;
    sketch(node, tensor);
    free(name);
}

bool llama_inner_watch(void *tensor, bool asks, void *session)
{
    (void)session;
    const struct ggml_tensor *node = tensor;
    const char *type = llama.ggml_op_desc(node);
    if (asks)
        return llama.ggml_get_name(node) == node->name && !llama_is_view(type) &&
               strcmp(type, "NONE") != 0;
    if (node == first_node) {
        inner_release(inner_seen());
        map_release(&by_address);
        map_release(&by_name);
    }
    first_node = first_node ? first_node : node;
    if (inner_seen()->count < MOST_INNER_TENSORS)
        add_node(node, type);
    return true;
}
