#include "runner/probe/inner.h"

#include "base/file.h"
#include "base/flatbuffer.h"
#include "runner/probe/outputs.h"
#include "runner/probe/reply.h"

#include <errno.h>
#include <stdlib.h>

static struct opened_model opened;

static void take_part(void)
{
    const struct setting *wanted = settings_next("inner", &(size_t){0});
    opened.part = strtoul(wanted->values[0], NULL, 10);
    opened.parts = MAX(strtoul(wanted->values[1], NULL, 10), 1);
}

static bool fail_to_follow(struct error *error)
{
    return fail_input(error,
                      "the model is not a plain .onnx or .tflite graph of at most %d tensors",
                      MOST_INNER_TENSORS);
}

static bool put_copy_in_place(struct error *error)
{
    int copy = file_open_temporary();
    if (copy < 0 ||
        !file_write_all(copy, (struct span){opened.content.data, opened.content.length}))
        return fail_system(error, "cannot write a copy of the model under TMPDIR: %s",
                           strerror(errno));
    buffer_release(&opened.content);
    setting_replace("model", xprintf("/proc/self/fd/%d", copy));
    return true;
}

bool inner_replace_tflite(struct error *error)
{
    struct span model;
    if (!setting_is_on("inner") || !file_map(setting_text("model"), &model, &(struct error){0}))
        return true;
    take_part();
    bool is_tflite = flat_has_identifier(model, "TFL3"),
         is_open = is_tflite && inner_open_tflite(model, setting_text("signature"), &opened);
    file_unmap(&model);
    return is_open ? put_copy_in_place(error) : !is_tflite || fail_to_follow(error);
}

bool inner_open_onnx_model(struct span *content, struct error *error)
{
    struct span model;
    if (!file_map(setting_text("model"), &model, error))
        return false;
    take_part();
    bool is_open = inner_open_onnx(model, &opened);
    file_unmap(&model);
    *content = (struct span){opened.content.data, opened.content.length};
    return is_open || fail_to_follow(error);
}

inner_tensors *inner_seen(void)
{
    return &opened.tensors;
}

static void sketch_output(struct inner_tensor *tensor, const struct output *output)
{
    const char *data = output->data;
    const struct quantisation stored = output->quantisation;
    for (size_t at = 0; at + output->type->size <= output->bytes; at += output->type->size) {
        double value = element_load(output->type, data + at);
        inner_sketch(tensor, stored.scale != 0 ? stored.scale * (value - (double)stored.zero_point)
                                               : value);
    }
}

static void report_tensor(const struct inner_tensor *tensor)
{
    struct buffer line = {0};
    buffer_add_text(&line, "tensor");
    protocol_add_word(&line, tensor->name);
    protocol_add_word(&line, tensor->node);
    protocol_add_word(&line, tensor->type);
    buffer_add_text(&line, tensor->reads.count ? " " : " %");
    for (size_t i = 0; i < tensor->reads.count; i++)
        buffer_printf(&line, "%s%zu", i ? "," : "", tensor->reads.items[i]);
    buffer_printf(&line, " %d %zu %s", tensor->is_output, tensor->count, tensor->sketch ? "" : "%");
    for (size_t i = 0; tensor->sketch && i < SKETCH_SIZE; i++) {
        uint32_t bits;
        memcpy(&bits, &tensor->sketch[i], sizeof bits);
        buffer_printf(&line, "%08x", (unsigned)bits);
    }
    reply_line("%s", line.data);
    buffer_release(&line);
}

void inner_report(const struct backend *backend, void *state)
{
    for (size_t i = 0; i < opened.outputs.count; i++) {
        size_t index = opened.outputs.items[i];
        struct output output;
        /* A graph may list one tensor as several outputs. */
        if (index != NO_TENSOR && !opened.tensors.items[index].sketch &&
            outputs_read(backend, state, i, &output) && output.has_values && output.type)
            sketch_output(&opened.tensors.items[index], &output);
    }
    for (size_t i = 0; i < opened.tensors.count; i++)
        report_tensor(&opened.tensors.items[i]);
}
