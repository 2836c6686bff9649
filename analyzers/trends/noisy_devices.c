/* A device has grown noisy when half of its latencies scatter far more than they used to. */
#include "analyzers/stats/stats.h"
#include "analyzers/trends/study.h"
#include "base/dates.h"

#include <stdlib.h>

#define LEAST_GROWTH 2.0
/* Below this, even a multiple disturbs no gate. */
#define LEAST_NOISE 0.005
enum { FEWEST_RUNS = 20 };

static bool can_tell(const struct study *study)
{
    return strcmp(study->series->metric, "latency_ns") == 0 && *study->series->device &&
           study->series->count > FEWEST_RUNS;
}

static void judge_device(json_t *noisy, const char *device, const json_t *members,
                         const struct study *studies)
{
    series now = {0}, before = {0}, since = {0};
    for (size_t i = 0; i < json_array_size(members); i++) {
        const struct study *study = &studies[json_integer_value(json_array_get(members, i))];
        if (study->noise < MAX(LEAST_GROWTH * study->earlier_noise, LEAST_NOISE))
            continue;
        *vector_push(&now) = study->noise;
        *vector_push(&before) = study->earlier_noise;
        *vector_push(&since) = (double)study->series->values[study->noise_since].time_s;
    }
    if (now.count * 2 >= json_array_size(members)) {
        json_t *entry = json_append_object(noisy);
        json_set_text(entry, "device", device);
        json_set_text(entry, "since",
                      format_moment((int64_t)stats_median(since.items, since.count)).text);
        json_set_real(entry, "noise", stats_median(now.items, now.count));
        json_set_real(entry, "earlier_noise", stats_median(before.items, before.count));
        json_set_whole(entry, "noisy_cases", (double)now.count);
        json_set_whole(entry, "cases", (double)json_array_size(members));
    }
    free(now.items);
    free(before.items);
    free(since.items);
}

json_t *studies_noisy_devices(const struct study *studies, size_t count)
{
    json_t *devices = json_object(), *noisy = json_array(), *members;
    for (size_t i = 0; i < count; i++) {
        if (can_tell(&studies[i]))
            json_array_append_new(json_member_array(devices, studies[i].series->device),
                                  json_integer((json_int_t)i));
    }
    const char *device;
    json_object_foreach (devices, device, members)
        judge_device(noisy, device, members, studies);
    json_decref(devices);
    return noisy;
}
