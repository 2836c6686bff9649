#include "runner/probe/linked.h"

#include "base/file.h"

#include <dlfcn.h>

void *linked_open(void)
{
    const struct setting *each;
    for (size_t at = 0; (each = settings_next("linked", &at));) {
        if (!dlopen(each->values[0], RTLD_LAZY))
            return NULL;
    }
    void *handle = dlopen(setting_text("library"), RTLD_NOW);
    /* A plug-in may be for hardware that is not here, and is then left out by the runtime. */
    for (size_t at = 0; handle && (each = settings_next("linked_by_plug_in", &at));)
        dlopen(each->values[0], RTLD_LAZY);
    return handle;
}

/* The probe may have been built to need these itself. They do none of a model's arithmetic. */
static bool is_compilers(const char *name)
{
    return span_starts_with(span_of(name), "libgcc_s.so") ||
           span_starts_with(span_of(name), "libstdc++.so");
}

bool linked_check(struct error *error)
{
    const struct setting *each;
    for (size_t at = 0; (each = settings_next("linked", &at));) {
        const char *path = each->values[0];
        void *by_name = dlopen(path_name(path), RTLD_LAZY | RTLD_NOLOAD);
        if (by_name && !is_compilers(path_name(path)) &&
            by_name != dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
            return fail_system(
                error,
                "the system loaded another %s in place of '%s'; unset LD_PRELOAD and "
                "LD_LIBRARY_PATH, or link the build with the RUNPATH $ORIGIN",
                path_name(path), path);
    }
    return true;
}
