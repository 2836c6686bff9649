/*
 * The yardstick for the probe: the same LiteRT calls in a plain loop, sharing only declarations.
 * Usage: bare_loop LIBRARY MODEL, for a model with one float input and one output. Each line of
 * input is a count of inferences, and is answered by a line of their times in nanoseconds.
 */
#include "base/clock.h"
#include "runner/probe/litert_api.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INFERENCES = 100000 };

struct session {
    struct litert_api api;
    void *environment, *signature, *compiled, *input, *output;
};

static void require(bool succeeded, const char *what)
{
    if (succeeded)
        return;
    fprintf(stderr, "bare_loop: failed: %s\n", what);
    exit(1);
}

#define CALL(name, ...) require(session->api.name(__VA_ARGS__) == 0, #name)

static void find(void *library, const char *symbol, void *slot)
{
    void *function = dlsym(library, symbol);
    require(function != NULL, symbol);
    memcpy(slot, &function, sizeof function);
}

static void open_library(struct litert_api *api, const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    require(library != NULL, path);
#define FIND(name, ...) find(library, "LiteRt" #name, &api->name);
    LITERT_FUNCTIONS(FIND)
#undef FIND
}

/* LiteRT's defaults are the probe's: XNNPACK on one thread. */
static void compile(struct session *session, const char *path)
{
    void *model, *options;
    CALL(CreateEnvironment, 0, NULL, &session->environment);
    CALL(CreateModelFromFile, session->environment, path, &model);
    CALL(GetModelSignature, model, 0, &session->signature);
    CALL(CreateOptions, &options);
    CALL(SetOptionsHardwareAccelerators, options, LITERT_CPU);
    CALL(CreateCompiledModel, session->environment, model, options, &session->compiled);
}

static void make_buffers(struct session *session)
{
    struct litert_tensor_type type;
    void *tensor, *needs, *data;
    CALL(GetSignatureOutputTensorByIndex, session->signature, 0, &tensor);
    CALL(GetRankedTensorType, tensor, &type);
    CALL(GetCompiledModelOutputBufferRequirements, session->compiled, 0, 0, &needs);
    CALL(CreateManagedTensorBufferFromRequirements, session->environment, &type, needs,
         &session->output);
    CALL(GetSignatureInputTensorByIndex, session->signature, 0, &tensor);
    CALL(GetRankedTensorType, tensor, &type);
    CALL(GetCompiledModelInputBufferRequirements, session->compiled, 0, 0, &needs);
    CALL(CreateManagedTensorBufferFromRequirements, session->environment, &type, needs,
         &session->input);

    size_t size;
    CALL(GetTensorBufferPackedSize, session->input, &size);
    CALL(LockTensorBuffer, session->input, &data, LITERT_LOCK_WRITE);
    for (size_t i = 0; i < size / sizeof(float); i++)
        ((float *)data)[i] = (float)(i % 251) / 251;
    CALL(UnlockTensorBuffer, session->input);
}

static void time_inferences(struct session *session, long count)
{
    static int64_t times_ns[MOST_INFERENCES];
    require(count > 0 && count <= MOST_INFERENCES, "reading a count");
    for (long i = 0; i < count; i++) {
        void *data;
        int64_t start_ns = clock_now_ns();
        CALL(RunCompiledModel, session->compiled, 0, 1, &session->input, 1, &session->output);
        CALL(LockTensorBuffer, session->output, &data, LITERT_LOCK_READ);
        CALL(UnlockTensorBuffer, session->output);
        times_ns[i] = clock_now_ns() - start_ns;
    }
    for (long i = 0; i < count; i++)
        printf("%" PRId64 "%c", times_ns[i], i + 1 < count ? ' ' : '\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static struct session session;
    require(argc == 3, "usage: bare_loop LIBRARY MODEL");
    open_library(&session.api, argv[1]);
    compile(&session, argv[2]);
    make_buffers(&session);
    for (char line[32]; fgets(line, sizeof line, stdin);)
        time_inferences(&session, strtol(line, NULL, 10));
    return 0;
}
