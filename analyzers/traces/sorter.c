/*
 * Traces arrive as sorted runs, such as one CPU's events for a tenth of a second. So the window is
 * kept as its runs, and merged through a tournament of only the runs that have begun.
 */
#include "analyzers/traces/sorter.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_EVENTS = 1024, SPILL_READ_EVENTS = 1024, FETCHED_AHEAD = 6 };
/* Runs shorter than this would swamp the merge, so a stretch of them is sorted while in cache. */
enum { SHORTEST_USEFUL_RUN = 16, STRETCH_EVENTS = 8192 };

/* A sorted stretch of `events`. `time_ns` is that of its first event. */
struct run {
    int64_t time_ns;
    uint32_t at, end;
};

/* A run's next event, in a tournament. `who` is its position, above the number of the run's leaf.
 */
struct entrant {
    int64_t time_ns; /* INT64_MAX for a free leaf */
    uint64_t who;
};

/* Node 1 is the winner, nodes 2n and 2n + 1 play for node n, and the last half are the leaves. */
struct tournament {
    struct entrant *nodes;
    uint32_t *ends; /* of each leaf's run */
    size_t leaves;  /* a power of two */
    VECTOR(uint32_t) free_leaves;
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

static inline struct entrant entrant_of(const struct event *events, uint32_t at, uint32_t leaf)
{
    return (struct entrant){events[at].time_ns, (uint64_t)at << 32 | leaf};
}

static bool wins_tie(const struct event *events, uint64_t who, uint64_t other)
{
    int64_t rank = rank_at_one_instant(&events[who >> 32]),
            other_rank = rank_at_one_instant(&events[other >> 32]);
    return rank != other_rank ? rank < other_rank : who < other;
}

/* Change a leaf, and give the new winner. Who wins cannot be predicted, so no branch asks that. */
static inline struct entrant replay(const struct tournament *tournament, const struct event *events,
                                    uint32_t leaf, struct entrant best)
{
    struct entrant *nodes = tournament->nodes;
    for (size_t node = tournament->leaves + leaf;; node /= 2) {
        nodes[node].time_ns = best.time_ns;
        nodes[node].who = best.who;
        if (node == 1)
            return best;
        struct entrant rival = nodes[node ^ 1];
        uint64_t if_beaten = -(uint64_t)(rival.time_ns < best.time_ns);
        if (__builtin_expect(rival.time_ns == best.time_ns, 0) && best.time_ns != INT64_MAX)
            if_beaten = -(uint64_t)wins_tie(events, rival.who, best.who);
        best.who ^= (best.who ^ rival.who) & if_beaten;
        best.time_ns = MIN(best.time_ns, rival.time_ns);
    }
}

static void double_leaves(struct tournament *tournament, const struct event *events)
{
    struct entrant *old_nodes = tournament->nodes;
    size_t old_leaves = tournament->leaves, leaves = tournament->leaves = MAX(2 * old_leaves, 1);
    tournament->ends = xreallocarray(tournament->ends, leaves, sizeof *tournament->ends);
    tournament->nodes = xreallocarray(NULL, 2 * leaves, sizeof *tournament->nodes);
    for (size_t node = 0; node < 2 * leaves; node++)
        tournament->nodes[node] = (struct entrant){.time_ns = INT64_MAX};
    for (uint32_t leaf = 0; leaf < leaves; leaf++) {
        if (leaf < old_leaves)
            replay(tournament, events, leaf, old_nodes[old_leaves + leaf]);
        else
            *vector_push(&tournament->free_leaves) = leaf;
    }
    free(old_nodes);
}

/* Gives the new winner. */
static struct entrant enter(struct tournament *tournament, const struct event *events,
                            const struct run *run)
{
    if (tournament->free_leaves.count == 0)
        double_leaves(tournament, events);
    uint32_t leaf = tournament->free_leaves.items[--tournament->free_leaves.count];
    tournament->ends[leaf] = run->end;
    return replay(tournament, events, leaf, entrant_of(events, run->at, leaf));
}

/* Put what is left of its runs in place of the first `begun`. */
static void end_tournament(struct sorter *sorter, struct tournament *tournament, size_t begun)
{
    struct run *runs = sorter->runs.items;
    size_t kept = 0;
    for (size_t leaf = 0; leaf < tournament->leaves; leaf++) {
        struct entrant next = tournament->nodes[tournament->leaves + leaf];
        if (next.time_ns != INT64_MAX)
            runs[kept++] =
                (struct run){next.time_ns, (uint32_t)(next.who >> 32), tournament->ends[leaf]};
    }
    while (begun < sorter->runs.count)
        runs[kept++] = runs[begun++];
    sorter->runs.count = kept;
    free(tournament->nodes);
    free(tournament->ends);
    free(tournament->free_leaves.items);
}

static void fail_on_file(struct sorter *sorter)
{
    fail_system(&sorter->error,
                "cannot sort the trace in a temporary file: %s; point TMPDIR at a folder with "
                "about as much free space as the trace takes",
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

/* What takes the place of a run that has ended: more of it from disk, or nothing. */
static struct entrant successor(struct sorter *sorter, struct tournament *tournament, uint32_t leaf,
                                bool from_disk)
{
    struct run run;
    if (from_disk && refill(sorter, (tournament->ends[leaf] - 1) / SPILL_READ_EVENTS, &run)) {
        tournament->ends[leaf] = run.end;
        return entrant_of(sorter->events, run.at, leaf);
    }
    *vector_push(&tournament->free_leaves) = leaf;
    return (struct entrant){.time_ns = INT64_MAX};
}

/* Release the earliest `wanted` events. */
static void merge(struct sorter *sorter, size_t wanted, bool from_disk)
{
    vector_sort(&sorter->runs, by_time);
    const struct event *events = sorter->events;
    const struct run *runs = sorter->runs.items;
    struct tournament tournament = {0};
    struct entrant winner = {.time_ns = INT64_MAX};
    size_t begun = 0, total = sorter->runs.count;
    for (; wanted > 0; wanted--) {
        while (begun < total && runs[begun].time_ns <= winner.time_ns)
            winner = enter(&tournament, events, &runs[begun++]);
        if (winner.time_ns == INT64_MAX)
            break;
        uint32_t at = (uint32_t)(winner.who >> 32), leaf = (uint32_t)winner.who,
                 end = tournament.ends[leaf];
        /* The runs are too many and too short for the hardware prefetcher. */
        __builtin_prefetch(&events[MIN(at + FETCHED_AHEAD, end)]);
        sorter->released_until_ns = winner.time_ns;
        sorter->batch[sorter->batch_count++] = events[at];
        winner = replay(&tournament, events, leaf,
                        at + 1 < end ? entrant_of(events, at + 1, leaf)
                                     : successor(sorter, &tournament, leaf, from_disk));
        if (sorter->batch_count == BATCH_EVENTS)
            flush_batch(sorter);
    }
    flush_batch(sorter);
    end_tournament(sorter, &tournament, begun);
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
