#include "analyzers/trim/selection.h"

#include "analyzers/detectors/detector.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

#define MARGIN_NS (10 * NS_PER_MS)
#define SHORTEST_GAP_SHARED_NS NS_PER_MS
/* Of a process that marks no inferences, this much is kept on either side of the moment. */
#define AROUND_A_MOMENT_NS NS_PER_S

/* Inferences that overlap one another can chain without end. */
enum { MOST_WIDENINGS = 8 };
enum { SLOWEST_FOR_LATENCY = 3, NEIGHBOURS = 4, SAMPLES_OF_A_LEAK = 12 };

struct chooser {
    const struct trace_summary *trace;
    const inference_list *inferences;
    struct selection *selection;
    const struct inference **ranked; /* those after warm-up, slowest first */
    size_t ranked_count;             /* at least one */
};

static struct stretch widened(const inference_list *inferences, struct stretch stretch)
{
    for (int round = 0; round < MOST_WIDENINGS; round++) {
        struct stretch before = stretch;
        for (size_t i = 0; i < inferences->count; i++) {
            const struct inference *inference = &inferences->items[i];
            if (inference->start_ns < before.end_ns && inference->end_ns > before.start_ns)
                stretch = (struct stretch){MIN(stretch.start_ns, inference->start_ns),
                                           MAX(stretch.end_ns, inference->end_ns)};
        }
        if (stretch.start_ns == before.start_ns && stretch.end_ns == before.end_ns)
            break;
    }
    return stretch;
}

/* What comes soon after an inference, such as a reading of memory, belongs to that one. */
static struct stretch with_margins(const inference_list *inferences, struct stretch stretch)
{
    int64_t before_ns = MARGIN_NS, after_ns = MARGIN_NS;
    for (size_t i = 0; i < inferences->count; i++) {
        const struct inference *other = &inferences->items[i];
        if (other->start_ns < stretch.start_ns) {
            int64_t gap_ns = stretch.start_ns - other->end_ns;
            before_ns = MIN(before_ns, gap_ns < SHORTEST_GAP_SHARED_NS ? 0 : gap_ns / 2);
        }
        if (other->end_ns > stretch.end_ns)
            after_ns = MIN(after_ns, MAX(other->start_ns - stretch.end_ns, 1) - 1);
    }
    return (struct stretch){stretch.start_ns - before_ns, stretch.end_ns + after_ns};
}

/* An inference, and so many of those that come before and after it. */
static void keep(struct chooser *chooser, const struct inference *inference, size_t before,
                 size_t after)
{
    const inference_list *all = chooser->inferences;
    size_t position = (size_t)(inference - all->items);
    struct stretch stretch = {
        MIN(inference->start_ns, all->items[position - MIN(before, position)].start_ns),
        MAX(inference->end_ns, all->items[MIN(position + after, all->count - 1)].end_ns)};
    *vector_push(&chooser->selection->stretches) = with_margins(all, widened(all, stretch));
}

static int slowest_first(const void *left, const void *right)
{
    const struct inference *a = *(const struct inference *const *)left,
                           *b = *(const struct inference *const *)right;
    return a->duration_ns != b->duration_ns ? ORDER_OF(b->duration_ns, a->duration_ns)
                                            : ORDER_OF(a, b);
}

static void keep_slowest(struct chooser *chooser, size_t count)
{
    if (count >= chooser->inferences->count) {
        for (size_t i = 0; i < chooser->inferences->count; i++)
            keep(chooser, &chooser->inferences->items[i], 0, 0);
        buffer_add_text(&chooser->selection->what, "every inference");
        return;
    }
    count = MIN(count, chooser->ranked_count);
    for (size_t i = 0; i < count; i++)
        keep(chooser, chooser->ranked[i], 0, 0);
    if (count == 1)
        buffer_add_text(&chooser->selection->what, "the slowest inference");
    else
        buffer_printf(&chooser->selection->what, "the %zu slowest inferences", count);
    if (chooser->trace->warmup > 0)
        buffer_add_text(&chooser->selection->what, " after warm-up");
}

static const struct inference *typical(const struct chooser *chooser)
{
    return chooser->ranked[chooser->ranked_count / 2];
}

static void keep_slowest_and_typical(struct chooser *chooser, size_t count)
{
    keep_slowest(chooser, count);
    if (chooser->ranked_count / 2 < count)
        return;
    keep(chooser, typical(chooser), 0, 0);
    buffer_add_text(&chooser->selection->what, ", and a typical one");
}

/* If that one was damaged, the next whole one. */
static const struct inference *numbered(const struct chooser *chooser, size_t number)
{
    size_t position = 0;
    while (position + 1 < chooser->inferences->count &&
           chooser->inferences->items[position].number < number)
        position++;
    return &chooser->inferences->items[position];
}

static size_t highest_of(const memory_stretch_list *levels)
{
    size_t highest = 0;
    for (size_t i = 1; i < levels->count; i++)
        highest = levels->items[i].high_bytes > levels->items[highest].high_bytes ? i : highest;
    return highest;
}

static void keep_peak(struct chooser *chooser)
{
    keep(chooser, numbered(chooser, highest_of(&chooser->trace->memory.by_inference)), 1, 1);
    buffer_add_text(&chooser->selection->what, "the inferences around the peak of memory");
}

static void keep_allocation(struct chooser *chooser)
{
    static const struct side_result no_side;
    struct finding finding = {0};
    allocation_detector.observe(&(struct evidence){.side = &no_side, .trace = chooser->trace},
                                &finding, NULL);
    const struct allocation_finding *rise = finding.allocation;
    struct buffer *what = &chooser->selection->what;
    if (rise && rise->kind == RISE_LEAK) {
        size_t first = chooser->trace->warmup, steps = chooser->inferences->count - 1 - first;
        for (size_t i = 0; i < SAMPLES_OF_A_LEAK; i++)
            keep(chooser, &chooser->inferences->items[first + i * steps / (SAMPLES_OF_A_LEAK - 1)],
                 0, 0);
        buffer_add_text(what, "inferences from all along the leak");
    } else if (rise && rise->inference > 0) {
        size_t number = rise->inference;
        keep(chooser, numbered(chooser, number - 1), NEIGHBOURS, NEIGHBOURS);
        buffer_printf(what, "the inferences around the rise of memory in inference %zu", number);
    } else {
        keep(chooser, chooser->ranked[0], NEIGHBOURS, NEIGHBOURS);
        buffer_add_text(what,
                        "the inferences around the slowest one, since no rise of memory was seen");
    }
    finding_release(&finding);
}

static void keep_start(struct chooser *chooser)
{
    const struct trace_summary *trace = chooser->trace;
    int64_t first_ns = chooser->inferences->items[0].start_ns;
    int64_t lead_ns =
        MIN(MAX(trace->initialisation_ns, 0), LATEST_TIME_NS / 2) + AROUND_A_MOMENT_NS;
    keep(chooser, chooser->inferences->items, 0, 1);
    *vector_push(&chooser->selection->stretches) = (struct stretch){first_ns - lead_ns, first_ns};
    buffer_add_text(&chooser->selection->what, "the first two inferences, and what led up to them");
}

static void keep_finding(struct chooser *chooser, const char *check)
{
    if (text_same_word(check, allocation_detector.name)) {
        keep_allocation(chooser);
    } else if (text_same_word(check, peak_memory_metric.name) && chooser->trace->memory.present) {
        keep_peak(chooser);
    } else if (text_same_word(check, threads_detector.name)) {
        keep(chooser, typical(chooser), NEIGHBOURS, NEIGHBOURS);
        keep(chooser, chooser->ranked[0], 0, 0);
        buffer_add_text(&chooser->selection->what,
                        "the inferences around a typical one, and the slowest");
    } else if (text_same_word(check, init_metric.name) ||
               text_same_word(check, first_inference_metric.name)) {
        keep_start(chooser);
    } else {
        bool is_of_latency = text_same_word(check, latency_metric.name) ||
                             text_same_word(check, p90_latency_metric.name);
        keep_slowest_and_typical(chooser, is_of_latency ? SLOWEST_FOR_LATENCY : 1);
    }
}

static void keep_moment(struct selection *selection, const struct trace_summary *trace,
                        const char *check)
{
    const struct inference *life = trace->inferences.items;
    const memory_stretch_list *levels = &trace->memory.by_time;
    bool is_of_memory = text_same_word(check, allocation_detector.name) ||
                        text_same_word(check, peak_memory_metric.name);
    bool has_peak = is_of_memory && trace->memory.present && levels->count > 1;
    struct stretch moment = {life->start_ns / 2 + life->end_ns / 2,
                             life->start_ns / 2 + life->end_ns / 2};
    if (has_peak) {
        moment.start_ns = levels->items[highest_of(levels)].start_ns;
        moment.end_ns =
            MIN(moment.start_ns + (levels->items[1].start_ns - levels->items[0].start_ns),
                trace->contents.last_ns);
    }
    *vector_push(&selection->stretches) =
        (struct stretch){moment.start_ns - AROUND_A_MOMENT_NS, moment.end_ns + AROUND_A_MOMENT_NS};
    buffer_add_text(&selection->what, has_peak ? "the seconds around the peak of memory"
                                               : "the middle of the process's life");
}

static bool keep_range(struct selection *selection, const struct trace_summary *trace,
                       const struct selection_request *request, struct error *error)
{
    int64_t first_ns = trace->contents.first_ns, length_ns = trace->contents.last_ns - first_ns;
    if (length_ns == 0 && (request->from_ns > 0 || request->to_ns < INT64_MAX))
        return fail_input(error, "the trace has no scheduling, slices or memory events from which "
                                 "to count --from and --to; record it again with one of those");
    if (request->from_ns > length_ns)
        return fail_input(error, "the trace is only %s long; give an earlier --from",
                          format_duration((double)length_ns).text);
    struct stretch range = {first_ns + request->from_ns, request->to_ns < length_ns
                                                             ? first_ns + request->to_ns
                                                             : LATEST_TIME_NS};
    /* Events that perfgate has no use for may lie outside those that it knows. */
    range.start_ns = request->from_ns > 0 ? range.start_ns : -LATEST_TIME_NS;
    *vector_push(&selection->stretches) =
        trace->spans_whole_trace ? range : widened(&trace->inferences, range);
    buffer_printf(&selection->what, "the time from %s to %s",
                  format_duration((double)request->from_ns).text,
                  format_duration((double)MIN(request->to_ns, length_ns)).text);
    return true;
}

bool selection_check_finding(const char *check, struct error *error)
{
    struct buffer names = {0};
    bool known = false;
    detector_list all = detectors_for(NULL, NULL);
    for (size_t i = 0; i < all.count; i++) {
        known |= text_same_word(check, all.items[i].name);
        buffer_separate(&names, ", ");
        buffer_add_text(&names, all.items[i].name);
    }
    free(all.items);
    if (!known)
        fail_input(error, "there is no check '%s'; give --finding one of %s", check, names.data);
    buffer_release(&names);
    return known;
}

static void keep_inferences(struct selection *selection, const struct trace_summary *trace,
                            const struct selection_request *request)
{
    size_t first = MIN(trace->warmup, trace->inferences.count - 1),
           count = trace->inferences.count - first, size = sizeof(const struct inference *);
    struct chooser chooser = {trace, &trace->inferences, selection, xcalloc(count, size), count};
    for (size_t i = 0; i < count; i++)
        chooser.ranked[i] = &trace->inferences.items[first + i];
    sort_items(chooser.ranked, count, size, slowest_first);
    if (request->kind == SELECT_FINDING)
        keep_finding(&chooser, request->check);
    else
        keep_slowest(&chooser, request->count);
    if (trace->inference_count > trace->inferences.count)
        buffer_printf(&selection->what, " (among the first %zu)", trace->inferences.count);
    free(chooser.ranked);
}

bool selection_init(struct selection *selection, const struct trace_summary *trace,
                    const struct selection_request *request, struct error *error)
{
    *selection = (struct selection){0};
    if (request->kind == SELECT_RANGE)
        return keep_range(selection, trace, request, error);
    if (trace->inferences.count == 0 ||
        (trace->spans_whole_trace && request->kind == SELECT_SLOWEST))
        return fail_input(error,
                          "no inference was found in the trace's %s; name the slice that marks an "
                          "inference with --inference, or choose a time range with --from and --to",
                          format_duration(json_number(trace->contents.facts, "duration_ns")).text);
    if (trace->spans_whole_trace)
        keep_moment(selection, trace, request->check);
    else
        keep_inferences(selection, trace, request);
    stretches_tidy(&selection->stretches);
    return true;
}

void selection_release(struct selection *selection)
{
    free(selection->stretches.items);
    buffer_release(&selection->what);
    *selection = (struct selection){0};
}
