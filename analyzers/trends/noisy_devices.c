/* A device has grown noisy when a leading metric scatters far more in half of its cases. */
#include "analyzers/stats/stats.h"
#include "analyzers/trends/study.h"
#include "base/dates.h"

#include <stdlib.h>

#define LEAST_GROWTH 2.0
/* Below this, even a multiple disturbs no gate. */
#define LEAST_NOISE 0.005
enum { FEWEST_RUNS = 20 };

static bool can_tell(const struct dated_series *dated)
{
    return metric_leads(dated->metric) && *dated->device && dated->count > FEWEST_RUNS;
}

static int by_device(const void *left, const void *right)
{
    const struct dated_series *a = (*(const struct study *const *)left)->series,
                              *b = (*(const struct study *const *)right)->series;
    int order = strcmp(a->device, b->device);
    return order ? order : strcmp(a->metric->key, b->metric->key);
}

/* A device is named once, with the metric that shows its noise in most cases. NULL if it lost. */
static struct noisy_device *entry_for(struct trends *trends, const char *device, size_t noisy_cases)
{
    size_t count = trends->noisy_devices.count;
    struct noisy_device *last = count ? &trends->noisy_devices.items[count - 1] : NULL;
    if (last && same_text(last->device, device))
        return noisy_cases > last->noisy_cases ? last : NULL;
    return vector_push(&trends->noisy_devices);
}

/* The studies share a device and a metric. */
static void judge_device(const struct study *const *studies, size_t count, struct trends *trends)
{
    series now = {0}, before = {0}, since = {0};
    for (size_t i = 0; i < count; i++) {
        const struct study *study = studies[i];
        if (study->noise < MAX(LEAST_GROWTH * study->earlier_noise, LEAST_NOISE))
            continue;
        *vector_push(&now) = study->noise;
        *vector_push(&before) = study->earlier_noise;
        *vector_push(&since) = (double)study->series->values[study->noise_since].time_s;
    }
    const struct dated_series *first = studies[0]->series;
    struct noisy_device *noisy =
        now.count * 2 >= count ? entry_for(trends, first->device, now.count) : NULL;
    if (noisy) {
        set_text(&noisy->device, first->device);
        set_text(&noisy->since,
                 format_moment((int64_t)stats_median(since.items, since.count)).text);
        noisy->metric = first->metric;
        noisy->noise = stats_median(now.items, now.count);
        noisy->earlier_noise = stats_median(before.items, before.count);
        noisy->noisy_cases = now.count;
        noisy->cases = count;
    }
    free(now.items);
    free(before.items);
    free(since.items);
}

void studies_find_noisy_devices(const struct study *studies, size_t count, struct trends *trends)
{
    VECTOR(const struct study *) telling = {0};
    for (size_t i = 0; i < count; i++) {
        if (can_tell(studies[i].series))
            *vector_push(&telling) = &studies[i];
    }
    vector_sort(&telling, by_device);
    for (size_t first = 0, end = 1; first < telling.count; first = end++) {
        while (end < telling.count && by_device(&telling.items[first], &telling.items[end]) == 0)
            end++;
        judge_device(telling.items + first, end - first, trends);
    }
    free(telling.items);
}
