/* One model moving on all devices is the code. All models moving on one device is the device. */
#include "analyzers/trends/study.h"

#include "analyzers/stats/stats.h"

#include <stdlib.h>

enum { FEWEST_NEIGHBOURS = 2 };
/* Of the time: so much more waiting for a CPU is reason enough for slower runs. */
static const double TELLING_DISTURBANCE = 0.2;

struct tally {
    size_t witnesses, moved;
};

/* The stretch of a sorted list whose studies share a metric, and a subject or a device. */
struct peers {
    const struct study **first, **end;
};

static int by_subject(const void *left, const void *right)
{
    const struct dated_series *a = (*(const struct study *const *)left)->series,
                              *b = (*(const struct study *const *)right)->series;
    int order = strcmp(a->metric->key, b->metric->key);
    return order ? order : strcmp(a->subject, b->subject);
}

static int by_device(const void *left, const void *right)
{
    const struct dated_series *a = (*(const struct study *const *)left)->series,
                              *b = (*(const struct study *const *)right)->series;
    int order = strcmp(a->metric->key, b->metric->key);
    return order ? order : strcmp(a->device, b->device);
}

/* Returns the sorted list, into which `peers` points. */
static const struct study **group(const struct study *studies, size_t count, struct peers *peers,
                                  int (*compare)(const void *, const void *))
{
    const struct study **sorted = xcalloc(count, sizeof(const struct study *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &studies[i];
    sort_items(sorted, count, sizeof(const struct study *), compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare(&sorted[first], &sorted[end]) == 0)
            end++;
        for (size_t i = first; i < end; i++)
            peers[sorted[i] - studies] = (struct peers){sorted + first, sorted + end};
    }
    return sorted;
}

/* The index of the first value at or after that time, or the count. */
static size_t index_at(const struct dated_series *dated, int64_t time_s)
{
    size_t low = 0, high = dated->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (dated->values[middle].time_s < time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool moved_alike(const struct study *other, const struct shift *shift, size_t from,
                        size_t to)
{
    for (size_t i = 0; i < other->shifts.count; i++) {
        const struct shift *its = &other->shifts.items[i];
        if (its->is_creep == shift->is_creep && its->from < to && its->to > from &&
            (its->after > its->before) == (shift->after > shift->before))
            return true;
    }
    return false;
}

/* A witness is a peer that was measured across the shift and, for a step, kept its environment. */
static struct tally count_witnesses(struct peers peers, const struct study *study,
                                    const struct shift *shift)
{
    const struct dated_value *values = study->series->values;
    struct tally tally = {0};
    for (const struct study **entry = peers.first; entry < peers.end; entry++) {
        const struct study *other = *entry;
        size_t after_from = index_at(other->series, values[shift->from].time_s + 1),
               to = index_at(other->series, values[shift->to].time_s);
        bool saw_step = to + SHORTEST_PIECE <= other->series->count &&
                        !study_new_environment(other, after_from - 1, to, to),
             saw_creep = to >= after_from + SHORTEST_SLOPE / 2;
        if (other == study || (shift->is_creep ? !saw_creep : after_from == 0 || !saw_step))
            continue;
        tally.witnesses++;
        tally.moved += moved_alike(other, shift, MAX(after_from, 1) - 1, to);
    }
    return tally;
}

static bool kept_its_workload(const struct dated_series *dated, const struct shift *shift)
{
    int64_t workload = dated->values[shift->from].workload;
    for (size_t i = shift->from; i <= shift->to; i++) {
        if (dated->values[i].workload != workload)
            return false;
    }
    return workload != 0;
}

static double usual_disturbance(const struct dated_series *dated, size_t first, size_t end)
{
    series shares = {0};
    for (size_t i = first; i < end; i++)
        *vector_push(&shares) = dated->values[i].disturbance;
    double usual = stats_median(shares.items, shares.count);
    free(shares.items);
    return usual;
}

/* A level that holds once the machine is quiet again is the workload's own. */
static double telling_disturbance(const struct study *study, size_t position)
{
    const struct dated_series *dated = study->series;
    const struct shift *shift = &study->shifts.items[position];
    if (dated->metric->unit_kind == UNIT_SIZE || dated->metric->unit_kind == UNIT_COUNT)
        return 0;
    size_t first = position > 0 ? shift[-1].index : 0,
           middle = shift->is_creep ? (shift->from + shift->to) / 2 : shift->index,
           end = position + 1 < study->shifts.count ? shift[1].index : dated->count;
    double before = usual_disturbance(dated, first, middle),
           after = usual_disturbance(dated, middle, end);
    bool got_worse = metric_is_worse(dated->metric, shift->after, shift->before);
    double of_slower = got_worse ? after : before, of_faster = got_worse ? before : after;
    return of_slower - of_faster > TELLING_DISTURBANCE ? of_slower : 0;
}

static enum change_cause cause_of(const struct study *study, const struct shift *shift,
                                  struct peers same_subject, struct peers same_device)
{
    if (shift->same_workload || shift->disturbance > 0)
        return shift->new_environment ? CAUSED_BY_ENVIRONMENT : CAUSED_BY_DEVICE;
    struct tally elsewhere = count_witnesses(same_subject, study, shift);
    if (elsewhere.moved * 2 > elsewhere.witnesses)
        return CAUSED_BY_CODE;
    if (shift->new_environment)
        return CAUSED_BY_ENVIRONMENT;
    const char *commit = study->series->values[shift->from].commit;
    if (*commit && strcmp(commit, study->series->values[shift->to].commit) == 0)
        return CAUSED_BY_DEVICE;
    if (elsewhere.witnesses == 0)
        return CAUSED_BY_CODE;
    struct tally here = count_witnesses(same_device, study, shift);
    return here.moved >= FEWEST_NEIGHBOURS && here.moved * 2 > here.witnesses ? CAUSED_BY_DEVICE
                                                                              : CAUSED_BY_CODE;
}

void studies_assign_causes(struct study *studies, size_t count)
{
    struct peers *same_subject = xcalloc(count, sizeof *same_subject),
                 *same_device = xcalloc(count, sizeof *same_device);
    const struct study **subjects = group(studies, count, same_subject, by_subject),
                       **devices = group(studies, count, same_device, by_device);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < studies[i].shifts.count; j++) {
            struct shift *shift = &studies[i].shifts.items[j];
            shift->same_workload = kept_its_workload(studies[i].series, shift);
            shift->disturbance = telling_disturbance(&studies[i], j);
            shift->cause = cause_of(&studies[i], shift, same_subject[i], same_device[i]);
        }
    }
    free(devices);
    free(subjects);
    free(same_device);
    free(same_subject);
}
