/* Whether a phone can load a program or library, told before it is pushed. */
#include "runner/targets/adb/phone.h"

#include "base/file.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/elf_file.h"
#include "runner/runtimes/store.h"

#include <elf.h>
#include <stdlib.h>

static bool has_loader(const struct phone *phone, const char *name)
{
    const json_t *paths = json_object_get(phone->remote.facts, "loaders");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        if (strstr(json_text_at(paths, i), name))
            return true;
    }
    return false;
}

/* `instead` is the remedy. */
static bool check_elf(const struct phone *phone, const char *name, struct span content,
                      bool may_need_glibc, const char *instead, struct error *error)
{
    /* The machine lies at the same place in 32-bit and 64-bit headers. */
    Elf32_Ehdr header;
    memcpy(&header, content.data, sizeof header);
    const struct architecture *built = architecture_of(header.e_machine);
    /* Any other machine is a coprocessor's, such as Hexagon's, and not ours to judge. */
    if (!built)
        return true;
    /* Among the libraries that it needs; Android's is plain libc.so. */
    static const char glibc[] = "\0libc.so.6";
    bool needs_glibc = memmem(content.data, content.length, glibc, sizeof glibc) != NULL;
    const json_t *abis = json_object_get(phone->remote.facts, "abis");
    bool fits = json_lists(abis, built->abi) ||
                json_text_is(phone->remote.facts, "machine", built->kernel_name);
    if (fits && (!needs_glibc || (may_need_glibc && has_loader(phone, built->glibc_loader))))
        return true;
    return fail_input(error, "'%s' is built for %s%s, and this phone runs Android on %s; %s", name,
                      built->abi, needs_glibc ? " with glibc" : "", json_text_at(abis, 0), instead);
}

static bool check_alignment(const struct phone *phone, const char *path, struct error *error)
{
    uint64_t page_bytes = (uint64_t)json_int_or(phone->remote.facts, "page_bytes", 0);
    struct elf_file elf;
    bool fits = !elf_file_read(&elf, path, &(struct error){0}) || !architecture_of(elf.machine) ||
                elf.largest_page_bytes >= page_bytes ||
                fail_input(error,
                           "'%s' is aligned for pages of %d KiB, and this phone's have %d KiB; use "
                           "a newer build, or link it with -z max-page-size=%d",
                           path_name(path), (int)(elf.largest_page_bytes / KIB),
                           (int)(page_bytes / KIB), (int)page_bytes);
    elf_file_release(&elf);
    return fits;
}

static bool check_file(const struct phone *phone, const char *path, bool may_need_glibc,
                       const char *instead, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    bool loads = content.length < sizeof(Elf32_Ehdr) || !span_starts_with(content, ELFMAG) ||
                 (check_elf(phone, path_name(path), content, may_need_glibc, instead, error) &&
                  check_alignment(phone, path, error));
    file_unmap(&content);
    return loads;
}

bool phone_check_binary(const struct phone *phone, const char *path, struct error *error)
{
    const char *instead = strstr(path_name(path), "perfgate-probe")
                              ? "name a probe that was built for this phone under the target's "
                                "probe, or use runtime: benchmark-model"
                              : "use a build for Android";
    return check_file(phone, path, true, instead, error);
}

/* Android's probe cannot load a library for glibc, even on a device that has both. */
bool phone_check_library(const struct device *device, const struct runtime *runtime,
                         const char *path, struct error *error)
{
    return check_file(phone_of(device), path, !phone_has_bionic(phone_of(device)),
                      runtime->package ? runtime->package->on_android
                                       : "give a library that was built for this phone",
                      error);
}

void phone_explain_missing_library(const struct device *device, const struct runtime *runtime,
                                   const char *version, struct error *error)
{
    if (runtime->given_program)
        fail_input(error, "%s", runtime->package->on_android);
    else if (runtime->package->comes_as_build)
        free(store_find(runtime, device->target->platform(device), version, error));
    else
        android_store_explain(runtime, version, device->target->platform(device), error);
}
