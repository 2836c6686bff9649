/* Chooses among the clips that were held, and writes them as columns of small numbers. */
#include "analyzers/timeline/summarise_parts.h"

#include "analyzers/stats/stats.h"
#include "analyzers/timeline/threads.h"
#include "analyzers/timeline/usual_time.h"
#include "base/clock.h"
#include "formats/perfetto.h"

#include <math.h>
#include <stdlib.h>

/* Times are rounded to a power of ten that leaves an inference at least this many steps. */
enum { LEAST_TICKS = 5000 };

static const double LEAST_HIDDEN_SHARE = 0.02;

enum purpose { TYPICAL, SLOWEST, HUNGRIEST, PURPOSE_COUNT };

struct writer {
    const struct timeline *timeline;
    json_t *root;
    struct map operator_rows, thread_rows;
};

static double score_of(const struct clip *clip, enum purpose purpose, double median_ns)
{
    return purpose == TYPICAL   ? -fabs((double)clip->duration_ns - median_ns)
           : purpose == SLOWEST ? (double)clip->duration_ns
                                : (double)clip->peak_bytes;
}

static const struct clip *choose(const struct clips *clips, size_t warmup, enum purpose purpose,
                                 double median_ns)
{
    const struct clip *best = NULL;
    for (const struct clip *clip = clips->pool; clip < clips->pool + CLIP_POOL_SIZE; clip++) {
        if (clip->holders == 0 || clip->ordinal < warmup ||
            (purpose == HUNGRIEST && clip->rise_bytes < LEAST_RISE_BYTES))
            continue;
        best = best ? best : clip;
        double lead = score_of(clip, purpose, median_ns) - score_of(best, purpose, median_ns);
        if (lead > 0 || (lead == 0 && clip->ordinal < best->ordinal))
            best = clip;
    }
    return best;
}

static void describe_operator(const struct timeline *timeline, uint32_t position, json_t *row)
{
    struct meaning meaning =
        meaning_of(names_text(timeline->names, timeline->operators.items[position].name),
                   &timeline->options->patterns);
    json_object_set_new(row, "name", json_printable(meaning.label));
    json_set_text(row, "kind", role_name(meaning.role));
    if (meaning.from_ggml)
        json_object_set_new(row, "label", json_printable(meaning.own_name));
    if (meaning.node != NO_NODE)
        json_set_whole(row, "node", meaning.node);
}

/*
 * A host's switches miss the wait after a wake-up, so it looks like sleep. The kernel's totals have
 * it, but only over many inferences.
 */
static double hidden_wait_share(const struct tally *steady, size_t position)
{
    size_t row = position * USE_COLUMNS;
    double seen_ns = (double)tally_get(steady, TALLY_THREADS, row + USE_WAITING),
           hidden_ns =
               (double)tally_get(steady, TALLY_THREADS, row + USE_SAMPLED_WAITING) - seen_ns,
           asleep_ns = (double)tally_get(steady, TALLY_TOTALS, TOTAL_SAMPLED_NS) - seen_ns -
                       (double)tally_get(steady, TALLY_THREADS, row + USE_SAMPLED_RUNNING);
    return hidden_ns > 0 && asleep_ns > 0 ? fmin(hidden_ns / asleep_ns, 1) : 0;
}

static void describe_thread(const struct timeline *timeline, uint32_t position, json_t *row)
{
    const struct thread *thread = &timeline->threads.items[position];
    if (thread->id == HOST_UNKNOWN_TID) {
        json_set_text(row, "name", "another process");
        return;
    }
    json_set_text(row, "name", names_text(timeline->names, thread->name));
    json_set_whole(row, "id", thread->id);
    double hidden = thread->is_worker ? hidden_wait_share(&timeline->tally, position) : 0;
    if (hidden >= LEAST_HIDDEN_SHARE)
        json_set_real(row, "hidden_wait_share", round(hidden * 100) / 100);
    if (thread->is_worker)
        json_set_flag(row, "is_worker", true);
    else
        json_set_text(row, "process", threads_process_name(timeline, process_of(thread)));
}

static uint32_t row_of(struct writer *writer, const struct mark *mark)
{
    bool is_operator = mark->kind == MARK_OPERATOR;
    struct map *rows = is_operator ? &writer->operator_rows : &writer->thread_rows;
    if (map_get(rows, mark->subject) == MAP_MISSING) {
        map_put(rows, mark->subject, (uint32_t)rows->count);
        (is_operator ? describe_operator : describe_thread)(
            writer->timeline, mark->subject,
            json_append_object(
                json_member_array(writer->root, is_operator ? "operators" : "threads")));
    }
    return map_get(rows, mark->subject);
}

static void append(json_t *table, const char *column, int64_t value)
{
    json_array_append_new(json_member_array(table, column), json_integer(value));
}

static int64_t ticks_into(const struct clip *clip, int64_t time_ns, int64_t tick_ns)
{
    return (MAX(MIN(time_ns, clip->end_ns), clip->start_ns) - clip->start_ns) / tick_ns;
}

static void write_marks(struct writer *writer, const struct clip *clip, json_t *entry)
{
    static const char *const tables[] = {"operators", "running", "waiting", "memory"};
    int64_t tick_ns = 1, last_ends[COUNT_OF(tables)] = {0}, last_rows[COUNT_OF(tables)] = {0};
    while (tick_ns < NS_PER_US && (clip->end_ns - clip->start_ns) / tick_ns >= 10 * LEAST_TICKS)
        tick_ns *= 10;
    json_set_whole(entry, "tick_ns", (double)tick_ns);
    for (size_t i = 0; i < clip->count; i++) {
        const struct mark *mark = &clip->marks[i];
        int64_t start = ticks_into(clip, mark->start_ns, tick_ns);
        if (mark->kind == MARK_MEMORY) {
            append(json_member_object(entry, tables[mark->kind]), "at", start);
            append(json_member_object(entry, tables[mark->kind]), "bytes", mark->value);
            continue;
        }
        int64_t end = MAX(ticks_into(clip, mark->value, tick_ns), start);
        if (end == start && mark->kind != MARK_OPERATOR)
            continue;
        json_t *table = json_member_object(entry, tables[mark->kind]);
        int64_t row = row_of(writer, mark);
        append(table, "row_step", row - last_rows[mark->kind]);
        append(table, "gap", start - last_ends[mark->kind]);
        append(table, "length", end - start);
        if (mark->kind != MARK_OPERATOR)
            append(table, "cpu", mark->cpu);
        last_rows[mark->kind] = row;
        last_ends[mark->kind] = end;
    }
}

static json_t *write_clip(struct writer *writer, const struct clip *clip,
                          const struct trace_summary *summary)
{
    json_t *entry = json_append_object(json_member_array(writer->root, "clips"));
    json_set_whole(entry, "inference", (double)clip->number + 1);
    json_set_whole(entry, "duration_ns", (double)clip->duration_ns);
    json_set_whole(entry, "span_ns", (double)(clip->end_ns - clip->start_ns));
    if (clip->count == MOST_MARKS) {
        const struct mark *last = &clip->marks[MOST_MARKS - 1];
        int64_t full_ns = last->kind == MARK_MEMORY ? last->start_ns : last->value;
        json_set_whole(entry, "complete_for_ns", (double)ticks_into(clip, full_ns, 1));
    }
    if (summary->memory.present) {
        json_set_whole(entry, "rise_bytes", (double)clip->rise_bytes);
        json_set_whole(entry, "peak_bytes", (double)clip->peak_bytes);
    }
    write_marks(writer, clip, entry);
    return entry;
}

json_t *summarise_clips(const struct timeline *timeline, const struct trace_summary *summary)
{
    series times = inference_durations(&summary->inferences, summary->warmup);
    if (times.count == 0)
        return NULL;
    double median_ns = stats_median(times.items, times.count),
           longest_ns = stats_quantile(times.items, times.count, 1);
    free(times.items);

    static const char *const names[] = {"typical", "slowest", "hungriest"};
    struct writer writer = {.timeline = timeline, .root = json_object()};
    const struct clip *chosen[PURPOSE_COUNT];
    json_t *entries[PURPOSE_COUNT] = {0};
    for (enum purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++) {
        const struct clip *clip = chosen[purpose] =
            choose(&timeline->clips, summary->warmup, purpose, median_ns);
        if (!clip)
            continue;
        enum purpose first = 0;
        while (chosen[first] != clip)
            first++;
        entries[purpose] = first < purpose ? entries[first] : write_clip(&writer, clip, summary);
        bool missed = purpose == SLOWEST && (double)clip->duration_ns < longest_ns;
        json_array_append_new(json_member_array(entries[purpose], "is"),
                              json_string(missed ? "slow" : names[purpose]));
    }
    json_set_whole(writer.root, "median_ns", median_ns);
    json_set_flag(writer.root, "whole_trace", summary->spans_whole_trace);
    bool is_empty =
        writer.operator_rows.count + writer.thread_rows.count == 0 && !summary->memory.present;
    map_release(&writer.operator_rows);
    map_release(&writer.thread_rows);
    if (entries[TYPICAL] && !is_empty)
        return writer.root;
    json_decref(writer.root);
    return NULL;
}
