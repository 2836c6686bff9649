/* ExecuTorch from its maker's wheel, through a bridge that is compiled as the wheel is added. */
#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "runner/config/sides.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/weights.h"
#include "runner/runtimes/wheel.h"

#include <stdlib.h>
#include <unistd.h>

#define HEADERS "executorch/include/"
#define COMPILER_TIMEOUT_NS (600 * NS_PER_S)

/* From the build. The name holds the two files' hash, so a stale bridge counts as not added. */
extern const char executorch_bridge_header[], executorch_bridge_source[], executorch_bridge_name[];

static const char *const libraries[] = {"libexecutorch.so",
                                        "libexecutorch_etdump.so",
                                        "libexecutorch_threadpool.so",
                                        "libexecutorch_backend_xnnpack.so",
                                        "libexecutorch_kernels_optimized.so",
                                        "libexecutorch_kernels_quantized.so",
                                        NULL};

static bool write_into(const char *folder, const char *name, const char *text, struct error *error)
{
    char *path = path_join(folder, name);
    bool written = file_write(path, span_of(text), error);
    free(path);
    return written;
}

static bool unpack_sources(struct wheel *wheel, const char *scratch, struct error *error)
{
    string_list headers = {0};
    wheel_list(wheel, HEADERS, &headers);
    for (size_t i = 0; i < headers.count && !error->kind; i++) {
        const char *name = headers.items[i];
        if (strstr(name, "..") || !span_ends_with(span_of(name), ".h"))
            continue;
        char *path = xprintf("%s/%s", scratch, name + strlen(HEADERS)), *folder = path_parent(path);
        if (folder_create(folder, error))
            wheel_extract(wheel, name, folder, error);
        free(folder);
        free(path);
    }
    if (headers.count == 0)
        fail_input(error, "it holds no C++ headers; give the executorch wheel for Linux");
    strings_release(&headers);
    return !error->kind && write_into(scratch, "bridge.h", executorch_bridge_header, error) &&
           write_into(scratch, "bridge.cpp", executorch_bridge_source, error);
}

/* Backends and kernels register themselves, so nothing names them but --no-as-needed. */
static void add_command(string_list *command, const char *scratch, const char *folder)
{
    static const char *const flags[] = {"-std=c++17",
                                        "-O1",
                                        "-w",
                                        "-shared",
                                        "-fPIC",
                                        "-DC10_USING_CUSTOM_GENERATED_MACROS",
                                        "-Wl,--no-as-needed,--no-undefined,-rpath,$ORIGIN"};
    const char *compiler = getenv("CXX");
    struct span words = span_of(compiler && *compiler ? compiler : "c++"), word;
    while (span_take_word(&words, &word))
        strings_take(command, xstrndup(word.data, word.length));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        strings_add(command, flags[i]);
    strings_take(command, xprintf("-I%s", scratch));
    strings_take(command, xprintf("-I%s/executorch/runtime/core/portable_type/c10", scratch));
    strings_take(command, xprintf("-ffile-prefix-map=%s=", scratch));
    strings_take(command, xprintf("-o%s/%s", scratch, executorch_bridge_name));
    strings_take(command, path_join(scratch, "bridge.cpp"));
    for (const char *const *library = libraries; *library; library++)
        strings_take(command, path_join(folder, *library));
    *vector_push(command) = NULL;
}

static bool compile(const char *scratch, const char *folder, struct error *error)
{
    string_list command = {0};
    struct buffer output = {0};
    struct error failure = {0};
    int status = 0;
    add_command(&command, scratch, folder);
    progress_note("compiling the bridge to ExecuTorch with %s", command.items[0]);
    if (!child_run((const char *const *)command.items, COMPILER_TIMEOUT_NS, &output, &status,
                   &failure) ||
        status != 0)
        fail_system(error,
                    "cannot compile the bridge to ExecuTorch; install g++, or name a C++17 "
                    "compiler in CXX\n%s%s",
                    failure.message, buffer_text(&output));
    buffer_release(&output);
    strings_release(&command);
    return !error->kind;
}

static bool build_bridge(struct wheel *wheel, const char *folder, struct error *error)
{
    char *scratch = xprintf("%s/.build-%d", folder, (int)getpid());
    char *built = path_join(scratch, executorch_bridge_name),
         *kept = path_join(folder, executorch_bridge_name);
    struct buffer library = {0};
    bool done = folder_create(scratch, error) && unpack_sources(wheel, scratch, error) &&
                compile(scratch, folder, error) && file_read(built, 64 * MIB, &library, error) &&
                file_write(kept, (struct span){library.data, library.length}, error);
    folder_remove(scratch);
    buffer_release(&library);
    free(scratch);
    free(built);
    free(kept);
    return done;
}

static const struct runtime_package package = {
    .name = "executorch",
    .oldest = "1.5.0",
    .newest = "1.6.0",
    .library = executorch_bridge_name,
    .in_wheel = "libexecutorch.so",
    .companions = libraries,
    .build = build_bridge,
    .on_android = "ExecuTorch's wheel is for Linux, so give a tracer-enabled executor_runner for "
                  "Android as the benchmark's program",
};

static bool configure(struct workload *workload, struct error *error)
{
    string_list weights = {0};
    if (library_configure(workload, true, error) && weights_deliver(workload, &weights, error) &&
        own_profile_init(&workload->profile, workload->device, ".etdump", error)) {
        for (size_t i = 0; i < weights.count; i++)
            workload_set(workload, "weights", weights.items[i]);
        workload_set(workload, "model", workload->model_there);
        workload_set(workload, "method", json_text(workload->side, "method"));
        workload_set_number(workload, "threads", side_threads(workload->side));
        workload_set_number(workload, "seed", json_number(workload->side, "seed"));
        json_copy_member(workload->description, workload->side, "method");
        inputs_configure(workload, error);
    }
    strings_release(&weights);
    return !error->kind;
}

extern const struct runtime executor_runner_runtime;

const struct runtime executorch_runtime = {
    .name = "executorch",
    .required_key = "model",
    .model_suffixes = ".pte .bpte",
    .keys = "weights etrecord runtime_version delegate method inputs seed rate per_output",
    .delegates = "xnnpack none",
    .default_delegate = "",
    .default_threads = 1,
    .stays_loaded = true,
    .shows_operators = true,
    .package = &package,
    .given_program = &executor_runner_runtime,
    .configure = configure,
};
