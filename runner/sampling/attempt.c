#include "runner/sampling/attempt.h"

#include "base/clock.h"
#include "base/interrupt.h"

enum { MOST_THROTTLED_IN_A_ROW = 4, MOST_READINGS = 400 };

static const char *const sample_lists[] = {"new", "old", "pairs"};

/* Takes over the reading. */
static void keep_reading(struct case_run *run, json_t *reading)
{
    json_t *readings = json_member_array(run->samples, "conditions");
    json_set_whole(reading, "at_ns", (double)(clock_now_ns() - run->start_ns));
    /* A long case keeps its first readings and its latest. */
    if (json_array_size(readings) == MOST_READINGS)
        json_array_remove(readings, MOST_READINGS - 1);
    json_array_append_new(readings, reading);
}

static bool read_conditions(struct case_run *run, bool waits, bool *throttled, struct error *error)
{
    int64_t start_ns = clock_now_ns();
    json_t *reading = run->device->target->conditions(run->device, waits, error);
    run->set_aside_ns += waits ? clock_now_ns() - start_ns : 0;
    *throttled = json_flag(reading, "throttled");
    if (reading)
        keep_reading(run, reading);
    return reading != NULL;
}

static void discard(struct case_run *run, const size_t *counts, const char *reason)
{
    for (size_t i = 0; i < COUNT_OF(sample_lists); i++) {
        json_t *list = json_object_get(run->samples, sample_lists[i]);
        while (json_array_size(list) > counts[i])
            json_array_remove(list, json_array_size(list) - 1);
    }
    json_t *discarded = json_member_object(run->samples, "discarded");
    json_set_whole(discarded, reason, json_number(discarded, reason) + 1);
}

bool attempt(struct case_run *run, enum heat_rule rule, round_of_launches *round, void *context,
             struct error *error)
{
    const struct target *target = run->device->target;
    if (!target->conditions)
        return round(context, error);
    size_t counts[COUNT_OF(sample_lists)];
    for (size_t i = 0; i < COUNT_OF(sample_lists); i++)
        counts[i] = json_array_size(json_object_get(run->samples, sample_lists[i]));

    for (int hot_rounds = 0; hot_rounds < MOST_THROTTLED_IN_A_ROW;) {
        struct error failure = {0};
        bool throttled = false;
        int64_t start_ns = clock_now_ns(), set_aside_ns = run->set_aside_ns;
        bool ran = read_conditions(run, rule == HEAT_SPOILS, &throttled, &failure) &&
                   round(context, &failure) && read_conditions(run, false, &throttled, &failure);
        if (ran && (!throttled || rule == HEAT_IS_EXPECTED))
            return true;
        if (!ran && (interrupted() || !target->recover(run->device, &failure))) {
            *error = failure;
            return false;
        }
        hot_rounds += ran;
        discard(run, counts, ran ? "throttled" : "dropped");
        run->set_aside_ns = set_aside_ns + clock_now_ns() - start_ns;
    }
    return fail_system(error,
                       "the phone throttled in %d launches in a row, each started cool; cool it "
                       "better, or pace the benchmark with rate",
                       MOST_THROTTLED_IN_A_ROW);
}
