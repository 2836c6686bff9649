/* What libFuzzer calls, and what several targets need. */
#ifndef PERFGATE_TESTS_FUZZ_TARGET_H
#define PERFGATE_TESTS_FUZZ_TARGET_H

#include "base/file.h"
#include "records/record.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);

/* Stands between the parts of an input that is several files or answers. */
#define PART_SEPARATOR '\f'

/* The mutators put this in texts, and no page may hold it unescaped. */
#define MARKUP "<blink>"

/* An abort is how a target reports a finding. */
static inline void require(bool holds)
{
    if (!holds)
        abort();
}

/* What a device said must not spoil the run folder that keeps it. `empty` is of the same type. */
static inline void require_storable(const struct record_type *type, const void *record, void *empty)
{
    struct buffer text = {0};
    json_t *written = record_to_json(type, record);
    json_add_document(&text, written);
    json_t *read = json_parse_object("record", &text, 0, &(struct error){0});
    require(read && record_from_json(type, read, empty, &(struct error){0}));
    record_release(type, empty);
    json_decref(read);
    json_decref(written);
    buffer_release(&text);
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
