#include "runner/probe/linked.h"

#include <dlfcn.h>

void *linked_open(const setting_list *settings)
{
    const struct setting *each;
    for (size_t at = 0; (each = settings_next(settings, "linked", &at));) {
        if (!dlopen(each->values[0], RTLD_LAZY))
            return NULL;
    }
    void *handle = dlopen(settings_text(settings, "library"), RTLD_NOW);
    /* A plug-in may be for hardware that is not here, and is then left out by the runtime. */
    for (size_t at = 0; handle && (each = settings_next(settings, "linked_by_plug_in", &at));)
        dlopen(each->values[0], RTLD_LAZY);
    return handle;
}
