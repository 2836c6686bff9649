#include "runner/runtimes/elf_file.h"

#include "base/file.h"

#include <elf.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_NEEDS = 256 };

static const struct architecture architectures[] = {
    {EM_AARCH64, "arm64-v8a", "aarch64", "ld-linux-aarch64"},
    {EM_ARM, "armeabi-v7a", "armv7l", "ld-linux-armhf"},
    {EM_X86_64, "x86_64", "x86_64", "ld-linux-x86-64"},
    {EM_386, "x86", "i686", "ld-linux.so"},
    {EM_RISCV, "riscv64", "riscv64", "ld-linux-riscv64"},
};

const struct architecture *architecture_of(uint16_t machine)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (architectures[i].machine == machine)
            return &architectures[i];
    }
    return NULL;
}

struct reader {
    struct span bytes;
    bool is_wide, is_damaged;
};

static uint64_t number_at(struct reader *reader, uint64_t start, size_t offset, size_t size)
{
    uint64_t value = 0;
    reader->is_damaged |=
        start > reader->bytes.length || offset + size > reader->bytes.length - start;
    while (!reader->is_damaged && size-- > 0)
        value = value << 8 | (unsigned char)reader->bytes.data[start + offset + size];
    return value;
}

#define MEMBER_OF(reader, start, type, member) \
    number_at(reader, start, offsetof(type, member), sizeof((type *)0)->member)
#define MEMBER(reader, start, type, member)                             \
    ((reader)->is_wide ? MEMBER_OF(reader, start, Elf64_##type, member) \
                       : MEMBER_OF(reader, start, Elf32_##type, member))

struct segment {
    uint64_t type, offset, address, size, alignment;
};

static bool read_segment(struct reader *reader, size_t index, struct segment *segment)
{
    if (index >= MEMBER(reader, 0, Ehdr, e_phnum))
        return false;
    uint64_t at = MEMBER(reader, 0, Ehdr, e_phoff) + index * MEMBER(reader, 0, Ehdr, e_phentsize);
    *segment =
        (struct segment){MEMBER(reader, at, Phdr, p_type), MEMBER(reader, at, Phdr, p_offset),
                         MEMBER(reader, at, Phdr, p_vaddr), MEMBER(reader, at, Phdr, p_filesz),
                         MEMBER(reader, at, Phdr, p_align)};
    /* A loader maps a file that was cut short, and crashes later. */
    if (segment->type == PT_LOAD)
        number_at(reader, segment->offset + segment->size, 0, 0);
    return !reader->is_damaged;
}

/* From that address to the end of the file. */
static struct span bytes_at(struct reader *reader, uint64_t address)
{
    struct segment segment;
    for (size_t i = 0; read_segment(reader, i, &segment); i++) {
        uint64_t offset = segment.offset + (address - segment.address);
        if (segment.type == PT_LOAD && address - segment.address < segment.size &&
            offset < reader->bytes.length)
            return (struct span){reader->bytes.data + offset, reader->bytes.length - offset};
    }
    reader->is_damaged = true;
    return span_of("");
}

static char *text_at(struct reader *reader, uint64_t address)
{
    struct span text = bytes_at(reader, address);
    return xstrndup(text.data, MIN(text.length, PATH_MAX));
}

static int newest_glibc_in(struct span texts)
{
    int64_t newest = 0, minor;
    for (struct span text; span_take_field(&texts, '\0', &text);) {
        if (span_take(&text, "GLIBC_2.") && span_take_integer(&text, &minor))
            newest = MAX(newest, minor);
    }
    return (int)MIN(newest, INT_MAX);
}

static void read_dynamic(struct reader *reader, struct segment dynamic, struct elf_file *elf)
{
    uint64_t step = reader->is_wide ? sizeof(Elf64_Dyn) : sizeof(Elf32_Dyn), texts = 0,
             texts_size = 0, end = dynamic.offset + dynamic.size;
    for (uint64_t at = dynamic.offset; at < end && !reader->is_damaged; at += step) {
        if (MEMBER(reader, at, Dyn, d_tag) == DT_STRTAB)
            texts = MEMBER(reader, at, Dyn, d_un);
        if (MEMBER(reader, at, Dyn, d_tag) == DT_STRSZ)
            texts_size = MEMBER(reader, at, Dyn, d_un);
    }
    if (texts_size > 0)
        elf->names = bytes_at(reader, texts);
    elf->names.length = MIN(elf->names.length, texts_size);
    elf->glibc_minor = newest_glibc_in(elf->names);
    for (uint64_t at = dynamic.offset; at < end && !reader->is_damaged; at += step) {
        uint64_t tag = MEMBER(reader, at, Dyn, d_tag), text = texts + MEMBER(reader, at, Dyn, d_un);
        if (tag == DT_NULL)
            break;
        if (tag == DT_NEEDED)
            strings_take(&elf->needs, text_at(reader, text));
        else if (tag == DT_SONAME && !elf->soname)
            elf->soname = text_at(reader, text);
        else if ((tag == DT_RUNPATH || tag == DT_RPATH) && !elf->search_path)
            elf->search_path = text_at(reader, text);
        reader->is_damaged |= elf->needs.count > MOST_NEEDS;
    }
}

bool elf_file_read(struct elf_file *elf, const char *path, struct error *error)
{
    *elf = (struct elf_file){.largest_page_bytes = UINT64_MAX};
    if (!file_map(path, &elf->content, error))
        return false;
    struct reader reader = {.bytes = elf->content};
    bool is_elf =
        span_starts_with(reader.bytes, ELFMAG) && number_at(&reader, 0, EI_DATA, 1) == ELFDATA2LSB;
    reader.is_wide = number_at(&reader, 0, EI_CLASS, 1) == ELFCLASS64;
    elf->machine = (uint16_t)MEMBER(&reader, 0, Ehdr, e_machine);
    struct segment segment, dynamic = {0};
    for (size_t i = 0; is_elf && read_segment(&reader, i, &segment); i++) {
        dynamic = segment.type == PT_DYNAMIC ? segment : dynamic;
        if (segment.type == PT_LOAD)
            elf->largest_page_bytes = MIN(elf->largest_page_bytes, segment.alignment);
    }
    read_dynamic(&reader, dynamic, elf);
    /* glibc's names end in a number. musl too may be libc.so, but has nothing beside it. */
    elf->is_for_android =
        strings_contain(&elf->needs, "libc.so") &&
        (strings_contain(&elf->needs, "libm.so") || strings_contain(&elf->needs, "libdl.so"));
    if (!is_elf)
        return fail_input(error,
                          "'%s' is not a shared library (.so) for little-endian Linux or Android; "
                          "give a build for one of those systems",
                          path_name(path));
    return !reader.is_damaged ||
           fail_input(error, "'%s' is damaged or cut short; build or copy it again",
                      path_name(path));
}

bool elf_file_names(const struct elf_file *elf, const char *symbol)
{
    return elf->names.length > 0 &&
           memmem(elf->names.data, elf->names.length, symbol, strlen(symbol) + 1);
}

bool elf_is_c_library(const char *name)
{
    static const char *const starts[] = {"libc.so",       "libm.so",  "libdl.so",
                                         "libpthread.so", "librt.so", "ld-"};
    bool is = false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        is |= span_starts_with(span_of(name), starts[i]);
    return is;
}

void elf_file_release(struct elf_file *elf)
{
    file_unmap(&elf->content);
    free(elf->soname);
    free(elf->search_path);
    strings_release(&elf->needs);
    *elf = (struct elf_file){0};
}
