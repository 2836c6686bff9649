#include "analyzers/timeline/footprint.h"

#include "analyzers/timeline/threads.h"
#include "base/clock.h"

#include <stdlib.h>

/* A level seen this soon after an inference is still that inference's doing. */
#define AFTERMATH_NS (10 * NS_PER_MS)
#define FIRST_BUCKET_NS (100 * NS_PER_US)
#define LARGEST_BYTES (INT64_C(1) << 44)

enum { MOST_ADDRESS_SPACES = 1 << 18 };

static bool has_seen(const struct process_memory_state *memory, enum memory_kind kind)
{
    return memory->seen >> kind & 1;
}

/* Mapped files are left out where possible: a model's weights being paged in is no allocation. */
static int64_t level_of(const struct process_memory_state *memory)
{
    if (has_seen(memory, MEMORY_ANONYMOUS))
        return memory->bytes[MEMORY_ANONYMOUS] + memory->bytes[MEMORY_SHARED];
    return memory->bytes[has_seen(memory, MEMORY_RESIDENT) ? MEMORY_RESIDENT : MEMORY_HEAP];
}

static struct memory_stretch stretch_from(const struct footprint *footprint, int64_t start_ns)
{
    int64_t level = footprint->seen ? footprint->level_bytes : MEMORY_UNKNOWN;
    return (struct memory_stretch){start_ns, level, level, level, 0, NO_INDEX};
}

static void stretch_observe(struct memory_stretch *stretch, int64_t level_bytes)
{
    if (stretch->last_bytes == MEMORY_UNKNOWN)
        stretch->low_bytes = level_bytes;
    stretch->low_bytes = MIN(stretch->low_bytes, level_bytes);
    stretch->high_bytes = MAX(stretch->high_bytes, level_bytes);
    stretch->rise_bytes = MAX(stretch->rise_bytes, level_bytes - stretch->low_bytes);
    stretch->last_bytes = level_bytes;
}

static void stretch_append(struct memory_stretch *stretch, const struct memory_stretch *later)
{
    if (later->last_bytes == MEMORY_UNKNOWN)
        return;
    if (stretch->last_bytes == MEMORY_UNKNOWN)
        stretch->low_bytes = later->low_bytes;
    stretch->rise_bytes =
        MAX(MAX(stretch->rise_bytes, later->rise_bytes), later->high_bytes - stretch->low_bytes);
    stretch->low_bytes = MIN(stretch->low_bytes, later->low_bytes);
    stretch->high_bytes = MAX(stretch->high_bytes, later->high_bytes);
    stretch->last_bytes = later->last_bytes;
}

/* When the buckets run out, neighbours merge and each covers twice the time. */
static struct memory_stretch *bucket_at(struct footprint *footprint, int64_t now_ns)
{
    memory_stretch_list *buckets = &footprint->by_time;
    int64_t start_ns = buckets->items[0].start_ns;
    while ((now_ns - start_ns) / footprint->bucket_ns >= TIME_BUCKETS) {
        for (size_t i = 0; i < buckets->count; i++) {
            if (i % 2 == 0)
                buckets->items[i / 2] = buckets->items[i];
            else
                stretch_append(&buckets->items[i / 2], &buckets->items[i]);
        }
        buckets->count = (buckets->count + 1) / 2;
        footprint->bucket_ns *= 2;
    }
    while ((int64_t)buckets->count <= (now_ns - start_ns) / footprint->bucket_ns) {
        int64_t bucket_start_ns = start_ns + (int64_t)buckets->count * footprint->bucket_ns;
        *vector_push(buckets) = stretch_from(footprint, bucket_start_ns);
    }
    return &buckets->items[buckets->count - 1];
}

void footprint_reach(struct timeline *timeline, int64_t now_ns)
{
    if (timeline->footprint.by_time.count > 0)
        bucket_at(&timeline->footprint, now_ns);
}

static void blame_operator(struct timeline *timeline, struct memory_stretch *stretch,
                           int64_t step_bytes)
{
    struct footprint *footprint = &timeline->footprint;
    const struct open_slice *current = &timeline->current_operator;
    if (step_bytes <= 0 || current->op_index == NO_INDEX || current->end_ns < timeline->last_ns)
        return;
    if (footprint->rising_operator != current->op_index)
        footprint->rising_bytes = 0;
    footprint->rising_operator = current->op_index;
    accumulate(&footprint->rising_bytes, step_bytes);
    if (footprint->rising_bytes > footprint->best_rising_bytes) {
        footprint->best_rising_bytes = footprint->rising_bytes;
        stretch->op_index = current->op_index;
    }
}

static void observe(struct timeline *timeline, int64_t level_bytes, bool is_past_peak)
{
    struct footprint *footprint = &timeline->footprint;
    if (footprint->by_inference.count > 0) {
        struct memory_stretch *latest =
            &footprint->by_inference.items[footprint->by_inference.count - 1];
        bool in_aftermath =
            timeline->inside.going || timeline->last_ns - footprint->last_end_ns <= AFTERMATH_NS;
        /*
         * Memory between inferences counts only once another inference follows, since after the
         * last comes teardown.
         */
        stretch_observe(in_aftermath || is_past_peak ? latest : &footprint->after_last,
                        level_bytes);
        stretch_observe(bucket_at(footprint, timeline->last_ns), level_bytes);
        if (timeline->inside.going && !is_past_peak && footprint->seen)
            blame_operator(timeline, latest, level_bytes - footprint->level_bytes);
    }
    if (!is_past_peak) {
        if (level_bytes != footprint->level_bytes)
            clips_add(&timeline->clips, (struct mark){.kind = MARK_MEMORY,
                                                      .start_ns = timeline->last_ns,
                                                      .value = level_bytes});
        footprint->level_bytes = level_bytes;
        footprint->seen = true;
    }
}

/*
 * The kernel's high-water mark counts only if it is above every level seen since its last reading.
 */
static void note_peak(struct timeline *timeline, const struct thread *process, int64_t peak_bytes)
{
    struct process_memory_state *memory = process->memory;
    if (has_seen(memory, MEMORY_ANONYMOUS))
        peak_bytes -= memory->bytes[MEMORY_FILE];
    if (process->in_workload && timeline->footprint.seen &&
        peak_bytes > memory->high_since_peak_bytes) {
        observe(timeline, timeline->footprint.level_bytes - memory->level_bytes + peak_bytes, true);
    }
    memory->high_since_peak_bytes = memory->level_bytes;
}

static uint32_t process_position(struct timeline *timeline, const struct event *event)
{
    if (event->kind == EVENT_MEMORY)
        return threads_position(timeline, event->subject);
    struct map *spaces = &timeline->footprint.address_spaces;
    uint32_t thread = event->subject == SUBJECT_IMPLIED
                          ? map_get(spaces, event->other)
                          : threads_position(timeline, event->subject);
    if (thread == NO_INDEX)
        return NO_INDEX;
    if (event->other &&
        (spaces->count < MOST_ADDRESS_SPACES || map_get(spaces, event->other) != MAP_MISSING))
        map_put(spaces, event->other, thread);
    return threads_position(timeline, process_of(&timeline->threads.items[thread]));
}

/* A counter's first reading is not a rise, since it need not have been zero before. */
static void shift_history(struct footprint *footprint, int64_t bytes)
{
    memory_stretch_list *lists[] = {&footprint->by_inference, &footprint->by_time};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            struct memory_stretch *stretch = &lists[i]->items[j];
            if (stretch->last_bytes == MEMORY_UNKNOWN)
                continue;
            stretch->low_bytes += bytes;
            stretch->high_bytes += bytes;
            stretch->last_bytes += bytes;
        }
    }
    footprint->level_bytes += bytes;
}

void footprint_memory(struct timeline *timeline, const struct event *event)
{
    uint32_t position = event->value >= 0 && event->value < LARGEST_BYTES
                            ? process_position(timeline, event)
                            : NO_INDEX;
    if (position == NO_INDEX)
        return;
    struct thread *process = &timeline->threads.items[position];
    if (!process->memory)
        process->memory = xcalloc(1, sizeof *process->memory);
    struct process_memory_state *memory = process->memory;
    enum memory_kind kind = event->detail;
    bool is_first = !has_seen(memory, kind);
    if (kind == MEMORY_RECENT_PEAK ||
        (kind == MEMORY_LIFETIME_PEAK && !is_first && event->value > memory->bytes[kind]))
        note_peak(timeline, process, event->value);
    memory->bytes[kind] = event->value;
    memory->seen |= 1U << kind;
    memory->peak_anonymous_bytes =
        MAX(memory->peak_anonymous_bytes, memory->bytes[MEMORY_ANONYMOUS]);
    memory->peak_heap_bytes = MAX(memory->peak_heap_bytes, memory->bytes[MEMORY_HEAP]);
    if (!has_seen(memory, MEMORY_ANONYMOUS) && !has_seen(memory, MEMORY_RESIDENT) &&
        !has_seen(memory, MEMORY_HEAP))
        return;

    int64_t step_bytes = level_of(memory) - memory->level_bytes;
    memory->level_bytes += step_bytes;
    memory->high_since_peak_bytes = MAX(memory->high_since_peak_bytes, memory->level_bytes);
    if (!process->in_workload)
        return;
    /* A child that starts during the trace does begin at zero. */
    if (is_first && process->id == timeline->chosen_pid && timeline->footprint.seen)
        shift_history(&timeline->footprint, step_bytes);
    else
        observe(timeline, timeline->footprint.level_bytes + step_bytes, false);
}

void footprint_start_inference(struct timeline *timeline, int64_t now_ns)
{
    struct footprint *footprint = &timeline->footprint;
    memory_stretch_list *stretches = &footprint->by_inference;
    if (stretches->count == 0) {
        footprint->bucket_ns = FIRST_BUCKET_NS;
        *vector_push(&footprint->by_time) = stretch_from(footprint, now_ns);
    } else {
        stretch_append(&stretches->items[stretches->count - 1], &footprint->after_last);
    }
    if (stretches->count < MOST_INFERENCES)
        *vector_push(stretches) = stretch_from(footprint, now_ns);
    footprint->after_last =
        (struct memory_stretch){.high_bytes = MEMORY_UNKNOWN, .last_bytes = MEMORY_UNKNOWN};
    footprint->rising_bytes = footprint->best_rising_bytes = 0;
}

void footprint_release(struct footprint *footprint)
{
    map_release(&footprint->address_spaces);
    free(footprint->by_inference.items);
    free(footprint->by_time.items);
}
