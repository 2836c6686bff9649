/* One model moving on all devices is the code. All models moving on one device is the device. */
#include "analyzers/trends/study.h"

#include <stdlib.h>

enum { FEWEST_NEIGHBOURS = 2 };

struct tally {
    size_t witnesses, moved;
};

/* For each study: the run of a sorted list that holds its kin, itself included. */
struct kin {
    const struct study **first, **end;
};

static int by_subject(const void *left, const void *right)
{
    const struct dated_series *a = (*(const struct study *const *)left)->series,
                              *b = (*(const struct study *const *)right)->series;
    int order = strcmp(a->metric, b->metric);
    return order ? order : strcmp(a->subject, b->subject);
}

static int by_device(const void *left, const void *right)
{
    const struct dated_series *a = (*(const struct study *const *)left)->series,
                              *b = (*(const struct study *const *)right)->series;
    int order = strcmp(a->metric, b->metric);
    return order ? order : strcmp(a->device, b->device);
}

/* Returns the sorted list, into which `kin` points. */
static const struct study **group(const struct study *studies, size_t count, struct kin *kin,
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
            kin[sorted[i] - studies] = (struct kin){sorted + first, sorted + end};
    }
    return sorted;
}

/* The index of the first value at or after that time, or the count. */
static size_t index_at(const struct dated_series *series, int64_t time_s)
{
    size_t low = 0, high = series->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (series->values[middle].time_s < time_s)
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

/* A witness was measured across the shift, and for a step, kept its environment meanwhile. */
static struct tally ask(struct kin kin, const struct study *study, const struct shift *shift)
{
    const struct dated_value *values = study->series->values;
    struct tally tally = {0};
    for (const struct study **entry = kin.first; entry < kin.end; entry++) {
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

static enum cause cause_of(const struct study *study, const struct shift *shift,
                           struct kin same_subject, struct kin same_device)
{
    struct tally elsewhere = ask(same_subject, study, shift);
    if (elsewhere.moved * 2 > elsewhere.witnesses)
        return CAUSE_CODE;
    if (shift->new_environment)
        return CAUSE_ENVIRONMENT;
    const char *commit = study->series->values[shift->from].commit;
    if (*commit && strcmp(commit, study->series->values[shift->to].commit) == 0)
        return CAUSE_DEVICE;
    if (elsewhere.witnesses == 0)
        return CAUSE_CODE;
    struct tally here = ask(same_device, study, shift);
    return here.moved >= FEWEST_NEIGHBOURS && here.moved * 2 > here.witnesses ? CAUSE_DEVICE
                                                                              : CAUSE_CODE;
}

void studies_assign_causes(struct study *studies, size_t count)
{
    struct kin *same_subject = xcalloc(count, sizeof *same_subject),
               *same_device = xcalloc(count, sizeof *same_device);
    const struct study **subjects = group(studies, count, same_subject, by_subject),
                       **devices = group(studies, count, same_device, by_device);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < studies[i].shifts.count; j++) {
            struct shift *shift = &studies[i].shifts.items[j];
            shift->cause = cause_of(&studies[i], shift, same_subject[i], same_device[i]);
        }
    }
    free(devices);
    free(subjects);
    free(same_device);
    free(same_subject);
}
