#include "runner/probe/llama_api.h"

#include "runner/probe/functions.h"
#include "runner/probe/linked.h"

#include <dlfcn.h>
#include <stdlib.h>

#define DESCRIBE_FUNCTION(result, name, ...) {#name, offsetof(struct llama_api, name)},
static const struct function required[] = {LLAMA_FUNCTIONS(DESCRIBE_FUNCTION)},
                             optional[] = {LLAMA_OPTIONAL_FUNCTIONS(DESCRIBE_FUNCTION)};
#undef DESCRIBE_FUNCTION

struct llama_api llama;

bool llama_api_open(struct error *error)
{
    const char *library = setting_text("library");
    /* ggml would start a debugger when it aborts, whose output buries the cause. */
    setenv("GGML_NO_BACKTRACE", "1", 0);
    /* Older builds let this BLAS take every core for a prompt, whatever their threads. */
    setenv("MKL_NUM_THREADS", setting_text("threads"), 0);
    /* dlsym() also searches ggml's libraries through it. */
    void *handle = linked_open();
    if (!handle)
        return fail_system(error, "cannot load llama.cpp: %s; give a whole build for this machine",
                           dlerror());
    if (!linked_check(error))
        return false;
    const char *missing = functions_find(handle, required, COUNT_OF(required), &llama);
    functions_find(handle, optional, COUNT_OF(optional), &llama);
    if (!llama.llama_batch_ext_init || !llama.llama_batch_ext_clear ||
        !llama.llama_batch_ext_add_token || !llama.llama_batch_ext_set_pos ||
        !llama.llama_batch_ext_set_output_logits)
        llama.llama_process = NULL;
    if (!missing && !llama.llama_process && !llama.llama_decode)
        missing = "llama_process";

    if (!llama.llama_backend_init)
        return fail_system(error, "'%s' is not llama.cpp; give the libllama.so of a build",
                           library);
    return !missing || fail_system(error,
                                   "'%s' lacks %s, so it is older or newer than perfgate knows; "
                                   "use a build from " LLAMA_KNOWN_BUILDS,
                                   library, missing);
}
