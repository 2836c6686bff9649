/*
 * Preloaded, it gives a real llama.cpp a fault. With LEAK_KIB, each graph keeps that much memory.
 * With LOSE_SSE3, the build says that it has none, and each SOFT_MAX takes 2 ms longer.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The library is not global, so RTLD_NEXT would miss it. */
static void *real(const void *caller, const char *name)
{
    Dl_info place;
    dladdr(caller, &place);
    return dlsym(dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

#define REAL(name)                 \
    static __typeof__(name) *next; \
    if (!next)                     \
    *(void **)&next = real(__builtin_return_address(0), #name)

int ggml_backend_sched_graph_compute_async(void *scheduler, void *graph)
{
    static void *volatile kept;
    REAL(ggml_backend_sched_graph_compute_async);
    const char *kib = getenv("LEAK_KIB");
    if (kib) {
        size_t size = strtoul(kib, NULL, 10) * 1024;
        kept = memset(malloc(size), 1, size);
    }
    return next(scheduler, graph);
}

int ggml_cpu_has_sse3(void)
{
    return !getenv("LOSE_SSE3");
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void ggml_compute_forward_soft_max(const void *parameters, void *tensor)
{
    REAL(ggml_compute_forward_soft_max);
    for (double start = thread_seconds(); getenv("LOSE_SSE3") && thread_seconds() < start + 0.002;)
        continue;
    next(parameters, tensor);
}
