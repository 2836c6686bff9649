#include "runner/sampling/attempt.h"

#include "base/clock.h"
#include "base/interrupt.h"

enum { MOST_THROTTLED_IN_A_ROW = 4, MOST_READINGS = 400 };

bool attempt_read_conditions(struct device *device, bool waits, struct conditions *conditions,
                             struct error *error)
{
    return !device->target->conditions ||
           device->target->conditions(device, waits, conditions, error);
}

static bool read_conditions(struct case_run *run, bool waits, bool *throttled, struct error *error)
{
    if (!run->device->target->conditions)
        return true;
    int64_t start_ns = clock_now_ns();
    struct conditions now = {0};
    bool read = attempt_read_conditions(run->device, waits, &now, error);
    run->set_aside_ns += waits ? clock_now_ns() - start_ns : 0;
    *throttled = now.throttled == STATED_TRUE;
    if (!read)
        return false;
    now.at_ns = (double)(clock_now_ns() - run->start_ns);
    /* A long case keeps its first readings and its latest. */
    conditions_list *all = &run->samples.conditions;
    if (all->count == MOST_READINGS)
        record_release(&conditions_record, &all->items[--all->count]);
    *vector_push(all) = now;
    return true;
}

/* `before` only lends its counts. */
static void discard_since(struct case_samples *samples, const struct case_samples *before)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        launch_samples *launches = &samples->launches[side];
        while (launches->count > before->launches[side].count)
            record_release(&launch_sample_record, &launches->items[--launches->count]);
    }
    while (samples->pairs.count > before->pairs.count)
        record_release(&pair_record, &samples->pairs.items[--samples->pairs.count]);
}

bool attempt(struct case_run *run, enum heat_rule rule, round_of_launches *round, void *context,
             struct error *error)
{
    const struct target *target = run->device->target;
    if (!target->conditions && !target->recover)
        return round(context, error);
    const struct case_samples before = run->samples;
    for (int hot_rounds = 0; hot_rounds < MOST_THROTTLED_IN_A_ROW;) {
        struct error failure = {0};
        bool throttled = false;
        int64_t start_ns = clock_now_ns(), set_aside_ns = run->set_aside_ns;
        bool ran = read_conditions(run, rule == HEAT_SPOILS, &throttled, &failure) &&
                   round(context, &failure) && read_conditions(run, false, &throttled, &failure);
        if (ran && (!throttled || rule == HEAT_IS_EXPECTED))
            return true;
        if (!ran &&
            (interrupted() || !target->recover || !target->recover(run->device, &failure))) {
            *error = failure;
            return false;
        }
        hot_rounds += ran;
        discard_since(&run->samples, &before);
        run->samples.discarded.throttled += ran;
        run->samples.discarded.dropped += !ran;
        run->set_aside_ns = set_aside_ns + clock_now_ns() - start_ns;
    }
    return fail_system(error,
                       "the %s throttled in %d launches in a row, each started cool; cool it "
                       "better, or pace the benchmark with rate",
                       target->noun, MOST_THROTTLED_IN_A_ROW);
}
