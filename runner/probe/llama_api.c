#include "runner/probe/llama_api.h"

#include "runner/probe/functions.h"
#include "runner/probe/linked.h"

#include <dlfcn.h>
#include <stdlib.h>

#define DESCRIBE_FUNCTION(result, name, ...) {#name, offsetof(struct llama_api, name)},
static const struct function required[] = {LLAMA_FUNCTIONS(DESCRIBE_FUNCTION)},
                             optional[] = {LLAMA_OPTIONAL_FUNCTIONS(DESCRIBE_FUNCTION)};
#undef DESCRIBE_FUNCTION

bool llama_api_open(struct llama_api *api, const setting_list *settings, struct error *error)
{
    const char *library = settings_text(settings, "library");
    /* ggml would start a debugger when it aborts, whose output buries the cause. */
    setenv("GGML_NO_BACKTRACE", "1", 0);
    /* Older builds let this BLAS take every core for a prompt, whatever their threads. */
    setenv("MKL_NUM_THREADS", settings_text(settings, "threads"), 0);
    api->handle = linked_open(settings);
    if (!api->handle)
        return fail_system(error, "cannot load llama.cpp: %s; give a whole build for this machine",
                           dlerror());
    if (!linked_check(settings, error))
        return false;
    const char *missing = functions_find(api->handle, required, COUNT_OF(required), api);
    functions_find(api->handle, optional, COUNT_OF(optional), api);
    if (!api->llama_batch_ext_init || !api->llama_batch_ext_clear ||
        !api->llama_batch_ext_add_token || !api->llama_batch_ext_set_pos ||
        !api->llama_batch_ext_set_output_logits)
        api->llama_process = NULL;
    if (!missing && !api->llama_process && !api->llama_decode)
        missing = "llama_process";

    if (!api->llama_backend_init)
        return fail_system(error, "'%s' is not llama.cpp; give the libllama.so of a build",
                           library);
    return !missing || fail_system(error,
                                   "'%s' lacks %s, so it is older or newer than perfgate knows; "
                                   "use a build from " LLAMA_KNOWN_BUILDS,
                                   library, missing);
}
