/* What libFuzzer calls, and what several targets need. */
#ifndef PERFGATE_TESTS_FUZZ_TARGET_H
#define PERFGATE_TESTS_FUZZ_TARGET_H

#include "base/file.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* An abort is how a target reports a finding. */
static inline void require(bool holds)
{
    if (!holds)
        abort();
}

static inline void write_input(const char *path, const uint8_t *bytes, size_t length)
{
    require(file_write(path, (struct span){(const char *)bytes, length}, &(struct error){0}));
}

/* ci/fuzz names the folder, and removes it afterwards. */
static inline void enter_scratch_folder(void)
{
    const char *folder = getenv("FUZZ_SCRATCH");
    require(folder && chdir(folder) == 0);
}

#endif
