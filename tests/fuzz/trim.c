/* A libFuzzer target for the trimmer. It is built once for each format's seeds. */
#include "tests/fuzz/target.h"
#include "tests/fuzz/trimming.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (!trims_soundly((struct span){(const char *)bytes, length}))
        abort();
    return 0;
}
