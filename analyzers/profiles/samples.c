#include "analyzers/profiles/samples.h"

#include "analyzers/profiles/profile.h"
#include "analyzers/stats/stats.h"
#include "analyzers/timeline/usual_time.h"
#include "analyzers/traces/names.h"

#include <stdlib.h>

static void set_names(struct operator_time *part, struct span name, struct span label)
{
    name.length = MIN(name.length, LONGEST_PART_NAME);
    label.length = MIN(label.length, LONGEST_PART_NAME);
    struct buffer both = {0};
    buffer_printf(&both, "%.*s", SPAN_ARGS(name));
    size_t label_offset = both.length + 1;
    buffer_add_char(&both, '\0');
    buffer_printf(&both, "%.*s", SPAN_ARGS(label));
    free(part->name);
    part->name = buffer_detach(&both);
    part->label = label.length ? part->name + label_offset : NULL;
}

void part_rename(struct operator_time *part, const char *name)
{
    set_names(part, span_of(name), span_of(part->label ? part->label : ""));
}

void part_relabel(struct operator_time *part, const char *label)
{
    set_names(part, span_of(part->name), span_of(label));
}

uint32_t samples_part(struct samples *samples, enum slice_role role, int node, struct span name,
                      struct span label)
{
    enum { MIXER = 1000003 };
    struct trace_summary *trace = samples->trace;
    name.length = MIN(name.length, LONGEST_PART_NAME);
    label.length = MIN(label.length, LONGEST_PART_NAME);
    uint64_t key =
        (hash_bytes(name) * MIXER + hash_bytes(label)) * MIXER + map_pair_key(role, (uint32_t)node);
    uint32_t position = map_get(&samples->positions, key);
    if (position != MAP_MISSING)
        return position;
    if (trace->operators.all.count == MOST_OPERATORS) {
        trace->damage.passed_limits |= LIMIT_OPERATORS;
        return MAP_MISSING;
    }
    position = (uint32_t)trace->operators.all.count;
    map_put(&samples->positions, key, position);
    struct operator_time *part = vector_push(&trace->operators.all);
    *part = (struct operator_time){.role = role, .node = node < 0 ? NO_NODE : node};
    set_names(part, name, label);
    return position;
}

void samples_add(struct samples *samples, struct sample sample)
{
    if (samples->all.count == MOST_SAMPLES)
        samples->trace->damage.passed_limits |= LIMIT_SAMPLES;
    else if (sample.part != MAP_MISSING)
        *vector_push(&samples->all) = sample;
}

void samples_add_inference(struct samples *samples, int64_t start_ns, int64_t duration_ns)
{
    struct trace_summary *trace = samples->trace;
    *vector_push(&trace->inferences) = (struct inference){
        .start_ns = start_ns, .duration_ns = duration_ns, .number = trace->inference_count++};
}

static void find_warmup(struct trace_summary *trace, size_t least_warmup)
{
    series times = inference_durations(&trace->inferences, 0);
    if (times.count > 0) {
        trace->warmup =
            MAX(warmup_length(times.items, times.count), MIN(least_warmup, times.count - 1));
        trace->operators.inference_ns =
            stats_mean(times.items + trace->warmup, times.count - trace->warmup);
    }
    free(times.items);
}

static int by_part(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return a->part != b->part ? ORDER_OF(a->part, b->part) : ORDER_OF(a->inference, b->inference);
}

/* Warm-up counts, since a slow model's profile has little else. A part that skips some gets none.
 */
static void find_usual_times(struct samples *samples)
{
    struct trace_summary *trace = samples->trace;
    series times = {0};
    vector_sort(&samples->all, by_part);
    for (size_t i = 0; i < samples->all.count; i++) {
        const struct sample *sample = &samples->all.items[i];
        if (sample->inference < trace->inferences.count) {
            if (times.count == 0 || sample[-1].inference != sample->inference)
                *vector_push(&times) = 0;
            times.items[times.count - 1] += sample->time_ns;
        }
        if (i + 1 < samples->all.count && sample[1].part == sample->part)
            continue;
        if (times.count == trace->inferences.count)
            usual_time_set(&trace->operators.all.items[sample->part], times.items, times.count);
        times.count = 0;
    }
    free(times.items);
}

void samples_finish(struct samples *samples, size_t least_warmup)
{
    struct trace_summary *trace = samples->trace;
    find_warmup(trace, least_warmup);
    size_t count = trace->inferences.count;
    for (size_t i = 0; i < samples->all.count; i++) {
        const struct sample *sample = &samples->all.items[i];
        struct operator_time *part = &trace->operators.all.items[sample->part];
        if (sample->inference >= count)
            continue;
        part->with_warmup.time_ns += sample->time_ns;
        part->with_warmup.inner_ns += sample->inner_ns;
        if (sample->inference < trace->warmup)
            continue;
        part->time_ns += sample->time_ns;
        part->inner_ns += sample->inner_ns;
        part->calls++;
    }
    for (size_t i = 0; count > 0 && i < trace->operators.all.count; i++) {
        struct operator_time *part = &trace->operators.all.items[i];
        double steady = (double)(count - trace->warmup);
        part->with_warmup.time_ns /= (double)count;
        part->with_warmup.inner_ns /= (double)count;
        part->time_ns /= steady;
        part->inner_ns /= steady;
        part->calls /= steady;
    }
    find_usual_times(samples);
    trace->operators.present = count > 0 && trace->operators.all.count > 0;
    map_release(&samples->positions);
    free(samples->all.items);
}
