#include "formats/inner/tensors.h"

#include "base/random.h"

#include <stdlib.h>

enum { LONGEST_NAME = 1000, MOST_READS = 1000 };

static char *copy_of(struct span text)
{
    return xprintf("%.*s", (int)MIN(text.length, LONGEST_NAME), text.data ? text.data : "");
}

struct inner_tensor *inner_add(inner_tensors *tensors, struct span name, struct span node,
                               struct span type, tensor_indexes reads)
{
    struct inner_tensor *tensor = vector_push(tensors);
    *tensor = (struct inner_tensor){
        .name = copy_of(name), .node = copy_of(node), .type = copy_of(type), .reads = reads};
    tensor->reads.count = MIN(reads.count, MOST_READS);
    return tensor;
}

void inner_release(inner_tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        struct inner_tensor *tensor = &tensors->items[i];
        free(tensor->name);
        free(tensor->node);
        free(tensor->type);
        free(tensor->reads.items);
        free(tensor->sketch);
    }
    free(tensors->items);
    *tensors = (inner_tensors){0};
}

void inner_sketch(struct inner_tensor *tensor, double value)
{
    /* Attention masks add -10,000 or less to what is to be ignored, which would drown the rest. */
    const double masked = -9000;
    if (!tensor->sketch)
        tensor->sketch = xcalloc(SKETCH_SIZE, sizeof *tensor->sketch);
    bool is_negated = random_next(&(struct random){tensor->count}) & 1;
    if (!(value < masked))
        tensor->sketch[tensor->count % SKETCH_SIZE] += (float)(is_negated ? -value : value);
    tensor->count++;
}

void opened_model_release(struct opened_model *opened)
{
    buffer_release(&opened->content);
    inner_release(&opened->tensors);
    free(opened->outputs.items);
}
