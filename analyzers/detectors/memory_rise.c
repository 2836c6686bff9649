#include "analyzers/detectors/memory_rise.h"

#include "analyzers/detectors/breakdown.h"
#include "analyzers/stats/stats.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

/* Allocators move the level by this much on their own. */
#define NOISE_BYTES ((int64_t)(2 * MIB))
#define SHORTEST_PLATEAU_NS (20 * NS_PER_MS)

enum { LEAK_PARTS = 4 };

struct stretches {
    const struct memory_stretch *items;
    size_t first, end;
};

struct rise {
    int64_t bytes, from_bytes;
    size_t at;
};

static struct rise largest_rise(struct stretches range)
{
    struct rise best = {.at = range.first};
    int64_t lowest = INT64_MAX;
    for (size_t i = range.first; i < range.end; i++) {
        const struct memory_stretch *stretch = &range.items[i];
        if (stretch->last_bytes == MEMORY_UNKNOWN)
            continue;
        int64_t bytes =
            MAX(stretch->rise_bytes, lowest == INT64_MAX ? 0 : stretch->high_bytes - lowest);
        if (bytes > best.bytes)
            best = (struct rise){bytes, stretch->high_bytes - bytes, i};
        lowest = MIN(lowest, stretch->low_bytes);
    }
    return best;
}

/* The level may stay high after the allocation that raised it, so look back for where it rose. */
static size_t steepest_up_to(struct stretches range, struct rise rise)
{
    size_t steepest = rise.at;
    if (range.items[rise.at].rise_bytes >= rise.bytes / 2)
        return rise.at;
    for (size_t i = rise.at; i-- > range.first && range.items[i + 1].low_bytes > rise.from_bytes;) {
        if (range.items[i].rise_bytes > range.items[steepest].rise_bytes)
            steepest = i;
    }
    return steepest;
}

static int64_t floor_of(struct stretches range, size_t part)
{
    size_t length = range.end - range.first;
    int64_t lowest = INT64_MAX;
    for (size_t i = range.first + part * length / (LEAK_PARTS + 1);
         i < range.first + (part + 1) * length / (LEAK_PARTS + 1); i++)
        lowest = MIN(lowest, range.items[i].last_bytes);
    return lowest;
}

/* Growth of the floor in every part of the run, by at least a third of an even share. Else 0. */
static double steady_growth(struct stretches range)
{
    if (range.end - range.first <= LEAK_PARTS || floor_of(range, 0) == MEMORY_UNKNOWN)
        return 0;
    int64_t total = floor_of(range, LEAK_PARTS) - floor_of(range, 0);
    for (size_t part = 1; part <= LEAK_PARTS; part++) {
        if (floor_of(range, part) - floor_of(range, part - 1) < total / LEAK_PARTS / 3)
            return 0;
    }
    return total > NOISE_BYTES / 2 ? (double)total * (LEAK_PARTS + 1) / LEAK_PARTS : 0;
}

static void locate(const struct trace_summary *trace, size_t inference,
                   struct allocation_finding *finding)
{
    finding->inference = inference + 1;
    uint32_t position = trace->memory.by_inference.items[inference].op_index;
    if (position < trace->operators.all.count &&
        trace->operators.all.items[position].role != ROLE_PARTITION) {
        const struct operator_time *part = &trace->operators.all.items[position];
        set_text(&finding->operator_name, part->name);
        set_text(&finding->operator_label, part->label);
        if (part->role == ROLE_OPERATOR)
            finding->node = optional_node(part->node);
    }
    for (size_t i = 0; i < trace->inferences.count; i++) {
        if (trace->inferences.items[i].number == inference)
            finding->inference_ns = optional_of((double)trace->inferences.items[i].duration_ns);
    }
}

static double usual_rise_bytes(struct stretches range)
{
    series rises = {0};
    for (size_t i = range.first; i < range.end; i++)
        *vector_push(&rises) = (double)MAX(range.items[i].rise_bytes, 0);
    double usual = stats_median(rises.items, rises.count);
    free(rises.items);
    return usual;
}

static void observe_inferences(const struct trace_summary *trace,
                               struct allocation_finding *finding)
{
    struct stretches range = {trace->memory.by_inference.items,
                              trace->inferences.items[trace->warmup].number,
                              trace->memory.by_inference.count};
    struct rise rise = largest_rise(range);
    finding->spike_bytes = (double)rise.bytes;
    finding->usual_rise_bytes = optional_of(round(usual_rise_bytes(range)));
    finding->warmup_inferences = optional_of((double)trace->warmup);
    if (rise.bytes == 0)
        return;
    finding->from_bytes = optional_of((double)rise.from_bytes);
    /* Teardown may follow the last inference so closely that it falls in the same stretch. */
    range.end -= range.end - range.first > 1;
    double growth = steady_growth(range);
    if (growth > (double)rise.bytes / 2) {
        finding->kind = RISE_LEAK;
        finding->growth_per_inference_bytes =
            optional_of(round(growth / (double)(range.end - range.first)));
        return;
    }
    int64_t lowest_after = range.items[rise.at].last_bytes;
    if (rise.at == range.end)
        lowest_after = MAX(lowest_after, range.items[rise.at - 1].last_bytes);
    for (size_t i = rise.at + 1; i < range.end; i++)
        lowest_after = MIN(lowest_after, range.items[i].low_bytes);
    finding->kind = lowest_after > rise.from_bytes + rise.bytes / 2 ? RISE_STEP : RISE_SPIKE;
    locate(trace, steepest_up_to(range, rise), finding);
}

/* Start-up is over once memory has held still for a while, or has been given back. */
static size_t end_of_start_up(struct stretches range)
{
    int64_t life_ns = range.items[range.end - 1].start_ns - range.items[0].start_ns;
    for (size_t i = 0, still_since = 0; i < range.end; i++) {
        const struct memory_stretch *stretch = &range.items[i];
        if (stretch->high_bytes - stretch->last_bytes > NOISE_BYTES)
            return i + 1;
        if (stretch->high_bytes - range.items[still_since].last_bytes > NOISE_BYTES)
            still_since = i;
        if (stretch->start_ns - range.items[still_since].start_ns >=
            MAX(life_ns / 20, SHORTEST_PLATEAU_NS))
            return i;
    }
    return range.end;
}

/* The least level from each stretch on. Free it. */
static int64_t *floors_from(struct stretches range)
{
    int64_t *floors = xcalloc(range.end + 1, sizeof *floors), lowest = INT64_MAX;
    for (size_t i = range.end; i-- > range.first;) {
        floors[i] = MIN(lowest, range.items[i].last_bytes);
        lowest = MIN(lowest, range.items[i].low_bytes);
    }
    return floors;
}

/*
 * The highest excursion from the floor that comes back to where it began. One that leaves a good
 * part of itself behind is loading, such as a file that is read, parsed and then freed.
 */
static struct rise largest_passing_rise(struct stretches range)
{
    enum { KEPT_PART_OF_LOADING = 8 };
    int64_t *floors = floors_from(range);
    struct rise best = {0};
    for (size_t start = range.first, top = start, i = start; i < range.end; i++) {
        top = range.items[i].high_bytes > range.items[top].high_bytes ? i : top;
        if (range.items[i].last_bytes - floors[i] > NOISE_BYTES / 2)
            continue;
        int64_t before = range.items[start].low_bytes, floor_bytes = MAX(before, floors[i]),
                bytes = range.items[top].high_bytes - floor_bytes;
        if (bytes > best.bytes &&
            floors[i] - before <= MAX(NOISE_BYTES, bytes / KEPT_PART_OF_LOADING))
            best = (struct rise){bytes, floor_bytes, top};
        start = top = i + 1;
    }
    free(floors);
    return best;
}

/* Where the program begins to give back what it held for a long while, never to take it again. */
static size_t start_of_teardown(struct stretches range)
{
    enum { PARTS_OF_LIFE = 5 };
    size_t part = MAX(range.end / PARTS_OF_LIFE, 1), end = range.end;
    int64_t highest_after = 0;
    for (size_t i = range.end; i-- > MAX(range.end - part, part);) {
        int64_t held = INT64_MAX;
        for (size_t earlier = i - part; earlier < i; earlier++)
            held = MIN(held, range.items[earlier].last_bytes);
        highest_after = MAX(highest_after, range.items[i].last_bytes);
        end = held - highest_after > NOISE_BYTES ? i : end;
    }
    return end;
}

/*
 * With no inferences to count, a lasting rise may be a late part of loading. So only memory that is
 * given back while the program goes on counts, and growth that never stops.
 */
static void observe_whole_launch(const struct trace_summary *trace,
                                 struct allocation_finding *finding)
{
    struct stretches range = {trace->memory.by_time.items, 0, trace->memory.by_time.count};
    for (; range.end > 1 && range.items->last_bytes == MEMORY_UNKNOWN; range.end--)
        range.items++;
    int64_t start_ns = range.items[0].start_ns, end_ns = range.items[range.end - 1].start_ns;
    size_t settled = end_of_start_up(range);
    size_t teardown = start_of_teardown(range);
    while (range.end > 0 && end_ns - range.items[range.end - 1].start_ns <
                                MAX((end_ns - start_ns) / 20, SHORTEST_PLATEAU_NS))
        range.end--;
    range.end = MIN(range.end, teardown);

    struct rise best = largest_passing_rise((struct stretches){range.items, settled, range.end});
    double growth = end_ns - start_ns > 10 * SHORTEST_PLATEAU_NS
                        ? steady_growth((struct stretches){range.items, range.end / 8, range.end})
                        : 0;
    finding->spike_bytes = round(fmax((double)best.bytes, growth));
    finding->whole_launch = true;
    if (growth > (double)best.bytes) {
        finding->kind = RISE_LEAK;
    } else if (best.bytes > 0) {
        finding->kind = RISE_SPIKE;
        finding->from_bytes = optional_of((double)best.from_bytes);
        finding->inference = 1;
        finding->after_ns = optional_of((double)(range.items[best.at].start_ns - start_ns));
    }
}

void memory_rise_find(const struct trace_summary *trace, struct allocation_finding *finding)
{
    finding->has_memory_events = true;
    if (trace->inferences.count == 1)
        observe_whole_launch(trace, finding);
    else
        observe_inferences(trace, finding);
}
