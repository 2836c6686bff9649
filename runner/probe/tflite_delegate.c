#include "runner/probe/tflite_delegate.h"

#include "base/file.h"
#include "runner/probe/functions.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* Only the first member has kept its place, so the others come from the library's defaults. */
struct xnnpack_options {
    int32_t threads;
    uint64_t others[32];
    int32_t end;
};

struct first_xnnpack_options {
    uint64_t words[2];
};

typedef struct xnnpack_options xnnpack_defaults(void);

enum { UNTOUCHED = 0x5eed };

static struct xnnpack_options untouched_options(void)
{
    return (struct xnnpack_options){.threads = UNTOUCHED, .end = UNTOUCHED};
}

/*
 * Early versions return their 4 to 16 bytes of defaults in registers, and later ones fill the
 * caller's memory. Two calls from one place share that memory, so marks in it tell which.
 */
static bool read_xnnpack_defaults(struct xnnpack_options *options)
{
    union {
        xnnpack_defaults *in_memory;
        struct first_xnnpack_options (*in_registers)(void);
    } defaults;
    if (!function_find(tflite.library, "TfLiteXNNPackDelegateOptionsDefault", &defaults))
        return false;
    xnnpack_defaults *volatile calls[] = {untouched_options, defaults.in_memory};
    for (volatile size_t i = 0; i < COUNT_OF(calls); i++)
        *options = calls[i]();
    if (options->threads == UNTOUCHED) {
        struct first_xnnpack_options first = defaults.in_registers();
        memcpy(options, &first, sizeof first);
    }
    return options->end == UNTOUCHED;
}

static struct tflite_delegate *create_xnnpack(struct error *error)
{
    struct tflite_delegate *(*create)(const struct xnnpack_options *);
    struct xnnpack_options options = {0};
    if (!function_find(tflite.library, "TfLiteXNNPackDelegateCreate", &create) ||
        !read_xnnpack_defaults(&options))
        return NULL;
    options.threads = (int32_t)setting_number("threads");
    struct tflite_delegate *delegate = create(&options);
    if (!delegate)
        fail_system(error, "XNNPACK could not start on this processor; set delegate: none");
    return delegate;
}

static struct tflite_delegate *create_gpu(struct error *error)
{
    const char *path = setting_text("library");
    static const char symbol[] = "TfLiteGpuDelegateV2Create";
    static const char *const names[] = {TFLITE_GPU_LIBRARIES};
    struct tflite_delegate *(*create)(const void *options);
    char *folder = path_parent(path);
    function_find(tflite.library, symbol, &create);
    for (size_t i = 0; i < COUNT_OF(names) && !create && !error->kind; i++) {
        char *beside = path_join(folder, names[i]);
        void *handle = dlopen(beside, RTLD_NOW);
        if (handle)
            function_find(handle, symbol, &create);
        else if (file_exists(beside))
            fail_system(
                error,
                "cannot load the GPU delegate: %s; list the libraries that it needs under files",
                dlerror());
        free(beside);
    }
    free(folder);
    struct tflite_delegate *delegate = create ? create(NULL) : NULL;
    if (!create)
        fail_system(error, "%s has no GPU delegate; put %s or %s from the same release beside it",
                    path_name(path), names[0], names[1]);
    else if (!delegate)
        fail_system(error, "the GPU delegate could not be created; check the GPU's driver");
    return delegate;
}

static void print_complaint(const char *text)
{
    fprintf(stderr, "%s\n", text);
}

static struct tflite_delegate *create_external(struct error *error)
{
    const char *path = setting_text("delegate_library");
    struct tflite_delegate *(*create)(char **, char **, size_t, void (*)(const char *));
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle) {
        fail_system(error,
                    "cannot load the external delegate: %s; give a build for this device and this "
                    "TFLite, and install the libraries that it needs or list them under files",
                    dlerror());
        return NULL;
    }
    if (!function_find(handle, "tflite_plugin_create_delegate", &create)) {
        fail_input(error,
                   "%s is not an external delegate, since it has no tflite_plugin_create_delegate; "
                   "correct delegate_library",
                   path_name(path));
        return NULL;
    }
    /* A delegate may keep these. */
    static VECTOR(char *) names, values;
    const struct setting *option;
    for (size_t at = 0; (option = settings_next("delegate_option", &at));) {
        *vector_push(&names) = option->values[0];
        *vector_push(&values) = option->values[1];
    }
    struct tflite_delegate *delegate =
        create(names.items, values.items, names.count, print_complaint);
    if (!delegate)
        fail_system(error,
                    "%s could not create its delegate; check delegate_options, and that this user "
                    "may open the accelerator",
                    path_name(path));
    return delegate;
}

struct tflite_delegate *tflite_delegate_create(struct error *error)
{
    if (setting_is("delegate", "xnnpack"))
        return create_xnnpack(error);
    if (setting_is("delegate", "gpu"))
        return create_gpu(error);
    return setting_is("delegate", "external") ? create_external(error) : NULL;
}
