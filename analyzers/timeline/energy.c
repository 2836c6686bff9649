#include "analyzers/timeline/energy.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

static const double MILLIJOULES_IN_A_MICROJOULE = 1e-3;

void power_rails_follow(struct power_rails *rails, const struct event *event)
{
    size_t position = 0;
    while (position < rails->all.count && rails->all.items[position].id != event->subject)
        position++;
    if (position == MOST_RAILS)
        return;
    struct rail *rail =
        position < rails->all.count ? &rails->all.items[position] : vector_push(&rails->all);
    rail->id = event->subject;
    if (event->kind == EVENT_RAIL) {
        rail->name = event->name;
        rail->subsystem = event->other;
    } else if (event->time_ns > 0 && rails->reading_count++ < MOST_RAIL_READINGS) {
        *vector_push(&rail->readings) = (struct rail_reading){
            event->time_ns, (double)event->value * MILLIJOULES_IN_A_MICROJOULE};
    }
}

void power_rails_release(struct power_rails *rails)
{
    for (size_t i = 0; i < rails->all.count; i++)
        free(rails->all.items[i].readings.items);
    free(rails->all.items);
}

static int earliest_reading_first(const void *left, const void *right)
{
    const struct rail_reading *a = left, *b = right;
    return a->time_ns != b->time_ns ? ORDER_OF(a->time_ns, b->time_ns)
                                    : ORDER_OF(a->millijoules, b->millijoules);
}

/* Leaves one reading for each time, in order. False if the counter ever falls. */
static bool tidy(struct rail *rail)
{
    struct rail_reading *readings = rail->readings.items;
    vector_sort(&rail->readings, earliest_reading_first);
    size_t kept = 0;
    for (size_t i = 0; i < rail->readings.count; i++) {
        if (kept > 0 && readings[i].millijoules < readings[kept - 1].millijoules)
            return false;
        if (kept == 0 || readings[i].time_ns > readings[kept - 1].time_ns)
            readings[kept++] = readings[i];
    }
    rail->readings.count = kept;
    return true;
}

/* On the straight line between the readings on either side. */
static double level_at(const struct rail *rail, int64_t time_ns)
{
    const struct rail_reading *before = rail->readings.items,
                              *after = before + rail->readings.count - 1;
    while (after - before > 1) {
        const struct rail_reading *middle = before + (after - before) / 2;
        *(middle->time_ns <= time_ns ? &before : &after) = middle;
    }
    return before->millijoules + (after->millijoules - before->millijoules) *
                                     (double)(time_ns - before->time_ns) /
                                     (double)(after->time_ns - before->time_ns);
}

static double energy_between(const struct rail *rail, int64_t from_ns, int64_t to_ns)
{
    return rail->readings.count < 2 ? 0 : level_at(rail, to_ns) - level_at(rail, from_ns);
}

/* The time for which every rail has readings. */
struct coverage {
    int64_t from_ns, to_ns;
};

/* Inferences with no pause between them that the readings could show. */
struct burst {
    int64_t start_ns, end_ns, busy_ns;
    size_t count;
};

static int earliest_inference_first(const void *left, const void *right)
{
    return ORDER_OF(((const struct inference *)left)->start_ns,
                    ((const struct inference *)right)->start_ns);
}

/* `inferences` are in the order of their starts. */
static struct burst first_burst(const struct inference *inferences, size_t count, double pause_ns)
{
    struct burst burst = {.start_ns = inferences->start_ns, .end_ns = inferences->start_ns};
    for (; burst.count < count; burst.count++) {
        const struct inference *next = &inferences[burst.count];
        if ((double)(next->start_ns - burst.end_ns) > pause_ns)
            break;
        burst.busy_ns += MAX(next->end_ns - MAX(next->start_ns, burst.end_ns), 0);
        burst.end_ns = MAX(burst.end_ns, next->end_ns);
    }
    return burst;
}

static void share_out(const struct power_rails *rails, struct coverage covered,
                      struct trace_summary *summary)
{
    struct energy_summary *energy = &summary->energy;
    inference_list steady = {0};
    for (size_t i = summary->warmup; i < summary->inferences.count; i++) {
        const struct inference *inference = &summary->inferences.items[i];
        if (inference->start_ns >= covered.from_ns && inference->end_ns <= covered.to_ns)
            *vector_push(&steady) = *inference;
    }
    vector_sort(&steady, earliest_inference_first);
    double millijoules = 0, busy_ns = 0, elapsed_ns = 0;
    for (size_t first = 0; first < steady.count;) {
        struct burst burst =
            first_burst(steady.items + first, steady.count - first, energy->interval_ns);
        first += burst.count;
        if ((double)(burst.end_ns - burst.start_ns) < INTERVALS_IN_A_BURST * energy->interval_ns)
            continue;
        for (size_t i = 0; i < rails->all.count; i++)
            millijoules += energy_between(&rails->all.items[i], burst.start_ns, burst.end_ns);
        energy->inferences += burst.count;
        busy_ns += (double)burst.busy_ns;
        elapsed_ns += (double)(burst.end_ns - burst.start_ns);
    }
    free(steady.items);
    if (energy->inferences == 0)
        return;
    energy->per_inference_mj = millijoules / (double)energy->inferences;
    energy->busy_share = busy_ns / elapsed_ns;
}

static void describe(const struct power_rails *rails, const struct names *names,
                     struct coverage covered, struct energy_summary *energy, json_t *out)
{
    json_t *rows = json_member_array(out, "rails");
    for (size_t i = 0; i < rails->all.count; i++) {
        const struct rail *rail = &rails->all.items[i];
        if (rail->readings.count < 2)
            continue;
        double millijoules = energy_between(rail, covered.from_ns, covered.to_ns);
        json_t *row = json_append_object(rows);
        json_set_text(row, "name", names_text(names, rail->name));
        json_set_text(row, "subsystem", names_text(names, rail->subsystem));
        json_set_real(row, "energy_mj", millijoules);
        energy->total_mj += millijoules;
        energy->rails++;
    }
    json_sort_descending(rows, "energy_mj");
    energy->duration_ns = (double)(covered.to_ns - covered.from_ns);
    json_set_real(out, "energy_mj", energy->total_mj);
    json_set_whole(out, "duration_ns", energy->duration_ns);
    json_set_whole(out, "interval_ns", energy->interval_ns);
    if (energy->inferences == 0)
        return;
    json_set_real(out, "per_inference_mj", energy->per_inference_mj);
    json_set_whole(out, "inferences", (double)energy->inferences);
    json_set_real(out, "busy_share", energy->busy_share);
}

void power_rails_summarise(struct power_rails *rails, const struct names *names,
                           struct trace_summary *summary)
{
    if (rails->reading_count == 0)
        return;
    struct energy_summary *energy = &summary->energy;
    struct coverage covered = {0, INT64_MAX};
    for (size_t i = 0; i < rails->all.count; i++) {
        struct rail *rail = &rails->all.items[i];
        if (!tidy(rail))
            energy->lack = "a power rail's energy counter falls, so the counter was reset or the "
                           "trace is damaged; record again";
        if (rail->readings.count < 2)
            continue;
        size_t last = rail->readings.count - 1;
        int64_t from_ns = rail->readings.items[0].time_ns,
                to_ns = rail->readings.items[last].time_ns;
        covered = (struct coverage){MAX(covered.from_ns, from_ns), MIN(covered.to_ns, to_ns)};
        energy->interval_ns = MAX(energy->interval_ns, (double)(to_ns - from_ns) / (double)last);
    }
    if (!energy->lack && (covered.from_ns == 0 || covered.to_ns <= covered.from_ns))
        energy->lack = "the trace does not hold two readings of all power rails over the same "
                       "time; record for longer";
    json_t *out = json_member_object(summary->contents.facts, "energy");
    if (energy->lack) {
        json_set_text(out, "lack", energy->lack);
        return;
    }
    /* A lost inference's energy would be charged to the others. */
    const struct trace_damage *damage = &summary->damage;
    bool has_losses = damage->broken_inferences > 0;
    for (size_t kind = 0; kind < LOSS_KIND_COUNT; kind++)
        has_losses |= damage->lost[kind] > 0;
    energy->has_losses = has_losses;
    if (!summary->spans_whole_trace && !has_losses)
        share_out(rails, covered, summary);
    describe(rails, names, covered, energy, out);
}
