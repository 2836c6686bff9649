#include "runner/sampling/attempt.h"

#include "base/clock.h"
#include "base/interrupt.h"

enum { MOST_SPOILT_IN_A_ROW = 4, MOST_READINGS = 400 };

bool attempt_saw_dark_screen(const struct conditions *conditions)
{
    return conditions->screen && !same_text(conditions->screen, SCREEN_LIT);
}

static bool read_conditions(struct case_run *run, bool waits, struct error *error)
{
    if (!run->device->target->conditions)
        return true;
    int64_t start_ns = clock_now_ns();
    struct conditions now = {0};
    bool read = run->device->target->conditions(run->device, waits, &now, error);
    run->set_aside_ns += waits ? clock_now_ns() - start_ns : 0;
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

static const struct conditions *latest_conditions(const struct case_run *run)
{
    static const struct conditions none;
    const conditions_list *all = &run->samples.conditions;
    return all->count > 0 ? &all->items[all->count - 1] : &none;
}

static bool fail_as_spoilt(const struct case_run *run, struct error *error)
{
    const struct conditions *last = latest_conditions(run);
    const char *noun = run->device->target->noun;
    if (attempt_saw_dark_screen(last))
        return fail_system(
            error,
            "%d measurements in a row were discarded, the last because the %s's screen went %s; "
            "plug the device in, and remove any policy that limits its screen's timeout",
            MOST_SPOILT_IN_A_ROW, noun, last->screen);
    return fail_system(error, "the %s was slowed by %s in %d measurements in a row; %s", noun,
                       last->throttled_by, MOST_SPOILT_IN_A_ROW,
                       run->device->target->throttling_remedy(run->device));
}

bool attempt(struct case_run *run, enum heat_rule rule, round_of_launches *round, void *context,
             struct error *error)
{
    const struct target *target = run->device->target;
    if (!target->conditions && !target->recover)
        return round(context, error);
    const struct case_samples before = run->samples;
    for (int spoilt_rounds = 0; spoilt_rounds < MOST_SPOILT_IN_A_ROW;) {
        struct error failure = {0};
        int64_t start_ns = clock_now_ns(), set_aside_ns = run->set_aside_ns;
        bool reads_first = rule == HEAT_SPOILS || target->is_read_before_any_round;
        bool ran = (!reads_first || read_conditions(run, rule == HEAT_SPOILS, &failure)) &&
                   round(context, &failure) && read_conditions(run, false, &failure);
        bool dark = ran && attempt_saw_dark_screen(latest_conditions(run)),
             hot = rule == HEAT_SPOILS && latest_conditions(run)->throttled == STATED_TRUE;
        if (ran && !dark && !hot)
            return true;
        if (!ran &&
            (interrupted() || !target->recover || !target->recover(run->device, &failure))) {
            *error = failure;
            return false;
        }
        spoilt_rounds += ran;
        discard_since(&run->samples, &before);
        run->samples.discarded.dark += dark;
        run->samples.discarded.throttled += ran && !dark;
        run->samples.discarded.dropped += !ran;
        if (ran && !dark)
            strings_add_once(&run->samples.discarded.throttled_by,
                             latest_conditions(run)->throttled_by);
        run->set_aside_ns = set_aside_ns + clock_now_ns() - start_ns;
    }
    return fail_as_spoilt(run, error);
}
