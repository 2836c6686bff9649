#include "tests/support/flat_writer.h"

#include "tests/support/unit.h"

#include <stdio.h>

enum { SLOTS = 16, WORD = 4 };

static size_t add_value(struct buffer *out, const json_t *value);

static void add_word(struct buffer *out, size_t value)
{
    buffer_add(out, &(uint32_t){(uint32_t)value}, WORD);
}

static void fill_word(struct buffer *out, size_t position, const json_t *value)
{
    uint32_t word = json_is_integer(value) ? (uint32_t)json_integer_value(value)
                                           : (uint32_t)(add_value(out, value) - position);
    memcpy(out->data + position, &word, WORD);
}

static size_t add_table(struct buffer *out, const json_t *table)
{
    const json_t *fields[SLOTS];
    uint16_t vtable[2 + SLOTS] = {0};
    size_t offsets[SLOTS], count = 0, slots = 0, size = WORD;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        char key[8];
        snprintf(key, sizeof key, "%zu", slot);
        if (!json_has(table, key))
            continue;
        fields[count] = json_object_get(table, key);
        vtable[2 + slot] = offsets[count] = size;
        size += json_is_real(fields[count]) ? 2 * WORD : WORD;
        count++;
        slots = slot + 1;
    }
    vtable[0] = (2 + slots) * sizeof *vtable;
    vtable[1] = size;
    buffer_add(out, vtable, vtable[0]);

    size_t start = out->length;
    add_word(out, vtable[0]);
    while (out->length < start + size)
        add_word(out, 0);
    for (size_t i = 0; i < count; i++) {
        uint64_t wide = (uint64_t)json_real_value(fields[i]);
        if (json_is_real(fields[i]))
            memcpy(out->data + start + offsets[i], &wide, sizeof wide);
        else
            fill_word(out, start + offsets[i], fields[i]);
    }
    return start;
}

static size_t add_value(struct buffer *out, const json_t *value)
{
    if (json_is_object(value))
        return add_table(out, value);
    size_t start = out->length;
    add_word(out, json_is_string(value) ? json_string_length(value) : json_array_size(value));
    buffer_add(out, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        add_word(out, 0);
    for (size_t i = 0; i < json_array_size(value); i++)
        fill_word(out, start + WORD * (i + 1), json_array_get(value, i));
    return start;
}

struct span flat_write(const char *identifier, const json_t *root)
{
    struct buffer *out = unit_buffer();
    add_word(out, 0);
    buffer_add_text(out, identifier);
    fill_word(out, 0, root);
    return unit_exact_copy(out->data, out->length);
}
