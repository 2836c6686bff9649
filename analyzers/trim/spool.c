#include "analyzers/trim/spool.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define NO_RECORD UINT64_MAX
#define HELD_BYTES (4 * MIB)

void byte_sink_add(struct byte_sink *sink, struct span bytes)
{
    if (!sink->failure && bytes.length > 0 && !sink->write(sink, bytes))
        sink->failure = errno ? errno : EIO;
}

void spool_init(struct spool *spool, size_t stretch_count)
{
    *spool = (struct spool){.file = -1,
                            .stretch_count = stretch_count,
                            .edge_offsets = xcalloc(2 * stretch_count, sizeof(uint64_t)),
                            .first_noted = SIZE_MAX};
    for (size_t edge = 0; edge < 2 * stretch_count; edge++)
        spool->edge_offsets[edge] = NO_RECORD;
}

void spool_release(struct spool *spool)
{
    if (spool->file >= 0)
        close(spool->file);
    buffer_release(&spool->recent);
    free(spool->edge_offsets);
    *spool = (struct spool){.file = -1};
}

void spool_note_stretch(struct spool *spool, size_t stretch)
{
    spool->first_noted = MIN(spool->first_noted, stretch);
    spool->last_noted = MAX(spool->last_noted, stretch);
}

static void spill(struct spool *spool)
{
    if (spool->file < 0 && !spool->failure)
        spool->file = file_open_temporary();
    struct span bytes = {spool->recent.data, spool->recent.length};
    if (!spool->failure && (spool->file < 0 || !file_write_all(spool->file, bytes)))
        spool->failure = errno;
    buffer_set_length(&spool->recent, 0);
}

void spool_add(struct spool *spool, struct span record)
{
    for (size_t i = spool->first_noted; i <= spool->last_noted; i++) {
        spool->edge_offsets[2 * i] = MIN(spool->edge_offsets[2 * i], spool->length);
        spool->edge_offsets[2 * i + 1] = spool->length + record.length;
    }
    spool->first_noted = SIZE_MAX;
    spool->last_noted = 0;
    buffer_add(&spool->recent, record.data, record.length);
    spool->length += record.length;
    if (spool->recent.length >= HELD_BYTES)
        spill(spool);
}

static void write_records(const struct spool *spool, uint64_t from, uint64_t to,
                          struct byte_sink *sink)
{
    uint64_t spilled = spool->length - spool->recent.length;
    char chunk[64 * KIB];
    while (from < MIN(to, spilled) && !sink->failure) {
        ssize_t count =
            pread(spool->file, chunk, MIN(sizeof chunk, MIN(to, spilled) - from), (off_t)from);
        if (count <= 0) {
            sink->failure = count < 0 ? errno : EIO;
            return;
        }
        byte_sink_add(sink, (struct span){chunk, (size_t)count});
        from += (uint64_t)count;
    }
    if (from < to && !sink->failure)
        byte_sink_add(sink, (struct span){spool->recent.data + (from - spilled), to - from});
}

struct insertion {
    uint64_t offset;
    size_t edge;
};

static int first_in_file(const void *left, const void *right)
{
    const struct insertion *a = left, *b = right;
    return a->offset != b->offset ? ORDER_OF(a->offset, b->offset) : ORDER_OF(a->edge, b->edge);
}

void spool_write_out(const struct spool *spool, const struct edges *edges, edge_encoder *encode,
                     void *context, struct byte_sink *sink)
{
    size_t count = 2 * spool->stretch_count;
    struct insertion *insertions = xcalloc(count, sizeof *insertions);
    uint64_t offset = spool->length;
    for (size_t edge = count; edge-- > 0;) {
        offset = spool->edge_offsets[edge] == NO_RECORD ? offset : spool->edge_offsets[edge];
        insertions[edge] = (struct insertion){offset, edge};
    }
    sort_items(insertions, count, sizeof *insertions, first_in_file);

    struct buffer encoded = {0};
    offset = 0;
    for (size_t i = 0; i < count; offset = insertions[i++].offset) {
        write_records(spool, offset, insertions[i].offset, sink);
        const event_list *events = edges_at(edges, insertions[i].edge);
        for (size_t j = 0; j < events->count; j++) {
            encode(context, &events->items[j], &encoded);
            byte_sink_add(sink, buffer_span(&encoded));
            buffer_set_length(&encoded, 0);
        }
    }
    write_records(spool, offset, spool->length, sink);
    buffer_release(&encoded);
    free(insertions);
}
