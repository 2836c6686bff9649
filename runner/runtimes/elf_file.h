/* What a shared library says of itself: its platform, its name, and what it needs. */
#ifndef PERFGATE_RUNNER_RUNTIMES_ELF_FILE_H
#define PERFGATE_RUNNER_RUNTIMES_ELF_FILE_H

#include "base/error.h"
#include "base/span.h"
#include "base/strings.h"

#include <stdint.h>

struct architecture {
    uint16_t machine;
    const char *abi, *kernel_name, *glibc_loader;
};

/* NULL for any that phones lack, such as a coprocessor's. */
const struct architecture *architecture_of(uint16_t machine);

struct elf_file {
    uint16_t machine;
    bool is_for_android;
    int glibc_minor;             /* of the newest glibc 2.N whose symbols it names, or 0 */
    uint64_t largest_page_bytes; /* that its segments are aligned for */
    char *soname, *search_path;  /* NULL where it states none */
    string_list needs;
    struct span content, names; /* all of it, and the texts of its dynamic symbols */
};

/* Little-endian files only. Release it even on failure. */
bool elf_file_read(struct elf_file *elf, const char *path, struct error *error);
void elf_file_release(struct elf_file *elf);

/* Whether it defines or uses that symbol, so that dlsym() finds it through this library. */
bool elf_file_names(const struct elf_file *elf, const char *symbol);

/* Whether that is the name of a part of the C library, of which a process has only the system's. */
bool elf_is_c_library(const char *name);

#endif
