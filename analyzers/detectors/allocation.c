/* Memory that rises after warm-up: for a moment, for good, or without end. */
#include "analyzers/detectors/detector.h"
#include "analyzers/stats/stats.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_LIMIT_BYTES (16.0 * MIB)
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

static void locate(const struct trace_summary *trace, size_t inference, json_t *finding)
{
    json_set_whole(finding, "inference", (double)inference + 1);
    uint32_t position = trace->memory.by_inference.items[inference].op_index;
    if (position < trace->operators.all.count &&
        trace->operators.all.items[position].role != ROLE_PARTITION) {
        const struct operator_time *part = &trace->operators.all.items[position];
        json_set_text(finding, "operator", part->name);
        if (part->role == ROLE_OPERATOR && part->node != NO_NODE)
            json_set_whole(finding, "node", part->node);
    }
    for (size_t i = 0; i < trace->inferences.count; i++) {
        if (trace->inferences.items[i].number == inference)
            json_set_whole(finding, "inference_ns", (double)trace->inferences.items[i].duration_ns);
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

static void observe_inferences(const struct trace_summary *trace, json_t *finding)
{
    struct stretches range = {trace->memory.by_inference.items,
                              trace->inferences.items[trace->warmup].number,
                              trace->memory.by_inference.count};
    struct rise rise = largest_rise(range);
    json_set_whole(finding, "spike_bytes", (double)rise.bytes);
    json_set_whole(finding, "usual_rise_bytes", usual_rise_bytes(range));
    json_set_whole(finding, "warmup_inferences", (double)trace->warmup);
    if (rise.bytes == 0)
        return;
    json_set_whole(finding, "from_bytes", (double)rise.from_bytes);
    /* Teardown may follow the last inference so closely that it falls in the same stretch. */
    range.end -= range.end - range.first > 1;
    double growth = steady_growth(range);
    if (growth > (double)rise.bytes / 2) {
        json_set_text(finding, "kind", "leak");
        json_set_whole(finding, "growth_per_inference_bytes",
                       growth / (double)(range.end - range.first));
        return;
    }
    int64_t lowest_after = range.items[rise.at].last_bytes;
    if (rise.at == range.end)
        lowest_after = MAX(lowest_after, range.items[rise.at - 1].last_bytes);
    for (size_t i = rise.at + 1; i < range.end; i++)
        lowest_after = MIN(lowest_after, range.items[i].low_bytes);
    json_set_text(finding, "kind",
                  lowest_after > rise.from_bytes + rise.bytes / 2 ? "step" : "spike");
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

/*
 * With no inferences to count, a lasting rise may be a late part of loading. So only memory that is
 * given back while the program goes on counts, and growth that never stops.
 */
static void observe_whole_launch(const struct trace_summary *trace, json_t *finding)
{
    struct stretches range = {trace->memory.by_time.items, 0, trace->memory.by_time.count};
    for (; range.end > 1 && range.items->last_bytes == MEMORY_UNKNOWN; range.end--)
        range.items++;
    int64_t start_ns = range.items[0].start_ns, end_ns = range.items[range.end - 1].start_ns;
    size_t settled = end_of_start_up(range);
    while (range.end > 0 && end_ns - range.items[range.end - 1].start_ns <
                                MAX((end_ns - start_ns) / 20, SHORTEST_PLATEAU_NS))
        range.end--;

    struct rise best = {0};
    int64_t lowest_before = INT64_MAX;
    for (size_t i = settled; i < range.end; i++) {
        int64_t lowest_after = range.items[i].last_bytes;
        for (size_t later = i + 1; later < range.end; later++)
            lowest_after = MIN(lowest_after, range.items[later].low_bytes);
        lowest_before = MIN(lowest_before, range.items[i].low_bytes);
        int64_t floor_bytes = MAX(lowest_before, lowest_after);
        if (range.items[i].high_bytes - floor_bytes > best.bytes)
            best = (struct rise){range.items[i].high_bytes - floor_bytes, floor_bytes, i};
    }
    double growth = end_ns - start_ns > 10 * SHORTEST_PLATEAU_NS
                        ? steady_growth((struct stretches){range.items, range.end / 8, range.end})
                        : 0;
    json_set_whole(finding, "spike_bytes", fmax((double)best.bytes, growth));
    json_set_flag(finding, "whole_launch", true);
    if (growth > (double)best.bytes) {
        json_set_text(finding, "kind", "leak");
    } else if (best.bytes > 0) {
        json_set_text(finding, "kind", "spike");
        json_set_whole(finding, "from_bytes", (double)best.from_bytes);
        json_set_whole(finding, "inference", 1);
        json_set_whole(finding, "after_ns", (double)(range.items[best.at].start_ns - start_ns));
    }
}

static json_t *observe(const struct evidence *evidence, json_t *facts)
{
    (void)facts;
    const struct trace_summary *trace = evidence->trace;
    if (!trace || trace->inferences.count == 0 ||
        (!trace->memory.present && trace->memory.replans == 0))
        return NULL;
    json_t *finding = json_object();
    if (trace->memory.present && trace->inferences.count == 1)
        observe_whole_launch(trace, finding);
    else if (trace->memory.present)
        observe_inferences(trace, finding);
    if (trace->memory.replans > 0) {
        json_set_whole(finding, "allocate_tensors_calls", trace->memory.replans);
        json_set_whole(finding, "allocate_tensors_ns", trace->memory.replan_ns);
    }
    return finding;
}

static void explain_rise(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence;
    if (json_text_is(finding, "kind", "leak")) {
        if (json_has(finding, "growth_per_inference_bytes"))
            judgement_because(judgement, "it looks like a leak: about %s more after each inference",
                              format_size(json_number(finding, "growth_per_inference_bytes")).text);
        else
            judgement_because(judgement,
                              "it looks like a leak: it grows for as long as the program runs");
        buffer_add_text(&judgement->next, "find what each inference keeps, with a heap profiler");
        return;
    }
    struct buffer place = {0};
    if (json_has(finding, "after_ns"))
        buffer_printf(&place, "%s into the launch",
                      format_duration(json_number(finding, "after_ns")).text);
    else
        buffer_printf(&place, "in inference %.0f", json_number(finding, "inference"));
    if (json_has(finding, "operator"))
        buffer_printf(&place, ", in %s", json_text(finding, "operator"));
    if (json_has(finding, "node"))
        buffer_printf(&place, " (node %.0f)", json_number(finding, "node"));
    judgement_because(judgement, "it rose %s, and %s", place.data,
                      json_text_is(finding, "kind", "step") ? "stayed there" : "came back");
    if (json_has(finding, "inference_ns"))
        judgement_because(
            judgement, "that inference took %s; the median is %s",
            format_duration(json_number(finding, "inference_ns")).text,
            format_duration(
                json_number(json_at(judgement->new_side, "metrics.latency_ns"), "median"))
                .text);
    buffer_printf(&judgement->next, "%s, or raise gates.allocation_spike.max_spike",
                  json_has(finding, "node") ? "give that operator's output a fixed shape"
                                            : "allocate once before the first inference");
    buffer_release(&place);
}

static void note_replanning(struct judgement *judgement)
{
    double calls = json_number(judgement->evidence, "allocate_tensors_calls");
    if (calls == 0)
        return;
    judgement_because(
        judgement, "AllocateTensors ran %.0f time%s after warm-up, taking %s", calls,
        plural_of(calls),
        format_duration(json_number(judgement->evidence, "allocate_tensors_ns")).text);
    if (judgement->status == STATUS_PASS)
        judgement->status = STATUS_WARN;
    if (judgement->next.length == 0)
        buffer_add_text(&judgement->next,
                        "stop resizing the inputs between inferences: pad them to one shape");
}

static void judge(struct judgement *judgement)
{
    double bytes = json_number(judgement->evidence, "spike_bytes");
    double limit = json_number_or(judgement->gate, "max_spike", DEFAULT_LIMIT_BYTES);
    bool has_limit = json_has(judgement->gate, "max_spike");
    if (json_has(judgement->evidence, "spike_bytes")) {
        if (bytes > 0)
            buffer_printf(&judgement->message, "memory rises by %s", format_size(bytes).text);
        else
            buffer_add_text(&judgement->message, "memory does not rise");
        buffer_printf(&judgement->message, " after %s (limit %s)",
                      json_flag(judgement->evidence, "whole_launch") ? "start-up" : "warm-up",
                      format_size(limit).text);
    } else {
        buffer_add_text(&judgement->message, "tensors are allocated again after warm-up; the trace "
                                             "has no memory events to say how much");
        judgement->status = has_limit ? STATUS_INCONCLUSIVE : STATUS_WARN;
    }
    if (bytes > limit) {
        judgement->status = has_limit ? STATUS_FAIL : STATUS_WARN;
        explain_rise(judgement);
    }
    note_replanning(judgement);
}

static const struct option options[] = {
    {.key = "max_spike",
     .type = OPTION_SIZE,
     .fallback = "warn above 16MiB",
     .help = "Fail when it rises by more than this, for a moment or for good."},
    {0},
};

const struct detector allocation_detector = {
    .name = "allocation_spike",
    .title = "Allocation",
    .short_title = "allocation",
    .help = "Memory that rises after warm-up.",
    .options = options,
    .needs = "memory events (rss_stat, process statistics or heapprofd) in a trace",
    .reads_trace = true,
    .trusts_partial_trace = true,
    .observe = observe,
    .judge = judge,
};
