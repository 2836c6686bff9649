/*
 * An external delegate that is the loaded TFLite's XNNPACK, or by its option `mode` a bad one. It
 * also stands in for the GPU delegate's library.
 */
#include "runner/probe/tflite_api.h"

#include <string.h>

__attribute__((weak)) struct tflite_delegate *TfLiteXNNPackDelegateCreate(const void *options);

struct tflite_delegate *TfLiteGpuDelegateV2Create(const void *options)
{
    return TfLiteXNNPackDelegateCreate(options);
}

static int take_nothing(struct tflite_context *graph, struct tflite_delegate *delegate)
{
    return !graph || delegate->data;
}

struct tflite_delegate *tflite_plugin_create_delegate(char **names, char **values, size_t count,
                                                      void (*complain)(const char *))
{
    static struct tflite_delegate idle = {.prepare = take_nothing},
                                  failing = {.data = &failing, .prepare = take_nothing};
    const char *mode = count == 1 && strcmp(names[0], "mode") == 0 ? values[0] : "";
    if (strcmp(mode, "absent") == 0) {
        complain("no accelerator at /dev/npu0");
        return NULL;
    }
    return strcmp(mode, "idle") == 0      ? &idle
           : strcmp(mode, "failing") == 0 ? &failing
                                          : TfLiteXNNPackDelegateCreate(NULL);
}
