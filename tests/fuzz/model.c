/* The libFuzzer target for the readers of models. Its seeds decide which reader it reaches. */
#include "analyzers/models/model.h"
#include "formats/inner/tensors.h"
#include "runner/probe/executorch_bundle.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span content = {(const char *)bytes, length}, input;
    if (bundle_input(content, "forward", 0, &(struct shape){0}, &input) && input.length > 0 &&
        input.data + input.length > content.data + length)
        abort();
    struct opened_model onnx = {.parts = 1}, tflite = {.parts = 1};
    inner_open_onnx(content, &onnx);
    inner_open_tflite(content, "", &tflite);
    opened_model_release(&onnx);
    opened_model_release(&tflite);
    struct error error = {0};
    json_t *graph = model_read(content, &error);
    if (graph)
        exercise_graph(graph);
    json_decref(graph);
    return 0;
}
