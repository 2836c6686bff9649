#include "base/memory.h"
#include "runner/targets/target.h"

static const struct target *const targets[] = {&local_target};

const struct target *target_of(const json_t *entry)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (json_text_is(entry, "type", targets[i]->type))
            return targets[i];
    }
    return &local_target;
}
