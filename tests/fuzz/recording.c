/* One libFuzzer target for each reader of recordings. The build defines FORMAT. */
#include "tests/fuzz/target.h"
#include "tests/support/reading.h"

#ifndef FORMAT
#define FORMAT 0
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct error error = {0};
    exercise_bytes((struct span){(const char *)bytes, length}, (struct forced_format){FORMAT},
                   &error);
    /* No content, however bad, is the machine's fault. */
    if (error.kind == ERROR_SYSTEM)
        abort();
    return 0;
}
