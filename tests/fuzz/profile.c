/* One libFuzzer target for each profile that is joined to a model. The build defines FORMAT. */
#include "analyzers/cases/recorded.h"
#include "analyzers/join/described_model.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/target.h"
#include "tests/support/reading.h"

static const struct {
    const struct profile_format *format;
    const char *path;
} models[] = {
    {&etdump_format, FIXTURES "/pte/fallback.pte"},
    {&etdump_format, FIXTURES "/pte/methods.pte"},
    {&etdump_format, FIXTURES "/etrecord/branch.etrecord"},
    {&onnxruntime_format, FIXTURES "/onnx/lppool.onnx"},
    {&vela_format, FIXTURES "/pte/ethos.pte"},
};

static void join_and_judge(struct span bytes, const json_t *model)
{
    struct error error = {0};
    recording_list recordings = {0};
    json_t *graph = json_deep_copy(model);
    struct result result = result_new();
    if (read_bytes(bytes, (struct forced_format){.profile = &FORMAT}, &(struct trace_options){0},
                   &recordings, &error)) {
        /* A recording is joined only once, so each input takes one of the two ways. */
        struct recorded_context context = {.graph = graph};
        context.ticks.kind = bytes.length % 3 ? TICKS_UNSTATED : TICKS_IN_CYCLES;
        if (bytes.length % 2)
            recorded_judge(&result, &recordings, &context, &error);
        else if (described_model_overlay(graph, &recordings, context.ticks, &error))
            exercise_graph(graph);
    }
    recordings_release(&recordings);
    result_release(&result);
    json_decref(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static json_t *graphs[COUNT_OF(models)];
    struct span content = {(const char *)bytes, length};
    struct error error = {0};
    exercise_bytes(content, (struct forced_format){.profile = &FORMAT}, &error);
    /* No content, however bad, is the machine's fault. */
    if (error.kind == ERROR_SYSTEM)
        abort();
    for (size_t i = 0; i < COUNT_OF(models) && !error.kind; i++) {
        if (models[i].format != &FORMAT)
            continue;
        if (!graphs[i] && !(graphs[i] = described_model_read(models[i].path, NULL, &error)))
            abort();
        join_and_judge(content, graphs[i]);
    }
    return 0;
}
