/* Clock snapshots, and the conversion of every clock to boot time. */
#include "analyzers/traces/perfetto/state.h"

enum { MOST_EARLIER_CLOCKS = 1 << 16 };

struct clock *perfetto_find_clock(const clock_list *clocks, uint32_t id)
{
    for (size_t i = 0; i < clocks->count; i++) {
        if (clocks->items[i].id == id)
            return &clocks->items[i];
    }
    return NULL;
}

static void store_clock(clock_list *clocks, struct clock clock)
{
    struct clock *known = perfetto_find_clock(clocks, clock.id);
    /*
     * A snapshot that relates a clock to boot time is kept over a newer one that relates it to
     * another clock.
     */
    if (known && (clock.anchored || !known->anchored || clock.id >= FIRST_SEQUENCE_CLOCK))
        *known = clock;
    else if (!known && clocks->count < MOST_CLOCKS)
        *vector_push(clocks) = clock;
}

static bool belongs_to_sequence(uint32_t id)
{
    return id >= FIRST_SEQUENCE_CLOCK && id < FIRST_CUSTOM_GLOBAL_CLOCK;
}

static int64_t unit_of(const Pf__ClockSnapshot__Clock *reading)
{
    return reading->unit_multiplier_ns ? (int64_t)reading->unit_multiplier_ns : 1;
}

static int64_t reading_ns(const Pf__ClockSnapshot__Clock *reading)
{
    return wrapping_product((int64_t)reading->timestamp, unit_of(reading));
}

/* Boot time if it is there, and else the built-in clock most likely to be tied to it elsewhere. */
static const Pf__ClockSnapshot__Clock *choose_reference(const Pf__ClockSnapshot *snapshot)
{
    const Pf__ClockSnapshot__Clock *best = NULL;
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__ClockSnapshot__Clock *reading = snapshot->clocks[i];
        if (reading->clock_id == CLOCK_ID_BOOTTIME)
            return reading;
        if (reading->clock_id == CLOCK_ID_MONOTONIC ||
            (!best && !belongs_to_sequence(reading->clock_id)))
            best = reading;
    }
    return best;
}

/* The service writes its snapshots ahead of the data, and a suspend lies between two of them. */
static void store_global_clock(struct perfetto *perfetto, struct clock clock)
{
    const struct clock *known = perfetto_find_clock(&perfetto->clocks, clock.id);
    if (known && known->anchored && clock.anchored && !clock.incremental) {
        clock_list *earlier = &perfetto->earlier_clocks[known - perfetto->clocks.items];
        /* One from another writer's buffer may come late. */
        size_t position = earlier->count;
        const struct clock older = clock.last_ns < known->last_ns ? clock : *known;
        clock = clock.last_ns < known->last_ns ? *known : clock;
        if (perfetto->earlier_count++ < MOST_EARLIER_CLOCKS) {
            vector_push(earlier);
            for (; position > 0 && earlier->items[position - 1].last_ns > older.last_ns; position--)
                earlier->items[position] = earlier->items[position - 1];
            earlier->items[position] = older;
        }
    }
    store_clock(&perfetto->clocks, clock);
}

void perfetto_take_snapshot(struct perfetto *perfetto, struct sequence *sequence,
                            const Pf__ClockSnapshot *snapshot)
{
    const Pf__ClockSnapshot__Clock *reference = choose_reference(snapshot);
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__ClockSnapshot__Clock *reading = snapshot->clocks[i];
        struct clock clock = {.id = reading->clock_id,
                              .incremental = reading->is_incremental,
                              .unit_ns = unit_of(reading),
                              .last_ns = reading_ns(reading)};
        if (reference) {
            clock.anchored = reference->clock_id == CLOCK_ID_BOOTTIME;
            clock.peer = reading == reference ? 0 : reference->clock_id;
            clock.offset_ns = wrapping_difference(reading_ns(reference), clock.last_ns);
        }
        if (belongs_to_sequence(clock.id)) {
            store_clock(&sequence->clocks, clock);
            continue;
        }
        store_global_clock(perfetto, clock);
        const struct clock *first = perfetto_find_clock(&perfetto->definitions->clocks, clock.id);
        if (!clock.anchored || first)
            continue;
        store_clock(&perfetto->definitions->clocks, clock);
        perfetto->reading->wants_second_pass |= perfetto->guessed_a_clock;
    }
}

static struct clock *global_clock(struct perfetto *perfetto, uint32_t id)
{
    struct clock *latest = perfetto_find_clock(&perfetto->clocks, id);
    struct clock *first =
        latest && latest->anchored ? NULL : perfetto_find_clock(&perfetto->definitions->clocks, id);
    return first ? first : latest;
}

/* By the last snapshot before that reading, or else by the first of all. */
static int64_t offset_at(const struct perfetto *perfetto, const struct clock *clock,
                         int64_t reading_ns)
{
    if (reading_ns >= clock->last_ns || clock != perfetto_find_clock(&perfetto->clocks, clock->id))
        return clock->offset_ns;
    const clock_list *earlier = &perfetto->earlier_clocks[clock - perfetto->clocks.items];
    size_t low = 0, high = earlier->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(earlier->items[middle].last_ns <= reading_ns ? &low : &high) = middle;
    }
    return earlier->count > 0 ? earlier->items[low].offset_ns : clock->offset_ns;
}

int64_t perfetto_trace_time(struct perfetto *perfetto, struct sequence *sequence, uint32_t clock_id,
                            uint64_t reading)
{
    if (clock_id == CLOCK_ID_BOOTTIME)
        return (int64_t)reading;
    struct clock *clock = belongs_to_sequence(clock_id)
                              ? perfetto_find_clock(&sequence->clocks, clock_id)
                              : global_clock(perfetto, clock_id);
    int64_t time_ns = clock ? wrapping_product((int64_t)reading, clock->unit_ns) : (int64_t)reading;
    if (clock && clock->incremental)
        time_ns = clock->last_ns = wrapping_sum(clock->last_ns, time_ns);

    enum { MOST_HOPS = 3 };
    for (int hop = 0; clock && hop < MOST_HOPS; hop++) {
        accumulate(&time_ns, offset_at(perfetto, clock, time_ns));
        if (clock->anchored)
            return time_ns;
        clock_id = clock->peer ? clock->peer : clock_id;
        clock = clock->peer ? global_clock(perfetto, clock->peer) : NULL;
    }
    /* With no tie to boot time, as in a trace that has only one clock, this one stands for it. */
    perfetto->guessed_a_clock = true;
    perfetto->definitions->stand_in_clock = belongs_to_sequence(clock_id) ? 0 : clock_id;
    return time_ns;
}
