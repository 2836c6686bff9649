/* The libFuzzer target for the readers of models. Its seeds decide which reader it reaches. */
#include "analyzers/models/model.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct error error = {0};
    json_t *graph = model_read((struct span){(const char *)bytes, length}, &error);
    if (graph)
        exercise_graph(graph);
    json_decref(graph);
    return 0;
}
