/*
 * Traces arrive as sorted runs, such as one CPU's events for a tenth of a second. So the window is
 * kept as its runs, and merged through a heap that holds only the runs that have begun.
 */
#include "analyzers/traces/sorter.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_EVENTS = 1024, SPILL_READ_EVENTS = 1024, FETCHED_AHEAD = 6 };
/* Runs shorter than this would swamp the heap, so a stretch of them is sorted while in cache. */
enum { SHORTEST_USEFUL_RUN = 16, STRETCH_EVENTS = 8192 };

/* A sorted stretch of `events`. `time_ns` is that of its first event. */
struct run {
    int64_t time_ns;
    uint32_t at, end;
};

/* What is still on disk of a window that was sorted and written out. */
struct spilled {
    uint64_t next, end;
};

struct sorter {
    enum sorter_mode mode;
    event_consumer *consume;
    void *context;
    struct event *events;
    size_t count, capacity;
    VECTOR(struct run) runs;
    struct event *scratch; /* for one stretch */
    int64_t released_until_ns;
    bool gave_up;
    struct event batch[BATCH_EVENTS];
    size_t batch_count;
    bool spilling; /* the batch goes to the file */
    int file;
    uint64_t file_events;
    VECTOR(struct spilled) spilled;
    struct error error;
};

struct sorter *sorter_new(enum sorter_mode mode, size_t window_events, event_consumer *consume,
                          void *context)
{
    struct sorter *sorter = xcalloc(1, sizeof *sorter);
    sorter->mode = mode;
    sorter->consume = consume;
    sorter->context = context;
    sorter->capacity = window_events;
    sorter->events = xmalloc_large(window_events * sizeof *sorter->events);
    sorter->scratch = xreallocarray(NULL, STRETCH_EVENTS, sizeof *sorter->scratch);
    sorter->released_until_ns = INT64_MIN;
    sorter->file = -1;
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    if (sorter->file >= 0)
        close(sorter->file);
    free(sorter->events);
    free(sorter->scratch);
    free(sorter->runs.items);
    free(sorter->spilled.items);
    free(sorter);
}

bool sorter_gave_up(const struct sorter *sorter)
{
    return sorter->gave_up;
}

static int64_t rank_at_one_instant(const struct event *event)
{
    return event->kind == EVENT_SLICE ? -event->value : INT64_MIN;
}

static inline bool run_precedes(const struct event *events, const struct run *left,
                                const struct run *right)
{
    if (__builtin_expect(left->time_ns != right->time_ns, 1))
        return left->time_ns < right->time_ns;
    int64_t left_rank = rank_at_one_instant(&events[left->at]),
            right_rank = rank_at_one_instant(&events[right->at]);
    return left_rank != right_rank ? left_rank < right_rank : left->at < right->at;
}

/* A run that was just changed in pieces is slow to load whole, which `volatile` prevents. */
static inline void copy_run(struct run *to, const volatile struct run *from)
{
    to->time_ns = from->time_ns;
    to->at = from->at;
    to->end = from->end;
}

/* Move the top of the heap down to its place. */
static inline void sift_down(const struct event *events, struct run *heap, size_t count)
{
    struct run moved;
    copy_run(&moved, &heap[0]);
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && run_precedes(events, &heap[child + 1], &heap[child]);
        if (!run_precedes(events, &heap[child], &moved))
            break;
        copy_run(&heap[at], &heap[child]);
    }
    heap[at].time_ns = moved.time_ns;
    heap[at].at = moved.at;
    heap[at].end = moved.end;
}

static void sift_up(const struct event *events, struct run *heap, size_t at, struct run moved)
{
    for (; at > 0 && run_precedes(events, &moved, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = moved;
}

static void fail_on_file(struct sorter *sorter)
{
    fail_system(&sorter->error,
                "cannot sort the trace in a temporary file: %s; point TMPDIR at "
                "a folder with room for about its size",
                strerror(errno));
}

static void flush_batch(struct sorter *sorter)
{
    struct span bytes = {(const char *)sorter->batch, sorter->batch_count * sizeof(struct event)};
    if (!sorter->spilling)
        sorter->consume(sorter->context, sorter->batch, sorter->batch_count);
    else if (!sorter->error.kind && !file_write_all(sorter->file, bytes))
        fail_on_file(sorter);
    sorter->batch_count = 0;
}

/* While merging from disk, each spilled window has its own share of `events` to be read into. */
static bool refill(struct sorter *sorter, size_t index, struct run *run)
{
    struct spilled *spilled = &sorter->spilled.items[index];
    size_t count = MIN(spilled->end - spilled->next, SPILL_READ_EVENTS),
           size = count * sizeof(struct event);
    struct event *share = sorter->events + index * SPILL_READ_EVENTS;
    if (count == 0)
        return false;
    if (pread(sorter->file, share, size, (off_t)(spilled->next * sizeof *share)) != (ssize_t)size) {
        fail_on_file(sorter);
        return false;
    }
    spilled->next += count;
    uint32_t at = (uint32_t)(index * SPILL_READ_EVENTS);
    *run = (struct run){share->time_ns, at, at + (uint32_t)count};
    return true;
}

static int by_time(const void *left, const void *right)
{
    return ORDER_OF(((const struct run *)left)->time_ns, ((const struct run *)right)->time_ns);
}

static int by_position(const void *left, const void *right)
{
    return ORDER_OF(((const struct run *)left)->at, ((const struct run *)right)->at);
}

/* Release the earliest `wanted` events. The heap grows in the room that begun runs leave. */
static void merge(struct sorter *sorter, size_t wanted, bool from_disk)
{
    vector_sort(&sorter->runs, by_time);
    const struct event *events = sorter->events;
    struct run *runs = sorter->runs.items;
    size_t active = 0, next = 0, total = sorter->runs.count;
    for (; wanted > 0 && (active > 0 || next < total); wanted--) {
        while (next < total && (active == 0 || runs[next].time_ns <= runs[0].time_ns))
            sift_up(events, runs, active++, runs[next++]);

        struct run *top = &runs[0];
        /* The runs are too many and too short for the hardware prefetcher. */
        __builtin_prefetch(&events[MIN(top->at + FETCHED_AHEAD, top->end)]);
        sorter->released_until_ns = top->time_ns;
        sorter->batch[sorter->batch_count++] = events[top->at++];
        if (top->at < top->end)
            top->time_ns = events[top->at].time_ns;
        else if (!from_disk || !refill(sorter, (top->end - 1) / SPILL_READ_EVENTS, top))
            *top = runs[--active];
        sift_down(events, runs, active);
        if (sorter->batch_count == BATCH_EVENTS)
            flush_batch(sorter);
    }
    flush_batch(sorter);
    if (next < total)
        memmove(runs + active, runs + next, (total - next) * sizeof *runs);
    sorter->runs.count = active + total - next;
}

static void close_gaps(struct sorter *sorter)
{
    vector_sort(&sorter->runs, by_position);
    sorter->count = 0;
    for (size_t i = 0; i < sorter->runs.count; i++) {
        struct run *run = &sorter->runs.items[i];
        uint32_t length = run->end - run->at;
        memmove(sorter->events + sorter->count, sorter->events + run->at,
                length * sizeof(struct event));
        run->at = (uint32_t)sorter->count;
        run->end = run->at + length;
        sorter->count += length;
    }
}

static void spill_window(struct sorter *sorter)
{
    if (sorter->file < 0 && (sorter->file = file_open_temporary()) < 0)
        fail_on_file(sorter);
    *vector_push(&sorter->spilled) =
        (struct spilled){sorter->file_events, sorter->file_events + sorter->count};
    sorter->file_events += sorter->count;
    sorter->spilling = true;
    merge(sorter, SIZE_MAX, false);
    sorter->spilling = false;
    sorter->count = 0;
}

static void make_room(struct sorter *sorter)
{
    if (sorter->mode == SORTER_SPILL) {
        spill_window(sorter);
        return;
    }
    merge(sorter, (sorter->count + 1) / 2, false);
    close_gaps(sorter);
}

static inline bool continues_run(const struct event *last, const struct event *event)
{
    return event->time_ns > last->time_ns ||
           (event->time_ns == last->time_ns &&
            rank_at_one_instant(event) >= rank_at_one_instant(last));
}

static bool is_late(const struct sorter *sorter, const struct event *event)
{
    return sorter->mode == SORTER_WINDOW &&
           (event->time_ns < sorter->released_until_ns ||
            (event->time_ns == sorter->released_until_ns && event->kind == EVENT_SLICE));
}

/* A stable merge sort that moves only what is out of place, as most of a stretch is not. */
static void sort_stretch(struct event *events, size_t count, struct event *scratch)
{
    if (count < 2)
        return;
    size_t half = count / 2, from = half, right = half;
    sort_stretch(events, half, scratch);
    sort_stretch(events + half, count - half, scratch);
    while (from > 0 && !continues_run(&events[from - 1], &events[half]))
        from--;
    memcpy(scratch, events + from, (half - from) * sizeof *events);
    for (size_t left = 0, out = from; left < half - from; out++)
        events[out] = right == count || continues_run(&scratch[left], &events[right])
                          ? scratch[left++]
                          : events[right++];
}

/* Make runs of the events from `first` on. */
static void find_runs(struct sorter *sorter, size_t first)
{
    struct event *events = sorter->events;
    size_t runs_before = sorter->runs.count, length = sorter->count - first;
    for (size_t at = first, end; at < sorter->count; at = end) {
        if (sorter->runs.count - runs_before > 1 + length / SHORTEST_USEFUL_RUN) {
            sort_stretch(events + first, length, sorter->scratch);
            sorter->runs.count = runs_before;
            at = first;
        }
        for (end = at + 1; end < sorter->count && continues_run(&events[end - 1], &events[end]);)
            end++;
        *vector_push(&sorter->runs) = (struct run){events[at].time_ns, (uint32_t)at, (uint32_t)end};
    }
}

void sorter_add(struct sorter *sorter, const struct event *events, size_t count)
{
    for (const struct event *event = events, *end = events + count; event < end;) {
        if (sorter->count == sorter->capacity)
            make_room(sorter);
        size_t first = sorter->count, at = first,
               limit = MIN(first + STRETCH_EVENTS, sorter->capacity);
        for (; event < end && at < limit; event++) {
            if (event->kind >= EVENT_FIRST_UNTIMED)
                sorter->consume(sorter->context, event, 1);
            else if (sorter->gave_up || is_late(sorter, event))
                sorter->gave_up = true;
            else
                sorter->events[at++] = *event;
        }
        sorter->count = at;
        find_runs(sorter, first);
    }
}

bool sorter_finish(struct sorter *sorter, struct error *error)
{
    bool from_disk = sorter->spilled.count > 0;
    if (from_disk) {
        spill_window(sorter);
        sorter->events = xreallocarray(sorter->events, sorter->spilled.count * SPILL_READ_EVENTS,
                                       sizeof(struct event));
        for (size_t i = 0; i < sorter->spilled.count && !sorter->error.kind; i++) {
            struct run run;
            if (refill(sorter, i, &run))
                *vector_push(&sorter->runs) = run;
        }
    }
    if (!sorter->gave_up && !sorter->error.kind)
        merge(sorter, SIZE_MAX, from_disk);
    return !sorter->error.kind || fail_system(error, "%s", sorter->error.message);
}
