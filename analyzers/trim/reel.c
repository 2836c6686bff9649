#include "analyzers/trim/reel.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define UNTOUCHED UINT64_MAX
#define HELD_BYTES (4 * MIB)

void outlet_add(struct outlet *outlet, struct span bytes)
{
    if (!outlet->failure && bytes.length > 0 && !outlet->write(outlet, bytes))
        outlet->failure = errno ? errno : EIO;
}

void reel_init(struct reel *reel, size_t stretch_count)
{
    *reel = (struct reel){.file = -1,
                          .stretch_count = stretch_count,
                          .edge_offsets = xcalloc(2 * stretch_count, sizeof(uint64_t)),
                          .first_touched = SIZE_MAX};
    for (size_t edge = 0; edge < 2 * stretch_count; edge++)
        reel->edge_offsets[edge] = UNTOUCHED;
}

void reel_release(struct reel *reel)
{
    if (reel->file >= 0)
        close(reel->file);
    buffer_release(&reel->recent);
    free(reel->edge_offsets);
    *reel = (struct reel){.file = -1};
}

void reel_touch(struct reel *reel, size_t stretch)
{
    reel->first_touched = MIN(reel->first_touched, stretch);
    reel->last_touched = MAX(reel->last_touched, stretch);
}

static void spill(struct reel *reel)
{
    if (reel->file < 0 && !reel->failure)
        reel->file = file_open_temporary();
    struct span bytes = {reel->recent.data, reel->recent.length};
    if (!reel->failure && (reel->file < 0 || !file_write_all(reel->file, bytes)))
        reel->failure = errno;
    buffer_set_length(&reel->recent, 0);
}

void reel_add(struct reel *reel, struct span record)
{
    for (size_t i = reel->first_touched; i <= reel->last_touched; i++) {
        reel->edge_offsets[2 * i] = MIN(reel->edge_offsets[2 * i], reel->length);
        reel->edge_offsets[2 * i + 1] = reel->length + record.length;
    }
    reel->first_touched = SIZE_MAX;
    reel->last_touched = 0;
    buffer_add(&reel->recent, record.data, record.length);
    reel->length += record.length;
    if (reel->recent.length >= HELD_BYTES)
        spill(reel);
}

static void play_records(const struct reel *reel, uint64_t from, uint64_t to, struct outlet *outlet)
{
    uint64_t spilled = reel->length - reel->recent.length;
    char chunk[64 * KIB];
    while (from < MIN(to, spilled) && !outlet->failure) {
        ssize_t count =
            pread(reel->file, chunk, MIN(sizeof chunk, MIN(to, spilled) - from), (off_t)from);
        if (count <= 0) {
            outlet->failure = count < 0 ? errno : EIO;
            return;
        }
        outlet_add(outlet, (struct span){chunk, (size_t)count});
        from += (uint64_t)count;
    }
    if (from < to && !outlet->failure)
        outlet_add(outlet, (struct span){reel->recent.data + (from - spilled), to - from});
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

void reel_play(const struct reel *reel, const struct edges *edges, edge_encoder *encode,
               void *context, struct outlet *outlet)
{
    size_t count = 2 * reel->stretch_count;
    struct insertion *insertions = xcalloc(count, sizeof *insertions);
    uint64_t offset = reel->length;
    for (size_t edge = count; edge-- > 0;) {
        offset = reel->edge_offsets[edge] == UNTOUCHED ? offset : reel->edge_offsets[edge];
        insertions[edge] = (struct insertion){offset, edge};
    }
    sort_items(insertions, count, sizeof *insertions, first_in_file);

    struct buffer encoded = {0};
    offset = 0;
    for (size_t i = 0; i < count; offset = insertions[i++].offset) {
        play_records(reel, offset, insertions[i].offset, outlet);
        const event_list *events = edges_at(edges, insertions[i].edge);
        for (size_t j = 0; j < events->count; j++) {
            encode(context, &events->items[j], &encoded);
            outlet_add(outlet, (struct span){encoded.data, encoded.length});
            buffer_set_length(&encoded, 0);
        }
    }
    play_records(reel, offset, reel->length, outlet);
    buffer_release(&encoded);
    free(insertions);
}
