#include "analyzers/stats/output_spool.h"

#include "base/file.h"
#include "formats/elements.h"

#include <errno.h>
#include <stdlib.h>

static void note_failure(struct output_spool *spool)
{
    if (!spool->cause)
        spool->cause = errno ? errno : EIO;
}

struct spooled_output *output_spool_start(struct output_spool *spool, const char *name,
                                          const char *type)
{
    if (!spool->file && !spool->cause)
        spool->file = fdopen(file_open_temporary(), "w+");
    if (!spool->file || fseeko(spool->file, spool->length, SEEK_SET) != 0)
        note_failure(spool);
    struct spooled_output *output = vector_push(&spool->outputs);
    set_text(&output->name, name);
    output->type = xstrdup(type);
    output->offset = spool->length;
    return output;
}

static int digit_value(char digit)
{
    return (digit <= '9' ? digit : digit + 9) & 15;
}

void output_spool_add_hex(struct output_spool *spool, struct span digits)
{
    unsigned char bytes[8 * KIB];
    for (size_t at = 0; at + 1 < digits.length && spool->file && !spool->cause;) {
        size_t count = 0;
        for (; count < sizeof bytes && at + 1 < digits.length; at += 2)
            bytes[count++] = (unsigned char)(digit_value(digits.data[at]) << 4 |
                                             digit_value(digits.data[at + 1]));
        if (fwrite(bytes, 1, count, spool->file) != count)
            note_failure(spool);
        spool->length += (int64_t)count;
    }
}

void output_spool_add_stored(struct output_spool *spool, const json_t *outputs)
{
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *stored = json_array_get(outputs, i);
        struct span digits = span_of(json_text(stored, "hex"));
        output_spool_start(spool, json_text(stored, "name"), json_text(stored, "type"))->bytes =
            digits.length / 2;
        output_spool_add_hex(spool, digits);
    }
}

bool output_spool_check(struct output_spool *spool, struct error *error)
{
    if (spool->file && fflush(spool->file) != 0)
        note_failure(spool);
    if (spool->cause)
        return fail_system(error,
                           "cannot hold the outputs in a temporary file: %s; free some space, or "
                           "set TMPDIR to another folder",
                           strerror(spool->cause));
    if (spool->outputs.count == 0)
        return true;
    const struct spooled_output *last = &spool->outputs.items[spool->outputs.count - 1];
    return last->offset + (int64_t)last->bytes == spool->length ||
           fail_system(error,
                       "perfgate-probe sent only a part of the model's output %s; use the "
                       "perfgate-probe that came with this perfgate",
                       last->name);
}

size_t spooled_value_count(const struct spooled_output *output)
{
    return output->bytes / element_bytes(output->type);
}

bool spooled_is_discrete(const struct spooled_output *output)
{
    return output->scale == 0 && !strstr(output->type, "float");
}

bool spooled_is_padding(const struct spooled_output *output, size_t index)
{
    if (output->mask.length == 0)
        return false;
    size_t items = MAX(output->mask.length / output->positions, 1),
           item = index / MAX(spooled_value_count(output) / items, 1),
           mark = item * output->positions + index / output->position_stride % output->positions;
    return mark < output->mask.length && output->mask.data[mark] == '0';
}

void output_spool_read(struct output_spool *spool, const struct spooled_output *output,
                       size_t first, size_t count, double *values)
{
    size_t size = element_bytes(output->type), all = spooled_value_count(output),
           held = first < all && !spool->cause ? MIN(count, all - first) : 0;
    memset(values, 0, count * sizeof *values);
    if (held > 0 && (fseeko(spool->file, output->offset + (off_t)(first * size), SEEK_SET) != 0 ||
                     fread(values, size, held, spool->file) != held))
        note_failure(spool);
    /* From the end, since each value takes the place of stored ones. */
    for (size_t i = held; i-- > 0;) {
        double value = element_value(output->type, size, (const char *)values + i * size);
        values[i] = output->scale != 0 ? output->scale * (value - output->zero_point) : value;
    }
}

void output_spool_clear(struct output_spool *spool)
{
    for (size_t i = 0; i < spool->outputs.count; i++) {
        free(spool->outputs.items[i].name);
        free(spool->outputs.items[i].type);
        buffer_release(&spool->outputs.items[i].mask);
    }
    spool->outputs.count = 0;
    spool->length = 0;
}

void output_spool_release(struct output_spool *spool)
{
    output_spool_clear(spool);
    free(spool->outputs.items);
    if (spool->file)
        fclose(spool->file);
    *spool = (struct output_spool){0};
}
